"""The steps that pheromone policies are made of, as kernels that other kernels can call.

``levels`` is a flat float64 trail, changed in place, and ``components`` are indices into it.
"""

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel


@inline_kernel
def blend(level: float, target: float, rate: float) -> float:
    return (1 - rate) * level + rate * target


@kernel
def evaporate(levels: np.ndarray, rate: float, floor: float) -> None:
    for i in range(len(levels)):
        levels[i] = max(levels[i] * (1 - rate), floor)


@kernel
def deposit(levels: np.ndarray, components: np.ndarray, amount: float) -> None:
    for component in components:
        levels[component] += amount


@kernel
def pull(levels: np.ndarray, components: np.ndarray, target: float, rate: float) -> None:
    """Move the components' levels a share ``rate`` of the way to ``target``."""
    for component in components:
        levels[component] = blend(levels[component], target, rate)


@kernel
def multiply(levels: np.ndarray, components: np.ndarray, factor: float) -> None:
    for component in components:
        levels[component] *= factor


@kernel
def clip(levels: np.ndarray, low: float, high: float) -> None:
    for i in range(len(levels)):
        levels[i] = min(max(levels[i], low), high)


@kernel
def normalise(levels: np.ndarray, width: int) -> None:
    """Make each run of ``width`` levels sum to one, unless it is all zero."""
    for start in range(0, len(levels), width):
        total = 0.0
        for i in range(start, start + width):
            total += levels[i]
        if total > 0:
            for i in range(start, start + width):
                levels[i] /= total


@kernel
def max_min(
    levels: np.ndarray,
    components: np.ndarray,
    amount: float,
    rate: float,
    low: float,
    high: float,
    floor: float,
) -> None:
    """The MAX-MIN update: evaporate, but not below ``floor``; deposit; and clip to the bounds."""
    evaporate(levels, rate, floor)
    deposit(levels, components, amount)
    clip(levels, low, high)


@kernel
def multiplicative(
    levels: np.ndarray, components: np.ndarray, quality: float, rate: float, saturate: bool
) -> None:
    """Ant-Miner's update, before the trail is normalised."""
    multiply(levels, components, 1 - rate + (quality / (1 + quality) if saturate else quality))


@kernel
def highest_level(amount: float, rate: float) -> float:
    """The upper bound: where a level settles that gets this deposit in every iteration."""
    # Without evaporation nothing settles, so the bound is put far out of a deposit's reach.
    return amount / max(rate, 1e-9)


@kernel
def lowest_level(high: float, p_best: float, n_steps: int, n_options: float) -> float:
    """The lower bound at which a converged colony builds its best solution with chance p_best."""
    p_step = p_best ** (1 / max(n_steps, 1))
    return min(high, high * (1 - p_step) / (max(n_options - 1, 1.0) * p_step))


@kernel
def count_above(levels: np.ndarray, threshold: float) -> int:
    count = 0
    for level in levels:
        count += level > threshold
    return count


@kernel
def has_converged(
    levels: np.ndarray, components: np.ndarray, low: float, high: float, tolerance: float
) -> bool:
    """Whether these distinct components are at ``high`` and all others at ``low``, within a share
    ``tolerance`` of the range."""
    margin = tolerance * (high - low)
    for component in components:
        if levels[component] < high - margin:
            return False
    return count_above(levels, low + margin) <= len(components)


@kernel
def convergence_factor(levels: np.ndarray, low: float, high: float) -> float:
    """0 when every level is midway between the bounds, and 1 when every level is at one."""
    total = 0.0
    for level in levels:
        total += max(high - level, level - low)
    return 2 * total / (len(levels) * (high - low)) - 1
