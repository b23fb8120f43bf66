"""Giving a fitted model another cut-off."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skswarm.core.messages import suggestion
from skswarm.evaluation.choice import OWN
from skswarm.evaluation.cutoffs import Decision, obstacle
from skswarm.report.validation.inputs import Given, model_table
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.path import restate_others


def with_cutoff(
    model: Any,
    X: Any = None,
    *,
    probability: float | None = None,
    share: float | None = None,
    pos_label: Any = None,
    sample_weight: Any = None,
) -> Any:
    """A copy of a model of two classes that decides at another cut-off.

    Its probabilities are as they were. It prints, saves and exports with the new decisions.

    Parameters
    ----------
    model : fitted rule learner, list, tree, fuzzy set or scorecard
    X : array or frame, optional
        The rows on which a ``share`` is set: as a rule, the training rows.
    probability : float, optional
        Predict the positive class where its probability is at least this. If a miss costs as much
        as ``k`` false alarms, ``1 / (1 + k)`` costs least.
    share : float, optional
        Predict it for at most this share of ``X``. Rows of one probability stay together.
    pos_label : optional
        The positive class. The default is the learner's ``pos_label``, or else the rarer class.
    sample_weight : array or str, optional

    Examples
    --------
    >>> from skswarm.rules import RuleList
    >>> X, y = [[1]] * 8 + [[9]] * 4, ["good"] * 11 + ["bad"]
    >>> rules = RuleList.parse("if x0 > 5 then good else good", X, y)
    >>> with_cutoff(rules, probability=0.1).predict([[1], [9]]).tolist()
    ['good', 'bad']
    """
    if not isinstance(model, RuleModel):
        check_is_fitted(model)
    if reason := obstacle(rules := OWN.of(model)):
        raise ValueError(reason)
    decision = Decision(positive_label(model, pos_label, None), probability, share)
    if not decision.has_cutoff or (share is not None and X is None):
        raise ValueError("Give a probability, or a share and the rows X that it is of.")
    rows: Any = None
    if share is not None:  # Only the probabilities count, so any labels will do.
        labels = np.repeat(rules.classes[:1], len(model_table(model, X)))
        rows = Given(sample_weight=sample_weight).sample(model, X, labels)
    if rules is model:
        return decision.applied(rules, rows)
    cut = copy(model)
    cut.rules_ = decision.applied(rules, rows)
    restate_others(cut, lambda other: decision.applied(other, rows))
    if hasattr(cut, "fidelity_") and cut.rules_ != rules:
        cut.fidelity_ = None
    cut._decided = cut.rules_, decision
    return cut


def decision_of(model: Any) -> Decision | None:
    """The cut-off that a learner was given, unless it has been fitted since."""
    rules, decision = getattr(model, "_decided", (None, None))
    return decision if rules is OWN.of(model) else None


def positive_label(model: Any, chosen: Any, totals: np.ndarray | None) -> Any:
    """The chosen class or, of two, the rarer: as the model tells it, or else by the ``totals``."""
    rules = OWN.of(model)
    labels = (rules.classes_ if hasattr(rules, "classes_") else rules.classes).tolist()
    if chosen is None and (decision := decision_of(model)) is not None:
        chosen = decision.label
    if chosen is None and model is not rules:
        chosen = getattr(model, "pos_label", None)
    if chosen is not None:
        if chosen not in labels:
            raise ValueError(f"pos_label={chosen!r} is not a class. {suggestion(chosen, labels)}")
        return labels[labels.index(chosen)]
    if len(labels) != 2:
        return None
    if (position := getattr(rules, "rarer_class", None)) is not None:
        return labels[position]
    if (odds := getattr(rules, "odds", None)) is not None and odds.label is not None:
        # A card's points count for the risk, except on the credit scale.
        is_credit_scale = (odds.base_score, odds.base_odds) != (0, 1)
        return labels[1 - odds.label if is_credit_scale else odds.label]
    if totals is None:
        raise ValueError("These rules were not counted, so name the positive class: pos_label.")
    return labels[int(totals[1] <= totals[0])]
