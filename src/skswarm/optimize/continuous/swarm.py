"""The one loop that all the published particle swarms share."""

import math
from typing import Any

import numpy as np
from scipy.special import expit

from skswarm.core.jit.compiling import kernel
from skswarm.optimize.continuous.search import Search


def read_neighbours(given: Any, n: int) -> np.ndarray:
    """A topology's answer as a table that kernels can trust, with its gaps at the rows' ends."""
    if not isinstance(given, np.ndarray):
        rows = [list(row) for row in given]
        longest = max([1, *map(len, rows)])
        given = np.array([row + [-1] * (longest - len(row)) for row in rows])
    if given.ndim != 2 or len(given) not in (1, n) or not given.size or given.dtype.kind != "i":
        raise ValueError(
            f"A topology must give a row of particles' indices for each of the {n} particles, "
            f"not {given.dtype} of shape {given.shape}."
        )
    least, most = given.min(), given.max()
    if least < -1 or most >= n:
        wrong = most if most >= n else least
        raise ValueError(f"A topology named particle {wrong}, but they run from 0 to {n - 1}.")
    if least < 0:
        given = -np.sort(-given, axis=1)[:, : max(1, (given >= 0).sum(axis=1).max())]
    table = np.array(given, dtype=np.int64, order="C")
    table.flags.writeable = False
    return table


@kernel
def find_leaders(neighbours: np.ndarray, best_values: np.ndarray, leaders: np.ndarray) -> None:
    """Each particle's best neighbour. One without neighbours leads itself."""
    leader = -1
    for i in range(len(leaders)):
        if i < len(neighbours):
            leader = neighbours[i, 0]
            for other in neighbours[i]:
                if other >= 0 and best_values[other] < best_values[leader]:
                    leader = other
        leaders[i] = leader if leader >= 0 else i


@kernel
def fly(positions: np.ndarray, velocities: np.ndarray, walls: np.ndarray, rebound: float) -> None:
    """Limit the speeds and move. ``walls`` has three rows: lower, upper and top speed.

    A particle that hits a wall comes back by the share ``rebound`` of its overshoot and speed.
    """
    lower, upper, top = walls[0], walls[1], walls[2]
    for i in range(len(positions)):
        x, v = positions[i], velocities[i]
        for j in range(len(x)):
            speed = 0.0 if math.isnan(v[j]) else min(max(v[j], -top[j]), top[j])
            free = x[j] + speed
            held = min(max(free, lower[j]), upper[j])
            x[j] = min(max(held + rebound * (held - free), lower[j]), upper[j])
            v[j] = speed if held == free else -rebound * speed


@kernel
def remember(
    points: np.ndarray,
    values: np.ndarray,
    members: np.ndarray,
    positions: np.ndarray,
    bests: np.ndarray,
    best_values: np.ndarray,
    improved: np.ndarray,
) -> None:
    """Put the members at the points told, and update their personal bests."""
    for i in range(len(improved)):
        improved[i] = False
    for row, i in enumerate(members):
        for j in range(points.shape[1]):
            positions[i, j] = points[row, j]
        improved[i] = values[row] < best_values[i]
        # Until a particle has found a value, its memory moves with it and holds it nowhere.
        if improved[i] or best_values[i] == np.inf:
            best_values[i] = values[row]
            for j in range(points.shape[1]):
                bests[i, j] = points[row, j]


# Faster than any box is wide, and slow enough that a particle outside stays finite.
_NO_LIMIT = 1e200


class Swarm(Search):
    """A running particle swarm, as its parts see it. Arrays have one row a particle.

    Attributes
    ----------
    positions, velocities, best_positions, best_values
        Where each particle is and goes, and the best that it has found.
    improved
        Whether each particle bettered its best in the last iteration.
    neighbours
        The topology's last answer, with -1 for gaps; one row if it serves all particles.
    lower, upper, width, max_velocity
        One number a variable.
    progress, n_iter
        The share of the budget that is spent, and the number of iterations.
    rng, memory
        A NumPy generator, and a dictionary in which parts keep their state for this run.
    """

    def leaders(self) -> np.ndarray:
        """For each particle, the neighbour with the best personal best."""
        assert self.neighbours is not None
        leaders = np.empty(self.n_members, np.int64)
        find_leaders(self.neighbours, self.best_values, leaders)
        return leaders

    def random(self, *shape: int) -> np.ndarray:
        """An array of numbers from 0 to 1, from the swarm's ``draws``."""
        if self.method.draws is None:
            return Search.random(self, *shape)
        return np.array(self.method.draws(self, math.prod(shape)), np.float64).reshape(shape)

    def _begin(self, n_starts: int) -> np.ndarray:
        method, n = self.method, self.method.n_particles
        self.memory: dict[Any, Any] = {}
        self.neighbours: np.ndarray | None = None
        self._walls = np.array([self.lower, self.upper, np.full(len(self.lower), _NO_LIMIT)])
        self.max_velocity = self._walls[2]
        if method.max_velocity is not None:
            self.max_velocity[:] = method.max_velocity * self.width
        self.positions = self._admit(self._scatter(n))
        speeds = np.minimum(self.max_velocity, self.width / 2)
        self.velocities = (2 * self.random(*self.positions.shape) - 1) * speeds
        self.best_positions = self.positions.copy()
        self.best_values = np.full(n, np.inf)
        self.improved = np.zeros(n, np.bool_)
        return self.positions

    def _admit(self, starts: np.ndarray) -> np.ndarray:
        if not self.method.binary:
            return starts
        return np.where(starts > self.lower + self.width / 2, self.upper, self.lower)

    def _propose(self) -> tuple[np.ndarray, np.ndarray]:
        method = self.method
        neighbours = method.topology(self)
        if neighbours is None or neighbours is not self.neighbours:
            self.neighbours = read_neighbours(neighbours, self.n_members)
        inertia = method.inertia(self) if callable(method.inertia) else method.inertia
        held = self.velocities
        velocities = method.velocity(self, inertia)
        self.velocities = held  # kernels rely on its shape and type
        if velocities is not held:
            if np.shape(velocities) != held.shape:
                raise ValueError(
                    f"A velocity rule must return an array of shape {held.shape}, "
                    f"not {np.shape(velocities)}."
                )
            held[:] = velocities
        if method.binary:
            self._choose_bits()
        elif method.boundary == "skip":
            return self._fly_freely()
        else:
            fly(self.positions, self.velocities, self._walls, float(method.boundary == "reflect"))
        return self.positions, self._everyone

    def _choose_bits(self) -> None:
        v = np.clip(self.velocities, -self.max_velocity, self.max_velocity, out=self.velocities)
        chances = expit(v / np.where(self.width > 0, self.width, 1))
        self.positions[:] = np.where(self.random(*v.shape) < chances, self.upper, self.lower)

    def _fly_freely(self) -> tuple[np.ndarray, np.ndarray]:
        x, walls = self.positions, self._walls.copy()
        walls[0], walls[1] = -_NO_LIMIT, _NO_LIMIT
        fly(x, self.velocities, walls, 0.0)
        # Schedules must go on while particles are outside, or nothing would calm them.
        self.progress = max(self.progress, min(self.n_iter * len(x) / self.max_evals, 1.0))
        inside = np.flatnonzero(((self.lower <= x) & (x <= self.upper)).all(axis=1))
        if len(inside):
            return x[inside], inside
        return np.clip(x, self.lower, self.upper, out=x), self._everyone

    def _learn(self, points: np.ndarray, values: np.ndarray) -> None:
        remember(
            points,
            values,
            self.members,
            self.positions,
            self.best_positions,
            self.best_values,
            self.improved,
        )
