"""The colony: ants improve lists side by side, and learn from each other through the trail."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.optimize import MaxMin
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.swarm.lists.classes.ant import (
    FAVOUR,
    N_EVALS,
    N_RULES,
    Ant,
    Problem,
    load,
    new_ant,
)
from skswarm.rules.swarm.lists.classes.consensus import near_best
from skswarm.rules.swarm.lists.classes.walk import walk
from skswarm.rules.swarm.lists.colony.tour import Tour, pack_list
from skswarm.rules.swarm.lists.colony.trail import Trail, TrailSnapshot

# The local search cools between these temperatures, in nats.
_HOT, _COLD = 8.0, 0.3
# Of the worse ants, those so many nats behind start again from the best list, less a few rules.
_FAR_BEHIND, _MAX_RULES_LOST = 15.0, 4
# A walk is cut into stages of about so many word operations, between which it can be stopped.
_STAGE_WORK = 2**26


class ObjectiveKernels(NamedTuple):
    """What ants do for one kind of objective."""

    new_ant: Callable[[Problem, tuple[int, ...], np.ndarray], Ant]
    load: Callable[[Problem, Ant, np.ndarray, np.ndarray], None]
    walk: Callable[[Problem, Ant, TrailSnapshot, int, float], None]
    tour: Callable[[Problem, Ant], Tour]


CLASSIFYING = ObjectiveKernels(new_ant, load, walk, Tour.of)


def run_colony(
    problem: Problem,
    start: Sequence[Antecedent],
    *,
    n_ants: int,
    n_evals: int,
    policy: MaxMin,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
    laid: Iterable[tuple[int, int, float]] = (),
    species: ObjectiveKernels = CLASSIFYING,
) -> tuple[Tour, list[Tour], Trail]:
    """The starting list, the good lists that ants came back with, the best first, and the trail.

    In each iteration, each ant walks for ``n_evals`` evaluations.
    """
    terms, lengths = pack_list(start, problem.limits.max_rule_length)
    streams = spawn_streams(seed, n_ants)
    ants = [species.new_ant(problem, terms.shape[1:], stream) for stream in streams]
    for ant in ants:
        species.load(problem, ant, terms, lengths)
    first = best = species.tour(problem, ants[0])
    found, rng = [best], np.random.default_rng(seed)
    trail = Trail(problem, policy, best)
    trail.lay(laid)

    while monitor.stop_reason is None:
        elapsed = monitor.n_iter / max(1, monitor.max_iter - 1)
        temperature = _HOT * (_COLD / _HOT) ** elapsed
        _assign_defaults(problem, ants, elapsed < 0.3)
        send = partial(_send, species, problem, trail.snapshot(), n_evals, temperature, monitor)
        with monitor.interruptible():
            tours = sorted(enumerate(map_(send, ants)), key=lambda pair: pair[1].cost)
        best = min(best, tours[0][1], key=lambda tour: tour.cost)
        found = near_best([*found, *(tour for _, tour in tours)])

        trail.deposit([tour for _, tour in tours])

        for index, tour in tours[n_ants - n_ants // 3 :]:
            if tour.cost > best.cost + _FAR_BEHIND:
                n_rules = len(best.lengths)
                ruin = min(0.6, _MAX_RULES_LOST * rng.random() / max(1, n_rules)) * (1 - elapsed)
                kept = (rng.random(n_rules) >= ruin) | (np.arange(n_rules) < problem.limits.n_fixed)
                species.load(problem, ants[index], best.terms[kept], best.lengths[kept])
        monitor.record(best.cost, int(sum(ant.tally[N_EVALS] for ant in ants)) - monitor.n_evals)

    if monitor.stop_reason == "max_time":  # the lists are still hot, and hold needless terms
        species.load(problem, ants[0], best.terms, best.lengths)
        species.walk(problem, ants[0], trail.snapshot(), min(n_evals, _stage(ants[0])), _COLD)
        found = near_best([*found, species.tour(problem, ants[0])])
    return first, found, trail


def _send(
    species: ObjectiveKernels,
    problem: Problem,
    snapshot: TrailSnapshot,
    n_evals: int,
    temperature: float,
    monitor: Monitor,
    ant: Ant,
) -> Tour:
    stop = ant.tally[N_EVALS] + n_evals
    while ant.tally[N_EVALS] < stop and not monitor.halted:
        species.walk(
            problem, ant, snapshot, min(_stage(ant), stop - ant.tally[N_EVALS]), temperature
        )
    return species.tour(problem, ant)


def _stage(ant: Ant) -> int:
    width = ant.cover.shape[1] + 8 * ant.counts.shape[1]
    return 1 + _STAGE_WORK // (width * (ant.tally[N_RULES] + 50))


def _assign_defaults(problem: Problem, ants: Sequence[Ant], early: bool) -> None:
    """At first, most ants leave one of the largest classes to the default rule.

    Which class the rules describe is the one choice that local search cannot undo.
    """
    largest = np.argsort(-np.diff(problem.class_words), kind="stable")
    for index, ant in enumerate(ants):
        ant.by_class[FAVOUR] = 1
        if early and index % 4 < min(3, len(largest)):
            ant.by_class[FAVOUR, largest[index % 4]] = 1e-4
