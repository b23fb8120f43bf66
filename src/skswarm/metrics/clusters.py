"""The measures with which ant clusterings are compared. Every label, even -1, is one cluster."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import Table
from skswarm.metrics.distances import check_pairs, distance_blocks


def f_measure(labels_true: Any, labels_pred: Any) -> float:
    """Each class's F with the cluster that suits it best, averaged by class size. 1 is best.

    This is the F of Handl, Knowles and Dorigo's studies, and not the F over pairs of rows.
    """
    table = _contingency(labels_true, labels_pred)
    classes, clusters = table.sum(axis=1), table.sum(axis=0)
    best = np.zeros(len(classes))
    np.maximum.at(best, table.row, 2 * table.data / (classes[table.row] + clusters[table.col]))
    return float(np.average(best, weights=classes))


def entropy(labels_true: Any, labels_pred: Any) -> float:
    """The entropy of the classes in each cluster, in bits, averaged by cluster size. 0 is best."""
    table = _contingency(labels_true, labels_pred)
    surprise = np.log2(table.sum(axis=0)[table.col] / table.data)
    return float(np.average(surprise, weights=table.data))


def dunn_index(X: Any, labels: Any) -> float:
    """The least distance between two centroids over the largest diameter. Higher is better.

    This is the form that Handl uses; the textbook's takes the clusters' closest rows instead of
    their centroids. It is NaN for one cluster, and infinite if each cluster is a point of its own.
    """
    clusters = _clusters(X, labels)
    if len(clusters) < 2:
        return float("nan")
    check_pairs(sum(len(rows) ** 2 for rows in clusters))
    centroids = np.array([rows.mean(axis=0) for rows in clusters])
    least = KDTree(centroids).query(centroids, 2)[0][:, 1].min()
    widest = max(
        block.max() for rows in clusters for _, block in distance_blocks(rows, rows, "euclidean")
    )
    with np.errstate(divide="ignore"):
        return float(least / widest) if least else 0.0


def inner_variance(X: Any, labels: Any) -> float:
    """The sum of the rows' squared distances to their cluster's centroid. Lower is better."""
    return float(sum(len(rows) * rows.var(axis=0).sum() for rows in _clusters(X, labels)))


def clustered_table(X: Any, labels: Any) -> tuple[Table, np.ndarray]:
    """Any table, and each of its rows' cluster."""
    table, labels = as_table(X), np.asarray(labels)
    if labels.shape != (len(table),) or labels.dtype.kind not in "iu":
        raise ValueError(f"labels must hold an integer for each of the {len(table):,} rows.")
    return table, labels


def _contingency(labels_true: Any, labels_pred: Any) -> sparse.coo_array:
    classes, clusters = column_or_1d(labels_true), column_or_1d(labels_pred)
    check_consistent_length(classes, clusters)
    if not len(classes):
        raise ValueError("There are no labels to compare.")
    return sparse.coo_array(contingency_matrix(classes, clusters, sparse=True))


def _clusters(X: Any, labels: Any) -> list[np.ndarray]:
    X, labels = check_array(X, dtype=np.float64, input_name="X"), column_or_1d(labels)
    check_consistent_length(X, labels)
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.split(X[np.argsort(codes, kind="stable")], np.cumsum(sizes)[:-1])
