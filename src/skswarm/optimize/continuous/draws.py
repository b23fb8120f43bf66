"""Where a swarm's random numbers come from."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import uniform

if TYPE_CHECKING:
    from skswarm.optimize.continuous.swarm import Swarm


@inline_kernel
def normal(stream: np.ndarray) -> float:
    """A standard normal number, by the Box-Muller transform."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(stream)))
    return radius * math.cos(2.0 * math.pi * uniform(stream))


@kernel
def fill_uniform(stream: np.ndarray, out: np.ndarray) -> None:
    """What repeated calls of ``uniform`` give. With the state in a register, it vectorises."""
    state = stream[0]
    for i in range(len(out)):
        state += np.uint64(0x9E3779B97F4A7C15)
        z = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        out[i] = np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
    stream[0] = state


@kernel
def fill_logistic(z: float, stream: np.ndarray, out: np.ndarray) -> float:
    """Continue the orbit from ``z``, and return where it ends."""
    for i in range(len(out)):
        z = 4.0 * z * (1.0 - z)
        # Rounding can land the orbit on a fixed point: 3/4, or 0 by way of 1.
        while z <= 0.0 or z >= 1.0 or z == 0.75:
            z = uniform(stream)
        out[i] = z
    return z


@dataclass(frozen=True)
class LogisticMap:
    """Chaos in place of chance: z <- 4z(1 - z) (Alatas, Akin and Ozer 2009).

    One orbit gives the starting positions and velocities and every multiplier. Departures: of the
    paper's maps and of its ways to use them, this is the one; and an orbit that rounding brings to
    a fixed point starts again at random.
    """

    def __call__(self, swarm: "Swarm", count: int) -> np.ndarray:
        out = np.empty(count)
        swarm.memory["orbit"] = fill_logistic(swarm.memory.get("orbit", 0.0), swarm.stream, out)
        return out
