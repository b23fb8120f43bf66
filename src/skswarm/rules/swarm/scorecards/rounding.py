"""From fitted weights to whole points and short amounts, at little cost in likelihood."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.rules.model.scorecard import Slope

_SCALES = (2, 5, 10, 20, 50, 100, 200, 500, 1000)
# Chance alone costs half a nat for each weight. Rounding may add this much, or on a large table
# this share of what the terms explain.
_NATS_PER_WEIGHT, _SHARE_OF_GAIN = 0.1, 0.002
# A slope's unit is large enough to earn so many points, where its range allows.
_LEAST_POINTS = 4


class Rounded(NamedTuple):
    points: np.ndarray  # [output, 1 + term]
    units: np.ndarray  # [1 + term]: a slope's, and otherwise 1
    cost: float  # in nats


def whole_points(
    weights: np.ndarray,
    hessian: np.ndarray,
    slopes: list[Slope | None],
    signs: np.ndarray,
    points_to_double: float,
) -> Rounded:
    """``weights`` are log-odds for each unit of a column. ``signs`` are those that must hold."""
    factor = points_to_double / math.log(2)
    sizes = np.abs(weights[:, 1:]).max(axis=0) * factor
    units = np.array([1.0, *map(_points_unit, slopes, sizes)])
    steps = 1 / (factor * units)
    points, costs = zip(
        *(_nearest(*fit, steps, signs) for fit in zip(weights, hessian, strict=True)), strict=True
    )
    return Rounded(np.array(points), units, sum(costs))


def smallest_scale(
    weights: np.ndarray, hessian: np.ndarray, slopes: list[Slope | None], signs: np.ndarray
) -> int:
    """The fewest points to double the odds at which whole points lose next to nothing."""
    centred = hessian[:, 1:, 1:] - hessian[:, 1:, :1] * hessian[:, :1, 1:] / hessian[:, :1, :1]
    gain = np.einsum("ki,kij,kj->", weights[:, 1:], centred, weights[:, 1:]) / 2
    allowed = _NATS_PER_WEIGHT * weights.size + _SHARE_OF_GAIN * gain
    # One term must not round the rates away, however little a small table says of them.
    allowed = min(allowed, 0.5 * 0.05**2 * hessian[:, 0, 0].sum() + _SHARE_OF_GAIN * gain)
    costs = (whole_points(weights, hessian, slopes, signs, scale).cost for scale in _SCALES)
    return next((s for s, cost in zip(_SCALES, costs, strict=True) if cost <= allowed), _SCALES[-1])


def short_amounts(
    weights: np.ndarray,
    hessian: np.ndarray,
    spread: float,
    slopes: list[Slope | None],
    signs: np.ndarray,
) -> Rounded:
    """Each amount ends at the digit of its standard error. The Hessian is for a ``spread`` of 1."""
    units = np.array(
        [1.0, *(1.0 if slope is None else _units(slope, (1,))[-1] for slope in slopes)]
    )
    errors = spread * units / np.sqrt(hessian[0].diagonal())
    exponents = np.floor(np.log10(np.minimum(errors, np.abs(weights[0] * units) + errors / 100)))
    exponents[0] = min(exponents)
    counts, cost = _nearest(
        weights[0] / spread, hessian[0], 10.0**exponents / units / spread, signs
    )
    amounts = [
        float(f"{count:.0f}e{power:.0f}") for count, power in zip(counts, exponents, strict=True)
    ]
    return Rounded(np.array([amounts]) + 0.0, units, cost)


def _points_unit(slope: Slope | None, size: float) -> float:
    if slope is None:
        return 1.0
    units = _units(slope, (1, 2, 5))
    tens = [unit for unit in _units(slope, (1,)) if unit * size >= _LEAST_POINTS]
    return (tens or [unit for unit in units if unit * size >= _LEAST_POINTS] or units[-1:])[0]


def _units(slope: Slope, digits: tuple[int, ...]) -> list[float]:
    """Round units that fit in a slope's range, in rising order: whole ones, if its bounds are."""
    width = slope.high - slope.low
    least = 1 if slope.low % 1 == 0 and slope.high % 1 == 0 and width > 1 else 0
    top = math.floor(math.log10(width * (1 + 1e-9)))
    units = (float(f"{digit}e{power}") for power in range(top - 4, top + 1) for digit in digits)
    return [unit for unit in units if least <= unit <= width * (1 + 1e-9)]


def _nearest(
    weights: np.ndarray, hessian: np.ndarray, steps: np.ndarray, signs: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each weight as a whole number of its steps, and what that costs.

    They are rounded one by one, the intercept last, and the others make up for each (Babai 1986).
    """
    hessian, counts = hessian * steps * steps[:, None], weights / steps
    order = np.r_[0, 1 + np.argsort(hessian.diagonal()[1:], kind="stable")]
    upper = np.linalg.cholesky(hessian[np.ix_(order, order)]).T
    exact, whole, signs = counts[order], counts[order], signs[order]
    for i in reversed(range(len(order))):
        wanted = exact[i] - upper[i, i + 1 :] @ (whole - exact)[i + 1 :] / upper[i, i]
        whole[i] = 0 if signs[i] * wanted < 0 else np.rint(wanted)
    counts[order] = whole
    return counts, float(np.sum((upper @ (whole - exact)) ** 2) / 2)
