"""What the two scorecard learners share: their parameters, and the search that those set."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from skswarm.core.docstrings import shared_docs
from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import thread_map
from skswarm.core.parameters import number, of_type, one_of, optional, whole
from skswarm.core.progress import Monitor
from skswarm.optimize import MaxMin
from skswarm.rules.base import as_rows
from skswarm.rules.derivation import DERIVED_PARAMETERS
from skswarm.rules.model.path import as_path
from skswarm.rules.model.scorecard import Scorecard
from skswarm.rules.parameters import LearnerParameters
from skswarm.rules.swarm.relations import RELATION_DOCS, RELATION_PARAMETERS
from skswarm.rules.swarm.resampling import N_RESAMPLES
from skswarm.rules.swarm.scorecards.constraints import ScorecardConstraints
from skswarm.rules.swarm.scorecards.problem import Limits
from skswarm.rules.swarm.scorecards.search import SearchResult, Settings, search_scorecard
from skswarm.rules.training import ClassificationData, RegressionData

MAX_RULE_LENGTH = 3


@dataclass(kw_only=True, eq=False, repr=False)
class ScorecardParameters(LearnerParameters):
    complexity: float = 1.0
    max_conditions: int | None = None
    max_rule_length: int | None = None
    slopes: bool = True
    min_samples_rule: float = 5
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
    initial_rules: Scorecard | str | None = None
    keep_initial_rules: bool = False
    n_ants: int = 4
    max_iter: int = 50
    evaporation: float = 0.3
    n_resamples: int = 40
    fit_path: bool = False

    def _search(
        self,
        data: ClassificationData | RegressionData,
        constraints: ScorecardConstraints,
        monitor: Monitor,
        usual_size: int,
        log: bool | str = False,
    ) -> SearchResult:
        """``usual_size`` is the most conditions at the default ``complexity``."""
        lengths = [len(conditions) or 1 for conditions, _ in constraints.terms]
        needed = {"max_conditions": sum(lengths), "max_rule_length": max(lengths, default=0)}
        for name, count in needed.items():
            if (most := getattr(self, name)) is not None and count > most:
                raise ValueError(f"initial_rules needs {name}={count} or more, but it is {most}.")
        usual = sum(lengths) + math.ceil(min(usual_size * self.complexity, 2**31))
        limits = Limits(
            max_conditions=int(usual if self.max_conditions is None else self.max_conditions),
            max_rule_length=int(min(self.max_rule_length or MAX_RULE_LENGTH, MAX_RULE_LENGTH)),
            min_samples_rule=as_rows(self.min_samples_rule, data.total_weight),
        )
        policy = MaxMin(self.evaporation)
        settings = Settings(
            limits, self.complexity, self.n_ants, policy, log, self.n_resamples, self.fit_path
        )
        seed = root_seed(self.random_state)
        # The threads are ours, and so the order of each sum is fixed.
        with threadpool_limits(1, "blas"), thread_map(self.n_jobs) as map_:
            result = search_scorecard(data, constraints, settings, monitor, seed, map_)
        self.pheromone_ = result.column_pheromone
        return result

    def _note_path(self, card: Scorecard, others: Iterable[Scorecard]) -> None:
        if self.fit_path:
            self.rules_path_ = as_path(card, others)
        else:
            vars(self).pop("rules_path_", None)


SCORECARD_PARAMETERS = {
    **DERIVED_PARAMETERS,
    "complexity": number(above=0),
    "max_conditions": optional(whole(0, 2**31)),
    "max_rule_length": optional(whole(1)),
    "n_ants": whole(0, 1024),
    "n_resamples": N_RESAMPLES,
    "fit_path": one_of(True, False),
    "slopes": one_of(True, False),
    "monotonic_cst": optional(of_type("a dict or a list", Collection)),
    "monotonic_mode": one_of("hard", "soft"),
    **RELATION_PARAMETERS,
    "forbidden_conditions": optional(of_type("a list of conditions", Collection)),
    "initial_rules": optional(of_type("text or a Scorecard", str, Scorecard)),
    "keep_initial_rules": one_of(True, False),
}

documented = shared_docs(
    relations=RELATION_DOCS,
    terms="""
    max_rule_length : int, optional
        The most conditions in one term. The search builds none longer than 3.
    slopes : bool, default=True
        Allow terms that grow with a number between two bounds. Without them, a card can be added
        up by hand.
    min_samples_rule : int or float, default=5
        The fewest rows, by weight, that must pass and that must fail each term and each of its
        conditions; a float below one is a share of the table. An expert's terms are exempt.""",
    constraints="""
    monotonic_mode : {"hard", "soft"}, default="hard"
        A hard constraint holds for every term. A soft one yields to strong evidence.
    forbidden_columns : list of str, int or bool, optional
        Columns that no term may use.
    forbidden_conditions : list of str, optional
        As for :class:`SwarmRuleClassifier`. No slope crosses a forbidden threshold.
    initial_rules : str or Scorecard, optional
        Terms for the search to start from, one a line. Their points are fitted again.
    keep_initial_rules : bool, default=False
        Keep those terms, and learn the rest.
    derived_columns, derived_mode, weights_are_counts, categorical_features
        As for :class:`SwarmRuleClassifier`.""",
    colony="""
    n_ants : int, default=4
        The cards that are tried in each iteration. With none, the search is greedy, with swaps.
    max_iter : int, default=50
        The most iterations. The search stops sooner when a few in a row gain nothing.
    evaporation : float, default=0.3
        The share of the pheromone that is replaced in each iteration. Zero turns learning off.
    n_resamples : int, default=40
        The halves of the rows that ``rule_stability_`` is measured on; 0 leaves it out. They do
        not change the card.
    fit_path : bool, default=False
        Also fit cards of other sizes, for ``rules_path_``. They do not change the card.
    max_time, callback, random_state, n_jobs, verbose
        As for :class:`SwarmRuleClassifier`.""",
    attributes="""
    rule_stability_ : ndarray of shape (len(rules_),)
        For each term, the share of the resamples whose card has it again; the start has 1. A
        search that ``max_time`` or a callback stops leaves none.
    rules_path_ : tuple of Scorecard
        With ``fit_path``, the best card found at each size, from the smallest; ``rules_`` is among
        them.
    columns_ : tuple of Column
        The name and kind of each training column.
    weights_are_counts_ : bool
        The reading that was taken; set by a fit with weights.
    history_ : ndarray
        The lowest objective by the end of each iteration, in nats.
    pheromone_ : ndarray of shape (n_features_in_,)
        The highest pheromone among each column's conditions.
    n_iter_, n_evals_ : int
    stop_reason_ : {"converged", "max_iter", "max_time", "callback"}""",
)
