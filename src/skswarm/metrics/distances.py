"""Distances between rows, a block at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from sklearn.utils import check_array, gen_batches

from skswarm.core.data.validation import refuse_above

MAX_PAIRS = 10**10
_BLOCK_PAIRS = 2**18


def checked_rows(X: Any, metric: str = "euclidean") -> Any:
    X = check_array(
        X,
        accept_sparse=metric != "precomputed" and "csr",
        dtype=np.float64,
        ensure_all_finite="allow-nan" if metric == "euclidean" and not sparse.issparse(X) else True,
        ensure_non_negative=metric == "precomputed",
        input_name="X",
    )
    if metric == "precomputed" and X.shape[0] != X.shape[1]:
        raise ValueError(f"A dissimilarity matrix must be square, but its shape is {X.shape}.")
    return X


def check_pairs(n_pairs: int) -> None:
    """Memory is bounded by blocks, but time is not."""
    refuse_above(n_pairs, MAX_PAIRS, "pairs of rows to measure", "Measure a sample.")


def distance_blocks(X: Any, Y: Any, metric: str) -> Iterator[tuple[slice, np.ndarray]]:
    """Rows of X and their distances to all of Y; infinite where no observed column is shared."""
    is_plain = metric == "euclidean" and not (sparse.issparse(X) or sparse.issparse(Y))
    has_gaps = is_plain and (np.isnan(X).any() or np.isnan(Y).any())
    for rows in gen_batches(X.shape[0], max(8, _BLOCK_PAIRS // Y.shape[0])):
        if metric == "precomputed":
            yield rows, X[rows].copy()
        elif has_gaps:
            yield rows, _over_observed_columns(X[rows], Y)
        elif is_plain:
            yield rows, cdist(X[rows], Y)  # differences, since products would round ties apart
        else:
            yield rows, pairwise_distances(X[rows], Y, metric)


def _over_observed_columns(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    squares, n_shared = np.zeros((2, len(X), len(Y)))
    for x, y in zip(X.T, Y.T, strict=True):
        apart = np.subtract.outer(x, y) ** 2
        squares += np.fmax(apart, 0)
        n_shared += apart == apart
    return np.sqrt(np.where(n_shared, squares * X.shape[1] / np.maximum(n_shared, 1), np.inf))
