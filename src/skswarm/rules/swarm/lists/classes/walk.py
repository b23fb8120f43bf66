"""An ant's walk: annealed local search, in steps that each add, rebuild or revise one rule.

The shares of the moves were tuned for the lowest objective in a given time; none is delicate.
"""

import math

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inner_inline_kernel, inner_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.rules.index.terms import ABOVE, BINS, COLUMN, OPERATOR, Graph, vertex_of
from skswarm.rules.swarm.lists.classes.ant import (
    AIM,
    DRAFT,
    N_EVALS,
    N_RULES,
    NONE,
    TRIAL,
    Ant,
    Problem,
    best_position,
    copy_rule,
    copy_terms,
    evaluate,
    find_cover,
    insert,
    lift,
    violations,
)
from skswarm.rules.swarm.lists.classes.gains import gather, weigh_losses
from skswarm.rules.swarm.lists.colony.construction import construct, follow
from skswarm.rules.swarm.lists.colony.drafting import add_by_scan, add_by_trail, drop_term, room
from skswarm.rules.swarm.lists.colony.trail import TrailSnapshot

# Running shares of the steps; the rest revise a rule.
_ADD, _REBUILD = 0.5, 0.58
# The share of added rules that follow a whole path of the trail.
_FOLLOW = 0.4
# Running shares of the changes in a revision; the rest take a term straight from the trail.
_DROP, _SHIFT, _RETUNE, _SCAN = 0.18, 0.35, 0.55, 0.92
_CHANGES_PER_REVISION = 8
# A new rule is revised only if it is within so many nats of being wanted.
_PROMISING = 40.0


@kernel
def walk(
    problem: Problem, ant: Ant, snapshot: TrailSnapshot, n_evals: int, temperature: float
) -> None:
    """Spend ``n_evals`` evaluations on the ant's list; the last step may run a little over."""
    limits, stream, trails = problem.limits, ant.stream, snapshot.vertices
    stop = ant.tally[N_EVALS] + n_evals
    while ant.tally[N_EVALS] < stop:
        ant.tally[N_EVALS] += 1
        n_free = ant.tally[N_RULES] - 1 - limits.n_fixed
        can_grow = ant.tally[N_RULES] < limits.max_rules and room(problem, ant) > 0
        step = uniform(stream)
        lifted, original, change, position = NONE, NONE, np.inf, 0
        if n_free and (step >= _ADD or not can_grow):
            lifted = limits.n_fixed + randint(stream, n_free)
            original = ant.order[lifted]
            lift(problem, ant, lifted)
            change, position = best_position(problem, ant, DRAFT)
        elif not can_grow:
            continue
        without = violations(problem.objective, ant, NONE, DRAFT)

        if lifted != NONE and step >= _REBUILD:
            change, position = _revise(problem, ant, trails, change, position, temperature)
        else:
            if lifted == NONE and len(snapshot.rules) and uniform(stream) < _FOLLOW:
                built, place = follow(problem, ant, snapshot)
            else:
                built, place = construct(problem, ant, trails, lifted)
            if built < 0.4 * min(change, without) + 0.6 * without + _PROMISING:
                built, place = _revise(problem, ant, trails, built, place, temperature)
            if built < change + slack(ant, temperature):
                change, position = built, place
            elif lifted != NONE:
                copy_rule(ant, original, DRAFT)
                change, position = evaluate(problem, ant, DRAFT)
        if change < without + slack(ant, temperature) * (1 if lifted == NONE else -1):
            insert(problem, ant, position)


@inner_inline_kernel
def slack(ant: Ant, temperature: float) -> float:
    """How much worse a step may be and still be taken, by Metropolis's rule."""
    return -temperature * math.log(1 - uniform(ant.stream))


@inner_inline_kernel
def shift_cut(graph: Graph, term: np.ndarray, stream: np.ndarray) -> bool:
    """Move a threshold, mostly not far. Returns whether the term is still allowed."""
    column = signed(term[COLUMN])
    distance = 1 + int(0.15 * graph.n_bins[column] * uniform(stream) ** 3)
    term[BINS] += distance if uniform(stream) < 0.5 else -distance
    inside = 0 <= term[BINS] < graph.n_bins[column] - 1
    return inside and graph.allowed[vertex_of(graph, column, term[OPERATOR], term[BINS])]


@inner_kernel
def _revise(
    problem: Problem, ant: Ant, trails: np.ndarray, change: float, position: int, temperature: float
) -> tuple[float, int]:
    for _ in range(_CHANGES_PER_REVISION):
        if _try_change(problem, ant, trails, position):
            tried, place = evaluate(problem, ant, TRIAL)
            if tried < change + slack(ant, temperature):
                change, position = tried, place
                copy_rule(ant, TRIAL, DRAFT)
    return change, position


@inner_inline_kernel
def _try_change(problem: Problem, ant: Ant, trails: np.ndarray, position: int) -> bool:
    """Make the trial rule a small change of the draft, which would stand at ``position``."""
    graph, stream = problem.graph, ant.stream
    copy_terms(ant, DRAFT, TRIAL)
    i = randint(stream, ant.length[TRIAL])
    term, move = ant.terms[TRIAL, i], uniform(stream)
    column = signed(term[COLUMN])
    if move < _DROP:
        drop_term(ant, i)
        return ant.length[TRIAL] > 0
    if move < _SHIFT and term[OPERATOR] <= ABOVE and graph.ordered[column]:
        return shift_cut(graph, term, stream)

    aim, label = ant.by_class[AIM], 0
    for k in range(len(aim)):
        aim[k] = 0
        for later in range(position, ant.tally[N_RULES]):
            aim[k] += ant.overlap[DRAFT, later, k]
        label = k if aim[k] > aim[label] else label
    trail = trails[label % len(trails)]
    if move < _RETUNE or uniform(stream) < 0.75 or ant.length[TRIAL] >= room(problem, ant):
        drop_term(ant, i)
    if move >= _SCAN:
        return add_by_trail(problem, ant, trail, NONE)
    find_cover(problem, ant, TRIAL)
    n_rows, _ = gather(problem, ant, position, 1.0)
    weigh_losses(ant, n_rows, math.exp(2 * uniform(stream) - 1))
    return add_by_scan(problem, ant, trail, n_rows, column if move < _RETUNE else NONE, NONE)
