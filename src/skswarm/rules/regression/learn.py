"""From a table with a numeric target to a list's conditions and formulas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.binning import BinPlan, fit_bins
from skswarm.core.blocks import Blocks
from skswarm.core.partitions.binning import AnyBlocks, PartitionedBlocks, holding
from skswarm.core.partitions.disclosure import COUNTS
from skswarm.core.partitions.table import PartitionedTable
from skswarm.core.progress import Monitor
from skswarm.core.table import Column, Table
from skswarm.core.threads import Map
from skswarm.core.value_counts import ValueCounts
from skswarm.optimize import MaxMin
from skswarm.rules.conditions import Condition
from skswarm.rules.consequents import LinearTerm, ValueConsequent
from skswarm.rules.regression.finishing import finish
from skswarm.rules.regression.knowledge import ValueKnowledge
from skswarm.rules.regression.objective import Objective
from skswarm.rules.regression.rounding import Fitted
from skswarm.rules.regression.scales import Scales
from skswarm.rules.regression.search import MAX_FORMULA_COLUMNS, Found, search_sample
from skswarm.rules.regression.site_search import search_sites
from skswarm.rules.search.binning import fit_vocabulary, partitioned_vocabulary, sample_for
from skswarm.rules.search.objective import INFEASIBLE, Limits
from skswarm.rules.search.problem import SOFT_VIOLATION_COST
from skswarm.rules.search.terms import Antecedent, Graph
from skswarm.rules.search.vocabulary import Vocabulary
from skswarm.rules.training import Measured

# Formulas cost more to fit than constants, and need fewer rules.
_MAX_SAMPLE_ROWS, _MAX_LINEAR_SAMPLE_ROWS = 2**15, 2**14
# Thresholds are added where the share of these quantiles of the target changes sharply.
_TARGET_QUANTILES = 8
# The precisions of the priors, in standard units.
_INTERCEPT_RIDGE, _TERM_RIDGE = 0.4, 4.0
# Luck buys more where the target varies more, so a rule pays these nats by its own variance.
_RULE_OPTIMISM, _TERM_OPTIMISM = 7.0, 2.0


@dataclass(frozen=True)
class Learned:
    antecedents: list[tuple[Condition, ...]]  # without the default rule
    consequents: list[ValueConsequent]  # with it
    pheromone: np.ndarray  # [usable column]


def learn_rules(
    data: Measured | PartitionedTable,
    knowledge: ValueKnowledge,
    limits: Limits,
    *,
    max_terms: int,
    complexity: float,
    n_ants: int,
    policy: MaxMin,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> Learned:
    numeric = [c for c in knowledge.usable if c.kind == "numeric" and knowledge.linear]
    vocabulary, blocks = bin_table(data, knowledge, numeric, map_)
    start = [tuple(map(vocabulary.term, rule)) for rule in knowledge.antecedents]
    with holding(blocks) as sites:
        scales = Scales.of(blocks)
        objective = table_objective(knowledge, numeric, scales, data.reliability, max_terms)
        search = _Search(vocabulary, knowledge, scales, objective, complexity, n_ants, policy)
        if sites is None:
            found = search(blocks, limits, start, monitor, seed, map_)
        else:
            graph = search.graph(blocks.total(vocabulary.bin_counts, COUNTS))
            found = search_sites(
                search,
                blocks,
                sites,
                scales,
                graph,
                objective,
                limits,
                start,
                complexity,
                monitor,
                seed,
            )
        polishes = monitor.n_iter and not found.exact and monitor.stop_reason != "callback"
        terms, formulas = finish(blocks, scales, found, limits, monitor if polishes else None)

    free = [tuple(map(vocabulary.condition, rule)) for rule in terms[limits.n_fixed :]]
    antecedents = knowledge.antecedents[: limits.n_fixed] + free
    consequents = [_consequent(formula, numeric, scales) for formula in formulas]
    pheromone = found.pheromone[: len(knowledge.usable)]
    return Learned(antecedents, knowledge.enforced(antecedents, consequents), pheromone)


def bin_table(
    data: Measured | PartitionedTable,
    knowledge: ValueKnowledge,
    numeric: Sequence[Column],
    map_: Map,
) -> tuple[Vocabulary, AnyBlocks]:
    """Blocks of one class, whose numbers are the ``numeric`` columns and then the target."""
    if isinstance(data, PartitionedTable):
        return _bin_partitions(data, knowledge, numeric)
    table, one_class = data.table, np.zeros(len(data.table), np.intp)
    if knowledge.usable:
        quantiles = fit_bins(Column("", "numeric"), data.values, data.weights, _TARGET_QUANTILES)
        labels = quantiles.encode(data.values).astype(np.intp)
        vocabulary = fit_vocabulary(table, labels, data.weights, knowledge, map_)
    else:  # a block needs a column, and no condition divides this one
        table = Table.of([(Column("", "numeric"), np.zeros(len(table)))], len(table))
        vocabulary = Vocabulary([fit_bins(*table.column(""), None, 1)])
    numbers = [*(table.column(column.name)[1] for column in numeric), data.values]
    return vocabulary, Blocks.of(table, vocabulary.bins, one_class, 1, data.weights, map_, numbers)


def _bin_partitions(
    data: PartitionedTable, knowledge: ValueKnowledge, numeric: Sequence[Column]
) -> tuple[Vocabulary, AnyBlocks]:
    if not knowledge.usable:
        raise ValueError("Every column is forbidden, so there is nothing to learn from.")
    values = data.target_summary.values or ValueCounts.of(np.zeros(0))
    quantiles = BinPlan(_TARGET_QUANTILES).of_values(data.target, values, None)
    vocabulary = partitioned_vocabulary(data, quantiles, knowledge)
    totals = np.array([data.total_weight], np.float64)
    return vocabulary, PartitionedBlocks.of(data, vocabulary.bins, totals, numeric)


def table_objective(
    knowledge: ValueKnowledge,
    numeric: Sequence[Column],
    scales: Scales,
    reliability: float,
    max_terms: int,
) -> Objective:
    """The objective for the table's weighted moments, before the noise is known."""
    violation_cost = INFEASIBLE if knowledge.hard else SOFT_VIOLATION_COST
    room = np.array(knowledge.later_range(knowledge.n_kept))
    floor, ceiling = ((room - scales.centre[-1]) / scales.spread[-1]).tolist()
    return Objective(
        row_weight=1.0,
        evidence=float(reliability),
        noise=1.0,
        ridge=np.array([_INTERCEPT_RIDGE, *[_TERM_RIDGE] * len(numeric)]),
        rule_optimism=_RULE_OPTIMISM,
        term_optimism=_TERM_OPTIMISM,
        term_price=math.log(2 + len(numeric)),
        max_terms=int(min(max_terms, len(numeric), MAX_FORMULA_COLUMNS)),
        signs=np.array([0, *(knowledge.monotone.get(column.name, 0) for column in numeric)]),
        violation_cost=violation_cost if knowledge.monotone else 0.0,
        n_kept=knowledge.n_kept,
        floor=floor,
        ceiling=ceiling,
    )


