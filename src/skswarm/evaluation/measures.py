"""Measures of a classifier, from sums of its outputs that add up over folds and partitions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, stdtrit

from skswarm.core.data.table import Table
from skswarm.evaluation.dependence import N_PARTS, PartSums, band_sums, parts_of, placements
from skswarm.evaluation.sample import Sample
from skswarm.rules.model.base import ClassModel, SingleWinner

Z_95 = 1.959963984540054
# Past so many distinct probabilities, those within a step of log odds count as tied.
_MOST_SCORES = 2**14
_LOG_ODDS_STEP = 1 / 500
_FARTHEST_LOG_ODDS = 16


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


def weighted_rate(hits: float, total: float, variance: float) -> Rate:
    # Kish's effective sample size: uneven weights carry less evidence.
    return wilson(float(hits / total), float(total**2 / variance))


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
    """Scored rows in groups that share their outputs, as the rows that one rule decides do.

    The weighted ``counts`` have a column for each class. ``variances`` is each group's sum of
    squared weights, or of weights if they are counts. ``predictions`` is each group's class.
    """

    counts: np.ndarray
    rows: np.ndarray
    variances: np.ndarray
    predictions: np.ndarray

    def __add__(self, other: "GroupedCounts") -> "GroupedCounts":
        return GroupedCounts(
            self.counts + other.counts,
            self.rows + other.rows,
            self.variances + other.variances,
            self.predictions,
        )

    def class_rate(self, label: int, group: int, effect: float = 1.0) -> Rate:
        """The share of one class in a group, which must hold rows."""
        counts = self.counts[group]
        return weighted_rate(counts[label], counts.sum(), effect * self.variances[group])


@dataclass(frozen=True, eq=False)
class Histogram:
    """One class's probabilities, ascending. Its size is bounded, however many there are.

    ``sums`` has, for each, the weight of the class's rows, that of all rows, and their variance.
    """

    scores: np.ndarray
    sums: np.ndarray

    @staticmethod
    def of(scores: np.ndarray, sums: np.ndarray) -> "Histogram":
        """The scores may repeat, in any order, and each has some weight."""
        levels, bins = np.unique(scores, return_inverse=True)
        if len(levels) > _MOST_SCORES:
            log_odds = logit(levels.clip(0, 1)).clip(-_FARTHEST_LOG_ODDS, _FARTHEST_LOG_ODDS)
            bins = np.unique(np.round(log_odds / _LOG_ODDS_STEP), return_inverse=True)[1][bins]
            levels = np.bincount(bins, scores * sums[1]) / np.bincount(bins, sums[1])
        return Histogram(levels, np.array([np.bincount(bins, each) for each in sums]))

    def __add__(self, other: "Histogram") -> "Histogram":
        return Histogram.of(np.r_[self.scores, other.scores], np.c_[self.sums, other.sums])


@dataclass(frozen=True, eq=False)
class ClassScores:
    """Scored rows, in a size that does not grow with their number.

    ``confusion`` has weighted rows, by true class (down) and predicted class (across).
    ``by_rule`` is there only if one rule decides each row, and one model scored all of them.
    ``class_variances`` has each true class's part of the histograms' variances. ``partings`` has
    the rows by their groups, by their periods or by both, where intervals must allow for those.
    """

    confusion: np.ndarray
    histograms: list[Histogram]
    n_rows: int
    class_variances: np.ndarray
    by_rule: GroupedCounts | None = None
    partings: tuple[PartSums, ...] = ()

    @staticmethod
    def of(model: Any, sample: Sample) -> "ClassScores":
        """Score a rule model or a fitted classifier. The sample's classes include the model's."""
        classes, (groups, predictions, rates) = class_outputs(model, sample.X)
        position = {label: i for i, label in enumerate(sample.classes.tolist())}
        known = np.array([position[label] for label in classes.tolist()])
        n_groups, n_classes = shape = len(rates), len(position)
        cells = np.bincount(groups * n_classes + sample.y, sample.weights, n_groups * n_classes)
        counts, predictions = cells.reshape(shape).astype(float), known[predictions]
        rows, variances = (
            np.bincount(groups, w, n_groups) for w in (sample.counts, sample.variances)
        )

        confusion, probabilities = np.zeros((n_classes, n_classes)), np.zeros(shape)
        np.add.at(confusion, predictions, counts)
        probabilities[:, known] = rates
        totals = counts.sum(axis=1)
        histograms = [
            Histogram.of(scores[totals > 0], np.array([inside, totals, variances])[:, totals > 0])
            for scores, inside in zip(probabilities.T, counts.T, strict=True)
        ]
        grouped = GroupedCounts(counts, rows, variances, predictions)
        by_rule = grouped if isinstance(model, SingleWinner) else None
        class_variances = np.bincount(sample.y, sample.variances, n_classes)
        partings: tuple[PartSums, ...] = ()
        if sample.aside.groups is not None:
            second = probabilities[groups, 1] if sorted(known) == [0, 1] else None
            partings = (_by_group(sample, sample.aside.groups, predictions[groups], second),)
        return ClassScores(
            confusion.T, histograms, sample.n_rows, class_variances, by_rule, partings
        )

    def __add__(self, other: "ClassScores") -> "ClassScores":
        """Of one model on other rows. For several models, add their ``without_rules``."""
        return ClassScores(
            self.confusion + other.confusion,
            [own + its for own, its in zip(self.histograms, other.histograms, strict=True)],
            self.n_rows + other.n_rows,
            self.class_variances + other.class_variances,
            self.by_rule and other.by_rule and self.by_rule + other.by_rule,
            tuple(own + its for own, its in zip(self.partings, other.partings, strict=True)),
        )

    def without_rules(self) -> "ClassScores":
        return replace(self, by_rule=None)

    def without_last_class(self) -> "ClassScores":
        """For one that was allowed for, but neither met nor predicted."""
        by_rule = self.by_rule and replace(self.by_rule, counts=self.by_rule.counts[:, :-1])
        return ClassScores(
            self.confusion[:-1, :-1],
            self.histograms[:-1],
            self.n_rows,
            self.class_variances[:-1],
            by_rule,
            tuple(PartSums(p.totals[:, :-1], p.missed[:, :-1], p.bands) for p in self.partings),
        )

    def in_periods(self, periods: Sequence["ClassScores"]) -> "ClassScores":
        """The sum of these scores, with intervals that allow for their differences."""
        totals = np.array([period.class_totals for period in periods])
        missed, bands = totals - [period.confusion.diagonal() for period in periods], None
        if len(self.confusion) == 2:
            second = [period.histograms[1] for period in periods]
            parts = np.repeat(np.arange(len(periods)), [len(each.scores) for each in second])
            scores, sums = (
                np.hstack([h.scores for h in second]),
                np.hstack([h.sums for h in second]),
            )
            bands = band_sums(parts, len(periods), scores, list(sums))
        return replace(self, partings=(*self.partings, PartSums(totals, missed, bands)))

    @cached_property
    def class_totals(self) -> np.ndarray:
        return self.confusion.sum(axis=1)

    @property
    def total(self) -> float:
        return float(self.class_totals.sum())

    @property
    def variance(self) -> float:
        """The sum of the squared weights, or of counts, times the accuracy's design effect."""
        return float(self.class_variances.sum() * self.design_effect)

    @cached_property
    def design_effect(self) -> float:
        """How much more the accuracy varies than in independent rows."""
        return self._cost_effect(np.ones(len(self.confusion)))

    def rate_effect(self, label: int, low: float, high: float) -> float:
        """The design effect of a class's rate, where its probability is in this range."""
        ends = (low, high) if label else (1 - high, 1 - low)
        effects = (
            self.design_effect if parts.bands is None else parts.rate_effect(*ends)
            for parts in self.partings
        )
        return max(effects, default=1.0)

    def _cost_variance(self, costs: np.ndarray) -> float:
        """Of the total cost, were the rows independent."""
        spread = max(self.mean_cost(costs**2) - self.mean_cost(costs) ** 2, 0.0)
        return float(spread * self.class_variances.sum())

    def _cost_effect(self, costs: np.ndarray) -> float:
        variance = self._cost_variance(costs)
        return max((parts.cost_effect(costs, variance) for parts in self.partings), default=1.0)

    @property
    def class_shares(self) -> np.ndarray:
        return self.class_totals / self.total

    @property
    def accuracy(self) -> Rate:
        return weighted_rate(self.confusion.trace(), self.total, self.variance)

    def mean_cost(self, costs: np.ndarray) -> float:
        """The cost for each row, when misjudging a row of class ``k`` costs ``costs[k]``."""
        missed = self.class_totals - self.confusion.diagonal()
        return float(missed @ costs / self.total)

    def cost_interval(self, costs: np.ndarray) -> Rate:
        """The mean cost, with the normal 95% interval of a mean."""
        mean = self.mean_cost(costs)
        reach = Z_95 * (self._cost_variance(costs) * self._cost_effect(costs)) ** 0.5 / self.total
        return Rate(mean, max(mean - reach, 0.0), mean + reach)

    def constant_cost(self, costs: np.ndarray) -> float:
        """The mean cost of giving every row the one cheapest answer."""
        at_stake = self.class_shares * costs
        return float(at_stake.sum() - at_stake.max())

    def roc(self, label: int) -> Roc | None:
        """None unless there are rows both of the class and of others."""
        if not 0 < self.class_shares[label] < 1:
            return None
        histogram = self.histograms[label]
        inside, totals, _ = histogram.sums[:, ::-1]
        false, true = (np.r_[0, each.cumsum()] / each.sum() for each in (totals - inside, inside))
        return Roc(np.r_[1, histogram.scores[::-1]], false, true)

    def auc(self, label: int) -> Rate | None:
        """With the variance of DeLong, DeLong and Clarke-Pearson (1988), on the scale of log odds.

        Each side counts Kish's effective rows, and the smaller gives the degrees of freedom.
        """
        if (roc := self.roc(label)) is None:
            return None
        inside, totals, _ = self.histograms[label].sums
        sides, own = (inside, np.maximum(totals - inside, 0)), self.class_variances[label]
        effects = (
            self.design_effect if parts.bands is None else parts.auc_effect(self.class_variances)
            for parts in self.partings
        )
        variances = np.array([own, self.class_variances.sum() - own])
        sizes = np.array([side.sum() ** 2 for side in sides]) / variances
        if not 1e-12 < (auc := roc.auc) < 1 - 1e-12:  # No pair is out of order to measure by.
            return wilson(round(auc), float(sizes.min()))
        spreads = [
            np.average((right - auc) ** 2, weights=side)
            for side, right in zip(sides, placements(*sides), strict=True)
        ]
        freedom = np.maximum(sizes - 1, 1)
        error = np.sqrt((spreads / freedom).sum() * max(effects, default=1.0))
        reach = stdtrit(freedom.min(), 0.975) * error / (auc * (1 - auc))
        return Rate(auc, float(expit(logit(auc) - reach)), float(expit(logit(auc) + reach)))

    def rate_between(self, label: int, low: float = 0.0, high: float = 1.0) -> Rate:
        """A class's rate among the rows, of which there are some, with such probabilities of it."""
        histogram = self.histograms[label]
        rows = (low <= histogram.scores) & (histogram.scores <= high)
        inside, total, variance = histogram.sums[:, rows].sum(axis=1)
        return weighted_rate(inside, total, variance * self.rate_effect(label, low, high))

    def expected_rate(self, label: int) -> float:
        histogram = self.histograms[label]
        return float(np.average(histogram.scores, weights=histogram.sums[1]))

    def calibration(self, label: int, n_bins: int = 10) -> list[tuple[float, Rate]]:
        """Mean probability and observed rate, in bins of about equal weight that keep ties whole.

        Bins of equal width would put nearly every row of a rare class into the first. Those of
        equal weight are cut at each fifth of probability too, so that none spans the whole range.
        """
        scores, weights = self.histograms[label].scores, self.histograms[label].sums[1]
        quantiles = np.quantile(
            scores, np.arange(1, n_bins) / n_bins, weights=weights, method="inverted_cdf"
        )
        bins = np.searchsorted(np.union1d(quantiles, [0.2, 0.4, 0.6, 0.8]), scores)
        return [
            (
                float(np.average(scores[m], weights=weights[m])),
                self.rate_between(label, scores[m][0], scores[m][-1]),
            )
            for m in (bins == number for number in np.unique(bins))
        ]


def _by_group(
    sample: Sample, groups: np.ndarray, said: np.ndarray, second: np.ndarray | None
) -> PartSums:
    """``second`` has each row's probability of the second of two classes."""
    parts, n_classes = parts_of(groups), len(sample.classes)
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    totals, missed = (
        np.bincount(parts * n_classes + sample.y, w, N_PARTS * n_classes).reshape(N_PARTS, -1)
        for w in (weights, weights * (said != sample.y))
    )
    terms = [weights * (sample.y == 1), weights, sample.variances]
    bands = None if second is None else band_sums(parts, N_PARTS, second, terms)
    return PartSums(totals, missed, bands)


def class_outputs(model: Any, X: Table) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """The model's classes; each row's group, and each group's class and probabilities."""
    if isinstance(model, ClassModel):
        return model.classes, model.outputs(X)
    predictions = np.searchsorted(model.classes_, model.predict(X))
    if not hasattr(model, "predict_proba"):
        return model.classes_, (predictions, np.arange(n := len(model.classes_)), np.eye(n))
    return model.classes_, (np.arange(len(X)), predictions, model.predict_proba(X))
