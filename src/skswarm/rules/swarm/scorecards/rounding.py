"""From fitted weights to whole points and short amounts, at little cost in likelihood."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skswarm.rules.dominance import WrittenTerm
from skswarm.rules.model.base import Rule
from skswarm.rules.model.scorecard import Points, Slope
from skswarm.rules.swarm.scorecards.gaps import mended
from skswarm.rules.swarm.scorecards.refitting import Fit

_SCALES = (2, 5, 10, 20, 50, 100, 200, 500, 1000)
# Chance alone costs half a nat for each weight. Rounding may add this much, or on a large table
# this share of what the terms explain.
_NATS_PER_WEIGHT, _SHARE_OF_GAIN = 0.1, 0.002
# A slope's unit is large enough to earn so many points, where its range allows, and this share of
# those that double the odds. Without the share, a larger scale would round a slope no more finely.
_LEAST_POINTS, _LEAST_SHARE = 4, 0.2
# However little a small table says of the rates, rounding may move their log-odds only so far.
_MOST_SHIFT = 0.05


class Rounded(NamedTuple):
    points: np.ndarray  # [output, 1 + term]
    units: np.ndarray  # [1 + term]: a slope's, and otherwise 1
    cost: float  # in nats

    def rules(self, terms: Sequence[WrittenTerm], fit: Fit, n_kept: int) -> list[Rule[Points]]:
        """The start, and the terms that are kept or have points."""
        rules = []
        for index, (conditions, slope) in enumerate([((), None), *terms]):
            if index <= n_kept or self.points[:, index].any():
                slope = slope and replace(slope, unit=float(self.units[index]))
                points = tuple(self.points[:, index].tolist())
                average = None
                if slope and fit.means is not None:
                    average = float(fit.means[index]) * slope.n_units
                rules.append(Rule(conditions, Points(points, slope, fit.coverage[index], average)))
        return rules


def whole_points(fit: Fit, slopes: list[Slope | None], points_to_double: float) -> Rounded:
    """The weights are log-odds, and a slope's is for its whole range."""
    factor = points_to_double / math.log(2)
    sizes = np.abs(fit.weights[:, 1:]).max(axis=0) * factor
    least = max(_LEAST_POINTS, _LEAST_SHARE * points_to_double)
    units = np.array(
        [1.0, *(_points_unit(*pair, least) for pair in zip(slopes, sizes, strict=True))]
    )
    steps = _widths(slopes) / units / factor
    outputs = zip(fit.weights, fit.hessian, strict=True)
    points, costs = zip(*(_nearest(*each, steps, fit) for each in outputs), strict=True)
    return Rounded(np.array(points), units, sum(costs))


def smallest_scale(fit: Fit, slopes: list[Slope | None]) -> int:
    """The fewest points to double the odds at which whole points lose next to nothing."""
    weights, hessian = fit.weights, fit.hessian
    centred = hessian[:, 1:, 1:] - hessian[:, 1:, :1] * hessian[:, :1, 1:] / hessian[:, :1, :1]
    gain = np.einsum("ki,kij,kj->", weights[:, 1:], centred, weights[:, 1:]) / 2
    of_shift = _MOST_SHIFT**2 * hessian[:, 0, 0].sum() / 2
    allowed = min(_NATS_PER_WEIGHT * weights.size, of_shift) + _SHARE_OF_GAIN * gain
    return next((s for s in _SCALES if whole_points(fit, slopes, s).cost <= allowed), _SCALES[-1])


def short_amounts(fit: Fit, slopes: list[Slope | None], spread: float) -> Rounded:
    """Each amount ends at the digit of its standard error. The weights are in ``spread``s."""
    [weights], [hessian] = fit.weights, fit.hessian
    units = np.array([1.0, *(_units(slope, (1,))[-1] if slope else 1.0 for slope in slopes)])
    shares = units / _widths(slopes)
    errors = 1 / np.sqrt(hessian.diagonal())
    # An amount below its error keeps a digit, unless it is next to nothing.
    sizes = np.minimum(errors, np.abs(weights) + errors / 100)
    exponents = np.floor(np.log10(sizes * shares * spread))
    exponents[0] = min(exponents)
    counts, cost = _nearest(weights, hessian, 10.0**exponents / spread / shares, fit)
    amounts = [
        float(f"{count:.0f}e{power:.0f}") for count, power in zip(counts, exponents, strict=True)
    ]
    return Rounded(np.array([amounts]) + 0.0, units, cost)


def _widths(slopes: list[Slope | None]) -> np.ndarray:
    return np.array([1.0, *(slope.high - slope.low if slope else 1.0 for slope in slopes)])


def _points_unit(slope: Slope | None, size: float, least: float) -> float:
    """The first unit that earns ``least`` of the range's ``size`` points; powers of ten lead."""
    if slope is None:
        return 1.0
    tens, units = _units(slope, (1,)), _units(slope, (1, 2, 5))
    width = slope.high - slope.low
    return next((u for u in tens + units if u / width * size >= least), units[-1])


def _units(slope: Slope, digits: tuple[int, ...]) -> list[float]:
    """Round units that fit in a slope's range, in rising order: whole ones, if its bounds are."""
    width = slope.high - slope.low
    least = 1 if slope.low % 1 == 0 and slope.high % 1 == 0 and width > 1 else 0
    top = math.floor(math.log10(width * (1 + 1e-9)))
    units = (float(f"{digit}e{power}") for power in range(top - 4, top + 1) for digit in digits)
    return [unit for unit in units if least <= unit <= width * (1 + 1e-9)]


def _nearest(
    weights: np.ndarray, hessian: np.ndarray, steps: np.ndarray, fit: Fit
) -> tuple[np.ndarray, float]:
    """Each weight as a whole number of its steps, and what that costs.

    They are rounded one by one, the intercept last, and the others make up for each (Babai 1986).
    """
    hessian, counts = hessian * steps * steps[:, None], weights / steps
    order = np.r_[0, 1 + np.argsort(hessian.diagonal()[1:], kind="stable")]
    upper = np.linalg.cholesky(hessian[np.ix_(order, order)]).T
    exact, whole, signs = counts[order], counts[order], fit.signs[order]
    for i in reversed(range(len(order))):
        wanted = exact[i] - upper[i, i + 1 :] @ (whole - exact)[i + 1 :] / upper[i, i]
        whole[i] = 0 if signs[i] * wanted < 0 else np.rint(wanted)
    if fit.gaps is not None:
        whole = mended((fit.gaps * steps)[:, order], whole, exact, upper.T @ upper, signs)
    counts[order] = whole
    return counts, float(np.sum((upper @ (whole - exact)) ** 2) / 2)
