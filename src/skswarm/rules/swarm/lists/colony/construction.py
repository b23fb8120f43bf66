"""Building a new rule: round a row that the list predicts badly, or along another ant's path."""

import numpy as np

from skswarm.core.jit.bits import ONE, WORD, lowest_bit, popcount, signed, span
from skswarm.core.jit.compiling import inner_inline_kernel, inner_kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.optimize.choice import roulette
from skswarm.rules.index.terms import copy_term
from skswarm.rules.swarm.lists.classes.ant import (
    AIM,
    DRAFT,
    FAVOUR,
    N_RULES,
    NONE,
    TRIAL,
    Ant,
    Problem,
    copy_rule,
    evaluate,
    find_cover,
)
from skswarm.rules.swarm.lists.classes.gains import gather, narrow, odds, weigh_losses
from skswarm.rules.swarm.lists.colony.drafting import (
    add_by_scan,
    add_by_trail,
    add_term,
    keeps,
    room,
)
from skswarm.rules.swarm.lists.colony.trail import TrailSnapshot

# Growth ends after so many terms have each made the rule worse.
_MAX_SETBACKS = 3
# The rows that a rule in the making is taken to have.
_AIM_SIZE = 30


@inner_inline_kernel
def follow(problem: Problem, ant: Ant, snapshot: TrailSnapshot) -> tuple[float, int]:
    """Make a rule that is drawn by its pheromone the draft; returns as ``evaluate`` does."""
    if not draft_from_scent(problem, ant, snapshot):
        return np.inf, 0
    return evaluate(problem, ant, DRAFT)


@inner_inline_kernel
def draft_from_scent(problem: Problem, ant: Ant, snapshot: TrailSnapshot) -> bool:
    """Give the draft the terms of a rule that is drawn by its pheromone, if there is room."""
    rule = roulette(snapshot.rules, ant.stream)
    if snapshot.lengths[rule] > room(problem, ant):
        return False
    ant.length[DRAFT] = snapshot.lengths[rule]
    for i in range(snapshot.lengths[rule]):
        copy_term(snapshot.terms[rule, i], ant.terms[DRAFT, i])
    return True


@inner_inline_kernel
def inherit(problem: Problem, ant: Ant, owner: int, seed_row: int) -> None:
    """Start the trial rule from nothing, or from terms of another rule that the seed passes."""
    stream = ant.stream
    ant.length[TRIAL] = 0
    if uniform(stream) < 0.45:
        parent = ant.order[owner if uniform(stream) < 0.5 else randint(stream, ant.tally[N_RULES])]
        for i in range(min(ant.length[parent], room(problem, ant) - 1)):
            if uniform(stream) < 0.8 and keeps(problem, ant.terms[parent, i], seed_row):
                add_term(ant, ant.terms[parent, i])


@inner_kernel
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
    if uniform(stream) < 0.4 and ant.length[TRIAL] < most - 1:
        add_by_trail(problem, ant, trail, seed_row)
    find_cover(problem, ant, TRIAL)

    # A first term can seldom pay by itself, so losses count for less until gains catch up.
    patience = 0.75 * uniform(stream)
    setbacks, previous, n_rows, whole = 0, np.inf, signed(0), False
    while ant.length[TRIAL] < most and setbacks < _MAX_SETBACKS:
        if whole:
            n_rows = narrow(ant, n_rows)
        else:
            n_rows, whole = gather(problem, ant, position, 0.0)
        weigh_losses(ant, n_rows, min(1.0, odds(ant, n_rows)) ** patience)
        if not add_by_scan(problem, ant, trail, n_rows, NONE, seed_row):
            break
        change, place = evaluate(problem, ant, TRIAL)
        if change < best:
            best, chosen = change, place
            copy_rule(ant, TRIAL, DRAFT)
        setbacks += change >= previous
        previous = change
    return best, chosen


@inner_inline_kernel
def _draw_group(problem: Problem, ant: Ant, lifted: int) -> tuple[int, int]:
    """A rule's position and a class, drawn by how badly the rule predicts that class's rows."""
    evidence = problem.objective.evidence
    total, position, label = 0.0, NONE, NONE
    for j in range(max(lifted, problem.limits.n_fixed), ant.tally[N_RULES]):
        counts, size = ant.counts[ant.order[j]], 1.0
        for k in range(len(counts)):
            size += counts[k] * evidence[k]
        for k in range(len(counts)):
            rows = counts[k] if lifted == NONE else ant.overlap[DRAFT, j, k]
            if rows:
                missed = rows * evidence[k] * (1 - counts[k] * evidence[k] / size)
                total += missed * ant.by_class[FAVOUR, k]
                if uniform(ant.stream) * total < missed * ant.by_class[FAVOUR, k]:
                    position, label = j, k
    return position, label


@inner_inline_kernel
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


@inner_inline_kernel
def _take_aim(problem: Problem, ant: Ant, owner: int, label: int) -> None:
    """Aim at class rates somewhere between those of the seed's present rule and a pure rule's."""
    aim, present = ant.by_class[AIM], ant.counts[ant.order[owner]]
    evidence, ambition, size = problem.objective.evidence, 0.2 + 0.8 * uniform(ant.stream), 0.0
    for k in range(len(aim)):
        size += present[k] * evidence[k]
    for k in range(len(aim)):
        aim[k] = (1 - ambition) * _AIM_SIZE * present[k] / size
    aim[label] += ambition * _AIM_SIZE / evidence[label]
