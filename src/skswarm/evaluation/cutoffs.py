"""Deciding between two classes at a chosen probability, or for a chosen share of the rows."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from skswarm.core.data.cuts import shortest_number
from skswarm.core.data.table import Table
from skswarm.evaluation.measures import ClassScores, Histogram
from skswarm.evaluation.sample import Sample
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.class_rules import ClassRules
from skswarm.rules.model.consequents import ClassConsequent
from skswarm.rules.model.hierarchical_rules import HierarchicalRules
from skswarm.rules.model.odds import Cutoff
from skswarm.rules.model.policies import Rule
from skswarm.rules.model.rule_set import RuleSet
from skswarm.rules.model.scorecard import ClassScorecard

# A chance that is the cut-off by hand must reach it in doubles too.
_SLACK = 1 - 1e-10


@dataclass(frozen=True)
class Decision:
    """The positive class, if any. It is predicted from a ``probability``, or for at most a
    ``share`` of the rows that were learned from, or else where the model itself says."""

    label: Any = None
    probability: float | None = None
    share: float | None = None

    def __post_init__(self) -> None:
        if self.probability is not None and self.share is not None:
            raise ValueError("Give a cut-off by its probability or by its share, not both.")
        for name in ("probability", "share"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < 1):
                raise ValueError(f"{name} must be above 0 and below 1, not {value!r}.")

    @property
    def has_cutoff(self) -> bool:
        return self.probability is not None or self.share is not None

    def applied(self, model: Any, rows: Any) -> Any:
        """A rule model or a fitted classifier that decides so.

        ``rows`` is the sample whose share counts, or a function that scores a model on them.
        """
        if not self.has_cutoff:
            return model
        is_rules = isinstance(model, RuleModel)
        if is_rules and (reason := obstacle(model)):
            raise ValueError(reason)
        labels = (model.classes if is_rules else model.classes_).tolist()
        if len(labels) != 2:  # A baseline, on a fold that lacks a class.
            return model
        position = labels.index(self.label)
        if (probability := self.probability) is None:
            scores = ClassScores.of(model, rows) if isinstance(rows, Sample) else rows(model)
            own = rows.classes.tolist().index(self.label) if isinstance(rows, Sample) else position
            probability = share_cutoff(scores.histograms[own], self.share or 0)
        if not is_rules:
            return _CutClassifier(model, position, probability)
        # All that a profile says still holds, but for the predictions.
        profile = model.profile and replace(model.profile, predictions=None)
        return cut_rules(model, position, probability).with_profile(profile)


AS_LEARNED = Decision()


def obstacle(rules: Any) -> str | None:
    """Why a rule model takes no cut-off."""
    if not isinstance(rules, ClassRules | ClassScorecard) or len(rules.classes) != 2:
        return "A cut-off needs a model of two classes."
    if isinstance(rules, RuleSet | HierarchicalRules):
        return (
            f"{rules.policy.name} takes no cut-off, as its rules' classes settle which of them "
            "decides a row. Use costs, or a list."
        )
    if isinstance(rules, ClassScorecard) and rules.odds.label is None:
        return "A cut-off needs a card with one total."
    return None


def reaching(probabilities: Any, cutoff: float) -> Any:
    return probabilities >= cutoff * _SLACK


def share_cutoff(histogram: Histogram, share: float) -> float:
    """A short probability that at most this share of the rows reach. Ties stay together."""
    levels, weights = histogram.scores[::-1], histogram.sums[1, ::-1]
    n_above = min(int((weights.cumsum() * _SLACK <= share * weights.sum()).sum()), len(levels) - 1)
    low, high = levels[n_above], levels[n_above - 1] if n_above else 1.0
    if not low < high:
        return math.inf
    margin = (high - low) / 4
    return float(shortest_number(np.array([low + margin]), np.array([high - margin]))[0])


def cut_rules(rules: Any, position: int, probability: float) -> Any:
    """The same probabilities, with the class at this position predicted from one of them on."""
    if isinstance(rules, ClassScorecard):
        cutoff = _card_cutoff(rules, position, probability)
        return ClassScorecard(rules.rules, rules.classes, rules.odds, cutoff, target=rules.target)

    def decided(rule: Rule[ClassConsequent]) -> Rule[ClassConsequent]:
        then = rule.consequent
        said = position if reaching(then.probabilities[position], probability) else 1 - position
        return replace(rule, consequent=ClassConsequent(then.probabilities, then.counts, said))

    return rules.with_rules(list(map(decided, rules)))


def _card_cutoff(card: ClassScorecard, position: int, probability: float) -> Cutoff:
    """A short total, on the side that predicts the class for fewer rows."""
    odds, probability = card.odds, min(probability, 1 - 2**-53)
    sign = 1 if position == odds.label else -1
    exact = odds.even + sign * odds.points_to_double * math.log2(probability / (1 - probability))
    said = [rule.consequent for rule in card]
    is_whole = not any(then.slope or then.points[0] % 1 for then in said)
    # With slopes, the last decimal moves the odds by under 0.1%.
    scale = 1 if is_whole else 10 ** max(0, 3 - math.floor(math.log10(odds.points_to_double)))
    steps = round(exact * scale, 7)
    return Cutoff((math.ceil(steps) if sign > 0 else math.floor(steps)) / scale, sign > 0)


@dataclass(frozen=True)
class _CutClassifier:
    model: Any
    position: int
    probability: float

    @property
    def classes_(self) -> np.ndarray:
        return self.model.classes_

    def predict_proba(self, X: Table) -> np.ndarray:
        return self.model.predict_proba(X)

    def predict(self, X: Table) -> np.ndarray:
        is_said = reaching(self.predict_proba(X)[:, self.position], self.probability)
        return self.classes_[np.where(is_said, self.position, 1 - self.position)]
