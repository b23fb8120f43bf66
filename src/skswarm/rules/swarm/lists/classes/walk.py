"""The walk for classes: annealed local search, whose steps add, rebuild or revise one rule."""

import math

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.rules.index.terms import ABOVE, COLUMN, OPERATOR
from skswarm.rules.swarm.lists.classes.ant import best_position, evaluate, insert, lift, violations
from skswarm.rules.swarm.lists.classes.construction import construct
from skswarm.rules.swarm.lists.classes.gains import gather
from skswarm.rules.swarm.lists.colony.ant import (
    AIM,
    DRAFT,
    N_EVALS,
    N_RULES,
    NONE,
    TRIAL,
    Ant,
    Problem,
    copy_rule,
    copy_terms,
    find_cover,
)
from skswarm.rules.swarm.lists.colony.drafting import (
    CHANGES_PER_REVISION,
    COPY_SHARE,
    add_by_scan,
    add_by_trail,
    draft_from_trail,
    drop_term,
    room,
    shift_cut,
    slack,
)
from skswarm.rules.swarm.lists.colony.gains import weigh_losses
from skswarm.rules.swarm.lists.colony.trail import TrailSnapshot

# Running shares of the steps; the rest revise a rule.
_ADD, _REBUILD = 0.5, 0.58
# Running shares of the changes in a revision; the rest take a term straight from the trail.
_DROP, _SHIFT, _RETUNE, _SCAN = 0.18, 0.35, 0.55, 0.92
# A new rule is revised only if it is within so many nats of being wanted.
_PROMISING = 40.0
# In that test, the weight of the rule that it would replace.
_RIVAL_WEIGHT = 0.4
# The share of new terms that replace an old one.
_REPLACE = 0.75


@kernel
def walk(
    problem: Problem, ant: Ant, snapshot: TrailSnapshot, n_evals: int, temperature: float
) -> None:
    """Spend ``n_evals`` evaluations on the ant's list; the last step may run a little over."""
    limits, stream, trails = problem.limits, ant.stream, snapshot.vertices
    stop = ant.counters[N_EVALS] + n_evals
    while ant.counters[N_EVALS] < stop:
        ant.counters[N_EVALS] += 1
        n_free = ant.counters[N_RULES] - 1 - limits.n_fixed
        can_grow = ant.counters[N_RULES] < limits.max_rules and room(problem, ant) > 0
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
            if lifted == NONE and len(snapshot.rules) and uniform(stream) < COPY_SHARE:
                drafted = draft_from_trail(problem, ant, snapshot)
                built, place = evaluate(problem, ant, DRAFT) if drafted else (np.inf, signed(0))
            else:
                built, place = construct(problem, ant, trails, lifted)
            wanted = _RIVAL_WEIGHT * min(change, without) + (1 - _RIVAL_WEIGHT) * without
            if built < wanted + _PROMISING:
                built, place = _revise(problem, ant, trails, built, place, temperature)
            if built < change + slack(ant, temperature):
                change, position = built, place
            elif lifted != NONE:
                copy_rule(ant, original, DRAFT)
                change, position = evaluate(problem, ant, DRAFT)
        if change < without + slack(ant, temperature) * (1 if lifted == NONE else -1):
            insert(problem, ant, position)


@kernel
def _revise(
    problem: Problem, ant: Ant, trails: np.ndarray, change: float, position: int, temperature: float
) -> tuple[float, int]:
    for _ in range(CHANGES_PER_REVISION):
        if _try_change(problem, ant, trails, position):
            tried, place = evaluate(problem, ant, TRIAL)
            if tried < change + slack(ant, temperature):
                change, position = tried, place
                copy_rule(ant, TRIAL, DRAFT)
    return change, position


@inline_kernel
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
        for later in range(position, ant.counters[N_RULES]):
            aim[k] += ant.overlap[DRAFT, later, k]
        label = k if aim[k] > aim[label] else label
    trail = trails[label % len(trails)]
    if move < _RETUNE or uniform(stream) < _REPLACE or ant.length[TRIAL] >= room(problem, ant):
        drop_term(ant, i)
    if move >= _SCAN:
        return add_by_trail(problem, ant, trail, NONE)
    find_cover(problem, ant, TRIAL)
    n_rows, _ = gather(problem, ant, position, 1.0)
    weigh_losses(ant, n_rows, math.exp(2 * uniform(stream) - 1))
    return add_by_scan(problem, ant, trail, n_rows, column if move < _RETUNE else NONE, NONE)
