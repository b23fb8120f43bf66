"""Partially directed graphs: paths, cliques, and the way between a DAG and its equivalence class.

A graph is an array [3, variable, word] of each variable's parents, children and undirected
neighbours. ``room`` holds four sets, for a kernel's own use.
"""

from typing import Any

import numpy as np

from skswarm.bayes.search.sets import (
    as_masks,
    as_sets,
    assign,
    clear,
    flip,
    following,
    intersect,
    is_subset,
    overlap,
    unite,
)
from skswarm.core.jit.bits import has_bit, popcount, set_bit, span
from skswarm.core.jit.compiling import inline_kernel, kernel

PARENTS, CHILDREN, NEIGHBOURS = range(3)


def graph_of(arcs: np.ndarray) -> np.ndarray:
    """The graph of a boolean matrix [parent, child]. An entry each way is an undirected edge."""
    return as_sets(np.array([arcs.T & ~arcs, arcs & ~arcs.T, arcs & arcs.T]))


def arcs_of(graph: np.ndarray) -> np.ndarray:
    return as_masks(graph[CHILDREN] | graph[NEIGHBOURS], graph.shape[1])


def equivalence_class(arcs: np.ndarray) -> np.ndarray:
    """A DAG's completed graph, as a matrix: its reversible arcs go both ways."""
    return arcs_of(class_of(graph_of(arcs)))


def class_of(dag: np.ndarray) -> np.ndarray:
    parents, order = _extension(dag, ~np.zeros_like(dag[PARENTS]))
    graph = np.empty_like(dag)
    complete(parents, order, graph)
    return graph


