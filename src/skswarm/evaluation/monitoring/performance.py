"""How well a model does on new rows with outcomes, and whether that is worse than in training.

A model flatters itself on its training rows, so each test first takes off what the search may have
won there by luck.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from skswarm.core.data.table import Category
from skswarm.evaluation.measures import Z_95, ClassScores, Rate
from skswarm.evaluation.monitoring.counts import Labelled, Reference
from skswarm.evaluation.monitoring.shifts import Sizes
from skswarm.evaluation.residuals import Errors
from skswarm.rules.model.profile import FEWEST_ROWS, ClassOutcome, ValueOutcome

# The chi-square that a condition wins on noise, as the best of a few hundred candidates.
_LUCK = 10
# Smaller changes raise no alarm: of the AUC, and of errors as a share of their size.
_LEAST_FALL, _LEAST_GROWTH = 0.02, 0.1
_MOST_CLASSES = 20


class ClassPerformance(NamedTuple):
    """One class against the others. ``expected`` is its mean probability."""

    label: Category
    before: ClassOutcome | None
    rate: Rate
    expected: float
    auc: Rate | None
    calibration: list[tuple[float, Rate]]
    calibration_p_value: float = 1.0
    auc_p_value: float = 1.0


class ValuePerformance(NamedTuple):
    """``bias`` is the mean of actual less predicted."""

    before: ValueOutcome | None
    errors: Errors
    bias: float
    calibration: list[tuple[float, Rate]]
    calibration_p_value: float = 1.0
    error_p_value: float = 1.0


def class_performances(reference: Reference, scores: ClassScores) -> list[ClassPerformance]:
    """Of two classes, the one that the score speaks of; of more, the commonest."""
    profile, labels = reference.profile, reference.model.classes.tolist()
    if profile.label is not None and len(labels) == 2:
        positions = [labels.index(profile.label)]
    else:
        positions = sorted(np.argsort(-scores.class_totals, kind="stable")[:_MOST_CLASSES].tolist())
    trained = {outcome.label: outcome for outcome in profile.classes}
    n_rows, n_fitted = scores.total**2 / scores.variance, reference.model.size + 1
    found = []
    for position in positions:
        now = ClassPerformance(
            labels[position],
            before := trained.get(labels[position]),
            scores.rate_between(position),
            scores.expected_rate(position),
            scores.auc(position),
            scores.calibration(position),
        )
        if before is not None and 0 < before.rate < 1:
            sizes = Sizes(profile.n_effective, n_rows, 0.0, 0.0)
            now = now._replace(
                calibration_p_value=_calibration_p_value(before, now, sizes, n_fitted),
                auc_p_value=_auc_p_value(before, now, sizes, n_fitted),
            )
        found.append(now)
    return found


def _calibration_p_value(
    before: ClassOutcome, now: ClassPerformance, sizes: Sizes, n_fitted: int
) -> float:
    """Probabilities that were tilted in training, as by class weights, may be so again."""
    log_odds = logit(np.clip([now.expected, before.rate, before.expected], 1e-9, 1 - 1e-9))
    due, slack = expit(log_odds @ [1, 1, -1]), 2 * n_fitted / sizes.before
    rate = np.array([now.rate.value])
    return float(sizes.p_values(rate.clip(due - slack, due + slack), rate)[0])


def _auc_p_value(before: ClassOutcome, now: ClassPerformance, sizes: Sizes, n_fitted: int) -> float:
    rate = now.rate.value
    if now.auc is None or sizes.now * min(rate, 1 - rate) < FEWEST_ROWS:
        return 1.0
    # With normal scores, the classes' distance squared gains the luck's chi-square over this.
    information = sizes.before * before.rate * (1 - before.rate)
    apparent = min(before.auc, 1 - n_fitted / (2 * information))
    if apparent <= 0.5:
        return 1.0
    distance = math.sqrt(2) * ndtri(apparent)
    due = ndtr(max(distance - _LUCK * n_fitted / (information * distance), 0) / math.sqrt(2))
    if due - (auc := now.auc.value) < _LEAST_FALL:
        return 1.0
    middle = max((due + auc) / 2, 0.5)
    variance = _auc_variance(middle, before.rate, sizes.before) + _auc_variance(
        middle, rate, sizes.now
    )
    return float(2 * ndtr((auc - due) / math.sqrt(variance)))


def _auc_variance(auc: float, rate: float, n_rows: float) -> float:
    """Hanley and McNeil's, with the rarer class as the one whose scores vary more."""
    n_rare, n_common = sorted([rate * n_rows, (1 - rate) * n_rows])
    rare, common = 2 * auc**2 / (1 + auc) - auc**2, auc / (2 - auc) - auc**2
    return auc * (1 - auc) / (n_rare * n_common) + rare / n_rare + common / n_common


def value_performance(reference: Reference, labelled: Labelled) -> ValuePerformance:
    errors, sums, before = labelled.errors, labelled.by_score, reference.profile.errors
    assert errors is not None
    assert sums is not None
    calibration = []
    for weight, variance, predicted, error, square in sums.T[sums[0] > 0].tolist():
        actual, spread = (predicted + error) / weight, square / weight - (error / weight) ** 2
        reach = Z_95 * math.sqrt(max(spread, 0) * variance) / weight
        calibration.append((predicted / weight, Rate(actual, actual - reach, actual + reach)))
    total, variance, _, error, _ = sums.sum(axis=1).tolist()
    now = ValuePerformance(before, errors, error / total, calibration)
    n_before, n_now = reference.profile.n_effective, total**2 / variance
    if before is None or n_now < 3 * FEWEST_ROWS or not (rmse := max(before.rmse, errors.rmse)):
        return now

    def p_value(change: float, spread: float) -> float:
        if change < _LEAST_GROWTH * before.mae or change <= 1e-9 * abs(calibration[-1][0]):
            return 1.0
        return float(2 * ndtr(-change / (spread * math.sqrt(1 / n_before + 1 / n_now))))

    # A long tail of errors may show in only one of the tables, so both get the larger spread.
    due = before.mae * (1 + _LUCK * (reference.model.size + 1) / n_before)
    return now._replace(
        calibration_p_value=p_value(abs(now.bias - before.bias), rmse),
        error_p_value=p_value(errors.mae - due, rmse),
    )
