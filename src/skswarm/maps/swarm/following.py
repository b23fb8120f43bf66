"""How SwarmMap takes in a batch, step by step."""

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.maps.fitted_map import OUTLIER, FittedMap
from skswarm.maps.graph import Graph
from skswarm.maps.item_umatrix import relief
from skswarm.maps.streams.turnover import Turnover
from skswarm.maps.swarm.layout.incremental_layout import resettle
from skswarm.maps.swarm.regrouping import next_neighbours, regroup
from skswarm.maps.swarm.retrieval.clusters import find_clusters
from skswarm.maps.swarm.retrieval.outliers import reach


def follow(
    turnover: Turnover,
    neighbours: np.ndarray | None,
    n_clusters: int | None,
    monitor: Monitor,
    rng: np.random.Generator,
    map_: Map,
) -> tuple[FittedMap, np.ndarray]:
    """The new atlas, and its items' neighbours. ``neighbours`` are those of the last one."""
    items, grid = turnover.items, turnover.grid
    wanted = None if n_clusters is None else min(int(n_clusters), items.n_items)
    if turnover.is_review or neighbours is None:
        graph = Graph.of(items, rng, map_)
        groups, outliers = find_clusters(graph, turnover.counts, wanted)
    else:
        graph = Graph.among(items, next_neighbours(turnover, neighbours, map_), rng)
        groups, outliers = regroup(graph, turnover)
        if wanted not in (None, len(np.unique(groups[~outliers]))):
            groups, outliers = find_clusters(graph, turnover.counts, wanted)
    cells = resettle(graph, groups, outliers, turnover, monitor, rng)
    labels = np.where(outliers, OUTLIER, turnover.numbers(groups)[groups])
    heights, reaches = relief(items, grid, cells), reach(graph, groups) * graph.unit
    return FittedMap(grid, items, cells, labels, heights, reaches), graph.neighbours
