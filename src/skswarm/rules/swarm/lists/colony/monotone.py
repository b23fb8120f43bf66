"""When the order of a list's rules breaks monotonicity or dominance, and what that costs."""

import numpy as np

from skswarm.core.jit.compiling import inline_kernel
from skswarm.rules.constraints import Constraints
from skswarm.rules.index.terms import GROWS, INFEASIBLE, SHRINKS, SOFT_VIOLATION_COST, open_trend
from skswarm.rules.swarm.lists.colony.ant import Ant


def violation_cost(constraints: Constraints) -> float:
    """For each rule that breaks monotonicity; zero without constraints."""
    if not constraints.orders:
        return 0.0
    return INFEASIBLE if constraints.hard else SOFT_VIOLATION_COST


@inline_kernel
def trend_at(ant: Ant, slot: int, position: int, inserted: int) -> int:
    """A rule's trend at a position, and below a scratch rule whose own is ``inserted``."""
    trend, earlier = ant.trend[slot], inserted
    if trend <= GROWS | SHRINKS:
        return trend
    for above in range(position):
        earlier |= ant.trend[ant.order[above]]
    return open_trend(trend, earlier)


@inline_kernel
def trend_in_batch(price_and_trend: np.ndarray, first: int, rule: int) -> int:
    """The same, in a list that starts at ``first``."""
    trend, earlier = int(price_and_trend[rule, 1]), 0
    if trend <= GROWS | SHRINKS:
        return trend
    for above in range(first, rule):
        earlier |= int(price_and_trend[above, 1])
    return open_trend(trend, earlier)


@inline_kernel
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
