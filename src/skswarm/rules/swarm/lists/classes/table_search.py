"""The search of one binned table: a colony on its sample, then local search on all its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.core.partitions.binning import AnyBlocks
from skswarm.core.progress import Monitor
from skswarm.rules.index.binning import sample_for
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.swarm.lists.classes.consensus import most_typical
from skswarm.rules.swarm.lists.classes.pricing import priced
from skswarm.rules.swarm.lists.colony.centring import centre_thresholds
from skswarm.rules.swarm.lists.colony.colony import run_colony
from skswarm.rules.swarm.lists.colony.condition_pheromone import (
    ConditionPheromone,
    marked_vertices,
    marks_of,
)
from skswarm.rules.swarm.lists.colony.polishing import class_judge, descend
from skswarm.rules.swarm.lists.colony.problem import sample_problem, table_objective
from skswarm.rules.swarm.lists.colony.settings import Settings
from skswarm.rules.training import ClassMix

# A stream's list gives way only to one that is so many nats better, so that it stays familiar.
_HYSTERESIS = 5.0


class Found(NamedTuple):
    antecedents: list[Antecedent]
    pheromone: np.ndarray  # [class, usable column]
    marks: tuple[ConditionPheromone, ...] = ()


@dataclass(frozen=True)
class Search:
    """What is the same wherever the rows are."""

    vocabulary: Vocabulary
    settings: Settings

    def run(
        self,
        mix: ClassMix,
        blocks: AnyBlocks,
        start: list[Antecedent],
        monitor: Monitor,
        seed: np.random.SeedSequence,
        map_: Map,
        marks: Sequence[ConditionPheromone] | None = None,
    ) -> Found:
        """With ``marks`` it resumes the earlier search that found ``start``."""
        vocabulary, settings = self.vocabulary, self.settings
        limits, n_classes = settings.limits, len(mix.class_weight)
        sample_seed, colony_seed, scout_seed, choice_seed = seed.spawn(4)
        sample = sample_for(vocabulary, blocks, sample_seed)
        graph = settings.graph(vocabulary, vocabulary.bin_counts(sample.block))
        problem = sample_problem(sample, graph, table_objective(mix, settings.constraints), limits)
        if not (mix.information and graph.allowed.any()):
            monitor.stop_reason = "converged"
        else:
            problem = priced(problem, mix.information, settings.complexity, scout_seed)

        first, tours, trail = run_colony(
            problem,
            start,
            n_ants=settings.n_ants,
            n_evals=100 + int(5 * mix.information**0.5),
            policy=settings.policy,
            monitor=monitor,
            seed=colony_seed,
            map_=map_,
            laid=marked_vertices(marks or (), vocabulary, graph),
        )
        stands = marks is not None and first.cost <= tours[0].cost + _HYSTERESIS
        chosen = tours[0] if marks is not None else most_typical(problem, tours, choice_seed)
        antecedents = (first if stands else chosen).antecedents()
        if monitor.n_iter and not sample.exact and monitor.stop_reason != "callback":
            by_weight = problem.objective.for_rows_of(np.ones(n_classes))
            judge = class_judge(blocks, problem.graph, by_weight, limits)
            antecedents = descend(judge, limits.n_fixed, antecedents, monitor)
        if monitor.n_iter and sample.exact and not stands:
            edges = [bins.edges for bins in vocabulary.bins]
            antecedents = centre_thresholds(problem, edges, antecedents, limits.n_fixed)

        by_column = np.add.reduceat(trail.vertices, 2 * graph.first, axis=1)
        pheromone = by_column[np.arange(n_classes) % len(by_column)]
        return Found(antecedents, pheromone, marks_of(trail.excess, vocabulary, graph))
