"""The colony of ACO-B and ACO-E."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from joblib import effective_n_jobs

from skswarm.bayes.search.ant import N_OPERATORS, MoveRule, Space
from skswarm.bayes.search.constraints import Constraints
from skswarm.bayes.search.family_scores import DiscreteScores, FamilyScores
from skswarm.bayes.search.k2sn import k2sn
from skswarm.bayes.search.merging import ScoredDags, merge
from skswarm.bayes.search.sets import as_masks, as_sets
from skswarm.bayes.search.walker import (
    BUILD,
    CLIMB,
    FROM_NOTHING,
    FROM_REGION,
    REBUILD,
    REPORT,
    TO_CLASS,
    Problem,
    Walker,
    Walks,
)
from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import thread_map
from skswarm.core.progress import Monitor
from skswarm.optimize.choice import Choice
from skswarm.optimize.pheromone import PheromonePolicy, Solution, Trail

# If all families of a graph take fewer nanoseconds, walks do not repay handing over the GIL.
_THREADED_WORK = 1_000_000
# A smaller gain is a Bayes factor below 3, and so hardly a reason to prefer one graph.
_LEAST_GAIN = 1.0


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
    n_rebuilds: int | None
    local_search_every: int | None
    n_jobs: int | None
    patience: int | None = None


def space_of(constraints: Constraints, over_classes: bool, n_rows: int) -> Space:
    return Space(
        over_classes,
        as_sets(constraints.allowed.T),
        as_sets(constraints.required.T),
        not constraints.allowed.all(),
        1e-10 * max(n_rows, 1000),
    )


def useful_threads(scores: FamilyScores, n_jobs: int | None, n_tasks: int) -> int:
    is_small = scores.cost * scores.n_variables < _THREADED_WORK
    return 1 if is_small else int(min(effective_n_jobs(n_jobs), n_tasks))


class NetworkColony:
    def __init__(
        self, scores: FamilyScores, constraints: Constraints, settings: Settings, monitor: Monitor
    ) -> None:
        self.constraints, self.settings, self.monitor = constraints, settings, monitor
        self.space = space_of(constraints, settings.over_classes, scores.n_rows)
        # A region has about three variables, so by default an iteration meets most of them.
        given = settings.n_rebuilds
        self.n_rebuilds = max(10, scores.n_variables // 3) if given is None else int(given)
        n_threads = useful_threads(scores, settings.n_jobs, settings.n_ants + self.n_rebuilds)
        self.problem = Problem(scores, self.space, monitor, n_threads)
        self.walkers = [Walker(self.problem, thread) for thread in range(n_threads)]

    def search(self, seed: np.random.SeedSequence, rival: np.ndarray | None = None) -> Outcome:
        """After the first iteration, the graph ``rival`` gives the best one its better parts."""
        settings, monitor, walker = self.settings, self.monitor, self.walkers[0]
        n, tolerance = self.problem.n_variables, self.space.tolerance
        streams = spawn_streams(seed, 1 + settings.n_ants + self.n_rebuilds)
        best = self._scored(walker.climb(self._start(), streams[0]))
        best.made[0] = walker.ant.made
        shape = (N_OPERATORS if settings.over_classes else 1, n, n)
        first = self._solution(best, 0)
        trail = Trail(settings.policy, shape, quality=first.quality, n_steps=n, rng=seed)
        choice = settings.choice
        building = MoveRule(False, trail.levels, float(choice.beta), float(choice.greediness))
        wear, _, _ = settings.policy.local_update()
        found = self.problem.dags(len(streams) - 1)
        plain, climbing = (
            Walks.of(self._routes(climbs), streams[1:], building, best.parents[0], found)
            for climbs in (False, True)
        )
        score, to_beat, n_stale = -first.cost, _LEAST_GAIN - first.cost, 0

        with thread_map(self.problem.n_threads) as map_, monitor.interruptible():
            while monitor.stop_reason is None:
                found.families[:] = -np.inf
                walks = climbing if self._climbs(monitor.n_iter + 1, n_stale + 1) else plain
                list(map_(partial(Walker.walk, walks=walks), self.walkers))
                for k in range(settings.n_ants):
                    trail.pull(self._solution(found, k), trail.initial, wear)
                # An equal graph takes over, since it has other neighbours.
                merge(best, found, -tolerance / 100, self.n_rebuilds > 0, walker.ant)
                if rival is not None and not monitor.n_iter:
                    merge(best, self._scored(rival), tolerance, True, walker.ant)
                trail.best = self._solution(best, 0)
                trail.learn([trail.best])
                score, n_stale = max(score, -trail.best.cost), n_stale + 1
                if score >= to_beat:
                    to_beat, n_stale = score + _LEAST_GAIN, 0
                monitor.record(score, len(found.parents), converged=n_stale == settings.patience)
        # A search that was stopped early has not had its last local search.
        arcs = walker.climb(as_masks(best.parents[0], n).T, streams[0])
        return Outcome(arcs, walker.all_gains(arcs), trail.levels)

    def _start(self) -> np.ndarray:
        allowed, required, initial = self.constraints
        if initial is not None:
            return initial
        return required if self.settings.over_classes else k2sn(self.walkers[0], allowed, required)

    def _climbs(self, iteration: int, n_stale: int) -> bool:
        """Every so often, and in what may be the last iteration."""
        every = self.settings.local_search_every
        is_last = iteration == self.monitor.max_iter or n_stale == self.settings.patience
        return is_last or (every is not None and iteration % every == 0)

    def _routes(self, climbs: bool) -> list[list[int]]:
        """Between classes, an ant that builds has all the moves, and so leaves nothing to climb."""
        if not self.settings.over_classes:
            building, rebuilding = [BUILD, *[CLIMB] * climbs], [REBUILD, CLIMB]
        elif self.space.is_constrained:
            # The way to a v-structure may lead through a class that the constraints rule out.
            building, rebuilding = [TO_CLASS, BUILD], [REBUILD, CLIMB, TO_CLASS, REBUILD]
        else:
            building, rebuilding = [TO_CLASS, BUILD], [TO_CLASS, REBUILD]
        ants = [[FROM_NOTHING, *building, REPORT]] * self.settings.n_ants
        return ants + [[FROM_REGION, *rebuilding, REPORT]] * self.n_rebuilds

    def _scored(self, arcs: np.ndarray) -> ScoredDags:
        dag = self.problem.dags(1)
        dag.parents[0], dag.families[0] = (
            as_sets(arcs.T),
            self.walkers[0].all_gains(arcs).diagonal(),
        )
        return dag

    def _solution(self, dags: ScoredDags, k: int) -> Solution:
        n, scores = self.problem.n_variables, self.problem.scores
        used = (
            as_masks(dags.made[k], n) if self.space.over_classes else as_masks(dags.parents[k], n).T
        )
        cost = -float(dags.families[k].sum())
        # The papers' deposit is for a probability. A density's logarithm has no sign or scale.
        size = cost if isinstance(scores, DiscreteScores) else scores.n_rows
        return Solution(used.ravel().nonzero()[0], cost, 1 / max(size, self.space.tolerance))
