"""How far each column sets each cluster apart from the other rows."""

from collections.abc import Sequence

import numpy as np

from skswarm.core.data.table import Column, Table

_N_BINS = 12
_MOST_CUT_ROWS = 2_000


def contrasts(table: Table, labels: np.ndarray, clusters: Sequence[int]) -> np.ndarray:
    """[cluster, column]: the total variation distance between two histograms, from 0 to 1.

    ``clusters`` ascend.
    """
    n_clusters = len(clusters)
    groups = np.where(np.isin(labels, clusters), np.searchsorted(clusters, labels), n_clusters)
    found = np.zeros((n_clusters, len(table.columns)))
    for position, pair in enumerate(zip(table.columns, table.arrays, strict=True)):
        width = _N_BINS + 1
        counts = np.bincount(groups * width + _bins(*pair), minlength=(n_clusters + 1) * width)
        counts = counts.reshape(-1, width)
        inside, outside = counts[:-1], counts.sum(axis=0) - counts[:-1]
        shares = [part / part.sum(axis=1, keepdims=True).clip(1) for part in (inside, outside)]
        found[:, position] = np.abs(shares[0] - shares[1]).sum(axis=1) / 2
    return found


def _bins(column: Column, cells: np.ndarray) -> np.ndarray:
    """Quantiles, or categories with the rare ones pooled. The last bin is for missing cells."""
    if column.is_categorical:
        counts = np.bincount(cells[cells >= 0], minlength=len(column.categories))
        ranks = np.argsort(np.argsort(-counts, kind="stable"))
        return np.r_[ranks.clip(max=_N_BINS - 1), _N_BINS][cells]
    cells = np.ascontiguousarray(cells)
    missing = np.isnan(cells)
    present = cells[~missing]
    sample = present[:: len(present) // _MOST_CUT_ROWS + 1]
    cuts = np.quantile(sample, np.arange(1, _N_BINS) / _N_BINS) if len(sample) else []
    return np.where(missing, _N_BINS, np.searchsorted(cuts, cells))
