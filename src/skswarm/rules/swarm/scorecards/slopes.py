"""The bounds between which a slope may run, for each numeric column."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skswarm.core.data.cuts import shortest_number
from skswarm.rules.index.terms import Antecedent

SLOPE = 6  # an operator beside those of `rules.index.terms`
_INNER_KNOTS = 9
_KNOT_SLACK = 0.35  # of the way to the next knot
# The outer knots lie at most this share of the range beyond the training values.
_OVERHANG = 0.02
# An edge that is within this share of the edges' range from an end says nothing more.
_NEAR = 0.001
# The outermost edges only cut off outliers, so their knots stray from them so much less.
_END_STIFFNESS = 3
# A slope that varies by less than this share of its mean is a constant, to single precision.
_LEAST_SPREAD = 1e-4


class Knots(NamedTuple):
    """One column's bounds for slopes, and for each pair of them what the search needs."""

    values: np.ndarray
    scales: np.ndarray  # [low, high]: gives the slope an even flag's spread
    # [low, high]: the mean value of a slope that an expert starts below the data, and otherwise 0
    offsets: np.ndarray
    is_supported: np.ndarray  # [low, high]: whether enough rows lie on both sides
    n_bends: np.ndarray  # [low, high]: how many of the two lie inside the column's range

    @staticmethod
    def of(
        cells: np.ndarray,
        edges: np.ndarray,
        codes: np.ndarray,
        weights: np.ndarray,
        min_weight: float,
        given: Collection[tuple[float, float]] = (),
    ) -> "Knots":
        """``codes`` are the bins of the ``cells``, and ``given`` the bounds that a person wrote."""
        n_bins = len(edges) + 1
        present = codes < n_bins
        cells, codes, total = cells[present], codes[present], weights.sum()
        sizes = np.bincount(codes, weights[present], n_bins)
        own = _short_knots(cells, edges) if np.count_nonzero(sizes) > 2 else np.zeros(0)
        values = np.union1d(own, np.ravel(list(given)))

        means = np.bincount(codes, weights[present] / sizes[codes] * cells, n_bins)
        low, high = values[:, None, None], values[None, :, None]
        with np.errstate(all="ignore"):  # a range near the limits of float64 gets no slope
            shares = np.nan_to_num(((means - low) / (high - low)).clip(0, 1)) * (high > low)
            mean, widths = shares @ sizes / total, (high - low)[..., 0]
            spread = np.sqrt(shares**2 @ sizes / total - mean**2)
            varies = spread > _LEAST_SPREAD * mean
            scales = np.nan_to_num(np.where(varies, 0.5 / spread, 1) / widths, posinf=0, neginf=0)
            is_below = values < min(own.min(initial=np.inf), cells.min(initial=np.inf))
            offsets = np.where(is_below[:, None] & (scales > 0), mean * widths * scales, 0.0)
        support = np.minimum((shares > 0) @ sizes, (shares < 1) @ sizes)
        is_supported = varies & (scales > 0) & (support >= min_weight)
        ends = [0, -1] if len(edges) <= _INNER_KNOTS else [0, 1, -2, -1]
        is_inner = np.isin(values, own[ends] if len(own) else [], invert=True).astype(int)
        n_bends = is_inner[:, None] + is_inner
        for pair in (own[:2], own[-2:]) if len(ends) > 2 and len(own) > 3 else ():
            n_bends[tuple(np.searchsorted(values, pair))] = 1  # It rises in one tail alone.
        return Knots(values, np.where(scales > 0, scales, 1.0), offsets, is_supported, n_bends)


def slope_term(column: int, low: int, high: int) -> Antecedent:
    """The slope between the column's knots of these numbers."""
    return ((column, SLOPE, 2, low, high),)


def end_to_end(terms: Sequence[Antecedent]) -> list[Antecedent]:
    """The rules, then each column's slopes: as pieces that do not overlap, unless they are more."""
    laid, slopes = [], defaultdict(list)
    for term in terms:
        column, operator, _, *bounds = term[0]
        if operator == SLOPE:
            slopes[column].append(tuple(bounds))
        else:
            laid.append(term)
    for column, pairs in slopes.items():
        knots = sorted({knot for pair in pairs for knot in pair})
        pieces = [(a, b) for a, b in pairwise(knots) if any(low <= a < high for low, high in pairs)]
        shorter = pairs if len(pieces) > len(pairs) else pieces
        laid += [slope_term(column, *pair) for pair in shorter]
    return laid


def _short_knots(cells: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The ends of the range, and the shortest edge near each of some evenly spaced ones."""
    least, most = ends = np.array([cells.min(), cells.max()])
    reach, near = _OVERHANG * most - _OVERHANG * least, _NEAR * edges[-1] - _NEAR * edges[0]
    with np.errstate(over="ignore"):
        beyond = shortest_number(np.array([least - reach, most]), np.array([least, most + reach]))
    ends = np.where(np.isfinite(beyond) & (_digits(beyond) < _digits(ends)), beyond, ends)
    if len(edges) > _INNER_KNOTS:
        places, step = np.linspace(0, len(edges) - 1, _INNER_KNOTS, retstep=True)
        distances = np.abs(np.arange(len(edges)) - places[:, None]) / step
        distances[[0, -1]] *= _END_STIFFNESS
        lengths = np.where(distances <= _KNOT_SLACK, _digits(edges), 99)  # or too many
        edges = edges[(lengths + distances).argmin(axis=1)]
    return np.union1d(ends, edges[(edges > least + near) & (edges < most - near)])


def _digits(numbers: np.ndarray) -> np.ndarray:
    mantissas = (f"{abs(number):.14e}".partition("e")[0] for number in numbers.tolist())
    return np.array([len(mantissa.replace(".", "").rstrip("0")) for mantissa in mantissas])
