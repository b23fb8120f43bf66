"""How well a map, on a grid or a plain plane, keeps the rows' neighbourhoods."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_array

from skswarm.core.grid import Grid
from skswarm.metrics.distances import check_pairs, checked_rows, distance_blocks

# Equal distances on a hexagonal grid differ by rounding.
_GRID_DECIMALS = 6


def trustworthiness(
    X: Any,
    embedding: Any,
    grid_shape: Any = None,
    *,
    toroidal: bool = True,
    hexagonal: bool = False,
    metric: str = "euclidean",
    n_neighbors: int = 10,
) -> float:
    """How far neighbours on the map are neighbours in the data: 1 is best, and chance is about 0.5.

    This is Venna and Kaski's measure. Where distances tie, on the map or in the data, the result
    is the exact mean over all ways to break the ties, so the order of the rows does not matter.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
        With ``metric="precomputed"``, the square matrix of dissimilarities.
    embedding : array of shape (n_samples, 2)
        Each row's grid row and column. Without a grid, coordinates in any number of dimensions.
    grid_shape : (int, int), optional
        None is a plain plane, for which ``toroidal`` and ``hexagonal`` are ignored.
    toroidal, hexagonal : bool
        The grid's geometry.
    metric : str, default="euclidean"
        Any of ``sklearn.metrics.pairwise_distances``. Euclidean distance skips missing values.
    n_neighbors : int, default=10
        Fewer than half of the rows.
    """
    X, layout = _checked(X, embedding, grid_shape, toroidal, hexagonal, metric)
    pairs = ((on_map, in_data) for in_data, on_map in _blocks(X, metric, layout))
    return _rank_score(pairs, X.shape[0], n_neighbors)


def continuity(
    X: Any,
    embedding: Any,
    grid_shape: Any = None,
    *,
    toroidal: bool = True,
    hexagonal: bool = False,
    metric: str = "euclidean",
    n_neighbors: int = 10,
) -> float:
    """How far neighbours in the data stay neighbours on the map: a torn map scores low.

    It is ``trustworthiness`` with the two spaces exchanged, and takes the same parameters.
    """
    X, layout = _checked(X, embedding, grid_shape, toroidal, hexagonal, metric)
    return _rank_score(_blocks(X, metric, layout), X.shape[0], n_neighbors)


def minimal_path_length(
    X: Any,
    embedding: Any,
    grid_shape: Any = None,
    *,
    toroidal: bool = True,
    hexagonal: bool = False,
    metric: str = "euclidean",
    radius: float = 2,
) -> float:
    """The sum, over rows, of the mean dissimilarity to their map neighbours. Lower is better.

    This is equation 5 of Herrmann and Ultsch, "Clustering with swarm algorithms compared to
    emergent SOM". Neighbours lie within ``radius`` along each axis, so the default is the paper's
    window of 25 cells; on a hexagonal grid the window is round. An empty window is widened until
    it holds a row, since a zero would reward scattering. The other parameters are those of
    ``trustworthiness``.
    """
    if not isinstance(radius, Real) or not float(radius) >= 0:
        raise ValueError(f"radius must be a number from 0 up, not {radius!r}.")
    X, layout = _checked(X, embedding, grid_shape, toroidal, hexagonal, metric)
    is_round = hexagonal and grid_shape is not None
    total = 0.0
    for in_data, on_map in _blocks(X, metric, layout, square_window=not is_round):
        known = np.isfinite(in_data)
        least = on_map.min(axis=1, where=known, initial=np.inf, keepdims=True)
        window = known & (on_map <= np.maximum(least, radius**2))
        total += np.sum(in_data.sum(axis=1, where=window) / np.maximum(window.sum(axis=1), 1))
    return float(total)


def _checked(
    X: Any, embedding: Any, shape: Any, toroidal: bool, hexagonal: bool, metric: str
) -> tuple[Any, tuple[np.ndarray, Grid | None]]:
    """The rows, and their points on the map with its grid."""
    X = checked_rows(X, metric)
    check_pairs(X.shape[0] ** 2)
    points = check_array(embedding, dtype=np.float64, input_name="embedding")
    if len(points) != X.shape[0]:
        raise ValueError(f"X has {X.shape[0]:,} rows, but the embedding has {len(points):,}.")
    if shape is None:
        return X, (points, None)
    grid = Grid.of(shape, toroidal, hexagonal)
    return X, (grid.points(checked_cells(points, grid)), grid)


def checked_cells(points: np.ndarray, grid: Grid) -> np.ndarray:
    """The cells at a user's grid rows and columns."""
    if points.shape[1] != 2 or (points % 1).any() or ((points < 0) | (points >= grid.shape)).any():
        raise ValueError(
            f"On a grid of shape {grid.shape}, the embedding must hold each row's grid row and "
            "column, as whole numbers from 0. For plain coordinates, leave grid_shape out."
        )
    return grid.cells(points.astype(np.int64))


def _blocks(
    X: Any, metric: str, layout: tuple[np.ndarray, Grid | None], square_window: bool = False
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Distances in the data and squared ones on the map. A row's own are NaN, which sorts last."""
    points, grid = layout
    combine = np.maximum if square_window else np.add
    for rows, in_data in distance_blocks(X, X, metric):
        on_map = np.zeros(in_data.shape)
        for axis, along in enumerate(points.T.copy()):
            apart = np.abs(along[rows, None] - along)
            if grid is not None and grid.toroidal:
                np.minimum(apart, grid.extent[axis] - apart, out=apart)
            combine(on_map, apart * apart, out=on_map)
        if grid is not None and grid.hexagonal:
            on_map = on_map.round(_GRID_DECIMALS)
        np.fill_diagonal(in_data[:, rows], np.nan)
        np.fill_diagonal(on_map[:, rows], np.nan)
        yield in_data, on_map


def _rank_score(blocks: Iterator[tuple[np.ndarray, np.ndarray]], n: int, k: int) -> float:
    """Neighbours are chosen by each block's first distances, and ranked by its second."""
    if not isinstance(k, Integral) or not 1 <= k < n / 2:
        raise ValueError(
            f"n_neighbors must be a whole number from 1 to below half the {n:,} rows, not {k!r}."
        )
    penalty = 0.0
    for choosing, ranking in blocks:
        limits = np.partition(choosing, k - 1, axis=1)[:, k - 1]
        for near, limit, far in zip(choosing, limits, ranking, strict=True):
            chosen = np.flatnonzero(near <= limit)
            tied = near[chosen] == limit
            probabilities = np.where(tied, 1 - (len(chosen) - k) / np.count_nonzero(tied), 1)
            ordered = np.sort(far)
            before, last = (ordered.searchsorted(far[chosen], side) for side in ("left", "right"))
            # Each rank in (before, last] is as likely, and costs as much as it exceeds k.
            low, high = np.maximum(before - k, 0), np.maximum(last - k, 0)
            penalty += probabilities @ (
                (high * (high + 1) - low * (low + 1)) / (2 * (last - before))
            )
    return float(1 - 2 * penalty / (n * k * (2 * n - 3 * k - 1)))
