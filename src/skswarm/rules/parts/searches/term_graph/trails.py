"""The colony's pheromone, and the two policies that its kernel applies by itself.

Pheromone lies in rows, with a level for each vertex. There is a row for each position in the list
and each source: the start, the choice of a measure and, if pheromone is on edges, every vertex.
Few sources ever get a deposit, so all share row 0 until they do.
"""

from typing import Any, NamedTuple

import numpy as np

from skswarm.core.jit.compiling import inline_kernel
from skswarm.optimize.pheromone import MaxMin, Multiplicative, Trail, arithmetic

START_SOURCE, MEASURE_SOURCE, FIRST_VERTEX_SOURCE = range(3)
IN_PYTHON, MULTIPLICATIVE, MAX_MIN = range(3)
_MAX_LEVELS = 2**25  # past this, further sources learn nothing


class Trails(NamedTuple):
    levels: np.ndarray  # flat
    rows: np.ndarray  # [position, source]
    n_rows: np.ndarray  # one number
    width: int
    initial: float
    local: tuple[float, float, float]  # the policy's `local_update`

    @staticmethod
    def room_for(trail: Trail, n_positions: int, n_sources: int) -> "Trails":
        width = trail.levels.size
        n_rows = min(n_positions * n_sources, max(_MAX_LEVELS // width, n_positions)) + 1
        levels, rows = np.empty(n_rows * width), np.zeros((n_positions, n_sources), np.int32)
        levels[:width] = trail.initial
        rate, base, discount = map(float, trail.policy.local_update())
        return Trails(
            levels, rows, np.ones(1, np.int64), width, trail.initial, (rate, base, discount)
        )

    def clear(self) -> None:
        self.rows[:], self.n_rows[0], self.levels[: self.width] = 0, 1, self.initial

    def in_use(self) -> np.ndarray:
        return self.levels[: self.n_rows[0] * self.width].reshape(-1, self.width)


class Policy(NamedTuple):
    kind: int
    evaporation: float = 0.0
    saturate: bool = False
    floor_share: float = 0.0  # of the upper bound

    @staticmethod
    def of(trail: Trail) -> "Policy":
        """The trail's policy for ``learn``, where that does just the same."""
        given: Any = trail.policy
        if type(given) is Multiplicative:
            return Policy(MULTIPLICATIVE, float(given.evaporation), bool(given.saturate))
        if type(given) is MaxMin and not (given.best_every or given.tighten or given.patience):
            low, high = given.bounds(trail)
            return Policy(MAX_MIN, float(given.evaporation), False, low / high)
        return Policy(IN_PYTHON)


@inline_kernel
def source_after(trails: Trails, vertex: int) -> int:
    on_edges = trails.rows.shape[1] > FIRST_VERTEX_SOURCE
    return FIRST_VERTEX_SOURCE + vertex if on_edges else START_SOURCE


@inline_kernel
def row_at(trails: Trails, position: int, source: int) -> slice:
    start = trails.rows[position, source] * trails.width
    return slice(start, start + trails.width)


@inline_kernel
def component(trails: Trails, position: int, source: int, vertex: int) -> int:
    """The index of a level that may be changed, or -1 if there is no more room."""
    if trails.rows[position, source] == 0:
        start = trails.n_rows[0] * trails.width
        if start == len(trails.levels):
            return -1
        for i in range(trails.width):
            trails.levels[start + i] = trails.levels[i]
        trails.rows[position, source] = trails.n_rows[0]
        trails.n_rows[0] += 1
    return trails.rows[position, source] * trails.width + vertex


@inline_kernel
def wear(trails: Trails, position: int, source: int, vertex: int) -> None:
    """The local update, as an ant takes a step."""
    rate, base, discount = trails.local
    ahead = 0.0
    for level in trails.levels[row_at(trails, position, source_after(trails, vertex))]:
        ahead = max(ahead, level)
    i = component(trails, position, source, vertex)
    if i >= 0:
        target = base * trails.initial + discount * ahead
        trails.levels[i] = arithmetic.blend(trails.levels[i], target, rate)


@inline_kernel
def learn(
    trails: Trails, policy: Policy, components: np.ndarray, quality: float, best: float
) -> None:
    """Reward the iteration's best ant. ``best`` is the quality of the best so far."""
    levels = trails.levels[: trails.n_rows[0] * trails.width]
    if policy.kind == MULTIPLICATIVE:
        arithmetic.multiplicative(levels, components, quality, policy.evaporation, policy.saturate)
        # Ants compare levels only within a row, so scaling by rows or as a whole is the same.
        arithmetic.normalise(levels, trails.width)
    else:
        high = arithmetic.highest_level(best if best > 0 else 1.0, policy.evaporation)
        low = policy.floor_share * high
        arithmetic.max_min(levels, components, quality, policy.evaporation, low, high, 0.0)
