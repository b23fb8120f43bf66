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
from skswarm.core.jit.bits import span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.maps.swarm.layout.ordering import Ordering, wrapped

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
    places: np.ndarray  # [item]: see `_place`
    groups: np.ndarray
    occupants: np.ndarray  # [row, column]
    territories: np.ndarray  # [row, column]: the group that may go there
    crowding: np.ndarray  # [row, column]: the pheromone of all items but the cell's own
    pull: np.ndarray  # [one place less another, from the middle]
    pheromone: np.ndarray  # [row offset, column offset], centred
    movers: np.ndarray  # the items that propose moves

    @staticmethod
    def of(graph: sparse.csr_array, grid: Grid, ordering: Ordering) -> "Annealing":
        cells = ordering.cells
        occupants = np.full(grid.n_cells, FREE)
        occupants[cells] = np.arange(len(cells))
        apart = grid.distances(np.array(0), np.arange(grid.n_cells))
        pull = (np.log1p(apart**2) + _STRETCH * apart / max(grid.shape)).astype(np.float32)
        pull = np.tile(pull.reshape(grid.shape), (2, 2)).ravel()
        rows, columns = np.divmod(cells, grid.n_columns)
        radius = min(_CROWDING_RADIUS, (min(grid.shape) - 1) // 2)
        squares = np.add.outer(*2 * [np.arange(-radius, radius + 1) ** 2])
        pheromone = np.where(
            (squares > 0) & (squares <= radius**2 + 1), _CROWDING / (1 + squares), 0
        )
        state = Annealing(
            graph.indptr.astype(np.int64),
            graph.indices.astype(np.uint32),
            graph.data.astype(np.float32),
            rows,
            columns,
            (2 * grid.n_columns * rows + columns).astype(np.int32),
            ordering.groups,
            occupants.reshape(grid.shape),
            ordering.territories.reshape(grid.shape),
            np.zeros(grid.shape),
            pull,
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
        return _total_cost(self) / len(self.rows)


@kernel
def _total_cost(state: Annealing) -> float:
    total = 0.0
    for item in range(len(state.rows)):
        start = _middle(state) - state.places[item]
        for edge in span(state.starts[item], state.starts[item + 1]):
            other = state.places[state.neighbours[edge]]
            total += state.weights[edge] * state.pull[np.uint64(start + other)]
        total += state.crowding[state.rows[item], state.columns[item]]
    return total / 2


@inline_kernel
def _place(state: Annealing, row: int, column: int) -> int:
    """A cell's number on a grid twice as wide, where one subtraction gives the way to another."""
    return 2 * state.occupants.shape[1] * row + column


@inline_kernel
def _middle(state: Annealing) -> int:
    n_rows, n_columns = state.occupants.shape
    return _place(state, n_rows, n_columns)


@kernel
def sweep(state: Annealing, temperature: float, n_passes: int, stream: np.ndarray) -> None:
    """Each mover proposes ``n_passes`` moves, which are accepted by Metropolis's rule."""
    n_rows, n_columns = state.occupants.shape
    for _ in range(n_passes):
        for item in state.movers:
            guide, degree = item, state.starts[item + 1] - state.starts[item]
            if degree and uniform(stream) < 0.5:
                guide = np.int64(state.neighbours[state.starts[item] + randint(stream, degree)])
            row = wrapped(state.rows[guide] + randint(stream, 3) - 1, n_rows)
            column = wrapped(state.columns[guide] + randint(stream, 3) - 1, n_columns)
            gain, luck = change(state, item, row, column), 1 - uniform(stream)
            # The logarithm is dear, and its bound settles most refusals.
            if gain < 0 or (
                gain * luck < temperature * (1 - luck) and gain < -temperature * math.log(luck)
            ):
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
    down = wrapped(row - old_row + radius, n_rows)
    across = wrapped(column - old_column + radius, n_columns)
    if down <= 2 * radius and across <= 2 * radius:
        gain -= state.pheromone[down, across]  # its own pheromone leaves with it
    return gain + state.crowding[row, column] - state.crowding[old_row, old_column]


@inline_kernel
def _pull_change(state: Annealing, item: int, row: int, column: int, partner: int) -> float:
    new, old = _middle(state) - _place(state, row, column), _middle(state) - state.places[item]
    gain = np.float32(0)
    for edge in span(state.starts[item], state.starts[item + 1]):
        if state.neighbours[edge] != partner:
            other = state.places[state.neighbours[edge]]
            more = state.pull[np.uint64(new + other)] - state.pull[np.uint64(old + other)]
            gain += state.weights[edge] * more
    return float(gain)


@kernel
def move(state: Annealing, item: int, row: int, column: int) -> None:
    old_row, old_column = state.rows[item], state.columns[item]
    other = state.occupants[row, column]
    state.occupants[old_row, old_column], state.occupants[row, column] = other, item
    state.rows[item], state.columns[item] = row, column
    state.places[item] = _place(state, row, column)
    if other == FREE:
        _deposit(state, old_row, old_column, -1.0)
        _deposit(state, row, column, 1.0)
    else:
        state.rows[other], state.columns[other] = old_row, old_column
        state.places[other] = _place(state, old_row, old_column)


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
