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
    return bool(ours.weights @ gains > Z_95 * np.sqrt(ours.variances @ (gains - mean) ** 2))


def _score(scores: ClassScores | Errors, by_auc: bool) -> tuple[str, Rate | None]:
    if isinstance(scores, Errors):
        return "R2", Rate(r2, r2, r2) if isinstance(r2 := scores.r2, float) else r2
    if by_auc and np.count_nonzero(scores.class_totals) == 2:
        return "AUC", _auc(scores, int(np.flatnonzero(scores.class_totals)[0]))
    return "accuracy", scores.accuracy


def _by_guessing(scores: ClassScores | Errors, measure: str) -> float:
    if isinstance(scores, Errors):
        return 0.0
    return 0.5 if measure == "AUC" else float(scores.class_shares.max())


def _auc(scores: ClassScores, label: int) -> Rate | None:
    """With the interval of DeLong, DeLong and Clarke-Pearson (1988), on Kish's effective rows."""
    if (roc := scores.roc(label)) is None:
        return None
    false, true, share = roc.false_positive_rate, roc.true_positive_rate, scores.class_shares[label]
    inside = np.diff(true) @ (1 - (false[1:] + false[:-1]) / 2 - roc.auc) ** 2
    outside = np.diff(false) @ ((true[1:] + true[:-1]) / 2 - roc.auc) ** 2
    variance = (inside / share + outside / (1 - share)) * scores.variance / scores.total**2
    reach = Z_95 * float(variance) ** 0.5
    return Rate(roc.auc, roc.auc - reach, roc.auc + reach)
