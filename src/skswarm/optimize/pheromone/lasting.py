"""The policies that forget by other means than evaporating the whole trail."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.parameters import (
    SHARE,
    number,
    whole,
)
from skswarm.optimize.pheromone import arithmetic
from skswarm.optimize.pheromone.trail import PheromonePolicy, Solution, Trail, indices
from skswarm.optimize.settings import SWITCH


@dataclass(frozen=True)
class MovingMean(PheromonePolicy):
    """The update of ANTS (Maniezzo 1999), which has no evaporation.

    Each ant adds the initial level × (1 − (cost − bound) / (mean − bound)), where the mean is of
    the last ``window`` costs. An ant that is worse than the mean takes pheromone away.

    Departure: levels stop at a thousandth of the initial one, so that none turns negative.
    """

    window: int = 100

    _allowed: ClassVar = {"window": whole(1)}

    def initial_level(self, trail: Trail) -> float:
        return 1.0

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        costs = [ant.cost for ant in ants]
        recent = trail.memory.setdefault("costs", deque(maxlen=int(self.window)))
        slack = float(np.mean(recent or costs)) - trail.lower_bound
        if slack > 0:
            for ant in ants:
                trail.deposit(ant, trail.initial * (1 - (ant.cost - trail.lower_bound) / slack))
            trail.clip(1e-3 * trail.initial, np.inf)
        # Ranked as they come, a short window would keep only the worst.
        recent.extend(trail.rng.permutation(costs).tolist())


@dataclass(frozen=True)
class PopulationBased(PheromonePolicy):
    """Population-based ACO (Guntsch and Middendorf 2002), which has no evaporation.

    The best solutions of the last ``size`` iterations form a queue. A level rises from the initial
    one to ``highest`` with the share of the queue that uses its component.
    """

    size: int = 3
    highest: float = 1.0

    _allowed: ClassVar = {"size": whole(1), "highest": number(above=0.5)}

    def initial_level(self, trail: Trail) -> float:
        return 1 / max(trail.n_steps - 1, 2)

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        queue = trail.memory.setdefault("queue", deque(maxlen=int(self.size)))
        # Laid afresh, since adding and subtracting would let rounding errors pile up.
        for member in queue:
            trail.pull(member, trail.initial, 1)
        queue.append(ants[0])
        for member in queue:
            trail.deposit(member, (self.highest - trail.initial) / self.size)


@dataclass(frozen=True)
class Multiplicative(PheromonePolicy):
    """Ant-Miner's update (Parpinelli, Lopes and Freitas 2002), for qualities from 0 to 1.

    The iteration's best multiplies its components by 1 + its quality. Normalising the trail then
    stands in for evaporation.

    Parameters
    ----------
    evaporation : float
        Taken off that factor, so only the components used lose it.
    saturate : bool
        Use quality / (1 + quality). With an evaporation of 0.1 this is AntMiner3's update.
    by_row : bool
        Normalise along the last axis, for a trail on edges, and not over the whole trail.
    """

    evaporation: float = 0.0
    saturate: bool = False
    by_row: bool = False

    _allowed: ClassVar = {"evaporation": SHARE, "saturate": SWITCH, "by_row": SWITCH}

    def initial_level(self, trail: Trail) -> float:
        return 1 / self._width(trail)

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        used, quality = indices(ants[0].components), float(ants[0].quality)
        rate, saturate = float(self.evaporation), bool(self.saturate)
        arithmetic.multiplicative(trail.flat, used, quality, rate, saturate)
        arithmetic.normalise(trail.flat, self._width(trail))

    def _width(self, trail: Trail) -> int:
        return trail.levels.shape[-1] if self.by_row else trail.levels.size
