"""Random streams for kernels. Each ant or particle owns one, so threads cannot change a result."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from skswarm.core.jit.compiling import inline_kernel

_CACHE_LINE_WORDS = 16


def root_seed(random_state: Any) -> np.random.SeedSequence:
    """The seed that all of one fit's streams descend from."""
    if isinstance(random_state, np.random.Generator):
        return np.random.SeedSequence(int(random_state.integers(2**31)))
    try:
        generator = check_random_state(random_state)
    except ValueError as error:
        raise ValueError(f"random_state is no usable seed: {error}.") from None
    return np.random.SeedSequence(int(generator.randint(2**31 - 1)))


def spawn_streams(seed: np.random.SeedSequence, count: int) -> np.ndarray:
    """One stream a row. Only its first word is state; the rest keeps cores' caches apart."""
    return np.array([s.generate_state(_CACHE_LINE_WORDS, np.uint64) for s in seed.spawn(count)])


@inline_kernel
def random_word(stream: np.ndarray) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    z = stream[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline_kernel
def uniform(stream: np.ndarray) -> float:
    """A number in [0, 1)."""
    return float(random_word(stream) >> np.uint64(11)) * 2.0**-53


@inline_kernel
def randint(stream: np.ndarray, stop: int) -> int:
    """An integer in [0, stop)."""
    return int(uniform(stream) * stop)
