"""The silhouette of a clustering of any table, in a space that belongs to no method."""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import cophenet, single
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_samples

from skswarm.core.data.table import Table
from skswarm.core.data.vectors import column_numbers
from skswarm.metrics.clusters import clustered_table

_MOST_ROWS = 2_000


def silhouette(X: Any, labels: Any, *, along_paths: bool = False) -> float:
    """Rousseeuw's mean silhouette, from -1 to 1, for any table. Higher is better.

    Numbers, dates and ranks are clipped to their 1st and 99th percentiles and standardised, and a
    blank takes the mean. Two categories that differ are one deviation apart. An outlier, at -1,
    counts as 0, and so does a row that is alone, and every row of a single cluster. Of more than
    2,000 rows, a fixed sample is measured.

    With ``along_paths``, two rows are as far apart as the longest step on the best path between
    them. That suits rings and chains, which straight distances would rather cut.
    """
    return float(sampled_widths(*clustered_table(X, labels), along_paths)[0].mean())


def sampled_widths(
    table: Table, labels: np.ndarray, along_paths: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The silhouette and the cluster of each row that is measured."""
    rows = np.random.default_rng(0).permutation(len(table))[:_MOST_ROWS]
    labels, widths = labels[rows], np.zeros(len(rows))
    placed = labels >= 0
    if 1 < len(np.unique(labels[placed])) < placed.sum():
        pairs = _distances(table.take(rows))
        distances = squareform(cophenet(single(pairs)) if along_paths else pairs)
        distances = distances[np.ix_(placed, placed)]
        widths[placed] = silhouette_samples(distances, labels[placed], metric="precomputed")
    return widths, labels


def _distances(table: Table) -> np.ndarray:
    numbers, codes = [np.zeros(len(table))], []
    for column, cells in zip(table.columns, table.arrays, strict=True):
        if column.kind == "nominal":
            codes.append(cells)
        elif not np.isnan(values := column_numbers(table, column)).all():
            clipped = values.clip(*np.nanquantile(values, [0.01, 0.99]))
            if np.nanmax(clipped) > np.nanmin(clipped):
                numbers.append(np.nan_to_num((clipped - np.nanmean(clipped)) / np.nanstd(clipped)))
    squares = pdist(np.column_stack(numbers), "sqeuclidean")
    if codes:
        squares += len(codes) * pdist(np.column_stack(codes), "hamming")
    return np.sqrt(squares)
