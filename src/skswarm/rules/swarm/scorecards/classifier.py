"""The learner of scorecards for classes."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skswarm.core.data.validation import refuse_above
from skswarm.core.parameters import between, number, optional
from skswarm.core.progress import Monitor
from skswarm.rules.base import BaseRuleClassifier
from skswarm.rules.dominance import WrittenTerm
from skswarm.rules.model.reasons import N_REASONS
from skswarm.rules.model.scorecard import ClassScorecard, Odds
from skswarm.rules.parameters import ClassifierParameters
from skswarm.rules.swarm.contrary import warn_of_contrary_data
from skswarm.rules.swarm.resampling import note_stability
from skswarm.rules.swarm.scorecards.constraints import ScorecardConstraints
from skswarm.rules.swarm.scorecards.parameters import (
    SCORECARD_PARAMETERS,
    ScorecardParameters,
    documented,
)
from skswarm.rules.swarm.scorecards.refitting import Fit
from skswarm.rules.swarm.scorecards.rounding import smallest_scale, whole_points
from skswarm.rules.training import ClassificationData, allowing_for_copies

MAX_CLASSES = 100
_USUAL_SIZE = 75  # conditions; about a page
_CREDIT_POINTS_TO_DOUBLE = 20
# The log-odds of a class that has no rows.
_ABSENT = -20.0


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SwarmScorecardClassifier(ScorecardParameters, ClassifierParameters, BaseRuleClassifier):
    """A scorecard: a few terms whose whole points add up to the log-odds of a class.

    A term is a rule of up to three conditions, or a slope on one column between two bounds. An ant
    colony searches sets of terms, with local search, and logistic regression fits their weights.
    Cards are judged by their likelihood, and a price for each term and each column. This is a
    hybrid, as Martens, Baesens and Fawcett (2011, section 5.2.3) advise; it is not one published
    algorithm.

    Parameters
    ----------
    complexity : float, default=1.0
        Higher allows longer cards: every price is divided by it.
    max_conditions : int, optional
        The most conditions in the card, where a slope is one. The default is 75 × ``complexity``.
    {terms}
    pos_label : optional
        Of two classes, the one whose risk the points tell. The default is the rarer.
    points_to_double_odds : float, optional
        The default is the smallest round number at which whole points lose next to nothing, or
        20 with a ``base_score``.
    base_score : float, optional
        Asks for the usual credit scale, on which points count against ``pos_label``: a row with
        this total is ``base_odds`` times as likely to be of the other class.
    base_odds : float, default=50
    costs : dict, optional
        The cost of misjudging a row of each class, such as ``{"bad": 10}``; the others cost 1.
        It moves the cut-off, and the probabilities stay rates.
    class_weight : dict or "balanced", optional
        A weight for each class. It multiplies the class's odds, and so moves only the start.
    monotonic_cst : dict or list of int, optional
        For two classes: 1 where a higher value of the column may never lower the probability of
        ``classes_[1]``, -1 where it may never raise it, and 0 for no constraint.
    {relations}
    {constraints}
    {colony}

    Attributes
    ----------
    rules_ : Scorecard
    classes_ : ndarray
    {attributes}

    Examples
    --------
    >>> from skswarm.rules import SwarmScorecardClassifier
    >>> X = [[age] for age in range(20, 60)]
    >>> y = ["young" if age < 35 else "old" for [age] in X]
    >>> model = SwarmScorecardClassifier(random_state=0).fit(X, y)
    >>> model.rules_.n_conditions, model.predict([[30], [50]]).tolist()
    (1, ['young', 'old'])
    """

    pos_label: Any = None
    points_to_double_odds: float | None = None
    base_score: float | None = None
    base_odds: float = 50

    _TAKES_PARTITIONS = True
    _HAS_WINNERS = False
    _LEARNED = ("_term_shares",)
    _PARAMETERS: ClassVar = {
        **SCORECARD_PARAMETERS,
        "points_to_double_odds": optional(between(1, 10_000)),
        "base_score": optional(between(-(10**6), 10**6)),
        "base_odds": number(above=0),
    }

    def explain(self, X: Any, n_reasons: int = N_REASONS, label: Any = None) -> Any:
        """The columns that give each row the most points towards a class, beyond the average row's.

        Of two classes, that is the one whose risk the card tells, and of more the predicted one,
        unless ``label`` names another.
        """
        return self._explain(X, n_reasons, label=label)

    def _learn(
        self, data: ClassificationData, classes: np.ndarray, target: str | None, monitor: Monitor
    ) -> ClassScorecard:
        refuse_above(len(classes), MAX_CLASSES, "classes", "Use SwarmRuleClassifier.")
        data = allowing_for_copies(data)
        constraints = ScorecardConstraints.of(self, data.table.columns, len(classes), data.flags)
        warn_of_contrary_data(
            constraints.monotone, data, classes, stacklevel=6, dominance=constraints.dominance
        )
        return self._fit_card(data, constraints, classes, target, monitor)

    def _fit_card(
        self,
        data: ClassificationData,
        constraints: ScorecardConstraints,
        classes: np.ndarray,
        target: str | None,
        monitor: Monitor,
    ) -> ClassScorecard:
        """A list that wants a teacher comes in here, with data that it has checked."""
        totals = data.class_totals
        label = self._counted_class(classes, totals)
        if np.count_nonzero(totals) > 1:
            found = self._search(data, constraints, monitor, _USUAL_SIZE)
            resampled = found.resampled
            fits = [(each.terms, each.n_kept, each.fit) for each in (found, *found.path)]
        else:
            monitor.stop_reason, self.pheromone_ = "converged", np.zeros(len(data.table.columns))
            fit = Fit(np.zeros((1, 1)), np.ones((1, 1, 1)), totals.sum(keepdims=True), np.zeros(1))
            fits, resampled = [([], 0, fit)], None
        card, *others = (self._card(data, classes, label, target, *each) for each in fits)
        note_stability(self, resampled and resampled.of_rules(card))
        self._term_shares = resampled and resampled.shares_of(card)  # for a list that it teaches
        self._note_path(card, others)
        return card

    def _card(
        self,
        data: ClassificationData,
        classes: np.ndarray,
        label: int | None,
        target: str | None,
        terms: list[WrittenTerm],
        n_kept: int,
        fit: Fit,
    ) -> ClassScorecard:
        fit = _for_every_class(fit, data.class_totals > 0, data.without_costs(data.class_weight))
        if label is not None:
            direction = 1 if label else -1
            lead = direction * (fit.weights[1:] - fit.weights[:1])
            fit = fit._replace(weights=lead, hessian=fit.hessian[1:], signs=direction * fit.signs)
            fit = fit if fit.gaps is None else fit._replace(gaps=direction * fit.gaps)
        slopes = [slope for _, slope in terms]
        if self.base_score is None:
            scale = self.points_to_double_odds or smallest_scale(fit, slopes)
            odds = Odds(scale, label)
        else:
            scale = self.points_to_double_odds or _CREDIT_POINTS_TO_DOUBLE
            odds = Odds(scale, label, self.base_score, self.base_odds)
            fit.weights[0, 0] += self.base_score * math.log(2) / scale - math.log(self.base_odds)
        rules = whole_points(fit, slopes, scale).rules(terms, fit, n_kept)
        return ClassScorecard.of(rules, classes, odds, data.costs, target)

    def _counted_class(self, classes: np.ndarray, totals: np.ndarray) -> int | None:
        """The class whose odds the points raise, if there are two."""
        labels = classes.tolist()
        if len(labels) != 2:
            if self.base_score is not None:
                raise ValueError(f"base_score needs two classes, but there are {len(labels)}.")
            return None
        risk = (
            int(totals[1] <= totals[0]) if self.pos_label is None else labels.index(self.pos_label)
        )
        return risk if self.base_score is None else 1 - risk


def _for_every_class(fit: Fit, present: np.ndarray, tilts: np.ndarray) -> Fit:
    """Weights and a Hessian for every class, from those of the search's outputs."""
    weights = np.zeros((len(present), fit.weights.shape[1]))
    hessian = np.repeat(fit.hessian[:1], len(present), axis=0)
    outputs = np.flatnonzero(present)[-len(fit.weights) :]
    weights[outputs], hessian[outputs] = fit.weights, fit.hessian
    weights[present, 0] += np.log(tilts[present])
    # Only differences between classes matter, so the middle class of each term gets nothing.
    weights[present] -= np.quantile(weights[present], 0.5, axis=0, method="lower")
    weights[~present] = weights[present.argmax()]
    weights[~present, 0] += _ABSENT
    return fit._replace(weights=weights, hessian=hessian)
