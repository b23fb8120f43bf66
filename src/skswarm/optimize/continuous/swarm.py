"""The one loop that all the published particle swarms share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from skswarm.core.jit.compiling import kernel
from skswarm.core.parameters import FROM_ZERO, Allowed, number, one_of, optional
from skswarm.optimize.continuous.search import FLAG, POPULATION, Optimizer, Search
from skswarm.optimize.continuous.topology import FullyConnected, find_leaders, read_neighbours
from skswarm.optimize.continuous.velocity import Constricted

_PART = Allowed(
    "a part (an instance, not its class) or a function",
    lambda v: callable(v) and not isinstance(v, type),
)


@dataclass(frozen=True)
class ParticleSwarm(Optimizer):
    """A particle swarm made of parts. As it stands, it is Clerc and Kennedy's constricted one.

    Any part may be a plain function that reads the running ``Swarm``.

    Parameters
    ----------
    n_particles
        The swarm's size.
    velocity
        ``velocity(swarm, inertia)`` gives the new velocities, one row a particle.
    inertia
        A number, or ``inertia(swarm)`` gives one.
    topology
        ``topology(swarm)`` gives, for each particle, the indices of those that inform it.
    max_velocity
        The top speed along each variable, as a share of its range. None sets no limit.
    boundary
        A particle that leaves the box stops at the wall ("clamp"), bounces off it ("reflect"), or
        flies on and is not evaluated until it is back ("skip"). If all are outside, they are
        clamped.
    binary
        Each variable takes its upper bound with chance 1 / (1 + exp(-velocity / range)), and
        otherwise its lower bound (Kennedy and Eberhart 1997). Bits settle only with an inertia of
        1 and a ``max_velocity`` of about 4 to 6, as in the method named "binary".
    draws
        ``draws(swarm, count)`` gives numbers from 0 to 1, in place of uniform random ones.

    Notes
    -----
    Departures from the papers, most of which leave these open: the whole swarm moves before any
    particle is evaluated, and a clamped particle loses its speed along that variable.
    """

    n_particles: int = 40
    velocity: Callable[["Swarm", float], Any] = field(default_factory=Constricted)
    inertia: float | Callable[["Swarm"], float] = 1.0
    topology: Callable[["Swarm"], Any] = field(default_factory=FullyConnected)
    max_velocity: float | None = 0.5
    boundary: str = "clamp"
    binary: bool = False
    draws: Callable[["Swarm", int], Any] | None = None

    _allowed: ClassVar = {
        "n_particles": POPULATION,
        "velocity": _PART,
        "inertia": Allowed(
            f"{FROM_ZERO.description}, {_PART.description}",
            lambda v: FROM_ZERO.accepts(v) or _PART.accepts(v),
        ),
        "topology": _PART,
        "max_velocity": optional(number(above=0)),
        "boundary": one_of("clamp", "reflect", "skip"),
        "binary": FLAG,
        "draws": optional(_PART),
    }

    @property
    def is_binary(self) -> bool:
        return self.binary

    def _search(self) -> type[Search]:
        return Swarm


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

    method: ParticleSwarm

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
