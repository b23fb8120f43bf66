"""From the colony's best tree to a model in the table's units."""

import numpy as np

from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import class_consequents
from skswarm.rules.model.rule_list import Rule
from skswarm.rules.parts.binned import BinnedTable
from skswarm.rules.parts.coverage import as_terms
from skswarm.rules.training import ClassificationData


def leaf_rules(
    forks: np.ndarray, table: BinnedTable, data: ClassificationData
) -> tuple[list[Rule], list[int]]:
    """The rules of a ``RuleTree``, counted on the whole table, and the forks that are no leaves.

    Both are in printed order, in which each fork's heaviest branch comes last, as ``ELSE``.
    """
    paths, counts, inner, listed = [], [], [], forks.tolist()
    stack: list[tuple[int, tuple[Condition, ...], np.ndarray]] = [
        (0, (), np.arange(len(data.table)))
    ]
    while stack:
        i, path, rows = stack.pop()
        _, _, column, cut, first, n_branches, heaviest = listed[i]
        if not n_branches:
            weights = None if data.weights is None else data.weights[rows]
            paths.append(path)
            counts.append(np.bincount(data.labels[rows], weights, table.n_classes))
            continue
        inner.append(i)
        cells = data.table.select([data.table.columns[column].name]).take(rows)
        branches, rest = [], np.ones(len(rows), bool)
        for child in range(first, first + n_branches):
            if child != first + heaviest:
                condition = _condition(table, column, cut, listed[child][1])
                passed = condition.holds(cells)
                branches.append((child, (*path, condition), rows[passed]))
                rest &= ~passed
        stack += [(first + heaviest, path, rows[rest]), *reversed(branches)]
    by_leaf = np.array(counts, np.float64)
    consequents = class_consequents(data.probabilities(by_leaf), by_leaf, data.decisions(by_leaf))
    return list(map(Rule, paths, consequents)), inner


def _condition(table: BinnedTable, column: int, cut: int, branch: int) -> Condition:
    if not table.ordered[column]:
        return table.among(column, [branch])
    run = (cut + 1, table.n_values[column]) if branch else (0, cut + 1)
    return table.conditions(as_terms([(column, *run)]))[0]
