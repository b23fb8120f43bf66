"""An ant's list of regression rules. Its ``counts`` and ``overlap`` hold moments."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import ONE, WORD, has_bit, lowest_bit, popcount, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.index.terms import copy_term
from skswarm.rules.swarm.lists.colony.ant import (
    DRAFT,
    N_CONDITIONS,
    N_EVALS,
    N_RULES,
    NONE,
    Ant,
    Problem,
    add_scaled,
    clear,
    find_cover,
    new_ant,
    pass_rows,
    put_in,
    take_out,
)
from skswarm.rules.swarm.lists.colony.monotone import breaks_order, trend_at
from skswarm.rules.swarm.lists.numbers.objective import Formula, Objective, fit, level


class Workspace(NamedTuple):
    """An ant's ``space``."""

    products: np.ndarray  # [row, moment], which all ants share; the first are the row's fields
    formula: Formula
    aim: np.ndarray  # [field]: the coefficients that the trial rule is taken to have
    taken: np.ndarray  # [moment]
    kept: np.ndarray  # [moment]


def row_products(fields: np.ndarray) -> np.ndarray:
    """Each row's own moments. Single precision keeps more of them in the processor's cache."""
    one, other = np.triu_indices(len(fields))
    return np.ascontiguousarray((fields[one] * fields[other]).T, np.float32)


def regression_ant(
    products: np.ndarray, problem: Problem, rule_shape: tuple[int, ...], stream: np.ndarray
) -> Ant:
    width, formula = products.shape[1], Formula.of(problem.objective)
    space = Workspace(products, formula, formula.coefficients.copy(), *np.zeros((2, width)))
    return new_ant(problem, rule_shape, stream, width)._replace(space=space)


@inline_kernel
def _add_rows(
    moments: np.ndarray, products: np.ndarray, word: int, bits: np.uint64, sign: float
) -> None:
    if len(moments) == 3:  # constants: these sums stay in registers
        count, total, squares = popcount(bits), 0.0, 0.0
        while bits:
            row = np.uint64(word * WORD + lowest_bit(bits))
            total, squares = total + products[row, 1], squares + products[row, 2]
            bits &= bits - ONE
        moments[0] += sign * count
        moments[1] += sign * total
        moments[2] += sign * squares
    while bits:
        row = np.uint64(word * WORD + lowest_bit(bits))
        for k in span(0, len(moments)):
            moments[k] += sign * products[row, k]
        bits &= bits - ONE


@kernel
def sum_overlap(ant: Ant, slot: int, like: int) -> None:
    """Sum the moments of a scratch rule's rows, by the rule that decides them now.

    ``like`` is a scratch rule whose overlap is up to date, or NONE. Where few rows set the two
    apart, only those are read.
    """
    cover, left, other = ant.cover[slot], ant.words, ant.cover[max(like, 0)]
    saved = 0
    for word in span(0, len(cover)):
        saved += popcount(cover[word]) - popcount(cover[word] ^ other[word])
    from_other = like != NONE and saved > 0
    for word in span(0, len(cover)):
        left[word] = cover[word] ^ other[word] if from_other else cover[word]
    for position in range(ant.counters[N_RULES]):
        moments, theirs = ant.overlap[slot, position], ant.cover[ant.order[position]]
        for k in span(0, len(moments)):
            moments[k] = ant.overlap[like, position, k] if from_other else 0.0
        for word in range(len(cover)):
            bits = left[word] & theirs[word]
            if bits:
                left[word] ^= bits
                _add_rows(moments, ant.space.products, word, bits & cover[word], 1.0)
                _add_rows(moments, ant.space.products, word, bits & ~cover[word], -1.0)
        if moments[0] == 0:
            clear(moments)


