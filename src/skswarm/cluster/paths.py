"""ACODF's graph of near rows, an ant's path through it, and the clusters that a cut leaves."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skswarm.cluster.base import nearest
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint
from skswarm.core.jit.threads import Map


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
