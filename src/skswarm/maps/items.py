"""Rows as a map sees them: items of which only the dissimilarity of two is known."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skswarm.core.jit.compiling import kernel

# EUCLIDEAN items are complete. INCOMPLETE ones are Euclidean over the columns that both have.
EUCLIDEAN, INCOMPLETE, GOWER, SPARSE_EUCLIDEAN, COSINE, PRECOMPUTED = range(6)


class Items(NamedTuple):
    """One type for every metric, so that a kernel over items compiles once.

    Two sets of items can be compared if one ``Space`` read both.
    """

    kind: int
    values: np.ndarray  # [item, column]; PRECOMPUTED: [item, training row]
    n_numeric: int  # GOWER: the columns after these hold category codes
    indptr: np.ndarray  # sparse kinds, as in a CSR matrix with sorted indices
    indices: np.ndarray
    data: np.ndarray
    ids: np.ndarray  # [item]: its row in the data that it was read from
    unrelated: float  # the dissimilarity of items that have no observed column in common

    @staticmethod
    def dense(kind: int, values: np.ndarray, n_numeric: int = 0, unrelated: float = 1) -> "Items":
        values, none = np.require(values, np.float64, ["C", "A", "W"]), np.zeros(0, np.int64)
        ids = np.arange(len(values))
        return Items(kind, values, n_numeric, none, none, np.zeros(0), ids, float(unrelated))

    @staticmethod
    def of_sparse(kind: int, matrix: sparse.csr_array) -> "Items":
        indptr, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        values, ids = np.zeros((0, matrix.shape[1])), np.arange(matrix.shape[0])
        return Items(kind, values, 0, indptr, indices, matrix.data.astype(np.float64), ids, 1.0)

    @property
    def n_items(self) -> int:
        return len(self.ids)

    @property
    def is_sparse(self) -> bool:
        return self.kind in (SPARSE_EUCLIDEAN, COSINE)

    @property
    def blank(self) -> np.ndarray:
        """Which items relate to no other: rows without a value, and vectors without a direction."""
        if self.kind == COSINE:
            return np.diff(self.indptr) == 0
        if self.kind in (INCOMPLETE, GOWER) and self.values.shape[1]:
            return np.asarray(np.isnan(self.values).all(axis=1))
        return np.zeros(self.n_items, bool)

    def matrix(self) -> sparse.csr_array:
        """Sparse items as SciPy holds them."""
        shape = self.n_items, self.values.shape[1]
        return sparse.csr_array((self.data, self.indices, self.indptr), shape)

    def take(self, positions: np.ndarray | slice) -> "Items":
        ids = np.ascontiguousarray(self.ids[positions])
        if np.array_equal(ids, self.ids):
            return self
        if self.is_sparse:
            return Items.of_sparse(self.kind, self.matrix()[positions])._replace(ids=ids)
        return self._replace(values=np.ascontiguousarray(self.values[positions]), ids=ids)


@kernel
def dissimilarity(items: Items, i: int, others: Items, j: int) -> float:
    kind = max(items.kind, others.kind)
    if kind == PRECOMPUTED:
        return items.values[i, others.ids[j]]
    if kind >= SPARSE_EUCLIDEAN:
        is_empty = items.indptr[i] == items.indptr[i + 1]
        if kind == COSINE and is_empty != (others.indptr[j] == others.indptr[j + 1]):
            return items.unrelated
        squared = _sparse_squared_distance(items, i, others, j)
        # Cosine items have unit length. Summing differences keeps this exact near zero.
        return math.sqrt(squared) if kind == SPARSE_EUCLIDEAN else squared / 2
    n_columns, total, n_observed = items.values.shape[1], 0.0, 0
    if kind == EUCLIDEAN:
        for column in range(n_columns):
            total += (items.values[i, column] - others.values[j, column]) ** 2
        return math.sqrt(total)
    for column in range(n_columns):
        apart = abs(items.values[i, column] - others.values[j, column])
        if apart == apart:
            n_observed += 1
            if kind == INCOMPLETE:
                total += apart**2
            else:
                total += apart if column < items.n_numeric else min(apart, 1.0)
    if n_observed == 0:
        return items.unrelated
    return math.sqrt(total * n_columns / n_observed) if kind == INCOMPLETE else total / n_observed


@kernel
def _sparse_squared_distance(items: Items, i: int, others: Items, j: int) -> float:
    a, a_stop = items.indptr[i], items.indptr[i + 1]
    b, b_stop = others.indptr[j], others.indptr[j + 1]
    total = 0.0
    while a < a_stop or b < b_stop:
        from_a = b == b_stop or (a < a_stop and items.indices[a] <= others.indices[b])
        from_b = a == a_stop or (b < b_stop and others.indices[b] <= items.indices[a])
        total += ((items.data[a] if from_a else 0.0) - (others.data[b] if from_b else 0.0)) ** 2
        a, b = a + from_a, b + from_b
    return total


def paired(items: Items, first: np.ndarray, others: Items, second: np.ndarray) -> np.ndarray:
    """The dissimilarities of ``items[first]`` and ``others[second]``; the indices broadcast."""
    first, second = np.broadcast_arrays(first, second)
    found = np.empty(first.size)
    _pair(items, first.astype(np.int64).ravel(), others, second.astype(np.int64).ravel(), found)
    return found.reshape(first.shape)


@kernel
def _pair(
    items: Items, first: np.ndarray, others: Items, second: np.ndarray, found: np.ndarray
) -> None:
    for pair in range(len(found)):
        found[pair] = dissimilarity(items, first[pair], others, second[pair])


def distinct(items: Items) -> tuple[np.ndarray, np.ndarray]:
    """The position of the first of each set of equal items, and the set that each item is in."""
    if items.is_sparse:
        runs = map(slice, items.indptr[:-1], items.indptr[1:])
        keys = (items.indices[run].tobytes() + items.data[run].tobytes() for run in runs)
    else:
        keys = (row.tobytes() for row in items.values)
    # Python's hash of the bytes stands in for them, which would double a large matrix's memory.
    digests = np.fromiter(map(hash, keys), np.int64, items.n_items)
    _, first, inverse = np.unique(digests, return_index=True, return_inverse=True)
    return np.sort(first), np.argsort(np.argsort(first))[inverse]
