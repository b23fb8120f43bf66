"""A population that could have given the noisy counts: latent classes with independent columns.

Its counts are positive, agree with each other and have low rank, which removes most of the noise.
It is the mode of a posterior, in which every parameter has a standard normal prior.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import logsumexp, ndtri, softmax

from skswarm.pooling.counts import Counts
from skswarm.pooling.plan import PlannedColumn

# These were tried on the four tables of benchmarks/pooling.py, whose AUC hardly depends on them.
_N_LATENT, _N_STEPS, _STEP = 24, 400, 0.15
# How far a bin's log-odds vary with the latent class, with the outcome, and with both.
_BY_LATENT, _BY_OUTCOME, _BY_BOTH = 1.0, 0.5, 0.25
# Over ordered bins they mostly follow a line or a curve, and this much is each bin's own.
_ROUGHNESS = 0.3
# Pairs that share a column share their sampling errors, so each counts for less.
_PAIR_OVERLAP = 2.0
# A bin of missing or unlisted values is taken as empty, unless it has so many standard errors.
_LEAST_ERRORS, _LOG_OF_EMPTY = 3.0, -60.0


@dataclass(frozen=True)
class Population:
    shares: np.ndarray  # [outcome, latent class], which add up to 1
    chances: np.ndarray  # [outcome, latent class, bin], which add up to 1 in each column
    column_of: np.ndarray  # [bin]

    def draw(self, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """``[column, row]``: the bins of rows that come from each outcome equally often.

        They are drawn at even steps, so that little in their counts is luck.
        """
        ends = (self.shares / self.shares.sum(axis=1, keepdims=True)).cumsum()
        sources = ends.searchsorted((np.arange(n_rows) + rng.random()) / n_rows * ends[-1])
        sizes, firsts = np.bincount(sources)[sources], sources.searchsorted(sources)
        chances, bins = self.chances.reshape(len(ends), -1), []
        for column in range(self.column_of[-1] + 1):
            own = np.flatnonzero(self.column_of == column)
            below = chances[:, own].cumsum(axis=1)[sources]
            shuffled = np.lexsort((rng.random(n_rows), sources)) - firsts
            places = (shuffled + rng.random(n_rows)) / sizes * below[:, -1]
            bins.append(own[(below < places[:, None]).sum(axis=1)])
        return np.array(bins)

    def weights(self, bins: np.ndarray) -> np.ndarray:
        """``[outcome, row]``: the share of the population that each drawn row stands for."""
        logs = np.log(self.chances.clip(min=1e-300)).transpose(2, 0, 1)
        joint = logsumexp(sum(logs[own] for own in bins) + np.log(self.shares), axis=2).T
        totals = self.shares.sum(axis=1, keepdims=True)
        weights = softmax(joint - np.log(totals), axis=0)
        return weights * totals / weights.sum(axis=1, keepdims=True)


class _Parameters(NamedTuple):
    bins: np.ndarray  # [bin]
    by_latent: np.ndarray  # [latent class, bin]
    by_outcome: np.ndarray  # [outcome, bin]
    by_both: np.ndarray  # [outcome, latent class, bin]
    sizes: np.ndarray  # [latent class]
    sizes_by_outcome: np.ndarray  # [outcome, latent class]


def fit_population(counts: Counts, seed: int) -> Population:
    """By Adam (Kingma and Ba 2015), as the parameters' curvatures differ too much for L-BFGS."""
    posterior = Posterior(counts)
    point = np.zeros(posterior.size)
    first = posterior.split(point).by_latent
    first += 0.3 * np.random.default_rng(seed).standard_normal(first.shape)
    mean, square = np.zeros((2, len(point)))
    for step in range(1, _N_STEPS + 1):
        gradient = posterior.cost(point)[1]
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        size = _STEP * min(1, 2 * (1 - step / _N_STEPS)) * math.sqrt(1 - 0.99**step)
        point -= size / (1 - 0.9**step) * mean / (np.sqrt(square) + 1e-8)
    return posterior.population(point)


