"""FRANTIC: ant colonies that learn linguistic fuzzy rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import thread_map
from skswarm.core.parameters import FROM_ZERO, Allowed, of_type, one_of, optional, whole
from skswarm.core.progress import Monitor
from skswarm.rules.base import BaseRuleClassifier
from skswarm.rules.model.base import Rule
from skswarm.rules.model.consequents import class_consequents
from skswarm.rules.model.fuzzy_rule_set import FuzzyRuleSet
from skswarm.rules.parameters import ClassifierParameters
from skswarm.rules.published.fuzzy.fuzzy_colony import FuzzyColony, FuzzySample
from skswarm.rules.published.fuzzy.strategies import iterative, pruned, simultaneous
from skswarm.rules.published.fuzzy.vocabulary import TERM_NAMES, antecedent, vocabulary
from skswarm.rules.training import ClassificationData

MAX_RULES_PER_CLASS = 20


@dataclass(kw_only=True, eq=False, repr=False)
class FuzzyAntMiner(ClassifierParameters, BaseRuleClassifier):
    """Fuzzy rules in words, such as ``IF income is low AND debt is high THEN bad``.

    This is FRANTIC (Galea and Shen 2006, "Simultaneous ant colony optimization algorithms for
    learning linguistic fuzzy rules"). Each class has a colony. An ant visits the terms by their
    pheromone times the class's subsethood in them, and keeps each one that leaves enough of the
    class covered. The iteration's best rule is reinforced as in Ant-Miner.

    Parameters
    ----------
    strategy : {"simultaneous", "iterative"}, default="simultaneous"
        Learn one rule a class, judging each combination of the colonies' rules by its accuracy;
        or cover each class rule by rule, judging a rule by sensitivity × specificity.
    n_terms : int, default=3
        The terms of a numeric column, from 2 to 7. Their peaks lie at its quantiles.
    terms : dict, optional
        Your own terms for some columns, by their peaks: ``{"age": {"young": 25, "old": 65}}``.
    negation : bool, default=True
        Allow ``age is not young``.
    disjunction : bool, default=False
        Allow ``age is (young or old)``.
    threshold : float, default=0.5
        The degree from which a rule covers a row, while it is built and judged.
    min_samples_rule : int or float, default=0.6
        The rows of its class, by weight, that a rule must cover. A float below one is a share of
        the class's rows that are not yet covered.
    max_uncovered : int or float, default=0.1
        The iterative strategy leaves a class with this many rows uncovered, or this share of it.
    prune : bool, default=False
        At the end, drop each condition that training accuracy does not need. The paper does not.
    costs, class_weight, weights_are_counts, categorical_features
        As for ``SwarmRuleClassifier``.
    n_ants : int, default=10
        The ants of each colony.
    max_iter : int, default=100
        The iterations; under the iterative strategy, for each rule. There is always one.
    max_time, callback, random_state, n_jobs, verbose
        As for ``SwarmRuleClassifier``. Only a large table uses threads.

    Attributes
    ----------
    rules_ : FuzzyRuleSet
    history_ : ndarray
        The best training accuracy by each iteration, with unmatched rows as errors. Under the
        iterative strategy, the colonies' mean best quality, which starts anew with each rule.
    pheromone_ : ndarray of shape (n_classes, n_features_in_)
        The share of each class's last trail that lies on each column's terms.
    classes_, columns_, n_iter_, n_evals_, stop_reason_
        As for ``SwarmRuleClassifier``.

    Notes
    -----
    The method follows descriptions of the paper, and the defaults are ours. Departures:

    - Terms are placed from the data unless given. Categories and dates are crisp; only a column's
      64 commonest categories are terms. Classes are crisp, and there are no hedges.
    - OR adds a term only if the rule then covers more of its class. It never joins a negated one.
    - Above 1,024 combinations, each colony in turn takes its best rule, given the others'.
    - A tie goes to the rarer class. A default rule takes the rows that match no rule.
    - The ants see at most 20,000 rows, and fewer of a wide table. A class has at most 20 rules.

    Examples
    --------
    >>> from skswarm.rules import FuzzyAntMiner
    >>> X, y = [[age] for age in range(20, 61)], ["junior"] * 20 + ["senior"] * 21
    >>> model = FuzzyAntMiner(terms={"x0": {"young": 30, "old": 50}}, random_state=0).fit(X, y)
    >>> model.rules_.degrees([[35]]).tolist(), model.predict([[35]]).tolist()
    ([[0.75, 0.25]], ['junior'])
    """

    _PARAMETERS: ClassVar = {
        "strategy": one_of("simultaneous", "iterative"),
        "n_terms": whole(min(TERM_NAMES), max(TERM_NAMES)),
        "terms": optional(of_type("a dict from a column to its terms", Mapping)),
        "negation": one_of(True, False),
        "disjunction": one_of(True, False),
        "prune": one_of(True, False),
        "threshold": Allowed(
            "above 0, up to 1", lambda v: isinstance(v, Real) and 0 < float(v) <= 1
        ),
        "max_uncovered": FROM_ZERO,
    }

    strategy: str = "simultaneous"
    n_terms: int = 3
    terms: Mapping[Any, Mapping[str, float]] | None = None
    negation: bool = True
    disjunction: bool = False
    threshold: float = 0.5
    min_samples_rule: float = 0.6
    max_uncovered: float = 0.1
    prune: bool = False
    n_ants: int = 10
    max_iter: int = 100

    def _monitor(self) -> Monitor:
        n_rounds = MAX_RULES_PER_CLASS if self.strategy == "iterative" else 1
        n_iter = max(self.max_iter, 1) * n_rounds
        return Monitor(n_iter, self.max_time, self.callback, self.verbose)

    def _learn(
        self, data: ClassificationData, classes: np.ndarray, target: str | None, monitor: Monitor
    ) -> FuzzyRuleSet:
        weights = np.ones(len(data.table)) if data.weights is None else data.weights
        terms = vocabulary(
            data.table, weights, self.n_terms, self.terms or {}, self.negation, self.disjunction
        )
        weighted_counts = data.class_totals * data.class_weight
        present = [
            label
            for label in np.argsort(weighted_counts, kind="stable").tolist()
            if weighted_counts[label]
        ]
        self.pheromone_ = np.zeros((len(classes), len(data.table.columns)))
        if not terms or len(present) < 2:
            return _rule_set([], data, classes, target)

        rng = np.random.default_rng(root_seed(self.random_state))
        problem = FuzzySample.of(
            data.table, data.labels, weights, data.class_weight, terms, self.threshold, rng
        )
        colonies = [
            FuzzyColony(problem, label, self.n_ants, self.min_samples_rule, own)
            for label, own in zip(present, rng.spawn(len(present)), strict=True)
        ]
        with thread_map(self.n_jobs) as map_:
            if self.strategy == "simultaneous":
                learned = simultaneous(colonies, monitor, map_)
            else:
                learned = iterative(
                    colonies, monitor, map_, self.max_iter, MAX_RULES_PER_CLASS, self.max_uncovered
                )
        if self.prune:
            learned = pruned(learned, colonies, monitor)
        for colony in colonies:
            np.add.at(self.pheromone_[colony.label], problem.graph.columns, colony.trail.levels)
        rules = [
            (label, antecedent([terms[term] for term in np.flatnonzero(chosen)]))
            for label, chosen in learned
        ]
        return _rule_set(rules, data, classes, target)


def _rule_set(
    learned: list[tuple[int, tuple[Any, ...]]],
    data: ClassificationData,
    classes: np.ndarray,
    target: str | None,
) -> FuzzyRuleSet:
    """The rules and a default, counted on every row."""
    antecedents = [*(conditions for _, conditions in learned), ()]

    def with_counts(counts: np.ndarray) -> FuzzyRuleSet:
        labels = [*(label for label, _ in learned), data.decisions(counts)[-1]]
        consequents = class_consequents(data.probabilities(counts), counts, labels)
        return FuzzyRuleSet(list(map(Rule, antecedents, consequents)), classes, target)

    blank = np.zeros((len(antecedents), len(classes)))
    cells = with_counts(blank).apply(data.table) * len(classes) + data.labels
    counts = np.bincount(cells, data.weights, blank.size).reshape(blank.shape).astype(np.float64)
    return with_counts(counts)
