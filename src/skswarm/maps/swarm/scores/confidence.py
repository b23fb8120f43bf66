"""How likely a row's cluster is right: its posterior under a mixture fitted to the clusters.

As in mixture discriminant analysis (Hastie and Tibshirani 1996), each cluster is one or more
Gaussians of one shape. Here they differ in size and have rates for categories, and the last steps
of EM ignore the labels: a partition cuts the tails off groups that overlap, and hides that they do.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from skswarm.maps.fitted_map import OUTLIER, members_of
from skswarm.maps.items import Items
from skswarm.maps.neighbours import nearest_others
from skswarm.maps.swarm.scores.features import Features, Points

_MOST_AXES = 16
_N_SAMPLED, _LEAST_SAMPLED = 2000, 10  # in all, and of each cluster
_PIECES, _LEAST_PIECE, _MOST_PIECES = (4, 16), 8, 256
_LABELLED_STEPS, _FREE_STEPS = 4, 12
_FEW_MOVED = 0.03
_RIDGE = 1e-4  # of the variance along each axis
_PRIOR_ROWS = 5  # that draw a Gaussian's size towards the common one
# A category that a cluster lacks by construction would stay impossible in it through all of EM.
_DOUBT_AT_START = 0.1
# Where the mixture prefers another cluster, it is at times the one that is wrong, as on generated
# groups with heavy tails. So much of its preference goes back to the row's own cluster.
_MAP_SAY = 1 / 6
_BLOCK_CELLS = 2**20


class Gaussians(NamedTuple):
    """Round ones, in coordinates that ``whitening`` leads to."""

    whitening: np.ndarray  # [axis, axis]
    means: np.ndarray  # [Gaussian, axis]
    variances: np.ndarray  # [Gaussian]
    rates: np.ndarray  # [Gaussian, level]
    shares: np.ndarray  # [Gaussian]
    clusters: np.ndarray  # [Gaussian], ascending

    def log_densities(self, points: Points) -> np.ndarray:
        """``[point, Gaussian]``, each times its share."""
        squares = cdist(points.coordinates @ self.whitening, self.means, "sqeuclidean")
        heights = np.log(self.shares) - len(self.whitening) / 2 * np.log(self.variances)
        return heights - squares / (2 * self.variances) + points.held @ np.log(self.rates).T

    def posterior(self, points: Points, labels: np.ndarray) -> np.ndarray:
        clusters, starts = np.unique(self.clusters, return_index=True)
        shares = np.add.reduceat(_normalised(self.log_densities(points))[0], starts, axis=1)
        own = (shares * (labels[:, None] == clusters)).sum(axis=1)
        return (own + _MAP_SAY * (shares.max(axis=1) - own)).clip(0, 1)


@dataclass(frozen=True, eq=False)
class Confidence:
    features: Features
    gaussians: Gaussians

    @staticmethod
    def of(
        items: Items, sources: np.ndarray, labels: np.ndarray, counts: np.ndarray
    ) -> "Confidence | None":
        """An item stands for ``counts`` rows. None if there is no rival cluster."""
        if (n_clusters := len(np.unique(labels[labels != OUTLIER]))) < 2:
            return None
        rng = np.random.default_rng(0)  # The same clusters give the same figures.
        sample, weights = _sample(labels, counts, rng)
        n_axes = min(max(len(sample) // _LEAST_PIECE, n_clusters - 1), _MOST_AXES)
        features = Features.of(items, rng.permutation(sample), sources, n_axes)
        points, labels = features.points(items, sample, items), labels[sample]
        best, least = _fitted(points, labels, weights, 1, rng)

        # Bent clusters need more Gaussians: one each sees an overlap that neighbours do not.
        asked = rng.permutation(len(sample))[:256]
        near = nearest_others(items.take(sample), _LEAST_SAMPLED, asked=asked).indices
        crossing = (labels[near] != labels[asked, None]).mean()
        for n_pieces in _PIECES if features.axes.size else ():
            doubt = 1 - best.posterior(points, labels).mean()
            if doubt <= crossing + 0.002 or n_pieces * n_clusters > _MOST_PIECES:
                break
            gaussians, bic = _fitted(points, labels, weights, n_pieces, rng)
            if bic < least:
                best, least = gaussians, bic
        return Confidence(features, best)

    def probabilities(self, rows: Items, items: Items, labels: np.ndarray) -> np.ndarray:
        """That each row belongs to the cluster that it was given; 0 for an outlier."""
        found, inside = np.zeros(rows.n_items), np.flatnonzero(labels != OUTLIER)
        width = max(*self.gaussians.rates.shape, len(self.features.variables), 64)
        for block in gen_batches(len(inside), _BLOCK_CELLS // width + 1) if len(inside) else ():
            points = self.features.points(rows, inside[block], items)
            found[inside[block]] = self.gaussians.posterior(points, labels[inside[block]])
        return found


def _sample(
    labels: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Some items of each cluster, and their weights in rows, which keep the clusters' shares."""
    drawn, weights = [], []
    for members in filter(len, members_of(labels - OUTLIER)[1:]):
        size = max(_LEAST_SAMPLED, len(members) * _N_SAMPLED // len(labels))
        drawn.append(own := rng.permutation(members)[:size])
        weights.append(counts[own] * counts[members].sum() / counts[own].sum())
    joined = np.concatenate(weights)
    return np.concatenate(drawn), joined * min(1, _N_SAMPLED / joined.sum())


def _fitted(
    points: Points, labels: np.ndarray, weights: np.ndarray, n_pieces: int, rng: np.random.Generator
) -> tuple[Gaussians, float]:
    """A mixture with up to ``n_pieces`` for each cluster, and its BIC."""
    places, groups = points.coordinates, filter(len, members_of(labels))
    seeds = np.concatenate([own[_spread_out(places[own], n_pieces, rng)] for own in groups])
    barred = np.where(labels[:, None] == labels[seeds], 0, -np.inf)
    shares = _normalised(barred - 1e3 * cdist(places, places[seeds]))[0]
    n_labelled = _LABELLED_STEPS * (n_pieces > 1)
    for step in range(n_labelled + _FREE_STEPS):
        doubt = _DOUBT_AT_START * (step == n_labelled)
        tried = _maximised(points, shares * weights[:, None], labels[seeds], doubt)
        densities = tried.log_densities(points)
        shares, totals = _normalised(densities + barred if step < n_labelled else densities)
        if step > n_labelled and _has_strayed(shares, barred == 0, weights):
            break
        gaussians, likelihoods = tried, totals
    likelihood = weights @ (likelihoods + np.linalg.slogdet(gaussians.whitening)[1])
    n_parameters = gaussians.means.size + gaussians.rates.size + 2 * len(seeds)
    return gaussians, n_parameters * np.log(weights.sum()) - 2 * likelihood


def _has_strayed(shares: np.ndarray, is_own: np.ndarray, weights: np.ndarray) -> bool:
    """Whether EM is off to other groups, such as a core and its tails: it moves more rows from
    their clusters than it doubts.
    """
    is_moved = ~is_own[np.arange(len(shares)), shares.argmax(axis=1)]
    doubt = np.average(1 - shares.max(axis=1), weights=weights)
    return bool(np.average(is_moved, weights=weights) > max(doubt, _FEW_MOVED))


def _spread_out(points: np.ndarray, n_pieces: int, rng: np.random.Generator) -> list[int]:
    """Each is the farthest from those before it."""
    chosen, apart = [int(rng.integers(len(points)))], np.full(len(points), np.inf)
    while len(chosen) < min(n_pieces, len(points) // _LEAST_PIECE):
        apart = np.minimum(apart, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(apart.argmax()))
    return chosen


def _maximised(points: Points, shares: np.ndarray, clusters: np.ndarray, doubt: float) -> Gaussians:
    """Prior rows vary as the whole table does, so that a few rows give no false certainty."""
    places, held, owners = points
    sizes, weights, n_axes = shares.sum(axis=0) + 1e-9, shares.sum(axis=1), places.shape[1]
    means = shares.T @ places / sizes[:, None]
    scatter = (places.T * weights) @ places - (means.T * sizes) @ means
    covariance = (scatter + np.eye(n_axes)) / (sizes.sum() + 1) + _RIDGE * np.eye(n_axes)
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
    means = means @ whitening
    squares = (shares * cdist(places @ whitening, means, "sqeuclidean")).sum(axis=0)
    variances = (squares / max(n_axes, 1) + _PRIOR_ROWS) / (sizes + _PRIOR_ROWS)
    seen = shares.T @ held + np.outer(1 + doubt * sizes, weights @ held / weights.sum())
    _, starts, n_levels = np.unique(owners, return_index=True, return_counts=True)
    rates = seen / np.add.reduceat(seen, starts, axis=1).repeat(n_levels, axis=1)
    return Gaussians(whitening, means, variances, rates, sizes / sizes.sum(), clusters)


def _normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row as shares of its sum, and the logarithm of that sum."""
    most = logs.max(axis=1, keepdims=True)
    shares = np.exp(logs - most)
    totals = shares.sum(axis=1, keepdims=True)
    return shares / totals, (most + np.log(totals)).ravel()
