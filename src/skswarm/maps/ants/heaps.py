"""Clusters from where items lie on the grid, without a look at the items themselves."""

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage

from skswarm.core.grid import Grid
from skswarm.maps.graph import components

_MOST_LINKED = 2000


def heaps(grid: Grid, cells: np.ndarray, reach: float) -> np.ndarray:
    """ATTA's retrieval: single link, weighted so that small heaps join large ones most readily.

    Heaps merge until no weighted distance is within ``reach``. So that time grows with the items
    alone, they do so in rounds, in which each joins the nearest of the larger ones.
    """
    first, second = grid.tree(cells).query_pairs(reach, output_type="ndarray").T
    gaps = grid.distances(cells[first], cells[second])
    certain = 2 * gaps <= reach  # no weight is above two
    labels = components(len(cells), np.c_[first[certain], second[certain]])
    while True:
        between = labels[first] != labels[second]
        first, second, gaps = first[between], second[between], gaps[between]
        sizes, a, b = np.bincount(labels), labels[first], labels[second]
        in_order = (sizes[a] < sizes[b]) | ((sizes[a] == sizes[b]) & (a < b))
        small, large = np.where(in_order, a, b), np.where(in_order, b, a)
        weighted = gaps * (1 + np.log10(1 + 9 * sizes[small] / sizes[large]))
        links = np.argsort(weighted, kind="stable")[: np.count_nonzero(weighted <= reach)]
        if not len(links):
            return labels
        links = links[np.unique(small[links], return_index=True)[1]]
        labels = components(len(sizes), np.c_[small[links], large[links]])[labels]


def complete_link(grid: Grid, cells: np.ndarray, n_clusters: int) -> np.ndarray:
    """Past 2,000 items, so many are linked, and the rest join the nearest of them."""
    linked = cells[np.linspace(0, len(cells) - 1, min(len(cells), _MOST_LINKED)).astype(int)]
    if n_clusters >= len(linked):
        labels = np.arange(len(linked))
    else:
        first, second = np.triu_indices(len(linked), 1)
        tree = linkage(grid.distances(linked[first], linked[second]), "complete")
        labels = cut_tree(tree, n_clusters)[:, 0]
    return labels[grid.tree(linked).query(grid.points(cells))[1]]
