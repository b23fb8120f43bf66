"""Whether SwarmMap's confidence is the rate at which new rows get the right cluster.

    python benchmarks/confidence.py

Three groups overlap. A map of 1,000 rows is told their number, and places 5,000 more.
"""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from skswarm.maps import SwarmMap

N_FITTED, N_ROWS = 1000, 6000
BANDS = (0, 0.6, 0.8, 0.95, 1)


def tables(groups: np.ndarray, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    shape, shifts = (N_ROWS, 6), np.eye(3)[groups][:, np.arange(6) % 3]
    numbers = pd.DataFrame(1.5 * shifts + rng.normal(size=shape)).add_prefix("x")
    is_true = rng.random(shape) < np.linspace(0.3, 0.7, 6)
    said = np.where(is_true, groups[:, None], rng.integers(3, size=shape))
    categories = pd.DataFrame(said).astype("category").add_prefix("c")
    mixed = numbers.iloc[:, :3].join(categories.iloc[:, 2:5])
    return {
        "numbers": numbers,
        "heavy tails": pd.DataFrame(2 * shifts + rng.standard_t(4, shape)).add_prefix("x"),
        "ratings": (numbers + 2.5).round().clip(1, 5),
        "categories": categories,
        "mixed, 15% blank": mixed.mask(rng.random(shape) < 0.15),
    }


def main() -> None:
    rng = np.random.default_rng(1)
    groups = rng.integers(3, size=N_ROWS)
    print("Mean confidence / share right: of all rows, and in the bands between", BANDS)
    for name, X in tables(groups, rng).items():
        model = SwarmMap(3, max_iter=0, n_resamples=0, random_state=0).fit(X[:N_FITTED])
        rows = pd.DataFrame({"cluster": model.predict(X[N_FITTED:]), "group": groups[N_FITTED:]})
        rows["confidence"] = model.predict_confidence(X[N_FITTED:])
        rows = rows[rows.cluster >= 0]
        matched = linear_sum_assignment(-pd.crosstab(rows.cluster, rows.group).to_numpy())[1]
        rows = rows.assign(right=matched[rows.cluster] == rows.group)
        bands = rows.groupby(pd.cut(rows.confidence, BANDS), observed=False)
        parts = [rows, *(band for _, band in bands)]
        print(
            name, *(f"{p.confidence.mean():.2f} / {p.right.mean():.2f}" for p in parts), sep=" | "
        )


if __name__ == "__main__":
    main()
