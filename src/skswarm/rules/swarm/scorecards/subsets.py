"""An ant's search for a subset of the pool, on Newton's approximation of the loss.

It reads no row. Adding or dropping a term is one step of the sweep operator (Goodnight 1979), after
which the gain of every addition, removal and swap is known.
"""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.core.jit.threads import stop_if_cancelled

NONE = -1
SIZE, N_CONDITIONS, N_COLUMNS, N_EVALS = range(4)
_LEAST_GAIN = 1e-3  # nats
# A step drops about so many related terms, in so many draws, and takes up to so many others.
_MEAN_DROPPED, _DRAWS_TO_DROP, _MAX_FORCED = 4, 16, 3
# Far more than a descent takes. Without a limit, rounding errors could keep it in a circle.
_MAX_MOVES_PER_TERM = 10
# A kernel call takes the steps that have so many projections in all, so that Ctrl-C is felt.
_PROJECTIONS_PER_CALL = 2**22


class Pool(NamedTuple):
    """Candidate terms. A subset costs its prices, less ``moments' gram⁻¹ moments / 2``."""

    gram: np.ndarray  # [output, term, term], with the ridge and without the intercept
    moments: np.ndarray  # [output, term]
    prices: np.ndarray  # [term]
    n_conditions: np.ndarray  # [term]
    columns: np.ndarray  # [term, condition]: its distinct columns, and then NONE
    signs: np.ndarray  # [term]: the sign that a monotone constraint asks of its weight, or 0
    pheromone: np.ndarray  # [term]
    conflicts: np.ndarray  # [term, term]: whether the two may not share a subset
    # A term must differ from the others by this much, or two would single out a few rows.
    least_variance: float
    column_prices: np.ndarray  # [number of columns in use]
    violation_cost: float
    n_kept: int  # the first terms, which every subset has
    max_conditions: int


class Subset(NamedTuple):
    """A subset with its least-squares fit. Each of its terms has a slot."""

    terms: np.ndarray  # [slot]
    is_member: np.ndarray  # [term]
    n_conflicts: np.ndarray  # [term], with members
    uses: np.ndarray  # [column]
    counts: np.ndarray  # SIZE, N_CONDITIONS, N_COLUMNS, N_EVALS
    cost: np.ndarray  # [1], without the columns' price and any violations
    weights: np.ndarray  # [output, slot]
    inverse: np.ndarray  # [output, slot, slot]
    projections: np.ndarray  # [output, slot, term]: each term regressed on the members
    variances: np.ndarray  # [output, term]: what they leave of it
    gradients: np.ndarray  # [output, term]
    gains: np.ndarray  # [term], working space
    is_tabu: np.ndarray  # [term]

    @staticmethod
    def empty(pool: Pool, max_terms: int) -> "Subset":
        n_outputs, n_terms = pool.moments.shape
        n_slots = min(max_terms, n_terms)
        return Subset(
            np.zeros(n_slots, np.int64),
            np.zeros(n_terms, bool),
            np.zeros(n_terms, np.int64),
            np.zeros(len(pool.column_prices), np.int64),
            np.zeros(4, np.int64),
            np.zeros(1),
            np.empty((n_outputs, n_slots)),
            np.empty((n_outputs, n_slots, n_slots)),
            np.empty((n_outputs, n_slots, n_terms)),
            pool.gram.diagonal(axis1=1, axis2=2).copy(),
            pool.moments.copy(),
            np.empty(n_terms),
            np.zeros(n_terms, bool),
        )