@kernel
def violations(objective: Objective, ant: Ant, inserted_at: int, slot: int) -> float:
    """The cost of rules whose means are out of order, were a scratch rule inserted."""
    if objective.violation_cost == 0:
        return 0.0
    broken, lowest, highest, n_taken, total_taken = 0, np.inf, -np.inf, 0.0, 0.0
    last, target = ant.counters[N_RULES] - 1, len(objective.signs)
    for position in range(last, min(objective.n_kept, last) - 1, -1):
        rule = ant.order[position]
        count, total = ant.counts[rule, 0], ant.counts[rule, target]
        if 0 <= inserted_at <= position:
            lost = ant.overlap[slot, position]
            count, total = count - lost[0], total - lost[target]
            n_taken, total_taken = n_taken + lost[0], total_taken + lost[target]
        if position == last or count > 0:
            value = level(objective, count, total)
            inserted = ant.trend[slot] if 0 <= inserted_at <= position else 0
            broken += breaks_order(trend_at(ant, rule, position, inserted), value, lowest, highest)
            lowest, highest = min(lowest, value), max(highest, value)
        if position == inserted_at:
            value = level(objective, n_taken, total_taken)
            broken += breaks_order(trend_at(ant, slot, position, signed(0)), value, lowest, highest)
            lowest, highest = min(lowest, value), max(highest, value)
    return broken * objective.violation_cost


@kernel
def best_position(problem: Problem, ant: Ant, slot: int) -> tuple[float, int]:
    """Where a scratch rule fits best, and the change in cost there with all violations."""
    objective, space = problem.objective, ant.space
    least = problem.limits.min_samples_rule / objective.row_weight
    last = ant.counters[N_RULES] - 1
    best, chosen, others, change = np.inf, last, ant.price[slot], np.inf
    clear(space.taken)
    for position in range(last, problem.limits.n_fixed - 1, -1):
        rule, moved = ant.order[position], ant.overlap[slot, position]
        if moved[0]:
            add_scaled(space.taken, space.taken, moved, 1.0)
            add_scaled(space.kept, ant.counts[rule], moved, -1.0)
            # The default has no conditions to be dropped with, so it must keep its share.
            if space.kept[0] < least and (space.kept[0] > 0 or position == last):
                break
            others += fit(objective, space.kept, space.formula) - ant.cost[rule]
            others -= ant.price[rule] if space.kept[0] == 0 else 0.0
            if space.taken[0] >= least:
                change = others + fit(objective, space.taken, space.formula)
        if change < best:
            value = change + violations(objective, ant, position, slot)
            if value < best:
                best, chosen = value, position
    return best, chosen


@kernel
def evaluate(problem: Problem, ant: Ant, slot: int, like: int) -> tuple[float, int]:
    """One evaluation: the best position for a scratch rule's terms, and the change in cost."""
    ant.counters[N_EVALS] += 1
    find_cover(problem, ant, slot)
    sum_overlap(ant, slot, like)
    return best_position(problem, ant, slot)


@kernel
def lift(problem: Problem, ant: Ant, position: int) -> None:
    """Take a rule out of the list and make it the draft."""
    take_out(ant, position)
    sum_overlap(ant, DRAFT, NONE)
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
            ant.cost[rule] = fit(objective, ant.counts[rule], ant.space.formula)


@kernel
def load(problem: Problem, ant: Ant, terms: np.ndarray, lengths: np.ndarray) -> None:
    """Make these rules the ant's list; the default follows them."""
    default = ant.order[0]
    ant.length[default] = 0
    find_cover(problem, ant, default)
    moments, products = ant.counts[default], ant.space.products
    clear(moments)
    for row in span(0, len(products)):
        if has_bit(ant.cover[default], row):  # a resample has only some
            for k in span(0, len(moments)):
                moments[k] += products[row, k]
    ant.cost[default] = fit(problem.objective, ant.counts[default], ant.space.formula)
    ant.counters[N_RULES], ant.counters[N_CONDITIONS] = 1, 0
    for position in range(len(lengths)):
        ant.length[DRAFT] = lengths[position]
        for i in range(lengths[position]):
            copy_term(terms[position, i], ant.terms[DRAFT, i])
        find_cover(problem, ant, DRAFT)
        sum_overlap(ant, DRAFT, NONE)
        insert(problem, ant, position)


def list_cost(objective: Objective, ant: Ant) -> float:
    slots = ant.order[: ant.counters[N_RULES]]
    cost = ant.cost[slots].sum() + ant.price[slots].sum()
    return float(cost + violations(objective, ant, NONE, DRAFT))
