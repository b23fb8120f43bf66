"""From a labelled table to a list's conditions and counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from skswarm.core.partitions.binning import holding
from skswarm.core.progress import Monitor
from skswarm.core.threads import Map
from skswarm.rules.conditions import Condition
from skswarm.rules.search.binning import bin_table
from skswarm.rules.search.counting import class_counts, without_small_rules
from skswarm.rules.search.marks import Mark
from skswarm.rules.search.settings import Settings
from skswarm.rules.search.table_search import Search
from skswarm.rules.training import Labelled, PartitionedLabelled


@dataclass(frozen=True)
class Learned:
    antecedents: list[tuple[Condition, ...]]  # without the default rule
    counts: np.ndarray  # [rule, class], with it
    pheromone: np.ndarray  # [class, usable column]
    marks: tuple[Mark, ...] = ()


def learn_rules(
    data: Labelled | PartitionedLabelled,
    settings: Settings,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
    marks: Sequence[Mark] | None = None,
) -> Learned:
    """With ``marks`` the search resumes an earlier one, whose list is the starting one."""
    knowledge, n_classes = settings.knowledge, len(data.class_weight)
    if not knowledge.usable:
        monitor.stop_reason = "converged"
        return Learned([], data.class_totals[None], np.zeros((n_classes, 0)))

    vocabulary, blocks = bin_table(data, knowledge, map_)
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
