"""Groups that overlap: ants build partitions round centroids, and latent classes refine them.

An ant draws some columns, and then rows to serve as centroids. Both carry pheromone, which the best
mixtures lay on their most typical rows and on the columns that part their classes.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from skswarm.maps.swarm.retrieval.latent_classes import Classes, Rows
from skswarm.optimize import MaxMin

MAX_CLASSES = 12
_MAX_ROWS, _SILHOUETTE_ROWS = 2000, 1200
_N_ANTS, _LLOYD_STEPS = 6, 6
_POLICY, _LEAST_LEVEL, _LEAST_COLUMN_LEVEL = MaxMin(0.3), 1.0, 0.4
# A class is a crumb if it has less than this share of an even one's rows.
CRUMB = 0.1
_SIGNIFICANCE = 0.002
# Classes must be tighter than normal noise can be cut, by a share and by so much over √rows.
_TIGHTER, _CHANCE = 0.01, 2.4


class Mixture(NamedTuple):
    classes: Classes
    labels: np.ndarray  # of the sample
    cost: float  # half the Bayesian information criterion
    has_crumb: bool


class MixtureSearch:
    """``values`` [item, coordinate] may have blanks, and an item stands for ``counts`` rows."""

    def __init__(
        self, values: np.ndarray, sources: np.ndarray, counts: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.rows, self._sources, self._rng = Rows(values, sources), sources, rng
        self._sample = np.sort(rng.permutation(len(values))[:_MAX_ROWS])
        self._weights = counts[self._sample].astype(float)
        self._points = sample = centred(values[self._sample], self._weights)
        self._row_trail = np.full(len(sample), _LEAST_LEVEL)
        self._column_trail = np.ones(values.shape[1])
        self._offered: list[np.ndarray] = []
        self._best = {1: self._fitted(np.zeros(len(sample), np.intp))}

    def best(self, n_classes: int) -> Mixture:
        """The first ant adds a centroid to the best mixture of one class fewer, if any."""
        if n_classes not in self._best:
            before = self._best.get(n_classes - 1)
            built = [self._partition(n_classes, None if ant else before) for ant in range(_N_ANTS)]
            built += [labels for labels in self._offered if labels.max() + 1 == n_classes]
            found = min(map(self._fitted, built), key=lambda each: (each.has_crumb, each.cost))
            self._best[n_classes] = found
            self._deposit(found.labels)
        return self._best[n_classes]

    def offer(self, groups: np.ndarray) -> None:
        """Let the items' groups, found in another way, compete with the ants' partitions."""
        self._offered.append(np.unique(groups[self._sample], return_inverse=True)[1])

    def labels(self, mixture: Mixture) -> np.ndarray:
        """Every item's class."""
        likeliest = self.rows.log_densities(mixture.classes, slice(None)).argmax(axis=1)
        return np.unique(likeliest, return_inverse=True)[1]

    def most_supported(self) -> int:
        """The number of classes by the Bayesian information criterion, up to the most."""
        count = 1
        if not self._has_related_columns():  # Classes would only trace each column's own shape.
            return count
        offered = [labels.max() + 1 for labels in self._offered]
        for n_classes in range(2, min(MAX_CLASSES, len(self._points) // 4) + 1):
            is_tried = n_classes <= count + 2 or n_classes in offered
            if is_tried and self.best(n_classes).cost < self.best(count).cost:
                count = n_classes
        return count

    def clearest(self, most: int) -> Mixture | None:
        """The mixture with the best silhouette, among those that noise would not give.

        The criterion alone would cut one group of correlated or skewed rows into many.
        """
        mixtures = [self.best(n_classes) for n_classes in range(2, most + 1)]
        mixtures = [
            each for each in mixtures if each.cost < self.best(1).cost and not each.has_crumb
        ]
        if not mixtures:
            return None
        ends = np.cumsum(self._weights)
        n_judged = int(min(_SILHOUETTE_ROWS, ends[-1]))
        judged = np.searchsorted(ends, (np.arange(n_judged) + 0.5) / n_judged * ends[-1])
        points = self._points[judged]
        squares = (points**2).sum(axis=1)
        distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0))
        mixtures.sort(key=lambda each: -silhouette(distances, each.labels[judged]))
        return next(filter(self._is_tighter_than_noise, mixtures[:3]), None)

    def _has_related_columns(self) -> bool:
        scaled = self._points * self._weights[:, None] ** 0.5
        scaled /= np.maximum(np.linalg.norm(scaled, axis=0), 1e-300)
        squares = (scaled.T @ scaled)[self._sources[:, None] < self._sources] ** 2
        chance = chdtrc(1, self._weights.sum() * squares.max(initial=0))
        return bool(chance * max(1, len(squares)) < _SIGNIFICANCE)

    def _is_tighter_than_noise(self, mixture: Mixture) -> bool:
        """As in SigClust (Liu and others 2008): against k-means on one normal of the same shape."""
        n_classes, shares = mixture.labels.max() + 1, self._weights / self._weights.sum()
        _, spreads, axes = np.linalg.svd(self._points * shares[:, None] ** 0.5, full_matrices=False)
        spreads, axes = spreads[: n_classes - 1], axes[: n_classes - 1]
        points = self._points @ axes.T
        quantiles = ndtri((np.arange(_MAX_ROWS) + 0.5) / _MAX_ROWS)  # steadier than random draws
        noise = self._rng.permuted(np.tile(quantiles, (len(spreads), 1)), axis=1).T * spreads
        even = np.full(_MAX_ROWS, 1 / _MAX_ROWS)
        cuts = [self._seeded(noise, even, n_classes, []) for _ in range(2)]
        by_chance = min(scatter_of(noise, even, lloyd(noise, even, cut, 20)) for cut in cuts)
        own = scatter_of(points, shares, lloyd(points, shares, mixture.labels, _LLOYD_STEPS))
        margin = _TIGHTER + _CHANCE / (self._weights.sum() / (n_classes - 1) ** 0.5) ** 0.5
        return own < (1 - margin) * by_chance

    def _partition(self, n_classes: int, before: Mixture | None) -> np.ndarray:
        drawn = self._rng.random(len(self._column_trail)) < self._column_trail
        points = self._points[:, drawn] if drawn.any() and before is None else self._points
        known = [] if before is None else list(centroids_of(points, self._weights, before.labels))
        labels = self._seeded(points, self._weights * self._row_trail, n_classes, known)
        return lloyd(points, self._weights, labels, _LLOYD_STEPS)

    def _seeded(
        self, points: np.ndarray, appeal: np.ndarray, n_classes: int, centroids: list[np.ndarray]
    ) -> np.ndarray:
        """Add centroids as k-means++ does, by appeal times the squared distance from the others."""
        squares = [((points - centroid) ** 2).sum(axis=1) for centroid in centroids]
        while len(squares) < n_classes:
            chances = appeal * (np.min(squares, axis=0) if squares else 1) + 1e-300
            row = self._rng.choice(len(points), p=chances / chances.sum())
            squares.append(((points - points[row]) ** 2).sum(axis=1))
        return np.unique(np.argmin(squares, axis=0), return_inverse=True)[1]

    def _fitted(self, labels: np.ndarray) -> Mixture:
        classes, likelihood = self.rows.fit(labels, self._sample, self._weights)
        n_classes, n_rows = len(classes.shares), self._weights.sum()
        labels = self.rows.log_densities(classes, self._sample).argmax(axis=1)
        sizes = np.bincount(labels, self._weights, n_classes)
        cost = self.rows.n_parameters(n_classes) * np.log(n_rows) / 2 - likelihood
        has_crumb = bool(sizes.min() < CRUMB * n_rows / n_classes)
        return Mixture(classes, np.unique(labels, return_inverse=True)[1], cost, has_crumb)

    def _deposit(self, labels: np.ndarray) -> None:
        points, weights = self._points, self._weights
        centroids = centroids_of(points, weights, labels)
        typical = _squares(points, centroids).argmin(axis=0)
        _POLICY.update(self._row_trail, typical, _POLICY.evaporation * len(points), (1, np.inf))
        parted = weights @ centroids[labels] ** 2 / np.maximum(weights @ points**2, 1e-300)
        amounts = _POLICY.evaporation * parted / max(parted.max(initial=0), 1e-300)
        columns = np.arange(len(parted))
        _POLICY.update(self._column_trail, columns, amounts, (_LEAST_COLUMN_LEVEL, 1))


def silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    """Rousseeuw's mean, from distances that many labellings share."""
    members = np.eye(labels.max() + 1)[labels]
    sizes, sums = members.sum(axis=0), distances @ members
    own = (sums * members).sum(axis=1) / np.maximum(sizes[labels] - 1, 1)
    others = np.where(members + (sizes == 0), np.inf, sums / np.maximum(sizes, 1)).min(axis=1)
    with np.errstate(invalid="ignore"):
        return float(np.nan_to_num((others - own) / np.maximum(others, own)).mean())


def centred(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Less their means, which blanks are taken for."""
    present = ~np.isnan(values)
    means = weights @ np.nan_to_num(values) / np.maximum(weights @ present, 1)
    return np.where(present, values - means, 0)


def centroids_of(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    members = np.eye(labels.max() + 1)[labels] * weights[:, None]
    return members.T @ points / members.sum(axis=0)[:, None]


def _squares(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return (points**2).sum(axis=1)[:, None] - 2 * points @ centroids.T + (centroids**2).sum(axis=1)


def lloyd(points: np.ndarray, weights: np.ndarray, labels: np.ndarray, n_steps: int) -> np.ndarray:
    for _ in range(n_steps):
        centroids = centroids_of(points, weights, labels)
        nearest = ((centroids**2).sum(axis=1) - 2 * points @ centroids.T).argmin(axis=1)
        if (
            np.array_equal(nearest, labels)
            or np.bincount(nearest, minlength=len(centroids)).min() == 0
        ):
            break
        labels = nearest
    return labels


def scatter_of(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> float:
    return float(
        weights @ ((points - centroids_of(points, weights, labels)[labels]) ** 2).sum(axis=1)
    )
