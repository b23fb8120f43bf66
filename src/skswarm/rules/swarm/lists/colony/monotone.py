"""When the order of a list's rules breaks a monotone constraint, and what that costs."""

from skswarm.core.jit.compiling import inline_kernel
from skswarm.rules.constraints import Constraints
from skswarm.rules.index.terms import GROWS, SHRINKS

# In nats. No list can pay the first; the second is what strong evidence outweighs.
INFEASIBLE, _SOFT_VIOLATION_COST = 1e9, 30.0


def violation_cost(constraints: Constraints) -> float:
    """For each rule that breaks monotonicity; zero without constraints."""
    if not constraints.monotone:
        return 0.0
    return INFEASIBLE if constraints.hard else _SOFT_VIOLATION_COST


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
