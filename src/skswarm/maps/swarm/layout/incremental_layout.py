"""SwarmMap's layout after a batch: the old items stay, and the new ones find places among them."""

from collections import deque

import numpy as np

from skswarm.core.progress import Monitor
from skswarm.maps.fitted_map import OUTLIER, members_of
from skswarm.maps.graph import Graph
from skswarm.maps.neighbours import nearest
from skswarm.maps.placement import UNKNOWN, make_clearing, unstack
from skswarm.maps.streams.batch import Batch
from skswarm.maps.swarm.layout import steps as layout
from skswarm.maps.swarm.layout.annealing import Annealing, sweep
from skswarm.maps.swarm.layout.gaps import Gaps
from skswarm.maps.swarm.layout.territories import with_ridges

# Cooler than in a fit, because a newcomer that swaps places moves an old item.
_TEMPERATURES = 0.1, 0.03
_NEWCOMER_PASSES, _REVIEW_PASSES = 16, 4
# The land is divided anew if a cluster has under two cells for an item, and under half the mean.
_CRAMPED = 2.0


def update_layout(
    graph: Graph,
    groups: np.ndarray,
    outliers: np.ndarray,
    batch: Batch,
    monitor: Monitor,
    rng: np.random.Generator,
    gaps: Gaps,
) -> np.ndarray:
    """A cell of its own for each item."""
    grid, stream = batch.grid, rng.integers(2**64, size=1, dtype=np.uint64)
    cells, members = _kept_cells(groups, batch), members_of(groups)
    if (cells == UNKNOWN).all():
        return deque(layout.lay_out(graph, groups, outliers, grid, monitor, rng, stream, gaps), 1)[
            0
        ]
    has_moved = (cells == UNKNOWN) | (np.arange(len(cells)) >= batch.n_old)
    for group in members:
        if (cells[group] == UNKNOWN).all():
            make_clearing(grid, cells, group, graph.coordinates, rng)
    placed = np.flatnonzero(cells != UNKNOWN)
    lands = gaps.lands(groups)
    land = with_ridges(grid, groups[placed][grid.owners(cells[placed])], np.bincount(groups), lands)
    _place_beside_group(graph, groups, cells)

    ordering = layout.start_ordering(graph, cells, grid)._replace(groups=groups, territories=land)
    room = np.bincount(land + 1, minlength=len(members) + 1)[1:] / np.bincount(groups)
    if room.min() < np.clip(grid.n_cells / len(cells) / 2, 1, _CRAMPED):
        return deque(layout.lay_out_groups(ordering, lands, outliers, grid, monitor, stream), 1)[0]

    is_home = np.zeros(len(cells), bool)
    is_home[np.unique(cells, return_index=True)[1]] = True
    is_home &= land[cells] == groups
    free = land.copy()
    free[cells[is_home]] = UNKNOWN
    for number in np.unique(groups[~is_home]):
        waiting = members[number][~is_home[members[number]]]
        cells[waiting] = unstack(grid, cells[waiting], np.flatnonzero(free == number))

    state = Annealing.of(layout.attraction(ordering.neighbours, outliers), grid, ordering)
    newcomers = state._replace(movers=np.flatnonzero(has_moved | ~is_home))
    for temperature in np.geomspace(*_TEMPERATURES, monitor.max_iter):
        sweep(newcomers, temperature, _NEWCOMER_PASSES, stream)
        n_evals = _NEWCOMER_PASSES * len(newcomers.movers)
        if batch.is_review:
            sweep(state, _TEMPERATURES[1], _REVIEW_PASSES, stream)
            n_evals += _REVIEW_PASSES * len(cells)
        monitor.record(state.cost, n_evals)
        if monitor.stop_reason:
            break
    return layout.connect(grid, groups, state.cells) if batch.is_review else state.cells


def _kept_cells(groups: np.ndarray, batch: Batch) -> np.ndarray:
    """The cells of the items that lie among their own group; UNKNOWN for the others."""
    numbers, cells, grid = batch.numbers(groups), batch.cells.copy(), batch.grid
    was_inside = batch.labels != OUTLIER
    # A group that has split off a cluster stays where it is.
    has_split = np.bincount(groups, was_inside) > np.bincount(groups) / 2
    has_split &= numbers >= batch.next_label
    is_sure = was_inside & ((numbers[groups] == batch.labels) | has_split[groups])
    if not is_sure.any():
        return np.full(len(cells), UNKNOWN)
    if len(doubtful := np.flatnonzero(~is_sure & (cells != UNKNOWN))):
        hosts = grid.tree(cells[is_sure]).query(grid.points(cells[doubtful]))[1]
        cells[doubtful[groups[is_sure][hosts] != groups[doubtful]]] = UNKNOWN
    return cells


def _place_beside_group(graph: Graph, groups: np.ndarray, cells: np.ndarray) -> None:
    """Put each item that has no cell on that of the nearest of its group which has one."""
    waiting = np.flatnonzero(cells == UNKNOWN)
    around = graph.neighbours[waiting]
    can_host = (cells[around] != UNKNOWN) & (groups[around] == groups[waiting, None])
    hosts = around[np.arange(len(waiting)), can_host.argmax(axis=1)]
    cells[waiting] = np.where(can_host.any(axis=1), cells[hosts], UNKNOWN)
    for group in np.unique(groups[cells == UNKNOWN]):
        members = np.flatnonzero(groups == group)
        waiting, hosts = members[cells[members] == UNKNOWN], members[cells[members] != UNKNOWN]
        found = nearest(graph.items.take(waiting), graph.items.take(hosts), 1)
        cells[waiting] = cells[hosts[found.indices[:, 0]]]
