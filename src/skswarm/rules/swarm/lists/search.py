"""The one search for a list: a colony on a sample, then local search on the whole table.

It steers by sums over rows, which add up wherever the rows are. A ``Task`` says what they are.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from skswarm.core.data.sampling import Sample
from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map, thread_map
from skswarm.core.progress import Monitor, may_resample
from skswarm.distributed.binning import AnyBlocks, holding
from skswarm.optimize import MaxMin
from skswarm.rules.index.binning import allowed_graph, bin_table
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.base import Rule
from skswarm.rules.swarm.lists.alternatives import OtherLists, Unfinished, search_others, translated
from skswarm.rules.swarm.lists.colony.ant import Limits, Problem
from skswarm.rules.swarm.lists.colony.centring import centre_thresholds
from skswarm.rules.swarm.lists.colony.colony import run_colony
from skswarm.rules.swarm.lists.colony.condition_pheromone import (
    ConditionPheromone,
    condition_pheromone,
    vertex_pheromone,
)
from skswarm.rules.swarm.lists.colony.consensus import LEAST_CANDIDATES
from skswarm.rules.swarm.lists.colony.idle_columns import without_idle_columns
from skswarm.rules.swarm.lists.colony.polishing import BatchObjective, descend, without_small_rules
from skswarm.rules.swarm.lists.colony.pruning import pruned
from skswarm.rules.swarm.lists.colony.revising import Reviser
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.colony.trail import Trail
from skswarm.rules.swarm.lists.colony.variants import stand_ins
from skswarm.rules.swarm.lists.stability import rule_stability
from skswarm.rules.swarm.lists.task import Task

# A stream's list gives way only to one that is so many nats better, so that it stays familiar.
_HYSTERESIS = 5.0


class Settings(NamedTuple):
    limits: Limits
    complexity: float
    n_ants: int
    policy: MaxMin
    n_resamples: int
    with_others: bool = True  # the alternatives, and the best list at each size


class SearchResult(NamedTuple):
    rules: list[Rule]
    column_pheromone: np.ndarray  # [class, column of the table]
    pheromone: tuple[ConditionPheromone, ...]
    others: OtherLists
    stability: np.ndarray | None  # [rule]
    task: Task  # the one that was searched


def search_list(
    task: Task,
    settings: Settings,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    n_jobs: int | None,
    pheromone: Sequence[ConditionPheromone] | None = None,
) -> SearchResult:
    """With ``pheromone`` it resumes an earlier search, whose list is the starting one."""
    seeds = _Seeds(*task.seeds(seed))
    with ExitStack() as stack:
        map_ = stack.enter_context(thread_map(n_jobs))
        search_for = partial(_Search.of, settings, monitor, seeds, map_, stack)
        search = untaught = search_for(task)
        if search.is_open and (taught := task.taught(search.problem, seeds.scout, monitor)):
            search = search_for(taught)
        if not search.is_open:
            monitor.stop_reason = "converged"

        found, stream = search.by_colony(pheromone), spawn_streams(seeds.choice, 1)[0]
        found = search.without_luck(found, stream)
        objective = search.task.table_objective(search.blocks, found.problem, found.chosen)
        antecedents, sums = search.polished(found, objective, stream)
        rules, others = search.written(antecedents, sums), OtherLists()

        if settings.with_others:
            others = search.others(found, objective, antecedents)
            if search is not untaught and search.goes_on:
                replaced = untaught.with_stand_ins(antecedents, search.vocabulary)
                others = others._replace(alternatives=[*replaced, *others.alternatives])
        stability = search.stability(found, antecedents)

    laid = condition_pheromone(found.trail.excess, search.vocabulary, search.problem.graph)
    return SearchResult(rules, search.by_column(found.trail), laid, others, stability, search.task)


class _Seeds(NamedTuple):
    sample: np.random.SeedSequence
    colony: np.random.SeedSequence
    scout: np.random.SeedSequence
    choice: np.random.SeedSequence


@dataclass(frozen=True)
class _Found:
    problem: Problem  # by which the lists were judged
    chosen: Tour
    tours: list[Tour]  # the good lists, from the best
    trail: Trail
    present: Tour | None  # a stream's list before this search
    stands: bool  # whether the stream keeps it


@dataclass(frozen=True)
class _Search:
    """A task with its table binned and sampled. The steps are in their order."""

    settings: Settings
    monitor: Monitor
    seeds: _Seeds
    map_: Map
    task: Task
    vocabulary: Vocabulary
    blocks: AnyBlocks
    sample: Sample
    problem: Problem  # not yet priced

    @classmethod
    def of(
        cls,
        settings: Settings,
        monitor: Monitor,
        seeds: _Seeds,
        map_: Map,
        stack: ExitStack,
        task: Task,
    ) -> Self:
        vocabulary, blocks = bin_table(task.data, task.constraints, map_, numeric=task.numeric)
        stack.enter_context(holding(blocks))
        sample = task.sample(vocabulary, blocks, seeds.sample)
        graph = allowed_graph(vocabulary, sample.block, task.constraints)
        objective = task.sample_objective(blocks, sample)
        problem = Problem.of(sample.block, graph, objective, settings.limits)
        return cls(settings, monitor, seeds, map_, task, vocabulary, blocks, sample, problem)

    @property
    def is_open(self) -> bool:
        """Whether there is anything to search."""
        return not self.task.is_constant and bool(self.problem.graph.allowed.any())

    @property
    def goes_on(self) -> bool:
        """Whether the colony ran, and no callback stopped it."""
        return self.monitor.n_iter > 0 and self.monitor.stop_reason != "callback"

    @property
    def n_classes(self) -> int:
        return len(self.blocks.class_totals)

    def by_colony(self, pheromone: Sequence[ConditionPheromone] | None) -> _Found:
        task, settings, vocabulary = self.task, self.settings, self.vocabulary
        problem = task.priced(self.problem, settings.complexity, self.seeds.scout, self.monitor)
        first, tours, trail = run_colony(
            task.kernels,
            problem,
            [tuple(map(vocabulary.term, rule)) for rule in task.constraints.antecedents],
            n_ants=settings.n_ants,
            n_evals=task.n_evals,
            policy=settings.policy,
            monitor=self.monitor,
            seed=self.seeds.colony,
            map_=self.map_,
            pheromone=vertex_pheromone(pheromone or (), vocabulary, problem.graph),
        )
        if pheromone is not None:
            stands = first.cost <= tours[0].cost + _HYSTERESIS
            return _Found(problem, first if stands else tours[0], tours, trail, first, stands)
        chosen = tours[0]
        if len(tours) >= LEAST_CANDIDATES:
            chosen = task.most_typical(problem, tours, self.seeds.choice)
        return _Found(problem, chosen, tours, trail, None, False)

    def without_luck(self, found: _Found, stream: np.ndarray) -> _Found:
        task, present = self.task, found.present
        if not self.goes_on or found.stands or not (strict := task.strict()):
            return found
        judge = Reviser(task.kernels, strict.problem, found.trail.snapshot(), stream, self.monitor)
        tour, was_luck = pruned(judge, strict, found.chosen, task.n_evals)
        if not was_luck:
            return replace(found, chosen=tour)
        # The colony's lists were shaped round that luck, so none of them is kept.
        if present is not None and judge.cost(present.antecedents()) <= tour.cost + _HYSTERESIS:
            return _Found(strict.problem, present, [present], found.trail, present, True)
        return replace(found, problem=strict.problem, chosen=tour, tours=[tour])

    def polished(
        self, found: _Found, objective: BatchObjective, stream: np.ndarray
    ) -> tuple[list[Antecedent], np.ndarray]:
        """The final list, and its rules' sums over the whole table."""
        problem, rules, limits = found.problem, found.chosen.antecedents(), self.settings.limits
        price = self.task.column_price(problem, rules)
        if self.goes_on and price and not found.stands:
            kernels, snapshot = self.task.kernels, found.trail.snapshot()
            rules = without_idle_columns(
                kernels, problem, snapshot, rules, price, stream, self.monitor
            )
        if self.goes_on and not self.sample.exact:
            rules = descend(objective, limits.n_fixed, rules, self.monitor)
        return without_small_rules(objective, limits, self.n_classes, self._centred(found, rules))

    def _centred(self, found: _Found, antecedents: list[Antecedent]) -> list[Antecedent]:
        if not (self.monitor.n_iter and self.sample.exact) or found.stands:
            return antecedents
        edges = [bins.edges for bins in self.vocabulary.bins]
        return centre_thresholds(found.problem, edges, antecedents, self.settings.limits.n_fixed)

    def written(self, antecedents: list[Antecedent], sums: np.ndarray) -> list[Rule]:
        """Kept rules stay as they were written."""
        constraints, n_kept = self.task.constraints, self.task.constraints.n_kept
        free = [tuple(map(self.vocabulary.condition, rule)) for rule in antecedents[n_kept:]]
        conditions = constraints.antecedents[:n_kept] + free
        consequents = self.task.consequents(self.blocks, antecedents, conditions, sums)
        return list(map(Rule, [*conditions, ()], consequents))

    def others(
        self, found: _Found, objective: BatchObjective, antecedents: list[Antecedent]
    ) -> OtherLists:
        if not self.goes_on:
            return OtherLists()
        colony = self.task.kernels, found.problem, found.tours, found.trail
        price = self.task.column_price(found.problem, found.chosen.antecedents())
        lists = search_others(
            *colony, antecedents, self.monitor, self.seeds.colony, self.map_, price
        )
        limits, centred = self.settings.limits, partial(self._centred, found)
        return lists.finished(objective, limits, self.n_classes, centred, self.written)

    def with_stand_ins(
        self, antecedents: list[Antecedent], taught: Vocabulary
    ) -> Sequence[list[Rule]]:
        """Alternatives with a column that a teacher left out, judged on the table's own rows."""
        task, problem = self.task, self.problem
        if (chosen := translated(antecedents, taught, self.vocabulary)) is None:
            return ()
        if not (tours := stand_ins(task.kernels, problem, chosen, self.monitor, self.seeds.scout)):
            return ()
        objective = task.table_objective(self.blocks, problem, tours[0])
        lists = Unfinished([tour.antecedents() for tour in tours])
        others = lists.finished(objective, problem.limits, self.n_classes, list, self.written)
        return others.alternatives

    def stability(self, found: _Found, antecedents: list[Antecedent]) -> np.ndarray | None:
        task, n_resamples = self.task, self.settings.n_resamples
        if not n_resamples or not may_resample(self.monitor):
            return None
        halves = task.halves(found.problem, self.sample, n_resamples, self.seeds.sample)
        colony = task.kernels, found.problem, found.trail.snapshot()
        return rule_stability(
            *colony, antecedents, halves, self.monitor.n_evals, self.seeds.scout, self.map_
        )

    def by_column(self, trail: Trail) -> np.ndarray:
        table, graph = self.task.data.table, self.problem.graph
        totals = np.add.reduceat(trail.vertices, 2 * graph.first, axis=1)
        pheromone = np.zeros((self.n_classes, len(table.columns)))
        positions = [table.position(bins.column.name) for bins in self.vocabulary.bins]
        pheromone[:, positions] = totals[np.arange(self.n_classes) % len(totals)]
        return pheromone
