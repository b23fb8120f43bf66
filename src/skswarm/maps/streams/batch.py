"""The items after a batch, with what the map knew of them before it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skswarm.core.grid import Grid
from skswarm.maps.fitted_map import OUTLIER
from skswarm.maps.items import Items
from skswarm.maps.placement import UNKNOWN

# A new row has only a guess at its cluster, and counts for little beside one that was in it.
_GUESS = 0.01


class Batch(NamedTuple):
    """The old items come first. In a review, a new one takes after the nearest, unless far off."""

    items: Items
    counts: np.ndarray  # [item]: its remembered rows
    origins: np.ndarray  # [old item]: its position in the last fitted map
    grid: Grid
    cells: np.ndarray  # [item], or UNKNOWN; items may share one
    labels: np.ndarray  # [item], or OUTLIER
    next_label: int
    is_review: bool  # whether all clusters are to be judged anew

    @property
    def n_old(self) -> int:
        return len(self.origins)

    def numbers(self, groups: np.ndarray) -> np.ndarray:
        """Each group's number: that of the cluster with which it shares most rows, or a new one.

        So the larger part of a split keeps the number, and a merger takes its larger part's.
        """
        weights = self.counts * np.where(np.arange(len(groups)) < self.n_old, 1, _GUESS)
        known = self.labels != OUTLIER
        shape = groups.max() + 1, self.next_label + 1
        shared = sparse.coo_array((weights[known], (groups[known], self.labels[known])), shape)
        shared.sum_duplicates()
        numbers, taken = np.full(shape[0], UNKNOWN), set()
        for pair in np.argsort(-shared.data, kind="stable"):
            if numbers[shared.row[pair]] == UNKNOWN and shared.col[pair] not in taken:
                numbers[shared.row[pair]] = shared.col[pair]
                taken.add(shared.col[pair])
        largest_first = np.argsort(-np.bincount(groups, self.counts), kind="stable")
        new = largest_first[numbers[largest_first] == UNKNOWN]
        numbers[new] = self.next_label + np.arange(len(new))
        return numbers
