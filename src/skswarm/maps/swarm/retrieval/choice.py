"""Choosing, without labels, between the clusters of density valleys and those of a mixture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from skswarm.maps.fitted_map import MIN_CLUSTER, compact
from skswarm.maps.graph import Graph
from skswarm.maps.items import EUCLIDEAN, INCOMPLETE, Items
from skswarm.maps.space import Space
from skswarm.maps.swarm.retrieval.centroids import find_topics
from skswarm.maps.swarm.retrieval.clusters import find_clusters
from skswarm.maps.swarm.retrieval.mixture import MAX_CLASSES, MixtureSearch
from skswarm.maps.swarm.retrieval.outliers import are_outliers

Method = Literal["valleys", "mixture", "centroids"]
# From a graph, its items' counts and any wanted number: each item's group, and if it is an outlier.
FindClusters = Callable[[Graph, np.ndarray, int | None], tuple[np.ndarray, np.ndarray]]

# These were tuned on the 14 tables of benchmarks/segments.py.
# Up to so many columns of numbers are the coordinates of a shape.
FEW_COLUMNS = 3
# A wider table's mixture is fitted to its principal coordinates.
_MAX_COORDINATES = 300
# A mixture takes the place of as many valleys if their adjusted Rand index is this high, and of
# fewer if so many of its rows are in their class's commonest valley.
_AGREEMENT, _NESTED = 0.6, 0.95
_PARTED = 0.85  # the same share, of valleys within classes
# Valleys that were forced to a number of clusters stand if the least has this share of the mean.
_LEAST_VALLEY = 0.15
# Rows lie on a lattice if they have so many copies, and nothing lies between their steps.
_LATTICE_COPIES, _LATTICE_ROWS = 1.5, 3000


@dataclass
class Retrieval:
    """Finds the clusters of items in a space. ``method`` says how the last ones were found."""

    space: Space
    rng: np.random.Generator
    method: Method = "valleys"

    def __call__(
        self, graph: Graph, counts: np.ndarray, n_clusters: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        self.method = "valleys"
        if len(counts) < 2 * MIN_CLUSTER or n_clusters == 1:
            return find_clusters(graph, counts, n_clusters)
        if self.space.texts:
            self.method = "centroids"
            return find_topics(self.space, graph, counts, n_clusters, self.rng)
        values, sources = mixture_coordinates(self.space, graph.items, lambda: graph.coordinates)
        search = MixtureSearch(values, sources, counts, self.rng)
        valleys, outliers = _valleys(graph, counts, self.rng)
        search.offer(valleys)
        # In few dimensions valleys miss little, and a mixture would cut up any shape.
        is_shape = values.shape[1] <= FEW_COLUMNS and not search.rows.sizes.size
        is_plain = not (search.rows.has_steps or np.isnan(values).any())
        classes = None if is_shape else _classes(search, valleys, is_plain)
        if classes is None:
            if n_clusters in (None, valleys.max() + 1):
                return valleys, outliers
            valleys, outliers = find_clusters(graph, counts, n_clusters)
            sizes = np.bincount(valleys, counts)
            if sizes.min() >= _LEAST_VALLEY * sizes.mean():
                return valleys, outliers
        if classes is None or n_clusters not in (None, classes.max() + 1):
            classes = search.labels(search.best(n_clusters or 1))
            if classes.max() + 1 != n_clusters:  # too few distinct rows
                return find_clusters(graph, counts, n_clusters)
        self.method = "mixture" if classes.any() else "valleys"
        # Among categories, a row's distance says how rare its combination is, and no more.
        outliers = (
            are_outliers(graph, classes) & (counts < MIN_CLUSTER) & (not search.rows.has_steps)
        )
        return classes, outliers & np.isin(classes, classes[~outliers])


def _valleys(
    graph: Graph, counts: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    if (spread := _off_the_lattice(graph, counts, rng)) is None:
        return find_clusters(graph, counts, None)
    owners, rows = spread
    found = find_clusters(Graph.of(rows, rng), np.ones(len(owners), int), None)[0]
    votes = np.zeros((len(counts), found.max() + 1))
    np.add.at(votes, (owners, found), 1)
    groups = compact(votes.argmax(axis=1))
    outliers = are_outliers(graph, groups) & (counts < MIN_CLUSTER)
    return groups, outliers & np.isin(groups, groups[~outliers])


def mixture_coordinates(
    space: Space, items: Items, principal: Callable[[], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """What a mixture is fitted to, and the column that each coordinate comes from."""
    if items.kind in (EUCLIDEAN, INCOMPLETE) and items.values.shape[1] <= _MAX_COORDINATES:
        is_text = space.sources >= len(space.columns) - len(space.texts)  # Each is a number.
        return items.values, space.sources + np.cumsum(is_text)
    coordinates = principal()
    return coordinates, np.arange(coordinates.shape[1])


def _classes(search: MixtureSearch, valleys: np.ndarray, is_plain: bool) -> np.ndarray | None:
    """The mixture's classes, if they are to be preferred to the valleys."""
    n_valleys, most = valleys.max() + 1, search.most_supported()
    mixture = search.clearest(most)
    classes = np.zeros_like(valleys) if mixture is None else search.labels(mixture)
    # Each category or rating is a wall, and so is a pattern of blanks. Valleys between walls count
    # only as far as they part the classes of a mixture that the data supports better.
    if not is_plain and most < MAX_CLASSES and n_valleys > classes.max() + 1:
        finer = search.best(n_valleys if n_valleys <= most + 1 else most)
        if mixture is not None and finer.cost < mixture.cost:
            parts = search.labels(finer)
            return parts if _nesting(valleys, parts) > _PARTED else classes
        return classes
    if mixture is None or (n_classes := classes.max() + 1) < n_valleys:
        return None
    if n_classes == n_valleys:  # A mixture that always wants more classes fits badly.
        is_alike = most < MAX_CLASSES and adjusted_rand_score(valleys, classes) > _AGREEMENT
        return classes if is_alike else None
    return classes if _nesting(classes, valleys) > _NESTED else None


def _nesting(fine: np.ndarray, coarse: np.ndarray) -> float:
    """The share of items that are in their fine group's commonest coarse one."""
    return float(contingency_matrix(fine, coarse).max(axis=1).sum() / len(fine))


def _off_the_lattice(
    graph: Graph, counts: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, Items] | None:
    """Rounded numbers, spread over what they were rounded from; and the item of each such row.

    Where rounding makes most rows copies, the density is in their counts, which a graph cannot see.
    """
    values = graph.items.values
    if graph.items.kind != EUCLIDEAN or counts.mean() < _LATTICE_COPIES:
        return None
    gaps = [np.diff(np.unique(column)) for column in values.T]
    if not 0 < len(gaps) <= FEW_COLUMNS or min(map(len, gaps)) < 2:
        return None
    steps = np.array([np.median(each) for each in gaps])
    # Copies that a join made are no lattice: other rows are then many steps away, or none is even.
    is_even = all(np.mean(np.isclose(each, np.median(each))) > 0.5 for each in gaps)
    if not is_even or np.median(graph.distances[:, 0]) * graph.unit > 1.5 * steps.max():
        return None
    share = min(1, max(_LATTICE_ROWS, 2 * len(counts)) / counts.sum())
    owners = np.repeat(np.arange(len(counts)), np.ceil(share * counts).astype(np.intp))
    rows = values[owners] + steps * rng.uniform(-0.5, 0.5, (len(owners), len(steps)))
    return owners, Items.dense(EUCLIDEAN, rows)
