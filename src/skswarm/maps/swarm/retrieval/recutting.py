"""Coarser or finer clusters of a fitted map, each a union or a part of its own."""

from functools import partial

import numpy as np
from scipy.spatial.distance import pdist

from skswarm.maps.fitted_map import OUTLIER, FittedMap, by_size, compact
from skswarm.maps.graph import principal_coordinates
from skswarm.maps.space import Space
from skswarm.maps.swarm.retrieval.choice import mixture_coordinates
from skswarm.maps.swarm.retrieval.mixture import MixtureSearch, centred, centroids_of, lloyd

_LLOYD_STEPS = 20


def recut(space: Space, fitted: FittedMap, counts: np.ndarray, n_clusters: int) -> np.ndarray:
    """The references' labels. Ward's rule joins clusters, and a mixture splits the widest."""
    if space.metric == "precomputed":
        raise ValueError("recut needs the rows themselves. Fit again, with n_clusters.")
    inside, rng = np.flatnonzero(fitted.labels != OUTLIER), np.random.default_rng(0)
    if n_clusters > len(inside):
        raise ValueError(
            f"n_clusters is {n_clusters}, but the map has {len(inside)} distinct rows."
        )
    items, counts, groups = (
        fitted.items.take(inside),
        counts[inside],
        compact(fitted.labels[inside]),
    )
    values, sources = mixture_coordinates(space, items, partial(principal_coordinates, items, rng))
    points = centred(values, counts)
    while (count := groups.max() + 1) > n_clusters:
        sizes, (first, second) = np.bincount(groups, counts), np.triu_indices(count, 1)
        squares = pdist(centroids_of(points, counts, groups), "sqeuclidean")
        pair = (squares / (1 / sizes[first] + 1 / sizes[second])).argmin()
        groups = compact(np.where(groups == second[pair], first[pair], groups))
    while (count := groups.max() + 1) < n_clusters:
        squares = ((points - centroids_of(points, counts, groups)[groups]) ** 2).sum(axis=1)
        scatter = np.bincount(groups, counts * squares) + 1e-300 * (np.bincount(groups) > 1)
        members = np.flatnonzero(groups == scatter.argmax())
        search = MixtureSearch(values[members], sources, counts[members], rng)
        halves = search.labels(search.best(2))
        # Where there is no structure left, a mixture would split off a sliver.
        halves = lloyd(points[members], counts[members], halves, _LLOYD_STEPS)
        groups[members[halves > 0] if halves.any() else members[squares[members].argmax()]] = count
    labels = np.full(len(fitted.labels), OUTLIER)
    labels[inside] = by_size(groups, counts)
    return labels
