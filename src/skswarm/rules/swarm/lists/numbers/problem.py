"""The scale of the objective for numbers."""

import math
from collections.abc import Sequence

import numpy as np

from skswarm.core.data.table import Column
from skswarm.rules.swarm.lists.classes.objective import INFEASIBLE
from skswarm.rules.swarm.lists.colony.problem import SOFT_VIOLATION_COST
from skswarm.rules.swarm.lists.numbers.constraints import RegressionConstraints
from skswarm.rules.swarm.lists.numbers.objective import Objective
from skswarm.rules.swarm.lists.numbers.scales import Scales

# An evaluation's work grows with the square of the columns that formulas may use.
MAX_FORMULA_COLUMNS = 16
# The precisions of the priors, in standard units.
_INTERCEPT_RIDGE, _TERM_RIDGE = 0.4, 4.0
# Luck buys more where the target varies more, so a rule pays these nats by its own variance.
_RULE_OPTIMISM, _TERM_OPTIMISM = 7.0, 2.0


def table_objective(
    constraints: RegressionConstraints,
    numeric: Sequence[Column],
    scales: Scales,
    reliability: float,
    max_terms: int,
) -> Objective:
    """The objective for the table's weighted moments, before the noise is known."""
    violation_cost = INFEASIBLE if constraints.hard else SOFT_VIOLATION_COST
    room = np.array(constraints.later_range(constraints.n_kept))
    floor, ceiling = ((room - scales.centre[-1]) / scales.spread[-1]).tolist()
    return Objective(
        row_weight=1.0,
        evidence=float(reliability),
        noise=1.0,
        ridge=np.array([_INTERCEPT_RIDGE, *[_TERM_RIDGE] * len(numeric)]),
        rule_optimism=_RULE_OPTIMISM,
        term_optimism=_TERM_OPTIMISM,
        term_price=math.log(2 + len(numeric)),
        max_terms=int(min(max_terms, len(numeric), MAX_FORMULA_COLUMNS)),
        signs=np.array([0, *(constraints.monotone.get(column.name, 0) for column in numeric)]),
        violation_cost=violation_cost if constraints.monotone else 0.0,
        n_kept=constraints.n_kept,
        floor=floor,
        ceiling=ceiling,
    )
