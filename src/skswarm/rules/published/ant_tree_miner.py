"""Ant-Tree-Miner: a decision tree whose columns are chosen by ants."""

from typing import Any, ClassVar

import numpy as np
from joblib import effective_n_jobs

from skswarm.core.jit.random import root_seed, spawn_streams
from skswarm.core.jit.threads import thread_map
from skswarm.core.parameters import optional, whole
from skswarm.core.progress import Callback, Monitor
from skswarm.rules.base import BaseRuleClassifier, as_rows
from skswarm.rules.model.rule_tree import RuleTree
from skswarm.rules.parts.binned import BinnedTable
from skswarm.rules.parts.discretizers import FineBins
from skswarm.rules.parts.monitor import MiningMonitor
from skswarm.rules.published.trees.colony import Colony, Team
from skswarm.rules.published.trees.heuristic import gain_ratio
from skswarm.rules.published.trees.model import leaf_rules
from skswarm.rules.published.trees.splits import Rows
from skswarm.rules.training import ClassificationData

_LEAST_ROWS_FOR_THREADS = 5_000
_ROUNDING = 1e-9


class AntTreeMiner(BaseRuleClassifier):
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
    0  IF x0 <= 29 THEN no  # 10 rows (25.0%), 100.0% correct
    1  ELSE yes             # 30 rows (75.0%), 100.0% correct
    """

    _PARAMETERS: ClassVar = {"patience": optional(whole(1))}

    def __init__(
        self,
        *,
        n_ants: int = 5,
        max_iter: int = 500,
        evaporation: float = 0.1,
        patience: int | None = 40,
        min_samples_rule: float = 3,
        costs: Any = None,
        class_weight: Any = None,
        weights_are_counts: bool | str = "auto",
        categorical_features: Any = None,
        max_time: float | None = None,
        callback: Callback | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.n_ants = n_ants
        self.max_iter = max_iter
        self.evaporation = evaporation
        self.patience = patience
        self.min_samples_rule = min_samples_rule
        self.costs = costs
        self.class_weight = class_weight
        self.weights_are_counts = weights_are_counts
        self.categorical_features = categorical_features
        self.max_time = max_time
        self.callback = callback
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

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
            table = BinnedTable(data, FineBins(), seed.spawn(1)[0], map_)
            appeal = np.array([gain_ratio(table, column, least) for column in range(n_columns)])
            streams = np.array_split(spawn_streams(seed, int(self.n_ants)), n_threads)
            teams = [Team(table, share) for share in streams]
            settings = float(self.evaporation), self.patience, monitor, map_
            colony = Colony(Rows.of(table, least), appeal, teams, *settings)
            monitor.iterate(colony.advance, int(self.max_iter))
        rules, inner = leaf_rules(colony.best.forks, table, data)
        self.pheromone_ = colony.trail.shares(colony.best.forks["key"][inner], n_columns)
        return RuleTree(rules, classes, target)
