"""What one column of numbers shows by itself: its point masses, outliers, scales and splines."""

import numpy as np
from scipy.special import ndtri

RAW, LOG, NORMAL_SCORES = range(3)
_MOST_MASSES = 3
# Chi-square with two degrees of freedom passes this once in 3,000 times.
_JARQUE_BERA = 16
# In this order, each knot halves a gap that the earlier ones leave.
_KNOTS = (0.5, 0.2, 0.8, 0.05, 0.95, 0.35, 0.65, 0.88, 0.12)


def standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean()
    return np.asarray(centred / (centred.std() or 1.0))


def point_masses(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The values that hold a twentieth of the rows, and either four times those of their
    neighbours, or a third of those that commoner values leave, as small counts do."""
    order = np.argsort(-counts, kind="stable")
    beside = np.maximum(np.r_[0, counts[:-1]], np.r_[counts[1:], 0])[order]
    counts = counts[order]
    stands_out = (counts >= 4 * beside) | (3 * counts >= counts[::-1].cumsum()[::-1])
    return distinct[order[stands_out & (counts >= max(counts.sum() / 20, 5))][:_MOST_MASSES]]


def fences(values: np.ndarray) -> tuple[float, float]:
    """Where six standard deviations would end, if the tails kept the skew of the central rows."""
    low, median, high = np.quantile(values, [0.1, 0.5, 0.9])
    if not low < median < high:
        return -np.inf, np.inf
    steps = 6 / ndtri(0.9)

    def reach(own: float, other: float) -> float:
        growth = min(max(own / other, 1.001), 1e6)
        return float(own * (growth**steps - 1) / (growth - 1))

    return median - reach(median - low, high - median), median + reach(high - median, median - low)


def normal_scores(values: np.ndarray) -> np.ndarray:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(ndtri((np.cumsum(counts) - counts / 2) / len(values))[inverse])


def rescaled(values: np.ndarray, scale: int) -> np.ndarray:
    if scale == LOG:  # Zeros that are a point mass also have an indicator.
        values = np.log(np.maximum(values, values[values > 0].min(initial=1.0)))
    return standardised(normal_scores(values) if scale == NORMAL_SCORES else values)


def is_normal(values: np.ndarray) -> bool:
    z = standardised(values)
    squares = z * z
    skew, excess = (squares * z).mean(), (squares * squares).mean() - 3
    return bool(len(z) * (skew**2 / 6 + excess**2 / 24) < _JARQUE_BERA)


def scales_of(values: np.ndarray) -> list[int]:
    """The scales on which relations may be linear. On the last, the values are about normal."""
    if is_normal(values):
        return [RAW]
    if values.min() <= 0 or values.max() < 2 * values.min() or values.mean() < np.median(values):
        return [RAW, NORMAL_SCORES]
    return [RAW, LOG] if is_normal(np.log(values)) else [RAW, LOG, NORMAL_SCORES]


def dithered(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Equal values are spread over what was rounded to them, so that they have a density."""
    distinct, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) > 0.9 * len(values):
        return values
    gaps = np.diff(distinct)
    widths = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]) * (counts > 1)
    if distinct[0] > 0:
        widths = np.minimum(widths, distinct)
    return np.asarray(values + widths[inverse] * (rng.random(len(values)) - 0.5))


def splines(values: np.ndarray, count: int) -> list[np.ndarray]:
    """A basis of cubic splines without its line, in which each term refines those before it."""
    knots = np.quantile(values, _KNOTS[: max(count - 2, 0)])
    beyond = [np.maximum(values - knot if knot > 0 else knot - values, 0) for knot in knots]
    return [values * values, *(each * each * each for each in [values, *beyond])][:count]
