"""SwarmMap's outlier scores beside IsolationForest's, on real tables with a thinned class.

    python benchmarks/outliers.py DATA [--tuning] [--repeats 3]

DATA holds the folders classification, groups and field. A table's rarest class of ten rows or more
is thinned to 3% of the rows, and the figure is the AUC with which the scores rank those rows first.
The forest has its defaults, and gets indicators for categories and medians for blanks.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from tables import DataSet, indexed

from skswarm.maps import SwarmMap

TUNING = {
    "classification": (
        *("breast-w", "credit-a", "dermatology", "glass", "hepatitis", "ionosphere", "letter"),
        *("mushroom", "pima", "segment", "wine", "adult"),
    ),
    "groups": ("penguins",),
    "field": ("email-spam", "mortgage-denial"),
}
# The score was chosen without these.
HELD_OUT = {
    "classification": (
        *("australian", "credit-g", "heart-cleveland", "iris", "kr-vs-kp", "magic", "sonar"),
        *("soybean", "vehicle", "vote", "zoo"),
    ),
    "groups": ("athletes", "olive-oils", "wdbc"),
    "field": ("card-default", "cell-images", "lending-club"),
}
MOST_ROWS, SHARE, LEAST_CLASS = 1500, 0.03, 10


def thinned(data: DataSet, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows, and which of them are of the thinned class."""
    rng, sizes = np.random.default_rng(seed), np.bincount(data.y)
    is_rare = data.y == np.where(sizes >= LEAST_CLASS, sizes, np.inf).argmin()
    usual = rng.permutation(np.flatnonzero(~is_rare))[:MOST_ROWS]
    rare = rng.permutation(np.flatnonzero(is_rare))[: round(len(usual) * SHARE / (1 - SHARE))]
    rows = rng.permutation(np.concatenate([usual, rare]))
    return data.X.iloc[rows], is_rare[rows]


def forest_scores(X: pd.DataFrame, seed: int) -> np.ndarray:
    vectors = pd.get_dummies(X).astype(float)
    vectors = vectors.fillna(vectors.median()).fillna(0).to_numpy()
    return -IsolationForest(random_state=seed).fit(vectors).score_samples(vectors)


def map_scores(X: pd.DataFrame, seed: int) -> np.ndarray:
    # The scores depend neither on the sorting nor on the resamples.
    return SwarmMap(max_iter=0, n_resamples=0, random_state=seed).fit(X).outlier_scores_


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true", help="the tables that chose the score")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    figures = {}
    for folder, names in (TUNING if arguments.tuning else HELD_OUT).items():
        for name in names:
            data, found = indexed(arguments.data / folder, name), []
            for seed in range(arguments.repeats):
                X, is_rare = thinned(data, seed)
                scores = map_scores(X, seed), forest_scores(X, seed)
                found.append([roc_auc_score(is_rare, each) for each in scores])
            figures[name] = np.mean(found, axis=0)
    table = pd.DataFrame(figures, ["SwarmMap", "IsolationForest"]).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
