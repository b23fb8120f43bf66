"""Where a batch's rows are put down for EmergentACC's ants, and which clusters they end up in."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from skswarm.core.jit.threads import Map
from skswarm.maps.fitted_map import OUTLIER
from skswarm.maps.graph import undirected
from skswarm.maps.neighbours import nearest, nearest_others
from skswarm.maps.som.immersion import cluster_units
from skswarm.maps.som.u_map import coarsened, interpolated, refined
from skswarm.maps.som.umatrix import sample, u_heights
from skswarm.maps.streams.room import make_clearing
from skswarm.maps.streams.turnover import UNKNOWN, Turnover
from skswarm.maps.swarm.layout.ordering import unstack
from skswarm.maps.swarm.retrieval.merging import members_of
from skswarm.maps.swarm.retrieval.outliers import MIN_CLUSTER

# A new item is a stranger if so many other new ones are nearer to it than any old one is.
_N_COMPANIONS = 3
# Between reviews, U*C judges a party of strangers against a sample of the other items.
_N_WITNESSES = 256


def put_down(
    turnover: Turnover, vectors: np.ndarray, rng: np.random.Generator, map_: Map
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """A cell for each item; the item that it went beside, or itself; the parties of strangers."""
    items, grid, cells = turnover.items, turnover.grid, turnover.cells.copy()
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


def read_off(
    turnover: Turnover,
    vectors: np.ndarray,
    cells: np.ndarray,
    hosts: np.ndarray,
    parties: list[np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """The landscape, and each item's cluster.

    In a review U*C finds all clusters. Otherwise an item is in its host's, unless U*C finds a
    valley in which strangers are the majority.
    """
    grid, places = coarsened(turnover.grid, cells)
    units = interpolated(vectors, grid, places)
    heights = u_heights(units, grid)
    if turnover.is_review:
        groups = cluster_units(units, heights, grid, vectors, places)[places]
    else:
        groups = np.where(turnover.labels == OUTLIER, UNKNOWN, turnover.labels)
        if parties:
            strangers = np.concatenate(parties)
            witnesses = np.union1d(sample(len(cells), _N_WITNESSES), strangers)
            valleys = cluster_units(units, heights, grid, vectors[witnesses], places[witnesses])
            valleys = valleys[places]
            for party in parties:
                valley = np.bincount(valleys[party]).argmax()
                n_strangers = np.count_nonzero(valleys[strangers] == valley)
                if n_strangers > np.count_nonzero(valleys == valley) / 2:
                    groups[party] = turnover.next_label + valley
        for _ in range(2):  # a host may be a stranger, who has a host
            groups = np.where(groups == UNKNOWN, groups[hosts], groups)
    groups = np.unique(groups, return_inverse=True)[1]
    return refined(heights.reshape(grid.shape), turnover.grid), turnover.numbers(groups)[groups]
