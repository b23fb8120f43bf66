"""The second stage: polishing a list and fitting its formulas, by sums over the whole table."""

from functools import partial

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.core.partitions.binning import AnyBlocks
from skswarm.core.progress import Monitor
from skswarm.rules.index.counting import Batch, without_small_rules
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.swarm.lists.classes.objective import INFEASIBLE, Limits, breaks_order
from skswarm.rules.swarm.lists.colony.polishing import BatchObjective, descend
from skswarm.rules.swarm.lists.numbers.moments import block_histograms, decided_rows, rule_moments
from skswarm.rules.swarm.lists.numbers.objective import Formula, Objective, fit, level, n_moments
from skswarm.rules.swarm.lists.numbers.rounding import (
    Fitted,
    short_bounds,
    short_formula,
    target_edges,
)
from skswarm.rules.swarm.lists.numbers.scales import Scales
from skswarm.rules.swarm.lists.numbers.search import Found
from skswarm.rules.swarm.lists.numbers.support import moments_on, supported_fields

# Polishing ends after so much work for each row: a list counts its rules, and the moments of one.
_POLISHING_WORK = 60_000


def finish(
    blocks: AnyBlocks, scales: Scales, found: Found, limits: Limits, polishing: Monitor | None
) -> tuple[list[Antecedent], list[Fitted]]:
    """The list's final antecedents, and a formula for each and for the default rule.

    With a monitor, the list is first polished. Each formula's terms are chosen again, among the
    columns that any rule used on the sample, but for those that rest on a few rows there.
    """
    columns = sorted({column for formula in found.formulas for column in formula})
    objective = found.objective.on_fields([0, *(1 + column for column in columns)])
    graph, antecedents = found.graph, found.antecedents
    moments_of = partial(rule_moments, blocks, graph.n_bins, scales, columns)
    budget = _POLISHING_WORK

    def fill_costs(batch: Batch, rules: np.ndarray, costs: np.ndarray) -> None:
        nonlocal budget
        n_lists, space = len(batch.list_starts) - 1, Formula.of(objective)
        # The few lists that combine a round's best edits are always judged.
        if budget > 0 or n_lists <= len(found.antecedents):
            budget -= len(rules) + n_lists * n_moments(objective)
            list_costs(objective, limits, batch.list_starts, moments_of(batch), rules, space, costs)

    if polishing is not None:
        judge = BatchObjective(graph, n_moments(objective), fill_costs)
        antecedents = descend(judge, limits.n_fixed, antecedents, polishing)
    antecedents, moments = without_small_rules(antecedents, limits, moments_of, lambda m: m[:, 0])
    batch, formulas = Batch.of([antecedents]), []
    sample = scales.fields(found.sample, columns).T
    masks = decided_rows(graph.n_bins, scales, batch, found.sample)
    for own, mask in zip(moments, masks, strict=True):
        fields = supported_fields(objective, own, sample, mask, found.evidence)
        usable = [columns[field - 1] for field in fields[1:]]
        formulas.append(
            short_formula(objective.on_fields(fields), scales, usable, moments_on(own, fields))
        )
    if columns:
        edges = target_edges(scales)
        histograms = blocks.total(partial(block_histograms, graph.n_bins, scales, edges, batch))
        formulas = [
            formula._replace(bounds=short_bounds(scales, edges, histogram))
            if formula.coefficients
            else formula
            for formula, histogram in zip(formulas, histograms, strict=True)
        ]
    return antecedents, formulas


@kernel
def list_costs(
    objective: Objective,
    limits: Limits,
    list_starts: np.ndarray,
    moments: np.ndarray,
    price_and_trend: np.ndarray,
    space: Formula,
    costs: np.ndarray,
) -> None:
    for index in range(len(list_starts) - 1):
        first, default = list_starts[index], list_starts[index + 1] - 1
        costs[index], lowest, highest = 0.0, np.inf, -np.inf
        for rule in range(default, first + limits.n_fixed - 1, -1):
            count, total = moments[rule, 0], moments[rule, len(objective.signs)]
            costs[index] += fit(objective, moments[rule], space) + price_and_trend[rule, 0]
            costs[index] += INFEASIBLE * (count < limits.min_samples_rule)
            value = level(objective, count, total)
            broken = breaks_order(int(price_and_trend[rule, 1]), value, lowest, highest)
            costs[index] += broken * objective.violation_cost
            lowest, highest = min(lowest, value), max(highest, value)
