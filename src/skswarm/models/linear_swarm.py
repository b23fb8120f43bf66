"""Paquet and Engelbrecht's converging linear PSO, whose particles keep a sum of zero."""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.models.dual import Dual, WorkingSet, accept, change, reach, select
from skswarm.models.kernel_functions import KernelFunction

INERTIA = 0.7
ATTRACTION = 1.4
FLIGHTS = 30  # iterations on each working set


class LinearSwarm(NamedTuple):
    positions: np.ndarray
    velocities: np.ndarray
    bests: np.ndarray
    best_values: np.ndarray
    stream: np.ndarray

    @classmethod
    def empty(cls, n_particles: int, size: int, stream: np.ndarray) -> "LinearSwarm":
        positions, velocities, bests = np.zeros((3, n_particles, size))
        return cls(positions, velocities, bests, np.zeros(n_particles), stream)


@kernel
def descend(
    dual: Dual,
    work: WorkingSet,
    swarm: LinearSwarm,
    vectors: np.ndarray,
    similarity: KernelFunction,
    tol: float,
    n_sets: int,
) -> int:
    """Solve ``n_sets`` working sets, or fewer if that meets ``tol``. Return how many."""
    for done in range(n_sets):
        if select(dual, work, vectors, similarity) <= tol:
            return done
        accept(dual, work, swarm.bests[fly(swarm, work)])
    return n_sets


@kernel
def fly(swarm: LinearSwarm, work: WorkingSet) -> int:
    """Search a working set's moves, and return the particle that remembers the best one."""
    n_particles, size = swarm.positions.shape
    radius, leader = reach(work), 0
    for p in range(n_particles):
        x = swarm.positions[p]
        for a in range(size):
            x[a] = swarm.velocities[p, a] = 0.0
        for _ in range(size if p else 0):  # the first one stays, so that no result is a loss
            _trade(x, work, radius, swarm.stream)
        swarm.best_values[p] = np.inf
        leader = _remember(swarm, work, p, leader)

    for _ in range(FLIGHTS):
        for p in range(n_particles):
            x, v = swarm.positions[p], swarm.velocities[p]
            if p == leader:
                record = swarm.best_values[p]
                for a in range(size):
                    x[a], v[a] = swarm.bests[p, a], 0.0
                _trade(x, work, radius, swarm.stream)
                _remember(swarm, work, p, leader)
                radius *= 1.5 if swarm.best_values[p] < record else 0.95
                continue
            # One number for each pull, rather than for each dimension, keeps the sum at zero.
            own, social = ATTRACTION * uniform(swarm.stream), ATTRACTION * uniform(swarm.stream)
            drift, fastest = 0.0, 0
            for a in range(size):
                pull = own * (swarm.bests[p, a] - x[a]) + social * (swarm.bests[leader, a] - x[a])
                v[a] = INERTIA * v[a] + pull
                drift += v[a]
                fastest = a if abs(v[a]) > abs(v[fastest]) else fastest
            v[fastest] -= drift  # only rounding, but a swarm would amplify it where it pays
            share = 1.0
            for a in range(size):
                if x[a] + share * v[a] > work.upper[a]:
                    share = (work.upper[a] - x[a]) / v[a]
                elif x[a] + share * v[a] < work.lower[a]:
                    share = (work.lower[a] - x[a]) / v[a]
            for a in range(size):
                v[a] *= share
                # The whole step has shrunk to fit, so this clips only rounding errors.
                x[a] = min(max(x[a] + v[a], work.lower[a]), work.upper[a])
            leader = _remember(swarm, work, p, leader)
    return leader


@kernel
def _trade(x: np.ndarray, work: WorkingSet, radius: float, stream: np.ndarray) -> None:
    """Move a random amount from one multiplier to another, which can follow a face of the box."""
    a = randint(stream, len(x))
    b = (a + 1 + randint(stream, len(x) - 1)) % len(x)
    amount = min(radius * uniform(stream), work.upper[a] - x[a], x[b] - work.lower[b])
    x[a] = min(x[a] + amount, work.upper[a])
    x[b] = max(x[b] - amount, work.lower[b])


@kernel
def _remember(swarm: LinearSwarm, work: WorkingSet, p: int, leader: int) -> int:
    value = change(work, swarm.positions[p])
    if value < swarm.best_values[p]:
        swarm.best_values[p] = value
        for a in range(swarm.bests.shape[1]):
            swarm.bests[p, a] = swarm.positions[p, a]
    return p if value < swarm.best_values[leader] else leader