def walk(pool: Pool, subset: Subset, best: np.ndarray, n_steps: int, stream: np.ndarray) -> float:
    """Improve the subset that ``best`` marks, in place, and return its cost.

    After local search, each step drops a few terms, takes a few by their pheromone and their
    gain, and searches locally again.
    """
    lowest, stride = np.inf, max(1, _PROJECTIONS_PER_CALL // subset.projections.size)
    for first in range(0, n_steps + 1, stride):
        stop_if_cancelled()
        lowest = _steps(pool, subset, best, lowest, first, min(first + stride, n_steps + 1), stream)
    return lowest


@kernel
def _steps(
    pool: Pool,
    subset: Subset,
    best: np.ndarray,
    lowest: float,
    first: int,
    stop: int,
    stream: np.ndarray,
) -> float:
    for step in range(first, stop):
        for slot in range(subset.counts[SIZE] - 1, -1, -1):
            if not best[subset.terms[slot]]:
                _drop(pool, subset, slot)
        for term in range(len(best)):
            subset.is_tabu[term] = False
            if best[term] and not subset.is_member[term]:
                _add(pool, subset, term)
        if step:
            _perturb(pool, subset, stream)
            _descend(pool, subset)
            for term in range(len(best)):
                subset.is_tabu[term] = False
        _descend(pool, subset)
        cost = _cost(pool, subset)
        if cost < lowest - _LEAST_GAIN:
            lowest = cost
            for term in range(len(best)):
                best[term] = subset.is_member[term]
    return lowest


@kernel
def _perturb(pool: Pool, subset: Subset, stream: np.ndarray) -> None:
    # Terms that share a column are dropped together, as they can only be replaced together.
    column = NONE
    for _ in range(_DRAWS_TO_DROP if subset.counts[SIZE] > pool.n_kept else 0):
        slot = randint(stream, subset.counts[SIZE])
        term, is_related = subset.terms[slot], column == NONE
        for own in pool.columns[term]:
            is_related |= own == column
        if term >= pool.n_kept and is_related:
            if column == NONE:
                column = pool.columns[term, randint(stream, pool.columns.shape[1])]
                column = pool.columns[term, 0] if column == NONE else column
            subset.is_tabu[term] = True
            _drop(pool, subset, slot)
            if subset.counts[SIZE] == 0 or uniform(stream) * _MEAN_DROPPED < 1:
                break
    for _ in range(randint(stream, signed(_MAX_FORCED + 1))):
        _fill_gains(pool, subset, signed(NONE))
        chosen, total = NONE, 0.0
        for term in range(len(subset.gains)):
            if _fits(pool, subset, signed(NONE), term):
                appeal = pool.pheromone[term] * (subset.gains[term] / pool.prices[term]) ** 2
                total += appeal
                if uniform(stream) * total < appeal:
                    chosen = term
        if chosen != NONE:
            subset.is_tabu[chosen] = True
            _add(pool, subset, chosen)


@kernel
def _descend(pool: Pool, subset: Subset) -> None:
    """Make the best addition, removal or swap, while one pays. Tabu terms stay as they are."""
    for _ in range(_MAX_MOVES_PER_TERM * len(subset.gains)):
        most, leaving, entering = _LEAST_GAIN, NONE, NONE
        for slot in range(NONE, subset.counts[SIZE]):
            saved = 0.0
            if slot != NONE:
                member = subset.terms[slot]
                if member < pool.n_kept or subset.is_tabu[member]:
                    continue
                saved = pool.prices[member] + _violation(pool, subset, slot)
                for k in range(len(subset.weights)):
                    saved -= subset.weights[k, slot] ** 2 / (2 * subset.inverse[k, slot, slot])
                saved += _count_uses(pool, subset, member, signed(-1))
                if saved > most:
                    most, leaving, entering = saved, slot, NONE
            _fill_gains(pool, subset, slot)
            for term in range(len(subset.gains)):
                gain = saved + subset.gains[term] - pool.prices[term]
                if gain > most and _fits(pool, subset, slot, term):
                    gain += _count_uses(pool, subset, term, signed(1))
                    _count_uses(pool, subset, term, signed(-1))
                    if gain > most:
                        most, leaving, entering = gain, slot, term
            if slot != NONE:
                _count_uses(pool, subset, subset.terms[slot], signed(1))
        subset.counts[N_EVALS] += 1
        if leaving == NONE and entering == NONE:
            return
        before, left = _cost(pool, subset), subset.terms[leaving]
        if leaving != NONE:
            _drop(pool, subset, leaving)
        if entering != NONE:
            _add(pool, subset, entering)
        if not _cost(pool, subset) < before - _LEAST_GAIN / 2:  # a weight has the wrong sign now
            subset.is_tabu[left if entering == NONE else entering] = True
            if entering != NONE:
                _drop(pool, subset, subset.counts[SIZE] - 1)
            if leaving != NONE:
                _add(pool, subset, left)


@kernel
def _fill_gains(pool: Pool, subset: Subset, slot: int) -> None:
    """What each term would gain, once the term in ``slot`` has gone."""
    gains = subset.gains
    for term in span(0, len(gains)):
        gains[term] = 0.0
    for k in range(len(subset.weights)):
        variances, gradients = subset.variances[k], subset.gradients[k]
        if slot == NONE:
            for term in span(0, len(gains)):
                gains[term] += _gain(pool, gradients[term], variances[term])
            continue
        shared, pivot = subset.projections[k, slot], 1 / subset.inverse[k, slot, slot]
        weight = subset.weights[k, slot] * pivot
        for term in span(0, len(gains)):
            variance = variances[term] + shared[term] ** 2 * pivot
            gains[term] += _gain(pool, gradients[term] + shared[term] * weight, variance)


@inline_kernel
def _gain(pool: Pool, gradient: float, variance: float) -> float:
    return gradient**2 / (2 * variance) if variance > pool.least_variance / 2 + 1e-9 else 0.0


@inline_kernel
def _fits(pool: Pool, subset: Subset, slot: int, term: int) -> bool:
    n_conditions = subset.counts[N_CONDITIONS] + pool.n_conditions[term]
    n_conflicts = subset.n_conflicts[term]
    if slot != NONE:
        n_conditions -= pool.n_conditions[subset.terms[slot]]
        n_conflicts -= pool.conflicts[subset.terms[slot], term]
    has_room = slot != NONE or subset.counts[SIZE] < len(subset.terms)
    is_free = not (subset.is_member[term] or subset.is_tabu[term] or n_conflicts)
    return has_room and is_free and n_conditions <= pool.max_conditions


@inline_kernel
def _violation(pool: Pool, subset: Subset, slot: int) -> float:
    return pool.violation_cost * (pool.signs[subset.terms[slot]] * subset.weights[0, slot] < 0)


@kernel
def _cost(pool: Pool, subset: Subset) -> float:
    cost = subset.cost[0] + pool.column_prices[subset.counts[N_COLUMNS]]
    for slot in range(subset.counts[SIZE]):
        cost += _violation(pool, subset, slot)
    return cost


@kernel
def _count_uses(pool: Pool, subset: Subset, term: int, change: int) -> float:
    """Count a term's columns in or out, and return what that saves."""
    before = pool.column_prices[subset.counts[N_COLUMNS]]
    for column in pool.columns[term]:
        if column != NONE:
            subset.counts[N_COLUMNS] -= subset.uses[column] > 0
            subset.uses[column] += change
            subset.counts[N_COLUMNS] += subset.uses[column] > 0
    return before - pool.column_prices[subset.counts[N_COLUMNS]]


@inline_kernel
def _subtract(row: np.ndarray, factor: float, other: np.ndarray) -> None:
    for i in span(0, len(row)):
        row[i] -= factor * other[i]


@kernel
def _add(pool: Pool, subset: Subset, term: int) -> None:
    size = subset.counts[SIZE]
    for k in range(len(subset.weights)):
        projections, inverse = subset.projections[k], subset.inverse[k]
        new = projections[size]
        variance, gradient = subset.variances[k, term], subset.gradients[k, term]
        for other in span(0, len(new)):
            new[other] = pool.gram[k, term, other] / variance
        for slot in range(size):
            _subtract(new, pool.gram[k, term, subset.terms[slot]] / variance, projections[slot])
            inverse[size, slot] = inverse[slot, size] = -projections[slot, term] / variance
        for slot in range(size):
            shared = projections[slot, term]
            _subtract(inverse[slot, :size], shared, inverse[size])
            _subtract(projections[slot], shared, new)
            subset.weights[k, slot] -= shared * gradient / variance
        inverse[size, size], subset.weights[k, size] = 1 / variance, gradient / variance
        for other in span(0, len(new)):
            subset.variances[k, other] -= variance * new[other] ** 2
        _subtract(subset.gradients[k], gradient, new)
        subset.cost[0] -= gradient**2 / (2 * variance)
    subset.terms[size] = term
    _note(pool, subset, term, signed(1))


@kernel
def _drop(pool: Pool, subset: Subset, slot: int) -> None:
    last, term = subset.counts[SIZE] - 1, subset.terms[slot]
    for k in range(len(subset.weights)):
        projections, inverse = subset.projections[k], subset.inverse[k]
        old = projections[slot]
        pivot, weight = inverse[slot, slot], subset.weights[k, slot]
        for other in span(0, len(old)):
            subset.variances[k, other] += old[other] ** 2 / pivot
        _subtract(subset.gradients[k], -weight / pivot, old)
        subset.cost[0] += weight**2 / (2 * pivot)
        for other in range(last + 1):
            if other != slot:
                shared = inverse[other, slot] / pivot
                _subtract(inverse[other, : last + 1], shared, inverse[slot])
                _subtract(projections[other], shared, old)
                subset.weights[k, other] -= shared * weight
        # The last member takes the free slot.
        for other in span(0, len(old)):
            old[other] = projections[last, other]
        for other in range(last + 1):
            inverse[slot, other] = inverse[last, other]
        for other in range(last + 1):
            inverse[other, slot] = inverse[other, last]
        subset.weights[k, slot] = subset.weights[k, last]
    subset.terms[slot] = subset.terms[last]
    _note(pool, subset, term, signed(-1))


@inline_kernel
def _note(pool: Pool, subset: Subset, term: int, change: int) -> None:
    subset.is_member[term] = change > 0
    for other in span(0, len(subset.n_conflicts)):
        subset.n_conflicts[other] += change * pool.conflicts[term, other]
    subset.counts[SIZE] += change
    subset.counts[N_CONDITIONS] += change * pool.n_conditions[term]
    subset.cost[0] += change * pool.prices[term]
    _count_uses(pool, subset, term, change)
