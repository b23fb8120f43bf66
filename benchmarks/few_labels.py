"""SwarmMap with a few labels or pairs, against its unlabelled self and LabelSpreading."""

import argparse
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale
from sklearn.semi_supervised import LabelSpreading

from skswarm.maps import SwarmMap
from skswarm.maps.swarm.constrained import label_spreading as spreading

SHARE = 0.05
TUNED_ON = ["segment", "breast-w", "pathbased", "jain", "3-spiral"]
# First run when the method was final.
HELD_OUT = """
    vehicle ionosphere sonar dermatology glass pima compound flame aggregation
""".split()  # noqa: SIM905


def data_sets(which: str, data: Path | None) -> dict:
    """Every method gets the same numbers: standardised, unless the columns share a unit."""
    if which == "target":
        wine, cultivars = load_wine(return_X_y=True)
        digits, iris = load_digits(return_X_y=True), load_iris(return_X_y=True)
        return {"digits": digits, "iris": iris, "wine": (scale(wine), cultivars)}
    sets = {}
    for name in TUNED_ON if which == "tuned" else HELD_OUT:
        [path] = data.glob(f"*/{name}.csv")
        table = pd.read_csv(path).dropna()
        X = pd.get_dummies(table.iloc[:, :-1], drop_first=True).to_numpy(float)
        y = pd.factorize(table.iloc[:, -1])[0]
        sets[name] = scale(X) if path.parent.name == "classification" else X, y
    if which == "held-out":
        X, y = load_breast_cancer(return_X_y=True)
        sets["wdbc"] = scale(X), y
    return sets


def draw_labels(y: np.ndarray, rng: np.random.Generator, by_class: bool = True) -> np.ndarray:
    known = np.full(len(y), -1)
    for members in [np.flatnonzero(y == c) for c in np.unique(y)] if by_class else [range(len(y))]:
        rows = rng.choice(members, max(1, round(SHARE * len(members))), replace=False)
        known[rows] = y[rows]
    return known


def swarm(X: np.ndarray, y: np.ndarray, seed: int, constraints: str = "hard", **known) -> float:
    # The clusters do not depend on the sorting, so it is left out.
    model = SwarmMap(constraints=constraints, max_iter=0, random_state=seed, n_jobs=1)
    return adjusted_rand_score(y, model.fit_predict(X, **known))


def peers(X: np.ndarray) -> dict:
    """Both kernels, each at three widths and three clampings."""
    spacing = np.median(NearestNeighbors(n_neighbors=10).fit(X).kneighbors()[0][:, -1])
    kernels = [{"kernel": "knn", "n_neighbors": n} for n in (7, 15, 30)]
    kernels += [{"kernel": "rbf", "gamma": width / spacing**2} for width in (1, 4, 16)]
    return {
        f"peer {kernel} {alpha}": LabelSpreading(**kernel, alpha=alpha, max_iter=200)
        for kernel in kernels
        for alpha in (0.2, 0.8, 0.99)
    }


def labels(X: np.ndarray, y: np.ndarray, seed: int, by_class: bool = True) -> dict:
    known = draw_labels(y, np.random.default_rng(seed), by_class)
    scores = {"unlabelled": swarm(X, y, seed)}
    scores["SwarmMap"] = swarm(X, y, seed, partial_labels=known)
    with patch.object(spreading, "_N_METRICS", 0):
        scores["no metric"] = swarm(X, y, seed, partial_labels=known)
    for name, peer in peers(X).items():
        scores[name] = adjusted_rand_score(y, peer.fit(X, known).transduction_)
    return scores


def any_labels(X: np.ndarray, y: np.ndarray, seed: int) -> dict:
    return labels(X, y, seed, by_class=False)


def wrong_labels(X: np.ndarray, y: np.ndarray, seed: int) -> dict:
    """A fifth of the labels name another class."""
    known = draw_labels(y, rng := np.random.default_rng(seed))
    rows = rng.choice(np.flatnonzero(known >= 0), round((known >= 0).sum() / 5), replace=False)
    known[rows] = (known[rows] + rng.integers(1, y.max() + 1, len(rows))) % (y.max() + 1)
    return {kind: swarm(X, y, seed, kind, partial_labels=known) for kind in ("hard", "soft")}


def pairs(X: np.ndarray, y: np.ndarray, seed: int) -> dict:
    """One random pair for every four rows."""
    drawn = np.random.default_rng(seed).integers(len(y), size=(len(y) // 4, 2))
    same = np.equal(*y[drawn.T])
    must, cannot = {"must_link": drawn[same]}, {"cannot_link": drawn[~same]}
    return {
        "unlabelled": swarm(X, y, seed),
        "hard": swarm(X, y, seed, **must, **cannot),
        "soft": swarm(X, y, seed, "soft", **must, **cannot),
        "must only": swarm(X, y, seed, **must),
        "cannot only": swarm(X, y, seed, **cannot),
    }


PARTS = {"labels": labels, "any-labels": any_labels, "wrong-labels": wrong_labels, "pairs": pairs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--sets", choices=["target", "tuned", "held-out"], default="target")
    parser.add_argument("--data", type=Path, help="holds classification/, fcps/ and shapes/")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=100, help="tuning used seeds below 100")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # LabelSpreading's, where a row is out of every label's reach
    seeds, means = range(arguments.first_seed, arguments.first_seed + arguments.draws), {}
    for name, (X, y) in data_sets(arguments.sets, arguments.data).items():
        scores = pd.DataFrame([PARTS[arguments.part](X, y, seed) for seed in seeds])
        tried = scores.filter(like="peer")
        means[name] = scores.drop(columns=tried.columns).mean()
        if len(tried.columns):  # The peer gets the setting that turned out best on this set.
            lead = scores["SwarmMap"] - tried[tried.mean().idxmax()]
            means[name]["LabelSpreading"], means[name]["lead's s.e."] = (
                tried.mean().max(),
                lead.sem(),
            )
        print(name, means[name].round(3).to_dict(), flush=True)
    print("mean", pd.DataFrame(means).mean(axis=1).round(3).to_dict())


if __name__ == "__main__":
    main()
