"""From a table with a numeric target to a list's conditions and formulas."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.partitions.binning import holding
from skswarm.core.partitions.table import PartitionedTable
from skswarm.core.progress import Monitor
from skswarm.core.table import Column
from skswarm.core.threads import Map
from skswarm.rules.conditions import Condition
from skswarm.rules.consequents import LinearTerm, ValueConsequent
from skswarm.rules.regression.binning import bin_table
from skswarm.rules.regression.finishing import finish
from skswarm.rules.regression.knowledge import ValueKnowledge
from skswarm.rules.regression.problem import table_objective
from skswarm.rules.regression.rounding import Fitted
from skswarm.rules.regression.scales import Scales
from skswarm.rules.regression.search import Search
from skswarm.rules.search.settings import Settings
from skswarm.rules.training import Measured


@dataclass(frozen=True)
class Learned:
    antecedents: list[tuple[Condition, ...]]  # without the default rule
    consequents: list[ValueConsequent]  # with it
    pheromone: np.ndarray  # [usable column]


def learn_rules(
    data: Measured | PartitionedTable,
    settings: Settings[ValueKnowledge],
    max_terms: int,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> Learned:
    knowledge, limits = settings.knowledge, settings.limits
    numeric = [c for c in knowledge.usable if c.kind == "numeric" and knowledge.linear]
    vocabulary, blocks = bin_table(data, knowledge, numeric, map_)
    start = settings.start(vocabulary)
    with holding(blocks):
        scales = Scales.of(blocks)
        objective = table_objective(knowledge, numeric, scales, data.reliability, max_terms)
        search = Search(vocabulary, settings, scales, objective)
        found = search.run(blocks, start, monitor, seed, map_)
        polishes = monitor.n_iter and not found.exact and monitor.stop_reason != "callback"
        terms, formulas = finish(blocks, scales, found, limits, monitor if polishes else None)

    antecedents = settings.conditions(vocabulary, terms)
    consequents = [_consequent(formula, numeric, scales) for formula in formulas]
    pheromone = found.pheromone[: len(knowledge.usable)]
    return Learned(antecedents, knowledge.enforced(antecedents, consequents), pheromone)


def _consequent(formula: Fitted, numeric: Sequence[Column], scales: Scales) -> ValueConsequent:
    terms = [
        LinearTerm(numeric[column], coefficient, scales.centre[column])
        for column, coefficient in formula.coefficients.items()
    ]
    return ValueConsequent(formula.intercept, tuple(terms), formula.bounds)