@dataclass(frozen=True)
class _Search:
    """The colony on a sample of any blocks: the table's, or one site's."""

    vocabulary: Vocabulary
    knowledge: ValueKnowledge
    scales: Scales
    objective: Objective
    complexity: float
    n_ants: int
    policy: MaxMin

    def __call__(
        self,
        blocks: AnyBlocks,
        limits: Limits,
        start: list[Antecedent],
        monitor: Monitor,
        seed: np.random.SeedSequence,
        map_: Map = map,
    ) -> Found:
        sample_seed, search_seed = seed.spawn(2)
        max_rows = _MAX_LINEAR_SAMPLE_ROWS if len(self.objective.signs) > 1 else _MAX_SAMPLE_ROWS
        sample = sample_for(self.vocabulary, blocks, sample_seed, max_rows)
        return search_sample(
            sample,
            self.scales,
            self.graph(self.vocabulary.bin_counts(sample.block)),
            [bins.edges for bins in self.vocabulary.bins],
            self.objective,
            limits,
            start,
            complexity=self.complexity,
            n_ants=self.n_ants,
            policy=self.policy,
            monitor=monitor,
            seed=search_seed,
            map_=map_,
        )

    def graph(self, bin_counts: np.ndarray) -> Graph:
        vocabulary, knowledge = self.vocabulary, self.knowledge
        graph = vocabulary.graph_of(bin_counts, knowledge.monotone)
        untestable = set(knowledge.untestable)

        def forbids(condition: Condition) -> bool:
            moves = condition.column.name in untestable and not condition.tests_missing
            return moves or knowledge.forbids(condition)

        return vocabulary.without(graph, forbids) if untestable or knowledge.forbidden else graph


def _consequent(formula: Fitted, numeric: Sequence[Column], scales: Scales) -> ValueConsequent:
    terms = [
        LinearTerm(numeric[column], coefficient, scales.centre[column])
        for column, coefficient in formula.coefficients.items()
    ]
    return ValueConsequent(formula.intercept, tuple(terms), formula.bounds)
