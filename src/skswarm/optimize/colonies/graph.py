"""The cities as ants and local search see them: short lists of near ones, and numbered edges."""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import inline_kernel

# Local search tries so many nearest cities, and so many more that lie in other directions.
_N_NEAREST, _N_OUTLYING = 8, 4


class CityGraph(NamedTuple):
    distances: np.ndarray  # [from, to]
    symmetric: bool
    row_starts: np.ndarray  # [city]; see `edge`
    candidates: np.ndarray  # [city, rank]
    candidate_edges: np.ndarray  # [city, rank]
    # Half the way to the nearest other place. Cities in one place count as this far apart.
    nearness: np.ndarray  # [city]
    # Leaving a city and entering another costs at least their sum, so all of them bound a tour.
    leaving: np.ndarray  # [city]
    entering: np.ndarray  # [city]


class Neighbours(NamedTuple):
    """The cities that local search tries to join to each one, the nearest first."""

    cities: np.ndarray  # [city, rank]
    distances: np.ndarray  # [city, rank]; infinite where a list has run out


@inline_kernel
def edge(graph: CityGraph, a: int, b: int) -> int:
    """A step's component. Both ways of a symmetric edge share one, in SciPy's condensed order."""
    if graph.symmetric:
        return graph.row_starts[min(a, b)] + max(a, b)
    return graph.row_starts[a] + b


def build_graph(distances: np.ndarray, symmetric: bool, n_candidates: int) -> CityGraph:
    n = len(distances)
    candidates = np.empty((n, min(n_candidates, n - 1)), np.uint32)
    nearness, leaving, entering = np.empty(n), np.empty(n), np.full(n, np.inf)
    for city in range(n):
        row = _row(distances, city)
        candidates[city] = _nearest(row, city, candidates.shape[1])
        nearness[city] = np.where(row > 0, row, np.inf).min() / 2
        leaving[city] = row.min()
        np.minimum(entering, row - leaving[city], out=entering)
    nearness[np.isinf(nearness)] = 1

    cities = np.arange(n)
    a, b, row_starts = cities[:, None], candidates.astype(np.int64), cities * n
    if symmetric:
        a, b = np.minimum(a, b), np.maximum(a, b)
        row_starts -= (cities + 1) * (cities + 2) // 2
    edges = (row_starts[a] + b).astype(np.uint32)
    return CityGraph(
        distances, symmetric, row_starts, candidates, edges, nearness, leaving, entering
    )


def heuristic(graph: CityGraph, by_bound: bool) -> np.ndarray:
    """For each candidate, up to 1: the inverse of its distance, or of what it adds to the bound."""
    lengths = np.take_along_axis(graph.distances, graph.candidates, axis=1)
    nearness = graph.nearness[:, None]
    if by_bound:
        added = lengths - graph.leaving[:, None] - graph.entering[graph.candidates]
        lengths = nearness + added
    inverse = nearness / np.maximum(lengths, nearness)
    return inverse / inverse.max(axis=1, keepdims=True)


def find_neighbours(distances: np.ndarray) -> Neighbours:
    """The nearest cities alone would never lead out of a tight cluster, so each list also has
    cities that are nearer to its owner than to the ones found this way before them."""
    n = len(distances)
    shape = n, _N_NEAREST + _N_OUTLYING
    neighbours = Neighbours(np.zeros(shape, np.int32), np.full(shape, np.inf))
    for city in range(n):
        row = _row(distances, city)
        found = _nearest(row, city, min(_N_NEAREST, n - 1)).tolist()
        in_view = np.where(row > 0, row, np.inf)
        for _ in range(shape[1]):
            other = int(in_view.argmin())
            if in_view[other] == np.inf or len(found) == shape[1]:
                break
            if other not in found:
                found.append(other)
            in_view[distances[other] < row] = np.inf
        neighbours.cities[city, : len(found)] = found
        neighbours.distances[city, : len(found)] = row[found]
    return neighbours


def _row(distances: np.ndarray, city: int) -> np.ndarray:
    row = distances[city].copy()
    row[city] = np.inf
    return row


def _nearest(row: np.ndarray, city: int, count: int) -> np.ndarray:
    """Ties go to the cities that follow ``city``, so that equal rows get different lists, and
    the same ones whichever way this CPU partitions."""
    near = np.flatnonzero(row <= np.partition(row, count - 1)[count - 1])
    return near[np.lexsort(((near - city) % len(row), row[near]))[:count]]
