"""From a random scatter to the finished map, step by step."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from skswarm.core.grid import Grid
from skswarm.core.progress import Monitor
from skswarm.maps.fitted_map import members_of
from skswarm.maps.graph import N_LINKS, Graph, undirected
from skswarm.maps.placement import unstack
from skswarm.maps.swarm.layout.annealing import Annealing, sweep
from skswarm.maps.swarm.layout.gaps import Gaps
from skswarm.maps.swarm.layout.ordering import Ordering, order
from skswarm.maps.swarm.layout.territories import RIDGE, divide, strays

_N_PHEROMONES = 12
_N_FREE_ROUNDS, _N_CONFINED_ROUNDS = 10, 30
_FINAL_RADIUS = 1.5
_TEMPERATURES = 0.3, 0.03
# Each item proposes so many moves in an iteration; a small map can afford more.
_PASSES, _MOVES = (4, 16), 16_000
_MAX_REPAIRS = 10
# For this share of the iterations, items may cross the borders within a land.
_SHARED = 0.3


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
    gaps: Gaps,
) -> Iterator[np.ndarray]:
    """The items' cells after each step. In the last, every item has a cell of its own."""
    n_items, side = len(groups), max(grid.shape)
    cells = rng.choice(grid.n_cells, n_items, replace=False)
    ordering = start_ordering(graph, cells, grid)
    yield cells
    for _ in order(ordering, grid, np.geomspace(side / 6, side / 12, _N_FREE_ROUNDS), stream):
        yield cells
    lands = gaps.lands(groups)
    yield from lay_out_groups(
        ordering._replace(groups=groups), lands, outliers, grid, monitor, stream
    )


def start_ordering(graph: Graph, cells: np.ndarray, grid: Grid) -> Ordering:
    """The items as one group, which may go anywhere."""
    pheromones = np.ascontiguousarray(graph.coordinates[:, :_N_PHEROMONES])
    neighbours = np.ascontiguousarray(graph.neighbours[:, :N_LINKS])
    return Ordering(
        pheromones, neighbours, np.zeros_like(cells), cells, np.zeros(grid.n_cells, int)
    )


def lay_out_groups(
    ordering: Ordering,
    lands: np.ndarray,
    outliers: np.ndarray,
    grid: Grid,
    monitor: Monitor,
    stream: np.ndarray,
) -> Iterator[np.ndarray]:
    """The later steps: each land gets a territory where its items are, and is sorted in it.

    Groups with one number in ``lands`` sort together, so that no empty strip suggests a gap.
    """
    groups, cells = ordering.groups, ordering.cells
    n_items, side = len(groups), max(grid.shape)
    ordering = ordering._replace(
        groups=lands[groups], territories=divide(grid, lands[groups], cells)
    )
    _go_home(ordering, grid)
    radii = np.geomspace(max(side / 12, _FINAL_RADIUS), _FINAL_RADIUS, _N_CONFINED_ROUNDS)
    for _ in order(ordering, grid, radii, stream):
        yield cells

    _go_home(ordering, grid)
    pulls = attraction(ordering.neighbours, outliers)
    state = Annealing.of(pulls, grid, ordering)
    n_passes = int(np.clip(_MOVES // n_items, *_PASSES))
    for iteration, temperature in enumerate(np.geomspace(*_TEMPERATURES, monitor.max_iter)):
        if iteration == int(_SHARED * monitor.max_iter) and lands.max() < groups.max():
            state = Annealing.of(pulls, grid, _parted(ordering, grid, groups, state.cells))
        sweep(state, temperature, n_passes, stream)
        monitor.record(state.cost, n_passes * n_items)
        yield state.cells
        if monitor.stop_reason:
            break
    yield connect(grid, groups, state.cells)


def _parted(ordering: Ordering, grid: Grid, groups: np.ndarray, cells: np.ndarray) -> Ordering:
    """The lands divided among their groups, each of which is then in one piece."""
    cells = connect(grid, groups, cells)
    territories = np.where(ordering.territories == RIDGE, RIDGE, groups[grid.owners(cells)])
    return ordering._replace(groups=groups, cells=cells, territories=territories)


def attraction(neighbours: np.ndarray, outliers: np.ndarray) -> sparse.csr_array:
    """How strongly two items pull together. It falls with rank; an item's sum is about 1.

    An outlier is held loosely, so that crowding pushes it out of the valley's floor.
    """
    weights = 1 / (np.arange(neighbours.shape[1]) + 2)
    hold = np.where(outliers[:, None] == outliers[neighbours], 1, 0.05)
    return undirected(neighbours, hold * weights / weights.sum() / 2)


def _go_home(ordering: Ordering, grid: Grid) -> None:
    """Give each item a cell of its own in its group's territory."""
    lands = members_of(ordering.territories + 1)[1:]
    for members, land in zip(members_of(ordering.groups), lands, strict=True):
        ordering.cells[members] = unstack(grid, ordering.cells[members], land)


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
