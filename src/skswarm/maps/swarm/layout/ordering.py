"""The first stage of the layout, which gives the map its global order.

Each item leaves its coordinates as a scent on its cell. The scent spreads, and the item moves to
the cell that smells most like itself. As in emergent ant clustering, the radius starts large and
shrinks, and the density of items plays no part.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft

from skswarm.core.grid import Grid
from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.random import randint

_N_FOLLOWED, _N_RANDOM, _N_NEARBY = 4, 2, 17
_N_OFFERS = 64


class Flock(NamedTuple):
    scents: np.ndarray  # [item, scent]
    neighbours: np.ndarray  # [item, rank]
    groups: np.ndarray  # [item]
    cells: np.ndarray  # [item], which items may share
    territories: np.ndarray  # [cell]: the group that may go there


def order(flock: Flock, grid: Grid, radii: np.ndarray, stream: np.ndarray) -> Iterator[None]:
    """Move the items, yielding after the round of each radius."""
    frequencies = fft.fftfreq(grid.n_rows)[:, None] ** 2 + fft.rfftfreq(grid.n_columns) ** 2
    laid = np.vstack([flock.scents.T, np.ones(len(flock.cells))])
    for radius in radii:
        field = np.array([np.bincount(flock.cells, scent, grid.n_cells) for scent in laid])
        spread = np.exp(-2 * (np.pi * radius) ** 2 * frequencies)
        field = fft.irfft2(fft.rfft2(field.reshape(-1, *grid.shape)) * spread, grid.shape)
        means = np.moveaxis(field[:-1] / np.maximum(field[-1], 1e-6), 0, -1)
        _follow(flock, np.ascontiguousarray(means), int(radius) + 1, stream)
        yield


@kernel
def _follow(flock: Flock, field: np.ndarray, step: int, stream: np.ndarray) -> None:
    n_rows, n_columns, n_scents = field.shape
    n_neighbours = flock.neighbours.shape[1]
    for item in range(len(flock.cells)):
        least = np.inf
        for attempt in range(1 + _N_FOLLOWED + _N_RANDOM + _N_NEARBY):
            row, column = divmod(flock.cells[item], n_columns)
            if attempt > _N_FOLLOWED + _N_RANDOM:
                row = (row + randint(stream, 2 * step + 1) - step) % n_rows
                column = (column + randint(stream, 2 * step + 1) - step) % n_columns
            elif attempt > _N_FOLLOWED:
                row, column = randint(stream, n_rows), randint(stream, n_columns)
            elif attempt > 0:
                followed = flock.neighbours[item, randint(stream, n_neighbours)]
                row, column = divmod(flock.cells[followed], n_columns)
            if flock.territories[row * n_columns + column] != flock.groups[item]:
                continue
            mismatch = 0.0
            for scent in range(n_scents):
                mismatch += (flock.scents[item, scent] - field[row, column, scent]) ** 2
            if mismatch < least:
                least, flock.cells[item] = mismatch, row * n_columns + column


def unstack(grid: Grid, cells: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """A cell for each item among the ``allowed``: its own, or else the nearest free one."""
    cells, free = cells.copy(), allowed
    waiting = np.arange(len(cells))
    while len(waiting):
        count = min(len(free), len(waiting), _N_OFFERS)
        offers = grid.tree(free).query(grid.points(cells[waiting]), range(1, count + 1))[1]
        taken = np.zeros(len(free), bool)
        for choice in range(count):
            asking = np.flatnonzero(~taken[offers[:, choice]])
            won, first = np.unique(offers[asking, choice], return_index=True)
            cells[waiting[asking[first]]], taken[won] = free[won], True
            waiting, offers = (np.delete(a, asking[first], axis=0) for a in (waiting, offers))
            if not len(waiting):
                break
        free = free[~taken]
    return cells
