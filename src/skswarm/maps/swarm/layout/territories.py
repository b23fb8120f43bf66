"""Dividing the toroid among the clusters, so that each lies in one piece."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from skswarm.core.grid import Grid
from skswarm.maps.graph import components

RIDGE = -1
_N_ROUNDS = 40
_RIDGE_WIDTH = 2
# So many cells, for each group or in all, measure the areas well enough.
_PROBES_PER_GROUP, _MIN_PROBES = 400, 10_000


def divide(grid: Grid, groups: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """For each cell, the group whose items may go there, or RIDGE.

    The territories start where the groups' items are. They are the regions of a power diagram,
    and so convex, with areas that follow the groups' sizes. Each holds a cell for every item.
    """
    sizes = np.bincount(groups)
    if len(sizes) == 1:
        return np.zeros(grid.n_cells, np.int64)
    points = grid.points(np.arange(grid.n_cells))
    # A small group gets more room for each item, because more of its room goes to ridges.
    wanted = (np.sqrt(sizes * grid.n_cells / len(groups)) + 2 * _RIDGE_WIDTH) ** 2
    wanted *= grid.n_cells / wanted.sum()
    centres, powers = _centres(grid, points[cells], groups, len(sizes)), wanted / np.pi
    stride = max(1, int((grid.n_cells / max(_PROBES_PER_GROUP * len(sizes), _MIN_PROBES)) ** 0.5))
    probes = points[(points % stride == 0).all(axis=1)]
    for _ in range(_N_ROUNDS - 1):
        owners = _power_diagram(grid, centres, powers, probes)
        areas = np.bincount(owners, minlength=len(sizes)) * len(points) / len(probes)
        centres[areas > 0] = _centres(grid, probes, owners, len(sizes))[areas > 0]
        powers += (wanted - areas) / 5
    owners = _power_diagram(grid, centres, powers, points)
    return with_ridges(grid, _with_room(grid, owners, sizes, centres), sizes, np.arange(len(sizes)))


def _power_diagram(
    grid: Grid, centres: np.ndarray, powers: np.ndarray, points: np.ndarray
) -> np.ndarray:
    # A power is a height above the plane, which makes the diagram one of nearest centres.
    lifted = np.column_stack([centres % grid.extent, np.sqrt(powers.max() - powers)])
    tree = KDTree(lifted, boxsize=[*grid.extent, 0])
    return np.asarray(tree.query(np.column_stack([points, np.zeros(len(points))]))[1])


def with_ridges(grid: Grid, owners: np.ndarray, sizes: np.ndarray, lands: np.ndarray) -> np.ndarray:
    """The cells' owners, with RIDGE between lands, as far as their groups can spare the room."""
    around = grid.neighbours()
    for _ in range(_RIDGE_WIDTH):
        land = np.where(owners == RIDGE, RIDGE, lands[owners])
        inner = np.where((land[around] == land[:, None]).all(axis=1), owners, RIDGE)
        roomy = np.bincount(inner[inner != RIDGE], minlength=len(sizes)) >= 1.5 * sizes
        owners = np.where(roomy[owners], inner, owners)
    return owners


def strays(grid: Grid, groups: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The items outside the main part of their group's region, which is the cells nearest to it."""
    region, around = groups[grid.owners(cells)], grid.neighbours()
    cell, side = np.nonzero(region[around] == region[:, None])
    parts = components(len(region), np.c_[cell, around[cell, side]])[cells]
    largest = sparse.csr_array((np.ones(len(cells)), (groups, parts))).argmax(axis=1)
    return np.flatnonzero(parts != largest[groups])


def _centres(grid: Grid, points: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """Each group's circular mean."""
    sums = np.zeros((n_groups, 2), complex)
    np.add.at(sums, groups, np.exp(2j * np.pi * points / grid.extent))
    return (np.angle(sums) / (2 * np.pi) + 1) * grid.extent


def _with_room(
    grid: Grid, owners: np.ndarray, sizes: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    """On a crowded grid, a group that is short of cells takes the nearest that others can spare."""
    owners, everywhere = owners.copy(), np.arange(grid.n_cells)
    spare = np.bincount(owners, minlength=len(sizes)) - sizes
    for group in np.flatnonzero(spare < 0):
        centre = grid.cells(centres[group].astype(int) % grid.shape)
        for cell in np.argsort(grid.distances(everywhere, centre), kind="stable"):
            if spare[owners[cell]] > 0:
                spare[[owners[cell], group]] += -1, 1
                owners[cell] = group
                if spare[group] == 0:
                    break
    return owners
