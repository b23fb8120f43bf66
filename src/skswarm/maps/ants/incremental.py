"""Where a batch's rows are put down for EmergentACC's ants, and which clusters they end up in."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from skswarm.core.jit.threads import Map
from skswarm.maps.fitted_map import MIN_CLUSTER, OUTLIER, members_of
from skswarm.maps.graph import undirected
from skswarm.maps.landscape.u_map import coarsened, interpolated, refined
from skswarm.maps.landscape.umatrix import sample, u_heights
from skswarm.maps.landscape.watershed import cluster_units
from skswarm.maps.neighbours import nearest, nearest_others
from skswarm.maps.placement import UNKNOWN, make_clearing, unstack
from skswarm.maps.streams.batch import Batch

# A new item is a stranger if so many other new ones are nearer to it than any old one is.
_N_COMPANIONS = 3
# Between reviews, U*C judges a party of strangers against a sample of the other items.
_N_SAMPLED = 256


def place_batch(
    batch: Batch, vectors: np.ndarray, rng: np.random.Generator, map_: Map
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """A cell for each item; the item that it went beside, or itself; the parties of strangers."""
    items, grid, cells = batch.items, batch.grid, batch.cells.copy()
    hosts, parties = np.arange(len(cells)), []
    new, old = np.flatnonzero(cells == UNKNOWN), np.flatnonzero(cells != UNKNOWN)
    if not len(old):
        return rng.choice(grid.n_cells, len(cells), replace=False), hosts, []
    if len(new):
        indices, distances = (a[:, 0] for a in nearest(items.take(new), items.take(old), 1, map_))
        hosts[new] = old[indices]
    if len(new) >= MIN_CLUSTER:
        others = nearest_others(items.take(new), 2 * MIN_CLUSTER, map_)
        is_nearer = others.distances < distances[:, None]
        is_stranger = is_nearer[:, _N_COMPANIONS - 1]
        joins = is_nearer & is_stranger[others.indices]
        links = undirected(others.indices, (joins & is_stranger[:, None]).astype(float))
        parties = [new[p] for p in members_of(connected_components(links > 0)[1])]
        parties = [party for party in parties if len(party) >= MIN_CLUSTER]
        for party in parties:
            make_clearing(grid, cells, party, vectors, rng)
        joins &= cells[new][others.indices] != UNKNOWN
        following = np.flatnonzero(joins.any(axis=1) & (cells[new] == UNKNOWN))
        hosts[new[following]] = new[others.indices[following, joins[following].argmax(axis=1)]]
    cells = np.where(cells == UNKNOWN, cells[hosts], cells)
    waiting = np.delete(np.arange(len(cells)), np.unique(cells, return_index=True)[1])
    cells[waiting] = unstack(grid, cells[waiting], np.delete(np.arange(grid.n_cells), cells))
    return cells, hosts, parties


def retrieve_batch(
    batch: Batch,
    vectors: np.ndarray,
    cells: np.ndarray,
    hosts: np.ndarray,
    parties: list[np.ndarray],
    is_even: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The landscape, and each item's cluster.

    In a review U*C finds all clusters. Otherwise an item is in its host's, unless U*C finds a
    valley in which strangers are the majority.
    """
    grid, places = coarsened(batch.grid, cells)
    units = interpolated(vectors, grid, places, is_even)
    heights = u_heights(units, grid)
    if batch.is_review:
        groups = cluster_units(units, heights, grid, vectors, places)[places]
    else:
        groups = np.where(batch.labels == OUTLIER, UNKNOWN, batch.labels)
        if parties:
            strangers = np.concatenate(parties)
            sampled = np.union1d(sample(len(cells), _N_SAMPLED), strangers)
            # A party lies in one small heap, which an even map's wide Gaussian would blur away.
            sharp = interpolated(vectors, grid, places) if is_even else units
            ridges = u_heights(sharp, grid)
            valleys = cluster_units(sharp, ridges, grid, vectors[sampled], places[sampled])
            valleys = valleys[places]
            for party in parties:
                valley = np.bincount(valleys[party]).argmax()
                n_strangers = np.count_nonzero(valleys[strangers] == valley)
                if n_strangers > np.count_nonzero(valleys == valley) / 2:
                    groups[party] = batch.next_label + valley
        for _ in range(2):  # a host may be a stranger, who has a host
            groups = np.where(groups == UNKNOWN, groups[hosts], groups)
    groups = np.unique(groups, return_inverse=True)[1]
    return refined(heights.reshape(grid.shape), batch.grid), batch.numbers(groups)[groups]
