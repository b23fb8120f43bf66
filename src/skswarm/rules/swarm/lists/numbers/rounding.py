"""From moments to formulas in the columns' own units, with numbers that are short to print."""

import math

import numpy as np

from skswarm.rules.swarm.lists.numbers.objective import Formula, Objective, fit, gram_matrix, solve
from skswarm.rules.swarm.lists.numbers.scales import Scales
from skswarm.rules.swarm.lists.numbers.shrinking import shrunk

# Rounding a rule's numbers may add this share to its squared error.
_ROUNDING_LOSS = 1e-3
# Below this share of the target's variance, an error is that of the arithmetic.
_EXACT = 1e-14
# A formula may pass the range of its rows' targets by this share of it, on either side.
_MARGIN = 0.1
# A law is exact if it leaves less than this share of the noise, with so many rows to spare.
_EXACT_LAW, _SPARE_ROWS = 1e-6, 4
# Bounds are read from a histogram of the target with so many cells.
_N_CELLS = 1024
_MAX_DIGITS = 17  # of a float


def short_formula(
    objective: Objective,
    scales: Scales,
    columns: list[int],
    moments: np.ndarray,
    surrounding: float | None = None,
) -> tuple[float, dict[int, float]]:
    """The intercept, and the coefficients by their columns' places among a block's numbers.

    A constant is shrunk towards ``surrounding``, if that is given.
    """
    centre, spread = float(scales.centre[-1]), float(scales.spread[-1])
    if moments[0] <= 0 or scales.lowest == scales.highest:
        return min(max(centre, scales.lowest), scales.highest), {}
    gram = gram_matrix(moments / moments[0])
    coefficients, error = _least_squares(objective, moments, gram, surrounding)
    fields = np.flatnonzero(coefficients[1:]) + 1
    allowed = (_ROUNDING_LOSS * error + _EXACT) / (len(fields) + 1)

    # The intercept makes up for a rounded coefficient, so only a column's spread here counts.
    intercept, slopes = centre + spread * (coefficients @ gram[0, :-1]), {}
    for field in fields:
        column, mean = columns[field - 1], gram[0, field]
        unit = spread / scales.spread[column]
        leeway = math.sqrt(allowed / max(gram[field, field] - mean**2, _EXACT))
        slope = shortest(
            coefficients[field] * unit, min(leeway, abs(coefficients[field]) / 4) * unit
        )
        intercept -= slope * (scales.centre[column] + mean * scales.spread[column])
        slopes[column] = slope
    return shortest(intercept, spread * math.sqrt(allowed)), slopes


def _least_squares(
    objective: Objective, moments: np.ndarray, gram: np.ndarray, surrounding: float | None
) -> tuple[np.ndarray, float]:
    """A rule's coefficients and mean squared error. Where the error is far below the noise that
    the search assumed, they are shrunk less, so that an exact law comes out exact."""
    formula = Formula.of(objective)
    fit(objective, moments, formula)
    solve(objective, formula, formula.size[0])
    fields, coefficients = formula.fields[: formula.size[0]], formula.coefficients
    n_spare = moments[0] * objective.likelihood_weight - len(fields)

    def error(coefficients: np.ndarray) -> float:
        residual = np.append(coefficients, -1.0)
        return max(0.0, float(residual @ gram @ residual))

    unshrunk = np.zeros(len(coefficients))
    unshrunk[0] = gram[0, -1] / gram[0, 0]
    if len(fields) > 1:
        unshrunk[fields] = np.linalg.lstsq(gram[np.ix_(fields, fields)], gram[fields, -1])[0]
    same_signs = np.array_equal(np.sign(unshrunk[1:]), np.sign(coefficients[1:]))
    if n_spare >= _SPARE_ROWS and same_signs and error(unshrunk) < _EXACT_LAW * objective.noise:
        coefficients = unshrunk
    elif surrounding is not None:
        coefficients[0] = shrunk(objective, moments, surrounding)
    return coefficients, error(coefficients)


def shortest(value: float, leeway: float) -> float:
    """The number with the fewest digits within ``leeway`` of a value."""
    if abs(value) <= leeway:
        return 0.0
    roundings = (float(f"{value:.{digits}e}") for digits in range(_MAX_DIGITS))
    return next((short for short in roundings if abs(short - value) <= leeway), float(value))


def target_edges(scales: Scales) -> np.ndarray:
    return np.linspace(scales.lowest, scales.highest, _N_CELLS + 1)


def short_bounds(scales: Scales, edges: np.ndarray, histogram: np.ndarray) -> tuple[float, float]:
    """A little more than the range of a rule's targets, but within the table's."""
    cells = np.flatnonzero(histogram) if histogram.any() else [0, len(edges)]  # a kept rule
    low, high = edges[max(0, cells[0] - 1)], edges[min(len(edges) - 1, cells[-1])]
    margin = _MARGIN * (high - low)
    return (
        max(shortest(low - margin, margin / 2), _outwards(scales.lowest, -margin / 8)),
        min(shortest(high + margin, margin / 2), _outwards(scales.highest, margin / 8)),
    )


def _outwards(value: float, reach: float) -> float:
    """A short number at or just past a value, and of the same sign: prices stay positive."""
    reach = math.copysign(min(abs(reach), abs(value)) if value * reach <= 0 else reach, reach)
    return shortest(value + reach / 2, abs(reach) / 2 * (1 + 1e-9))
