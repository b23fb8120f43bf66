"""Stopping when few rows are left."""

from dataclasses import dataclass
from numbers import Real

from skswarm.core.parameters import Allowed, check_parameters
from skswarm.rules.base import as_rows
from skswarm.rules.parts.protocol import StoppingRule
from skswarm.rules.parts.run import Run

ROWS_OR_SHARE = Allowed(
    "a number of rows, or a share below 1", lambda v: isinstance(v, Real) and 0 <= float(v) < 1e300
)


@dataclass(frozen=True)
class Uncovered(StoppingRule):
    """Stop once no more than ``most`` rows are uncovered; below one, it is a share of them."""

    most: float = 10

    def __post_init__(self) -> None:
        check_parameters(self, {"most": ROWS_OR_SHARE})

    def max_uncovered(self, run: Run, size: float) -> float:
        return as_rows(self.most, size)
