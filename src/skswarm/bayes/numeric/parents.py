"""A graph as each column's set of parents."""

from collections.abc import Iterator, Sequence, Set
from itertools import combinations

import numpy as np

# Of the edges that could point either way, all choices are tried for so many.
_MOST_TURNED = 3


def parent_sets(arcs: np.ndarray) -> list[frozenset[int]]:
    return [frozenset(np.flatnonzero(column).tolist()) for column in arcs.T]


def reached(start: int, following: Sequence[Set[int]]) -> set[int]:
    """With the start itself."""
    found, front = {start}, {start}
    while front:
        front = set().union(*(following[x] for x in front)) - found
        found |= front
    return found


def equivalent_families(
    graph: np.ndarray, x: int, y: int
) -> Iterator[tuple[int, int, frozenset[int]]]:
    """The edge's parent, child and the child's other parents in the graphs of a class, as in
    Chickering's Delete operator."""
    adjacent, undirected = graph | graph.T, graph & graph.T
    for parent, child in (x, y), (y, x):
        if graph[parent, child]:
            fixed = np.flatnonzero(graph[:, child] & ~undirected[child]).tolist()
            free = np.flatnonzero(undirected[child] & adjacent[parent]).tolist()[:_MOST_TURNED]
            for count in range(len(free) + 1):
                for kept in combinations(free, count):
                    if all(adjacent[pair] for pair in combinations(kept, 2)):
                        yield parent, child, frozenset([*fixed, *kept]) - {parent}
