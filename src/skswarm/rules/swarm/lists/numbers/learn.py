"""From a table with a numeric target to a list's conditions and formulas."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.data.table import Column
from skswarm.core.jit.threads import Map
from skswarm.core.partitions.binning import holding
from skswarm.core.partitions.table import PartitionedTable
from skswarm.core.progress import Monitor
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import LinearTerm, ValueConsequent
from skswarm.rules.swarm.lists.colony.settings import Settings
from skswarm.rules.swarm.lists.numbers.binning import bin_table
from skswarm.rules.swarm.lists.numbers.constraints import RegressionConstraints
from skswarm.rules.swarm.lists.numbers.finishing import finish
from skswarm.rules.swarm.lists.numbers.problem import table_objective
from skswarm.rules.swarm.lists.numbers.rounding import Fitted
from skswarm.rules.swarm.lists.numbers.scales import Scales
from skswarm.rules.swarm.lists.numbers.search import Search
from skswarm.rules.training import RegressionData


@dataclass(frozen=True)
class Learned:
    antecedents: list[tuple[Condition, ...]]  # without the default rule
    consequents: list[ValueConsequent]  # with it
    pheromone: np.ndarray  # [usable column]


def learn_rules(
    data: RegressionData | PartitionedTable,
    settings: Settings[RegressionConstraints],
    max_terms: int,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> Learned:
    constraints, limits = settings.constraints, settings.limits
    numeric = [c for c in constraints.usable if c.kind == "numeric" and constraints.linear]
    vocabulary, blocks = bin_table(data, constraints, numeric, map_)
    start = settings.start(vocabulary)
    with holding(blocks):
        scales = Scales.of(blocks)
        objective = table_objective(constraints, numeric, scales, data.reliability, max_terms)
        search = Search(vocabulary, settings, scales, objective)
        found = search.run(blocks, start, monitor, seed, map_)
        polishes = monitor.n_iter and not found.exact and monitor.stop_reason != "callback"
        terms, formulas = finish(blocks, scales, found, limits, monitor if polishes else None)

    antecedents = settings.conditions(vocabulary, terms)
    consequents = [_consequent(formula, numeric, scales) for formula in formulas]
    pheromone = found.pheromone[: len(constraints.usable)]
    return Learned(antecedents, constraints.enforced(antecedents, consequents), pheromone)


def _consequent(formula: Fitted, numeric: Sequence[Column], scales: Scales) -> ValueConsequent:
    terms = [
        LinearTerm(numeric[column], coefficient, scales.centre[column])
        for column, coefficient in formula.coefficients.items()
    ]
    return ValueConsequent(formula.intercept, tuple(terms), formula.bounds)
