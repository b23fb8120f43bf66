"""The second stage of the layout, which puts each item beside its neighbours.

Each item has a cell of its own. It jumps to a free cell, or swaps with another item, near one of
its neighbours. The cost is the pull of its neighbours, which grows as log(1 + distance²), and the
crowding scent of the items around it, which opens gaps between groups that do not pull.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skswarm.core.grid import Grid
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.maps.swarm.layout.ordering import Flock

FREE = -1
_SCENT_RADIUS = 3
_CROWDING = 0.2
# The logarithm hardly tells a short tear from a long one. This adds to it, for each side's length.
_STRETCH = 4.0


class Colony(NamedTuple):
    starts: np.ndarray  # the graph, as in a CSR matrix
    neighbours: np.ndarray
    weights: np.ndarray
    rows: np.ndarray  # [item]
    columns: np.ndarray
    groups: np.ndarray
    occupants: np.ndarray  # [row, column]
    territories: np.ndarray  # [row, column]: the group that may go there
    crowding: np.ndarray  # [row, column]: the scent of all items but the cell's own
    pull: np.ndarray  # [rows apart, columns apart]
    scent: np.ndarray  # [row offset, column offset], centred
    movers: np.ndarray  # the items that propose moves

    @staticmethod
    def of(graph: sparse.csr_array, grid: Grid, flock: Flock) -> "Colony":
        cells = flock.cells
        occupants = np.full(grid.n_cells, FREE)
        occupants[cells] = np.arange(len(cells))
        apart = grid.distances(np.array(0), np.arange(grid.n_cells))
        pull = (np.log1p(apart**2) + _STRETCH * apart / max(grid.shape)).astype(np.float32)
        radius = min(_SCENT_RADIUS, (min(grid.shape) - 1) // 2)
        squares = np.add.outer(*2 * [np.arange(-radius, radius + 1) ** 2])
        scent = np.where((squares > 0) & (squares <= radius**2 + 1), _CROWDING / (1 + squares), 0)
        colony = Colony(
            graph.indptr.astype(np.int64),
            graph.indices.astype(np.int64),
            graph.data,
            *np.divmod(cells, grid.n_columns),
            flock.groups,
            occupants.reshape(grid.shape),
            flock.territories.reshape(grid.shape),
            np.zeros(grid.shape),
            pull.reshape(grid.shape),
            scent,
            np.arange(len(cells)),
        )
        _scent_all(colony)
        return colony

    @property
    def cells(self) -> np.ndarray:
        return self.rows * self.occupants.shape[1] + self.columns

    @property
    def cost(self) -> float:
        """The mean for an item."""
        items = np.repeat(np.arange(len(self.rows)), np.diff(self.starts))
        apart = (abs(place[items] - place[self.neighbours]) for place in (self.rows, self.columns))
        total = (self.weights * self.pull[*apart]).sum()
        return float(total + self.crowding[self.rows, self.columns].sum()) / 2 / len(self.rows)


@kernel
def sweep(colony: Colony, temperature: float, n_passes: int, stream: np.ndarray) -> None:
    """Each mover proposes ``n_passes`` moves, which are accepted by Metropolis's rule."""
    n_rows, n_columns = colony.occupants.shape
    for turn in range(n_passes * len(colony.movers)):
        item = guide = colony.movers[turn % len(colony.movers)]
        degree = colony.starts[item + 1] - colony.starts[item]
        if degree and uniform(stream) < 0.5:
            guide = colony.neighbours[colony.starts[item] + randint(stream, degree)]
        row = (colony.rows[guide] + randint(stream, 3) - 1) % n_rows
        column = (colony.columns[guide] + randint(stream, 3) - 1) % n_columns
        if change(colony, item, row, column) < -temperature * math.log(1 - uniform(stream)):
            move(colony, item, row, column)


@inline_kernel
def change(colony: Colony, item: int, row: int, column: int) -> float:
    """What the total cost gains if the item moves there."""
    old_row, old_column = colony.rows[item], colony.columns[item]
    other = colony.occupants[row, column]
    if other == item or colony.territories[row, column] != colony.groups[item]:
        return np.inf
    gain = _pull_change(colony, item, row, column, other)
    if other != FREE:
        return gain + _pull_change(colony, other, old_row, old_column, item)
    n_rows, n_columns = colony.occupants.shape
    radius = len(colony.scent) // 2
    down = (row - old_row + radius) % n_rows
    across = (column - old_column + radius) % n_columns
    if down <= 2 * radius and across <= 2 * radius:
        gain -= colony.scent[down, across]  # its own scent leaves with it
    return gain + colony.crowding[row, column] - colony.crowding[old_row, old_column]


@inline_kernel
def _pull_change(colony: Colony, item: int, row: int, column: int, partner: int) -> float:
    old_row, old_column, gain = colony.rows[item], colony.columns[item], 0.0
    for edge in range(colony.starts[item], colony.starts[item + 1]):
        other = colony.neighbours[edge]
        if other != partner:
            r, c = colony.rows[other], colony.columns[other]
            new = colony.pull[abs(r - row), abs(c - column)]
            old = colony.pull[abs(r - old_row), abs(c - old_column)]
            gain += colony.weights[edge] * (new - old)
    return gain


@kernel
def move(colony: Colony, item: int, row: int, column: int) -> None:
    old_row, old_column = colony.rows[item], colony.columns[item]
    other = colony.occupants[row, column]
    colony.occupants[old_row, old_column], colony.occupants[row, column] = other, item
    colony.rows[item], colony.columns[item] = row, column
    if other == FREE:
        _lay_scent(colony, old_row, old_column, -1.0)
        _lay_scent(colony, row, column, 1.0)
    else:
        colony.rows[other], colony.columns[other] = old_row, old_column


@kernel
def _scent_all(colony: Colony) -> None:
    for item in range(len(colony.rows)):
        _lay_scent(colony, colony.rows[item], colony.columns[item], 1.0)


@kernel
def _lay_scent(colony: Colony, row: int, column: int, amount: float) -> None:
    n_rows, n_columns = colony.occupants.shape
    radius = len(colony.scent) // 2
    for down in range(len(colony.scent)):
        r = row + down - radius
        r -= n_rows * (r >= n_rows)  # a negative index wraps by itself
        for across in range(len(colony.scent)):
            c = column + across - radius
            c -= n_columns * (c >= n_columns)
            colony.crowding[r, c] += amount * colony.scent[down, across]
