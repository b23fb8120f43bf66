"""Items that lie far from their cluster, for the spacing of its items there."""

import numpy as np

from skswarm.maps.fitted_map import MIN_CLUSTER
from skswarm.maps.graph import Graph


def reach(graph: Graph, groups: np.ndarray) -> np.ndarray:
    """For each item, how far from the rest a row near it may lie and still be in its cluster."""
    radii = _radii(graph)
    fellows = groups[graph.neighbours] == groups[:, None]
    around = np.ma.median(np.ma.array(radii[graph.neighbours], mask=~fellows), axis=1)
    # Distances vary less in more dimensions.
    return (2 + 5 / max(1, graph.dimension(slice(None)))) * around.filled(radii)


def are_outliers(graph: Graph, groups: np.ndarray) -> np.ndarray:
    return _radii(graph) > reach(graph, groups)


def _radii(graph: Graph) -> np.ndarray:
    # The distance is to the fifth nearest item, so that a clump of five cannot vouch for itself.
    return graph.distances[:, : MIN_CLUSTER - 1].max(axis=1)
