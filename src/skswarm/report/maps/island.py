"""Cutting a toroid open along its ridges, so that it lies flat with its clusters whole.

Two closed cuts open a toroid. The cheapest pair through a given corner comes from a tree of
shortest paths between the cells' corners, and a spanning tree of the cells that crosses none of
those paths (Erickson and Whittlesey 2005, "Greedy optimal homotopy and homology generators").
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.stats import rankdata

from skswarm.core.grid import Grid
from skswarm.maps.fitted_map import OUTLIER

_MOST_TRIES = 12
_CELLS_FOR_ALL_TRIES = 400_000
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True, eq=False)
class Island:
    """Every cell of a grid, once, on a planar grid that is large enough for the island's shape."""

    plane: Grid
    cells: np.ndarray  # [cell of the map]: its cell in the plane

    def points(self, cells: np.ndarray) -> np.ndarray:
        """The centres of the map's cells, as (down, across)."""
        return self.plane.points(self.cells[cells])

    def spread(self, cells: np.ndarray) -> np.ndarray:
        """A point for each row. Those that share a cell fill it like a sunflower's seeds."""
        order = np.argsort(cells, kind="stable")
        rank = np.empty(len(cells))
        rank[order] = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
        sharing = np.bincount(cells)[cells]
        radius = 0.5 * np.sqrt((rank + 0.5) / sharing) * (sharing > 1)
        angle = (rank + cells) * _GOLDEN_ANGLE
        return self.points(cells) + radius[:, None] * np.c_[np.sin(angle), np.cos(angle)]

    def cells_at(self, down: np.ndarray, across: np.ndarray) -> np.ndarray:
        """The map's cell at each point of a mesh; -1 is the sea."""
        plane = self.plane
        above = np.floor(down / plane.row_spacing).astype(int)[:, None]
        rows = np.stack([above, above + 1])
        shifted = across - plane.hexagonal * (rows % 2) / 2
        columns = np.rint(shifted).astype(int)
        apart = (shifted - columns) ** 2 + (down[:, None] - rows * plane.row_spacing) ** 2
        is_below = apart[1] < apart[0]
        row, column = above + is_below, np.where(is_below, columns[1], columns[0])
        held = np.full(plane.n_cells, -1)
        held[self.cells] = np.arange(len(self.cells))
        padded = np.pad(held.reshape(plane.shape), 1, constant_values=-1)
        return padded[row.clip(-1, plane.n_rows) + 1, column.clip(-1, plane.n_columns) + 1]


class _Borders(NamedTuple):
    """The borders between neighbouring cells, each once."""

    cells: np.ndarray  # [2, border]
    corners: np.ndarray  # [2, border]


def cut_island(grid: Grid, heights: np.ndarray, regions: np.ndarray) -> Island:
    """``regions`` holds each cell's cluster. A planar grid is its own island."""
    everywhere = np.arange(grid.n_cells)
    if not grid.toroidal or min(grid.shape) < 3:
        return Island(grid._replace(toroidal=False), everywhere)
    borders = _borders(grid)
    costs = _costs(borders, heights.ravel(), regions.ravel())
    rng = np.random.default_rng(0)
    start = borders.corners[0, costs.argmin()]
    best: tuple[float, Island] | None = None
    for attempt in range(np.clip(_CELLS_FOR_ALL_TRIES // grid.n_cells, 2, _MOST_TRIES)):
        island = _unrolled(grid, _tree_within_cuts(borders, costs, start))
        is_cut = island.plane.distances(*island.cells[borders.cells]) > 1.001
        # Between cuts of like cost, the compact island makes the larger picture.
        price = costs[is_cut].sum() * (island.plane.n_cells / grid.n_cells) ** 0.5
        if best is None or price < best[0]:
            best = price, island
        # Cheap ground on the last cut is near a good cut; cheap ground anywhere may be a better.
        odds = (is_cut if attempt % 2 == 0 else 1) / costs
        start = rng.choice(borders.corners[0], p=odds / odds.sum())
    assert best is not None
    return best[1]


def _borders(grid: Grid) -> _Borders:
    around = grid.neighbours()
    first, side = np.nonzero(around > np.arange(grid.n_cells)[:, None])
    second = around[first, side]
    step = _shortest(grid.points(second) - grid.points(first), grid.extent)
    along = step[:, ::-1] * (1, -1) * (0.5 / np.sqrt(3) if grid.hexagonal else 0.5)
    ends = grid.points(first) + step / 2 + np.stack([along, -along])
    # Corners lie on a lattice of sixths of a row and halves of a column.
    lattice = np.rint(ends * (6 / grid.row_spacing, 2)).astype(int)
    sides = 6 * grid.n_rows, 2 * grid.n_columns
    keys = np.ravel_multi_index((lattice[..., 0], lattice[..., 1]), sides, mode="wrap")
    return _Borders(np.stack([first, second]), np.unique(keys, return_inverse=True)[1])


def _shortest(steps: np.ndarray, period: np.ndarray | tuple[int, int]) -> np.ndarray:
    return steps - np.rint(steps / period).astype(int) * period


def _costs(borders: _Borders, heights: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Low ground costs more to cut than high, and a cluster more than any way round it."""
    lowness = (1 - rankdata(heights) / (len(heights) + 1))[borders.cells].mean(axis=0)
    one, other = regions[borders.cells]
    costs = 1 + 2 * lowness**2
    return costs + ((one == other) & (one != OUTLIER)) * costs.sum() * (0.2 + lowness)


def _tree_within_cuts(borders: _Borders, costs: np.ndarray, start: int) -> sparse.csr_array:
    """A spanning tree of the cells that crosses neither of the cheapest cuts through a corner."""
    one, other = borders.corners
    paths = _graph(borders.corners, costs)
    far, before = csgraph.dijkstra(paths, False, start, return_predecessors=True)
    off_paths = (before[one] != other) & (before[other] != one)
    loops = (far[one] + costs + far[other])[off_paths]
    return csgraph.minimum_spanning_tree(_graph(borders.cells[:, off_paths], rankdata(-loops)))


def _graph(ends: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((weights, tuple(ends.astype(np.int32))), (ends.max() + 1,) * 2)


def _unrolled(grid: Grid, tree: sparse.csr_array) -> Island:
    """Lay each cell beside its parent in the tree."""
    parents = csgraph.breadth_first_order(tree, 0, directed=False)[1].clip(0)
    places = _shortest(
        grid.embedding(np.arange(grid.n_cells)) - grid.embedding(parents), grid.shape
    )
    while parents.any():  # Each round doubles the length of the paths that have been summed.
        places, parents = places + places[parents], parents[parents]
    top, left = places.min(axis=0)
    places -= top - grid.hexagonal * (top % 2), left  # An odd hexagonal row must stay odd.
    n_rows, n_columns = (places.max(axis=0) + 1).tolist()
    plane = Grid(n_rows, n_columns, False, grid.hexagonal)
    return Island(plane, plane.cells(places))
