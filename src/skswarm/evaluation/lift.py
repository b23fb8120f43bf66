"""Lift by decile: how much of a class the rows that rank highest hold."""

from typing import NamedTuple

import numpy as np

from skswarm.evaluation.measures import ClassScores, Rate


class Band(NamedTuple):
    """Rows next to each other in rank. ``depth`` and ``caught`` count the bands above it too."""

    low: float  # probability
    high: float
    weight: float
    expected: float
    observed: Rate
    lift: float
    depth: float  # a share of all rows
    caught: float  # a share of the class

    @property
    def cumulative_lift(self) -> float:
        return self.caught / self.depth


def deciles(scores: ClassScores, label: int) -> list[Band]:
    """From the highest probability down. Rows of one score stay together, as nothing ranks them.

    A band therefore ends at the change of score that is nearest to a tenth. Of ten scores or
    fewer, as a short list gives, each is a band.
    """
    histogram = scores.histograms[label]
    levels, sums = histogram.scores[::-1], histogram.sums[:, ::-1]
    caught, depth = (each.cumsum() / each.sum() for each in sums[:2])
    ends = np.unique([np.abs(depth - tenth / 10).argmin() for tenth in range(1, 11)]) + 1
    if len(levels) <= 10:
        ends = np.arange(len(levels)) + 1
    bands = []
    for start, end in zip([0, *ends], ends, strict=False):
        low, high, weights = levels[end - 1], levels[start], sums[1, start:end]
        observed = scores.rate_between(label, low, high)
        expected = float(np.average(levels[start:end], weights=weights))
        lift = observed.value / scores.class_shares[label]
        reached = depth[end - 1], caught[end - 1]
        bands.append(Band(low, high, weights.sum(), expected, observed, lift, *reached))
    return bands


def top_decile(bands: list[Band]) -> Band | None:
    """The band that ends nearest to a tenth of the rows, if anything is ranked."""
    return min(bands[:-1], key=lambda band: abs(band.depth - 0.1), default=None)
