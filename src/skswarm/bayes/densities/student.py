"""Student's t distribution, far into its tails."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtr


def log_density(t: np.ndarray, freedom: float) -> np.ndarray:
    peak = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    squares = np.square(np.clip(t, -1e150, 1e150)) / freedom
    return np.asarray(
        peak - math.log(freedom * math.pi) / 2 - (freedom + 1) / 2 * np.log1p(squares)
    )


def mass(low: np.ndarray, high: np.ndarray, freedom: float) -> np.ndarray:
    return _lower_side(low, high, freedom)[2]


def between(low: np.ndarray, high: np.ndarray, uniforms: np.ndarray, freedom: float) -> np.ndarray:
    """The quantiles of the distribution that is cut off at both ends."""
    sign, below, within = _lower_side(low, high, freedom)
    shares = np.where(sign > 0, uniforms, 1 - uniforms)
    scores = ndtri(np.clip(below + shares * within, 0, 1))
    return np.asarray(np.clip(sign * np.sinh(np.interp(scores, *_quantiles(freedom))), low, high))


def _lower_side(
    low: np.ndarray, high: np.ndarray, freedom: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An interval above zero is mirrored, since probabilities near 1 have few digits."""
    is_above = low > 0
    below = stdtr(freedom, np.where(is_above, -high, low))
    within = stdtr(freedom, np.where(is_above, -low, high)) - below
    return np.where(is_above, -1.0, 1.0), below, np.maximum(within, 0.0)


@lru_cache(16)
def _quantiles(freedom: float) -> tuple[np.ndarray, np.ndarray]:
    """Normal scores and the asinh of their quantiles. SciPy's own are slow for many draws."""
    lower = np.linspace(-15, 0, 1501)
    scores = ndtri(stdtr(freedom, np.sinh(lower)))
    return np.r_[scores, -scores[-2::-1]], np.r_[lower, -lower[-2::-1]]
