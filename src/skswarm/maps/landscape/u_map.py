"""U-Maps: a codebook for any projection of any items, so that it has a landscape."""

import math
from typing import Any

import numpy as np
from scipy import ndimage, sparse
from sklearn.utils import check_array

from skswarm.core.grid import Grid
from skswarm.maps.fitted_map import by_size
from skswarm.maps.items import EUCLIDEAN, Items, distinct, paired
from skswarm.maps.landscape.umatrix import sample, u_heights
from skswarm.maps.landscape.watershed import cluster_units
from skswarm.metrics.projections import checked_cells

# A larger grid's landscape is worked out on a coarser one.
_MAX_SIDE = 128
_SPACING_ROWS = 4096
# An even map's Gaussian, in spacings of its rows (tuned on FCPS), and its most, in sides.
_EVEN_SIGMA, _MOST_EVEN_SIGMA = 1.4, 1 / 10
# Plain coordinates get so many cells a row, and a grid of at least so many.
_CELLS_PER_ROW, _LEAST_CELLS = 8, 4000
_N_LANDMARKS, _MAX_DIMENSIONS = 512, 48
# Smaller weights become zero, since their products would be subnormal numbers, which are slow.
_LEAST_WEIGHT = 1e-100


def interpolated(
    vectors: np.ndarray, grid: Grid, cells: np.ndarray, is_even: bool = False
) -> np.ndarray:
    """Each cell's vector as a batch map would set it: the weighted mean of the rows around.

    ``is_even`` says that the rows spread over the whole grid, so that small clearings mean nothing.
    """
    # As wide as the typical spacing of the rows, which is half the way to the twelfth nearest.
    asking = grid.points(cells[sample(len(cells), _SPACING_ROWS)])
    reach = grid.tree(cells).query(asking, [min(13, len(cells))])[0]
    sigma = max(float(np.median(reach)) / 2, 1.0)
    if is_even:
        share = min(_EVEN_SIGMA / math.sqrt(len(cells)), _MOST_EVEN_SIGMA)
        sigma = share * math.sqrt(grid.n_cells)
    members, nearest = membership(cells, grid.n_cells), vectors[grid.owners(cells)]
    return local_means(grid, members @ vectors, members.sum(axis=1)[:, None], sigma, nearest)


