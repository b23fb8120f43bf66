"""Measures of a regression, computed from its errors on scored rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from skswarm.evaluation.measures import Rate
from skswarm.evaluation.sample import ValueSample
from skswarm.rules.model.value_list import ValueList

# The jackknife already overstates one row that outweighs all others.
_FEWEST_DEGREES = 3
# A factor of a thousand says that nothing is known, and still prints shortly.
_FARTHEST_REACH = np.log(1000)


@dataclass(frozen=True, eq=False)
class Residuals:
    """Scored rows, one entry for each.

    ``baseline`` is the mean of the rows that were learned from: the prediction without any rule.
    ``variances`` are as in the sample, and ``counts`` are the rows that each entry stands for.
    """

    actual: np.ndarray
    predicted: np.ndarray
    baseline: np.ndarray
    rule: np.ndarray
    weights: np.ndarray
    variances: np.ndarray
    counts: np.ndarray

    @staticmethod
    def of(rules: ValueList, sample: ValueSample, baseline: float) -> "Residuals":
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        return Residuals(
            sample.y,
            rules.predict(sample.X),
            np.full(len(sample), baseline),
            rules.apply(sample.X),
            weights,
            sample.variances,
            np.ones(len(sample)) if sample.counts is None else sample.counts,
        )

    @staticmethod
    def pooled(parts: Sequence["Residuals"]) -> "Residuals":
        """The rows of several models, whose rule numbers then mean nothing."""
        return Residuals(
            *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Residuals))
        )

    def of_rule(self, number: int) -> "Residuals":
        rows = np.flatnonzero(self.rule == number)
        return Residuals(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def n_rows(self) -> int:
        return round(self.counts.sum())

    @cached_property
    def errors(self) -> np.ndarray:
        """Actual less predicted."""
        return self.actual - self.predicted

    @property
    def mean(self) -> float:
        return self._mean(self.actual)

    @property
    def rmse(self) -> float:
        return self._mean(self.errors**2) ** 0.5

    @property
    def mae(self) -> float:
        return self._mean(abs(self.errors))

    @property
    def baseline_rmse(self) -> float:
        return self._mean((self.actual - self.baseline) ** 2) ** 0.5

    @property
    def baseline_mae(self) -> float:
        return self._mean(abs(self.actual - self.baseline))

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

    def _mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))
