"""Velocity rules. Each takes the swarm and the inertia, and returns the new velocities."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.core.parameters import FROM_ZERO, number, optional, whole
from skswarm.optimize.continuous.search import FLAG
from skswarm.optimize.continuous.swarm import Swarm
from skswarm.optimize.settings import Settings


def constriction(phi: float) -> float:
    """Clerc and Kennedy's factor for a total acceleration above 4."""
    if phi <= 4:
        raise ValueError(f"Constriction needs a total acceleration above 4, not {phi}.")
    return 2 / (phi - 2 + math.sqrt(phi * phi - 4 * phi))


@kernel
def accelerate(
    velocities: np.ndarray,
    positions: np.ndarray,
    bests: np.ndarray,
    leaders: np.ndarray,
    draws: np.ndarray,
    inertia: float,
    cognitive: float,
    social: float,
) -> None:
    """Pull each particle towards its own best point and its leader's."""
    for i in range(len(positions)):
        v, x, own, led = velocities[i], positions[i], bests[i], bests[leaders[i]]
        first, second = draws[0, i], draws[1, i]
        for j in range(len(x)):
            v[j] = (
                inertia * v[j]
                + cognitive * first[j] * (own[j] - x[j])
                + social * second[j] * (led[j] - x[j])
            )


def _follow(
    swarm: Swarm, draws: np.ndarray, inertia: float, cognitive: float, social: float
) -> np.ndarray:
    accelerate(
        swarm.velocities,
        swarm.positions,
        swarm.best_positions,
        swarm.leaders(),
        draws,
        float(inertia),
        float(cognitive),
        float(social),
    )
    return swarm.velocities


@dataclass(frozen=True)
class BestNeighbor(Settings):
    """v <- wv + U(least, cognitive)(own best - x) + U(least, social)(neighbours' best - x).

    Kennedy and Eberhart 1995. The multipliers are drawn anew for each variable.
    """

    cognitive: float = 2.0
    social: float = 2.0
    least: float = 0.0

    _allowed: ClassVar = dict.fromkeys(["cognitive", "social", "least"], FROM_ZERO)

    def __call__(self, swarm: Swarm, inertia: float) -> np.ndarray:
        draws = swarm.random(2, *swarm.positions.shape)
        if not self.least:
            return _follow(swarm, draws, inertia, self.cognitive, self.social)
        draws[0] *= self.cognitive - self.least
        draws[1] *= self.social - self.least
        return _follow(swarm, draws + self.least, inertia, 1, 1)


@dataclass(frozen=True)
class Constricted(Settings):
    """``BestNeighbor`` times the factor that makes a swarm settle (Clerc and Kennedy 2002)."""

    cognitive: float = 2.05
    social: float = 2.05

    _allowed: ClassVar = dict.fromkeys(["cognitive", "social"], FROM_ZERO)

    def __post_init__(self) -> None:
        super().__post_init__()
        constriction(self.cognitive + self.social)

    def __call__(self, swarm: Swarm, inertia: float) -> np.ndarray:
        chi = constriction(self.cognitive + self.social)
        draws = swarm.random(2, *swarm.positions.shape)
        return _follow(swarm, draws, chi * inertia, chi * self.cognitive, chi * self.social)


@dataclass(frozen=True)
class TimeVarying(Settings):
    """HPSO-TVAC's rule (Ratnaweera, Halgamuge and Watson 2004), meant for an inertia of 0.

    The cognitive pull falls from ``high`` to ``low`` while the social one rises. A component of
    velocity that is zero starts again at random, within a limit that falls from the swarm's top
    speed to a tenth of it.
    """

    high: float = 2.5
    low: float = 0.5

    _allowed: ClassVar = dict.fromkeys(["high", "low"], FROM_ZERO)

    def __call__(self, swarm: Swarm, inertia: float) -> np.ndarray:
        shift = (self.high - self.low) * swarm.progress
        draws = swarm.random(2, *swarm.positions.shape)
        velocities = _follow(swarm, draws, inertia, self.high - shift, self.low + shift)
        rows, columns = np.nonzero(velocities == 0)
        limit = np.minimum(swarm.max_velocity, swarm.width) * (1 - 0.9 * swarm.progress)
        velocities[rows, columns] = (2 * swarm.random(len(rows)) - 1) * limit[columns]
        return velocities


@kernel
def add_pull(
    velocities: np.ndarray,
    positions: np.ndarray,
    bests: np.ndarray,
    neighbours: np.ndarray,
    place: int,
    draws: np.ndarray,
    strengths: np.ndarray,
) -> None:
    """Pull each particle towards the best point of the neighbour at one place in its row."""
    for i in range(len(positions)):
        row = i % len(neighbours)
        other, strength = neighbours[row, place], strengths[row]
        if other >= 0:
            v, x, guide, draw = velocities[i], positions[i], bests[other], draws[i]
            for j in range(len(x)):
                v[j] += strength * draw[j] * (guide[j] - x[j])


