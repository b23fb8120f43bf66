"""The one search for a list: a colony on a sample, then local search on the whole table.

It steers by sums over rows, which add up wherever the rows are. A ``Task`` says what they are.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from skswarm.core.data.sampling import Sample
from skswarm.core.data.table import Column
from skswarm.core.jit.threads import thread_map
from skswarm.core.progress import Monitor
from skswarm.distributed.binning import AnyBlocks, holding
from skswarm.optimize import MaxMin
from skswarm.rules.index.binning import MAX_SAMPLE_ROWS, allowed_graph, bin_table, sample_for
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.list_constraints import ListConstraints
from skswarm.rules.model.base import Rule
from skswarm.rules.model.conditions import Condition
from skswarm.rules.swarm.lists.colony.ant import Limits, Problem
from skswarm.rules.swarm.lists.colony.centring import centre_thresholds
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels, run_colony
from skswarm.rules.swarm.lists.colony.condition_pheromone import (
    ConditionPheromone,
    condition_pheromone,
    vertex_pheromone,
)
from skswarm.rules.swarm.lists.colony.consensus import LEAST_CANDIDATES
from skswarm.rules.swarm.lists.colony.polishing import BatchObjective, descend, without_small_rules
from skswarm.rules.swarm.lists.colony.tour import Tour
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

    @abstractmethod
    def sample_objective(self, blocks: AnyBlocks, sample: Sample) -> Any:
        """The objective as ants see it, where a row of the sample stands for several."""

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


class Settings(NamedTuple):
    limits: Limits
    complexity: float
    n_ants: int
    policy: MaxMin


class SearchResult(NamedTuple):
    rules: list[Rule]
    column_pheromone: np.ndarray  # [class, column of the table]
    pheromone: tuple[ConditionPheromone, ...]


def search_list(
    task: Task,
    settings: Settings,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    n_jobs: int | None,
    pheromone: Sequence[ConditionPheromone] | None = None,
) -> SearchResult:
    """With ``pheromone`` it resumes an earlier search, whose list is the starting one."""
    constraints, limits, resumes = task.constraints, settings.limits, pheromone is not None
    sample_seed, colony_seed, scout_seed, choice_seed = task.seeds(seed)
    with ExitStack() as stack:
        map_ = stack.enter_context(thread_map(n_jobs))
        vocabulary, blocks = bin_table(task.data, constraints, map_, numeric=task.numeric)
        stack.enter_context(holding(blocks))
        sample = sample_for(vocabulary, blocks, sample_seed, task.max_sample_rows)
        graph = allowed_graph(vocabulary, sample.block, constraints)
        problem = Problem.of(sample.block, graph, task.sample_objective(blocks, sample), limits)
        if task.is_constant or not graph.allowed.any():
            monitor.stop_reason = "converged"
        problem = task.priced(problem, settings.complexity, scout_seed, monitor)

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

        antecedents, objective = tour.antecedents(), task.table_objective(blocks, problem, tour)
        if monitor.n_iter and not sample.exact and monitor.stop_reason != "callback":
            antecedents = descend(objective, limits.n_fixed, antecedents, monitor)
        if monitor.n_iter and sample.exact and not stands:
            edges = [bins.edges for bins in vocabulary.bins]
            antecedents = centre_thresholds(problem, edges, antecedents, limits.n_fixed)
        n_classes = len(blocks.class_totals)
        antecedents, sums = without_small_rules(objective, limits, n_classes, antecedents)

        # Kept rules stay as they were written.
        free = [tuple(map(vocabulary.condition, rule)) for rule in antecedents[limits.n_fixed :]]
        conditions = constraints.antecedents[: limits.n_fixed] + free
        consequents = task.consequents(blocks, antecedents, conditions, sums)

    table, totals = task.data.table, np.add.reduceat(trail.vertices, 2 * graph.first, axis=1)
    by_column = np.zeros((n_classes, len(table.columns)))
    positions = [table.position(bins.column.name) for bins in vocabulary.bins]
    by_column[:, positions] = totals[np.arange(n_classes) % len(totals)]
    rules = list(map(Rule, [*conditions, ()], consequents))
    return SearchResult(rules, by_column, condition_pheromone(trail.excess, vocabulary, graph))
