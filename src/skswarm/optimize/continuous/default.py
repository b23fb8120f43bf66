"""Our default optimiser: particles that fly, or leap from their best points."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.core.parameters import SHARE, optional
from skswarm.optimize.continuous.draws import fill_uniform
from skswarm.optimize.continuous.search import POPULATION, Optimizer, Search

# The layers of a flock's array of points, and the rows of its array of numbers.
POSITION, VELOCITY, BEST, FORMER = range(4)
VALUE, STRIDE, BREADTH = range(3)
_N_STYLES = 6
_INERTIA, _ACCELERATION = 0.6, 1.7
_ELITE = 0.15
_RESTART_AFTER = 30


@dataclass(frozen=True)
class SwarmOptimizer(Optimizer):
    """The default method: a particle swarm crossed with adaptive differential evolution.

    In each iteration a particle flies or leaps. A flight is the usual velocity step, towards its
    own best point and that of one of the swarm's best. A leap starts from its best point, goes
    towards one of the swarm's best and along the difference of two others, and changes only some
    variables. The swarm learns from successful leaps how long and how broad to make them, as in
    SHADE (Tanabe and Fukunaga 2013). A swarm that has collapsed is scattered again.

    Parameters
    ----------
    n_particles
        The swarm's size. None sizes it by the budget, and drops its worst particles as that is
        spent.
    flight
        The chance that a particle flies.
    """

    n_particles: int | None = None
    flight: float = 0.2

    _allowed: ClassVar = {"n_particles": optional(POPULATION), "flight": SHARE}

    def _search(self) -> type[Search]:
        return DefaultSearch


@inline_kernel
def _stride(centre: float, stream: np.ndarray) -> float:
    """A Cauchy draw in (0, 1]."""
    while True:
        stride = centre + 0.1 * math.tan(math.pi * (uniform(stream) - 0.5))
        if stride > 0:
            return min(stride, 1.0)


@kernel
def propose(
    flock: np.ndarray,
    notes: np.ndarray,
    ranked: np.ndarray,
    styles: np.ndarray,
    box: np.ndarray,
    flight: float,
    stream: np.ndarray,
    points: np.ndarray,
) -> None:
    """A new point for each of the best ``len(points)`` particles."""
    n, d = points.shape
    lower, upper, draws = box[0], box[1], box[2]
    for row in range(n):
        i, point = ranked[row], points[row]
        own = flock[BEST, i]
        elite = flock[BEST, ranked[randint(stream, max(2, int(_ELITE * n)))]]
        fill_uniform(stream, draws)
        if uniform(stream) < flight:
            notes[STRIDE, i] = 0.0
            x, v = flock[POSITION, i], flock[VELOCITY, i]
            fill_uniform(stream, point)
            for j in range(d):
                pull = draws[j] * (own[j] - x[j]) + point[j] * (elite[j] - x[j])
                point[j] = x[j] + _INERTIA * v[j] + _ACCELERATION * pull
        else:
            style = randint(stream, _N_STYLES)
            stride = _stride(styles[0, style], stream)
            noise = 0.25 * (uniform(stream) - uniform(stream))
            breadth = min(max(styles[1, style] + noise, 0.0), 1.0)
            notes[STRIDE, i], notes[BREADTH, i] = stride, breadth
            ahead = flock[BEST, ranked[(row + 1 + randint(stream, n - 1)) % n]]
            behind = flock[BEST + randint(stream, 2), ranked[randint(stream, n)]]
            draws[randint(stream, d)] = -1.0
            for j in range(d):
                step = stride * (elite[j] - own[j] + ahead[j] - behind[j])
                point[j] = own[j] + (step if draws[j] < breadth else 0.0)
        for j in range(d):
            held = min(max(point[j], lower[j]), upper[j])
            point[j] = held if held == point[j] else 0.5 * (held + own[j])


@kernel
def absorb(
    flock: np.ndarray,
    notes: np.ndarray,
    ranked: np.ndarray,
    styles: np.ndarray,
    style: int,
    points: np.ndarray,
    values: np.ndarray,
) -> None:
    """Update the particles and their ranking, and learn one style from the leaps that gained."""
    n, d = points.shape
    total = strides = squares = breadths = 0.0
    for row in range(n):
        i, point = ranked[row], points[row]
        x, v, own, former = flock[POSITION, i], flock[VELOCITY, i], flock[BEST, i], flock[FORMER, i]
        gain, stride = notes[VALUE, i] - values[row], notes[STRIDE, i]
        kept = values[row] <= notes[VALUE, i]
        if stride == 0:
            for j in range(d):
                v[j], x[j] = point[j] - x[j], point[j]
        elif kept:
            for j in range(d):
                v[j], x[j] = point[j] - own[j], point[j]
        if kept:
            notes[VALUE, i] = values[row]
            for j in range(d):
                former[j], own[j] = own[j], point[j]
        if stride > 0 and 0 < gain < 1e300:
            total += gain
            strides += gain * stride
            squares += gain * stride * stride
            breadths += gain * notes[BREADTH, i]
    if squares > 0:
        styles[0, style], styles[1, style] = squares / strides, breadths / total
    for row in range(1, n):  # an insertion sort, since few ranks change
        i, place = ranked[row], row
        while place and notes[VALUE, i] < notes[VALUE, ranked[place - 1]]:
            ranked[place] = ranked[place - 1]
            place -= 1
        ranked[place] = i


class DefaultSearch(Search):
    method: SwarmOptimizer
    _level: float

    def _begin(self, n_starts: int) -> np.ndarray:
        d, n = len(self.lower), self.method.n_particles
        if n is None:
            n = max(round(min(0.4 * math.sqrt(self.max_evals), 20 * d, 400)), 10, n_starts)
        self._last_size = self.method.n_particles or max(n // 8, 6)
        self._box = np.array([self.lower, self.upper, self.lower])  # the third row is for draws
        self._flight = float(self.method.flight)
        self._scattered = True
        return self._scatter(n)

    def _propose(self) -> tuple[np.ndarray, np.ndarray]:
        n = round(self.n_members + (self._last_size - self.n_members) * self.progress)
        n = min(max(n, 2), len(self._ranked))
        if self._collapsed(n):
            self._scattered = True
            return self._scatter(n), self._everyone[:n]
        points, ranked = np.empty((n, len(self.lower))), self._ranked
        propose(
            self._flock,
            self._notes,
            ranked,
            self._styles,
            self._box,
            self._flight,
            self.stream,
            points,
        )
        return points, ranked[:n].copy()

    def _collapsed(self, n: int) -> bool:
        """Whether all particles have had the same value, but for rounding, at two checks."""
        if len(self._history) % _RESTART_AFTER:
            return False
        best, worst = self._notes[VALUE, self._ranked[[0, n - 1]]].tolist()
        level, self._level = self._level, worst
        return level - best <= 1e-13 * abs(best) and math.isfinite(best)

    def _learn(self, points: np.ndarray, values: np.ndarray) -> None:
        if not self._scattered:
            style = len(self._history) % _N_STYLES
            absorb(self._flock, self._notes, self._ranked, self._styles, style, points, values)
            return
        self._flock: np.ndarray = np.array([points, np.zeros_like(points), points, points])
        self._notes: np.ndarray = np.array([values, values, values])
        self._ranked: np.ndarray = np.argsort(values, kind="stable")
        self._styles: np.ndarray = np.full((2, _N_STYLES), 0.5)
        self._scattered, self._level = False, math.inf
