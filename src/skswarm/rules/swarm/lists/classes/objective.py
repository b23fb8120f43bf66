"""What a rule list costs, in nats: the labels' code length, its errors and its conditions."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.index.terms import INFEASIBLE
from skswarm.rules.swarm.lists.colony.ant import Limits
from skswarm.rules.swarm.lists.colony.monotone import breaks_order, trend_in_batch

# A lead whose square is within so many variances is put down to luck.
_CHANCE_VARIANCES = 3.0


class Objective(NamedTuple):
    """The objective, for counts of rows of one block or of the whole table."""

    row_weight: np.ndarray  # [class]: the table's weight behind one counted row
    likelihood_weight: np.ndarray  # [class]: what one counted row weighs in the code length
    error_cost: np.ndarray  # [class]: nats for misjudging one counted row
    prior: float  # the Dirichlet prior of each class; they sum to one
    log_gamma_prior: float
    positive_share: float  # the second class's share of the table
    violation_cost: float  # for each rule that breaks monotonicity; zero without constraints
    # A kept rule's probability is set to fit the later ones, which need only leave it its class.
    n_kept: int = 0
    rate_floor: float = 0.0
    rate_ceiling: float = 1.0

    def for_rows_of(self, row_weight: np.ndarray) -> "Objective":
        """The same objective, where a counted row of each class stands for this much weight."""
        scale = row_weight / self.row_weight
        return self._replace(
            row_weight=row_weight,
            likelihood_weight=self.likelihood_weight * scale,
            error_cost=self.error_cost * scale,
        )


@inline_kernel
def log_gamma(x: float) -> float:
    """Stirling's series, to 1e-7. The C library's takes thrice as long, and writes a global."""
    product = 1.0
    while x < 6.0:
        product *= x
        x += 1.0
    inverse = 1.0 / x
    series = inverse * (1 / 12 - inverse * inverse * (1 / 360))
    result = (x - 0.5) * math.log(x) - x + 0.9189385332046727 + series
    return result if product == 1.0 else result - math.log(product)


@inline_kernel
def rule_cost(objective: Objective, counts: np.ndarray) -> float:
    """The Dirichlet-multinomial code length of one rule's labels, and the cost of its errors."""
    total = code = errors = saved = runner_up = 0.0
    first = second = signed(0)
    for k in range(len(counts)):
        if counts[k] > 0:
            n_rows = counts[k] * objective.likelihood_weight[k]
            total += n_rows
            code += objective.log_gamma_prior - log_gamma(n_rows + objective.prior)
            error = counts[k] * objective.error_cost[k]
            errors += error
            if error > saved:
                saved, runner_up, first, second = error, saved, k, first
            elif error > runner_up:
                runner_up, second = error, k
    if total == 0:
        return 0.0
    if runner_up > 0:
        saved -= _chance_saving(objective, counts, first, second, saved - runner_up)
    return code + log_gamma(total + 1.0) + errors - saved


@inline_kernel
def _chance_saving(
    objective: Objective, counts: np.ndarray, first: int, second: int, lead: float
) -> float:
    """The saving that is not credited, because the first class may lead the second by luck.

    The lead is shrunk by the non-negative garrote. Otherwise chopping up rows of even classes
    would always pay, for luck grows with the root of their number and prices do not.
    """
    weight, error_cost = objective.likelihood_weight, objective.error_cost
    ahead, behind = counts[first] * weight[first], counts[second] * weight[second]
    swing = error_cost[first] / weight[first] + error_cost[second] / weight[second]
    chance = _CHANCE_VARIANCES * swing**2 * ahead * behind / (ahead + behind)
    return (lead if lead**2 <= chance else chance / lead) / 2


@inline_kernel
def rule_size(objective: Objective, counts: np.ndarray) -> float:
    size = 0.0
    for k in range(len(counts)):
        size += counts[k] * objective.row_weight[k]
    return size


@inline_kernel
def positive_rate(objective: Objective, negatives: float, positives: float) -> float:
    """The probability of the second class, as the fitted rule will state it."""
    negatives, positives = negatives * objective.row_weight[0], positives * objective.row_weight[1]
    return (positives + objective.positive_share) / (negatives + positives + 1)


@inline_kernel
def breaks_bounds(objective: Objective, lowest: float, highest: float) -> bool:
    return lowest < objective.rate_floor or highest > objective.rate_ceiling


@kernel
def list_costs(
    objective: Objective,
    limits: Limits,
    list_starts: np.ndarray,
    counts: np.ndarray,
    price_and_trend: np.ndarray,
    costs: np.ndarray,
) -> None:
    for index in range(len(list_starts) - 1):
        first, default = list_starts[index], list_starts[index + 1] - 1
        total, lowest, highest = 0.0, np.inf, -np.inf
        for rule in range(default, first - 1, -1):
            total += rule_cost(objective, counts[rule]) + price_and_trend[rule, 0]
            small = rule_size(objective, counts[rule]) < limits.min_samples_rule
            total += INFEASIBLE * (small and first + limits.n_fixed <= rule < default)
            if objective.violation_cost and rule >= first + objective.n_kept:
                rate = positive_rate(objective, counts[rule, 0], counts[rule, 1])
                broken = breaks_order(
                    trend_in_batch(price_and_trend, first, rule), rate, lowest, highest
                )
                total += broken * objective.violation_cost
                lowest, highest = min(lowest, rate), max(highest, rate)
        costs[index] = total + breaks_bounds(objective, lowest, highest) * objective.violation_cost
