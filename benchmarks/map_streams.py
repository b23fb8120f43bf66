"""A map after a batch against a refit: time, clusters, and how far the old rows move."""

import argparse
import copy
import pickle
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

from skswarm.maps import EmergentACC, SwarmMap
from skswarm.metrics import trustworthiness

METHODS = {"SwarmMap": SwarmMap, "EmergentACC": EmergentACC}
# The batch's share of all rows, and the share of the batch that is of a class not seen before.
# That class gets twelve rows or more, if the batch has so many.
BATCH, NOVEL = 0.05, 0.6
TUNED_ON = ["fcps/hepta", "shapes/aggregation", "digits", "blobs 3000"]
# These were first run when the method was final.
HELD_OUT = ["fcps/tetra", "fcps/chainlink", "shapes/r15", "shapes/d31", "shapes/s-set2"]
HELD_OUT += ["classification/segment", "classification/soybean", "blobs 10000"]


def data_set(name: str, folder: Path) -> tuple[pd.DataFrame, np.ndarray, dict]:
    if name == "digits":
        X, y = load_digits(return_X_y=True)
    elif name.startswith("blobs"):
        X, y = make_blobs(int(name.split()[1]), 16, centers=10, cluster_std=3, random_state=0)
    else:
        table = pd.read_csv(folder / f"{name}.csv", keep_default_na=False, na_values=[""])
        X, y = table.drop(columns="class"), pd.factorize(table["class"])[0]
    return pd.DataFrame(X), y, {"scale": "standard"} if name.startswith("class") else {}


def split(y: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, int]:
    """The first rows, the batch, and the class that only the batch holds."""
    sizes = np.bincount(y)
    novel = rng.choice(np.flatnonzero(sizes >= min(sizes.max(), BATCH * NOVEL * len(y))))
    others = rng.permutation(np.flatnonzero(y != novel))
    size = round(BATCH * len(others) / (1 - BATCH * NOVEL))
    new = rng.permutation(np.flatnonzero(y == novel))[: max(round(NOVEL * size), min(size, 12))]
    return others[size - len(new) :], np.concatenate([others[: size - len(new)], new]), novel


def is_found(labels: np.ndarray, is_novel: np.ndarray) -> bool:
    """Whether a cluster holds most of the class, and the class is most of that cluster."""
    cluster = np.bincount(labels[is_novel] + 1).argmax() - 1
    shared = np.count_nonzero(labels[is_novel] == cluster)
    return cluster >= 0 and 2 * shared > max(is_novel.sum(), np.count_nonzero(labels == cluster))


def timed(fit, X) -> float:
    started = time.process_time()
    fit(X)
    return time.process_time() - started


def moved(before: np.ndarray, old_shape, after: np.ndarray, shape) -> float:
    """The rows' mean move, as a share of the toroid's side. A random place is 0.38 away."""
    apart = np.abs(before / old_shape - after / shape)
    return float(np.hypot(*np.minimum(apart, 1 - apart).T).mean())


def trust(model, X: pd.DataFrame) -> float:
    if model.space_.metric != "euclidean":
        return np.nan
    sample = X[:: len(X) // 2000 + 1]
    vectors = model.space_.read(model, sample).values
    return trustworthiness(vectors, model.transform(sample), model.grid_shape_)


def one_batch(method, X: pd.DataFrame, y: np.ndarray, settings: dict, seed: int) -> dict:
    first, batch, novel = split(y, np.random.default_rng(seed))
    rows = np.concatenate([first, batch])
    start, refit = (method(random_state=seed, n_jobs=1, **settings) for _ in range(2))
    model = copy.deepcopy(start.fit(X.iloc[first]))
    seconds = timed(model.partial_fit, X.iloc[batch])
    refit_seconds = timed(refit.fit, X.iloc[rows])
    unsorted = copy.deepcopy(start).set_params(max_iter=0).partial_fit(X.iloc[batch])
    labels, places = model.predict(X.iloc[rows]), model.transform(X.iloc[first])
    return {
        "rows": len(rows),
        "refit s": refit_seconds,
        "time share": seconds / refit_seconds,
        "found": is_found(labels, y[rows] == novel),
        "refit found": is_found(refit.labels_, y[rows] == novel),
        "ARI": adjusted_rand_score(y[rows], labels),
        "refit ARI": adjusted_rand_score(y[rows], refit.labels_),
        "unsorted ARI": adjusted_rand_score(y[rows], unsorted.predict(X.iloc[rows])),
        "same number": np.mean(labels[: len(first)] == start.labels_),
        "moved": moved(start.embedding_, start.grid_shape_, places, model.grid_shape_),
        "trust": trust(model, X.iloc[rows]),
        "refit trust": trust(refit, X.iloc[rows]),
        "unsorted trust": trust(unsorted, X.iloc[rows]),
    }


def batches(options: argparse.Namespace) -> None:
    for name in options.methods:
        scores = {}
        for data in options.sets:
            X, y, settings = data_set(data, options.data)
            if name == "EmergentACC" and len(X) > 2_500:  # a fit takes too long
                continue
            METHODS[name](max_iter=1).partial_fit(X[:99]).partial_fit(X[99:120])  # compile
            runs = [one_batch(METHODS[name], X, y, settings, s) for s in range(options.seeds)]
            scores[data] = pd.DataFrame(runs).mean()
        table = pd.DataFrame(scores).T
        table.loc["mean"] = table.mean()
        print(name, table.round(3).to_string(), sep="\n", flush=True)


def drifting(step: int, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Four blobs that move. Every 50 steps one stops, and another starts elsewhere."""
    y = step // 50 + rng.integers(4, size=size)
    centres = np.array([np.random.default_rng(blob).normal(0, 6, (2, 8)) for blob in y])
    age = (step - 50 * (y - 3))[:, None]
    return centres[:, 0] + centres[:, 1] * age / 600 + rng.normal(size=(size, 8)), y


def drift(options: argparse.Namespace) -> None:
    """300 batches of 100 rows through a memory of 2,000, with a refit after every 30."""
    for name in options.methods:
        rng, seen, scores, seconds = np.random.default_rng(0), [], [], []
        model = METHODS[name](memory_size=2000, random_state=0, n_jobs=1)
        n_new = 0
        for step in range(300):
            seen = [*seen[-19:], drifting(step, 100, rng)]
            seconds.append(timed(model.partial_fit, seen[-1][0]))
            n_new += len(model.new_clusters_)
            if step % 30 == 29:
                X, y = map(np.concatenate, zip(*seen, strict=True))
                refit = METHODS[name](random_state=0, n_jobs=1)
                scores.append(
                    {
                        "time share": np.mean(seconds[-30:]) / timed(refit.fit, X),
                        "ARI": adjusted_rand_score(y, model.predict(X)),
                        "refit ARI": adjusted_rand_score(y, refit.labels_),
                        "trust": trust(model, pd.DataFrame(X)),
                        "refit trust": trust(refit, pd.DataFrame(X)),
                        "pickled kB": len(pickle.dumps(model)) / 1000,
                    }
                )
        table = pd.DataFrame(scores, range(3000, 30_001, 3000))
        table.loc["mean"] = table.mean()
        print(f"{name}: {n_new} numbers for 9 blobs", table.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    parts = {"batch": batches, "drift": drift}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, help="holds fcps/, shapes/ and classification/")
    parser.add_argument("--sets", nargs="+", default=TUNED_ON + HELD_OUT)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    parts[options.part](options)
