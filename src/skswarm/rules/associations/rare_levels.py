"""Which rare levels of a column are worth a search. Each costs as much as a common item."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import gammaln

from skswarm.core.data.binning import Bins
from skswarm.core.data.table import Table

# A rule's leverage is at most the share of its rarest item.
_RARE_SHARE = 0.01
# So few cost little, and are searched whatever they show.
_FEW_LEVELS = 16


def idle_levels(
    table: Table, ordered: Mapping[int, Bins], held: int | None, critical: float
) -> dict[int, set[int]]:
    """By column, if it has many rare levels: the codes of those that go with no other item.

    The test is so mild that one level of a column passes by chance, and much milder than
    ``critical``, the p-value that a rule of two items must reach.
    """
    idle = {}
    for position, (column, cells) in enumerate(zip(table.columns, table.arrays, strict=True)):
        if column.kind != "nominal" or position == held or len(column.categories) <= _FEW_LEVELS:
            continue
        sizes = np.bincount(cells + 1, minlength=len(column.categories) + 1)
        is_rare = (sizes > 0) & (sizes < _RARE_SHARE * len(table))
        if is_rare.sum() <= _FEW_LEVELS:
            continue
        f, n = gammaln(np.arange(len(table) + 1) + 1.0), len(table)
        least, n_tests = np.zeros(len(sizes)), 0
        for other in set(range(len(table.columns))) - {position}:
            for levels, hits, k, n_items in _pairs(table, cells + 1, other, ordered.get(other)):
                size = sizes[levels]
                margins = f[k] + f[n - k] + f[size] + f[n - size] - f[n]
                # The chance of exactly so many hits, which is below Fisher's p-value.
                logs = margins - f[hits] - f[k - hits] - f[size - hits] - f[n - k - size + hits]
                np.minimum.at(least, levels, np.where(hits * n > size * k, logs, 0))
                n_tests += n_items
        mild = max(1 / (is_rare.sum() * max(n_tests, 1)), 100 * critical)
        idle[position] = set(np.flatnonzero((is_rare & (least > np.log(mild)))[1:]).tolist())
    return idle


def _pairs(
    table: Table, levels: np.ndarray, position: int, bins: Bins | None
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, int]]:
    """For the levels and a column's items that meet: the level, the rows with both, the rows with
    the item, and how many items there are. Intervals of each width overlap by half."""
    column, cells = table.columns[position], table.arrays[position]
    if bins is not None:
        codes = bins.encode(cells).astype(np.int64)
    elif column.is_categorical:
        codes = cells.astype(np.int64) + 1
    else:  # It is empty.
        return
    totals = np.bincount(codes)
    pairs, hits = np.unique(levels * np.int64(len(totals)) + codes, return_counts=True)
    own, codes = np.divmod(pairs, len(totals))
    yield own, hits, totals[codes], len(totals)
    if bins is None:
        return
    # The rows in the bins below each cut.
    below = np.zeros((own[-1] + 1, bins.n_bins + 2), np.int64)
    below[own, codes + 1] = hits
    below = below[:, :-1].cumsum(axis=1)
    all_below = below.sum(axis=0)
    for step in 2 ** np.arange(1, bins.n_bins.bit_length()) // 2:
        starts = np.arange(-step, bins.n_bins, step)
        low, high = np.maximum(starts, 0), np.minimum(starts + 2 * step, bins.n_bins)
        inside = below[:, high] - below[:, low]
        own, interval = np.nonzero(inside)
        yield own, inside[own, interval], (all_below[high] - all_below[low])[interval], len(low)
