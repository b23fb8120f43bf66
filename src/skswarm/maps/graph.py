"""Graphs over items: that of nearest neighbours, and the components of any pairs."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skswarm.core.jit.threads import Map
from skswarm.maps.items import Items, paired
from skswarm.maps.neighbours import Neighbours, nearest_others

N_LINKS = 15
N_NEIGHBOURS = 30
_N_LANDMARKS = 128
_N_COORDINATES = 32


@dataclass(frozen=True, eq=False)
class Graph:
    """Two or more items. Lengths are in units of a typical distance between neighbours."""

    items: Items
    unit: float
    neighbours: np.ndarray  # [item, rank]
    distances: np.ndarray  # [item, rank], above zero
    coordinates: np.ndarray  # [item, axis], the widest axis first
    spacing: np.ndarray  # [item]: the mean distance to its ten nearest
    codimension: np.ndarray  # [item]: one over the dimension of the data around it
    links: sparse.csr_array  # symmetric; a link long for either end's spacing is weak

    @staticmethod
    def of(items: Items, rng: np.random.Generator, map_: Map = map) -> "Graph":
        return Graph.among(items, nearest_others(items, N_NEIGHBOURS, map_), rng)

    @staticmethod
    def among(items: Items, found: Neighbours, rng: np.random.Generator) -> "Graph":
        neighbours, distances = found
        unit = float(np.median(distances[distances > 0])) if distances.any() else 1.0
        # Rows with missing values can differ and yet be at no distance.
        distances = np.maximum(distances / unit, 1e-9)
        spacing, lengths = distances[:, :10].mean(axis=1), distances[:, :N_LINKS]
        # Levina and Bickel's estimate, from how fast the distances grow with rank.
        codimension = np.log(lengths[:, -1:] / lengths).sum(axis=1) / max(1, lengths.shape[1] - 1)
        linked = neighbours[:, :N_LINKS]
        stretch = (lengths / spacing[:, None]) * (lengths / spacing[linked])
        links = undirected(linked, np.exp(-2 * np.minimum(stretch, 100)))
        coordinates = principal_coordinates(items, rng) / unit
        return Graph(items, unit, neighbours, distances, coordinates, spacing, codimension, links)

    def dimension(self, members: np.ndarray | slice) -> float:
        return 1 / max(float(self.codimension[members].mean()), 1e-3)


def undirected(neighbours: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """The weights that items give their neighbours, plus those that they get from them."""
    n_items, count = neighbours.shape
    weights = np.broadcast_to(weights, neighbours.shape).flatten()
    starts = np.arange(n_items + 1) * count
    given = sparse.csr_array((weights, neighbours.flatten(), starts), (n_items, n_items))
    return given + given.T


def principal_coordinates(items: Items, rng: np.random.Generator) -> np.ndarray:
    """Vectors whose distances are close to the dissimilarities, by landmark scaling."""
    landmarks = rng.permutation(items.n_items)[:_N_LANDMARKS]
    distances = paired(items, np.arange(items.n_items)[:, None], items, landmarks)
    if not (extent := distances[landmarks].max()):
        return np.zeros((items.n_items, 1))
    products = (distances / extent) ** 2 / -2
    products -= products[landmarks].mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(products[landmarks])
    kept = np.flatnonzero(values > 1e-10 * values[-1])[::-1][:_N_COORDINATES]
    return extent * (products @ (vectors[:, kept] / np.sqrt(values[kept])))


def components(n_nodes: int, *pairs: np.ndarray) -> np.ndarray:
    return connected_components(adjacency(n_nodes, np.vstack(pairs)), directed=False)[1]


def adjacency(n_nodes: int, pairs: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), (n_nodes, n_nodes))
