"""The first stage of the layout, which gives the map its global order.

Each item deposits its coordinates as pheromone on its cell. The pheromone diffuses, and the item
moves to the cell whose pheromone is most like its own. As in emergent ant clustering, the radius
starts large and shrinks, and the density of items plays no part.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft

from skswarm.core.grid import Grid
from skswarm.core.jit.bits import span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint

_N_FOLLOWED, _N_RANDOM, _N_NEARBY = 4, 2, 17


class Ordering(NamedTuple):
    pheromones: np.ndarray  # [item, pheromone]
    neighbours: np.ndarray  # [item, rank]
    groups: np.ndarray  # [item]
    cells: np.ndarray  # [item], which items may share
    territories: np.ndarray  # [cell]: the group that may go there


def order(ordering: Ordering, grid: Grid, radii: np.ndarray, stream: np.ndarray) -> Iterator[None]:
    """Move the items, yielding after the round of each radius."""
    frequencies = fft.fftfreq(grid.n_rows)[:, None] ** 2 + fft.rfftfreq(grid.n_columns) ** 2
    laid = np.vstack([ordering.pheromones.T, np.ones(len(ordering.cells))])
    for radius in radii:
        field = np.array(
            [np.bincount(ordering.cells, pheromone, grid.n_cells) for pheromone in laid]
        )
        spread = np.exp(-2 * (np.pi * radius) ** 2 * frequencies)
        field = fft.irfft2(fft.rfft2(field.reshape(-1, *grid.shape)) * spread, grid.shape)
        means = np.moveaxis(field[:-1] / np.maximum(field[-1], 1e-6), 0, -1)
        _follow(ordering, np.ascontiguousarray(means), int(radius) + 1, stream)
        yield


@inline_kernel
def wrapped(position: int, side: int) -> int:
    """``position % side``, without the division if it is on the grid already."""
    return position if 0 <= position < side else position % side


@kernel
def _follow(ordering: Ordering, field: np.ndarray, step: int, stream: np.ndarray) -> None:
    n_rows, n_columns, n_pheromones = field.shape
    n_neighbours = ordering.neighbours.shape[1]
    for item in range(len(ordering.cells)):
        least, own = np.inf, ordering.pheromones[item]
        best_row, best_column = divmod(ordering.cells[item], n_columns)
        for attempt in range(1 + _N_FOLLOWED + _N_RANDOM + _N_NEARBY):
            row, column = best_row, best_column
            if attempt > _N_FOLLOWED + _N_RANDOM:
                row = wrapped(row + randint(stream, 2 * step + 1) - step, n_rows)
                column = wrapped(column + randint(stream, 2 * step + 1) - step, n_columns)
            elif attempt > _N_FOLLOWED:
                row, column = randint(stream, n_rows), randint(stream, n_columns)
            elif attempt > 0:
                followed = ordering.neighbours[item, randint(stream, n_neighbours)]
                row, column = divmod(ordering.cells[followed], n_columns)
            if ordering.territories[row * n_columns + column] != ordering.groups[item]:
                continue
            mismatch, found = 0.0, field[row, column]
            for pheromone in span(0, n_pheromones):
                mismatch += (own[pheromone] - found[pheromone]) ** 2
            if mismatch < least:
                least, best_row, best_column = mismatch, row, column
        ordering.cells[item] = best_row * n_columns + best_column
