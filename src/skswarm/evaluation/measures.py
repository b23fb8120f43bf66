"""Measures of a classifier, computed from class counts in groups of equally scored rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skswarm.evaluation.sample import Sample
from skswarm.rules.model.rule_list import RuleList

Z_95 = 1.959963984540054


class Rate(NamedTuple):
    """A share, a mean cost or R², with its 95% interval."""

    value: float
    low: float
    high: float


def wilson(share: float, n: float) -> Rate:
    """Wilson's score interval. SciPy's needs whole numbers, which weighted rows are not."""
    pull = Z_95**2 / n
    centre = share + pull / 2
    reach = (pull * max(share * (1 - share), 0) + pull**2 / 4) ** 0.5
    return Rate(share, max((centre - reach) / (1 + pull), 0), min((centre + reach) / (1 + pull), 1))


class Roc(NamedTuple):
    """One class against the rest: the share of each that scores at least each threshold."""

    thresholds: np.ndarray
    false_positive_rate: np.ndarray
    true_positive_rate: np.ndarray

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))

    @property
    def gaps(self) -> np.ndarray:
        return np.abs(self.true_positive_rate - self.false_positive_rate)

    @property
    def ks(self) -> float:
        return float(self.gaps.max())


@dataclass(frozen=True, eq=False)
class GroupedCounts:
    """Scored rows, in groups that share their probabilities: one group for each rule.

    Its size does not depend on the number of rows. ``probabilities`` and the weighted ``counts``
    have a column for each class. ``variances`` is each group's sum of squared weights, or of
    weights if they are counts. ``predictions`` is the class that each group is given.
    """

    probabilities: np.ndarray
    counts: np.ndarray
    rows: np.ndarray
    variances: np.ndarray
    predictions: np.ndarray

    @staticmethod
    def of(rules: RuleList, sample: Sample) -> "GroupedCounts":
        """Score a sample, whose classes include those of the rules."""
        n_rules, n_classes = len(rules), len(sample.classes)
        position = {label: i for i, label in enumerate(sample.classes.tolist())}
        probabilities = np.zeros((n_rules, n_classes))
        known = [position[label] for label in rules.classes.tolist()]
        probabilities[:, known] = [rule.consequent.probabilities for rule in rules]
        decided = rules.apply(sample.X)
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        counts = np.bincount(decided * n_classes + sample.y, weights, n_rules * n_classes)
        return GroupedCounts(
            probabilities,
            counts.reshape(n_rules, n_classes),
            np.bincount(decided, sample.counts, n_rules),
            np.bincount(decided, sample.variances, n_rules),
            np.array([known[rule.consequent.prediction] for rule in rules]),
        )

    @staticmethod
    def pooled(tallies: Sequence["GroupedCounts"]) -> "GroupedCounts":
        return GroupedCounts(
            *(
                np.concatenate([getattr(t, field.name) for t in tallies])
                for field in fields(GroupedCounts)
            )
        )

    @property
    def n_rows(self) -> int:
        return round(self.rows.sum())

    @cached_property
    def class_shares(self) -> np.ndarray:
        return self.counts.sum(axis=0) / self.counts.sum()

    @cached_property
    def confusion(self) -> np.ndarray:
        """Weighted rows, by true class (down) and predicted class (across)."""
        matrix = np.zeros((self.counts.shape[1],) * 2)
        np.add.at(matrix, self.predictions, self.counts)
        return matrix.T

    @property
    def accuracy(self) -> Rate:
        return self._rate(self.confusion.trace(), slice(None))

    def class_rate(self, label: int, groups: int | np.ndarray) -> Rate:
        """The share of one class in some groups, which must hold rows."""
        return self._rate(self.counts[groups, label].sum(), groups)

    def _rate(self, hits: float, groups: int | slice | np.ndarray) -> Rate:
        total = self.counts[groups].sum()
        # Kish's effective sample size: uneven weights carry less evidence.
        return wilson(float(hits / total), float(total**2 / self.variances[groups].sum()))

    def mean_cost(self, costs: np.ndarray) -> float:
        """The cost for each row, when misjudging a row of class ``k`` costs ``costs[k]``."""
        missed = self.confusion.sum(axis=1) - self.confusion.diagonal()
        return float(missed @ costs / self.counts.sum())

    def cost_interval(self, costs: np.ndarray) -> Rate:
        """The mean cost, with the normal 95% interval of a mean."""
        mean, total = self.mean_cost(costs), self.counts.sum()
        variance = max(self.mean_cost(costs**2) - mean**2, 0.0)
        reach = Z_95 * float(variance * self.variances.sum() / total**2) ** 0.5
        return Rate(mean, max(mean - reach, 0.0), mean + reach)

    def constant_cost(self, costs: np.ndarray) -> float:
        """The mean cost of giving every row the one cheapest answer."""
        at_stake = self.class_shares * costs
        return float(at_stake.sum() - at_stake.max())

    def roc(self, label: int) -> Roc | None:
        """None unless there are rows both of the class and of others."""
        if not 0 < self.class_shares[label] < 1:
            return None
        inside = self.counts[:, label]
        descending, rank = np.unique(-self.probabilities[:, label], return_inverse=True)
        false, true = (
            np.r_[0, np.bincount(rank, weights).cumsum()] / weights.sum()
            for weights in (self._totals - inside, inside)
        )
        return Roc(np.r_[1, -descending], false, true)

    def calibration(self, label: int, n_bins: int = 10) -> list[tuple[float, Rate]]:
        """Mean probability and observed rate, in bins of about equal weight that keep ties whole.

        Bins of equal width would put nearly every row of a rare class into the first. Those of
        equal weight are cut at each fifth of probability too, so that none spans the whole range.
        """
        groups = np.flatnonzero(self.rows)
        scores, weights = self.probabilities[groups, label], self._totals[groups]
        quantiles = np.quantile(
            scores, np.arange(1, n_bins) / n_bins, weights=weights, method="inverted_cdf"
        )
        bins = np.searchsorted(np.union1d(quantiles, [0.2, 0.4, 0.6, 0.8]), scores)
        return [
            (float(np.average(scores[m], weights=weights[m])), self.class_rate(label, groups[m]))
            for m in (bins == number for number in np.unique(bins))
        ]

    @cached_property
    def _totals(self) -> np.ndarray:
        return self.counts.sum(axis=1)
