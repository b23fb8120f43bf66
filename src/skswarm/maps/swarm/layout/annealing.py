"""The second stage of the layout, which puts each item beside its neighbours.

Each item has a cell of its own. It jumps to a free cell, or swaps with another item, near one of
its neighbours. The cost is the pull of its neighbours, which grows as log(1 + distance²), and the
crowding pheromone of the items around it, which opens gaps between groups that do not pull.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skswarm.core.grid import Grid
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.maps.swarm.layout.ordering import Ordering

FREE = -1
_CROWDING_RADIUS = 3
_CROWDING = 0.2
# The logarithm hardly tells a short tear from a long one. This adds to it, for each side's length.
_STRETCH = 4.0


class Annealing(NamedTuple):
    starts: np.ndarray  # the graph, as in a CSR matrix
    neighbours: np.ndarray
    weights: np.ndarray
    rows: np.ndarray  # [item]
    columns: np.ndarray
    groups: np.ndarray
    occupants: np.ndarray  # [row, column]
    territories: np.ndarray  # [row, column]: the group that may go there
    crowding: np.ndarray  # [row, column]: the pheromone of all items but the cell's own
    pull: np.ndarray  # [rows apart, columns apart]
    pheromone: np.ndarray  # [row offset, column offset], centred
    movers: np.ndarray  # the items that propose moves

    @staticmethod
    def of(graph: sparse.csr_array, grid: Grid, ordering: Ordering) -> "Annealing":
        cells = ordering.cells
        occupants = np.full(grid.n_cells, FREE)
        occupants[cells] = np.arange(len(cells))
        apart = grid.distances(np.array(0), np.arange(grid.n_cells))
        pull = (np.log1p(apart**2) + _STRETCH * apart / max(grid.shape)).astype(np.float32)
        radius = min(_CROWDING_RADIUS, (min(grid.shape) - 1) // 2)
        squares = np.add.outer(*2 * [np.arange(-radius, radius + 1) ** 2])
        pheromone = np.where(
            (squares > 0) & (squares <= radius**2 + 1), _CROWDING / (1 + squares), 0
        )
        state = Annealing(
            graph.indptr.astype(np.int64),
            graph.indices.astype(np.int64),
            graph.data,
            *np.divmod(cells, grid.n_columns),
            ordering.groups,
            occupants.reshape(grid.shape),
            ordering.territories.reshape(grid.shape),
            np.zeros(grid.shape),
            pull.reshape(grid.shape),
            pheromone,
            np.arange(len(cells)),
        )
        _deposit_all(state)
        return state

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
def sweep(state: Annealing, temperature: float, n_passes: int, stream: np.ndarray) -> None:
    """Each mover proposes ``n_passes`` moves, which are accepted by Metropolis's rule."""
    n_rows, n_columns = state.occupants.shape
    for turn in range(n_passes * len(state.movers)):
        item = guide = state.movers[turn % len(state.movers)]
        degree = state.starts[item + 1] - state.starts[item]
        if degree and uniform(stream) < 0.5:
            guide = state.neighbours[state.starts[item] + randint(stream, degree)]
        row = (state.rows[guide] + randint(stream, 3) - 1) % n_rows
        column = (state.columns[guide] + randint(stream, 3) - 1) % n_columns
        if change(state, item, row, column) < -temperature * math.log(1 - uniform(stream)):
            move(state, item, row, column)


@inline_kernel
def change(state: Annealing, item: int, row: int, column: int) -> float:
    """What the total cost gains if the item moves there."""
    old_row, old_column = state.rows[item], state.columns[item]
    other = state.occupants[row, column]
    if other == item or state.territories[row, column] != state.groups[item]:
        return np.inf
    gain = _pull_change(state, item, row, column, other)
    if other != FREE:
        return gain + _pull_change(state, other, old_row, old_column, item)
    n_rows, n_columns = state.occupants.shape
    radius = len(state.pheromone) // 2
    down = (row - old_row + radius) % n_rows
    across = (column - old_column + radius) % n_columns
    if down <= 2 * radius and across <= 2 * radius:
        gain -= state.pheromone[down, across]  # its own pheromone leaves with it
    return gain + state.crowding[row, column] - state.crowding[old_row, old_column]


@inline_kernel
def _pull_change(state: Annealing, item: int, row: int, column: int, partner: int) -> float:
    old_row, old_column, gain = state.rows[item], state.columns[item], 0.0
    for edge in range(state.starts[item], state.starts[item + 1]):
        other = state.neighbours[edge]
        if other != partner:
            r, c = state.rows[other], state.columns[other]
            new = state.pull[abs(r - row), abs(c - column)]
            old = state.pull[abs(r - old_row), abs(c - old_column)]
            gain += state.weights[edge] * (new - old)
    return gain


@kernel
def move(state: Annealing, item: int, row: int, column: int) -> None:
    old_row, old_column = state.rows[item], state.columns[item]
    other = state.occupants[row, column]
    state.occupants[old_row, old_column], state.occupants[row, column] = other, item
    state.rows[item], state.columns[item] = row, column
    if other == FREE:
        _deposit(state, old_row, old_column, -1.0)
        _deposit(state, row, column, 1.0)
    else:
        state.rows[other], state.columns[other] = old_row, old_column


@kernel
def _deposit_all(state: Annealing) -> None:
    for item in range(len(state.rows)):
        _deposit(state, state.rows[item], state.columns[item], 1.0)


@kernel
def _deposit(state: Annealing, row: int, column: int, amount: float) -> None:
    n_rows, n_columns = state.occupants.shape
    radius = len(state.pheromone) // 2
    for down in range(len(state.pheromone)):
        r = row + down - radius
        r -= n_rows * (r >= n_rows)  # a negative index wraps by itself
        for across in range(len(state.pheromone)):
            c = column + across - radius
            c -= n_columns * (c >= n_columns)
            state.crowding[r, c] += amount * state.pheromone[down, across]
