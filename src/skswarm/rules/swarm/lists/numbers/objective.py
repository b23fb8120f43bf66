"""What a rule costs, in nats, from the moments of its rows: its errors and its formula's terms.

A row's fields are a one, the formula's candidate columns and the target, all standardised. Moments
are the summed products of each two fields: the upper triangle of a Gram matrix, row by row.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.index.terms import INFEASIBLE
from skswarm.rules.swarm.lists.colony.ant import Limits
from skswarm.rules.swarm.lists.colony.monotone import breaks_order, trend_in_batch

# Selection ends after so many terms in a row that did not pay. Some pay only in pairs.
_MAX_SETBACKS = 2
# A field adds nothing if less than this share of it is new: the rest may be rounding.
_DEPENDENT = 1e-6


class Objective(NamedTuple):
    """The objective, for moments of the rows of a sample or of the whole table."""

    row_weight: float  # the table's weight behind one counted row
    likelihood_weight: float  # the independent rows that one counted row is worth
    noise: float  # the variance that no rule explains
    ridge: np.ndarray  # [field]: the precision of each coefficient's prior
    # Nats for choosing a rule's rows, and for each term, times its own variance over `noise`.
    rule_optimism: float
    term_optimism: float
    term_price: np.ndarray  # [field]; that of the one is not paid
    max_terms: int
    signs: np.ndarray  # [field]: -1, 0 or 1
    violation_cost: float  # for each rule or term that breaks monotonicity
    n_kept: int
    floor: float  # kept rules may leave later constants only this range
    ceiling: float

    def for_rows_of(self, row_weight: float) -> "Objective":
        """The same objective, where a counted row stands for this much weight."""
        likelihood_weight = self.likelihood_weight * row_weight / self.row_weight
        return self._replace(row_weight=row_weight, likelihood_weight=likelihood_weight)

    def on_fields(self, fields: list[int]) -> "Objective":
        """The same objective, where formulas can use only these fields. The first is the one."""
        return self._replace(
            ridge=self.ridge[fields], term_price=self.term_price[fields], signs=self.signs[fields]
        )


class Formula(NamedTuple):
    """The working space of ``fit``, which leaves in it the fields that it chose."""

    fields: np.ndarray  # [step]
    size: np.ndarray  # [1]: the number of those, with the intercept
    factor: np.ndarray  # [step, field]: the Cholesky factor, with the target last
    variance: np.ndarray  # [field]: what the chosen fields leave of each
    covariance: np.ndarray  # [field]: and of its product with the target
    coefficients: np.ndarray  # [field], after `solve`

    @staticmethod
    def of(objective: Objective) -> "Formula":
        n = len(objective.signs)
        steps = np.zeros(n, np.int64), np.zeros(1, np.int64), np.zeros((n, n + 1))
        return Formula(*steps, np.zeros(n), np.zeros(n), np.zeros(n))


def n_moments(objective: Objective) -> int:
    n_fields = len(objective.signs) + 1
    return n_fields * (n_fields + 1) // 2


@cache
def upper_triangle(n_fields: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(n_fields)


def gram_matrix(moments: np.ndarray) -> np.ndarray:
    n_fields = int((2 * len(moments)) ** 0.5)
    gram, upper = np.zeros((n_fields, n_fields)), upper_triangle(n_fields)
    gram[upper] = gram.T[upper] = moments
    return gram


@inline_kernel
def _moment(moments: np.ndarray, target: int, one: int, other: int) -> float:
    low, high = min(one, other), max(one, other)
    return moments[np.uint64(low * target - (low * (low - 1) >> 1) + high)]


@inline_kernel
def level(objective: Objective, count: float, total: float) -> float:
    """The constant for rows of this count and total: their mean, shrunk towards the table's."""
    mean = total / (count + objective.ridge[0] * objective.noise / objective.likelihood_weight)
    return min(max(mean, objective.floor), objective.ceiling)


