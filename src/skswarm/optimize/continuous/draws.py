"""The random numbers that the optimisers draw."""

import math

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import uniform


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
