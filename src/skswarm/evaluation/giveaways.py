"""Finding the columns that alone tell the target, as one that is filled in afterwards does."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeClassifier

from skswarm.evaluation.sample import Sample, ValueSample

# Of a constant guess's error. A mushroom's odour, which is no leak, leaves 3%.
_MOST_LEFT = 0.02
# Where a constant guess misses fewer rows than this, some column may find them all by chance.
_FEWEST_MISSED = 10
_MOST_ROWS = 5_000


def giveaways(sample: Sample | ValueSample, names: Sequence[str]) -> list[str]:
    """Those of the named columns that leave next to nothing of the target unexplained."""
    rows = np.random.default_rng(0).permutation(len(sample))
    if isinstance(sample, Sample):
        # So many of each class, so that a rare one is seen.
        rows = rows[np.argsort(sample.y[rows], kind="stable")]
        place = np.arange(len(rows)) - np.searchsorted(sample.y[rows], sample.y[rows])
        rows = rows[np.argsort(place, kind="stable")]
    rows = rows[:_MOST_ROWS]
    y = sample.y[rows]
    counts = np.ones(len(rows)) if sample.counts is None else sample.counts[rows]
    left = _classes_left if isinstance(sample, Sample) else _variance_left
    found = []
    for name in names:
        column, cells = sample.X.column(name)
        if left(cells[rows], column.is_categorical, y, counts) <= _MOST_LEFT:
            found.append(name)
    return found


def _classes_left(cells: np.ndarray, is_coded: bool, y: np.ndarray, counts: np.ndarray) -> float:
    """The errors of the column's best groups, as a share of those of a constant guess."""
    y = np.unique(y, return_inverse=True)[1]
    totals = np.bincount(y, counts)
    if (missed := totals.sum() - totals.max()) < _FEWEST_MISSED:
        return 1.0
    if not is_coded:
        # A range for each class, and a group for the blanks.
        ranks = np.nan_to_num(rankdata(cells, nan_policy="omit"))[:, None]
        tree = DecisionTreeClassifier(max_leaf_nodes=len(totals) + 1, random_state=0)
        cells = tree.fit(ranks, y, counts).apply(ranks)
    groups = np.unique(cells, return_inverse=True)[1]
    table = np.zeros((groups.max() + 1, len(totals)))
    np.add.at(table, (groups, y), counts)
    # A row that is alone in its group is right for nothing.
    right = table.max(axis=1)[table.sum(axis=1) > 1].sum()
    return float((totals.sum() - right) / missed)


def _variance_left(cells: np.ndarray, is_coded: bool, y: np.ndarray, counts: np.ndarray) -> float:
    """One less R², from the categories' means or, for numbers, from a line through the ranks."""
    if not is_coded:
        known = ~np.isnan(cells)
        if 2 * known.sum() < len(y):
            return 1.0
        cells, y, counts = rankdata(cells[known]), rankdata(y[known]), counts[known]
    if counts.sum() < 2 * _FEWEST_MISSED or not (np.ptp(y) and np.ptp(cells)):
        return 1.0
    if not is_coded:
        (own, shared), (_, other) = np.cov(cells, y, aweights=counts, ddof=0)
        return float(1 - shared**2 / own / other)
    groups, y = np.unique(cells, return_inverse=True)[1], y - np.average(y, weights=counts)
    sizes = np.bincount(groups, counts)
    if (freedom := 1 - len(sizes) / counts.sum()) < 0.5:
        return 1.0
    errors = y - (np.bincount(groups, counts * y) / sizes)[groups]
    return float(counts @ errors**2 / (counts @ y**2) / freedom)