@kernel
def solve(objective: Objective, formula: Formula, size: int) -> int:
    """The coefficients of the first chosen fields. Returns how many have a forbidden sign."""
    coefficients, n_wrong = formula.coefficients, 0
    for field in range(len(coefficients)):
        coefficients[field] = 0
    for step in range(size - 1, -1, -1):
        field, factor = formula.fields[step], formula.factor[step]
        rest = factor[len(coefficients)]
        for later in range(step + 1, size):
            rest -= factor[formula.fields[later]] * coefficients[formula.fields[later]]
        coefficients[field] = rest / factor[field]
        n_wrong += coefficients[field] * objective.signs[field] < 0
    return n_wrong


@kernel
def fit(objective: Objective, moments: np.ndarray, formula: Formula) -> float:
    """Choose a ridge regression's terms by forward selection, and return the rule's cost."""
    variance, covariance, target = formula.variance, formula.covariance, len(objective.signs)
    count, per_nat = (
        moments[0] * objective.likelihood_weight,
        2 * objective.noise / objective.likelihood_weight,
    )
    formula.size[0] = 0
    if count < 1e-9:
        return 0.0
    for field in range(target):
        variance[field] = _moment(moments, target, field, field)
        variance[field] += objective.ridge[field] * per_nat / 2
        covariance[field] = _moment(moments, target, field, target)
    squares = moments[len(moments) - 1]
    if target == 1:  # a constant may be kept from its best value
        held_back = level(objective, moments[0], moments[1]) - moments[1] / variance[0]
        squares += variance[0] * held_back**2

    best, size, n_wrong, chosen, price = np.inf, signed(0), 0, signed(0), 0.0
    while chosen >= 0:
        factor, root = formula.factor[size], np.sqrt(variance[chosen])
        formula.fields[size], factor[chosen] = chosen, root
        factor[target] = covariance[chosen] / root
        gain, variance[chosen] = factor[target] ** 2, 0.0
        wrong = solve(objective, formula, size + 1) if objective.violation_cost else 0
        if wrong <= n_wrong or gain / per_nat > (wrong - n_wrong) * objective.violation_cost:
            squares, size, n_wrong = max(0.0, squares - gain), size + 1, wrong
            optimism = objective.rule_optimism + (size - 1) * objective.term_optimism
            cost = squares / per_nat * (1 + 2 * optimism / max(count - size, 1.0))
            price += objective.term_price[chosen] if chosen else 0.0
            cost += price + n_wrong * objective.violation_cost
            if cost < best:
                best, formula.size[0] = cost, size
            if size > min(objective.max_terms, count / 2 - 1):
                break
            if size - formula.size[0] >= _MAX_SETBACKS:
                break
            for field in range(1, target):
                if variance[field] > 0:
                    shared = _moment(moments, target, chosen, field)
                    for step in range(size - 1):
                        shared -= formula.factor[step, chosen] * formula.factor[step, field]
                    factor[field] = shared / root
                    variance[field] -= factor[field] ** 2
                    covariance[field] -= factor[field] * factor[target]
        chosen, most = signed(-1), -np.inf
        for field in range(1, target):
            if variance[field] > _DEPENDENT * _moment(moments, target, field, field):
                gain = covariance[field] ** 2 / variance[field]
                gain -= per_nat * objective.term_price[field]
                if gain > most:
                    chosen, most = field, gain
    return best


@inline_kernel
def fit_coefficients(objective: Objective, moments: np.ndarray, formula: Formula) -> None:
    fit(objective, moments, formula)
    solve(objective, formula, formula.size[0])


@kernel
def list_costs(
    objective: Objective,
    limits: Limits,
    list_starts: np.ndarray,
    moments: np.ndarray,
    price_and_trend: np.ndarray,
    space: Formula,
    costs: np.ndarray,
) -> None:
    for index in range(len(list_starts) - 1):
        first, default = list_starts[index], list_starts[index + 1] - 1
        costs[index], lowest, highest = 0.0, np.inf, -np.inf
        for rule in range(default, first + limits.n_fixed - 1, -1):
            count, total = moments[rule, 0], moments[rule, len(objective.signs)]
            costs[index] += fit(objective, moments[rule], space) + price_and_trend[rule, 0]
            costs[index] += INFEASIBLE * (count < limits.min_samples_rule)
            value = level(objective, count, total)
            broken = breaks_order(
                trend_in_batch(price_and_trend, first, rule), value, lowest, highest
            )
            costs[index] += broken * objective.violation_cost
            lowest, highest = min(lowest, value), max(highest, value)
