"""A fitted map as plain data, and the numbering of its clusters."""

from dataclasses import dataclass

import numpy as np

from skswarm.core.grid import Grid
from skswarm.core.jit.threads import Map
from skswarm.maps.items import Items
from skswarm.maps.neighbours import nearest

OUTLIER = -1
# The fewest items of a cluster.
MIN_CLUSTER = 6


@dataclass(frozen=True, eq=False)
class FittedMap:
    """Reference items on a grid: training rows for an ant map, the codebook for a SOM.

    A row takes the cell and the cluster of its nearest reference.
    """

    grid: Grid
    items: Items
    cells: np.ndarray  # [item]
    labels: np.ndarray  # [item]
    heights: np.ndarray  # [grid row, grid column]
    reach: np.ndarray | None = None  # [item]: a row further from it than this is an outlier
    n_voters: int = 1  # where clusters overlap, so many references vote on a new row's
    shows_gaps: bool = False  # whether the heights are gaps, on one scale for all maps

    def place(self, rows: Items, map_: Map = map) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cell and cluster."""
        found = nearest(rows, self.items, min(self.n_voters, self.items.n_items), map_)
        indices, distances = self._elected(found.indices, found.distances), found.distances[:, 0]
        if np.isnan(self.items.values).any():
            # A row with gaps can be at no distance from several. Its own copy comes first.
            copies = {values.tobytes(): item for item, values in enumerate(self.items.values)}
            for row in np.flatnonzero((distances == 0) | rows.blank):
                indices[row] = copies.get(rows.values[row].tobytes(), indices[row])
        labels = self.labels[indices]
        if self.reach is not None:
            labels[(distances > self.reach[found.indices[:, 0]]) | rows.blank] = OUTLIER
        return self.cells[indices], labels

    def _elected(self, indices: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """Each row's own copy, or else the nearest reference of the cluster that most are in."""
        labels = self.labels[indices]
        votes = np.column_stack([(labels == each[:, None]).sum(axis=1) for each in labels.T])
        ranks = np.where(distances[:, 0] == 0, 0, votes.argmax(axis=1))
        return indices[np.arange(len(indices)), ranks]

    def items_at(self, cells: np.ndarray) -> np.ndarray:
        """The reference in each of these cells, where each has a cell of its own."""
        item_at = np.zeros(self.grid.n_cells, np.int64)
        item_at[self.cells] = np.arange(len(self.cells))
        return item_at[cells]

    def regions(self) -> np.ndarray:
        """The cluster of each cell: that of the nearest reference on the grid."""
        return self.labels[self.grid.owners(self.cells)].reshape(self.grid.shape)


def by_size(labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The same clusters, numbered from 0 with the largest first. Outliers stay."""
    inside = labels != OUTLIER
    _, first, codes = np.unique(labels[inside], return_index=True, return_inverse=True)
    sizes = np.bincount(codes, None if weights is None else weights[inside])
    numbered = np.full(len(labels), OUTLIER)
    numbered[inside] = np.argsort(np.lexsort((first, -sizes)))[codes]
    return numbered


def members_of(groups: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def compact(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_inverse=True)[1]
