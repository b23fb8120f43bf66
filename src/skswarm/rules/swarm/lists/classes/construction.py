"""Building a new class rule, round a row that the list predicts badly."""

import numpy as np

from skswarm.core.jit.bits import ONE, WORD, lowest_bit, popcount, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.rules.swarm.lists.classes.ant import evaluate
from skswarm.rules.swarm.lists.classes.gains import gather, narrow
from skswarm.rules.swarm.lists.colony.ant import (
    AIM,
    DRAFT,
    FAVOUR,
    N_RULES,
    NONE,
    TRIAL,
    Ant,
    Problem,
    copy_rule,
    find_cover,
)
from skswarm.rules.swarm.lists.colony.drafting import (
    DRAWN_START_SHARE,
    MAX_DISCOUNT,
    add_by_scan,
    add_by_trail,
    inherit,
    room,
)
from skswarm.rules.swarm.lists.colony.gains import odds, weigh_losses

# Growth ends after so many terms have each made the rule worse.
_MAX_SETBACKS = 3
# The rows that a rule in the making is taken to have.
_AIM_SIZE = 30
# It aims this far from its seed's present rule to a pure one, and up to so much more.
_LEAST_STEP, _STEP_RANGE = 0.2, 0.8


@kernel
def construct(problem: Problem, ant: Ant, trails: np.ndarray, lifted: int) -> tuple[float, int]:
    """Grow a rule, and leave its best stage as the draft; returns as ``evaluate`` does.

    ``lifted`` is the position of a rule that this one may replace, or NONE.
    """
    stream, n_fixed = ant.stream, problem.limits.n_fixed
    best, chosen = np.inf, 0
    owner, label = _draw_group(problem, ant, lifted)
    if owner == NONE:
        return best, chosen
    seed_row = _draw_row(problem, ant, owner, label, lifted)
    trail, most = trails[label % len(trails)], room(problem, ant)
    position = owner if uniform(stream) < 0.5 else n_fixed + randint(stream, owner + 1 - n_fixed)
    _take_aim(problem, ant, owner, label)

    inherit(problem, ant, owner, seed_row)
    if uniform(stream) < DRAWN_START_SHARE and ant.length[TRIAL] < most - 1:
        add_by_trail(problem, ant, trail, seed_row)
    find_cover(problem, ant, TRIAL)

    # A first term can seldom pay by itself, so losses count for less until gains catch up.
    discount = MAX_DISCOUNT * uniform(stream)
    setbacks, previous, n_rows, whole = 0, np.inf, signed(0), False
    while ant.length[TRIAL] < most and setbacks < _MAX_SETBACKS:
        if whole:
            n_rows = narrow(ant, n_rows)
        else:
            n_rows, whole = gather(problem, ant, position, 0.0)
        weigh_losses(ant, n_rows, min(1.0, odds(ant, n_rows)) ** discount)
        if not add_by_scan(problem, ant, trail, n_rows, NONE, seed_row):
            break
        change, place = evaluate(problem, ant, TRIAL)
        if change < best:
            best, chosen = change, place
            copy_rule(ant, TRIAL, DRAFT)
        setbacks += change >= previous
        previous = change
    return best, chosen


@inline_kernel
def _draw_group(problem: Problem, ant: Ant, lifted: int) -> tuple[int, int]:
    """A rule's position and a class, drawn by how badly the rule predicts that class's rows."""
    weight = problem.objective.likelihood_weight
    total, position, label = 0.0, NONE, NONE
    for j in range(max(lifted, problem.limits.n_fixed), ant.counters[N_RULES]):
        counts, size = ant.counts[ant.order[j]], 1.0
        for k in range(len(counts)):
            size += counts[k] * weight[k]
        for k in range(len(counts)):
            rows = counts[k] if lifted == NONE else ant.overlap[DRAFT, j, k]
            if rows:
                missed = rows * weight[k] * (1 - counts[k] * weight[k] / size)
                total += missed * ant.by_class[FAVOUR, k]
                if uniform(ant.stream) * total < missed * ant.by_class[FAVOUR, k]:
                    position, label = j, k
    return position, label


@inline_kernel
def _draw_row(problem: Problem, ant: Ant, position: int, label: int, lifted: int) -> int:
    """A row of that group; one that the lifted rule covers, if there is such a rule."""
    rule, words = ant.order[position], ant.words
    start, stop = problem.class_words[label], problem.class_words[label + 1]
    mine, within = ant.cover[rule], ant.cover[rule if lifted == NONE else DRAFT]
    for word in span(start, stop):
        words[word] = mine[word] & within[word]
    for j in range(position):
        theirs = ant.cover[ant.order[j]]
        for word in span(start, stop):
            words[word] &= ~theirs[word]
    rows = ant.counts[rule, label] if lifted == NONE else ant.overlap[DRAFT, position, label]
    skipped, at = randint(ant.stream, int(rows)), start
    while skipped >= popcount(words[at]):
        skipped -= popcount(words[at])
        at += 1
    bits = words[at]
    for _ in range(skipped):
        bits &= bits - ONE
    return at * WORD + lowest_bit(bits)


@inline_kernel
def _take_aim(problem: Problem, ant: Ant, owner: int, label: int) -> None:
    """Aim at class rates somewhere between those of the seed's present rule and a pure rule's."""
    aim, present = ant.by_class[AIM], ant.counts[ant.order[owner]]
    weight, step_size, size = (
        problem.objective.likelihood_weight,
        _LEAST_STEP + _STEP_RANGE * uniform(ant.stream),
        0.0,
    )
    for k in range(len(aim)):
        size += present[k] * weight[k]
    for k in range(len(aim)):
        aim[k] = (1 - step_size) * _AIM_SIZE * present[k] / size
    aim[label] += step_size * _AIM_SIZE / weight[label]
