"""Items that are too near each other to be in different clusters."""

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.maps.graph import Graph
from skswarm.maps.neighbours import nearest
from skswarm.maps.swarm.guidance.conflicts import components


def near_pairs(graph: Graph, separation: float, map_: Map = map) -> np.ndarray:
    """Enough pairs less than ``separation`` apart to chain all such pairs together."""
    items = graph.items
    # The graph's lengths are rounded by their unit, and a pair at the very limit may be parted.
    indices, distances = nearest(items, items, graph.neighbours.shape[1] + 1, map_)
    is_near = distances < separation
    found = [np.column_stack([np.nonzero(is_near)[0], indices[is_near]])]
    # Only items whose listed neighbours are all near can have a near one that is not listed.
    waiting, sets = np.flatnonzero(is_near[:, -1]), components(items.n_items, found[0])
    while len(waiting):
        is_own = sets[waiting] == sets[waiting[0]]
        own, waiting = waiting[is_own], waiting[~is_own]
        if len(waiting):
            indices, distances = nearest(items.take(waiting), items.take(own), 1, map_)
            found.append(
                np.column_stack([waiting, own[indices[:, 0]]])[distances[:, 0] < separation]
            )
    return np.vstack(found)
