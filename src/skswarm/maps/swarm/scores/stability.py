"""How well each cluster comes back when half of the rows are clustered again (Hennig 2007)."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from skswarm.maps.fitted_map import MIN_CLUSTER, OUTLIER, FittedMap, compact, members_of
from skswarm.maps.graph import Graph, principal_coordinates
from skswarm.maps.items import Items
from skswarm.maps.space import Space
from skswarm.maps.swarm.retrieval.choice import Method, mixture_coordinates
from skswarm.maps.swarm.retrieval.latent_classes import Rows
from skswarm.maps.swarm.retrieval.merging import merge_down_each, vote
from skswarm.maps.swarm.retrieval.mixture import centred, lloyd

# A large half is thinned to about so many items, of which a small cluster keeps some.
_MOST_ITEMS, _LEAST_MEMBERS = 1000, 30
_LLOYD_STEPS = 3


class _Half(NamedTuple):
    items: Items
    counts: np.ndarray
    labels: np.ndarray

    @property
    def n_clusters(self) -> int:
        return len(np.unique(self.labels))


def cluster_stability(
    space: Space,
    fitted: FittedMap,
    counts: np.ndarray,
    method: Method,
    n_resamples: int,
) -> np.ndarray:
    """Each cluster's mean Jaccard index with its best match. An item stands for ``counts`` rows."""
    n_clusters = int(fitted.labels.max()) + 1
    if n_clusters < 2:
        return np.ones(n_clusters)
    rng = np.random.default_rng(0)  # The same clusters give the same figures.
    halves = [_half(fitted, counts, rng) for _ in range(n_resamples)]
    if not (halves := [half for half in halves if len(half.labels) > 1]):
        return np.zeros(n_clusters)
    if method == "valleys":
        groups = _valleys(halves, rng)
    else:
        groups = [_classes(space, half, rng) for half in halves]
    found = [
        best_jaccard(half.labels, again, half.counts, n_clusters)
        for half, again in zip(halves, groups, strict=True)
    ]
    return np.ma.masked_invalid(found).mean(axis=0).filled(0)


def best_jaccard(
    labels: np.ndarray, again: np.ndarray, counts: np.ndarray, n_clusters: int
) -> np.ndarray:
    """Each cluster's index with the likest of the new groups; NaN if it has no row here."""
    shared = sparse.coo_array((counts, (labels, again)), (n_clusters, again.max() + 1))
    shared.sum_duplicates()
    sizes, best = np.bincount(labels, counts, n_clusters), np.zeros(n_clusters)
    unions = sizes[shared.row] + np.bincount(again, counts)[shared.col] - shared.data
    np.maximum.at(best, shared.row, shared.data / unions)
    return np.where(sizes > 0, best, np.nan)


def _half(fitted: FittedMap, counts: np.ndarray, rng: np.random.Generator) -> _Half:
    kept = rng.binomial(counts, 0.5) * (fitted.labels != OUTLIER)
    if len(held := np.flatnonzero(kept)) > _MOST_ITEMS:
        parts = [
            rng.permutation(own)[: max(_LEAST_MEMBERS, len(own) * _MOST_ITEMS // len(held))]
            for own in members_of(fitted.labels[held])
        ]
        held = np.sort(held[np.concatenate(parts)])
    return _Half(fitted.items.take(held), kept[held], fitted.labels[held])


def _classes(space: Space, half: _Half, rng: np.random.Generator) -> np.ndarray:
    """The mixture that EM reaches from Ward's clusters: one good start for the ants' several."""
    items, weights = half.items, half.counts.astype(float)
    values, sources = mixture_coordinates(space, items, lambda: principal_coordinates(items, rng))
    points = centred(values, weights)
    start = compact(fcluster(linkage(pdist(points), "ward"), half.n_clusters, "maxclust"))
    rows, every = Rows(values, sources), np.arange(len(values))
    classes = rows.fit(lloyd(points, weights, start, _LLOYD_STEPS), every, weights)[0]
    return rows.log_densities(classes, every).argmax(axis=1)


def _valleys(halves: list[_Half], rng: np.random.Generator) -> list[np.ndarray]:
    """As many groups in each half as it has clusters, by merging along the links of its graph.

    The tests at the borders would take ten times the fit, and with the number given they decide
    little. All halves are one graph, since a step costs much the same at any size.
    """
    links = sparse.csr_array(sparse.block_diag([_links(half, rng) for half in halves]))
    sizes = [len(half.labels) for half in halves]
    blocks, wanted = np.repeat(np.arange(len(halves)), sizes), [h.n_clusters for h in halves]
    groups = vote(links, merge_down_each(links, blocks, np.array(wanted)))
    return np.split(groups, np.cumsum(sizes)[:-1])


def _links(half: _Half, rng: np.random.Generator) -> sparse.coo_array:
    """Copies are density that a graph of distinct rows cannot see, and a crowd holds together."""
    links, counts = Graph.of(half.items, rng).links.tocoo(), half.counts
    links.data *= np.minimum(counts[links.row], counts[links.col])
    is_crowd = counts >= MIN_CLUSTER / 2 * np.median(counts)
    return links + sparse.diags_array(1.0 * counts * is_crowd)
