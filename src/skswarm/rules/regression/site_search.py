"""The search for numbers across sites: what each site runs, and how pooled sums are priced."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from skswarm.core.partitions.binning import AnyBlocks, Shard, own_blocks
from skswarm.core.partitions.disclosure import COUNTS
from skswarm.core.partitions.sites import AtSites
from skswarm.core.progress import Monitor
from skswarm.rules.regression.finishing import list_costs
from skswarm.rules.regression.moments import rule_moments
from skswarm.rules.regression.objective import Formula, gram_matrix, n_moments
from skswarm.rules.regression.pricing import findings, prices_for, unexplained
from skswarm.rules.regression.search import Found, Search, promising_columns
from skswarm.rules.search.counting import Batch
from skswarm.rules.search.polishing import Judge
from skswarm.rules.search.pooling import Proposal, Visit, pooled_list
from skswarm.rules.search.terms import Antecedent


def search_sites(
    search: Search,
    blocks: AnyBlocks,
    sites: AtSites[Shard],
    start: list[Antecedent],
    monitor: Monitor,
    seed: np.random.SeedSequence,
) -> Found:
    vocabulary, settings, objective = search.vocabulary, search.settings, search.objective
    graph = settings.graph(vocabulary, blocks.total(vocabulary.bin_counts, COUNTS))
    moments_on = partial(rule_moments, blocks, graph.n_bins, search.scales)
    [whole] = moments_on(list(range(len(objective.signs) - 1)), Batch.of([[]]))
    columns = promising_columns(_stand_in_fields(gram_matrix(whole)))
    on_columns = objective.on_fields([0, *(1 + column for column in columns)])
    limits = settings.limits
    lenient, prices = limits._replace(min_samples_rule=0.0), [(graph, on_columns)]

    def judge_for(scouted: list[Antecedent] | None) -> Judge:
        if scouted is not None:
            moments = moments_on(columns, Batch.of([scouted]))
            noise = unexplained(prices[-1][1], moments, 2 * sum(map(len, scouted)))
            found = findings(on_columns, moments, noise)
            prices.append(prices_for(graph, on_columns, *found, settings.complexity))
        priced_graph, priced = prices[-1]

        def fill_costs(batch: Batch, rules: np.ndarray, costs: np.ndarray) -> None:
            moments, starts = moments_on(columns, batch), batch.list_starts
            list_costs(priced, lenient, starts, moments, rules, Formula.of(priced), costs)
            # Withheld rows count as predicted by the mean, or it would pay to hide outliers.
            withheld = whole[-1] - np.add.reduceat(moments[:, -1], starts[:-1])
            costs[: len(withheld)] += withheld * priced.evidence / (2 * priced.noise)

        return Judge(priced_graph, n_moments(priced), fill_costs)

    at_site = replace(search, settings=settings.with_min_samples(sites.min_group_size))
    propose = partial(_propose, at_site)
    antecedents, pheromone = pooled_list(sites, propose, judge_for, start, limits, monitor, seed)
    final = prices[-1][1]._replace(ridge=objective.ridge, signs=objective.signs)
    return Found(antecedents, [columns] * (len(antecedents) + 1), prices[-1][0], final, pheromone)


def _propose(search: Search, visit: Visit, shards: Iterable[Shard]) -> Proposal:
    monitor = visit.monitor()
    found = search.run(own_blocks(shards, 1), visit.start, monitor, visit.seed(), map)
    return Proposal([found.antecedents], found.pheromone, monitor.n_evals)


def _stand_in_fields(gram: np.ndarray) -> np.ndarray:
    """A few rows whose sums of products about their means are the table's."""
    scales, axes = np.linalg.eigh(gram - np.outer(gram[0], gram[0]) / gram[0, 0])
    root = axes * np.sqrt(np.maximum(scales, 0) / 2)
    return np.hstack([root, -root])
