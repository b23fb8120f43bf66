"""The search for classes across sites: what each site runs, and how pooled counts are priced."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from skswarm.core.partitions.binning import AnyBlocks, Shard, own_blocks
from skswarm.core.partitions.disclosure import COUNTS
from skswarm.core.partitions.sites import AtSites
from skswarm.core.progress import Monitor
from skswarm.rules.search.polishing import Judge, class_judge
from skswarm.rules.search.pooling import Proposal, Visit, pooled_list
from skswarm.rules.search.pricing import prices_for
from skswarm.rules.search.problem import table_objective
from skswarm.rules.search.table_search import Found, Search
from skswarm.rules.search.terms import Antecedent
from skswarm.rules.training import ClassMix, Totals

_N_LISTS = 6
_MAX_SKEW = 10


def search_sites(
    search: Search,
    mix: ClassMix,
    blocks: AnyBlocks,
    sites: AtSites[Shard],
    start: list[Antecedent],
    monitor: Monitor,
    seed: np.random.SeedSequence,
) -> Found:
    vocabulary, settings = search.vocabulary, search.settings
    graph = settings.graph(vocabulary, blocks.total(vocabulary.bin_counts, COUNTS))
    objective = table_objective(mix, settings.knowledge)
    # A rule that a new one empties must not make the list infeasible; its price removes it.
    lenient = settings.limits._replace(min_samples_rule=0.0)
    without_errors = objective._replace(error_cost=np.zeros_like(objective.error_cost))
    strict = class_judge(blocks, graph, without_errors, lenient, guessed=True)

    def judge_for(scouted: list[Antecedent] | None) -> Judge:
        if scouted is None:
            return strict
        before, after = strict.costs([[], scouted])
        compression = max(0.0, 1 - after / before) if before > 0 else 0.0
        prices = prices_for(
            graph, objective, mix.class_totals, compression, mix.information, settings.complexity
        )
        return class_judge(blocks, *prices, lenient, guessed=True)

    at_site = replace(search, settings=settings.with_min_samples(sites.min_group_size))
    propose = partial(_propose, at_site, Totals(mix.class_totals, mix.class_weight, 1.0))
    return Found(*pooled_list(sites, propose, judge_for, start, settings.limits, monitor, seed))


def _propose(search: Search, pooled: Totals, visit: Visit, shards: Iterable[Shard]) -> Proposal:
    n_classes = len(pooled.class_totals)
    blocks, monitor = own_blocks(shards, n_classes), visit.monitor()
    if not (totals := blocks.class_totals).any():
        return Proposal([], np.zeros((n_classes, len(search.vocabulary.bins))), 0)
    # Errors weigh as they do in the pool, or a site would put its borders where its own mix does.
    skew = pooled.class_totals / pooled.class_totals.sum() * totals.sum() / np.maximum(totals, 1)
    mix = Totals(totals, pooled.class_weight * skew.clip(1 / _MAX_SKEW, _MAX_SKEW), 1.0)
    found = search.run(mix, blocks, visit.start, monitor, visit.seed(), map)
    others = [tour.antecedents() for tour in found.near[: _N_LISTS - 1]]
    return Proposal([found.antecedents, *others], found.pheromone, monitor.n_evals)
