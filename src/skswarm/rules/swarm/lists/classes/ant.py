"""An ant's list of class rules: counting a rule's rows, and finding where it fits best."""

import math

import numpy as np

from skswarm.core.jit.bits import popcount, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import uniform
from skswarm.rules.index.terms import copy_term
from skswarm.rules.swarm.lists.classes.objective import (
    Objective,
    breaks_bounds,
    positive_rate,
    rule_cost,
    rule_size,
)
from skswarm.rules.swarm.lists.colony.ant import (
    DRAFT,
    KEPT,
    N_CONDITIONS,
    N_EVALS,
    N_RULES,
    NONE,
    TAKEN,
    Ant,
    Problem,
    clear,
    find_cover,
    pass_rows,
    put_in,
    take_out,
)
from skswarm.rules.swarm.lists.colony.monotone import breaks_order, trend_at


@kernel
def count_overlap(class_words: np.ndarray, ant: Ant, slot: int) -> None:
    """Count the rows that a scratch rule covers, by class and by the rule that decides them."""
    n_rules, overlap, left = ant.counters[N_RULES], ant.overlap[slot], ant.words
    cover = ant.cover[slot]
    for k in span(0, len(class_words) - 1):
        start, stop = class_words[k], class_words[k + np.uint64(1)]
        n_left = 0
        for word in span(start, stop):
            left[word] = cover[word]
            n_left += popcount(cover[word])
        for position in span(0, n_rules - 1):
            taken = 0
            if n_left:
                theirs = ant.cover[ant.order[position]]
                for word in span(start, stop):
                    taken += popcount(left[word] & theirs[word])
                    left[word] &= ~theirs[word]
            overlap[position, k] = taken
            n_left -= taken
        overlap[n_rules - 1, k] = n_left


@kernel
def violations(objective: Objective, ant: Ant, inserted_at: int, slot: int) -> float:
    """The cost of broken monotonicity, were a scratch rule inserted; NONE inserts none."""
    if objective.violation_cost == 0:
        return 0.0
    broken, lowest, highest, taken_0, taken_1 = 0, np.inf, -np.inf, 0.0, 0.0
    last = ant.counters[N_RULES] - 1
    for position in range(last, min(objective.n_kept, last) - 1, -1):
        rule = ant.order[position]
        negatives, positives = ant.counts[rule, 0], ant.counts[rule, 1]
        lost_0 = lost_1 = 0.0
        if 0 <= inserted_at <= position:
            lost_0, lost_1 = ant.overlap[slot, position, 0], ant.overlap[slot, position, 1]
        taken_0, taken_1 = taken_0 + lost_0, taken_1 + lost_1
        if position == last or negatives + positives > lost_0 + lost_1:
            rate = positive_rate(objective, negatives - lost_0, positives - lost_1)
            inserted = ant.trend[slot] if 0 <= inserted_at <= position else 0
            broken += breaks_order(trend_at(ant, rule, position, inserted), rate, lowest, highest)
            lowest, highest = min(lowest, rate), max(highest, rate)
        if position == inserted_at:
            rate = positive_rate(objective, taken_0, taken_1)
            broken += breaks_order(trend_at(ant, slot, position, signed(0)), rate, lowest, highest)
            lowest, highest = min(lowest, rate), max(highest, rate)
    return (broken + breaks_bounds(objective, lowest, highest)) * objective.violation_cost


@kernel
def best_position(problem: Problem, ant: Ant, slot: int) -> tuple[float, int]:
    """Where a scratch rule's overlap says that it fits best, and the change in cost there.

    One pass from the default upwards prices every position exactly. A rule left with no rows is
    as good as dropped. The change includes the whole cost of the new list's violations.
    """
    objective, least_rows = problem.objective, problem.limits.min_samples_rule
    taken, kept, overlap = ant.by_class[TAKEN], ant.by_class[KEPT], ant.overlap[slot]
    clear(taken)
    last = ant.counters[N_RULES] - 1
    best, chosen, ties = np.inf, last, 0
    others, change = ant.price[slot], np.inf
    for position in range(last, problem.limits.n_fixed - 1, -1):
        rule, moved = ant.order[position], 0.0
        for k in span(0, len(taken)):
            moved += overlap[position, k]
            taken[k] += overlap[position, k]
            kept[k] = ant.counts[rule, k] - overlap[position, k]
        if moved:
            size = rule_size(objective, kept)
            if position < last and 0 < size < least_rows:
                break
            others += rule_cost(objective, kept) - ant.cost[rule]
            others -= ant.price[rule] if size == 0 else 0.0
            if rule_size(objective, taken) >= least_rows:
                change = others + rule_cost(objective, taken)
        if change > best:
            continue
        value = change
        if objective.violation_cost:
            value += violations(objective, ant, position, slot)
        ties = ties + 1 if value == best else 1 if value < best else ties
        if value < best or (value == best and uniform(ant.stream) * ties < 1):
            best, chosen = value, position
    return best, chosen


@kernel
def evaluate(problem: Problem, ant: Ant, slot: int) -> tuple[float, int]:
    """One evaluation: the best position for a scratch rule's terms, and the change in cost."""
    ant.counters[N_EVALS] += 1
    find_cover(problem, ant, slot)
    count_overlap(problem.class_words, ant, slot)
    return best_position(problem, ant, slot)


@kernel
def lift(problem: Problem, ant: Ant, position: int) -> None:
    """Take a rule out of the list and make it the draft."""
    take_out(ant, position)
    count_overlap(problem.class_words, ant, DRAFT)
    pass_rows(ant, position, 1.0)
    _update_costs(problem.objective, ant)


@kernel
def insert(problem: Problem, ant: Ant, position: int) -> None:
    put_in(ant, position, problem.limits.n_fixed)
    _update_costs(problem.objective, ant)


@inline_kernel
def _update_costs(objective: Objective, ant: Ant) -> None:
    for position in range(ant.counters[N_RULES]):
        rule = ant.order[position]
        if math.isnan(ant.cost[rule]):
            ant.cost[rule] = rule_cost(objective, ant.counts[rule])


@kernel
def load(problem: Problem, ant: Ant, terms: np.ndarray, lengths: np.ndarray) -> None:
    """Make these rules the ant's list; the default follows them."""
    default = ant.order[0]
    ant.length[default] = 0
    find_cover(problem, ant, default)
    for k in range(ant.counts.shape[1]):
        ant.counts[default, k] = 0
        for word in span(problem.class_words[k], problem.class_words[k + 1]):
            ant.counts[default, k] += popcount(ant.cover[default, word])
    ant.counters[N_RULES], ant.counters[N_CONDITIONS], ant.cost[default] = 1, 0, np.nan
    for position in range(len(lengths)):
        ant.length[DRAFT] = lengths[position]
        for i in range(lengths[position]):
            copy_term(terms[position, i], ant.terms[DRAFT, i])
        find_cover(problem, ant, DRAFT)
        count_overlap(problem.class_words, ant, DRAFT)
        put_in(ant, position, problem.limits.n_fixed)
    _update_costs(problem.objective, ant)


@kernel
def list_cost(objective: Objective, ant: Ant) -> float:
    total = violations(objective, ant, NONE, DRAFT)
    for position in range(ant.counters[N_RULES]):
        total += ant.cost[ant.order[position]] + ant.price[ant.order[position]]
    return total
