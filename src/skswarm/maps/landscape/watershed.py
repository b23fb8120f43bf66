"""U*C on a codebook: units immerse into their cluster's core, and watersheds part the cores."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from skswarm.core.grid import Grid
from skswarm.maps.fitted_map import by_size
from skswarm.maps.items import EUCLIDEAN, Items, distinct
from skswarm.maps.landscape.umatrix import sample, squared_distances, u_star_matrix

# Densities are estimated from at most so many rows.
_DENSITY_ROWS = 4096
# A density is read from the mean distance to the nearest rows: 6 close up, and 2 √n at large.
_CLOSE_RANK, _WIDE_RANK = 6, 2
# A gap is a pass this far above both valleys' mean level, in logarithms. If the smaller valley has
# m rows, it must be higher by _DOUBT / √m.
_GAP, _DOUBT = 0.47, 0.55
_LEAST_ROWS = 3
# A dip is a pass whose logarithmic density is this far below that of both valleys' cores.
_DIP = 0.5
# Where the straight line between two cores is probed.
_STOPS = np.linspace(0.1, 0.9, 9)[:, None]


def descend(grid: Grid, heights: np.ndarray) -> np.ndarray:
    """For each cell, the minimum at which steepest descent from it ends."""
    cells, beside = np.arange(grid.n_cells), grid.neighbours()
    choices = np.column_stack([cells, np.where(beside < 0, cells[:, None], beside)])
    # Ranks tilt a plateau, so that it drains to a few of its cells.
    ends = choices[cells, rankdata(heights, "ordinal")[choices].argmin(axis=1)]
    while not np.array_equal(further := ends[ends], ends):
        ends = further
    return ends


class Watershed(NamedTuple):
    basins: np.ndarray  # [cell], numbered from 0
    pairs: np.ndarray  # [border, 2]: the basins that meet there
    steps: np.ndarray  # [step, 2]: neighbouring cells in different basins
    borders: np.ndarray  # [step]: the border that it crosses

    @staticmethod
    def of(grid: Grid, heights: np.ndarray) -> "Watershed":
        basins = np.unique(descend(grid, heights), return_inverse=True)[1]
        beside = grid.neighbours()
        cell, side = np.nonzero((beside >= 0) & (basins[beside] > basins[:, None]))
        steps = np.column_stack([cell, beside[cell, side]])
        pairs, borders = np.unique(basins[steps], axis=0, return_inverse=True)
        return Watershed(basins, pairs, steps, borders.ravel())

    def passes(self, heights: np.ndarray) -> np.ndarray:
        """For each border, the least height at which it can be crossed."""
        lowest = np.full(len(self.pairs), np.inf)
        np.minimum.at(lowest, self.borders, heights[self.steps].max(axis=1))
        return lowest


def cluster_units(
    units: np.ndarray, u: np.ndarray, grid: Grid, rows: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """Each unit's cluster, numbered from that with most rows. The rows lie at ``cells``."""
    if not u.any():
        return np.zeros(grid.n_cells, np.int64)
    taken, first, counts = np.unique(cells, return_index=True, return_counts=True)
    weights = np.bincount(taken, counts, grid.n_cells)
    is_few = len(taken) < 2 * _CLOSE_RANK and counts.min() >= _CLOSE_RANK
    if is_few and (rows == rows[first[np.searchsorted(taken, cells)]]).all():
        # Copies of a few rows have no density, and a batch map may put them side by side.
        labels = np.vstack(list(squared_distances(units, rows[first]))).argmin(axis=1)
        labels[taken] = np.arange(len(taken))
        return by_size(labels, weights)

    chosen = sample(len(rows), _DENSITY_ROWS)
    rows, hits = rows[chosen], np.bincount(cells[chosen], minlength=grid.n_cells)
    rank = min(int(_WIDE_RANK * math.sqrt(len(rows))), len(rows) - 1)
    close, (wide, inner, outer) = _close_radii(units, rows), _wide_radii(units, rows, rank)
    # In d dimensions, twice the rows lie within 2^(1/d) times the radius.
    doubling = np.median((_logarithm(outer) - _logarithm(inner))[cells[chosen]])
    dimensions = math.log(2) / max(doubling, math.log(2) / units.shape[1])

    @cache
    def straight_pass(a: int, b: int) -> float:
        stops = units[a] + _STOPS * (units[b] - units[a])
        return dimensions * _logarithm(_wide_radii(stops, rows, rank)[0], wide).max()

    # Down the distances, away from a border; then up the densities, to a core.
    immersion = descend(grid, close)[descend(grid, u)]
    watershed = Watershed.of(grid, u_star_matrix(u, -close))
    levels, sparsity = (_logarithm(u) + _logarithm(close)) / 2, dimensions * _logarithm(wide)
    labels = _flood(watershed, levels, sparsity, hits, rank, straight_pass)[immersion]

    # Immersion can drain a valley of its rows. It then joins the nearest that has some.
    labels = np.where(np.isin(labels, labels[taken]), labels, labels[taken[grid.owners(taken)]])
    return by_size(labels, weights)


