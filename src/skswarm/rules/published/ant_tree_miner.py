"""Ant-Tree-Miner: a decision tree whose columns are chosen by ants."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from joblib import effective_n_jobs

from skswarm.core.jit.random import root_seed, spawn_streams
from skswarm.core.jit.threads import thread_map
from skswarm.core.parameters import optional, whole
from skswarm.core.progress import Monitor
from skswarm.rules.base import BaseRuleClassifier, as_rows
from skswarm.rules.model.base import Rule
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import class_consequents
from skswarm.rules.model.rule_tree import RuleTree
from skswarm.rules.parameters import ClassifierParameters
from skswarm.rules.parts.discretizers import FineBins
from skswarm.rules.parts.kernels.binned import BinnedTable
from skswarm.rules.parts.kernels.coverage import as_terms
from skswarm.rules.parts.monitor import MiningMonitor
from skswarm.rules.published.trees.splits import Rows, gain_ratio
from skswarm.rules.published.trees.tree_colony import Team, TreeColony
from skswarm.rules.training import ClassificationData

_LEAST_ROWS_FOR_THREADS = 5_000
_ROUNDING = 1e-9


@dataclass(kw_only=True, eq=False, repr=False)
class AntTreeMiner(ClassifierParameters, BaseRuleClassifier):
    """Ant-Tree-Miner (Otero, Freitas and Johnson 2012), with the defaults of its authors' MYRA.

    Each ant grows a whole tree. At a node it draws a column in proportion to the column's gain
    ratio on the whole table, times the pheromone that the column has below this branch condition
    at this depth. A nominal column branches on each category, and any other at the cut of least
    entropy. The tree is pruned as by C4.5, and its quality is one less C4.5's estimate of its
    error rate. Each iteration's best tree deposits, on a MAX-MIN trail.

    Parameters
    ----------
    n_ants : int, default=5
    max_iter : int, default=500
    evaporation : float, default=0.1
        The share of the pheromone that is lost in each iteration.
    patience : int or None, default=40
        Once more iterations than this have only tied with the best tree, the pheromone is reset.
        The second time, the search ends.
    min_samples_rule : int or float, default=3
        The rows, by weight and class weight, that two branches of each node must have; below one,
        a share of the table.
    costs, class_weight, weights_are_counts, categorical_features, max_time, callback, \
random_state, n_jobs, verbose
        As for :class:`SwarmRuleClassifier`.

    Attributes
    ----------
    rules_ : RuleTree
    pheromone_ : ndarray of shape (n_inner_nodes, n_features_in_)
        Each column's share of the pheromone at each node that branches, in printed order.
    history_ : ndarray
        The best quality after each iteration.
    classes_, columns_, n_iter_, n_evals_, stop_reason_

    Notes
    -----
    Departures:

    - A missing value goes down a node's heaviest branch, in training and in prediction, so that a
      row has one leaf. The paper divides such a row among the branches.
    - So does a category that none of the node's rows had. The paper gives it a leaf of its own.
    - Ordinal columns and dates are cut as numbers are.
    - A cut may lie between any two values, or for more than 255 values at their quantiles and
      where the classes change sharply. MYRA tries only the boundaries between classes.
    - Ants see a sample of a table with more than 65,536 rows, or with weights that are no counts.
      The leaves are then counted on the whole table.

    Examples
    --------
    >>> X, y = [[age] for age in range(20, 60)], ["no"] * 10 + ["yes"] * 30
    >>> print(AntTreeMiner(random_state=0).fit(X, y).rules_)
    0  IF x0 <= 29 THEN no  # 10 rows (25.0%), 93.2% chance of no (10 seen)
    1  ELSE yes             # 30 rows (75.0%), 0.81% chance of no (0 seen)
    """

    _PARAMETERS: ClassVar = {"patience": optional(whole(1))}

    n_ants: int = 5
    max_iter: int = 500
    evaporation: float = 0.1
    patience: int | None = 40
    min_samples_rule: float = 3

    def _monitor(self) -> Monitor:
        return MiningMonitor(self.max_time, self.callback, self.verbose)

    def _learn(
        self, data: ClassificationData, classes: np.ndarray, target: str | None, monitor: Any
    ) -> RuleTree:
        seed, n_columns = root_seed(self.random_state), len(data.table.columns)
        least = as_rows(self.min_samples_rule, data.class_totals.sum()) * (1 - _ROUNDING)
        large = len(data.table) >= _LEAST_ROWS_FOR_THREADS
        n_threads = min(effective_n_jobs(self.n_jobs), int(self.n_ants)) if large else 1
        with thread_map(n_threads) as map_, monitor.interruptible():
            table = BinnedTable(data, FineBins().bins, seed.spawn(1)[0], map_)
            gain_ratios = np.array(
                [gain_ratio(table, column, least) for column in range(n_columns)]
            )
            streams = np.array_split(spawn_streams(seed, int(self.n_ants)), n_threads)
            teams = [Team(table, share) for share in streams]
            settings = float(self.evaporation), self.patience, monitor, map_
            colony = TreeColony(Rows.of(table, least), gain_ratios, teams, *settings)
            monitor.iterate(colony.advance, int(self.max_iter))
        rules, inner = leaf_rules(colony.best.forks, table, data)
        self.pheromone_ = colony.trail.shares(colony.best.forks["key"][inner], n_columns)
        return RuleTree(rules, classes, target)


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
