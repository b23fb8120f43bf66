"""Measures of a regression, from sums that add up or, with an interval, from single rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import stdtrit

from skswarm.evaluation.dependence import design_effect
from skswarm.evaluation.measures import Rate
from skswarm.evaluation.sample import ValueSample
from skswarm.rules.model.base import SingleWinner

# The jackknife already overstates one row that outweighs all others.
_FEWEST_DEGREES = 3
# A factor of a thousand says that nothing is known, and still prints shortly.
_FARTHEST_REACH = np.log(1000)


class Errors:
    """The measures that sums give, in a size that does not grow with the rows."""

    def __init__(self, sums: np.ndarray) -> None:
        """The rows, their weight, and the weighted terms of ``Residuals.sums``."""
        self.sums = sums

    def __add__(self, other: Any) -> "Errors":
        return Errors(self.sums + other.sums)

    @property
    def n_rows(self) -> int:
        return round(self.sums[0])

    @property
    def rmse(self) -> float:
        return self._means[0] ** 0.5

    @property
    def mae(self) -> float:
        return self._means[1]

    @property
    def baseline_rmse(self) -> float:
        return self._means[2] ** 0.5

    @property
    def baseline_mae(self) -> float:
        return self._means[3]

    @property
    def r2(self) -> Rate | float | None:
        """None if the rows have one value."""
        square, _, plain_square, _, offset = self._means
        variance = plain_square - offset**2
        return 1 - square / variance if variance > 1e-12 * plain_square else None

    @property
    def _means(self) -> list[float]:
        return (self.sums[2:] / self.sums[1]).tolist()


@dataclass(frozen=True, eq=False)
class Residuals(Errors):
    """Scored rows, one entry for each.

    ``baseline`` is the mean of the rows that were learned from: the prediction without any rule.
    ``variances`` are as in the sample, and ``counts`` are the rows that each entry stands for.
    ``rule`` decided the row, and is 0 in a model where no one rule does. ``groups`` are the
    sample's, and are empty if it has none.
    """

    actual: np.ndarray
    predicted: np.ndarray
    baseline: np.ndarray
    rule: np.ndarray
    weights: np.ndarray
    variances: np.ndarray
    counts: np.ndarray
    groups: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))

    @staticmethod
    def of(model: Any, sample: ValueSample, baseline: float) -> "Residuals":
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        return Residuals(
            sample.y,
            model.predict(sample.X),
            np.full(len(sample), baseline),
            model.apply(sample.X)
            if isinstance(model, SingleWinner)
            else np.zeros(len(sample), int),
            weights,
            sample.variances,
            np.ones(len(sample)) if sample.counts is None else sample.counts,
            np.zeros(0, np.uint64) if sample.aside.groups is None else sample.aside.groups,
        )

    def __add__(self, other: "Residuals") -> "Residuals":
        return Residuals(
            *(np.r_[getattr(self, f.name), getattr(other, f.name)] for f in fields(self))
        )

    def without_rules(self) -> "Residuals":
        return replace(self, rule=np.zeros_like(self.rule))

    def of_rule(self, number: int) -> "Residuals":
        rows = np.flatnonzero(self.rule == number)
        return Residuals(*(getattr(self, f.name)[rows] for f in fields(self)[:-1]))

    def in_periods(self, periods: Sequence["Residuals"]) -> "Residuals":
        """The sum of these scores, with an interval that allows for their differences."""
        if self.r2 is None or not self.errors.any():
            return self
        owners = np.repeat(np.arange(len(periods)), [len(period.actual) for period in periods])
        return replace(self, variances=self.variances * self._effect(owners, self.influence))

    def group_effect(self, deviations: np.ndarray) -> float:
        """The design effect of a weighted sum, where rows share groups."""
        if not len(self.groups):
            return 1.0
        return self._effect(np.unique(self.groups, return_inverse=True)[1], deviations)

    def _effect(self, owners: np.ndarray, deviations: np.ndarray) -> float:
        sums = np.bincount(owners, self.weights * deviations)
        return design_effect(sums, self.variances @ deviations**2)

    @cached_property
    def sums(self) -> np.ndarray:  # type: ignore[override]
        offsets = self.actual - self.baseline
        terms = self.errors**2, abs(self.errors), offsets**2, abs(offsets), offsets
        return np.array([self.counts.sum(), self.weights.sum(), *(self.weights @ t for t in terms)])

    @cached_property
    def errors(self) -> np.ndarray:
        """Actual less predicted."""
        return self.actual - self.predicted

    @property
    def mean(self) -> float:
        return float(np.average(self.actual, weights=self.weights))

    @cached_property
    def r2(self) -> Rate | None:
        """None if the rows have one value. The interval is the jackknife's, on ln(1 - R²).

        Its degrees of freedom are Satterthwaite's: few, where a few rows decide the result.
        """
        total = self.weights @ (self.actual - self.mean) ** 2
        if not (np.ptp(self.actual) and total):
            return None
        if not (share := float(self.weights @ self.errors**2 / total)):
            return Rate(1.0, 1.0, 1.0)
        terms = self.variances * self.influence**2
        if not (variance := terms.sum()):
            return Rate(1 - share, 1 - share, 1 - share)
        freedom = variance**2 / (terms**2 @ (self.variances / self.weights**2))
        variance *= self.group_effect(self.influence)
        reach = stdtrit(max(freedom, _FEWEST_DEGREES), 0.975) * np.sqrt(variance)
        factor = float(np.exp(min(reach, _FARTHEST_REACH)))
        return Rate(1 - share, 1 - share * factor, 1 - share / factor)

    @cached_property
    def influence(self) -> np.ndarray:
        """How far ln(1 - R²) falls without each observation, for each unit of its weight."""
        unit = self.variances / self.weights

        def without(terms: np.ndarray) -> np.ndarray:
            return np.log(np.maximum(1 - unit * terms / (self.weights @ terms), 1e-6))

        return (without((self.actual - self.mean) ** 2) - without(self.errors**2)) / unit

    def error_quantiles(self, shares: Sequence[float]) -> np.ndarray:
        return np.quantile(self.errors, shares, weights=self.weights, method="inverted_cdf")
