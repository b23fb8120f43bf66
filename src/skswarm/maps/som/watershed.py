"""The catchment basins of a landscape on a grid, and the passes between them."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from skswarm.core.grid import Grid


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
