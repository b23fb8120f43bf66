"""From a random scatter to the finished map, step by step."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from skswarm.core.grid import Grid
from skswarm.core.progress import Monitor
from skswarm.maps.graph import N_LINKS, Graph, undirected
from skswarm.maps.swarm.layout.ordering import Flock, order, unstack
from skswarm.maps.swarm.layout.sorting import Colony, sweep
from skswarm.maps.swarm.layout.territories import divide, strays
from skswarm.maps.swarm.retrieval.merging import members_of

_N_SCENTS = 12
_N_FREE_ROUNDS, _N_CONFINED_ROUNDS = 10, 30
_FINAL_RADIUS = 1.5
_TEMPERATURES = 0.3, 0.03
# Each item proposes so many moves in an iteration; a small map can afford more.
_PASSES, _MOVES = (4, 16), 16_000
_MAX_REPAIRS = 10


def n_states(max_iter: int) -> int:
    """How many states ``lay_out`` yields, unless it is stopped."""
    return 2 + _N_FREE_ROUNDS + _N_CONFINED_ROUNDS + int(max_iter)


def lay_out(
    graph: Graph,
    groups: np.ndarray,
    outliers: np.ndarray,
    grid: Grid,
    monitor: Monitor,
    rng: np.random.Generator,
    stream: np.ndarray,
) -> Iterator[np.ndarray]:
    """The items' cells after each step. In the last, every item has a cell of its own."""
    n_items, side = len(groups), max(grid.shape)
    cells = rng.choice(grid.n_cells, n_items, replace=False)
    flock = flock_of(graph, cells, grid)
    yield cells
    for _ in order(flock, grid, np.geomspace(side / 6, side / 12, _N_FREE_ROUNDS), stream):
        yield cells
    yield from lay_out_groups(flock._replace(groups=groups), outliers, grid, monitor, stream)


def flock_of(graph: Graph, cells: np.ndarray, grid: Grid) -> Flock:
    """The items as one group, which may go anywhere."""
    scents = np.ascontiguousarray(graph.coordinates[:, :_N_SCENTS])
    neighbours = np.ascontiguousarray(graph.neighbours[:, :N_LINKS])
    return Flock(scents, neighbours, np.zeros_like(cells), cells, np.zeros(grid.n_cells, int))


def lay_out_groups(
    flock: Flock, outliers: np.ndarray, grid: Grid, monitor: Monitor, stream: np.ndarray
) -> Iterator[np.ndarray]:
    """The later steps: each group gets a territory where its items are, and is sorted in it."""
    groups, cells = flock.groups, flock.cells
    n_items, side = len(groups), max(grid.shape)
    flock = flock._replace(territories=divide(grid, groups, cells))
    _go_home(flock, grid)
    radii = np.geomspace(max(side / 12, _FINAL_RADIUS), _FINAL_RADIUS, _N_CONFINED_ROUNDS)
    for _ in order(flock, grid, radii, stream):
        yield cells

    _go_home(flock, grid)
    colony = Colony.of(attraction(flock.neighbours, outliers), grid, flock)
    n_passes = int(np.clip(_MOVES // n_items, *_PASSES))
    for temperature in np.geomspace(*_TEMPERATURES, monitor.max_iter):
        sweep(colony, temperature, n_passes, stream)
        monitor.record(colony.cost, n_passes * n_items)
        yield colony.cells
        if monitor.stop_reason:
            break
    yield connect(grid, groups, colony.cells)


def attraction(neighbours: np.ndarray, outliers: np.ndarray) -> sparse.csr_array:
    """How strongly two items pull together. It falls with rank; an item's sum is about 1.

    An outlier is held loosely, so that crowding pushes it out of the valley's floor.
    """
    weights = 1 / (np.arange(neighbours.shape[1]) + 2)
    hold = np.where(outliers[:, None] == outliers[neighbours], 1, 0.05)
    return undirected(neighbours, hold * weights / weights.sum() / 2)


def _go_home(flock: Flock, grid: Grid) -> None:
    """Give each item a cell of its own in its group's territory."""
    lands = members_of(flock.territories + 1)[1:]
    for members, land in zip(members_of(flock.groups), lands, strict=True):
        flock.cells[members] = unstack(grid, flock.cells[members], land)


def connect(grid: Grid, groups: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Bring back any item that the regions of other groups have cut off from its own."""
    for _ in range(_MAX_REPAIRS):
        if not len(lost := strays(grid, groups, cells)):
            break
        settled = np.delete(np.arange(len(cells)), lost)
        region = groups[settled][grid.owners(cells[settled])]
        region[cells] = -1
        for group in np.unique(groups[lost]):
            free = np.flatnonzero(region == group)
            moved = lost[groups[lost] == group][: len(free)]
            cells[moved] = unstack(grid, cells[moved], free)
    return cells
