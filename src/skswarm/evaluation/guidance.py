"""Whether a plain model is clearly ahead of ours, which speaks for our other form."""

from typing import NamedTuple

import numpy as np

from skswarm.evaluation.measures import Z_95, ClassScores, Rate
from skswarm.evaluation.residuals import Errors, Residuals

# A smaller lead is no reason to change the form, however sure it is.
_LEAST_LEAD = {"AUC": 0.02, "accuracy": 0.02, "R2": 0.03}
_FEWEST_ROWS = 50


class Lead(NamedTuple):
    measure: str
    theirs: float
    ours: float


def clear_lead(
    theirs: ClassScores | Errors, ours: ClassScores | Errors, by_auc: bool
) -> Lead | None:
    """Their lead, if it is large, and our score is below their 95% interval.

    Two models that are judged on the same rows err together, so that the interval of one is about
    that of their difference. Where single rows are known, their errors are paired instead.
    With ``by_auc``, two classes are judged by their ranking.
    """
    (measure, found), (_, own) = _score(theirs, by_auc), _score(ours, by_auc)
    if found is None or own is None or ours.n_rows < _FEWEST_ROWS:
        return None
    # To beat a model that does worse than guessing is no sign that there is anything to find.
    bar = max(own.value, _by_guessing(ours, measure))
    is_sure = found.low > bar
    if isinstance(theirs, Residuals) and isinstance(ours, Residuals):
        is_sure = found.low > 0 and _errs_less(theirs, ours)
    is_clear = is_sure and found.value - bar >= _LEAST_LEAD[measure]
    return Lead(measure, found.value, own.value) if is_clear else None


def _errs_less(theirs: Residuals, ours: Residuals) -> bool:
    """By absolute errors, as a few rows that both miss would decide a test of squares."""
    gains = abs(ours.errors) - abs(theirs.errors)
    mean = np.average(gains, weights=ours.weights)
    variance = ours.variances @ (gains - mean) ** 2 * ours.group_effect(gains - mean)
    return bool(ours.weights @ gains > Z_95 * np.sqrt(variance))


def _score(scores: ClassScores | Errors, by_auc: bool) -> tuple[str, Rate | None]:
    if isinstance(scores, Errors):
        return "R2", Rate(r2, r2, r2) if isinstance(r2 := scores.r2, float) else r2
    if by_auc and np.count_nonzero(scores.class_totals) == 2:
        return "AUC", scores.auc(int(np.flatnonzero(scores.class_totals)[0]))
    return "accuracy", scores.accuracy


def _by_guessing(scores: ClassScores | Errors, measure: str) -> float:
    if isinstance(scores, Errors):
        return 0.0
    return 0.5 if measure == "AUC" else float(scores.class_shares.max())
