"""What a column of numbers looks like by itself: its step, its point masses and its quantiles."""

import heapq
import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from skswarm.core.data.table import SECONDS_PER_DAY

MAX_POINT_MASSES, MAX_KNOTS = 16, 64
LARGEST, _SMALLEST = 1e300, 1e-280  # differences and slopes stay finite
_MOST_DECIMALS = 6
# With fewer, or with more knots, a small table's outliers are fitted and look usual. The numbers of
# this kind in densities/ come from the tuning tables of benchmarks/network_densities.py.
_ROWS_IN_A_TAIL = _ROWS_IN_A_MASS = 12


@dataclass(frozen=True, eq=False)
class Margin:
    """A value's *part* is 0 for an ordinary number, then each point mass, and last missing.

    Attributes
    ----------
    step : float
        All values are multiples of it, and each stands for a cell that wide. Otherwise it is 0.
    point_masses : ndarray
    knots, scores : ndarray
        Ascending quantiles of the ordinary numbers, and their normal scores.
    """

    step: float
    point_masses: np.ndarray
    knots: np.ndarray
    scores: np.ndarray
    has_missing: bool
    is_date: bool

    @property
    def n_parts(self) -> int:
        return 1 + len(self.point_masses) + self.has_missing

    @property
    def unit(self) -> float:
        return SECONDS_PER_DAY if self.is_date else 1.0

    @cached_property
    def spread(self) -> float:
        """A normal column's standard deviation. The range is at most 50 times as wide."""
        low, high = self.quantiles(np.array([-1.0, 1.0]))
        return float(max((high - low) / 2, (self.knots[-1] - self.knots[0]) / 50))

    def quantiles(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(scores, self.scores, self.knots))

    def parts(self, values: np.ndarray) -> np.ndarray:
        parts = np.where(np.isnan(values), self.n_parts - 1, 0)
        for part, mass in enumerate(self.point_masses, 1):
            parts[values == mass] = part
        return parts

    def segments(self, values: np.ndarray) -> np.ndarray:
        """Between which knots each value lies. One on a knot goes to the denser side."""
        inner, density = self.knots[1:-1], np.diff(self.scores) / np.diff(self.knots)
        left, right = (np.searchsorted(inner, values, side) for side in ("left", "right"))
        return np.where(density[left] >= density[right], left, right)

    def rounded(self, values: np.ndarray) -> np.ndarray:
        if not self.step:
            return values
        multiples = np.round(values / self.step) * self.step + 0.0
        return multiples.round(_MOST_DECIMALS) if self.step % 1 else multiples

    def border(self, cut: float) -> float:
        """The number below which lies whatever is rounded to ``cut`` or less."""
        nearest = float(self.rounded(np.array(cut)))
        return nearest + (self.step if nearest <= cut else -self.step) / 2


def tamed(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) < _SMALLEST, 0.0, np.clip(values, -LARGEST, LARGEST))


def ramps(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A last axis of functions, each of which rises from 0 at one knot to 1 at the next."""
    return np.asarray(
        (np.clip(values[..., None], knots[:-1], knots[1:]) - knots[:-1]) / np.diff(knots)
    )


def fit_margin(
    values: np.ndarray, has_missing: bool, is_date: bool, rng: np.random.Generator
) -> tuple[Margin, np.ndarray]:
    """The margin, and the ordinary numbers among the values, spread over their cells."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    step = _step(distinct)
    masses = _point_masses(distinct, counts, step)
    ordinary = _spread_out(values[~np.isnan(values) & ~np.isin(values, masses)], step, rng)
    if len(ordinary) and ordinary.min() < ordinary.max():
        distinct, counts = np.unique(ordinary, return_counts=True)
    elif len(distinct) == 1:
        distinct = distinct + np.array([-0.5, 0.5]) * (abs(distinct[0]) or 1.0)
        counts = np.ones(2, int)
    places = _knot_places(distinct, counts)
    scores = ndtri((np.cumsum(counts) - counts / 2)[places] / counts.sum())
    return Margin(step, masses, distinct[places], scores, has_missing, is_date), ordinary


def _step(distinct: np.ndarray) -> float:
    for decimals in range(_MOST_DECIMALS + 1):
        if np.abs(distinct).max() > 2**44 / 10**decimals:  # rounding errors would pass for steps
            break
        scaled = distinct * 10**decimals
        if (np.abs(scaled - scaled.round()) <= 1e-15 * np.abs(scaled)).all():
            return float(np.gcd.reduce(scaled.round().astype(np.int64)) / 10**decimals)
    return 0.0


def _point_masses(distinct: np.ndarray, counts: np.ndarray, step: float) -> np.ndarray:
    """Values in 2% of the rows, and four times as common as the cells around them."""
    if len(distinct) == 1:
        return distinct
    found = []
    for place in np.flatnonzero(counts >= max(_ROWS_IN_A_MASS, 0.02 * counts.sum())).tolist():
        near = np.arange(max(place - 2, 0), min(place + 3, len(distinct)))
        usual = np.median(counts[near[near != place]]) * step / np.median(np.diff(distinct[near]))
        if counts[place] - 3 * math.sqrt(counts[place]) * bool(step) >= 4 * usual:
            found.append(place)
    return distinct[sorted(sorted(found, key=lambda place: -counts[place])[:MAX_POINT_MASSES])]


def _spread_out(values: np.ndarray, step: float, rng: np.random.Generator) -> np.ndarray:
    """Equal values fill their cell evenly, in a random order."""
    if not step:
        return values
    order = rng.permutation(len(values))
    order = order[np.argsort(values[order], kind="stable")]
    _, firsts, counts = np.unique(values[order], return_index=True, return_counts=True)
    shares = np.empty(len(values))
    shares[order] = (np.arange(len(values)) - firsts.repeat(counts) + 0.5) / counts.repeat(counts)
    return np.asarray(values + step * (shares - 0.5))


def _knot_places(distinct: np.ndarray, counts: np.ndarray) -> list[int]:
    """Evenly spaced normal scores, and then wherever the density jumps, as at a gap."""
    below, n = np.cumsum(counts), int(counts.sum())
    reach = max(-ndtri(min(_ROWS_IN_A_TAIL / n, 0.5)), 0.0)
    scores = ndtri((below - counts / 2) / n)
    n_even = max(round(min(0.4 * math.sqrt(n) - 2, 1.5 * n ** (1 / 3))), 0)
    even = np.searchsorted(scores, np.linspace(-reach, reach, n_even))
    places = {0, len(distinct) - 1, *even[even < len(distinct)].tolist()}
    splits = [_best_split(distinct, below, *ends) for ends in pairwise(sorted(places))]
    heapq.heapify(splits)
    while len(places) < MAX_KNOTS and -splits[0][0] > math.log(n) + 3:
        _, low, place, high = heapq.heappop(splits)
        places.add(place)
        for ends in (low, place), (place, high):
            heapq.heappush(splits, _best_split(distinct, below, *ends))
    return sorted(places)


def _best_split(
    distinct: np.ndarray, below: np.ndarray, low: int, high: int
) -> tuple[float, int, int, int]:
    """Minus the log-likelihood that a histogram gains by one more edge, and its three places."""
    if high - low < 2:
        return 0.0, low, low, high

    def fit(start: int | slice, stop: int | slice) -> np.ndarray:
        n_rows = below[stop] - below[start]
        return np.asarray(n_rows * (np.log(n_rows) - np.log(distinct[stop] - distinct[start])))

    inner = slice(low + 1, high)
    gains = fit(low, inner) + fit(inner, high) - fit(low, high)
    return -float(gains.max()), low, low + 1 + int(gains.argmax()), high
