"""From a labelled table to a list's conditions and counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.core.partitions.binning import holding
from skswarm.core.progress import Monitor
from skswarm.rules.index.binning import bin_table
from skswarm.rules.index.counting import class_counts, without_small_rules
from skswarm.rules.model.conditions import Condition
from skswarm.rules.swarm.lists.classes.table_search import Search
from skswarm.rules.swarm.lists.colony.condition_pheromone import ConditionPheromone
from skswarm.rules.swarm.lists.colony.settings import Settings
from skswarm.rules.training import ClassificationData, PartitionedClassificationData


@dataclass(frozen=True)
class Learned:
    antecedents: list[tuple[Condition, ...]]  # without the default rule
    counts: np.ndarray  # [rule, class], with it
    pheromone: np.ndarray  # [class, usable column]
    marks: tuple[ConditionPheromone, ...] = ()


def learn_rules(
    data: ClassificationData | PartitionedClassificationData,
    settings: Settings,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
    marks: Sequence[ConditionPheromone] | None = None,
) -> Learned:
    """With ``marks`` the search resumes an earlier one, whose list is the starting one."""
    constraints, n_classes = settings.constraints, len(data.class_weight)
    if not constraints.usable:
        monitor.stop_reason = "converged"
        return Learned([], data.class_totals[None], np.zeros((n_classes, 0)))

    vocabulary, blocks = bin_table(data, constraints, map_)
    search, start = Search(vocabulary, settings), settings.start(vocabulary)
    with holding(blocks):
        found = search.run(data, blocks, start, monitor, seed, map_, marks)
        n_bins = np.array([bins.n_bins for bins in vocabulary.bins])
        counts_of = partial(class_counts, blocks, n_bins)
        antecedents, counts = without_small_rules(
            found.antecedents, settings.limits, counts_of, lambda counts: counts.sum(axis=1)
        )
    return Learned(
        settings.conditions(vocabulary, antecedents), counts, found.pheromone, found.marks
    )
