"""How much wider an interval must be where rows go together, as a customer's or a period's do.

The rows are summed in parts that are independent, and the spread of those sums is set against that
of independent rows: Kish's design effect. Groups are hashed into a fixed number of parts, so that
the sums stay small and add up over folds and partitions (the random groups of Wolter, 2007).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, ndtri, stdtrit

from skswarm.core.data.hashing import row_hashes

# A standard error from so many parts is itself right to about 6%.
N_PARTS = 128
# Probabilities are summed in bands of log odds, which need only be fine enough for a ratio.
_N_BANDS, _BAND_WIDTH = 128, 1 / 8


def mixed(groups: np.ndarray, seed: int = 0) -> np.ndarray:
    """32 bits for each row's group, which another seed draws anew."""
    seeds = np.full(len(groups), seed)
    return (row_hashes([seeds, groups >> np.uint64(11)], len(groups)) >> np.uint64(32)).astype(int)


def parts_of(groups: np.ndarray) -> np.ndarray:
    return mixed(groups) % N_PARTS


def design_effect(deviations: np.ndarray, independent: float) -> float:
    """From each part's sum of deviations, and the variance of their total in independent rows.

    It is at least one, and includes Student's allowance for few parts at the 95% level.
    """
    if (n := len(deviations)) < 2 or not independent > 0:
        return 1.0
    found = n * deviations.var(ddof=1) * (stdtrit(n - 1, 0.975) / ndtri(0.975)) ** 2
    return max(1.0, float(found / independent))


def mean_effect(sums: np.ndarray, totals: np.ndarray, independent: float) -> float:
    """The design effect of a mean, from each part's weighted sum and weight."""
    if not totals.any():
        return 1.0
    return design_effect((sums - sums.sum() / totals.sum() * totals)[totals > 0], independent)


def placements(inside: np.ndarray, outside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each ascending score, the share of its pairs that a row of each side gets right."""
    below, under = ((side.cumsum() - side / 2) / side.sum() for side in (outside, inside))
    return below, 1 - under


def band_of(probabilities: np.ndarray) -> np.ndarray:
    steps = logit(np.clip(probabilities, 0, 1)) / _BAND_WIDTH + _N_BANDS / 2
    return steps.clip(0, _N_BANDS - 1).astype(np.intp)


def band_sums(
    parts: np.ndarray, n_parts: int, probabilities: np.ndarray, terms: list[np.ndarray]
) -> np.ndarray:
    cells = parts * _N_BANDS + band_of(probabilities)
    sums = [np.bincount(cells, term, n_parts * _N_BANDS) for term in terms]
    return np.reshape(sums, (len(terms), n_parts, _N_BANDS))


@dataclass(frozen=True, eq=False)
class PartSums:
    """A classifier's scored rows, by part.

    ``totals`` and ``missed`` are the weights of each class's rows, and of its misjudged ones. Of
    two classes, ``bands`` has the sums of a ``Histogram`` of the second, by part and band.
    """

    totals: np.ndarray
    missed: np.ndarray
    bands: np.ndarray | None

    def __add__(self, other: "PartSums") -> "PartSums":
        bands = None if self.bands is None or other.bands is None else self.bands + other.bands
        return PartSums(self.totals + other.totals, self.missed + other.missed, bands)

    def cost_effect(self, costs: np.ndarray, independent: float) -> float:
        return mean_effect(self.missed @ costs, self.totals.sum(axis=1), independent)

    def rate_effect(self, low: float, high: float) -> float:
        """Of a class's rate among the rows whose probabilities of the second are in a range."""
        assert self.bands is not None
        first, last = band_of(np.array([low, high]))
        inside, totals, variances = self.bands[:, :, first : last + 1].sum(axis=2)
        rate = inside.sum() / (totals.sum() or 1)
        return mean_effect(inside, totals, rate * (1 - rate) * variances.sum())

    def auc_effect(self, class_variances: np.ndarray) -> float:
        """By Obuchowski (1997). ``class_variances`` are as in ``ClassScores``."""
        assert self.bands is not None
        inside, totals, _ = self.bands
        sides = inside, totals - inside
        pooled = [side.sum(axis=0) for side in sides]
        if not all(side.sum() > 0 for side in pooled):
            return 1.0
        deviations, independent = np.zeros(len(totals)), 0.0
        variances = class_variances[1], class_variances.sum() - class_variances[1]
        for side, weights, right, variance in zip(
            sides, pooled, placements(*pooled), variances, strict=True
        ):
            influence = (right - np.average(right, weights=weights)) / weights.sum()
            deviations += side @ influence
            independent += np.average(influence**2, weights=weights) * variance
        return design_effect(deviations[totals.any(axis=1)], independent)
