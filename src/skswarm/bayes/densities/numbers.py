"""The distribution of a column of numbers or dates, given its parents."""

import math
from dataclasses import dataclass

import numpy as np

from skswarm.bayes.densities import student
from skswarm.bayes.densities.categories import Logit, chosen, pick
from skswarm.bayes.densities.margins import Margin
from skswarm.bayes.densities.terms import Predictor, Values

MAX_LOG_SCALE = 5.0
_NARROW = 0.05  # Across so small a cell, the density is as good as constant.
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class NumberDensity:
    """``parts`` decides between an ordinary number, each point mass, and missing.

    An ordinary number follows a transformation model: a rising function of it, which is linear
    between the ``heights`` at the margin's knots, is ``location`` plus noise. The noise has
    Student's distribution with ``freedom`` degrees of freedom, and the scale ``exp(log_scale)``.
    """

    margin: Margin
    parts: Logit
    heights: np.ndarray
    location: Predictor
    log_scale: Predictor
    freedom: float

    @property
    def n_uniforms(self) -> int:
        return 1 + (self.margin.n_parts > 1)

    def log_density(self, own: np.ndarray, values: Values) -> np.ndarray:
        margin = self.margin
        logs = self._ordinary(np.where(np.isnan(own), margin.knots[0], own), values)
        if margin.n_parts == 1:
            return logs + math.log(margin.unit)
        parts, chances = margin.parts(own), self.parts.probabilities(values)
        logs = logs + np.log(chances[..., 0])
        special = np.log(chosen(chances, parts))
        # An ordinary number may be rounded to a point mass.
        masses = np.logaddexp(special, logs + math.log(margin.step)) if margin.step else special
        # In small units densities are large, and beside them a common value would look rare.
        masses = masses - math.log(min(margin.spread / margin.unit, 1.0))
        return np.where(
            parts == 0, logs + math.log(margin.unit), np.where(np.isnan(own), special, masses)
        )

    def log_mass(self, ends: tuple[float, float] | None, values: Values) -> np.ndarray:
        """Of the values above one end and up to the other or, for None, of missing."""
        return np.log(self._within(ends, values).sum(axis=-1))

    def draw(self, uniforms: np.ndarray, values: Values) -> np.ndarray:
        chances = self.parts.probabilities(values)
        return self._drawn(chances, (-np.inf, np.inf), uniforms, values)

    def draw_within(
        self, ends: tuple[float, float] | None, uniforms: np.ndarray, values: Values
    ) -> np.ndarray:
        masses = self._within(ends, values)
        chances = masses / masses.sum(axis=-1, keepdims=True)
        return self._drawn(chances, self._borders(ends or (-np.inf, np.inf)), uniforms, values)

    def draw_as_seen(self, uniforms: np.ndarray, values: Values) -> np.ndarray:
        """Within the training range, and of no part that training lacked."""
        knots, chances = self.margin.knots, self.parts.probabilities(values, smoothed=False)
        return self._drawn(chances, (knots[0], knots[-1]), uniforms, values)

    def _ordinary(self, own: np.ndarray, values: Values) -> np.ndarray:
        """The log density or, if there is a step, its mean over the value's cell."""
        margin, (location, scale) = self.margin, self._noise(values)
        slopes = (np.diff(self.heights) / np.diff(margin.knots))[margin.segments(own)]
        at = student.log_density((self._height(own) - location) / scale, self.freedom)
        logs = np.asarray(at + np.log(slopes) - np.log(scale))
        if not margin.step:
            return logs
        low, high = (
            np.broadcast_to((self._height(own + half) - location) / scale, logs.shape)
            for half in (-margin.step / 2, margin.step / 2)
        )
        is_wide = (high - low > _NARROW) & (np.abs(low) < 1e6)
        masses = student.mass(low[is_wide], high[is_wide], self.freedom)
        logs[is_wide] = np.log(masses + _TINY) - math.log(margin.step)
        return logs

    def _within(self, ends: tuple[float, float] | None, values: Values) -> np.ndarray:
        """The probability of each part, and of lying between the ends."""
        margin, chances = self.margin, self.parts.probabilities(values)
        if ends is None:
            return np.asarray(chances * (np.arange(margin.n_parts) == margin.n_parts - 1))
        location, scale = self._noise(values)
        low, high = (
            (self._height(np.array(end)) - location) / scale for end in self._borders(ends)
        )
        ordinary = student.mass(low, high, self.freedom)[..., None] + _TINY
        special = self._special_values()
        is_inside = (ends[0] < special) & (special <= ends[1])
        return np.asarray(chances * np.where(np.arange(margin.n_parts) == 0, ordinary, is_inside))

    def _drawn(
        self, chances: np.ndarray, ends: tuple[float, float], uniforms: np.ndarray, values: Values
    ) -> np.ndarray:
        location, scale = self._noise(values)
        low, high = np.array(-np.inf), np.array(np.inf)
        if ends != (-np.inf, np.inf):
            low, high = ((self._height(np.array(end)) - location) / scale for end in ends)
        heights = location + scale * student.between(low, high, uniforms[..., 0], self.freedom)
        numbers = self.margin.rounded(extended(heights, self.heights, self.margin.knots))
        if self.margin.n_parts == 1:
            return numbers
        parts = pick(chances, uniforms[..., 1])
        return np.where(parts == 0, numbers, self._special_values()[parts])

    def _special_values(self) -> np.ndarray:
        return np.r_[np.nan, self.margin.point_masses, [np.nan] * self.margin.has_missing]

    def _borders(self, ends: tuple[float, float]) -> tuple[float, float]:
        return self.margin.border(ends[0]), self.margin.border(ends[1])

    def _height(self, own: np.ndarray) -> np.ndarray:
        return extended(own, self.margin.knots, self.heights)

    def _noise(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        log_scale = np.clip(self.log_scale(values)[..., 0], -MAX_LOG_SCALE, MAX_LOG_SCALE)
        return self.location(values)[..., 0], np.exp(log_scale)


def extended(at: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Linear interpolation, whose first and last pieces go on."""
    first, last = (np.diff(ys) / np.diff(xs))[[0, -1]]
    with np.errstate(over="ignore"):
        beyond = first * np.minimum(at - xs[0], 0) + last * np.maximum(at - xs[-1], 0)
    return np.asarray(np.interp(at, xs, ys) + np.clip(beyond, -1e300, 1e300))
