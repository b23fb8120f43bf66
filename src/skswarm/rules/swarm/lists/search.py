"""The one search for a list: a colony on a sample, then local search on the whole table.

It steers by sums over rows, which add up wherever the rows are. A ``Task`` says what they are.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skswarm.core.data.sampling import Sample
from skswarm.core.data.table import Column
from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map, thread_map
from skswarm.core.progress import Monitor
from skswarm.distributed.binning import AnyBlocks, holding
from skswarm.optimize import MaxMin
from skswarm.rules.index.binning import MAX_SAMPLE_ROWS, allowed_graph, bin_table, sample_for
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.list_constraints import ListConstraints
from skswarm.rules.model.base import Rule
from skswarm.rules.model.conditions import Condition
from skswarm.rules.swarm.lists.alternatives import OtherLists, Unfinished, search_others, translated
from skswarm.rules.swarm.lists.colony.ant import Limits, Problem
from skswarm.rules.swarm.lists.colony.centring import centre_thresholds
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels, run_colony
from skswarm.rules.swarm.lists.colony.condition_pheromone import (
    ConditionPheromone,
    condition_pheromone,
    vertex_pheromone,
)
from skswarm.rules.swarm.lists.colony.consensus import LEAST_CANDIDATES
from skswarm.rules.swarm.lists.colony.idle_columns import without_idle_columns
from skswarm.rules.swarm.lists.colony.polishing import BatchObjective, descend, without_small_rules
from skswarm.rules.swarm.lists.colony.pruning import Strict, pruned
from skswarm.rules.swarm.lists.colony.revising import Reviser
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.colony.variants import stand_ins
from skswarm.rules.swarm.lists.stability import Half, on_rows, rule_stability
from skswarm.rules.swarm.resampling import halves, may_resample
from skswarm.rules.training import ClassificationData, RegressionData

# A stream's list gives way only to one that is so many nats better, so that it stays familiar.
_HYSTERESIS = 5.0


class Task(ABC):
    """What differs between classes and numbers. The search calls these methods in their order."""

    data: ClassificationData | RegressionData
    constraints: ListConstraints
    numeric: Sequence[Column] = ()  # the columns that blocks also hold as they are
    max_sample_rows = MAX_SAMPLE_ROWS
    # These three are known after `sample_objective`.
    kernels: ObjectiveKernels
    n_evals: int  # of each ant in each iteration
    is_constant: bool  # whether the target leaves nothing to learn

    @abstractmethod
    def seeds(self, seed: np.random.SeedSequence) -> list[np.random.SeedSequence]:
        """For the sample, the colony, the scout and the choice among the colony's lists."""

    def sample(
        self, vocabulary: Vocabulary, blocks: AnyBlocks, seed: np.random.SeedSequence
    ) -> Sample:
        """The rows that ants search."""
        return sample_for(vocabulary, blocks, seed, self.max_sample_rows)

    @abstractmethod
    def sample_objective(self, blocks: AnyBlocks, sample: Sample) -> Any:
        """The objective as ants see it, where a row of the sample stands for several."""

    def taught(
        self, problem: Problem, seed: np.random.SeedSequence, monitor: Monitor
    ) -> "Task | None":
        """The task that starts afresh in this one's place, if a teacher would do better."""
        return None

    @abstractmethod
    def priced(
        self, problem: Problem, complexity: float, seed: np.random.SeedSequence, monitor: Monitor
    ) -> Problem:
        """The problem with its prices scaled to the structure that a scout finds."""

    @abstractmethod
    def most_typical(
        self, problem: Problem, near: list[Tour], seed: np.random.SeedSequence
    ) -> Tour:
        """The list that is nearest to the average of these, of which the first is the best."""

    def strict(self) -> Strict | None:
        """The problem by which a finished list is pruned, where the search's own rewards luck."""
        return None

    def column_price(self, problem: Problem, antecedents: list[Antecedent]) -> float:
        """What each column of a finished list must save, beyond the prices of its conditions."""
        return 0.0

    @abstractmethod
    def table_objective(self, blocks: AnyBlocks, problem: Problem, tour: Tour) -> BatchObjective:
        """The objective on all rows, for lists that are like the tour's."""

    @abstractmethod
    def consequents(
        self,
        blocks: AnyBlocks,
        antecedents: list[Antecedent],
        conditions: list[tuple[Condition, ...]],
        sums: np.ndarray,
    ) -> Sequence[Any]:
        """What each rule predicts, and then the default rule."""

    def halves(
        self, problem: Problem, sample: Sample, n_resamples: int, seed: np.random.SeedSequence
    ) -> list[Half]:
        """The problem on halves of the rows, for ``rule_stability_``."""
        drawn = halves(sample, self.data.reliability, n_resamples, seed)
        return [partial(on_rows, problem, rows) for rows in drawn]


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
    limits, resumes = settings.limits, pheromone is not None
    sample_seed, colony_seed, scout_seed, choice_seed = task.seeds(seed)
    with ExitStack() as stack:
        map_ = stack.enter_context(thread_map(n_jobs))
        prepared = partial(_prepared, limits, sample_seed, stack, map_)
        untaught, whole = task, prepared(task)
        vocabulary, blocks, sample, problem = whole
        if _is_open(task, problem) and (taught := task.taught(problem, scout_seed, monitor)):
            task = taught
            vocabulary, blocks, sample, problem = prepared(task)
        if not _is_open(task, problem):
            monitor.stop_reason = "converged"
        problem = task.priced(problem, settings.complexity, scout_seed, monitor)
        constraints, graph = task.constraints, problem.graph

        first, tours, trail = run_colony(
            task.kernels,
            problem,
            [tuple(map(vocabulary.term, rule)) for rule in constraints.antecedents],
            n_ants=settings.n_ants,
            n_evals=task.n_evals,
            policy=settings.policy,
            monitor=monitor,
            seed=colony_seed,
            map_=map_,
            pheromone=vertex_pheromone(pheromone or (), vocabulary, graph),
        )
        stands = resumes and first.cost <= tours[0].cost + _HYSTERESIS
        tour = first if stands else tours[0]
        if not resumes and len(tours) >= LEAST_CANDIDATES:
            tour = task.most_typical(problem, tours, choice_seed)

        goes_on = monitor.n_iter > 0 and monitor.stop_reason != "callback"
        stream = spawn_streams(choice_seed, 1)[0]
        if goes_on and not stands and (strict := task.strict()):
            judge = Reviser(task.kernels, strict.problem, trail.snapshot(), stream, monitor)
            tour, was_luck = pruned(judge, strict, tour, task.n_evals)
            if was_luck:  # The colony's lists were shaped round it, so none of them is kept.
                stands = resumes and judge.cost(first.antecedents()) <= tour.cost + _HYSTERESIS
                tour = first if stands else tour
                problem, tours = strict.problem, [tour]
        antecedents, objective = tour.antecedents(), task.table_objective(blocks, problem, tour)
        price = task.column_price(problem, antecedents)
        if goes_on and price and not stands:
            antecedents = without_idle_columns(
                task.kernels, problem, trail.snapshot(), antecedents, price, stream, monitor
            )
        if goes_on and not sample.exact:
            antecedents = descend(objective, limits.n_fixed, antecedents, monitor)

        def centred(antecedents: list[Antecedent]) -> list[Antecedent]:
            if not (monitor.n_iter and sample.exact) or stands:
                return antecedents
            edges = [bins.edges for bins in vocabulary.bins]
            return centre_thresholds(problem, edges, antecedents, limits.n_fixed)

        written, n_classes = partial(_written, task, vocabulary, blocks), len(blocks.class_totals)
        antecedents, sums = without_small_rules(objective, limits, n_classes, centred(antecedents))
        rules, others = written(antecedents, sums), OtherLists()
        if settings.with_others:
            others = search_others(
                task.kernels, problem, tours, trail, antecedents, monitor, colony_seed, map_, price
            ).finished(objective, limits, n_classes, centred, written)
        if settings.with_others and goes_on and task is not untaught:
            replaced = _with_stand_ins(
                untaught, whole, vocabulary, antecedents, monitor, scout_seed
            )
            others = others._replace(alternatives=[*replaced, *others.alternatives])

    stability = None
    if settings.with_others and settings.n_resamples and may_resample(monitor):
        parts = task.halves(problem, sample, settings.n_resamples, sample_seed)
        snapshot, n_evals = trail.snapshot(), monitor.n_evals
        stability = rule_stability(
            task.kernels, problem, snapshot, antecedents, parts, n_evals, scout_seed, n_jobs
        )

    table, totals = task.data.table, np.add.reduceat(trail.vertices, 2 * graph.first, axis=1)
    by_column = np.zeros((n_classes, len(table.columns)))
    positions = [table.position(bins.column.name) for bins in vocabulary.bins]
    by_column[:, positions] = totals[np.arange(n_classes) % len(totals)]
    laid = condition_pheromone(trail.excess, vocabulary, graph)
    return SearchResult(rules, by_column, laid, others, stability, task)


