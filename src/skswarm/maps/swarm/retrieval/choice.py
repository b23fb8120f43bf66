"""Choosing, without labels, between the clusters of density valleys and those of a mixture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.metrics import adjusted_rand_score

from skswarm.maps.fitted_map import MIN_CLUSTER, compact
from skswarm.maps.graph import Graph
from skswarm.maps.items import EUCLIDEAN, INCOMPLETE, Items
from skswarm.maps.space import Space
from skswarm.maps.swarm.learned_space import FEW_COLUMNS
from skswarm.maps.swarm.retrieval.clusters import find_clusters
from skswarm.maps.swarm.retrieval.mixture import CRUMB, MAX_CLASSES, MixtureSearch
from skswarm.maps.swarm.retrieval.outliers import are_outliers

Method = Literal["valleys", "mixture"]
# From a graph, its items' counts and any wanted number: each item's group, and if it is an outlier.
FindClusters = Callable[[Graph, np.ndarray, int | None], tuple[np.ndarray, np.ndarray]]

# These were tuned on the 14 tables of benchmarks/segments.py.
# A wider table's mixture is fitted to its principal coordinates.
_MAX_COORDINATES = 300
# A mixture takes the place of as many valleys if their adjusted Rand index is this high, and of
# fewer if so many of its rows are in their class's commonest valley.
_AGREEMENT, _NESTED = 0.6, 0.95
_CLOSE_AGREEMENT = 0.75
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
        values, sources = mixture_coordinates(self.space, graph.items, lambda: graph.coordinates)
        valleys, outliers = self._valleys(graph, counts)
        search = MixtureSearch(values, sources, counts, self.rng)
        has_blanks = bool(np.isnan(values).any())
        is_plain = not (search.rows.has_steps or has_blanks)
        # In few dimensions valleys miss little, and a mixture would cut up any shape.
        is_shape = values.shape[1] <= FEW_COLUMNS and not search.rows.sizes.size
        classes = None if is_shape else _classes(search, valleys, is_plain)
        if classes is None and n_clusters is not None:
            if n_clusters != valleys.max() + 1:
                valleys, outliers = find_clusters(graph, counts, n_clusters)
            sizes = np.bincount(valleys, counts)
            if sizes.min() >= CRUMB * sizes.mean() or n_clusters == self._n_valleys:
                return valleys, outliers
        elif classes is None:
            return valleys, outliers
        if n_clusters is not None:
            classes = search.labels(search.best(n_clusters))
            if classes.max() + 1 != n_clusters:
                return find_clusters(graph, counts, n_clusters)
        assert classes is not None
        self.method = "mixture"
        outliers = are_outliers(graph, classes) & (counts < MIN_CLUSTER)
        # Among categories, a row's distance says how rare its combination is, and no more.
        outliers &= not search.rows.has_steps
        return classes, outliers & np.isin(classes, classes[~outliers])

    def _valleys(self, graph: Graph, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spread = _off_the_lattice(graph, counts, self.rng)
        if spread is None:
            groups, outliers = find_clusters(graph, counts, None)
        else:
            owners, rows = spread
            found = find_clusters(Graph.of(rows, self.rng), np.ones(len(owners), int), None)[0]
            votes = np.zeros((len(counts), found.max() + 1))
            np.add.at(votes, (owners, found), 1)
            groups = compact(votes.argmax(axis=1))
            outliers = are_outliers(graph, groups) & (counts < MIN_CLUSTER)
        self._n_valleys = groups.max() + 1
        return groups, outliers


def mixture_coordinates(
    space: Space, items: Items, principal: Callable[[], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """What a mixture is fitted to, and the column that each coordinate comes from."""
    if items.kind in (EUCLIDEAN, INCOMPLETE) and items.values.shape[1] <= _MAX_COORDINATES:
        return items.values, space.sources
    coordinates = principal()
    return coordinates, np.arange(coordinates.shape[1])


def _classes(search: MixtureSearch, valleys: np.ndarray, is_plain: bool) -> np.ndarray | None:
    """The mixture's classes, if they are to be preferred to the valleys."""
    n_valleys, most = valleys.max() + 1, search.most_supported()
    mixture = search.clearest(most)
    classes = np.zeros_like(valleys) if mixture is None else search.labels(mixture)
    # Each category or rating is a wall, and so is a pattern of blanks. Valleys between walls stand
    # only if there are as many classes, and the two agree.
    if not is_plain and most < MAX_CLASSES and n_valleys > classes.max() + 1:
        if most > 1 and n_valleys <= most + 1:
            as_many = search.labels(search.best(n_valleys))
            if adjusted_rand_score(valleys, as_many) > _CLOSE_AGREEMENT:
                return as_many
        return classes
    if mixture is None or (n_classes := classes.max() + 1) < n_valleys:
        return None
    if n_classes == n_valleys:
        return classes if adjusted_rand_score(valleys, classes) > _AGREEMENT else None
    shared = np.zeros((n_classes, n_valleys))
    np.add.at(shared, (classes, valleys), 1)
    return classes if shared.max(axis=1).sum() > _NESTED * len(classes) else None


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
