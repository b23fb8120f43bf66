"""What a rule list costs, in nats: the labels' code length, its errors and its conditions."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, inner_inline_kernel
from skswarm.rules.index.terms import GROWS, SHRINKS

INFEASIBLE = 1e9
# A lead whose square is within so many variances is put down to luck.
_LUCK = 3.0


class Objective(NamedTuple):
    """The objective, for counts of rows of one block or of the whole table."""

    row_weight: np.ndarray  # [class]: the table's weight behind one counted row
    evidence: np.ndarray  # [class]: what one counted row weighs in the code length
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
            evidence=self.evidence * scale,
            error_cost=self.error_cost * scale,
        )


class Limits(NamedTuple):
    max_rules: int  # with the default
    max_conditions: int
    max_rule_length: int
    min_samples_rule: float
    n_fixed: int  # rules at the top of the list that the search leaves alone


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


@inner_inline_kernel
def rule_cost(objective: Objective, counts: np.ndarray) -> float:
    """The Dirichlet-multinomial code length of one rule's labels, and the cost of its errors."""
    total = code = at_stake = saved = runner_up = 0.0
    first = second = signed(0)
    for k in range(len(counts)):
        if counts[k] > 0:
            evidence = counts[k] * objective.evidence[k]
            total += evidence
            code += objective.log_gamma_prior - log_gamma(evidence + objective.prior)
            stake = counts[k] * objective.error_cost[k]
            at_stake += stake
            if stake > saved:
                saved, runner_up, first, second = stake, saved, k, first
            elif stake > runner_up:
                runner_up, second = stake, k
    if total == 0:
        return 0.0
    if runner_up > 0:
        saved -= _doubt(objective, counts, first, second, saved - runner_up)
    return code + log_gamma(total + 1.0) + at_stake - saved


@inner_inline_kernel
def _doubt(objective: Objective, counts: np.ndarray, first: int, second: int, lead: float) -> float:
    """The saving that is not credited, because the first class may lead the second by luck.

    The lead is shrunk by the non-negative garrote. Otherwise chopping up rows of even classes
    would always pay, for luck grows with the root of their number and prices do not.
    """
    evidence, error_cost = objective.evidence, objective.error_cost
    ahead, behind = counts[first] * evidence[first], counts[second] * evidence[second]
    swing = error_cost[first] / evidence[first] + error_cost[second] / evidence[second]
    luck = _LUCK * swing**2 * ahead * behind / (ahead + behind)
    return (lead if lead**2 <= luck else luck / lead) / 2


@inner_inline_kernel
def rule_size(objective: Objective, counts: np.ndarray) -> float:
    size = 0.0
    for k in range(len(counts)):
        size += counts[k] * objective.row_weight[k]
    return size


@inner_inline_kernel
def positive_rate(objective: Objective, negatives: float, positives: float) -> float:
    """The probability of the second class, as the fitted rule will state it."""
    negatives, positives = negatives * objective.row_weight[0], positives * objective.row_weight[1]
    return (positives + objective.positive_share) / (negatives + positives + 1)


@inner_inline_kernel
def breaks_bounds(objective: Objective, lowest: float, highest: float) -> bool:
    return lowest < objective.rate_floor or highest > objective.rate_ceiling


@inner_inline_kernel
def breaks_order(trend: int, rate: float, lowest_later: float, highest_later: float) -> bool:
    """Whether a row could gain or lose this rule, and so move against a monotone constraint.

    A row that enters a rule leaves a later one, and the other way round. A rule whose cover grows
    must therefore be at least as high as all later ones, and one whose cover shrinks as low.
    """
    return (
        trend == GROWS | SHRINKS
        or (trend == GROWS and rate < highest_later)
        or (trend == SHRINKS and rate > lowest_later)
    )
