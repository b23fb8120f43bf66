"""The policies that hold the trail between bounds, and restart it when it has converged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.parameters import (
    PROPER_SHARE,
    SHARE,
    number,
    optional,
    whole,
)
from skswarm.optimize.pheromone import arithmetic
from skswarm.optimize.pheromone.trail import PheromonePolicy, Solution, Trail, indices
from skswarm.optimize.settings import SWITCH


@dataclass(frozen=True)
class MaxMin(PheromonePolicy):
    """The MAX-MIN Ant System (Stützle and Hoos 2000): one ant deposits, on a bounded trail.

    The upper bound is the level at which the best solution so far would settle. The lower one
    keeps every component within reach.

    Departure: branching is measured over the whole trail, not city by city.

    Parameters
    ----------
    evaporation : float
        The share of the trail that is lost in each iteration.
    p_best : float or None
        The chance that a converged colony builds its best solution, which sets the lower bound.
        None gives the paper's bound for local search: the upper one over twice the steps.
    best_every : int or None
        The iteration's best deposits, but at this interval the best since the restart does.
    tighten : bool
        Shorten that interval to 5, 3, 2 and 1 after 25, 75, 125 and 250 iterations, as the paper
        does with local search.
    patience : int or None
        Restart after so many iterations without gain, once the trail has stopped branching.
    initial : float or None
        The first level. The default is the upper bound for a greedy solution.
    """

    evaporation: float = 0.02
    p_best: float | None = 0.05
    best_every: int | None = 25
    tighten: bool = False
    patience: int | None = 250
    initial: float | None = None

    _allowed: ClassVar = {
        "evaporation": SHARE,
        "p_best": optional(PROPER_SHARE),
        "best_every": optional(whole(1)),
        "tighten": SWITCH,
        "patience": optional(whole(1)),
        "initial": optional(number(above=0)),
    }

    def initial_level(self, trail: Trail) -> float:
        return self.initial or self._settled(trail.quality)

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        interval = self._interval(trail.age)
        leader = trail.restart_best if interval and trail.age % interval == 0 else ants[0]
        low, high = self.bounds(trail)
        amount, rate = float(leader.quality), float(self.evaporation)
        arithmetic.max_min(trail.flat, indices(leader.components), amount, rate, low, high, 0.0)
        if self.patience and trail.stale >= self.patience:
            branches = arithmetic.count_above(trail.flat, low + 0.05 * (high - low))
            if branches <= 1.1 * len(trail.restart_best.components):
                trail.restart(self.initial or high)

    def bounds(self, trail: Trail) -> tuple[float, float]:
        """The lowest and the highest level, given the best solution so far."""
        high = self._settled(trail.best.quality or trail.quality)
        if self.p_best is None:
            return high / (2 * trail.n_steps), high
        return arithmetic.lowest_level(high, self.p_best, trail.n_steps, trail.n_options), high

    def converged(self, trail: Trail, tolerance: float = 0.01) -> bool:
        """Whether the best solution since the restart is at the upper bound, and all else at the
        lower one, within a share ``tolerance`` of the range."""
        components = indices(np.unique(trail.restart_best.components))
        return arithmetic.has_converged(trail.flat, components, *self.bounds(trail), tolerance)

    def update(
        self,
        trail: np.ndarray,
        components: np.ndarray,
        deposits: np.ndarray | float,
        bounds: tuple[np.ndarray | float, np.ndarray | float],
    ) -> None:
        """Evaporate, deposit and clip a bare array in place, for a caller with its own bounds.

        ``components`` are indices into the flattened trail; a repeated one gets each deposit.
        """
        trail *= 1 - self.evaporation
        np.add.at(trail, np.unravel_index(components, trail.shape), deposits)
        np.clip(trail, *bounds, out=trail)

    def _settled(self, quality: float) -> float:
        return arithmetic.highest_level(float(quality), float(self.evaporation))

    def _interval(self, age: int) -> int | None:
        if self.tighten:
            for after, interval in (250, 1), (125, 2), (75, 3), (25, 5):
                if age > after:
                    return min(interval, self.best_every or interval)
        return self.best_every


@dataclass(frozen=True)
class HyperCube(PheromonePolicy):
    """The update of Beam-ACO (Blum 2005): MAX-MIN in the hyper-cube framework.

    Levels start at 0.5, stay within 0.001 and 0.999, and move towards the weighted share of the
    guiding solutions that use them. The guide shifts from the iteration's best to the best since
    the restart as the trail converges. At convergence the best of the run takes over, and at the
    next convergence the trail restarts. The schedule is that of López-Ibáñez and Blum's Beam-ACO
    for tours with time windows.
    """

    evaporation: float = 0.1

    _allowed: ClassVar = {"evaporation": SHARE}

    def initial_level(self, trail: Trail) -> float:
        return 0.5

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        bounds = 0.001, 0.999
        convergence = arithmetic.convergence_factor(trail.flat, *bounds)
        if convergence > 0.99:
            if trail.memory.get("converged"):
                trail.restart(trail.initial)
                return
            trail.memory["converged"] = True
        if trail.memory.get("converged"):
            guides = [(trail.best, 1.0)]
        else:
            share = sum(convergence >= stage for stage in (0.4, 0.6, 0.8)) / 3
            guides = [(ants[0], 1 - share), (trail.restart_best, share)]
        trail.evaporate(self.evaporation)
        for guide, weight in guides:
            trail.deposit(guide, self.evaporation * weight)
        trail.clip(*bounds)
