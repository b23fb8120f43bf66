"""The topics of texts, as partitions round centroids. Valleys and mixtures find every subtopic."""

from typing import Any

import numpy as np

from skswarm.maps.fitted_map import MIN_CLUSTER
from skswarm.maps.graph import Graph
from skswarm.maps.space import Space
from skswarm.maps.swarm.retrieval.clusters import find_clusters
from skswarm.maps.swarm.retrieval.mixture import (
    CRUMB,
    Mixture,
    MixtureSearch,
    centred,
    centroids_of,
    lloyd,
    scatter_of,
)

MAX_TOPICS = 24
_LLOYD_STEPS = 20


def find_topics(
    space: Space, graph: Graph, counts: np.ndarray, n_clusters: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's group, and whether it is an outlier: only if it has no value at all."""
    topics = np.zeros(len(counts), np.int64)
    search = _CentroidSearch(graph.items.values, counts, rng)
    if n_clusters is not None:
        topics = search.labels(search.best(n_clusters))
        if topics.max() + 1 != n_clusters:
            return find_clusters(graph, counts, n_clusters)
    elif any(text.has_topics for text in space.texts):
        most = min(MAX_TOPICS, len(counts), counts.sum() // MIN_CLUSTER)
        if (clearest := search.clearest(most)) is not None:
            topics = search.labels(clearest)
    return topics, graph.items.blank


class _CentroidSearch(MixtureSearch):
    """The ants' partitions as they are: each costs its scatter, and has no classes."""

    def __init__(self, values: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> None:
        self._counts = counts.astype(float)
        self._all = centred(values, self._counts)
        super().__init__(self._all, np.arange(values.shape[1]), counts, rng)

    def labels(self, mixture: Mixture) -> np.ndarray:
        centroids = centroids_of(self._all[self._sample], self._weights, mixture.labels)
        nearest = ((centroids**2).sum(axis=1) - 2 * self._all @ centroids.T).argmin(axis=1)
        nearest[self._sample] = mixture.labels
        return lloyd(self._all, self._counts, nearest, _LLOYD_STEPS)

    def _fitted(self, labels: np.ndarray) -> Mixture:
        labels = lloyd(self._points, self._weights, labels, _LLOYD_STEPS)
        sizes = np.bincount(labels, self._weights)
        no_classes: Any = None
        cost = scatter_of(self._points, self._weights, labels)
        return Mixture(no_classes, labels, cost, bool(sizes.min() < CRUMB * sizes.mean()))

    def _is_tighter_than_noise(self, mixture: Mixture) -> bool:
        """The words have been tested against chance already, and normal noise is unlike texts."""
        return True