def _close_radii(units: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each unit's mean distance to its few nearest rows."""
    # Copies count once; otherwise each value of a rounded column would be a valley.
    rows = rows[distinct(Items.dense(EUCLIDEAN, rows))[0]]
    # A mean over most of the rows would be the same everywhere between them.
    rank = min(_CLOSE_RANK, math.ceil(len(rows) / 3))
    least = (np.partition(block, rank - 1)[:, :rank] for block in squared_distances(units, rows))
    return np.concatenate([np.sqrt(squares).mean(axis=1) for squares in least])


def _wide_radii(units: np.ndarray, rows: np.ndarray, rank: int) -> np.ndarray:
    """The mean distance to the ``rank`` nearest rows, and the radii of half of them and of all."""
    radii = []
    for squares in squared_distances(units, rows):
        apart = np.sqrt(np.sort(np.partition(squares, rank)[:, : rank + 1]))
        radii.append(np.stack([apart[:, :rank].mean(axis=1), apart[:, rank // 2], apart[:, rank]]))
    return np.hstack(radii)


def _logarithm(distances: np.ndarray, typical: np.ndarray | None = None) -> np.ndarray:
    """Of distances, with those that are all but zero made alike."""
    negligible = 1e-3 * np.quantile(distances if typical is None else typical, 0.9)
    return np.log(distances + negligible + 1e-300)


def _flood(
    watershed: Watershed,
    levels: np.ndarray,
    sparsity: np.ndarray,
    hits: np.ndarray,
    rank: int,
    straight_pass: Callable[[int, int], float],
) -> np.ndarray:
    """Each cell's valley. Basins join, lowest pass first, unless a gap or a dip parts them.

    A gap is narrow and empty, and shows in the levels. A dip is a broad thinning between groups
    that touch. It shows only in the sparsity, between valleys with ``rank`` rows to measure it.
    """
    basins, pairs = watershed.basins, watershed.pairs
    gaps, dips = watershed.passes(levels), watershed.passes(sparsity)
    order = np.argsort(gaps + dips / 2, kind="stable")
    pairs, gaps, dips = pairs[order], gaps[order], dips[order]
    sizes, totals = np.bincount(basins, hits), np.bincount(basins, hits * levels)
    floors = np.where(hits > 0, sparsity, np.inf)
    deepest_first = np.argsort(floors, kind="stable")
    cores = deepest_first[np.unique(basins[deepest_first], return_index=True)[1]]
    valleys = np.arange(len(sizes))
    while len(pairs):
        a, b = pairs.T
        means, smaller = totals / np.maximum(sizes, 1), np.minimum(sizes[a], sizes[b])
        has_gap = gaps - np.maximum(means[a], means[b]) >= _GAP + _DOUBT / np.sqrt(smaller + 1)
        has_gap &= smaller >= _LEAST_ROWS
        limits = np.maximum(floors[cores[a]], floors[cores[b]]) + _DIP
        apart = has_gap | ((dips >= limits) & (smaller >= rank))
        if apart.all():
            # A folded map leaves a dense region and returns to it, which looks like a dip.
            for pair in np.flatnonzero(~has_gap):
                apart[pair] = straight_pass(*sorted(cores[pairs[pair]])) >= limits[pair]
        if apart.all():
            break
        kept, joined = sorted(pairs[apart.argmin()], key=lambda basin: floors[cores[basin]])
        sizes[kept] += sizes[joined]
        totals[kept] += totals[joined]
        valleys[valleys == joined] = pairs[pairs == joined] = kept
        remaining = a != b
        pairs, gaps, dips = pairs[remaining], gaps[remaining], dips[remaining]
    return valleys[basins]
