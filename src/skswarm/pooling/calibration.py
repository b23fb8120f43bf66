"""A card's probabilities without the luck that its search followed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from skswarm.pooling.synthetic import SyntheticRows

_N_REPEATS = 4
# The priors shrink a card, but hardly to less than half. Past that, the counts' noise speaks.
_MOST_STRETCH = 2.0
_SCALING_STEPS = 30


def calibrated(
    card: Any, rows: SyntheticRows, search: Callable[[SyntheticRows], Any], seed: int
) -> SyntheticRows:
    """The rows with the card's opinion of each, stretched or shrunk to what new rows will show.

    The counts tell the covariance between a sum of terms and the outcome. Part of it is luck, and
    Efron's (2004) covariance penalty measures that: a card for counts with fresh noise added
    follows that noise about as far as this card followed its own.
    """
    scores = _scores(card, rows)
    if not card.n_conditions:
        return _told(rows, 0 * scores)
    rng, luck = np.random.default_rng([seed, 1]), 0.0
    for _ in range(_N_REPEATS):
        again = SyntheticRows.of(rows.counted_again(rng), seed)
        other = search(again)
        there, here = (_counted(r, _scores(other, r) - _scores(card, r)) for r in (again, rows))
        luck += (there - here) / _N_REPEATS
    real = _counted(rows, scores) - max(0.0, luck)

    def excess(stretch: float) -> float:
        return _covariance(_told(rows, stretch * scores), scores) - real

    if excess(0) >= 0 or excess(_MOST_STRETCH) <= 0:
        return _told(rows, (excess(0) < 0) * _MOST_STRETCH * scores)
    return _told(rows, brentq(excess, 0, _MOST_STRETCH, xtol=1e-3) * scores)


def _scores(card: Any, rows: SyntheticRows) -> np.ndarray:
    """``[outcome, row]``: centred log-odds, or the prediction as a share of the range."""
    target = rows.counts.plan.target
    if target.classes:
        places = list(map(card.classes.tolist().index, target.labels.tolist()))
        scores = np.log(card.predict_proba(rows.table).T[places].clip(min=1e-300))
        scores -= scores.mean(axis=0)
    else:
        scores = np.outer([-1, 1], target.shares_of(card.predict(rows.table)))
    return scores - (scores @ rows.weights)[:, None]


def _told(rows: SyntheticRows, scores: np.ndarray) -> SyntheticRows:
    """The same rows at the same rates, with outcomes that follow these scores."""
    rates = rows.rates
    if not rows.counts.plan.target.classes:
        return replace(rows, outcomes=rates + scores)
    outcomes = softmax(scores + np.log(rates), axis=0).clip(min=1e-12)
    for _ in range(_SCALING_STEPS):
        outcomes *= rates / (outcomes @ rows.weights)[:, None]
        outcomes /= outcomes.sum(axis=0)
    return replace(rows, outcomes=outcomes)


def _covariance(rows: SyntheticRows, scores: np.ndarray) -> float:
    return float(((rows.outcomes - rows.rates) * scores).sum(axis=0) @ rows.weights)


def _counted(rows: SyntheticRows, scores: np.ndarray) -> float:
    """The covariance as the counts have it, before the population's priors shrink them.

    The scores are taken as a sum over bins, and each bin adds what its count has beyond the rows'.
    """
    counts, by_bin = rows.counts, rows.by_bin(scores)
    beyond = counts.margins / counts.n_rows - rows.outcomes * rows.weights @ rows.one_hot
    return _covariance(rows, scores) + float(np.vdot(by_bin, beyond - rows.rates * beyond.sum(0)))
