"""One ant builds one rule."""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel
from skswarm.core.jit.random import uniform
from skswarm.optimize.choice import choose, power
from skswarm.rules.parts.kernels.coverage import COLUMN, START, STOP, count_bins, set_term
from skswarm.rules.parts.kernels.scoring import Problem, heuristic_value
from skswarm.rules.parts.searches.term_graph.cutting import Cutter, cut_column
from skswarm.rules.parts.searches.term_graph.memo import (
    BARRED,
    LEAF,
    NO_CUT,
    UNKNOWN,
    Memo,
    find_node,
    find_root,
    term_key,
)
from skswarm.rules.parts.searches.term_graph.sparse_cover import Cover, gather, restrict, try_term
from skswarm.rules.parts.searches.term_graph.trails import (
    START_SOURCE,
    Trails,
    row_at,
    source_after,
    wear,
)

# After so many refused terms at one step, it is quicker to try all than to draw them one by one.
_REFUSALS_BEFORE_SCREENING = 2


class Walker(NamedTuple):
    """The graph, how ants choose on it, and their working space."""

    vertices: np.ndarray  # as terms; the first `n_cut` are whole columns, which ants cut
    n_cut: int
    alpha: float
    beta: float
    greediness: float
    trail_share: float  # negative if pheromone and heuristic multiply
    ceiling: float  # a bound on the heuristic that lets it be found on demand, or else 0
    weights: np.ndarray
    stream: np.ndarray
    cover: Cover  # of the partial rule
    whole: Cover  # of the remaining rows


@inline_kernel
def build_rule(
    problem: Problem,
    walker: Walker,
    cutter: Cutter,
    memo: Memo,
    trails: Trails,
    position: int,
    label: int,
    terms: np.ndarray,
) -> int:
    """Add terms until the rule is pure or no term leaves it enough rows. Gives its length.

    Covers are only worked out where the memo has no answer.
    """
    rows, vertices, cover, stream = problem.rows, walker.vertices, walker.cover, walker.stream
    root, has_whole = find_root(memo, problem.remaining, label, problem.max_length)
    heuristics = memo.heuristics[memo.root_of[root]]
    if has_whole:
        _root_heuristics(
            problem, walker, cutter, label, memo.steps[root], memo.cuts[root], heuristics
        )
    node, source, length, n_applied = root, signed(START_SOURCE), 0, -1
    while node != LEAF and length < problem.max_length:
        steps, term, n_refused = memo.steps[node], terms[length], 0
        levels = trails.levels[row_at(trails, position, source)]
        greediness = 1.0 if walker.greediness > 0 and uniform(stream) < walker.greediness else 0.0
        while True:
            _weigh(walker, levels, trails.initial, heuristics, steps)
            vertex = choose(walker.weights[: len(steps)], greediness, stream)
            if vertex < 0:
                return length
            column, is_cut = vertices[vertex, COLUMN], vertex < walker.n_cut
            if is_cut and memo.cuts[root, vertex, 1] < 0:
                # It was drawn at the ceiling. Keeping it with the chance that its true heuristic
                # gives is rejection sampling, so the ant's odds are as if all had been known.
                if not has_whole:
                    gather(rows, problem.remaining, walker.whole)
                    has_whole = True
                value = _cut_heuristic(
                    problem, walker, cutter, column, label, memo.cuts[root, vertex]
                )
                heuristics[vertex] = (
                    power(value / walker.ceiling, walker.beta) if value > 0 else 0.0
                )
                if uniform(stream) >= heuristics[vertex]:
                    continue
            if steps[vertex] == UNKNOWN:
                if n_applied < 0:
                    gather(rows, problem.remaining, cover)
                for i in range(max(n_applied, 0), length):
                    restrict(rows, terms[i], cover)
                n_applied = length
            start, stop = vertices[vertex, START], vertices[vertex, STOP]
            if is_cut:
                cut = memo.cuts[node, vertex]
                if cut[1] < 0:
                    cut[0], cut[1] = cut_column(
                        rows, cover, column, label, problem.min_size, cutter, problem.counts
                    )
                start, stop = cut[0], cut[1]
            set_term(term, column, start, stop, vertex)
            if steps[vertex] == UNKNOWN:
                size, n_present = try_term(rows, term, cover, label)
                if size < problem.min_size:
                    steps[vertex] = NO_CUT if is_cut else BARRED
                elif n_present < 2:
                    steps[vertex] = LEAF
                else:
                    steps[vertex] = _descend(memo, vertices, node, term)
            if steps[vertex] >= LEAF:
                break
            n_refused += not is_cut
            if n_refused == _REFUSALS_BEFORE_SCREENING and not is_cut:
                for v in range(walker.n_cut, len(steps)):
                    if steps[v] == UNKNOWN and (
                        try_term(rows, vertices[v], cover, label)[0] < problem.min_size
                    ):
                        steps[v] = BARRED
        if trails.local[0] > 0:
            wear(trails, position, source, vertex)
        node, source, length = steps[vertex], source_after(trails, vertex), length + 1
    return length


