"""Reading the borders between clusters off a landscape whose heights are thinnings.

Such a height says how many times sparser the rows are on a border than in the clusters beside it.
"""

import numpy as np

from skswarm.maps.fitted_map import OUTLIER, FittedMap, compact, members_of
from skswarm.maps.graph import components

# Cuts through noise seldom reach DIP. Two equal Gaussians reach it about four standard deviations
# apart, and GAP at about five. No ridge is higher than EMPTY.
LEVEL, DIP, GAP, EMPTY = 1.0, 2.0, 6.0, 10.0


def cluster_regions(fitted: FittedMap) -> np.ndarray:
    """The cluster of each cell. Unlike in ``regions``, outliers hold no ground."""
    inside = (fitted.labels != OUTLIER) | (fitted.labels == OUTLIER).all()
    return fitted.labels[inside][fitted.grid.owners(fitted.cells[inside])]


def joined_below(fitted: FittedMap, height: float) -> list[list[int]]:
    """The clusters, in sets between whose members there is a way over borders below that height."""
    regions, around, heights = fitted.regions().ravel(), fitted.grid.neighbours(), fitted.heights
    is_low = (heights.ravel() < height) & (regions != OUTLIER)
    cell, side = np.nonzero(is_low[:, None] & is_low[around] & (regions[around] > regions[:, None]))
    clusters = np.unique(fitted.labels[fitted.labels != OUTLIER])
    pairs = np.searchsorted(clusters, regions[np.c_[cell, around[cell, side]]])
    sets = members_of(compact(components(len(clusters), pairs)))
    return [clusters[members].tolist() for members in sets]
