"""The colony: ants improve lists side by side, and learn from each other through the trail."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.optimize import MaxMin
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.swarm.lists.colony.ant import FAVOUR, N_EVALS, N_RULES, Ant, Problem
from skswarm.rules.swarm.lists.colony.consensus import near_best
from skswarm.rules.swarm.lists.colony.tour import Tour, pack_list
from skswarm.rules.swarm.lists.colony.trail import Trail, TrailSnapshot

# The local search cools between the first two temperatures, in nats. A scout has the third.
_HOT, COLD, _SCOUTING = 8.0, 0.3, 0.1
# Of the worst third of the ants, those so many nats behind start again from the best list. They
# lose up to so many of its rules, but no more than this share.
_FAR_BEHIND, _MAX_RULES_LOST, _MAX_SHARE_LOST = 15.0, 4, 0.6
# For this share of the search, most ants seed rules from one class only so readily.
_EARLY, _DISFAVOUR = 0.3, 1e-4
# A walk is cut into stages of about so many word operations, between which it can be stopped.
_STAGE_WORK = 2**26


class ObjectiveKernels(NamedTuple):
    """What ants do for one kind of objective."""

    new_ant: Callable[[Problem, tuple[int, ...], np.ndarray], Ant]
    load: Callable[[Problem, Ant, np.ndarray, np.ndarray], None]
    walk: Callable[[Problem, Ant, TrailSnapshot, int, float], None]
    list_cost: Callable[[Any, Ant], float]

    def tour(self, problem: Problem, ant: Ant) -> Tour:
        return Tour.of(ant, self.list_cost(problem.objective, ant))


class Scout:
    """One ant whose short, cold walks from an empty list show how much structure a table has."""

    def __init__(
        self, kernels: ObjectiveKernels, problem: Problem, seed: np.random.SeedSequence
    ) -> None:
        self._kernels, self._rules = kernels, pack_list([], problem.limits.max_rule_length)
        self._ant = kernels.new_ant(problem, self._rules[0].shape[1:], spawn_streams(seed, 1)[0])

    def walk(self, problem: Problem, n_evals: int) -> tuple[Tour, Tour]:
        """Its list before and after a further walk, in which the objective may be another."""
        kernels, ant = self._kernels, self._ant
        problem = problem._replace(limits=problem.limits._replace(n_fixed=0))
        kernels.load(problem, ant, *self._rules)
        before = kernels.tour(problem, ant)
        kernels.walk(problem, ant, Trail(problem, MaxMin(), before).snapshot(), n_evals, _SCOUTING)
        after = kernels.tour(problem, ant)
        self._rules = after.terms, after.lengths
        return before, after


def run_colony(
    kernels: ObjectiveKernels,
    problem: Problem,
    start: Sequence[Antecedent],
    *,
    n_ants: int,
    n_evals: int,
    policy: MaxMin,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
    pheromone: Iterable[tuple[int, int, float]] = (),
) -> tuple[Tour, list[Tour], Trail]:
    """The starting list, the good lists that ants came back with, the best first, and the trail.

    In each iteration, each ant walks for ``n_evals`` evaluations.
    """
    terms, lengths = pack_list(start, problem.limits.max_rule_length)
    streams = spawn_streams(seed, n_ants)
    ants = [kernels.new_ant(problem, terms.shape[1:], stream) for stream in streams]
    for ant in ants:
        kernels.load(problem, ant, terms, lengths)
    first = best = kernels.tour(problem, ants[0])
    found, rng = [best], np.random.default_rng(seed)
    trail = Trail(problem, policy, best)
    trail.restore(pheromone)

    while monitor.stop_reason is None:
        elapsed = monitor.n_iter / max(1, monitor.max_iter - 1)
        temperature = _HOT * (COLD / _HOT) ** elapsed
        _assign_defaults(problem, ants, elapsed < _EARLY)
        walk = partial(send, kernels, problem, trail.snapshot(), n_evals, temperature, monitor)
        with monitor.interruptible():
            tours = sorted(enumerate(map_(walk, ants)), key=lambda pair: pair[1].cost)
        best = min(best, tours[0][1], key=lambda tour: tour.cost)
        found = near_best([*found, *(tour for _, tour in tours)])

        trail.deposit([tour for _, tour in tours])

        for index, tour in tours[n_ants - n_ants // 3 :]:
            if tour.cost > best.cost + _FAR_BEHIND:
                n_rules = len(best.lengths)
                ruin = min(_MAX_SHARE_LOST, _MAX_RULES_LOST * rng.random() / max(1, n_rules))
                ruin *= 1 - elapsed
                kept = (rng.random(n_rules) >= ruin) | (np.arange(n_rules) < problem.limits.n_fixed)
                kernels.load(problem, ants[index], best.terms[kept], best.lengths[kept])
        monitor.record(best.cost, int(sum(ant.counters[N_EVALS] for ant in ants)) - monitor.n_evals)

    if monitor.stop_reason == "max_time":  # the lists are still hot, and hold needless terms
        kernels.load(problem, ants[0], best.terms, best.lengths)
        kernels.walk(problem, ants[0], trail.snapshot(), min(n_evals, _stage(ants[0])), COLD)
        found = near_best([*found, kernels.tour(problem, ants[0])])
    return first, found, trail


def send(
    kernels: ObjectiveKernels,
    problem: Problem,
    snapshot: TrailSnapshot,
    n_evals: int,
    temperature: float,
    monitor: Monitor,
    ant: Ant,
) -> Tour:
    """One ant's walk, in stages."""
    stop = ant.counters[N_EVALS] + n_evals
    while ant.counters[N_EVALS] < stop and not monitor.halted:
        kernels.walk(
            problem, ant, snapshot, min(_stage(ant), stop - ant.counters[N_EVALS]), temperature
        )
    return kernels.tour(problem, ant)


def _stage(ant: Ant) -> int:
    """The evaluations in a stage. Roughly, a sum costs 8 words, and a scan as much as 50 rules."""
    width = ant.cover.shape[1] + 8 * ant.counts.shape[1]
    return 1 + _STAGE_WORK // (width * (ant.counters[N_RULES] + 50))


def _assign_defaults(problem: Problem, ants: Sequence[Ant], early: bool) -> None:
    """At first, most ants leave one of the largest classes to the default rule.

    Which class the rules describe is the one choice that local search cannot undo.
    """
    largest = np.argsort(-np.diff(problem.class_words), kind="stable")
    for index, ant in enumerate(ants):
        ant.by_class[FAVOUR] = 1
        if early and index % 4 < min(3, len(largest)):
            ant.by_class[FAVOUR, largest[index % 4]] = _DISFAVOUR
