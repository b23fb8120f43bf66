"""The best graph takes over what is better in another.

A score is a sum over families. So an ant whose graph is worse as a whole may still have found the
better parents in one place, and the rebuilds of several regions can all be kept.
"""

from typing import NamedTuple

import numpy as np

from skswarm.bayes.search.ant import INSERT_ARC, INSERT_EDGE, Ant
from skswarm.bayes.search.graphs import CHILDREN, PARENTS, copy_graph, flip_arc, has_path, set_dag
from skswarm.bayes.search.sets import are_equal, assign, clear, flip, following, overlap
from skswarm.core.jit.bits import WORD, has_bit, set_bit
from skswarm.core.jit.compiling import inline_kernel, kernel


class ScoredDags(NamedTuple):
    parents: np.ndarray  # [dag, child, word]
    families: np.ndarray  # [dag, child]: their scores
    made: np.ndarray  # [dag, operator, x, word]: ACO-E's moves that led there

    @staticmethod
    def empty(n_dags: int, n: int, n_operators: int) -> "ScoredDags":
        n_words = -(-n // WORD)
        return ScoredDags(
            np.zeros((n_dags, n, n_words), np.uint64),
            np.full((n_dags, n), -np.inf),
            np.zeros((n_dags, n_operators, n, n_words), np.uint64),
        )


@kernel
def merge(best: ScoredDags, found: ScoredDags, least: float, in_parts: bool, ant: Ant) -> None:
    """Change the one DAG of ``best`` wherever one that was found gains ``least`` or more.

    The ant lends its buffers.
    """
    n = best.parents.shape[1]
    differing, part = ant.sets[0], ant.sets[1]
    set_dag(ant.graph, best.parents[0])
    for k in range(len(found.parents)):
        own, theirs = best.parents[0], found.parents[k]
        if in_parts:
            _find_differing(own, theirs, differing)
            while overlap(differing, differing):
                _split_off(own, theirs, differing, part, ant.sets[2])
                if _gain(best, found, k, part) >= least and _graft(ant, theirs, part):
                    _take(best, found, k, part, ant.graph)
        _find_differing(own, theirs, part)
        if _gain(best, found, k, part) >= least:
            set_dag(ant.graph, theirs)
            _take(best, found, k, part, ant.graph)
            if not in_parts:
                for operator in range(best.made.shape[1]):
                    for x in range(n):
                        assign(best.made[0, operator, x], found.made[k, operator, x])


@kernel
def _find_differing(own: np.ndarray, theirs: np.ndarray, children: np.ndarray) -> None:
    clear(children)
    for y in range(len(own)):
        if not are_equal(own[y], theirs[y]):
            set_bit(children, y)


@inline_kernel
def _split_off(
    own: np.ndarray, theirs: np.ndarray, rest: np.ndarray, part: np.ndarray, waiting: np.ndarray
) -> None:
    """Move to ``part`` a variable of ``rest``, and all that reversed arcs link it with."""
    clear(part)
    clear(waiting)
    y = following(rest, -1)
    flip(rest, y)
    while y >= 0:
        set_bit(part, y)
        x = following(rest, -1)
        while x >= 0:
            if (has_bit(own[y], x) and has_bit(theirs[x], y)) or (
                has_bit(own[x], y) and has_bit(theirs[y], x)
            ):
                flip(rest, x)
                flip(waiting, x)
            x = following(rest, x)
        y = following(waiting, -1)
        if y >= 0:
            flip(waiting, y)


@kernel
def _gain(best: ScoredDags, found: ScoredDags, k: int, part: np.ndarray) -> float:
    gain, y = 0.0, following(part, -1)
    while y >= 0:
        gain += found.families[k, y] - best.families[0, y]
        y = following(part, y)
    return gain


@inline_kernel
def _graft(ant: Ant, theirs: np.ndarray, part: np.ndarray) -> bool:
    """Give the part their parents in the ant's graph, unless that would close a cycle."""
    trial, nothing = ant.trial, ant.sets[2]
    copy_graph(trial, ant.graph)
    clear(nothing)
    y = following(part, -1)
    while y >= 0:
        x = following(trial[PARENTS, y], -1)
        while x >= 0:
            flip_arc(trial, x, y)
            x = following(trial[PARENTS, y], x)
        y = following(part, y)
    y = following(part, -1)
    while y >= 0:
        x = following(theirs[y], -1)
        while x >= 0:
            if has_path(trial, y, x, nothing, np.bool_(True), ant.room):
                return False
            flip_arc(trial, x, y)
            x = following(theirs[y], x)
        y = following(part, y)
    copy_graph(ant.graph, trial)
    return True


@kernel
def _take(best: ScoredDags, found: ScoredDags, k: int, part: np.ndarray, graph: np.ndarray) -> None:
    """The moves that touch the part come with it, and those that made a lost edge go."""
    y = following(part, -1)
    while y >= 0:
        assign(best.parents[0, y], found.parents[k, y])
        best.families[0, y] = found.families[k, y]
        y = following(part, y)
    for operator in range(best.made.shape[1]):
        for x in range(best.made.shape[2]):
            own, theirs = best.made[0, operator, x], found.made[k, operator, x]
            for word in range(len(part)):
                own[word] |= theirs[word] if has_bit(part, x) else theirs[word] & part[word]
                if operator in (INSERT_ARC, INSERT_EDGE):
                    own[word] &= graph[PARENTS, x, word] | graph[CHILDREN, x, word]
