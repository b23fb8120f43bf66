"""How well a pooled model will do on new rows, from the synthetic ones alone."""

import math
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from skswarm.pooling.synthetic import SyntheticRows

_NORMAL_95 = 1.96
# Synthetic rows are not quite like real ones. On the four tables of benchmarks/pooling.py, that
# moved an estimate by about this much.
_SYNTHETIC_ERROR = 0.02


class PooledEstimate(NamedTuple):
    """``measure`` is "AUC", "accuracy" or "R²". The 95% interval allows for the noise."""

    measure: str
    value: float
    low: float
    high: float


def estimate(rules: Any, rows: SyntheticRows) -> PooledEstimate:
    """The outcomes of ``rows`` must be free of the luck that the rules were fitted to."""
    counts, target = rows.counts, rows.counts.plan.target
    n_rows = counts.n_rows * counts.reliability
    if not target.classes:
        errors = target.shares_of(rules.predict(rows.table)) - rows.outcomes[1]
        left = min(1.0, (errors**2 @ rows.weights + rows.spread**2) / counts.variance)
        of_variance = (1 - left) * counts.variance_error / counts.variance
        error = math.hypot(2 * math.sqrt((1 - left) / n_rows), of_variance)
        return _around("R²", 1 - left, error)
    table, y, weights = rows.labelled(1.0)
    if len(target.classes) > 2:
        right = float((rules.predict(table) == y) @ weights)
        return _around("accuracy", right, math.sqrt(max(0.0, right * (1 - right)) / n_rows))
    scores = rules.predict_proba(table)[:, 1]
    auc = float(roc_auc_score(y == rules.classes[1], scores, sample_weight=weights))
    # Hanley and McNeil (1982), with the rarer class as the positive one.
    few, many = np.sort(rows.rates.ravel()) * n_rows
    variance = (auc / (2 - auc) - auc**2) / many + (2 * auc**2 / (1 + auc) - auc**2) / few
    return _around("AUC", auc, math.sqrt(max(0.0, variance + auc * (1 - auc) / (few * many))))


def _around(measure: str, value: float, error: float) -> PooledEstimate:
    reach = _NORMAL_95 * math.hypot(error, _SYNTHETIC_ERROR)
    return PooledEstimate(
        measure, *map(float, (value, max(0, value - reach), min(1, value + reach)))
    )
