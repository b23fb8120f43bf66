"""The walk for numbers: annealed local search, whose steps add, rebuild or revise one rule.

It is apart from that for classes because a sum here reads every row, where a count reads a word for
64. So an evaluation starts from a like rule's sums, and a seed is the worst of a few drawn rows.
"""

import math

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import kernel, pasted_kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.rules.index.terms import ABOVE, COLUMN, OPERATOR
from skswarm.rules.swarm.lists.colony.ant import (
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
    DRAWN_START_SHARE,
    MAX_DISCOUNT,
    add_by_scan,
    add_by_trail,
    draft_from_trail,
    drop_term,
    inherit,
    room,
    shift_cut,
    slack,
)
from skswarm.rules.swarm.lists.colony.gains import odds, weigh_losses
from skswarm.rules.swarm.lists.colony.trail import TrailSnapshot
from skswarm.rules.swarm.lists.numbers.ant import best_position, evaluate, insert, lift, violations
from skswarm.rules.swarm.lists.numbers.gains import aim_at_row, aim_at_rule, gather

# Running shares of the steps; the rest revise a rule.
_ADD, _REBUILD = 0.45, 0.55
# Running shares of the changes in a revision; the rest take a term straight from the trail.
_DROP, _SHIFT, _RETUNE, _SCAN = 0.15, 0.45, 0.6, 0.92
# A new rule is revised only if it is within so many nats of being wanted.
_PROMISING = 20.0
# Growth ends after so many terms have each made the rule worse.
_MAX_SETBACKS = 2
_MAX_SEED_DRAWS = 8
# A new rule aims this far from its seed's present prediction to its target, and up to so much more.
_LEAST_STEP, _STEP_RANGE = 0.1, 0.7
# The share of new terms that replace an old one.
_REPLACE = 0.7


@kernel
def walk(
    problem: Problem, ant: Ant, snapshot: TrailSnapshot, n_evals: int, temperature: float
) -> None:
    """Spend ``n_evals`` evaluations on the ant's list; the last step may run a little over."""
    limits, stream, trail = problem.limits, ant.stream, snapshot.vertices[0]
    stop = ant.counters[N_EVALS] + n_evals
    while ant.counters[N_EVALS] < stop:
        ant.counters[N_EVALS] += 1
        n_free, step = ant.counters[N_RULES] - 1 - limits.n_fixed, uniform(stream)
        full = ant.counters[N_RULES] >= limits.max_rules or room(problem, ant) <= 0
        if full and not n_free:
            continue
        original, change, position = NONE, np.inf, signed(0)
        if n_free and (step >= _ADD or full):
            position = limits.n_fixed + randint(stream, n_free)
            original = ant.order[position]
            lift(problem, ant, position)
            change, position = best_position(problem, ant, DRAFT)
        without = violations(problem.objective, ant, NONE, DRAFT)

        revises = original != NONE and step >= _REBUILD and change < np.inf
        built, place = change, position
        if not revises:
            follows = len(snapshot.rules) > 0 and uniform(stream) < COPY_SHARE
            if follows and draft_from_trail(problem, ant, snapshot):
                built, place = evaluate(problem, ant, DRAFT, NONE)
            else:
                built, place = _construct(problem, ant, trail)
        if revises or built < min(change, without) + _PROMISING:
            built, place = _revise(problem, ant, trail, built, place, temperature)
        if revises or built < change + slack(ant, temperature):
            change, position = built, place
        elif original != NONE:
            copy_rule(ant, original, DRAFT)
            change, position = evaluate(problem, ant, DRAFT, NONE)
        if change < without + slack(ant, temperature) * (1 if original == NONE else -1):
            insert(problem, ant, position)


@pasted_kernel
def _construct(problem: Problem, ant: Ant, trail: np.ndarray) -> tuple[float, int]:
    """Grow a rule round a badly predicted row, and leave its best stage as the draft."""
    stream, n_fixed, most = ant.stream, problem.limits.n_fixed, room(problem, ant)
    best, chosen = np.inf, signed(0)
    n_draws = 1 + randint(stream, _MAX_SEED_DRAWS)
    seed_row, owner = aim_at_row(problem, ant, n_draws, _LEAST_STEP + _STEP_RANGE * uniform(stream))
    if owner == NONE:
        return best, chosen
    position = owner if uniform(stream) < 0.5 else n_fixed + randint(stream, owner + 1 - n_fixed)
    inherit(problem, ant, owner, seed_row)
    # A change of slope leaves no offset for a scan to find, so some rules start at a drawn term.
    drawn = uniform(stream) < DRAWN_START_SHARE and add_by_trail(problem, ant, trail, seed_row)

    # A first term can seldom pay by itself, so losses count for less until gains catch up.
    discount, setbacks, previous = MAX_DISCOUNT * uniform(stream), 0, np.inf
    while setbacks < _MAX_SETBACKS and (drawn or ant.length[TRIAL] < most):
        if not drawn:
            find_cover(problem, ant, TRIAL)
            n_rows = gather(problem, ant, position, ant.counters[N_RULES])
            weigh_losses(ant, n_rows, min(1.0, odds(ant, n_rows)) ** discount)
            if not add_by_scan(problem, ant, trail, n_rows, NONE, seed_row):
                break
        change, place = evaluate(problem, ant, TRIAL, DRAFT if best < np.inf else NONE)
        if change < best:
            best, chosen = change, place
            copy_rule(ant, TRIAL, DRAFT)
        if change < 0:
            aim_at_rule(problem, ant, TRIAL, place)
        setbacks += change >= previous
        previous, drawn = change, False
    return best, chosen


@pasted_kernel
def _revise(
    problem: Problem, ant: Ant, trail: np.ndarray, change: float, position: int, temperature: float
) -> tuple[float, int]:
    for _ in range(CHANGES_PER_REVISION):
        if _try_change(problem, ant, trail, position):
            tried, place = evaluate(problem, ant, TRIAL, DRAFT)
            if tried < change + slack(ant, temperature):
                change, position = tried, place
                copy_rule(ant, TRIAL, DRAFT)
    return change, position


@pasted_kernel
def _try_change(problem: Problem, ant: Ant, trail: np.ndarray, position: int) -> bool:
    """Make the trial rule a small change of the draft, which would stand at ``position``."""
    stream = ant.stream
    copy_terms(ant, DRAFT, TRIAL)
    i = randint(stream, ant.length[TRIAL])
    term, move = ant.terms[TRIAL, i], uniform(stream)
    column = signed(term[COLUMN])
    if move < _DROP:
        drop_term(ant, i)
        return ant.length[TRIAL] > 0
    if move < _SHIFT and term[OPERATOR] <= ABOVE and problem.graph.ordered[column]:
        return shift_cut(problem.graph, term, stream)
    if move < _RETUNE or uniform(stream) < _REPLACE or ant.length[TRIAL] >= room(problem, ant):
        drop_term(ant, i)
    if move >= _SCAN:
        return add_by_trail(problem, ant, trail, NONE)
    aim_at_rule(problem, ant, DRAFT, position)
    find_cover(problem, ant, TRIAL)
    n_rows = gather(problem, ant, position, position)
    weigh_losses(ant, n_rows, math.exp(2 * uniform(stream) - 1))
    return add_by_scan(problem, ant, trail, n_rows, column if move < _RETUNE else NONE, NONE)
