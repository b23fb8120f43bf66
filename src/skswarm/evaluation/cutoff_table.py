"""What other cut-offs would do on the scored rows, by cost and by share."""

from typing import NamedTuple

import numpy as np

from skswarm.core.partitions import summed
from skswarm.evaluation.cutoffs import obstacle, reaching, share_cutoff
from skswarm.evaluation.measures import Histogram, Rate, weighted_rate
from skswarm.evaluation.rule_study import RuleStudy

_RATIOS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 10_000)
_SHARES = (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
# Of a class's odds: the table ends where the cut-off is this far from them.
_REACH = 3


class CutoffLine(NamedTuple):
    """``asked`` is a share, or what a missed row costs against a false alarm.

    ``among`` and ``rest`` are the class's rates where it is and is not predicted. ``cost`` is for
    each row: at the line's own costs, or for a share at the user's.
    """

    asked: float
    probability: float
    predicted: float
    caught: float
    among: Rate | None
    rest: Rate | None
    cost: float
    constant_cost: float


def has_cutoffs(study: RuleStudy) -> bool:
    is_ranked = study.positive_roc is not None and len(study.classes) == 2
    return is_ranked and study.estimate.source != "stream" and obstacle(study.rules) is None


def by_cost(study: RuleStudy) -> list[CutoffLine]:
    """None where class weights have tilted the probabilities, as the arithmetic needs rates."""
    if not has_cutoffs(study) or study.reweighted:
        return []
    assert study.positive is not None
    scores, costs = study.estimate.scores, study.class_costs
    share, unit = scores.class_shares[study.positive], costs[1 - study.positive]
    even = (1 - share) / share  # the ratio at which the two single answers cost the same
    ratios = {r for r in _RATIOS if min(1, even / _REACH) <= r <= max(1, even * _REACH)}
    lines = []
    for ratio in sorted(ratios | {float(costs[study.positive] / unit)}):
        probability = float(f"{1 / (1 + ratio):.3g}")
        sums = _reached(scores.histograms[study.positive], probability)
        lines.append(_line(study, ratio, probability, sums, ratio * unit, unit))
    return lines


def by_share(study: RuleStudy) -> list[CutoffLine]:
    """Each search sets its cut-off on its own training rows, as the saved model's is set.

    Shares that give the model one and the same cut-off are listed once.
    """
    if not has_cutoffs(study):
        return []
    label = study.positive
    assert label is not None
    training, costs = study.training_scores.histograms[label], study.class_costs
    fits = study.estimate.fits or [(training, study.estimate.scores.histograms[label])]
    rate, lines, taken = study.estimate.scores.class_shares[label], [], {0.0}
    for share in _SHARES:
        probability = share_cutoff(training, share)
        weight = _reached(training, probability)[1]
        if rate / 10 <= share <= max(0.5, 1.5 * rate) and weight not in taken:
            taken.add(weight)
            sums = summed(_reached(unseen, share_cutoff(seen, share)) for seen, unseen in fits)
            lines.append(_line(study, share, probability, sums, costs[label], costs[1 - label]))
    return lines


def _reached(histogram: Histogram, probability: float) -> np.ndarray:
    return histogram.sums[:, reaching(histogram.scores, probability)].sum(axis=1)


def _line(
    study: RuleStudy, asked: float, probability: float, sums: np.ndarray, miss: float, alarm: float
) -> CutoffLine:
    label = study.positive
    assert label is not None
    scores = study.estimate.scores
    whole = scores.histograms[label].sums.sum(axis=1)
    rest = np.maximum(whole - sums, 0)

    def rate(side: np.ndarray, low: float, high: float) -> Rate | None:
        if side[1] <= 1e-12 * whole[1]:
            return None
        return weighted_rate(side[0], side[1], side[2] * scores.rate_effect(label, low, high))

    return CutoffLine(
        asked,
        probability,
        sums[1] / whole[1],
        sums[0] / whole[0],
        rate(sums, probability, 1),
        rate(rest, 0, probability),
        (miss * rest[0] + alarm * (sums[1] - sums[0])) / whole[1],
        min(miss * whole[0], alarm * (whole[1] - whole[0])) / whole[1],
    )
