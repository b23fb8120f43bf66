"""Ant colony optimisation with different favour."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from skswarm.cluster.base import (
    CLUSTER_PARAMETERS,
    POSITIVE_SHARE,
    Clusterer,
    documented,
    largest_first,
    least_size,
    nearest,
)
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, root_seed, spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.core.parameters import SEARCH_PARAMETERS, Allowed, number, one_of, optional, whole
from skswarm.core.progress import Monitor
from skswarm.core.search import leave_record


class Graph(NamedTuple):
    """Undirected edges, the shortest first, and the ways out of each row."""

    ends: np.ndarray  # [edge, 2]
    lengths: np.ndarray  # [edge]
    starts: np.ndarray  # row i has the ways from starts[i] to starts[i + 1]
    targets: np.ndarray  # [way]: the row that it leads to
    edges: np.ndarray  # [way]


def neighbour_graph(rows: np.ndarray, n_neighbors: int, map_: Map) -> Graph:
    """Join each of some distinct rows to its nearest."""
    n_rows = len(rows)
    distances, others = nearest(rows, rows, min(n_neighbors + 1, n_rows), map_)
    own = np.arange(n_rows)[:, None]
    apart = others != own
    keys = (np.minimum(own, others) * n_rows + np.maximum(own, others))[apart]
    keys, first = np.unique(keys, return_index=True)
    lengths = distances[apart][first]
    order = np.argsort(lengths, kind="stable")
    ends = np.column_stack(np.divmod(keys[order], n_rows))
    ways = np.argsort(ends.ravel(), kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(ends.ravel(), minlength=n_rows)))
    return Graph(ends, lengths[order], starts, ends.ravel()[ways ^ 1], ways // 2)


def as_matrix(graph: Graph, values: np.ndarray) -> sparse.csr_array:
    """A value for each edge, as a symmetric matrix over the rows."""
    shape = (len(graph.starts) - 1,) * 2
    return sparse.csr_array((values[graph.edges], graph.targets, graph.starts), shape, copy=True)


@kernel
def walk(
    graph: Graph,
    trail: np.ndarray,
    n_visits: int,
    tournament_size: int,
    stream: np.ndarray,
    visited: np.ndarray,
    open_ways: np.ndarray,
    crossings: np.ndarray,
) -> None:
    """Let one ant visit rows, and add the edges that it crosses to ``crossings``.

    ``visited`` and ``open_ways`` are scratch, with an entry for each row.
    """
    for row in range(len(visited)):
        visited[row] = False
    row = randint(stream, len(visited))
    for _ in range(n_visits - 1):
        visited[row] = True
        n_open = 0
        for way in range(graph.starts[row], graph.starts[row + 1]):
            open_ways[n_open] = way
            n_open += not visited[graph.targets[way]]
        if n_open == 0:
            while visited[row]:
                row = randint(stream, len(visited))
            continue
        winner = open_ways[randint(stream, n_open)]
        for _ in range(tournament_size - 1):
            rival = open_ways[randint(stream, n_open)]
            if trail[graph.edges[rival]] > trail[graph.edges[winner]]:
                winner = rival
        crossings[graph.edges[winner]] += 1
        row = graph.targets[winner]


def components(graph: Graph, kept: np.ndarray, counts: np.ndarray, least: int) -> np.ndarray:
    """Label the parts that the kept edges connect, after each small one has joined its nearest."""
    parents = np.arange(len(counts))
    _connect(graph.ends, kept, least, counts.copy(), parents)
    return parents


@kernel
def _connect(
    ends: np.ndarray, kept: np.ndarray, least: int, sizes: np.ndarray, parents: np.ndarray
) -> None:
    for mending in range(2):
        for edge in range(len(ends)):
            a, b = _root(parents, ends[edge, 0]), _root(parents, ends[edge, 1])
            if a != b and (min(sizes[a], sizes[b]) < least if mending else kept[edge]):
                parents[max(a, b)] = min(a, b)
                sizes[min(a, b)] = sizes[a] + sizes[b]
    for row in range(len(parents)):
        parents[row] = _root(parents, row)


@inline_kernel
def _root(parents: np.ndarray, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ACODF(Clusterer):
    """Ants lay trails between similar rows, and what stays connected after a cut is a cluster.

    After Tsai, Tsai, Wu and Yang (2004), "ACODF: a novel data clustering approach for data mining
    in large databases". Each ant starts at a random row and visits a share of the rows, a smaller
    one in each iteration. Its next edge is the one with most pheromone among a few drawn at
    random, and a shorter edge gains more when it is crossed. The number of clusters is found.

    Departures:

    - Ants cross only edges to a row's ``n_neighbors`` nearest, so memory is linear in the rows.
      An ant with no way left jumps to a random unvisited row.
    - The paper's text was not at hand, so the defaults and the deposit are ours. At each crossing
      an edge gains the cube of the share of edges that are no shorter. It starts with that much.
    - Equal rows are one point. A small cluster that no edge leaves stays a cluster.

    Parameters
    ----------
    n_ants : int, default=100
    visits : float, default=0.1
        The share of the distinct rows that an ant visits in the first iteration; at least two.
    cooling : float, default=0.95
        What the number of visits is multiplied by after each iteration. 1 keeps it constant.
    tournament_size : int, default=2
        The edges drawn for each step, with replacement. 1 ignores the pheromone.
    evaporation : float, default=0.1
        The share of the trail that is lost in each iteration.
    n_neighbors : int, default=20
    cut : {"pheromone", "dissimilarity"}, default="pheromone"
        Keep the edges with at least ``threshold`` times the mean pheromone, or the edges that an
        ant has crossed and that are no longer than ``threshold``.
    threshold : float, optional
        By default 2 for pheromone, and the mean length of an edge for dissimilarity.
    min_cluster_size : int, optional
        A cluster with fewer rows joins its nearest. By default 2% of the rows, but at least 10 or
        a tenth of them, whichever is less.
    {columns}
    max_iter : int, default=50
    max_time : float, optional
        Seconds after which the ants stop. Finding the neighbours comes first, and is not cut short.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, default=-1
        Threads for finding neighbours. The ants walk on one.
    {progress}

    Attributes
    ----------
    {labels}
    references_, reference_labels_ : ndarray
        The distinct training rows as ``encoding_`` gives them, and their clusters. A new row takes
        the cluster of the nearest.
    pheromone_ : sparse array of shape (n_references, n_references)
        The trail on each edge, as a multiple of the mean.
    threshold_ : float
    history_ : ndarray
        The mean length of the ants' steps in each iteration. It can rise.
    n_iter_, n_evals_ : int
        An evaluation is one step along an edge.
    stop_reason_ : {"max_iter", "max_time", "callback", "converged"}
        "converged" means that all rows are equal.
    """

    n_ants: int = 100
    visits: float = 0.1
    cooling: float = 0.95
    tournament_size: int = 2
    evaporation: float = 0.1
    n_neighbors: int = 20
    cut: str = "pheromone"
    threshold: float | None = None
    min_cluster_size: int | None = None
    max_iter: int = 50

    _PARAMETERS: ClassVar[dict[str, Allowed]] = {
        **CLUSTER_PARAMETERS,
        **{name: SEARCH_PARAMETERS[name] for name in ("n_ants", "evaporation")},
        "visits": POSITIVE_SHARE,
        "cooling": POSITIVE_SHARE,
        "tournament_size": whole(1, 100),
        "n_neighbors": whole(1, 200),
        "cut": one_of("pheromone", "dissimilarity"),
        "threshold": optional(number(above=0)),
        "min_cluster_size": optional(whole(1, 10**9)),
    }

    def _search(self, rows: np.ndarray, map_: Map) -> np.ndarray:
        points, point_of_row, counts = np.unique(
            rows, axis=0, return_inverse=True, return_counts=True
        )
        graph = neighbour_graph(points, int(self.n_neighbors), map_)
        monitor = self._monitor()
        if len(points) > 1:
            trail, crossed = self._lay_trail(graph, monitor)
        else:
            monitor.stop_reason = "converged"
            trail, crossed = np.ones_like(graph.lengths), np.ones(len(graph.lengths), bool)

        if self.cut == "pheromone":
            self.threshold_ = float(self.threshold or 2)
            kept = trail >= self.threshold_
        else:
            self.threshold_ = float(self.threshold or graph.lengths.sum() / max(len(trail), 1))
            kept = crossed & (graph.lengths <= self.threshold_)
        parts = components(graph, kept, counts, least_size(self.min_cluster_size, len(rows)))
        labels = largest_first(parts[point_of_row.ravel()])[1]

        self.references_, self.reference_labels_ = points, np.empty(len(points), np.int64)
        self.reference_labels_[point_of_row.ravel()] = labels
        self.pheromone_ = as_matrix(graph, trail)
        leave_record(self, monitor)
        return labels

    def _lay_trail(self, graph: Graph, monitor: Monitor) -> tuple[np.ndarray, np.ndarray]:
        """Each edge's pheromone as a multiple of the mean, and whether any ant crossed it."""
        n_points = len(graph.starts) - 1
        # Ranks serve in any dimension, while lengths differ less and less in many.
        deposit = (1 - np.searchsorted(graph.lengths, graph.lengths) / len(graph.lengths)) ** 3
        trail, crossed = deposit.copy(), np.zeros(len(deposit), bool)
        streams = spawn_streams(root_seed(self.random_state), int(self.n_ants))
        scratch = np.empty(n_points, bool), np.empty(n_points, np.int64)
        while not monitor.stop_reason:
            n_visits = max(2, round(n_points * self.visits * self.cooling**monitor.n_iter))
            crossings = np.zeros(len(trail))
            for stream in streams:
                walk(graph, trail, n_visits, int(self.tournament_size), stream, *scratch, crossings)
                if monitor.halted:
                    break
            trail *= 1 - self.evaporation
            trail += crossings * deposit
            crossed |= crossings > 0
            monitor.record(np.average(graph.lengths, weights=crossings), int(crossings.sum()))
        return trail / trail.mean(), crossed

    def _label(self, rows: np.ndarray, map_: Map) -> np.ndarray:
        return self.reference_labels_[nearest(rows, self.references_, 1, map_)[1][:, 0]]