@dataclass(frozen=True)
class FullyInformed(Settings):
    """v <- wv + the mean, over all neighbours, of U(0, acceleration)(their best - x).

    Mendes, Kennedy and Neves 2004, where the whole is ``constricted``. It needs a sparse topology.
    """

    acceleration: float = 4.1
    constricted: bool = True

    _allowed: ClassVar = {"acceleration": number(above=0), "constricted": FLAG}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.constricted:
            constriction(self.acceleration)

    def __call__(self, swarm: Swarm, inertia: float) -> np.ndarray:
        chi = constriction(self.acceleration) if self.constricted else 1.0
        v, x, neighbours = swarm.velocities, swarm.positions, swarm.neighbours
        assert neighbours is not None
        strengths = chi * self.acceleration / np.maximum((neighbours >= 0).sum(axis=1), 1)
        v *= chi * inertia
        for place in range(neighbours.shape[1]):
            draws = swarm.random(*x.shape)
            add_pull(v, x, swarm.best_positions, neighbours, place, draws, strengths)
        return v


def learning_chances(n: int) -> np.ndarray:
    """How often each of n particles learns a variable from another: from 0 to 0.5."""
    return 0.5 * np.expm1(np.linspace(0, 5, n)) / math.expm1(5)


@inline_kernel
def _tournament(
    row: np.ndarray, count: int, best_values: np.ndarray, stream: np.ndarray
) -> np.int64:
    first, second = row[randint(stream, count)], row[randint(stream, count)]
    return first if best_values[first] < best_values[second] else second


@kernel
def choose_exemplars(
    exemplars: np.ndarray,
    failures: np.ndarray,
    gap: int,
    chances: np.ndarray,
    neighbours: np.ndarray,
    best_values: np.ndarray,
    stream: np.ndarray,
) -> None:
    """For each particle that has failed ``gap`` times, choose whom each variable follows."""
    for i in range(len(exemplars)):
        if failures[i] < gap:
            continue
        failures[i] = 0
        row, count, learns = neighbours[i % len(neighbours)], 0, False
        for other in row:
            count += other >= 0
        for j in range(exemplars.shape[1]):
            exemplars[i, j] = i
            if count and uniform(stream) < chances[i]:
                exemplars[i, j], learns = _tournament(row, count, best_values, stream), True
        if count and not learns:
            j = randint(stream, exemplars.shape[1])
            exemplars[i, j] = _tournament(row, count, best_values, stream)


@kernel
def follow_exemplars(
    velocities: np.ndarray,
    positions: np.ndarray,
    bests: np.ndarray,
    exemplars: np.ndarray,
    draws: np.ndarray,
    inertia: float,
    acceleration: float,
) -> None:
    for i in range(len(positions)):
        for j in range(positions.shape[1]):
            pull = acceleration * draws[i, j] * (bests[exemplars[i, j], j] - positions[i, j])
            velocities[i, j] = inertia * velocities[i, j] + pull


@dataclass(frozen=True)
class ComprehensiveLearning(Settings):
    """Each variable follows the best point of an exemplar of its own (Liang et al. 2006).

    The exemplar is the particle itself, or the better of two random neighbours. A particle keeps
    its exemplars until it has failed to improve ``refresh_gap`` times. Departure: the gap and the
    chances of learning are those of the authors' code, which differ from their paper's.
    """

    acceleration: float = 1.49445
    refresh_gap: int = 5

    _allowed: ClassVar = {"acceleration": number(above=0), "refresh_gap": whole(1)}

    def __call__(self, swarm: Swarm, inertia: float) -> np.ndarray:
        v, x, memory, gap = swarm.velocities, swarm.positions, swarm.memory, int(self.refresh_gap)
        if "exemplars" not in memory:
            memory["exemplars"] = np.empty(x.shape, np.int64)
            memory["failures"] = np.full(len(x), gap)
            memory["chances"] = learning_chances(len(x))
        exemplars, failures, chances = memory["exemplars"], memory["failures"], memory["chances"]
        failures[swarm.members] += ~swarm.improved[swarm.members]
        assert swarm.neighbours is not None
        choose_exemplars(
            exemplars, failures, gap, chances, swarm.neighbours, swarm.best_values, swarm.stream
        )
        draws, strength = swarm.random(*x.shape), float(self.acceleration)
        follow_exemplars(v, x, swarm.best_positions, exemplars, draws, float(inertia), strength)
        return v


@dataclass(frozen=True)
class LinearInertia(Settings):
    """From ``start`` to ``end`` over the budget, or over ``n_iter`` iterations if that is sooner.

    It falls in Shi and Eberhart 1998, and rises in Zheng et al. 2003.
    """

    start: float = 0.9
    end: float = 0.4
    n_iter: int | None = None

    _allowed: ClassVar = {"start": FROM_ZERO, "end": FROM_ZERO, "n_iter": optional(whole(1))}

    def __call__(self, swarm: Swarm) -> float:
        share = swarm.progress
        if self.n_iter is not None:
            share = max(share, min(swarm.n_iter / self.n_iter, 1.0))
        return self.start + (self.end - self.start) * share
