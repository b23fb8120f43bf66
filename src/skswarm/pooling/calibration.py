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
# Real columns go together more than synthetic ones, also within a pair's bins, where nothing is
# counted. On the four tables of benchmarks/pooling.py, that adds this share to a score's variance,
# and the priors hide about this much more or less.
_UNCOUNTED_VARIANCE, _HIDDEN_VARIANCE = 0.05, 0.25


def calibrated(
    card: Any, rows: SyntheticRows, search: Callable[[SyntheticRows], Any], seed: int
) -> tuple[SyntheticRows, SyntheticRows]:
    """The rows with the card's opinion of each, stretched or shrunk to what new rows will show;
    and the same with opinions that differ as widely as on real rows.

    The counts tell the covariance between a sum of terms and the outcome. Part of it is luck, and
    Efron's (2004) covariance penalty measures that: a card for counts with fresh noise added
    follows that noise about as far as this card followed its own.
    """
    scores = _scores(card, rows)
    if not card.n_conditions:
        return (_told(rows, 0 * scores),) * 2
    rng, luck = np.random.default_rng([seed, 1]), 0.0
    for _ in range(_N_REPEATS):
        again = SyntheticRows.of(rows.counted_again(rng), seed)
        other = search(again)
        there, here = (_counted(r, _scores(other, r) - _scores(card, r)) for r in (again, rows))
        luck += (there - here) / _N_REPEATS
    real = _counted(rows, scores) - max(0.0, luck)
    on_real_rows = scores * _spread_ratio(rows, scores) if len(card.columns) > 1 else scores

    def excess(stretch: float) -> float:
        return _covariance(_told(rows, stretch * on_real_rows), on_real_rows) - real

    if excess(0) >= 0 or excess(_MOST_STRETCH) <= 0:
        stretch = (excess(0) < 0) * _MOST_STRETCH
    else:
        stretch = brentq(excess, 0, _MOST_STRETCH, xtol=1e-3)
    return _told(rows, stretch * scores), _told(rows, stretch * on_real_rows)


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


def _spread_ratio(rows: SyntheticRows, scores: np.ndarray) -> float:
    """The scores' standard deviation on real rows, over that on these, as the pairs tell it."""
    counts, joined = rows.counts, rows.one_hot @ rows.counts.joins
    shares, by_bin = rows.weights @ rows.one_hot, rows.by_bin(scores)
    by_bin -= np.array([np.bincount(counts.column_of, own * shares) for own in by_bin])[
        :, counts.column_of
    ]
    means = (by_bin * shares) @ counts.joins / (shares @ counts.joins).clip(min=1e-12)
    products = means.T @ means * counts.is_counted / max(1e-300, (scores**2 @ rows.weights).sum())
    beyond = counts.pairs.sum(axis=0) / counts.n_rows - joined.T * rows.weights @ joined
    noise = 2 * len(scores) * (products**2).sum() * (counts.noise.pair / counts.n_rows) ** 2
    trust = _HIDDEN_VARIANCE**2 / (_HIDDEN_VARIANCE**2 + noise)
    return float(
        np.clip(1 + _UNCOUNTED_VARIANCE + trust * np.vdot(products, beyond), 0.5, 2) ** 0.5
    )
