"""Unsettling a few neighbouring variables of a good graph, for an ant to rebuild.

The best graphs of a colony differ from the optimum in how a few variables hang together, and no
single move leads from one to the other.
"""

import numpy as np

from skswarm.bayes.search.ant import Ant, Space
from skswarm.bayes.search.cache import Scorer, find_entry
from skswarm.bayes.search.graphs import CHILDREN, PARENTS, flip_arc, set_dag
from skswarm.bayes.search.sets import are_equal, assign, clear, flip, following
from skswarm.core.jit.bits import has_bit, popcount, set_bit
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform

_MOST_CUT, _MOST_TURNED = 6, 4
_REVERSALS_A_VARIABLE = 8  # tried, of which few succeed


@kernel
def unsettle(ant: Ant, space: Space, scorer: Scorer, parents: np.ndarray) -> None:
    """Give the ant a DAG equivalent to that of these parents, but with the arcs into a random
    region either reversed or deleted."""
    graph, members, best, turns = ant.graph, ant.sets[0], ant.dag, uniform(ant.stream) < 0.5
    for y in range(len(best)):
        assign(best[y], parents[y])
    _draw_equivalent(best, space, ant.stream)
    set_dag(graph, best)
    _draw_region(ant, members, 1 + randint(ant.stream, _MOST_TURNED if turns else _MOST_CUT))
    if turns and _turn(graph, space, scorer, best, members):
        return
    set_dag(graph, best)
    y = following(members, -1)
    while y >= 0:
        x = following(best[y], -1)
        while x >= 0:
            if not has_bit(space.required[y], x):
                flip_arc(graph, x, y)
            x = following(best[y], x)
        y = following(members, y)


@inline_kernel
def _draw_equivalent(parents: np.ndarray, space: Space, stream: np.ndarray) -> None:
    """Reverse random arcs whose ends have the same other parents, which keeps a graph in its class
    (Chickering 1995). Other graphs of the class have other neighbours."""
    for _ in range(_REVERSALS_A_VARIABLE * len(parents)):
        y = randint(stream, len(parents))
        x = following(parents[y], -1)
        while x >= 0:
            flip(parents[y], x)
            if are_equal(parents[y], parents[x]) and has_bit(space.allowed[x], y):
                flip(parents[x], y)
                break
            flip(parents[y], x)
            x = following(parents[y], x)


@inline_kernel
def _draw_region(ant: Ant, members: np.ndarray, size: int) -> None:
    """A connected set of variables, grown from a random one."""
    graph, options = ant.graph, ant.sets[1]
    clear(members)
    clear(options)
    set_bit(options, randint(ant.stream, len(ant.lacks)))
    n_options = 1
    while size and n_options:
        x = following(options, -1)
        for _ in range(randint(ant.stream, n_options)):
            x = following(options, x)
        set_bit(members, x)
        size, n_options = size - 1, 0
        for word in range(len(options)):
            options[word] |= graph[PARENTS, x, word] | graph[CHILDREN, x, word]
            options[word] &= ~members[word]
            n_options += popcount(options[word])


@inline_kernel
def _turn(
    graph: np.ndarray, space: Space, scorer: Scorer, best: np.ndarray, members: np.ndarray
) -> bool:
    """Make all arcs lead out of the region, so that none closes a cycle. That fails if it is
    against a constraint, or makes a table too large."""
    y = following(members, -1)
    while y >= 0:
        x = following(best[y], -1)
        while x >= 0:
            if not has_bit(members, x):
                if not has_bit(space.allowed[x], y):
                    return False
                flip_arc(graph, x, y)
                flip_arc(graph, y, x)
            x = following(best[y], x)
        y = following(members, y)
    for y in range(len(best)):
        if are_equal(graph[PARENTS, y], best[y]):
            continue
        if scorer.cache.scores[find_entry(scorer, y, graph[PARENTS, y]), y] == -np.inf:
            return False
    return True
