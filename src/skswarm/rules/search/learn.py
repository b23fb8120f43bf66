"""From a labelled table to a list's conditions and counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.partitions.binning import AnyBlocks, holding
from skswarm.core.progress import Monitor
from skswarm.core.threads import Map
from skswarm.optimize import MaxMin
from skswarm.rules.conditions import Condition
from skswarm.rules.knowledge import Knowledge
from skswarm.rules.search.binning import bin_table
from skswarm.rules.search.counting import Batch, class_counts
from skswarm.rules.search.marks import Mark
from skswarm.rules.search.objective import Limits
from skswarm.rules.search.site_search import search_sites
from skswarm.rules.search.table_search import Search
from skswarm.rules.search.terms import Antecedent
from skswarm.rules.training import Labelled, PartitionedLabelled


@dataclass(frozen=True)
class Learned:
    antecedents: list[tuple[Condition, ...]]  # without the default rule
    counts: np.ndarray  # [rule, class], with it
    pheromone: np.ndarray  # [class, usable column]
    marks: tuple[Mark, ...] = ()


def learn_rules(
    data: Labelled | PartitionedLabelled,
    knowledge: Knowledge,
    limits: Limits,
    *,
    complexity: float,
    n_ants: int,
    policy: MaxMin,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
    marks: Sequence[Mark] | None = None,
) -> Learned:
    """With ``marks`` the search resumes an earlier one, whose list ``knowledge`` starts from."""
    n_classes = len(data.class_weight)
    if not knowledge.usable:
        monitor.stop_reason = "converged"
        return Learned([], data.class_totals[None], np.zeros((n_classes, 0)))

    vocabulary, blocks = bin_table(data, knowledge, map_)
    search = Search(vocabulary, knowledge, limits, complexity, n_ants, policy)
    start = [tuple(map(vocabulary.term, rule)) for rule in knowledge.antecedents]
    with holding(blocks) as sites:
        if sites is None:
            found = search.run(data, blocks, start, monitor, seed, map_, marks)
        else:
            found = search_sites(search, data, blocks, sites, start, monitor, seed)
        n_bins = np.array([bins.n_bins for bins in vocabulary.bins])
        antecedents, counts = _without_small_rules(blocks, n_bins, limits, found.antecedents)

    fixed = knowledge.antecedents[: limits.n_fixed]
    free = [tuple(map(vocabulary.condition, rule)) for rule in antecedents[limits.n_fixed :]]
    return Learned(fixed + free, counts, found.pheromone, found.marks)


def _without_small_rules(
    blocks: AnyBlocks, n_bins: np.ndarray, limits: Limits, antecedents: list[Antecedent]
) -> tuple[list[Antecedent], np.ndarray]:
    """The final counts. A sample or a starting list can leave a rule too few rows."""
    while True:
        counts = class_counts(blocks, n_bins, Batch.of([antecedents]))
        sizes = counts[limits.n_fixed : -1].sum(axis=1)
        small = np.flatnonzero(sizes < limits.min_samples_rule)
        if not len(small):
            return antecedents, counts
        first = limits.n_fixed + small[0]
        antecedents = antecedents[:first] + antecedents[first + 1 :]
