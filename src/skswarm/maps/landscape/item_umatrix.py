"""The landscape of items on a grid, from their dissimilarities alone."""

import numpy as np

from skswarm.core.grid import Grid
from skswarm.maps.items import Items, paired

_SMOOTHING_STEPS = 2


def item_umatrix(items: Items, grid: Grid, cells: np.ndarray) -> np.ndarray:
    """A height for each cell: the dissimilarity of the items between which it lies.

    Each cell belongs to its nearest item. A cell on the border of that region is as high as the
    items on either side are dissimilar. An item's own cell is as high as its lower borders, and
    the ground between is interpolated.
    """
    owners, around = grid.owners(cells), grid.neighbours()
    around = np.where(around < 0, np.arange(grid.n_cells)[:, None], around)
    cell, side = np.nonzero(owners[around] != owners[:, None])
    if not len(cell):
        return np.zeros(grid.shape)
    pairs, pair = np.unique(
        owners[cell] * len(cells) + owners[around[cell, side]], return_inverse=True
    )
    first, second = np.divmod(pairs, len(cells))
    apart = paired(items, first, items, second)

    # A harmonic mean, so that a stranger across a ridge does not lift an item out of its valley.
    closeness = np.bincount(first, 1 / np.maximum(apart, 1e-300), len(cells))
    floors = np.bincount(first, minlength=len(cells))[owners] / closeness[owners]
    n_borders = np.bincount(cell, minlength=grid.n_cells)
    on_border = n_borders > 0
    borders = np.bincount(cell, apart[pair], grid.n_cells)[on_border] / n_borders[on_border]

    everywhere = np.arange(grid.n_cells)
    ridge = grid.owners(everywhere[on_border])
    from_item = grid.distances(everywhere, cells[owners])
    to_border = grid.distances(everywhere, everywhere[on_border][ridge])
    heights = floors + (borders[ridge] - floors) * from_item / (from_item + to_border + 0.5)
    for _ in range(_SMOOTHING_STEPS):
        heights = (heights + heights[around].mean(axis=1)) / 2
    return heights.reshape(grid.shape)