def _written(
    task: Task,
    vocabulary: Vocabulary,
    blocks: AnyBlocks,
    antecedents: list[Antecedent],
    sums: np.ndarray,
) -> list[Rule]:
    """Kept rules stay as they were written."""
    n_kept = task.constraints.n_kept
    free = [tuple(map(vocabulary.condition, rule)) for rule in antecedents[n_kept:]]
    conditions = task.constraints.antecedents[:n_kept] + free
    return list(
        map(Rule, [*conditions, ()], task.consequents(blocks, antecedents, conditions, sums))
    )


def _with_stand_ins(
    task: Task,
    prepared: tuple[Vocabulary, AnyBlocks, Sample, Problem],
    taught: Vocabulary,
    antecedents: list[Antecedent],
    monitor: Monitor,
    seed: np.random.SeedSequence,
) -> Sequence[list[Rule]]:
    """Alternatives with a column that the teacher left out, judged on the table's own rows."""
    vocabulary, blocks, _, problem = prepared
    if (chosen := translated(antecedents, taught, vocabulary)) is None:
        return ()
    if not (found := stand_ins(task.kernels, problem, chosen, monitor, seed)):
        return ()
    objective = task.table_objective(blocks, problem, found[0])
    lists, n_classes = Unfinished([tour.antecedents() for tour in found]), len(blocks.class_totals)
    written = partial(_written, task, vocabulary, blocks)
    return lists.finished(objective, problem.limits, n_classes, list, written).alternatives


def _prepared(
    limits: Limits, seed: np.random.SeedSequence, stack: ExitStack, map_: Map, task: Task
) -> tuple[Vocabulary, AnyBlocks, Sample, Problem]:
    vocabulary, blocks = bin_table(task.data, task.constraints, map_, numeric=task.numeric)
    stack.enter_context(holding(blocks))
    sample = task.sample(vocabulary, blocks, seed)
    graph = allowed_graph(vocabulary, sample.block, task.constraints)
    problem = Problem.of(sample.block, graph, task.sample_objective(blocks, sample), limits)
    return vocabulary, blocks, sample, problem


def _is_open(task: Task, problem: Problem) -> bool:
    """Whether there is anything to search."""
    return not task.is_constant and bool(problem.graph.allowed.any())
