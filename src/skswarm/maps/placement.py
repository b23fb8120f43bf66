"""Finding free cells for items, while the others keep their arrangement."""

import numpy as np
from scipy.stats import rankdata

from skswarm.core.grid import Grid

_N_SITES = 512
_MOAT = 3
# Rows make way up to so many radii from a clearing's centre.
_PUSHED = 2.5
_N_OFFERS = 64
UNKNOWN = -1


def regridded(cells: np.ndarray, old: Grid, new: Grid) -> np.ndarray:
    """The same places, as shares of the sides, on another grid."""
    return new.cells((2 * old.embedding(cells) + 1) * new.shape // (2 * np.array(old.shape)))


def make_clearing(
    grid: Grid,
    cells: np.ndarray,
    members: np.ndarray,
    vectors: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Give a new group's members cells in a disc, and push the items there aside.

    The disc lies on open ground, and rather near the item that is most like the group.
    """
    placed, side = np.flatnonzero(cells != UNKNOWN), min(grid.shape)
    mean = vectors[members].mean(axis=0)
    kin = placed[((vectors[placed] - mean) ** 2).sum(axis=1).argmin()]
    radius = min(np.sqrt(len(members) / len(cells) * grid.n_cells / np.pi), 0.3 * side)
    cleared = min(radius + _MOAT, 0.4 * side)
    sites = rng.integers(grid.n_cells, size=_N_SITES)
    gaps = np.minimum(grid.tree(cells[placed]).query(grid.points(sites))[0], cleared)
    best = (gaps / (side + grid.distances(sites, cells[kin]))).argmax()
    centre, outer = grid.points(sites[best]), min(_PUSHED * cleared, side / 2)

    offsets = (grid.points(cells[placed]) - centre + grid.extent / 2) % grid.extent
    offsets -= grid.extent / 2
    squares = np.maximum((offsets**2).sum(axis=1), 1e-9)
    # Squared radii are areas, so the ring is squeezed evenly.
    pushed = np.interp(squares, [gaps[best] ** 2, outer**2], [cleared**2, outer**2])
    offsets *= np.sqrt(np.maximum(pushed / squares, 1))[:, None]
    cells[placed] = _cells_at(grid, centre + offsets)
    cells[members] = _cells_at(grid, centre + 0.85 * radius * _disc(vectors[members] - mean))


def _disc(vectors: np.ndarray) -> np.ndarray:
    """Centred vectors, spread evenly over the unit disc by their two widest axes."""
    axes = np.linalg.svd(vectors, full_matrices=False)[0][:, :2]
    points = axes @ np.array([1, 1j])[: axes.shape[1]]
    points = np.sqrt(rankdata(abs(points)) / len(points)) * np.exp(1j * np.angle(points))
    return np.column_stack([points.real, points.imag])


def _cells_at(grid: Grid, points: np.ndarray) -> np.ndarray:
    return grid.cells(np.rint(points).astype(np.int64) % grid.shape)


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
