"""Which columns are shown to bear on the target, by tests of ranks that no outlier can sway."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.special import chdtrc
from scipy.stats import rankdata

from skswarm.rules.index.terms import Graph

# An ordered column is cut into so many groups. Its missing cells are one more.
_N_GROUPS = 8
# The chance that a call passes any idle column. Few of those that pass are then used.
_SIGNIFICANCE = 0.02

# Each row's group in one column, and whether the groups are ordered.
Grouping = tuple[np.ndarray, bool]


def code_groups(graph: Graph, codes: np.ndarray) -> Iterator[Grouping]:
    for column, n_bins, ordered in zip(codes, graph.n_bins, graph.ordered, strict=True):
        yield column.astype(np.int64) * _N_GROUPS // max(1, n_bins) if ordered else column, ordered


def number_groups(numbers: np.ndarray) -> Iterator[Grouping]:
    for column in numbers:
        yield ((rankdata(column) - 0.5) * _N_GROUPS / len(column)).astype(np.int64), True


def related(
    columns: Iterable[Grouping], values: np.ndarray, weight: float, known: np.ndarray
) -> np.ndarray:
    """The ``known`` columns, and those that go with the values by Holm's step-down test.

    A row is worth ``weight`` independent ones.
    """
    ranks = rankdata(values) - (len(values) + 1) / 2
    if not ranks.any():
        return known
    scores = ranks * np.sqrt(weight) / ranks.std()
    pairs = zip(columns, known, strict=True)
    p_values = np.array([0 if is_known else _p_value(*each, scores) for each, is_known in pairs])
    order, passed = np.argsort(p_values, kind="stable"), np.zeros(len(known), bool)
    levels = _SIGNIFICANCE / np.arange(len(known), 0, -1)
    passed[order] = np.logical_and.accumulate(p_values[order] < levels)
    return passed


def _p_value(groups: np.ndarray, ordered: bool, scores: np.ndarray) -> float:
    """Kruskal and Wallis's test of any difference, and for ordered groups one of a trend too."""
    sizes = np.bincount(groups)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return 1.0
    sizes, sums = sizes[present], np.bincount(groups, scores)[present]
    p_value = chdtrc(len(present) - 1, (sums**2 / sizes).sum())
    if not ordered or len(present) == 2:
        return float(p_value)
    is_cell = present < _N_GROUPS
    places = (present - np.average(present, weights=sizes * is_cell)) * is_cell
    return float(2 * min(p_value, chdtrc(1, (places @ sums) ** 2 / (places**2 @ sizes))))
