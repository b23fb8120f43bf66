"""Exact nearest neighbours under any of the maps' metrics, in blocks of bounded size."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.threads import Map
from skswarm.maps.items import EUCLIDEAN, GOWER, PRECOMPUTED, Items, paired

_BLOCK_PAIRS = 2**19
# Up to so many columns, a tree beats comparing all pairs.
_MAX_TREE_COLUMNS = 6
# Products of vectors round, so a few more candidates than asked for are measured exactly.
_SPARE = 3
# So many items' columns stay in the cache while a block of rows passes over them.
_TILE = 512
# A query is far from a row if beyond so many times the distance from that row to its fifth nearest.
_FAR, _RANK = 2, 5


class Neighbours(NamedTuple):
    """For each item, the nearest first."""

    indices: np.ndarray
    distances: np.ndarray


def nearest(queries: Items, items: Items, count: int, map_: Map = map) -> Neighbours:
    """Each query's ``count`` nearest items."""
    n_candidates = min(items.n_items, count + _SPARE)
    propose = _proposer(queries, items, n_candidates)

    def search(start: int) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(start, min(start + size, queries.n_items))
        candidates = np.sort(propose(rows), axis=1)
        distances = paired(queries, rows[:, None], items, candidates)
        order = np.argsort(distances, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(candidates, order, 1), np.take_along_axis(distances, order, 1)

    size = max(16, _BLOCK_PAIRS // items.n_items)
    blocks = map_(search, range(0, queries.n_items, size))
    return Neighbours(*map(np.concatenate, zip(*blocks, strict=True)))


def nearest_others(
    items: Items, count: int, map_: Map = map, asked: np.ndarray | None = None
) -> Neighbours:
    """Each asked item's ``count`` nearest, or as many as there are, without itself."""
    asked = np.arange(items.n_items) if asked is None else asked
    count = min(count, items.n_items - 1)
    indices, distances = nearest(items.take(asked), items, count + 1, map_)
    own = indices == asked[:, None]
    own[~own.any(axis=1), -1] = True
    shape = len(asked), count
    return Neighbours(indices[~own].reshape(shape), distances[~own].reshape(shape))


def _proposer(queries: Items, items: Items, count: int) -> Callable[[np.ndarray], np.ndarray]:
    """A function from rows of the queries to the indices of their nearest items, in any order."""
    is_euclidean = queries.kind == items.kind == EUCLIDEAN
    if is_euclidean and 0 < items.values.shape[1] <= _MAX_TREE_COLUMNS:
        tree = KDTree(items.values)
        return lambda rows: tree.query(queries.values[rows], count)[1].reshape(-1, count)

    if items.is_sparse:
        vectors, asking = items.matrix(), queries.matrix()
        offsets, transposed = vectors.multiply(vectors).sum(axis=1), (-2 * vectors.T).tocsr()
        # Under the cosine, an empty vector is at a right angle to all but another empty one.
        blank, asking_blank = items.blank, queries.blank
        offsets[blank] = 1
    elif is_euclidean:
        centre = np.median(items.values, axis=0)
        centred = items.values - centre
        offsets, transposed = np.einsum("ij,ij->i", centred, centred), -2 * centred.T
    else:
        offsets = np.zeros(items.n_items)
        transposed = None if items.kind == PRECOMPUTED else items.values.T.copy()

    def propose(rows: np.ndarray) -> np.ndarray:
        if items.is_sparse:
            scores = (asking[rows] @ transposed).toarray()
            scores[np.ix_(asking_blank[rows], blank)] = -1
        elif is_euclidean:
            scores = (queries.values[rows] - centre) @ transposed
        elif items.kind == PRECOMPUTED:
            scores = queries.values[np.ix_(rows, items.ids)]
        else:
            scores = np.empty((len(rows), items.n_items))
            _measure(queries, rows, transposed, np.empty(_TILE), scores)
        chosen = np.zeros((len(rows), count), np.int64)
        _least(scores, offsets, np.empty(count), chosen)
        return chosen

    return propose


@kernel
def _measure(
    queries: Items, rows: np.ndarray, columns: np.ndarray, shared: np.ndarray, scores: np.ndarray
) -> None:
    """``dissimilarity`` to dense items, to the bit, but by column so that the loops vectorise."""
    n_columns, is_gower = len(columns), queries.kind == GOWER
    for start in range(0, scores.shape[1], len(shared)):
        for i, row in enumerate(rows):
            totals = scores[i][start : start + len(shared)]
            for j in range(len(totals)):
                totals[j] = shared[j] = 0.0
            for column in range(n_columns):
                value, cells = queries.values[row, column], columns[column][start:]
                most = 1.0 if is_gower and column >= queries.n_numeric else np.inf
                for j in range(len(totals)):
                    apart = abs(value - cells[j])
                    part = (most if apart > most else apart) if is_gower else apart * apart
                    totals[j] += part if apart == apart else 0.0
                    shared[j] += 1.0 if apart == apart else 0.0
            for j in range(len(totals)):
                mean = totals[j] / shared[j]
                found = mean if is_gower else math.sqrt(totals[j] * n_columns / shared[j])
                totals[j] = found if shared[j] else queries.unrelated


@kernel
def _least(scores: np.ndarray, offsets: np.ndarray, heap: np.ndarray, chosen: np.ndarray) -> None:
    """The columns of each row's least ``scores + offsets``, by a heap with its worst on top."""
    for row in range(len(scores)):
        for slot in range(len(heap)):
            heap[slot] = np.inf
        worst = np.inf
        for column in range(len(offsets)):
            score = scores[row, column] + offsets[column]
            if score < worst:
                slot = 0
                while 2 * slot + 1 < len(heap):
                    child = 2 * slot + 1
                    if child + 1 < len(heap) and heap[child + 1] > heap[child]:
                        child += 1
                    if heap[child] <= score:
                        break
                    heap[slot], chosen[row, slot], slot = heap[child], chosen[row, child], child
                heap[slot], chosen[row, slot], worst = score, column, heap[0] if slot else score


def are_far(found: Neighbours, items: Items, map_: Map) -> np.ndarray:
    """Which queries lie far from the nearest of the items, for the spacing there."""
    indices, distances = found
    closest, of_query = np.unique(indices[:, 0], return_inverse=True)
    radii = nearest(items.take(closest), items, _RANK + 1, map_).distances[:, -1]
    return distances[:, 0] > _FAR * radii[of_query]
