"""SwarmMap's clusters on real tables, generated segments and noise, beside k-means."""

import argparse
import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer
from tables import DataSet, indexed, keel

from skswarm.maps import SwarmMap
from skswarm.maps.swarm.retrieval import choice, mixture
from skswarm.optimize import MaxMin

TUNED = "iris wine vote zoo breast-w dermatology soybean heart-cleveland australian segment"
# No default was tuned on these.
UNSEEN = "breast-ljubljana credit-a glass hepatitis ionosphere mushroom vehicle"
UNSEEN_KEEL = "mammographic movement_libras optdigits penbased satimage splice texture vowel"


def tuned_tables(options: argparse.Namespace) -> Iterator[DataSet]:
    yield from (indexed(options.data / "classification", n, orders=False) for n in TUNED.split())
    folder = options.data / "groups"
    yield from (indexed(folder, name) for name in json.loads((folder / "index.json").read_text()))


def unseen_tables(options: argparse.Namespace) -> Iterator[DataSet]:
    sets = [indexed(options.data / "classification", n, orders=False) for n in UNSEEN.split()]
    for name in UNSEEN_KEEL.split() if options.keel else ():
        sets.append(keel(next(options.keel.rglob(f"{name}.dat")).parent, name))
    for data in sets:
        yield data.take(np.sort(np.random.default_rng(0).permutation(len(data.y))[:2000]))


def planted(seed: int, n_rows: int = 1500) -> DataSet:
    """Four segments in four log-normal amounts and four noisy categories, beside three idle
    columns. A twentieth of the cells are blank."""
    rng = np.random.default_rng(seed)
    y, X = rng.choice(4, n_rows, p=rng.dirichlet(np.full(4, 8))), {}
    for index in range(4):
        X[f"amount {index}"] = np.exp(3 + rng.normal(0, 0.7, 4)[y] + rng.normal(0, 0.5, n_rows))
        usual, other = rng.permutation(4)[y], rng.integers(4, size=n_rows)
        X[f"kind {index}"] = np.array([*"abcd"])[np.where(rng.random(n_rows) < 0.35, other, usual)]
    X |= {"x": rng.normal(size=n_rows), "fee": rng.lognormal(size=n_rows)}
    frame = pd.DataFrame(X | {"branch": rng.choice([*"xyz"], n_rows)})
    return DataSet(f"planted {seed}", frame.mask(rng.random(frame.shape) < 0.05), y)


def swarm_map(X: pd.DataFrame, seed: int, **settings: int) -> SwarmMap:
    return SwarmMap(max_iter=0, n_resamples=0, random_state=seed, **settings).fit(X)


def k_means(X: pd.DataFrame) -> np.ndarray:
    """With Yeo and Johnson's scaling, one-hot categories, and k by the silhouette."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), PowerTransformer())
    points = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(sparse_output=False),
    ).fit_transform(X)
    found = [KMeans(k, n_init=3, random_state=0).fit_predict(points) for k in range(2, 13)]
    return max(found, key=lambda y: silhouette_score(points, y, sample_size=1000, random_state=0))


def score(sets: Iterable[DataSet], options: argparse.Namespace) -> None:
    rows = {}
    for data in sets:
        fits = [swarm_map(data.X, seed) for seed in range(options.seeds)]
        rows[data.name] = {
            "ARI": np.mean([adjusted_rand_score(data.y, fit.labels_) for fit in fits]),
            "clusters": np.mean([fit.n_clusters_ for fit in fits]),
            "by a mixture": np.mean([fit.method_ == "mixture" for fit in fits]),
        }
        if not options.no_peers:
            given = swarm_map(data.X, 0, n_clusters=int(data.y.max()) + 1)
            rows[data.name]["given k"] = adjusted_rand_score(data.y, given.labels_)
            rows[data.name]["k-means"] = adjusted_rand_score(data.y, k_means(data.X))
    frame = pd.DataFrame(rows).T
    print(pd.concat([frame, frame.mean().to_frame("mean").T]).round(3).to_string())


def tuned(options: argparse.Namespace) -> None:
    score(tuned_tables(options), options)


def unseen(options: argparse.Namespace) -> None:
    score(unseen_tables(options), options)


def generated(options: argparse.Namespace) -> None:
    score(map(planted, range(100, 108)), options)


def noise_tables(n_rows: int, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    def numbers(values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values).add_prefix("x")

    normal, factor = rng.standard_normal((n_rows, 6)), rng.standard_normal((n_rows, 1))
    kinds = pd.DataFrame({name: rng.choice([*name], n_rows) for name in ("ab", "cdef", "ghi")})
    return {
        "normal": numbers(normal),
        "with categories": numbers(normal[:, :3]).join(kinds),
        "skewed": numbers(np.exp(normal[:, :4]) * [1, 10, 100, 1000]),
        "skewed, categories, blanks": numbers(np.exp(normal[:, :4]))
        .join(kinds)
        .mask(rng.random((n_rows, 7)) < 0.05),
        "categories alone": kinds,
        "ratings": numbers(rng.integers(1, 6, (n_rows, 6))),
        "correlated": numbers(normal + factor),
        "correlated and skewed": numbers(np.exp(normal + factor)).join(kinds),
    }


def noise(options: argparse.Namespace) -> None:
    rng = np.random.default_rng(2026)
    rows = [
        {name: swarm_map(X, 0).n_clusters_ == 1 for name, X in noise_tables(n_rows, rng).items()}
        for n_rows in (100, 300, 1000, 2000) * options.seeds
    ]
    print(f"One cluster, of {len(rows)} samples:\n{pd.DataFrame(rows).sum().to_string()}")


def swarm(options: argparse.Namespace) -> None:
    """What the ants add to the mixtures, and the mixtures to the valleys."""
    sets = [*tuned_tables(options), *map(planted, range(100, 104))]
    variants = {
        "default": nullcontext(),
        "no pheromone": patch.object(mixture, "_POLICY", MaxMin(0)),
        "one ant": patch.object(mixture, "_N_ANTS", 1),
        "valleys alone": patch.object(choice, "_classes", return_value=None),
    }
    for name, variant in variants.items():
        with variant:
            scores = [
                adjusted_rand_score(data.y, swarm_map(data.X, seed).labels_)
                for data in sets
                for seed in range(options.seeds)
            ]
        print(f"{name}: {np.mean(scores):.3f}")


def main() -> None:
    parts = {part.__name__: part for part in (tuned, unseen, generated, noise, swarm)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds classification/, groups/")
    parser.add_argument("--keel", type=Path, help="a folder with KEEL's .dat files below it")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.only:
        print(f"\n{name}")
        parts[name](options)


if __name__ == "__main__":
    main()
