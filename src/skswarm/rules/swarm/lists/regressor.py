"""The default learner of regression rules: an ant colony that searches whole rule lists."""

import warnings
from functools import partial
from typing import Any, ClassVar

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import thread_map
from skswarm.core.parameters import of_type, one_of, optional, whole
from skswarm.core.partitions.schema import Piece
from skswarm.core.partitions.table import PartitionedTable
from skswarm.core.progress import Callback, Monitor
from skswarm.rules.base import BaseRuleRegressor
from skswarm.rules.model.ordered import Rule
from skswarm.rules.model.value_list import ValueList
from skswarm.rules.swarm.contrary import warn_of_contrary_data
from skswarm.rules.swarm.lists.colony.settings import Settings
from skswarm.rules.swarm.lists.limits import LIST_PARAMETERS
from skswarm.rules.swarm.lists.numbers.constraints import RegressionConstraints
from skswarm.rules.swarm.lists.numbers.learn import learn_rules
from skswarm.rules.swarm.lists.numbers.problem import MAX_FORMULA_COLUMNS
from skswarm.rules.training import RegressionData, allowing_for_copies


class SwarmRuleRegressor(BaseRuleRegressor):
    """A short, ordered list of if-then rules that predict a number, found by an ant colony.

    Each rule predicts a constant or a small linear formula. The colony is that of
    ``SwarmRuleClassifier``: each ant holds a whole list, builds new rules along a shared pheromone
    trail, and revises its rules by local search. Lists are judged as a whole, by their squared
    error and a price for each condition and term. Martens, Baesens and Fawcett (2011, "Editorial
    survey: swarm intelligence for data mining", section 5.2.1) name the task; this is not one
    published algorithm.

    Parameters
    ----------
    consequent : {"constant", "linear"}, default="constant"
        What a rule predicts. A formula uses numeric columns, and is held within bounds.
    max_terms : int, optional
        The most columns in one formula. There are never more than 16.
    complexity : float, default=1.0
        Higher allows longer lists: the prices of conditions and terms are divided by it.
    max_rules : int, optional
        The most rules, counting the default rule. There are never more than 500.
    max_conditions : int, optional
        The most conditions in the whole list.
    max_rule_length : int, optional
        The most conditions in one rule. The search builds none longer than 12.
    min_samples_rule : int or float, default=3
        The fewest rows, by weight, that a rule must decide; a float below one is a share of the
        table. It does not bind kept rules.
    weights_are_counts : bool or "auto", default="auto"
        Whether a ``sample_weight`` of 3 means three rows, as in ``SwarmRuleClassifier``.
    categorical_features : list of str, int or bool, optional
        The numeric columns that hold codes. Text, categories and booleans need no declaring.
    monotonic_cst : dict or list of int, optional
        1 where a higher value of the column may never lower the prediction, -1 where it may never
        raise it, and 0 for no constraint. A warning says when the data runs against a sign.
    monotonic_mode : {"hard", "soft"}, default="hard"
        A hard constraint holds for the whole list; with linear rules, its column then appears in
        formulas but in no learned threshold. A soft one yields to strong evidence.
    forbidden_columns : list of str, int or bool, optional
        Columns that no condition or formula may use.
    forbidden_conditions : list of str, optional
        Such as ``"age > 60"``, which also forbids the higher lower bounds on age.
    initial_rules : str or ValueList, optional
        Rules for the search to start from. A default rule among them is ignored.
    keep_initial_rules : bool, default=False
        Keep those rules at the top, with their order, conditions and predictions.
    n_ants : int, default=6
        The lists that are improved side by side; no more threads than this are used for them.
    max_iter : int, default=20
        The colony's iterations. The local search cools from the first to the last.
    max_time : float, optional
        Seconds after which the best list so far is returned. The result then depends on timing.
    evaporation : float, default=0.3
        The share of the pheromone that is replaced in each iteration. Zero turns learning off.
    callback : callable, optional
        Called after each iteration with its progress. Returning True stops the search.
    random_state : int, RandomState or Generator, optional
        One seed gives one model, at any ``n_jobs``.
    n_jobs : int, default=-1
        Threads; -1 is all cores.
    verbose : int, default=0
        Print each iteration to standard error.

    Attributes
    ----------
    rules_ : ValueList
    columns_ : tuple of Column
        The name and kind of each training column.
    weights_are_counts_ : bool
        The reading that was taken; set by a fit with weights.
    history_ : ndarray
        The colony's lowest objective by the end of each iteration, in nats.
    pheromone_ : ndarray of shape (n_features_in_,)
        The pheromone on each column's conditions.
    n_iter_, n_evals_ : int
    stop_reason_ : {"max_iter", "max_time", "callback", "converged"}
        "converged" means that there was nothing to search, as with a constant target.

    Examples
    --------
    >>> from skswarm.rules import SwarmRuleRegressor
    >>> X = [[hours] for hours in range(60)]
    >>> y = [20 * hours if hours <= 40 else 30 * hours - 300 for [hours] in X]
    >>> model = SwarmRuleRegressor(consequent="linear", random_state=0).fit(X, y)
    >>> len(model.rules_), model.predict([[10], [50]]).tolist()
    (2, [200.0, 1200.0])
    """

    _TAKES_PARTITIONS = True
    _PARAMETERS: ClassVar = {
        **LIST_PARAMETERS,
        "consequent": one_of("constant", "linear"),
        "max_terms": optional(whole(0)),
        "initial_rules": optional(of_type("rule text or a ValueList", str, ValueList)),
    }

    def __init__(
        self,
        *,
        consequent: str = "constant",
        max_terms: int | None = None,
        complexity: float = 1.0,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        max_rule_length: int | None = None,
        min_samples_rule: float = 3,
        weights_are_counts: bool | str = "auto",
        categorical_features: Any = None,
        monotonic_cst: Any = None,
        monotonic_mode: str = "hard",
        forbidden_columns: Any = None,
        forbidden_conditions: Any = None,
        initial_rules: ValueList | str | None = None,
        keep_initial_rules: bool = False,
        n_ants: int = 6,
        max_iter: int = 20,
        max_time: float | None = None,
        evaporation: float = 0.3,
        callback: Callback | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.consequent = consequent
        self.max_terms = max_terms
        self.complexity = complexity
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.max_rule_length = max_rule_length
        self.min_samples_rule = min_samples_rule
        self.weights_are_counts = weights_are_counts
        self.categorical_features = categorical_features
        self.monotonic_cst = monotonic_cst
        self.monotonic_mode = monotonic_mode
        self.forbidden_columns = forbidden_columns
        self.forbidden_conditions = forbidden_conditions
        self.initial_rules = initial_rules
        self.keep_initial_rules = keep_initial_rules
        self.n_ants = n_ants
        self.max_iter = max_iter
        self.max_time = max_time
        self.evaporation = evaporation
        self.callback = callback
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learn(self, data: RegressionData, target: str | None, monitor: Monitor) -> ValueList:
        total_weight = len(data.table) if data.weights is None else data.weights.sum()
        return self._search(allowing_for_copies(data), data.table, total_weight, target, monitor)

    def _fit_partitions(self, table: PartitionedTable, monitor: Monitor) -> ValueList:
        rules = self._search(table, table.medians(), table.total_weight, table.target_name, monitor)
        # A round of its own: the search's moments cannot give the errors of a bounded formula.
        return rules.with_sums(table.pieces.total(partial(_error_sums, rules)))

    def _search(
        self,
        data: RegressionData | PartitionedTable,
        table: Table,
        total_weight: float,
        target: str | None,
        monitor: Monitor,
    ) -> ValueList:
        """``table`` has the columns, and the medians that stand in for a written rule's gaps."""
        constraints = RegressionConstraints.about(self, table)
        _warn_of_unused_columns(constraints)
        warn_of_contrary_data(constraints.monotone, data)
        settings, seed = Settings.of(self, constraints, total_weight), root_seed(self.random_state)
        max_terms = MAX_FORMULA_COLUMNS if self.max_terms is None else self.max_terms
        with thread_map(self.n_jobs) as map_:
            learned = learn_rules(data, settings, max_terms, monitor, seed, map_)
        self.pheromone_ = np.zeros(len(table.columns))
        self.pheromone_[[table.position(c.name) for c in constraints.usable]] = learned.pheromone
        return ValueList(list(map(Rule, [*learned.antecedents, ()], learned.consequents)), target)


def _error_sums(rules: ValueList, piece: Piece) -> np.ndarray:
    return rules.error_sums(piece.table, piece.cells, piece.weights)


def _warn_of_unused_columns(constraints: RegressionConstraints) -> None:
    untestable = set(constraints.untestable)
    for column in constraints.usable:
        if column.name in untestable and column.kind != "numeric":
            warnings.warn(
                f"With linear rules, a hard constraint leaves {column.name!r} to the formulas, "
                "which use only numbers, so it goes unused. Give it as numbers, or set "
                "consequent='constant' or monotonic_mode='soft'.",
                stacklevel=7,
            )
