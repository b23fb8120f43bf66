"""The moves that every walk makes on its trial rule, with the pheromone trail as the guide.

The shares of the moves, here and in the walks, were tuned for the lowest objective in a given time.
None is delicate.
"""

import math

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.optimize.choice import roulette
from skswarm.rules.index.terms import (
    ABOVE,
    AT_MOST,
    BINS,
    COLUMN,
    OPERATOR,
    Graph,
    copy_term,
    may_join,
    passes,
    term_at,
    vertex_of,
)
from skswarm.rules.swarm.lists.colony.ant import (
    DRAFT,
    N_CONDITIONS,
    N_RULES,
    NONE,
    TRIAL,
    Ant,
    Problem,
)
from skswarm.rules.swarm.lists.colony.scan import best_term
from skswarm.rules.swarm.lists.colony.trail import TrailSnapshot

_DRAWS = 8
# The share of added rules that are copied whole from the trail.
COPY_SHARE = 0.4
# The share of new rules that start from another's terms, and the share of those that they keep.
_INHERIT_SHARE, _KEPT_TERMS_SHARE = 0.45, 0.8
# The share of new rules that start with a term drawn by its pheromone alone.
DRAWN_START_SHARE = 0.4
# The most by which a growing rule discounts its losses, as a power of its odds.
MAX_DISCOUNT = 0.75
# The farthest that a threshold moves, as a share of its column's bins.
_MAX_SHIFT = 0.15
CHANGES_PER_REVISION = 8


@inline_kernel
def room(problem: Problem, ant: Ant) -> int:
    """The most terms that a rule may have, if it is to join the list."""
    limits = problem.limits
    return min(limits.max_rule_length, limits.max_conditions - ant.counters[N_CONDITIONS])


@inline_kernel
def keeps(problem: Problem, term: np.ndarray, row: int) -> bool:
    if row == NONE:
        return True
    column = term[COLUMN]
    return passes(term, signed(problem.codes[column, row]), problem.graph.n_bins[column])


@inline_kernel
def _may_add(problem: Problem, ant: Ant, column: int) -> bool:
    return may_join(problem.graph, ant.terms[TRIAL], ant.length[TRIAL], column)


@inline_kernel
def drop_term(ant: Ant, i: int) -> None:
    ant.length[TRIAL] -= 1
    copy_term(ant.terms[TRIAL, ant.length[TRIAL]], ant.terms[TRIAL, i])


@kernel
def add_term(ant: Ant, term: np.ndarray) -> None:
    """Add a term in place of any on its column, unless the two bound an interval."""
    terms = ant.terms[TRIAL]
    for i in range(ant.length[TRIAL] - 1, -1, -1):
        interval = terms[i, OPERATOR] + term[OPERATOR] == AT_MOST + ABOVE
        if terms[i, COLUMN] == term[COLUMN] and not interval:
            drop_term(ant, i)
    copy_term(term, terms[ant.length[TRIAL]])
    ant.length[TRIAL] += 1


@kernel
def add_by_trail(problem: Problem, ant: Ant, trail: np.ndarray, seed_row: int) -> bool:
    """Add a term that is drawn by its pheromone, and that the seed row passes."""
    term = ant.spare_terms[0]
    for _ in range(_DRAWS):
        term_at(problem.graph, roulette(trail, ant.stream), term)
        if keeps(problem, term, seed_row) and _may_add(problem, ant, signed(term[COLUMN])):
            add_term(ant, term)
            return True
    return False


@kernel
def add_by_scan(
    problem: Problem, ant: Ant, trail: np.ndarray, n_rows: int, column: int, seed_row: int
) -> bool:
    """Add the best term of one column or, with NONE, of a few that are drawn by their pheromone."""
    graph, best = problem.graph, -np.inf
    found, chosen = ant.spare_terms[0], ant.spare_terms[1]
    # Columns to pass over, modulo 64. A clash only costs a wide table one draw.
    done = 0
    for i in range(ant.length[TRIAL]):
        used = ant.terms[TRIAL, i, COLUMN]
        done |= (not graph.ordered[used]) << used % 64
    for _ in range(_DRAWS if column == NONE else 1):
        drawn = graph.column_of[roulette(trail, ant.stream) // 2] if column == NONE else column
        if not done >> drawn % 64 & 1 and _may_add(problem, ant, drawn):
            done |= 1 << drawn % 64
            score = best_term(problem, ant, n_rows, drawn, seed_row, found)
            if score > best:
                best = score
                copy_term(found, chosen)
    if best > -np.inf:
        add_term(ant, chosen)
    return best > -np.inf


@inline_kernel
def draft_from_trail(problem: Problem, ant: Ant, snapshot: TrailSnapshot) -> bool:
    """Give the draft the terms of a rule that is drawn by its pheromone, if there is room."""
    rule = roulette(snapshot.rules, ant.stream)
    if snapshot.lengths[rule] > room(problem, ant):
        return False
    ant.length[DRAFT] = snapshot.lengths[rule]
    for i in range(snapshot.lengths[rule]):
        copy_term(snapshot.terms[rule, i], ant.terms[DRAFT, i])
    return True


@inline_kernel
def inherit(problem: Problem, ant: Ant, owner: int, seed_row: int) -> None:
    """Start the trial rule from nothing, or from terms of another rule that the seed passes."""
    stream = ant.stream
    ant.length[TRIAL] = 0
    if uniform(stream) < _INHERIT_SHARE:
        parent = ant.order[
            owner if uniform(stream) < 0.5 else randint(stream, ant.counters[N_RULES])
        ]
        for i in range(min(ant.length[parent], room(problem, ant) - 1)):
            if uniform(stream) < _KEPT_TERMS_SHARE and keeps(
                problem, ant.terms[parent, i], seed_row
            ):
                add_term(ant, ant.terms[parent, i])


@inline_kernel
def shift_cut(graph: Graph, term: np.ndarray, stream: np.ndarray) -> bool:
    """Move a threshold, mostly not far. Returns whether the term is still allowed."""
    column = signed(term[COLUMN])
    distance = 1 + int(_MAX_SHIFT * graph.n_bins[column] * uniform(stream) ** 3)
    term[BINS] += distance if uniform(stream) < 0.5 else -distance
    inside = 0 <= term[BINS] < graph.n_bins[column] - 1
    return inside and graph.allowed[vertex_of(graph, column, term[OPERATOR], term[BINS])]


@inline_kernel
def slack(ant: Ant, temperature: float) -> float:
    """How much worse a step may be and still be taken, by Metropolis's rule."""
    return -temperature * math.log(1 - uniform(ant.stream))
