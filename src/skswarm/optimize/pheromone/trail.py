"""A colony's pheromone during one run, and what it asks of a policy."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skswarm.optimize.pheromone import arithmetic
from skswarm.optimize.settings import Settings

# Evaporation stops at this share of the first level, well before the slow subnormal numbers.
_FAINTEST = 1e-100


class Solution(NamedTuple):
    """What an ant brings home.

    Attributes
    ----------
    components : array of int
        The parts that it used, as indices into the flattened trail.
    cost : float
        Solutions are ranked by it, the lowest first. To maximise, negate.
    quality : float
        What it deposits, from 0 up: the inverse of a tour's length, or a rule's quality.
    x : object
        The solution in the problem's own terms. Policies do not read it.
    """

    components: np.ndarray
    cost: float
    quality: float
    x: Any = None


@dataclass(frozen=True)
class PheromonePolicy(Settings, ABC):
    """How a trail learns. A new variant subclasses this and defines ``learn``.

    A policy holds settings only, so one can serve many runs. It keeps any state of its own in
    ``trail.memory``.
    """

    def initial_level(self, trail: "Trail") -> float:
        """The level of every component at the start. The default is an iteration's deposits."""
        return trail.n_ants * trail.quality

    @abstractmethod
    def learn(self, trail: "Trail", ants: Sequence[Solution]) -> None:
        """Change the trail, given an iteration's solutions, the best first."""

    def local_update(self) -> tuple[float, float, float]:
        """``(rate, base, discount)``: as an ant takes a component, its level moves a share
        ``rate`` of the way to ``base`` × the initial level + ``discount`` × the highest level
        among the ant's next options."""
        return 0.0, 0.0, 0.0


class Trail:
    """The pheromone of one run, and the record that policies steer by.

    Parameters
    ----------
    policy : PheromonePolicy
    shape : int or tuple of int
    quality : float
        The quality of a greedy solution, which sets the scale of the initial level.
    n_ants, n_steps, n_options : int, int, float
        The ants in an iteration, the steps to a solution, and the mean options at a step.
    lower_bound : float
        A cost that no solution can beat.
    rng : int or numpy.random.Generator, optional

    Attributes
    ----------
    levels, flat : ndarray
        The pheromone, and a flat view of it. Change them in place.
    initial : float
        The level at the start.
    best, restart_best : Solution
        The best of the run, and since the last restart, this iteration included.
    age, stale : int
        Iterations since the last restart, and since ``restart_best`` improved.
    spent : float
        The share of the budget that is used.
    memory : dict
        The policy's own state. A restart empties it.
    """

    best: Solution
    restart_best: Solution
    age: int
    stale: int

    def __init__(
        self,
        policy: PheromonePolicy,
        shape: int | tuple[int, ...],
        *,
        quality: float = 1.0,
        n_ants: int = 1,
        n_steps: int = 1,
        n_options: float = 2.0,
        lower_bound: float = 0.0,
        rng: Any = None,
    ) -> None:
        self.policy, self.quality, self.lower_bound = policy, quality, lower_bound
        self.n_ants, self.n_steps, self.n_options = n_ants, max(n_steps, 1), float(n_options)
        self.rng = np.random.default_rng(rng)
        self.levels = np.empty(shape)
        self.initial = float(policy.initial_level(self))
        if not 0 < self.initial < np.inf:
            raise ValueError(f"The initial level must be above 0 and finite, not {self.initial}.")
        self.best, self.spent = _NOTHING, 0.0
        self.restart(self.initial)

    @property
    def flat(self) -> np.ndarray:
        return self.levels.reshape(-1)

    def learn(self, ants: Iterable[Solution], spent: float = 0.0) -> None:
        """Close an iteration. Solutions whose cost is NaN or infinite teach nothing."""
        ranked = sorted((ant for ant in ants if ant.cost < np.inf), key=attrgetter("cost"))
        if not ranked:
            return
        used = np.concatenate([ant.components for ant in ranked])
        if len(used) and not 0 <= used.min() <= used.max() < self.levels.size:
            raise IndexError(f"Components must be from 0 to {self.levels.size - 1}.")
        self.age, self.stale, self.spent = self.age + 1, self.stale + 1, spent
        if ranked[0].cost < self.restart_best.cost:
            self.restart_best, self.stale = ranked[0], 0
        if ranked[0].cost < self.best.cost:
            self.best = ranked[0]
        self.policy.learn(self, ranked)

    def restart(self, level: float) -> None:
        """Level the trail, and forget all but ``best``."""
        self.levels[...] = level
        self.restart_best, self.age, self.stale = _NOTHING, 0, 0
        self.memory: dict[str, Any] = {}

    def evaporate(self, rate: float) -> None:
        """Take a share ``rate`` off every level."""
        arithmetic.evaporate(self.flat, float(rate), _FAINTEST * self.initial)

    def deposit(self, solution: Solution, amount: float) -> None:
        """Add ``amount`` to each component of one of the run's solutions."""
        arithmetic.deposit(self.flat, indices(solution.components), float(amount))

    def pull(self, solution: Solution, target: float, rate: float) -> None:
        """Move each of its components a share ``rate`` of the way to ``target``."""
        arithmetic.pull(self.flat, indices(solution.components), float(target), float(rate))

    def clip(self, low: float, high: float) -> None:
        """Keep every level within bounds."""
        arithmetic.clip(self.flat, float(low), float(high))


def indices(components: ArrayLike) -> np.ndarray:
    """Components in the one type that the kernels are compiled for."""
    return np.ascontiguousarray(components, dtype=np.int64)


_NOTHING = Solution(indices([]), np.inf, 0.0)
