"""Gravitational search: good points are heavy, and attract the others."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.core.parameters import FROM_ZERO, number
from skswarm.optimize.continuous.draws import fill_uniform
from skswarm.optimize.continuous.search import POPULATION, Optimizer, Search

_EPSILON = 2.0**-52
_WORK_PER_CALL = 10_000_000  # a few hundredths of a second, so that Ctrl-C is felt


@dataclass(frozen=True)
class GravitationalSearch(Optimizer):
    """GSA (Rashedi, Nezamabadi-pour and Saryazdi 2009).

    Only the heaviest agents attract: at first all, and at the end 2%. An agent that leaves the box
    has that variable drawn anew.

    Parameters
    ----------
    n_particles
        The number of agents.
    gravity, decay
        The constant of gravity is ``gravity * exp(-decay * progress)``. It is a length in the
        variables' own units, and 100 suits ranges of about 10 to 200.

    Notes
    -----
    Departures: at least one agent always attracts, and one without a finite value has no mass.
    """

    n_particles: int = 50
    gravity: float = 100.0
    decay: float = 20.0

    _allowed: ClassVar = {"n_particles": POPULATION, "gravity": number(above=0), "decay": FROM_ZERO}

    def _search(self) -> type[Search]:
        return GravitySearch


def masses(values: np.ndarray) -> np.ndarray:
    """From nothing for the worst value to most for the best. They sum to one."""
    usable = values < np.inf
    if not usable.any():
        return np.full(len(values), 1 / len(values))
    values = np.clip(values, -1e300, 1e300)
    gaps = np.where(usable, values[usable].max() - values, 0)
    return gaps / gaps.sum() if gaps.any() else usable / usable.sum()


@kernel
def attract(
    velocities: np.ndarray,
    positions: np.ndarray,
    sources: np.ndarray,
    strengths: np.ndarray,
    stream: np.ndarray,
    draws: np.ndarray,
) -> None:
    """Add each source's pull. Its size does not fall with distance, as in the paper."""
    for i in range(len(positions)):
        x, v = positions[i], velocities[i]
        for k in range(len(sources)):
            source, squared = sources[k], 0.0
            for j in range(len(x)):
                squared += (source[j] - x[j]) ** 2
            pull = strengths[k] / (math.sqrt(squared) + _EPSILON)
            fill_uniform(stream, draws)
            for j in range(len(x)):
                v[j] += draws[j] * pull * (source[j] - x[j])


class GravitySearch(Search):
    method: GravitationalSearch

    def _begin(self, n_starts: int) -> np.ndarray:
        self.positions = self._scatter(self.method.n_particles)
        self.velocities = np.zeros_like(self.positions)
        return self.positions

    def _propose(self) -> tuple[np.ndarray, np.ndarray]:
        x, v, mass = self.positions, self.velocities, masses(self.values)
        n_heavy = max(1, round(len(x) * (1 - 0.98 * self.progress)))
        heavy = np.argsort(-mass, kind="stable")[:n_heavy]
        gravity = self.method.gravity * math.exp(-self.method.decay * self.progress)
        sources, strengths, draws = x[heavy], gravity * mass[heavy], np.empty(x.shape[1])
        v *= self.random(*v.shape)
        step = max(1, _WORK_PER_CALL // sources.size)
        for first in range(0, len(x), step):
            rows = slice(first, first + step)
            attract(v[rows], x[rows], sources, strengths, self.stream, draws)
        moved = x + v
        inside = (self.lower <= moved) & (moved <= self.upper)
        if not inside.all():
            moved = np.where(inside, moved, self._scatter(len(x)))
        return moved, self._everyone

    def _learn(self, points: np.ndarray, values: np.ndarray) -> None:
        self.positions = points
        self.values: np.ndarray = values
