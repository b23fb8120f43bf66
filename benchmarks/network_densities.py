"""A network's outlier scores and log-likelihood beside IsolationForest, for finding unusual rows.

    python benchmarks/network_densities.py DATA [--tuning] [--repeats 3]

The tables, their thinning and the forest are those of outliers.py. Both methods are fitted on the
table with its unusual rows inside.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from outliers import HELD_OUT, TUNING, forest_scores, thinned
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from tables import indexed

from skswarm.bayes import ACOB


def breast_cancer(seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """All benign rows, and 20 malignant ones."""
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    malignant = np.random.default_rng(seed).permutation(np.flatnonzero(y == 0))[:20]
    rows = np.r_[np.flatnonzero(y == 1), malignant]
    return X.iloc[rows], y.to_numpy()[rows] == 0


def aucs(X: pd.DataFrame, is_rare: np.ndarray, seed: int) -> list[float]:
    network = ACOB(n_resamples=0, random_state=seed).fit(X)
    scores = network.outlier_scores(X), -network.score_samples(X), forest_scores(X, seed)
    return [roc_auc_score(is_rare, each) for each in scores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true", help="the tables that were tuned on")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    seeds, figures = range(arguments.repeats), {}
    if arguments.tuning:
        figures["breast cancer"] = np.mean([aucs(*breast_cancer(s), s) for s in seeds], axis=0)
    for folder, names in (TUNING if arguments.tuning else HELD_OUT).items():
        for name in names:
            if name != "wdbc":  # It is the breast cancer table.
                data = indexed(arguments.data / folder, name)
                figures[name] = np.mean([aucs(*thinned(data, s), s) for s in seeds], axis=0)
    table = pd.DataFrame(figures, ["outlier_scores", "score_samples", "IsolationForest"]).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
