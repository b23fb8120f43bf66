"""Ultsch's matrices of a codebook: distances (U), densities (P) and the two combined (U*)."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.utils import check_array, gen_batches

from skswarm.core.grid import Grid
from skswarm.maps.items import EUCLIDEAN, INCOMPLETE, Items, paired

_BLOCK_PAIRS = 2**18
_PARETO_SHARE = 0.2
_PARETO_ROWS = 1024


def u_matrix(codebook: Any, *, toroidal: bool = True, hexagonal: bool = False) -> np.ndarray:
    """Each unit's mean distance to the four units beside it, or six on a hexagonal grid.

    ``codebook`` has the shape (grid rows, grid columns, n_features). A column that is NaN
    throughout it is ignored.
    """
    units, _ = _checked_codebook(codebook)
    grid = Grid.of(np.shape(codebook)[:2], toroidal, hexagonal)
    return u_heights(units, grid).reshape(grid.shape)


def p_matrix(X: Any, codebook: Any, *, radius: float | None = None) -> np.ndarray:
    """For each unit, the number of rows within ``radius`` of it, over their observed columns.

    The default is the Pareto radius: that of a ball around a typical row that holds a fifth of
    the others. It is estimated from at most 1,024 rows.
    """
    if radius is not None and not (isinstance(radius, Real) and float(radius) >= 0):
        raise ValueError(f"radius must be a number from 0 up, or None, not {radius!r}.")
    units, used = _checked_codebook(codebook)
    X = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")
    if X.shape[1] != len(used):
        raise ValueError(f"X has {X.shape[1]} columns, but the codebook has {len(used)}.")
    rows = X[:, used]
    if radius is None:
        radius = _pareto_radius(rows[sample(len(rows), _PARETO_ROWS)])
    counts = [(block <= radius**2).sum(axis=1) for block in squared_distances(units, rows)]
    return np.concatenate(counts).reshape(np.shape(codebook)[:2])


def u_star_matrix(u: Any, p: Any) -> np.ndarray:
    """The U-matrix, with each height scaled by the share of units that are denser.

    Ridges vanish where rows are dense, and keep their height where there are few. Units of the
    same density count half, so an even density keeps the U-matrix's shape.
    """
    u, p = np.asarray(u, np.float64), np.asarray(p, np.float64)
    if u.shape != p.shape:
        raise ValueError(f"The U-matrix has the shape {u.shape}, but the P-matrix {p.shape}.")
    return u * (1 - (rankdata(p).reshape(p.shape) - 0.5) / p.size)


def u_heights(units: np.ndarray, grid: Grid) -> np.ndarray:
    total, count = np.zeros((2, grid.n_cells))
    for beside in grid.neighbours().T:
        is_other = (beside >= 0) & (beside != np.arange(grid.n_cells))
        total += is_other * np.linalg.norm(units[beside] - units, axis=1)
        count += is_other
    return total / np.maximum(count, 1)


def squared_distances(units: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
    """[unit, row] for a few units at a time; the largest float for a row with no value."""
    centre = np.median(units, axis=0)
    observed = ~np.isnan(rows)
    units, rows = units - centre, np.where(observed, rows - centre, 0)
    lengths = np.einsum("ij,ij->i", rows, rows)
    if observed.all():
        asking = np.column_stack([units, np.einsum("ij,ij->i", units, units), np.ones(len(units))])
        weights = np.vstack([-2 * rows.T, np.ones(len(rows)), lengths])
    else:
        n_observed = observed.sum(axis=1)
        asking = np.column_stack([units, units**2, np.ones(len(units))])
        weights = np.vstack([-2 * rows.T, observed.T, lengths])
        weights *= rows.shape[1] / np.maximum(n_observed, 1)
        weights[-1, n_observed == 0] = np.finfo(np.float64).max
    for some in gen_batches(len(units), max(4, _BLOCK_PAIRS // len(rows))):
        squares = asking[some] @ weights
        yield np.maximum(squares, 0, out=squares)


def sample(n: int, most: int) -> np.ndarray:
    """The same positions in every call, and no pattern that a sorted table could follow."""
    return np.sort(np.random.default_rng(0).choice(n, min(n, most), replace=False))


def _pareto_radius(rows: np.ndarray) -> float:
    items = Items.dense(INCOMPLETE if np.isnan(rows).any() else EUCLIDEAN, rows, unrelated=np.inf)
    distances = paired(items, items.ids[:, None], items, items.ids)
    radii = np.quantile(distances, _PARETO_SHARE, axis=1, method="higher")
    return float(np.median(radii[np.isfinite(radii)])) if np.isfinite(radii).any() else 0.0


def _checked_codebook(codebook: Any) -> tuple[np.ndarray, np.ndarray]:
    """[unit, used column], and which columns are used."""
    units = np.asarray(codebook, np.float64)
    if units.ndim != 3 or not units.size:
        raise ValueError(
            "The codebook's shape must be (grid rows, grid columns, n_features), "
            f"not {units.shape}."
        )
    units = units.reshape(-1, units.shape[2])
    used = np.asarray(~np.isnan(units).all(axis=0))
    if not np.isfinite(units[:, used]).all():
        raise ValueError("The codebook has NaN or infinite values.")
    return units[:, used], used
