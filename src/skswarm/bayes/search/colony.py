"""The colony of ACO-B and ACO-E."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs

from skswarm.bayes.search.ant import N_OPERATORS, MoveRule, Space
from skswarm.bayes.search.constraints import Constraints
from skswarm.bayes.search.graphs import arcs_of, class_of, graph_of, member_of
from skswarm.bayes.search.k2sn import k2sn
from skswarm.bayes.search.rows import Rows
from skswarm.bayes.search.scores import Scoring
from skswarm.bayes.search.sets import as_sets
from skswarm.bayes.search.walker import Problem, ScoredGraph, Walker
from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import thread_map
from skswarm.core.progress import Monitor
from skswarm.optimize.choice import Choice
from skswarm.optimize.pheromone import PheromonePolicy, Solution, Trail

_MOST_CUT, _MOST_TURNED = 6, 4
CLIMBING = MoveRule(True, np.zeros((0, 0, 0)), 1.0, 1.0)
# Below so many rows times pairs of variables, walks are too short to repay handing over the GIL.
_THREADED_WORK = 3_000_000


class Region(NamedTuple):
    """A few neighbouring variables of a good graph, for an ant to rebuild.

    The best graphs of a colony differ from the optimum in how a few variables hang together, and
    no single move leads from one to the other. All matrices are [parent, child].
    """

    members: np.ndarray  # a mask of variables
    turns: bool  # whether the arcs that enter it are reversed, and not deleted

    def cut(self, arcs: np.ndarray, required: np.ndarray) -> np.ndarray:
        """The graph in which the members have only their required parents."""
        return np.where(self.members, required, arcs)

    def turned(self, arcs: np.ndarray, allowed: np.ndarray) -> np.ndarray | None:
        """The graph in which all arcs lead out of the region, so that none closes a cycle."""
        entering = arcs & self.members & ~self.members[:, None]
        return None if (entering.T & ~allowed).any() else arcs ^ entering ^ entering.T


def draw_regions(arcs: np.ndarray, count: int, rng: np.random.Generator) -> list[Region]:
    """Connected sets of variables, each grown from a random one."""
    adjacent, regions = arcs | arcs.T, []
    for turns in (rng.random(count) < 0.5).tolist():
        members, options = np.zeros(len(arcs), bool), np.arange(len(arcs))
        for _ in range(1 + rng.integers(_MOST_TURNED if turns else _MOST_CUT)):
            if len(options):
                members[options[rng.integers(len(options))]] = True
                options = np.flatnonzero(adjacent[members].any(axis=0) & ~members)
        regions.append(Region(members, turns))
    return regions


class Outcome(NamedTuple):
    arcs: np.ndarray  # [parent, child]
    gains: np.ndarray  # [child, variable], from `score_family`
    levels: np.ndarray  # [operator, x, y]


@dataclass(frozen=True)
class Settings:
    over_classes: bool
    policy: PheromonePolicy
    choice: Choice
    n_ants: int
    n_rebuilds: int
    local_search_every: int | None
    n_jobs: int | None


def space_of(constraints: Constraints, over_classes: bool, n_rows: int) -> Space:
    return Space(
        over_classes,
        as_sets(constraints.allowed.T),
        as_sets(constraints.required.T),
        not constraints.allowed.all(),
        1e-10 * max(n_rows, 1000),
    )


class NetworkColony:
    def __init__(
        self,
        rows: Rows,
        scoring: Scoring,
        constraints: Constraints,
        settings: Settings,
        monitor: Monitor,
    ) -> None:
        self.constraints, self.settings, self.monitor = constraints, settings, monitor
        self.space = space_of(constraints, settings.over_classes, scoring.n_rows)
        n_threads = min(
            effective_n_jobs(settings.n_jobs), max(settings.n_ants, settings.n_rebuilds)
        )
        if rows.codes.size * len(rows.codes) < _THREADED_WORK:
            n_threads = 1
        self.problem = Problem(rows, scoring, self.space, monitor, n_threads)
        self.walkers = [Walker(self.problem, thread) for thread in range(n_threads)]
        self.idle: SimpleQueue[Walker] = SimpleQueue()
        for walker in self.walkers:
            self.idle.put(walker)
        self.base_score = float(np.trace(self._gains(constraints.required)))
        self.origin = self._place(constraints.required, 0.0)

    def search(self, seed: np.random.SeedSequence) -> Outcome:
        settings, monitor, n = self.settings, self.monitor, self.problem.n_variables
        first_stream, *streams = spawn_streams(seed, settings.n_ants + 1)
        rebuilding_streams = spawn_streams(seed, settings.n_rebuilds)
        first = self._send(self._start(), [CLIMBING], first_stream)
        shape = (N_OPERATORS if settings.over_classes else 1, n, n)
        trail = Trail(settings.policy, shape, quality=first.quality, n_steps=n, rng=seed)
        trail.best = first
        choice = settings.choice
        building = MoveRule(False, trail.levels, float(choice.beta), float(choice.greediness))
        # The pheromone would lead straight back to the graph that was unsettled.
        rebuilding = [MoveRule(False, np.ones(shape), 1.0, 0.0), CLIMBING]
        wear, _, _ = settings.policy.local_update()

        with thread_map(self.problem.n_threads) as map_, monitor.interruptible():
            while monitor.stop_reason is None:
                rules = [building, CLIMBING] if self._climbs(monitor.n_iter + 1) else [building]
                ants = list(map_(partial(self._send, self.origin, rules), streams))
                for ant in ants:
                    trail.pull(ant, trail.initial, wear)
                arcs = member_of(trail.best.x.graph, self.space.allowed)
                regions = draw_regions(arcs, settings.n_rebuilds, trail.rng)
                rebuild = partial(self._rebuild, trail.best, arcs, rebuilding)
                ants += map_(rebuild, zip(regions, rebuilding_streams, strict=True))
                trail.best = self._successor(trail.best, ants)
                trail.learn([trail.best])
                monitor.record(-trail.best.cost, len(ants))
        # A search that was stopped early has not had its last local search.
        best = self._send(trail.best.x, [CLIMBING], first_stream)
        arcs = member_of(best.x.graph, self.space.allowed)
        return Outcome(arcs, self._gains(arcs), trail.levels)

    def _start(self) -> ScoredGraph:
        allowed, required, initial = self.constraints
        if initial is None and not self.settings.over_classes:
            initial = k2sn(self.walkers[0], allowed, required)
        if initial is None:
            return self.origin
        return self._place(initial, float(np.trace(self._gains(initial))) - self.base_score)

    def _climbs(self, iteration: int) -> bool:
        every = self.settings.local_search_every
        return iteration == self.monitor.max_iter or (every is not None and iteration % every == 0)

    def _successor(self, best: Solution, ants: list[Solution]) -> Solution:
        """The last of the best. An equal graph takes over, since it has other neighbours."""
        least = min(ant.cost for ant in [best, *ants])
        last = [ant for ant in [best, *ants] if ant.cost <= least + self.space.tolerance][-1]
        return last._replace(cost=least)

    def _rebuild(
        self,
        best: Solution,
        arcs: np.ndarray,
        rules: list[MoveRule],
        job: tuple[Region, np.ndarray],
    ) -> Solution:
        (allowed, required, _), (region, stream) = self.constraints, job
        with self._walker() as walker:
            start = region.turned(arcs, allowed) if region.turns else None
            change = -np.inf if start is None else walker.change(arcs, start)
            if start is None or change == -np.inf:  # against a constraint, or a table too large
                start = region.cut(arcs, required)
                change = walker.change(arcs, start)
            gained = best.x.gained + change
            if self.space.over_classes and self.space.is_constrained:
                # The way to a v-structure may lead through a class that the constraints rule out.
                dags = self.space._replace(over_classes=False)
                graph, gained = walker.walk(
                    dags, ScoredGraph(graph_of(start), gained), rules, stream
                )
                start = arcs_of(graph)
        ant = self._send(self._place(start, gained), rules, stream)
        if not self.settings.over_classes:
            return ant
        _, x, y = np.unravel_index(best.components, (N_OPERATORS, *arcs.shape))
        elsewhere = best.components[~(region.members[x] | region.members[y])]
        return ant._replace(components=np.union1d(elsewhere, ant.components))

    def _send(self, start: ScoredGraph, rules: list[MoveRule], stream: np.ndarray) -> Solution:
        with self._walker() as walker:
            place = walker.walk(self.space, start, rules, stream)
            used = walker.ant.made if self.settings.over_classes else arcs_of(place.graph)
            components = np.flatnonzero(used)
        score = self.base_score + place.gained
        return Solution(components, -score, 1 / max(-score, self.space.tolerance), place)

    @contextmanager
    def _walker(self) -> Iterator[Walker]:
        walker = self.idle.get()
        try:
            yield walker
        finally:
            self.idle.put(walker)

    def _place(self, arcs: np.ndarray, gained: float) -> ScoredGraph:
        graph = graph_of(arcs)
        return ScoredGraph(class_of(graph) if self.settings.over_classes else graph, gained)

    def _gains(self, arcs: np.ndarray) -> np.ndarray:
        return np.array([self.walkers[0].gains(y, parents) for y, parents in enumerate(arcs.T)])
