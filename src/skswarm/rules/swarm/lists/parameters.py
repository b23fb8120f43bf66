"""The parameters that the learners of lists share: their defaults, checks and docstring entries."""

from collections.abc import Collection
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator

from skswarm.core.docstrings import shared_docs
from skswarm.core.parameters import number, of_type, one_of, optional, whole
from skswarm.optimize import MaxMin
from skswarm.rules.base import MAX_RULES, as_rows
from skswarm.rules.derivation import DERIVED_PARAMETERS
from skswarm.rules.list_constraints import ListConstraints
from skswarm.rules.parameters import LearnerParameters
from skswarm.rules.swarm.lists.colony.ant import Limits
from skswarm.rules.swarm.lists.search import Settings
from skswarm.rules.swarm.lists.teachers import TEACHER
from skswarm.rules.swarm.relations import RELATION_DOCS, RELATION_PARAMETERS
from skswarm.rules.swarm.resampling import N_RESAMPLES

MAX_RULE_LENGTH = 12


@dataclass(kw_only=True, eq=False, repr=False)
class ListParameters(LearnerParameters):
    complexity: float = 1.0
    max_rules: int | None = None
    max_conditions: int | None = None
    max_rule_length: int | None = None
    min_samples_rule: float = 2
    monotonic_cst: Any = None
    monotonic_mode: str = "hard"
    dominance_cst: Any = None
    interaction_cst: Any = None
    forbidden_interactions: Any = None
    interaction_mode: str = "hard"
    forbidden_columns: Any = None
    forbidden_conditions: Any = None
    derived_columns: Any = None
    derived_mode: str = "soft"
    initial_rules: Any = None
    keep_initial_rules: bool = False
    teacher: Any = "auto"
    n_ants: int = 6
    max_iter: int = 20
    evaporation: float = 0.3
    n_resamples: int = 10

    def __sklearn_clone__(self) -> Self:
        """A teacher stays fitted, as in a ``FrozenEstimator``."""
        untaught = copy(self)
        untaught.teacher = None
        twin = BaseEstimator.__sklearn_clone__(untaught)
        twin.teacher = self.teacher
        return twin

    def _settings(self, constraints: ListConstraints, total_weight: float) -> Settings:
        lengths = [len(antecedent) for antecedent in constraints.antecedents]
        needed = {
            "max_rules": len(lengths) + 1,
            "max_conditions": sum(lengths),
            "max_rule_length": max(lengths, default=0),
        }
        for name, count in needed.items():
            if (most := getattr(self, name)) is not None and count > most:
                raise ValueError(f"initial_rules needs {name}={count} or more, but it is {most}.")
        limits = Limits(
            max_rules=int(max(len(lengths) + 1, min(self.max_rules or MAX_RULES, MAX_RULES))),
            max_conditions=int(2**31 if self.max_conditions is None else self.max_conditions),
            max_rule_length=int(min(self.max_rule_length or MAX_RULE_LENGTH, MAX_RULE_LENGTH)),
            min_samples_rule=as_rows(self.min_samples_rule, total_weight),
            n_fixed=constraints.n_kept,
        )
        policy = MaxMin(self.evaporation)
        return Settings(limits, self.complexity, self.n_ants, policy, self.n_resamples)


LIST_PARAMETERS = {
    **DERIVED_PARAMETERS,
    "complexity": number(above=0),
    "n_resamples": N_RESAMPLES,
    "max_rules": optional(whole(1)),
    "max_conditions": optional(whole(0, 2**31)),
    "max_rule_length": optional(whole(1)),
    "monotonic_cst": optional(of_type("a dict or a list", Collection)),
    "forbidden_conditions": optional(of_type("a list of conditions", Collection)),
    "teacher": TEACHER,
    "monotonic_mode": one_of("hard", "soft"),
    **RELATION_PARAMETERS,
    "keep_initial_rules": one_of(True, False),
}

documented = shared_docs(
    relations=RELATION_DOCS,
    limits="""
    max_rules : int, optional
        The most rules, counting the default rule. There are never more than 500.
    max_conditions : int, optional
        The most conditions in the whole list.
    max_rule_length : int, optional
        The most conditions in one rule. The search builds none longer than 12.""",
    reading="""
    weights_are_counts : bool or "auto", default="auto"
        Whether a ``sample_weight`` of 3 means three rows. Otherwise only the weights' ratios
        matter. "auto" takes them as counts if all are whole, and warns if they then more than
        triple the rows.
    categorical_features : list of str, int or bool, optional
        The numeric columns that hold codes. Text, categories and booleans need no declaring.
    derived_columns : str, list of str or dict, optional
        Formulas that rules may use as columns, such as ``"debt / income"`` or
        ``{"dti": "debt / income"}``. The model computes them, and constraints may name them. In
        ``pheromone_`` they follow the columns of ``X``.
    derived_mode : {"soft", "hard"}, default="soft"
        Whether the formulas stand beside the columns that they are made of, or in their place.""",
    colony="""
    n_ants : int, default=6
        The lists that are improved side by side; no more threads than this are used for them.
    max_iter : int, default=20
        The colony's iterations. In each, every ant spends a number of evaluations that grows with
        the table, and the local search cools from the first to the last.
    max_time : float, optional
        Seconds after which the best list so far is returned. The result then depends on timing.
    evaporation : float, default=0.3
        The share of the pheromone that is replaced in each iteration. Zero turns learning off.
    n_resamples : int, default=10
        The halves of the rows that ``rule_stability_`` is measured on; 0 leaves it out. They do
        not change the list.
    callback : callable, optional
        Called after each iteration with an object that has ``iteration``, ``max_iter``, ``best``,
        ``n_evals`` and ``seconds``. Returning True stops the search.
    random_state : int, RandomState or Generator, optional
        One seed gives one model, at any ``n_jobs``.
    n_jobs : int, default=-1
        Threads; -1 is all cores.
    verbose : int, default=0
        Print each iteration to standard error.""",
    attributes="""
    columns_ : tuple of Column
        The name and kind of each training column.
    weights_are_counts_ : bool
        The reading that was taken; set by a fit with weights.
    alternatives_ : tuple of rule lists
        Up to three lists that fit about as well as ``rules_``, each without some of its columns.
    rules_path_ : tuple of rule lists
        The best list found at each size, from the shortest; ``rules_`` is among them.
    rule_stability_ : ndarray of shape (len(rules_),)
        For each rule, the share of the resamples whose list sets its rows apart again; the default
        rule has 1. Formulas, streams, and a search that ``max_time`` or a callback stops have none.
    history_ : ndarray
        The colony's lowest objective by the end of each iteration, in nats.""",
)