class Posterior:
    """Each count is off by its noise and by sampling, and both are taken as normal."""

    def __init__(self, counts: Counts) -> None:
        self._counts, columns = counts, counts.plan.columns
        self._starts = np.flatnonzero(np.diff(counts.column_of, prepend=-1))
        n_outcomes, n_bins = counts.singles.shape
        both = n_outcomes, _N_LATENT
        self._shapes = [(n_bins,), (_N_LATENT, n_bins), (n_outcomes, n_bins), (*both, n_bins)]
        self._shapes += [(_N_LATENT,), both]
        *self._ends, self.size = np.cumsum(list(map(math.prod, self._shapes)))

        totals, error = counts.singles.sum(axis=0), counts.noise.single * math.sqrt(n_outcomes)
        is_foreseen = np.concatenate([np.arange(c.n_bins) < c.n_levels for c in columns])
        is_used = is_foreseen | (totals > _LEAST_ERRORS * error)
        shares = np.where(is_used, totals.clip(min=0) + (error + 1) / 2, math.exp(_LOG_OF_EMPTY))
        shares /= self._column_sums(shares)
        self._log_shares, own = np.log(shares), np.split(shares, self._starts[1:])
        self._smoothing = block_diag(*map(_smoothing, columns, own))

        self._totals = counts.outcome_totals[:, None]
        in_pairs = _PAIR_OVERLAP * np.outer(*[shares @ counts.joins] * 2) * self._totals[..., None]
        self._single_precision = 1 / (counts.noise.single**2 + self._totals * shares)
        self._pair_precision = counts.is_counted / (counts.noise.pair**2 + in_pairs)

    def split(self, point: np.ndarray) -> _Parameters:
        return _Parameters(*map(np.reshape, np.split(point, self._ends), self._shapes))

    def population(self, point: np.ndarray) -> Population:
        own, column_of = self.split(point), self._counts.column_of
        effects = _BY_LATENT * own.by_latent + _BY_OUTCOME * own.by_outcome[:, None]
        logits = self._log_shares + own.bins + (effects + _BY_BOTH * own.by_both) @ self._smoothing
        odds = np.exp(logits - np.maximum.reduceat(logits, self._starts, axis=2)[..., column_of])
        shares = softmax(own.sizes + own.sizes_by_outcome, axis=1) * self._totals
        return Population(shares / shares.sum(), odds / self._column_sums(odds), column_of)

    def cost(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """In nats, with its gradient."""
        counts, population = self._counts, self.population(point)
        rows, chances = population.shares * self._totals.sum(), population.chances
        joined = chances @ counts.joins
        single_errors = np.einsum("ck,ckb->cb", rows, chances) - counts.singles
        pair_errors = (joined * rows[..., None]).swapaxes(1, 2) @ joined - counts.pairs
        singles, pairs = single_errors * self._single_precision, pair_errors * self._pair_precision
        cost = np.vdot(singles, single_errors) + np.vdot(pairs, pair_errors) / 2 + point @ point

        by_joined = joined @ pairs
        by_rows = rows * ((chances * singles[:, None]).sum(2) + (by_joined * joined).sum(2) / 2)
        by_sizes = by_rows - rows * by_rows.sum(axis=1, keepdims=True) / self._totals
        by_odds = rows[..., None] * (singles[:, None] + by_joined @ counts.joins.T) * chances
        by_logits = by_odds - chances * self._column_sums(by_odds)
        by_effects = by_logits @ self._smoothing.T
        gradient = _Parameters(
            by_logits.sum(axis=(0, 1)),
            _BY_LATENT * by_effects.sum(axis=0),
            _BY_OUTCOME * by_effects.sum(axis=1),
            _BY_BOTH * by_effects,
            by_sizes.sum(axis=0),
            by_sizes,
        )
        return float(cost / 2), np.concatenate(gradient, axis=None) + point

    def _column_sums(self, by_bin: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_bin, self._starts, axis=-1)[..., self._counts.column_of]


def _smoothing(column: PlannedColumn, shares: np.ndarray) -> np.ndarray:
    """The factor of a covariance between bins, under which neighbours in an order move alike."""
    covariance, n = np.eye(column.n_bins), column.n_levels
    if column.kind != "nominal" and n > 2:
        own = shares[:n] / shares[:n].sum()
        scores = ndtri(own.cumsum() - own / 2)
        curve = np.exp(-((scores[:, None] - scores) ** 2) / 2)
        covariance[:n, :n] = np.outer(scores, scores) + curve + _ROUGHNESS**2 * np.eye(n)
    return np.linalg.cholesky(covariance).T
