"""Rules that were learned from synthetic rows, restated for the sites' real ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from skswarm.core.data.table import from_seconds, to_seconds
from skswarm.pooling.plan import PlannedColumn
from skswarm.pooling.synthetic import OTHER, SyntheticRows
from skswarm.rules.dominance import read_dominance
from skswarm.rules.formats.syntax import ORDERINGS
from skswarm.rules.model.base import Rule
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import ClassConsequent
from skswarm.rules.model.flags import flag_names
from skswarm.rules.swarm.scorecards.constraints import ScorecardConstraints


def at_cuts(card: Any, learner: Any, rows: SyntheticRows) -> Any:
    """With the plan's cuts as thresholds, but for an expert's own and where those are forbidden.

    On the columns of a dominance, a moved threshold could pull both ways.
    """
    planned = {column.name: column for column in rows.counts.plan.columns}
    allowed = ScorecardConstraints.of(learner, rows.table.columns, None, flag_names(rows.table))
    compared = {column.name for pair in allowed.dominance for column in pair.columns}

    def moved(condition: Any) -> Any:
        if condition.column.name in compared:
            return condition
        other = _at_nearest_cut(condition, planned[condition.column.name])
        return condition if condition in allowed.given or allowed.forbids(other) else other

    return card.with_rules([replace(r, conditions=tuple(map(moved, r.conditions))) for r in card])


def check_dominance(learner: Any, rows: SyntheticRows) -> None:
    """The unlisted categories are counted as one, so none of them can be set against another."""
    for pair in read_dominance(learner.dominance_cst, rows.table.columns, ()):
        for condition in pair.higher, pair.lower:
            is_listing = condition.column.kind == "nominal" and not condition.tests_missing
            if is_listing and not {*condition.listed()[0]} <= {*condition.column.categories}:
                raise ValueError(f"The dominance on {condition} names a category not in the plan.")


def on_real_rows(rules: Any, rows: SyntheticRows) -> Any:
    """With the plan's categories, and about as many rows as the sites have."""
    plan = rows.counts.plan
    planned = {column.name: column for column in plan.columns}
    coverages = [rule.consequent.coverage for rule in rules]
    factor = rows.counts.n_rows / (sum(coverages) if hasattr(rules, "apply") else coverages[0])

    def real(rule: Rule) -> Rule:
        conditions = tuple(_on_real_cells(c, planned[c.column.name]) for c in rule.conditions)
        if isinstance(then := rule.consequent, ClassConsequent):
            counts = np.rint(factor * np.array(then.counts))
            return Rule(conditions, replace(then, counts=tuple(counts.tolist())))
        return Rule(conditions, replace(then, coverage=round(factor * then.coverage)))

    return rules.with_rules(list(map(real, rules))).with_target(plan.target.name)


def _at_nearest_cut(condition: Condition, planned: PlannedColumn) -> Condition:
    """The counts say nothing of where in a bin a threshold lies."""
    if condition.operator not in ORDERINGS or not planned.cuts:
        return condition
    is_date, cuts = planned.kind == "date", planned.edges[1:-1]
    number = to_seconds(condition.value) if is_date else condition.value
    cut = float(cuts[np.abs(cuts - number).argmin()])
    return replace(condition, value=from_seconds(cut) if is_date else cut)


def _on_real_cells(condition: Condition, planned: PlannedColumn) -> Condition:
    """No real cell is the category that stands for all unlisted ones."""
    column = planned.column
    if column.kind == "nominal" and not condition.tests_missing:
        members, outside = condition.listed()
        passing = [value for value in column.categories if (value in members) != outside]
        if set(column.categories) == {False, True} and len(passing) == 1:  # a flag has no others
            return Condition(column, "==", passing[0])
        if OTHER in members:
            rest = tuple(category for category in column.categories if category not in members)
            return Condition(column, "in" if outside else "not in", rest)
    return replace(condition, column=column)