def coordinates(items: Items) -> np.ndarray:
    """Vectors whose distances are the items' dissimilarities, as nearly as may be.

    Complete numeric rows are their own. Others are placed by classical scaling from their
    dissimilarities to some landmarks (de Silva and Tenenbaum's landmark MDS).
    """
    if items.kind == EUCLIDEAN:
        return items.values
    landmarks = sample(items.n_items, _N_LANDMARKS)
    among = paired(items, landmarks[:, None], items, landmarks)
    unit = among.max() or 1.0
    squares = (among / unit) ** 2
    means = squares.mean(axis=0)
    values, axes = np.linalg.eigh((means + means[:, None] - squares - means.mean()) / 2)
    kept = np.flatnonzero(values > 1e-9)[-_MAX_DIMENSIONS:]
    placing = axes[:, kept] / np.sqrt(values[kept]) * unit / 2
    blocks = np.array_split(np.arange(items.n_items), 1 + items.n_items // _N_LANDMARKS)
    apart = (paired(items, block[:, None], items, landmarks) / unit for block in blocks)
    first, copies = distinct(items)  # a product may round equal rows apart
    return np.concatenate([(means - block**2) @ placing for block in apart])[first][copies]


def on_grid(embedding: Any, shape: Any, toroidal: bool, hexagonal: bool) -> tuple[Grid, np.ndarray]:
    """A user's projection as cells. Without a shape, a planar grid is laid over its points."""
    points = check_array(embedding, dtype=np.float64, input_name="projection")
    if points.shape[1] != 2:
        raise ValueError(f"The projection must have two columns, not {points.shape[1]}.")
    if shape is not None:
        grid = Grid.of(shape, toroidal, hexagonal)
        return grid, checked_cells(points, grid)
    side = min(math.isqrt(max(_CELLS_PER_ROW * len(points), _LEAST_CELLS)), _MAX_SIDE)
    points = points - points.min(axis=0)
    places = np.rint(points / (points.max() or 1) * (side - 1)).astype(np.int64)
    grid = Grid.of(places.max(axis=0) + 1, toroidal=False)
    return grid, grid.cells(places)


def coarsened(grid: Grid, cells: np.ndarray) -> tuple[Grid, np.ndarray]:
    factor = max(grid.shape) / _MAX_SIDE
    if factor <= 1:
        return grid, cells
    n_rows, n_columns = (max(1, round(side / factor)) for side in grid.shape)
    coarse = Grid(n_rows, n_columns, grid.toroidal)
    return coarse, coarse.cells(grid.embedding(cells) * coarse.shape // grid.shape)


def refined(heights: np.ndarray, grid: Grid) -> np.ndarray:
    """Heights from the coarsened grid, on the grid itself."""
    if heights.shape == grid.shape:
        return heights
    mode, zoom = "grid-wrap" if grid.toroidal else "nearest", np.divide(grid.shape, heights.shape)
    return ndimage.zoom(heights, zoom, order=1, mode=mode, grid_mode=True)


def membership(cells: np.ndarray, n_cells: int) -> sparse.csc_array:
    """[cell, row]: a product with it sums the rows of each cell, in their order."""
    n = len(cells)
    return sparse.csc_array((np.ones(n), cells, np.arange(n + 1)), (n_cells, n))


def local_means(
    grid: Grid, sums: np.ndarray, counts: np.ndarray, sigma: float, fallback: np.ndarray
) -> np.ndarray:
    """Each cell's Gaussian-weighted mean of the rows; ``fallback`` where none is within reach."""
    totals, weights = np.hsplit(blur(grid, np.hstack([sums, counts]), sigma), [sums.shape[1]])
    return np.divide(totals, weights, out=fallback.copy(), where=weights > 0)


def blur(grid: Grid, values: np.ndarray, sigma: float) -> np.ndarray:
    """For each cell, the sum of all cells' values, weighted by a Gaussian of their distance.

    A Gaussian is a product over the two axes, so this is two small matrix products.
    """

    def gaussian(offsets: np.ndarray, axis: int) -> np.ndarray:
        apart = np.abs(offsets)
        if grid.toroidal:
            apart = np.minimum(apart, grid.extent[axis] - apart)
        weights = np.exp(-0.5 * (apart / sigma) ** 2)
        return np.where(weights < _LEAST_WEIGHT, 0, weights)

    rows, columns = (np.arange(side) for side in grid.shape)
    down = gaussian(np.subtract.outer(rows, rows) * grid.row_spacing, 0)
    field = values.reshape(*grid.shape, values.shape[1])
    blurred = np.zeros(field.shape)
    # Odd hexagonal rows are shifted against even ones, so each pairing has its own weights.
    step = 1 + grid.hexagonal
    for target, source in np.ndindex(step, step):
        across = gaussian(np.subtract.outer(columns, columns) + (target - source) / 2, 1)
        weights = down[target::step, source::step]
        blurred[target::step] += np.tensordot(weights, across @ field[source::step], 1)
    return blurred.reshape(values.shape)


def retrieve(
    items: Items, grid: Grid, cells: np.ndarray, is_even: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The U-Map [grid row, grid column] of items at these cells, and each item's cluster.

    Clusters are numbered from the largest, and equal items share one.
    """
    heights, labels = u_star_c(coordinates(items), grid, cells, is_even)
    first, copies = distinct(items)
    return heights, by_size(labels[first][copies])


def u_star_c(
    vectors: np.ndarray, grid: Grid, cells: np.ndarray, is_even: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    coarse, places = coarsened(grid, cells)
    units = interpolated(vectors, coarse, places, is_even)
    heights = u_heights(units, coarse)
    labels = cluster_units(units, heights, coarse, vectors, places)
    return refined(heights.reshape(coarse.shape), grid), labels[places]
