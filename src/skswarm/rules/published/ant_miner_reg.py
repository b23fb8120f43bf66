"""Ant-Miner-Reg: the Ant-Miner whose rules predict a number."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import thread_map
from skswarm.core.parameters import SHARE, optional, whole
from skswarm.rules.base import BaseRuleRegressor, as_rows
from skswarm.rules.model.base import Rule
from skswarm.rules.model.consequents import ValueConsequent
from skswarm.rules.model.value_list import ValueList
from skswarm.rules.parameters import LearnerParameters, documented
from skswarm.rules.parts.covering.stopping import ROWS_OR_SHARE
from skswarm.rules.parts.monitor import MiningMonitor
from skswarm.rules.published.regression.covering import CoveringSettings, cover
from skswarm.rules.training import RegressionData

# Below so many rows an ant is done before another thread has started.
_THREADED_ROWS = 20_000


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AntMinerReg(LearnerParameters, BaseRuleRegressor):
    """Ant-Miner-Reg (Brookhouse and Otero 2015, "Discovering regression rules with ant colony
    optimization").

    A colony finds one rule at a time, and the rule predicts the mean of its rows. Ants follow the
    pheromone on edges, with no heuristic, and cut a numeric column where that most reduces the
    target's standard deviation. A rule's quality is a weighted mean of its coverage and of
    1 - RRMSE, which compares its error with that of the remaining rows' mean. Last terms are
    pruned while the quality does not fall.

    Departures: a column of more than 255 values is only cut near its quantiles, a mean is rounded
    to about a thousandth of the target's standard deviation, and a list has at most 500 rules.
    The defaults are MYRA's, but a colony that has settled on a lesser rule stops too. MYRA also
    omits RRMSE's root, and cuts by the spread of the column.

    Parameters
    ----------
    error_weight : float, default=0.59
        The weight of error against coverage, from 0 to 1: the paper's alpha.
    n_ants : int, default=10
    max_iter : int, default=500
        The most iterations for one rule.
    patience : int or None, default=10
        A rule's search ends once more than so many iterations have tied with the best, or with
        each other in a row.
    max_uncovered : int or float, default=10
        The list ends when fewer rows are left; below one, a share of the table.
    {min_samples_rule}
    weights_are_counts, categorical_features, max_time, callback, random_state, n_jobs, verbose
        As for :class:`SwarmRuleClassifier`.

    Attributes
    ----------
    rules_ : ValueList
    history_ : ndarray
        The best quality after each iteration, through all the rules' searches.
    pheromone_ : ndarray of shape (len(rules_) - 1, n_features_in_)
        The share of the pheromone on each column, as each rule's search ended.
    n_iter_, n_evals_, stop_reason_, columns_

    Examples
    --------
    >>> X = [[age] for age in range(20, 60)]
    >>> y = [100 if age < 35 else 250 for [age] in X]
    >>> AntMinerReg(random_state=0).fit(X, y).predict([[34], [35]]).tolist()
    [100.0, 250.0]
    """

    _PARAMETERS: ClassVar = {
        "error_weight": SHARE,
        "patience": optional(whole(0)),
        "max_uncovered": ROWS_OR_SHARE,
    }

    error_weight: float = 0.59
    n_ants: int = 10
    max_iter: int = 500
    patience: int | None = 10
    max_uncovered: float = 10
    min_samples_rule: float = 10

    def _monitor(self) -> MiningMonitor:
        return MiningMonitor(self.max_time, self.callback, self.verbose)

    def _learn(self, data: RegressionData, target: str | None, monitor: Any) -> ValueList:
        n_rows = len(data.table)
        total = n_rows if data.weights is None else data.weights.sum()
        limits = as_rows(self.min_samples_rule, total), as_rows(self.max_uncovered, total)
        settings = CoveringSettings(
            self.n_ants, self.max_iter, self.patience, float(self.error_weight), *limits
        )
        seed = root_seed(self.random_state)
        with thread_map(self.n_jobs if n_rows >= _THREADED_ROWS else 1) as map_:
            rules, self.pheromone_ = cover(data, settings, monitor, seed, map_)
        spread = math.sqrt(np.cov(data.values, aweights=data.weights, ddof=0))
        places = 3 - round(math.log10(spread)) if np.ptp(data.values) and spread else 300
        return ValueList([Rule(c, ValueConsequent(round(m, places))) for c, m in rules], target)