def member_of(graph: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The matrix of a DAG of this class, in which each variable has only allowed parents."""
    return as_masks(_extension(graph, allowed)[0], graph.shape[1]).T


def _extension(graph: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    parents, order = np.empty_like(allowed), np.empty(len(allowed), np.int64)
    if not extend(graph, allowed, parents, order, np.empty((4, graph.shape[2]), np.uint64)):
        raise ValueError("The graph has no acyclic extension.")
    return parents, order


@kernel
def copy_graph(target: np.ndarray, source: np.ndarray) -> None:
    for place in span(0, source.size):
        target.flat[place] = source.flat[place]


@kernel
def set_dag(graph: np.ndarray, parents: np.ndarray) -> None:
    for kind in range(3):
        for y in range(len(parents)):
            clear(graph[kind, y])
    for y in range(len(parents)):
        x = following(parents[y], -1)
        while x >= 0:
            flip_arc(graph, x, y)
            x = following(parents[y], x)


@inline_kernel
def flip_arc(graph: np.ndarray, x: int, y: int) -> None:
    flip(graph[CHILDREN, x], y)
    flip(graph[PARENTS, y], x)


@inline_kernel
def flip_edge(graph: np.ndarray, x: int, y: int) -> None:
    flip(graph[NEIGHBOURS, x], y)
    flip(graph[NEIGHBOURS, y], x)


@kernel
def has_path(
    graph: np.ndarray, start: int, goal: int, blocked: np.ndarray, arrows: Any, room: np.ndarray
) -> bool:
    """Whether a path that avoids ``blocked`` leads along undirected edges, and ``arrows`` too."""
    seen, waiting = room[0], room[1]
    assign(seen, blocked)
    set_bit(seen, start)
    clear(waiting)
    x = start
    while x >= 0:
        for word in range(len(seen)):
            steps = graph[NEIGHBOURS, x, word]
            if arrows:
                steps |= graph[CHILDREN, x, word]
            waiting[word] |= steps & ~seen[word]
            seen[word] |= steps
        if has_bit(waiting, goal):
            return True
        x = following(waiting, -1)
        if x >= 0:
            flip(waiting, x)
    return False


@kernel
def find_descendants(graph: np.ndarray, y: int, seen: np.ndarray, waiting: np.ndarray) -> None:
    """All that a path reaches if it starts with an arrow from y, and goes against none."""
    assign(seen, graph[CHILDREN, y])
    assign(waiting, seen)
    x = following(waiting, -1)
    while x >= 0:
        flip(waiting, x)
        for word in range(len(seen)):
            steps = graph[CHILDREN, x, word] | graph[NEIGHBOURS, x, word]
            waiting[word] |= steps & ~seen[word]
            seen[word] |= steps
        x = following(waiting, -1)


@kernel
def find_all_descendants(
    graph: np.ndarray, below: np.ndarray, queue: np.ndarray, n_waiting: np.ndarray
) -> None:
    """What arrows alone lead to from each variable. Children are done before their parents."""
    n_queued = 0
    for y in range(len(queue)):
        assign(below[y], graph[CHILDREN, y])
        n_waiting[y] = 0
        for word in below[y]:
            n_waiting[y] += popcount(word)
        if not n_waiting[y]:
            queue[n_queued], n_queued = y, n_queued + 1
    for place in range(len(queue)):
        y = queue[place]
        x = following(graph[PARENTS, y], -1)
        while x >= 0:
            unite(below[x], below[y])
            n_waiting[x] -= 1
            if not n_waiting[x]:
                queue[n_queued], n_queued = x, n_queued + 1
            x = following(graph[PARENTS, y], x)


@kernel
def all_adjacent(graph: np.ndarray, some: np.ndarray, others: np.ndarray, room: np.ndarray) -> bool:
    """Whether each of ``some`` is adjacent to each of ``others``, itself apart."""
    near = room[0]
    x = following(some, -1)
    while x >= 0:
        assign(near, graph[PARENTS, x])
        unite(near, graph[CHILDREN, x])
        unite(near, graph[NEIGHBOURS, x])
        set_bit(near, x)
        if not is_subset(others, near):
            return False
        x = following(some, x)
    return True


@kernel
def extend(
    graph: np.ndarray, allowed: np.ndarray, parents: np.ndarray, order: np.ndarray, room: np.ndarray
) -> bool:
    """Direct the edges with no cycle and no new v-structure (Dor and Tarsi 1992), if that can be
    done with ``allowed`` parents. Fills ``parents``, and ``order`` with the parents first."""
    left, loose = room[1], room[2]
    clear(left)
    for x in range(len(order)):
        set_bit(left, x)
    n_left = len(order)
    while n_left:
        before = n_left
        x = following(left, -1)
        while x >= 0:
            if not overlap(graph[CHILDREN, x], left):
                intersect(loose, graph[NEIGHBOURS, x], left)
                assign(parents[x], graph[PARENTS, x])
                unite(parents[x], loose)
                if is_subset(parents[x], allowed[x]) and all_adjacent(
                    graph, loose, parents[x], room
                ):
                    flip(left, x)
                    n_left -= 1
                    order[n_left] = x
            x = following(left, x)
        if n_left == before:
            return False
    return True


@kernel
def complete(parents: np.ndarray, order: np.ndarray, graph: np.ndarray) -> None:
    """The class of a DAG: its compelled arcs, and the rest as edges (Chickering 1995)."""
    for kind in range(3):
        for y in range(len(order)):
            clear(graph[kind, y])
    for place in range(len(order)):
        y, nearest = order[place], -1
        own = parents[y]
        if following(own, -1) < 0:
            continue
        while nearest < 0:
            place -= 1
            nearest = order[place] if has_bit(own, order[place]) else -1
        flip(own, nearest)
        all_compelled = not (
            is_subset(graph[PARENTS, nearest], own) and is_subset(own, parents[nearest])
        )
        flip(own, nearest)
        x = following(own, -1)
        while x >= 0:
            if all_compelled or has_bit(graph[PARENTS, nearest], x):
                flip_arc(graph, x, y)
            else:
                flip_edge(graph, x, y)
            x = following(own, x)
