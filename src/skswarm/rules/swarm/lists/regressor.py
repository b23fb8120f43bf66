"""The default learner of regression rules: an ant colony that searches whole rule lists."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import of_type, one_of, optional, whole
from skswarm.core.progress import Monitor
from skswarm.rules.base import BaseRuleRegressor
from skswarm.rules.model.value_list import ValueList
from skswarm.rules.swarm.contrary import warn_of_contrary_data
from skswarm.rules.swarm.lists.numbers.constraints import RegressionConstraints
from skswarm.rules.swarm.lists.numbers.task import RegressionTask
from skswarm.rules.swarm.lists.numbers.taught import ExplainingTask
from skswarm.rules.swarm.lists.parameters import LIST_PARAMETERS, ListParameters, documented
from skswarm.rules.swarm.lists.search import search_list
from skswarm.rules.swarm.lists.teachers import Teacher, check_teacher, teacher_seed
from skswarm.rules.swarm.resampling import note_stability
from skswarm.rules.training import RegressionData, allowing_for_copies


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SwarmRuleRegressor(ListParameters, BaseRuleRegressor):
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
    {limits}
    min_samples_rule : int or float, default=3
        The fewest rows, by weight, that a rule must decide; a float below one is a share of the
        table. It does not bind kept rules.
    teacher : "auto", None or a fitted regressor, default="auto"
        With a model of yours, the rules explain its predictions on rows drawn round the table;
        cloning leaves it fitted. For a number, "auto" takes no teacher.
    {reading}
    monotonic_cst : dict or list of int, optional
        1 where a higher value of the column may never lower the prediction, -1 where it may never
        raise it, and 0 for no constraint. A warning says when the data runs against a sign.
    monotonic_mode : {"hard", "soft"}, default="hard"
        A hard constraint holds for the whole list; with linear rules, its column then appears in
        formulas but in no learned threshold. A soft one yields to strong evidence.
    {relations}
    forbidden_columns : list of str, int or bool, optional
        Columns that no condition or formula may use.
    forbidden_conditions : list of str, optional
        Such as ``"age > 60"``, which also forbids the higher lower bounds on age.
    initial_rules : str or ValueList, optional
        Rules for the search to start from. A default rule among them is ignored.
    keep_initial_rules : bool, default=False
        Keep those rules at the top, with their order, conditions and predictions.
    {colony}

    Attributes
    ----------
    rules_ : ValueList
    {attributes}
    teacher_ : your model, or None
    fidelity_ : float or None
        The list's R² against its teacher's predictions, on new generated rows.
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

    consequent: str = "constant"
    max_terms: int | None = None
    min_samples_rule: float = 3
    initial_rules: ValueList | str | None = None

    _TAKES_PARTITIONS = True
    _PARAMETERS: ClassVar = {
        **LIST_PARAMETERS,
        "consequent": one_of("constant", "linear"),
        "max_terms": optional(whole(0)),
        "initial_rules": optional(of_type("rule text or a ValueList", str, ValueList)),
    }

    def _learn(self, data: RegressionData, target: str | None, monitor: Monitor) -> ValueList:
        data = allowing_for_copies(data)
        constraints = RegressionConstraints.of(self, data.table, data.flags)
        _warn_of_unused_columns(constraints)
        warn_of_contrary_data(
            constraints.monotone, data, stacklevel=6, dominance=constraints.dominance
        )
        settings = self._settings(constraints, data.total_weight)
        seed = root_seed(self.random_state)
        task = self._task(data, constraints, seed)
        if constraints.max_terms:  # stability compares levels, which do not describe a formula
            settings = settings._replace(n_resamples=0)
        result = search_list(task, settings, monitor, seed, self.n_jobs)
        self.pheromone_ = result.column_pheromone[0]
        note_stability(self, result.stability)
        rules, model_of = ValueList(result.rules, target), partial(ValueList, target=target)
        self.alternatives_, self.rules_path_ = result.others.models(rules, model_of)
        self.teacher_, self.fidelity_ = None, None
        if isinstance(task, ExplainingTask):
            self.teacher_, self.fidelity_ = task.teacher.model, task.fidelity(rules)
        return rules

    def _task(
        self, data: RegressionData, constraints: RegressionConstraints, seed: np.random.SeedSequence
    ) -> RegressionTask:
        if self.teacher is None or isinstance(self.teacher, str):
            return RegressionTask(data, constraints)
        check_teacher(self.teacher, of_classes=False)
        written = [condition.column for condition in constraints.given]
        written += [term.column for then in constraints.kept for term in then.terms]
        teacher = Teacher.of(self.teacher, data, teacher_seed(seed), written)
        return ExplainingTask(data, constraints, teacher)


def _warn_of_unused_columns(constraints: RegressionConstraints) -> None:
    untestable = set(constraints.untestable)
    for column in constraints.usable:
        if column.name in untestable and column.kind != "numeric":
            warnings.warn(
                f"With linear rules, a hard constraint leaves {column.name!r} to the formulas, "
                "which use only numbers, so it goes unused. Give it as numbers, or set "
                "consequent='constant' or monotonic_mode='soft'.",
                stacklevel=6,
            )
