"""Ant System and its heirs, in which evaporation alone limits the trail."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.parameters import (
    SHARE,
    number,
    optional,
    whole,
)
from skswarm.optimize.pheromone import arithmetic
from skswarm.optimize.pheromone.trail import PheromonePolicy, Solution, Trail, indices


@dataclass(frozen=True)
class AntSystem(PheromonePolicy):
    """Ant System (Dorigo, Maniezzo and Colorni 1996): evaporate, then every ant deposits."""

    evaporation: float = 0.5

    _allowed: ClassVar = {"evaporation": SHARE}

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        trail.evaporate(self.evaporation)
        for ant in ants:
            trail.deposit(ant, ant.quality)


@dataclass(frozen=True)
class Elitist(AntSystem):
    """Elitist Ant System (same paper): the best solution so far also deposits, ``n_elitists``
    times. The default is once for each step of a solution."""

    n_elitists: int | None = None

    _allowed: ClassVar = {"evaporation": SHARE, "n_elitists": optional(whole(1))}

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        super().learn(trail, ants)
        trail.deposit(trail.best, (self.n_elitists or trail.n_steps) * trail.best.quality)


@dataclass(frozen=True)
class ColonySystem(PheromonePolicy):
    """Ant Colony System (Dorigo and Gambardella 1997).

    Only the best solution so far evaporates and deposits. Each step of an ant wears its component
    back towards the initial level, by the share ``local_evaporation``.

    Departure: ants build their solutions one after another, not in step.
    """

    evaporation: float = 0.1
    local_evaporation: float = 0.1

    _allowed: ClassVar = {"evaporation": SHARE, "local_evaporation": SHARE}

    def initial_level(self, trail: Trail) -> float:
        return trail.quality / trail.n_steps

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        trail.pull(trail.best, trail.best.quality, self.evaporation)

    def local_update(self) -> tuple[float, float, float]:
        return self.local_evaporation, 1.0, 0.0


@dataclass(frozen=True)
class AntQ(PheromonePolicy):
    """Ant-Q (Gambardella and Dorigo 1995), in which pheromone is a Q-value.

    A step moves its component towards ``discount`` × the highest level among the next options,
    and the iteration's best solution moves towards ``reward`` × its quality. ``evaporation`` is
    the learning rate of both.

    Departures: ants build their solutions one after another, and the initial level is that of
    :class:`ColonySystem`, where the paper takes it from the mean length of an edge.
    """

    evaporation: float = 0.1
    discount: float = 0.3
    reward: float = 10.0

    _allowed: ClassVar = {"evaporation": SHARE, "discount": SHARE, "reward": number(above=0)}

    def initial_level(self, trail: Trail) -> float:
        return trail.quality / trail.n_steps

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        trail.pull(ants[0], self.reward * ants[0].quality, self.evaporation)

    def local_update(self) -> tuple[float, float, float]:
        return self.evaporation, 0.0, self.discount


@dataclass(frozen=True)
class BestWorst(PheromonePolicy):
    """The Best-Worst Ant System (Cordón, Fernández de Viana and Herrera 2002).

    The best solution so far deposits, and what only the iteration's worst uses evaporates twice.
    Then ``mutation_rate`` × the steps of a solution components, drawn at random, gain or lose
    ``mutation_power`` × the best solution's mean level × the share of the remaining budget used
    since the restart. The trail restarts when the worst differs from the best in under 5%.

    Departure: as in Stützle's ACOTSP, single components mutate, not whole rows of the trail.
    """

    evaporation: float = 0.1
    mutation_rate: float = 0.15
    mutation_power: float = 4.0

    _allowed: ClassVar = {
        "evaporation": SHARE,
        "mutation_rate": SHARE,
        "mutation_power": number(above=0),
    }

    def initial_level(self, trail: Trail) -> float:
        return trail.quality / trail.n_steps

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        best, worst = indices(trail.best.components), indices(ants[-1].components)
        trail.evaporate(self.evaporation)
        trail.deposit(trail.best, trail.best.quality)
        astray = worst[~np.isin(worst, best, kind="sort")]
        arithmetic.multiply(trail.flat, astray, 1.0 - self.evaporation)
        if len(astray) < 0.05 * len(worst):
            trail.restart(trail.initial)
            trail.memory["restarted"] = trail.spent
        elif len(best):
            self._mutate(trail, trail.flat[best].mean())

    def _mutate(self, trail: Trail, mean_level: float) -> None:
        restarted = trail.memory.get("restarted", 0.0)
        lateness = (trail.spent - restarted) / (1 - restarted or 1)
        drawn = trail.rng.integers(trail.flat.size, size=round(self.mutation_rate * trail.n_steps))
        signs = 2 * trail.rng.integers(2, size=len(drawn)) - 1
        changed = trail.flat[drawn] + signs * self.mutation_power * mean_level * lateness
        trail.flat[drawn] = np.where(changed > 0, changed, 1e-6 * trail.flat[drawn])
