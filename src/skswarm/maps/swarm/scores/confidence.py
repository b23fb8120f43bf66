"""How likely a row's cluster is right: its posterior under a mixture fitted to the clusters.

As in mixture discriminant analysis (Hastie and Tibshirani 1996), each cluster is one or more
Gaussians of one shape. Here they differ in size, and the last steps of EM ignore the labels: a
partition cuts the tails off groups that overlap, and would hide that they do.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from skswarm.maps.fitted_map import OUTLIER, members_of
from skswarm.maps.items import COSINE, GOWER, Items, paired

_N_LANDMARKS, _MOST_AXES = 48, 16
_N_SAMPLED, _LEAST_SAMPLED = 2000, 10  # in all, and of each cluster
_PIECES, _LEAST_PIECE, _MOST_PIECES = (4, 16), 8, 256
_LABELLED_STEPS, _FREE_STEPS = 4, 8
_RIDGE = 1e-4  # of the variance along each axis
_PRIOR_ROWS = 5  # that draw a Gaussian's size towards the common one
# Where the mixture prefers another cluster, the mixture is often the one that is wrong, as on
# groups with heavy tails. So much of its preference goes back to the row's own cluster.
_MAP_SAY = 1 / 3
_BLOCK_CELLS = 2**20


class Gaussians(NamedTuple):
    """Round ones, in coordinates that ``whitening`` leads to."""

    whitening: np.ndarray  # [axis, axis]
    means: np.ndarray  # [Gaussian, axis]
    variances: np.ndarray  # [Gaussian]
    shares: np.ndarray  # [Gaussian]
    clusters: np.ndarray  # [Gaussian], ascending

    def log_densities(self, points: np.ndarray) -> np.ndarray:
        """``[point, Gaussian]``, each times its share."""
        squares = cdist(points @ self.whitening, self.means, "sqeuclidean")
        heights = np.log(self.shares) - len(self.whitening) / 2 * np.log(self.variances)
        return heights - squares / (2 * self.variances)

    def posterior(self, points: np.ndarray, labels: np.ndarray) -> np.ndarray:
        shares = _normalised(self.log_densities(points))[0]
        clusters, starts = np.unique(self.clusters, return_index=True)
        shares = np.add.reduceat(shares, starts, axis=1)
        own = (shares * (labels[:, None] == clusters)).sum(axis=1)
        return (own + _MAP_SAY * (shares.max(axis=1) - own)).clip(0, 1)


@dataclass(frozen=True, eq=False)
class Confidence:
    """Rows get coordinates from their dissimilarities to a few landmarks, so any metric will do."""

    landmarks: np.ndarray  # positions among the map's items
    extent: float
    centre: np.ndarray  # [landmark]
    axes: np.ndarray  # [landmark, axis]
    gaussians: Gaussians

    @staticmethod
    def of(items: Items, labels: np.ndarray, counts: np.ndarray) -> "Confidence | None":
        """An item stands for ``counts`` rows. None if there is no rival cluster."""
        if len(np.unique(labels[labels != OUTLIER])) < 2:
            return None
        rng = np.random.default_rng(0)  # The same clusters give the same figures.
        sample, weights = _sample(labels, counts, rng)
        landmarks = rng.permutation(sample)[:_N_LANDMARKS]
        extent = float(paired(items, landmarks[:, None], items, landmarks).max()) or 1.0
        products = _products(items, sample, items, landmarks, extent)
        centre = products.mean(axis=0)
        values, vectors = np.linalg.eigh(np.cov(products.T))
        n_axes = np.clip(len(sample) // _LEAST_PIECE, 1, _MOST_AXES)
        kept = np.flatnonzero(values >= 1e-10 * values[-1])[::-1][:n_axes]
        axes = vectors[:, kept] / np.sqrt(values[kept].clip(1e-20))
        gaussians = _mixture((products - centre) @ axes, labels[sample], weights, rng)
        return Confidence(landmarks, extent, centre, axes, gaussians)

    def probabilities(self, rows: Items, items: Items, labels: np.ndarray) -> np.ndarray:
        """That each row belongs to the cluster that it was given; 0 for an outlier."""
        found, inside = np.zeros(rows.n_items), np.flatnonzero(labels != OUTLIER)
        size = max(16, _BLOCK_CELLS // max(len(self.landmarks), len(self.gaussians.means)))
        for block in gen_batches(len(inside), size) if len(inside) else ():
            products = _products(rows, inside[block], items, self.landmarks, self.extent)
            points = (products - self.centre) @ self.axes
            found[inside[block]] = self.gaussians.posterior(points, labels[inside[block]])
        return found


def _sample(
    labels: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Some items of each cluster, and weights that keep the clusters' shares and average 1."""
    drawn, weights = [], []
    for members in filter(len, members_of(labels - OUTLIER)[1:]):
        size = max(_LEAST_SAMPLED, len(members) * _N_SAMPLED // len(labels))
        drawn.append(own := rng.permutation(members)[:size])
        weights.append(counts[own] * counts[members].sum() / counts[own].sum())
    joined = np.concatenate(weights)
    return np.concatenate(drawn), joined / joined.mean()


def _products(
    rows: Items, asked: np.ndarray, items: Items, landmarks: np.ndarray, extent: float
) -> np.ndarray:
    """``[row, landmark]``: centred squared distances, which are linear in Euclidean coordinates."""
    apart = (paired(rows, asked[:, None], items, landmarks) / extent).clip(max=1e6)
    squares = apart if items.kind in (COSINE, GOWER) else apart**2  # Those two are squares.
    return squares - squares.mean(axis=1, keepdims=True)


def _mixture(
    points: np.ndarray, labels: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> Gaussians:
    """A Gaussian for each cluster, or more where one sees an overlap that neighbours do not."""
    best, least = _fitted(points, labels, weights, 1, rng)
    asked = rng.permutation(len(points))[:256]
    count = min(_LEAST_SAMPLED, len(points) - 1)
    near = cdist(points[asked], points).argpartition(count, axis=1)[:, : count + 1]
    crossing = (labels[near] != labels[asked, None]).mean()
    for n_pieces in _PIECES:
        doubt = 1 - best.posterior(points, labels).mean()
        if doubt <= crossing + 0.002 or n_pieces * len(np.unique(labels)) > _MOST_PIECES:
            break
        gaussians, bic = _fitted(points, labels, weights, n_pieces, rng)
        if bic < least:
            best, least = gaussians, bic
    return best


def _fitted(
    points: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    n_pieces: int,
    rng: np.random.Generator,
) -> tuple[Gaussians, float]:
    """A mixture with up to ``n_pieces`` for each cluster, and its BIC."""
    groups = filter(len, members_of(labels))
    seeds = np.concatenate([own[_spread_out(points[own], n_pieces, rng)] for own in groups])
    barred = np.where(labels[:, None] == labels[seeds], 0, -np.inf)
    shares = _normalised(barred - 1e3 * cdist(points, points[seeds]))[0]
    n_labelled = _LABELLED_STEPS * (n_pieces > 1)
    for step in range(n_labelled + _FREE_STEPS):
        gaussians = _maximised(points, shares * weights[:, None], labels[seeds])
        densities = gaussians.log_densities(points)
        shares, likelihoods = _normalised(densities + barred if step < n_labelled else densities)
    likelihood = weights @ likelihoods + len(points) * np.linalg.slogdet(gaussians.whitening)[1]
    return gaussians, len(seeds) * (points.shape[1] + 2) * np.log(len(points)) - 2 * likelihood


def _spread_out(points: np.ndarray, n_pieces: int, rng: np.random.Generator) -> list[int]:
    """Each is the farthest from those before it."""
    chosen, apart = [int(rng.integers(len(points)))], np.full(len(points), np.inf)
    while len(chosen) < min(n_pieces, len(points) // _LEAST_PIECE):
        apart = np.minimum(apart, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(apart.argmax()))
    return chosen


def _maximised(points: np.ndarray, shares: np.ndarray, clusters: np.ndarray) -> Gaussians:
    sizes, n_axes = shares.sum(axis=0) + 1e-9, points.shape[1]
    means = shares.T @ points / sizes[:, None]
    scatter = (points.T * shares.sum(axis=1)) @ points - (means.T * sizes) @ means
    # The prior rows vary as the whole table does, so a few rows give no false certainty.
    covariance = (scatter + np.eye(n_axes)) / (sizes.sum() + 1) + _RIDGE * np.eye(n_axes)
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
    means = means @ whitening
    squares = (shares * cdist(points @ whitening, means, "sqeuclidean")).sum(axis=0) / n_axes
    variances = (squares + _PRIOR_ROWS) / (sizes + _PRIOR_ROWS)
    return Gaussians(whitening, means, variances, sizes / sizes.sum(), clusters)


def _normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row as shares of its sum, and the logarithm of that sum."""
    most = logs.max(axis=1, keepdims=True)
    shares = np.exp(logs - most)
    totals = shares.sum(axis=1, keepdims=True)
    return shares / totals, (most + np.log(totals)).ravel()
