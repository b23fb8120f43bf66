"""How much shorter a clustering makes the description of its table."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.special import entr, gammaln, ndtr, xlogy

from skswarm.metrics.clusters import clustered_table

_MOST_BINS = 24
# In rows: how strongly a cluster's histogram is drawn towards the table's.
_PRIOR_WEIGHTS = (1, 4, 16, 64, 256, 1024)


def bits_saved(X: Any, labels: Any) -> float:
    """The bits saved on each row by naming its cluster before its cells. Higher is better.

    Each cluster has a histogram or a normal curve for each column. These and the names are paid
    for, so one cluster saves nothing, and crumbs and cuts through noise lose. A clustering saves
    where columns go together, and where it parts the peaks of a column of numbers.

    ``X`` is any table, in any units. The outliers, at -1, are one more cluster.

    Examples
    --------
    >>> X = [["a", "a", "a"], ["b", "b", "b"]] * 500
    >>> round(bits_saved(X, [0, 1] * 500), 1), bits_saved(X, [0] * 1000)
    (2.0, 0.0)
    """
    table, labels = clustered_table(X, labels)
    _, clusters, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return 0.0
    n_rows = len(table)
    nats = -n_rows * entr(sizes / n_rows).sum() - (len(sizes) - 1) / 2 * np.log(n_rows)
    for column, cells in zip(table.columns, table.arrays, strict=True):
        if column.is_categorical:
            nats += _saved_by_histograms(clusters, cells + 1)
        else:
            present = ~np.isnan(cells)
            nats += _saved_by_histograms(clusters, present.astype(int))
            nats += _saved_on_numbers(clusters[present], cells[present])
    return float(nats / n_rows / np.log(2))


def _saved_on_numbers(clusters: np.ndarray, cells: np.ndarray) -> float:
    if not len(cells):
        return 0.0
    n_bins = min(_MOST_BINS, int(np.sqrt(len(cells))) + 1)
    marks = np.quantile(cells, np.arange(1, n_bins) / n_bins, method="lower")
    # A value that fills several bins gets one to itself.
    shared = marks[1:][marks[1:] == marks[:-1]]
    bins = np.union1d(marks, np.nextafter(shared, -np.inf)).searchsorted(cells)
    first, last = np.quantile(cells, [0.01, 0.99], method="nearest")
    tame = (cells >= 2 * first - last) & (cells <= 2 * last - first)
    return max(
        _saved_by_histograms(clusters, bins), _saved_by_curves(clusters[tame], cells[tame], marks)
    )


def _saved_by_curves(clusters: np.ndarray, cells: np.ndarray, marks: np.ndarray) -> float:
    """A normal curve for each cluster, against any curve with one peak for the table.

    By histograms alone, groups that differ in one column would save just what their names cost.
    """
    if len(values := np.unique(cells)) < 3:
        return 0.0
    # Even steps too, since quantiles step over a gap. Edges fall between rounded values.
    low, high = values[0], values[-1]
    cuts = np.r_[marks.clip(low, high), np.linspace(low, high, 2 * len(marks) + 2)]
    unit = np.median(np.diff(values))
    edges = np.r_[-0.5, np.unique(np.round((cuts - low) / unit)) + 0.5]
    bins = (edges.searchsorted((cells - low) / unit) - 1).clip(0, len(edges) - 2)
    counts = sparse.coo_array((np.ones(len(cells)), (clusters, bins))).toarray()
    counts, edges = counts[counts.any(axis=1)], edges[: counts.shape[1] + 1] / edges[-1]
    return _normal_likelihood(counts, edges) - _one_peak_likelihood(counts.sum(axis=0), edges)


def _saved_by_histograms(clusters: np.ndarray, bins: np.ndarray) -> float:
    """The Dirichlet-multinomial code against the table's own. An idle column keeps the latter."""
    counts = sparse.coo_array((np.ones(len(bins)), (clusters, bins)))
    counts.sum_duplicates()
    sizes, shares = counts.sum(axis=1), (counts.sum(axis=0) / len(bins))[counts.col]
    own = max(
        (gammaln(counts.data + weight * shares) - gammaln(weight * shares)).sum()
        - (gammaln(sizes + weight) - gammaln(weight)).sum()
        for weight in _PRIOR_WEIGHTS
    )
    return max(0.0, own - counts.data @ np.log(shares))


def _normal_likelihood(counts: np.ndarray, edges: np.ndarray) -> float:
    """Of a normal curve for each cluster, less Schwarz's price for its mean and deviation."""
    middles, sizes = (edges[:-1] + edges[1:]) / 2, counts.sum(axis=1, keepdims=True)
    means = counts @ middles[:, None] / sizes
    squares = (middles - means) ** 2 + np.diff(edges) ** 2 / 12
    deviations = np.sqrt((counts * squares).sum(axis=1, keepdims=True) / sizes)
    chances = np.diff(ndtr((np.r_[-np.inf, edges[1:-1], np.inf] - means) / deviations))
    # A stray cell is spelled out, at the price of a row's number and a value's.
    chances = np.maximum(chances, sizes.sum() ** -2.0)
    return float((counts * np.log(chances)).sum() - len(sizes) * np.log(sizes.sum()))


def _one_peak_likelihood(counts: np.ndarray, edges: np.ndarray) -> float:
    """Of the best histogram that only rises and then falls."""
    widths = np.diff(edges)
    heights = counts / counts.sum() / widths

    def rising(side: slice) -> float:
        fitted = isotonic_regression(heights[side], weights=widths[side]).x
        return xlogy(counts[side], fitted * widths[side]).sum()

    return max(rising(slice(k + 1)) + rising(slice(None, k, -1)) for k in range(len(counts) - 1))
