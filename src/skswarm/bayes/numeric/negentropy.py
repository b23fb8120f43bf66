"""How much better than a normal curve a density of free shape fits some values.

Least squares alone would turn edges round. If the noise of a linear relation is skewed, the
regression of cause on effect is curved, and leaves the smaller variance.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from skswarm.bayes.search.moments import LEAST_VARIANCE
from skswarm.core.jit.bits import span
from skswarm.core.jit.compiling import kernel

# The bins are even within about so many mean deviations, and wider beyond.
_REACH = 1.5
# A free shape pays as for so many coefficients, beyond what its bins gain by chance.
_SHAPE_COEFFICIENTS = 3


def residual_gain(residuals: np.ndarray, price: float) -> float:
    """In natural logarithms over all rows, and zero if that does not pay. They are centred."""
    n_bins = _n_bins(len(residuals))
    each = _negentropy(residuals, np.zeros(n_bins + 2)) - _of_normal(n_bins)
    return _paid(each, len(residuals), price)


def marginal_gains(scales: np.ndarray, price: float) -> list[float]:
    """The same for a column by itself, on each of its scales, given as [scale, row].

    None is below ``residual_gain``, or a parent that says nothing would seem to gain.
    """
    n_rows = scales.shape[1]
    least = np.array([residual_gain(values - values.mean(), price) for values in scales])
    if not least.any():
        return [0.0] * len(scales)
    # Sharp peaks need bins at the quantiles. Each scale is a map from the normal scores, which
    # changes the entropy by its mean log slope.
    ends = np.linspace(-1, 1, _n_bins(n_rows)) * -ndtri(0.5 / n_rows)
    widths = np.maximum(np.diff(np.quantile(scales, ndtr(ends), 1, method="hazen"), axis=0), 1e-9)
    spreads = np.maximum(scales.std(axis=1), 1e-9)
    each = np.log(spreads) - np.diff(ndtr(ends)) @ np.log(widths / (ends[1] - ends[0]))
    gains = np.array([_paid(own, n_rows, price) for own in each])
    # The scales describe one density, so a peak that shows on one of them counts on all.
    return list(np.where(least > 0, gains + max((least - gains).max(), 0), 0.0))


def _paid(each: float, n_rows: int, price: float) -> float:
    return max(n_rows * each - _n_bins(n_rows) / 3 - _SHAPE_COEFFICIENTS * price, 0.0)


def _n_bins(n_rows: int) -> int:
    return max(round(3 * n_rows ** (1 / 3)), 8)


@lru_cache
def _of_normal(n_bins: int) -> float:
    """What the bins' blur takes from the estimate."""
    return _negentropy(ndtri((np.arange(20_000) + 0.5) / 20_000), np.zeros(n_bins + 2))


@kernel
def _negentropy(values: np.ndarray, counts: np.ndarray) -> float:
    """From a frequency polygon of e / sqrt(1 + e²). Unlike a histogram, it moves smoothly."""
    n_rows, half = len(values), (len(counts) - 2) / 2
    deviations, squares = 0.0, 0.0
    for row in span(0, n_rows):
        deviations, squares = deviations + abs(values[row]), squares + values[row] ** 2
    if not squares > LEAST_VARIANCE * n_rows:
        return -np.inf
    scale = n_rows / (_REACH * deviations)
    logs, product = 0.0, 1.0
    for row in span(0, n_rows):
        value = values[row] * scale
        stretch = 1 + value * value
        place = half + half * value / math.sqrt(stretch)
        below = np.uint32(place)
        counts[below] += 1 - (place - below)
        counts[below + np.uint32(1)] += place - below
        product *= stretch
        if product > 1e200:
            logs, product = logs + math.log(product), 1.0
    entropy = 1.5 * (logs + math.log(product)) / n_rows - math.log(scale)
    for count in counts:
        if count > 0:
            entropy -= count / n_rows * math.log(count / n_rows * half)
    return math.log(2 * math.pi * math.e * squares / n_rows) / 2 - entropy
