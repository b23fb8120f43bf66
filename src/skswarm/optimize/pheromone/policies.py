"""The published pheromone policies. ``evaporation`` is always the share that is lost."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.parameters import (
    PROPER_SHARE,
    SHARE,
    Allowed,
    check_parameters,
    number,
    of_type,
    optional,
    whole,
)
from skswarm.optimize.pheromone import arithmetic
from skswarm.optimize.pheromone.trail import PheromonePolicy, Solution, Trail, indices

_SWITCH = of_type("True or False", bool, np.bool_)


def _check(policy: PheromonePolicy, **allowed: Allowed) -> None:
    check_parameters(policy, allowed)


@dataclass(frozen=True)
class AntSystem(PheromonePolicy):
    """Ant System (Dorigo, Maniezzo and Colorni 1996): evaporate, then every ant deposits."""

    evaporation: float = 0.5

    def __post_init__(self) -> None:
        _check(self, evaporation=SHARE)

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        trail.evaporate(self.evaporation)
        for ant in ants:
            trail.deposit(ant, ant.quality)


@dataclass(frozen=True)
class Elitist(AntSystem):
    """Elitist Ant System (same paper): the best solution so far also deposits, ``n_elitists``
    times. The default is once for each step of a solution."""

    n_elitists: int | None = None

    def __post_init__(self) -> None:
        _check(self, evaporation=SHARE, n_elitists=optional(whole(1)))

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

    def __post_init__(self) -> None:
        _check(self, evaporation=SHARE, local_evaporation=SHARE)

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

    def __post_init__(self) -> None:
        _check(self, evaporation=SHARE, discount=SHARE, reward=number(above=0))

    def initial_level(self, trail: Trail) -> float:
        return trail.quality / trail.n_steps

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        trail.pull(ants[0], self.reward * ants[0].quality, self.evaporation)

    def local_update(self) -> tuple[float, float, float]:
        return self.evaporation, 0.0, self.discount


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

    def __post_init__(self) -> None:
        _check(
            self,
            evaporation=SHARE,
            p_best=optional(PROPER_SHARE),
            best_every=optional(whole(1)),
            tighten=_SWITCH,
            patience=optional(whole(1)),
            initial=optional(number(above=0)),
        )

    def initial_level(self, trail: Trail) -> float:
        return self.initial or self._settled(trail.quality)

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        interval = self._interval(trail.age)
        leader = trail.restart_best if interval and trail.age % interval == 0 else ants[0]
        low, high = self.bounds(trail)
        trail.evaporate(self.evaporation)
        trail.deposit(leader, leader.quality)
        trail.clip(low, high)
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
        # Without evaporation nothing settles, so the bound is put far out of a deposit's reach.
        return quality / (self.evaporation or 1e-9)

    def _interval(self, age: int) -> int | None:
        if self.tighten:
            for after, interval in (250, 1), (125, 2), (75, 3), (25, 5):
                if age > after:
                    return min(interval, self.best_every or interval)
        return self.best_every


@dataclass(frozen=True)
class MovingMean(PheromonePolicy):
    """The update of ANTS (Maniezzo 1999), which has no evaporation.

    Each ant adds the initial level × (1 − (cost − bound) / (mean − bound)), where the mean is of
    the last ``window`` costs. An ant that is worse than the mean takes pheromone away.

    Departure: levels stop at a thousandth of the initial one, so that none turns negative.
    """

    window: int = 100

    def __post_init__(self) -> None:
        _check(self, window=whole(1))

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

    def __post_init__(self) -> None:
        _check(self, evaporation=SHARE, mutation_rate=SHARE, mutation_power=number(above=0))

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


@dataclass(frozen=True)
class PopulationBased(PheromonePolicy):
    """Population-based ACO (Guntsch and Middendorf 2002), which has no evaporation.

    The best solutions of the last ``size`` iterations form a queue. A level rises from the initial
    one to ``highest`` with the share of the queue that uses its component.
    """

    size: int = 3
    highest: float = 1.0

    def __post_init__(self) -> None:
        _check(self, size=whole(1), highest=number(above=0.5))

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
class HyperCube(PheromonePolicy):
    """The update of Beam-ACO (Blum 2005): MAX-MIN in the hyper-cube framework.

    Levels start at 0.5, stay within 0.001 and 0.999, and move towards the weighted share of the
    guiding solutions that use them. The guide shifts from the iteration's best to the best since
    the restart as the trail converges. At convergence the best of the run takes over, and at the
    next convergence the trail restarts. The schedule is that of López-Ibáñez and Blum's Beam-ACO
    for tours with time windows.
    """

    evaporation: float = 0.1

    def __post_init__(self) -> None:
        _check(self, evaporation=SHARE)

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

    def __post_init__(self) -> None:
        _check(self, evaporation=SHARE, saturate=_SWITCH, by_row=_SWITCH)

    def initial_level(self, trail: Trail) -> float:
        return 1 / self._width(trail)

    def learn(self, trail: Trail, ants: Sequence[Solution]) -> None:
        quality = float(ants[0].quality)
        gain = quality / (1 + quality) if self.saturate else quality
        arithmetic.multiply(trail.flat, indices(ants[0].components), 1 - self.evaporation + gain)
        arithmetic.normalise(trail.flat, self._width(trail))

    def _width(self, trail: Trail) -> int:
        return trail.levels.shape[-1] if self.by_row else trail.levels.size
