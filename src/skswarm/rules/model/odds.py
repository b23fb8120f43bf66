"""From a scorecard's totals to probabilities, and to the cut-offs that costs ask for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skswarm.rules.model.consequents import finite


class Cutoff(NamedTuple):
    """The class that the points count for is predicted above ``total``, or also at it."""

    total: float
    inclusive: bool

    @property
    def operator(self) -> str:
        return ">=" if self.inclusive else ">"


@dataclass(frozen=True)
class Odds:
    """What a total says of the classes.

    Of two classes, that at the position ``label`` has the odds
    ``base_odds * 2 ** ((total - base_score) / points_to_double)``. Without a label, each class has
    a total, and a lead of ``points_to_double`` doubles its odds against another.
    """

    points_to_double: float
    label: int | None
    base_score: float = 0.0
    base_odds: float = 1.0

    def __post_init__(self) -> None:
        for name in ("points_to_double", "base_score", "base_odds"):
            vars(self)[name] = finite(getattr(self, name))
        if not (self.points_to_double > 0 and self.base_odds > 0):
            raise ValueError("The odds, and the points that double them, must be above zero.")
        if self.label not in (None, 0, 1):
            raise ValueError(f"The points count for class 0 or 1, not for class {self.label}.")
        if self.label is not None:
            vars(self)["label"] = int(self.label)
        elif (self.base_score, self.base_odds) != (0, 1):
            raise ValueError("A base score and base odds need two classes and one total.")
        if not (math.isfinite(self.nats_per_point) and math.isfinite(self.even)):
            raise ValueError("The points that double the odds are too few or too many.")

    @property
    def nats_per_point(self) -> float:
        return math.log(2) / self.points_to_double

    @property
    def even(self) -> float:
        """The total at which two classes are equally likely."""
        return self.base_score - self.points_to_double * math.log2(self.base_odds)

    def probabilities(self, totals: np.ndarray) -> np.ndarray:
        """Rows by classes, from totals by rows."""
        if self.label is not None:
            pair = [np.full(totals.shape[1], self.even), totals[0]]
            totals = np.array(pair if self.label else pair[::-1])
        with np.errstate(over="ignore", under="ignore"):
            shares = np.exp((totals - totals.max(axis=0)) * self.nats_per_point)
            shares /= shares.sum(axis=0)
        # A lead too small to survive the exponential must still show in the probabilities.
        leaders = totals.argmax(axis=0)
        rows = np.flatnonzero(shares.argmax(axis=0) != leaders)
        shares[leaders[rows], rows] = np.nextafter(shares[:, rows].max(axis=0), 1)
        return np.ascontiguousarray(shares.T)

    def cutoff(self, costs: Sequence[float], whole: bool) -> Cutoff:
        """Where two classes cost the same, as a short number. A tie goes to the first class.

        It is rounded to the side on which every total as short, or ``whole``, is decided rightly.
        """
        assert self.label is not None
        doublings = math.log2(costs[1 - self.label]) - math.log2(costs[self.label])
        scale = 1 if whole else 10**self._decimals
        exact = round((self.even + self.points_to_double * doublings) * scale, 9)
        return Cutoff((math.floor if self.label else math.ceil)(exact) / scale, not self.label)

    def offsets(self, costs: Sequence[float]) -> tuple[float, ...]:
        """What to add to each class's total, so that the highest is the cheapest to predict."""
        doublings = (math.log2(cost) - math.log2(min(costs)) for cost in costs)
        return tuple(round(self.points_to_double * n, self._decimals) for n in doublings)

    def round_totals(self, low: float, high: float) -> np.ndarray:
        """Up to a dozen round totals within the bounds, where the odds are not extreme."""
        reach = 10 * self.points_to_double  # a chance of 0.1%
        if low < self.even + reach and self.even - reach < high:
            low, high = max(low, self.even - reach), min(high, self.even + reach)
        if high - low < 1e-6 * max(1, abs(low)):
            return np.array([low])
        power = math.floor(math.log10((high - low) / 10))
        digits = (1, 2, 2.5, 5, 10) if power > 0 else (1, 2, 5, 10)
        digit = next(d for d in digits if (high - low) / (d * 10.0**power) <= 11)
        if power < 0 and high - low >= 1:  # points are mostly whole
            digit, power = 1, 0
        step = digit * 10.0**power
        multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
        return np.array([float(f"{n * digit}e{power}") for n in multiples])

    @property
    def _decimals(self) -> int:
        """So many that the last one moves the odds by under 1%."""
        return max(0, 2 - math.floor(math.log10(self.points_to_double)))