@inline_kernel
def _weigh(
    walker: Walker, levels: np.ndarray, initial: float, heuristics: np.ndarray, steps: np.ndarray
) -> None:
    weights, share = walker.weights, walker.trail_share
    if walker.alpha == 1 and share < 0:
        for v in range(len(steps)):
            weights[v] = levels[v] * heuristics[v] * (steps[v] >= UNKNOWN)
        return
    for v in range(len(steps)):
        trail = power(levels[v] / initial, walker.alpha)
        weight = trail * heuristics[v] if share < 0 else share * trail + (1 - share) * heuristics[v]
        weights[v] = weight if steps[v] >= UNKNOWN else 0.0


@inline_kernel
def _descend(memo: Memo, vertices: np.ndarray, node: int, term: np.ndarray) -> int:
    child, new = find_node(memo, memo.keys[node] + term_key(term))
    if new:
        above, below, column = memo.steps[node], memo.steps[child], term[COLUMN]
        for v in range(len(above)):
            below[v] = BARRED * ((above[v] == BARRED) | (vertices[v, COLUMN] == column))
    return child


@inline_kernel
def _cut_heuristic(
    problem: Problem, walker: Walker, cutter: Cutter, column: int, label: int, cut: np.ndarray
) -> float:
    """Cut a column on all the remaining rows, and give that interval's heuristic."""
    cut[0], cut[1] = cut_column(
        problem.rows, walker.whole, column, label, problem.min_size, cutter, problem.counts
    )
    return heuristic_value(problem.heuristic, problem.counts, label) if cut[0] < cut[1] else 0.0


@inline_kernel
def _root_heuristics(
    problem: Problem,
    walker: Walker,
    cutter: Cutter,
    label: int,
    steps: np.ndarray,
    cuts: np.ndarray,
    heuristics: np.ndarray,
) -> None:
    """The heuristic of each vertex on new remaining rows."""
    gather(problem.rows, problem.remaining, walker.whole)
    counts, counted, highest = cutter.running, -1, walker.ceiling
    for v in range(len(steps)):
        column = walker.vertices[v, COLUMN]
        if v >= walker.n_cut:
            if column != counted:
                count_bins(problem.rows, problem.remaining, column, counts)
                counted = column
            heuristics[v] = heuristic_value(
                problem.heuristic, counts[walker.vertices[v, START]], label
            )
        elif walker.ceiling > 0:
            heuristics[v] = walker.ceiling
        else:
            heuristics[v] = _cut_heuristic(problem, walker, cutter, column, label, cuts[v])
        highest = max(highest, heuristics[v])
    for v in range(len(steps)):
        steps[v] = UNKNOWN if heuristics[v] > 0 else BARRED
        heuristics[v] = power(heuristics[v] / highest, walker.beta) if heuristics[v] > 0 else 0.0
