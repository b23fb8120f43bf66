"""From the graph to the clusters, step by step."""

from functools import partial

import numpy as np

from skswarm.maps.fitted_map import MIN_CLUSTER
from skswarm.maps.graph import Graph
from skswarm.maps.swarm.retrieval.borders import Border
from skswarm.maps.swarm.retrieval.merging import gather, linked_pairs, merge, merge_down, vote
from skswarm.maps.swarm.retrieval.outliers import are_outliers

PIECE = 4
# Groups whose conductance is above this, for each dimension, are merged without a test.
_OPEN_BORDER, _ALWAYS_OPEN = 0.011, 0.3
# The evidence that is asked for, in turn, when more clusters are wanted than were found.
_LOWER_BARS = (-0.5, -1, -1.5, -2, -3, -5)
_MAX_SHIFTS = 20


def find_clusters(
    graph: Graph, counts: np.ndarray, n_clusters: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's group, and whether it is an outlier of it. An item stands for ``counts`` rows."""
    pieces = vote(graph.links, gather(graph.links, PIECE))
    groups = _merge_similar(graph, pieces, 0)
    if n_clusters is None:
        groups = _settle(graph, vote(graph.links, vote(graph.links, groups)))
        return with_crowds(graph, groups, counts)

    bars = iter(_LOWER_BARS)
    while groups.max() + 1 < n_clusters:
        if (bar := next(bars, None)) is None:
            groups = pieces if pieces.max() + 1 >= n_clusters else np.arange(len(pieces))
        else:
            groups = _merge_similar(graph, pieces, bar)
    groups = merge_down(graph.links, graph.coordinates, groups, n_clusters)
    voted = vote(graph.links, vote(graph.links, groups))
    groups = _settle(graph, voted if voted.max() == groups.max() else groups)
    outliers = are_outliers(graph, groups) & (counts < MIN_CLUSTER)
    return groups, outliers & np.isin(groups, groups[~outliers])


def with_crowds(
    graph: Graph, groups: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The groups and their outliers, of which those with many copies are groups of their own."""
    outliers = are_outliers(graph, groups)
    # Too few items to test, or a lone one, can still be many equal rows.
    crowds = (counts >= MIN_CLUSTER) & (outliers | (len(counts) < 2 * MIN_CLUSTER))
    groups[crowds] = groups.max() + 1 + np.arange(crowds.sum())
    return np.unique(groups, return_inverse=True)[1], outliers & ~crowds


def are_apart(
    graph: Graph, first: np.ndarray, second: np.ndarray, conductance: float, bar: float = 0
) -> bool:
    if min(len(first), len(second)) < MIN_CLUSTER:
        return False
    dimension = graph.dimension(np.concatenate([first, second]))
    if conductance > min(_OPEN_BORDER * dimension, _ALWAYS_OPEN):
        return False
    return Border(graph, first, second).has_evidence_above(bar)


def _merge_similar(graph: Graph, pieces: np.ndarray, bar: float) -> np.ndarray:
    is_apart = partial(are_apart, graph, bar=bar)
    heights = np.minimum(graph.distances.mean(axis=1), 1e9)  # no link may round to nothing
    return merge(graph.links, heights, pieces, is_apart)


def _settle(graph: Graph, groups: np.ndarray) -> np.ndarray:
    """Let each border between overlapping blobs slide to the bottom of their valley.

    An item at the border joins the majority of a wide neighbourhood, until none moves.
    """
    groups = groups.copy()
    for pair in linked_pairs(graph.links, groups):
        for shift in range(_MAX_SHIFTS):
            first, second = (np.flatnonzero(groups == group) for group in pair)
            if min(len(first), len(second)) < MIN_CLUSTER:
                break
            border = Border(graph, first, second)
            if not len(asked := border.touching):
                break
            if shift == 0 and (border.sharpness > 0 or not border.is_between_blobs):
                break
            margins = border.margins(asked, int(np.clip(border.n_smaller // 10, 1, 200)))[:, -1]
            side = border.side.copy()
            side[asked] = np.where(margins == 0, side[asked], margins > 0)
            if (side == border.side).all() or min(side.sum(), (~side).sum()) < MIN_CLUSTER:
                break
            groups[border.members] = np.where(side, pair[1], pair[0])
    return groups
