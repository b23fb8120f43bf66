"""How SwarmMap takes in a batch: its graph and clusters, without going over all rows again."""

import numpy as np
from scipy import sparse

from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.maps.fitted_map import MIN_CLUSTER, OUTLIER, FittedMap, members_of
from skswarm.maps.graph import N_LINKS, N_NEIGHBOURS, Graph
from skswarm.maps.items import paired
from skswarm.maps.neighbours import Neighbours, nearest_others
from skswarm.maps.placement import UNKNOWN
from skswarm.maps.streams.batch import Batch
from skswarm.maps.swarm.layout.gaps import Gaps
from skswarm.maps.swarm.layout.incremental_layout import update_layout
from skswarm.maps.swarm.retrieval.choice import FindClusters
from skswarm.maps.swarm.retrieval.clusters import PIECE, are_apart, with_crowds
from skswarm.maps.swarm.retrieval.merging import gather, merge
from skswarm.maps.swarm.retrieval.outliers import reach


def update_map(
    batch: Batch,
    neighbours: np.ndarray | None,
    find_clusters: FindClusters,
    n_clusters: int | None,
    monitor: Monitor,
    rng: np.random.Generator,
    map_: Map,
) -> tuple[FittedMap, np.ndarray]:
    """The new fitted map, and its items' neighbours. ``neighbours`` are those of the last one."""
    items, grid = batch.items, batch.grid
    wanted = None if n_clusters is None else min(int(n_clusters), items.n_items)
    if batch.is_review or neighbours is None:
        graph = Graph.of(items, rng, map_)
        groups, outliers = find_clusters(graph, batch.counts, wanted)
    else:
        graph = Graph.among(items, next_neighbours(batch, neighbours, map_), rng)
        groups, outliers = regroup(graph, batch)
        if wanted not in (None, len(np.unique(groups[~outliers]))):
            groups, outliers = find_clusters(graph, batch.counts, wanted)
    gaps = Gaps.of(graph, groups, batch.counts)
    cells = update_layout(graph, groups, outliers, batch, monitor, rng, gaps)
    labels = np.where(outliers, OUTLIER, batch.numbers(groups)[groups])
    heights, reaches = gaps.heights(grid, cells), reach(graph, groups) * graph.unit
    return FittedMap(
        grid, items, cells, labels, heights, reaches, shows_gaps=True
    ), graph.neighbours


def next_neighbours(batch: Batch, before: np.ndarray, map_: Map = map) -> Neighbours:
    """Exact for new items and outliers. The others choose among those that they hear of.

    They hear of their old neighbours, of the items that chose them, and of a neighbour's.
    """
    items, n_old = batch.items, batch.n_old
    n_items = items.n_items
    moved_to = np.full(len(before), UNKNOWN)
    moved_to[batch.origins] = np.arange(n_old)
    known = np.full((n_items, N_NEIGHBOURS), UNKNOWN)
    known[:n_old] = moved_to[before[batch.origins]]
    asked = np.flatnonzero(batch.labels == OUTLIER)
    offers = [known]
    if n_old < len(before):
        closest = known[np.arange(n_items), (known != UNKNOWN).argmax(axis=1)]
        offers.append(known[closest, N_LINKS:])
    if len(asked):
        exact = nearest_others(items, N_NEIGHBOURS, map_, asked)
        offers.append(_reverse_neighbours(asked, exact, n_items))

    candidates = np.sort(np.hstack(offers), axis=1)
    candidates[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = UNKNOWN
    item, slot = np.nonzero((candidates != UNKNOWN) & (candidates != np.arange(n_items)[:, None]))
    distances = np.full(candidates.shape, np.inf)
    distances[item, slot] = paired(items, item, items, candidates[item, slot])
    order = np.argsort(distances, axis=1, kind="stable")[:, :N_NEIGHBOURS]
    indices, distances = (np.take_along_axis(a, order, 1) for a in (candidates, distances))
    if len(asked):
        indices[asked], distances[asked] = exact
    if len(short := np.flatnonzero(np.isinf(distances[:, -1]))):
        indices[short], distances[short] = nearest_others(items, N_NEIGHBOURS, map_, short)
    return Neighbours(indices, distances)


def _reverse_neighbours(asked: np.ndarray, found: Neighbours, n_items: int) -> np.ndarray:
    """[item, rank]: the nearest of the asked items that have it as a neighbour, or UNKNOWN."""
    order = np.lexsort((found.distances.ravel(), found.indices.ravel()))
    chosen, choosers = found.indices.ravel()[order], asked[order // N_NEIGHBOURS]
    ranks = np.arange(len(chosen)) - np.searchsorted(chosen, chosen)
    reverse, fits = np.full((n_items, min(ranks.max() + 1, N_LINKS)), UNKNOWN), ranks < N_LINKS
    reverse[chosen[fits], ranks[fits]] = choosers[fits]
    return reverse


def regroup(graph: Graph, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Each item's group, and whether it is an outlier of it. Old clusters neither split nor merge.

    New items and outliers join the cluster that holds most of their links. The rest gather into
    groups, each of which joins a cluster or stands alone by the same test as in a fit.
    """
    _, codes, sizes = np.unique(batch.labels, return_inverse=True, return_counts=True)
    is_loose = (batch.labels == OUTLIER) | (sizes[codes] < MIN_CLUSTER)
    loose, groups = np.flatnonzero(is_loose), np.full(len(codes), UNKNOWN)
    groups[~is_loose] = np.unique(codes[~is_loose], return_inverse=True)[1]
    n_clusters, links = int(groups.max()) + 1, graph.links[loose]
    if n_clusters and len(loose):
        ties = (links @ _membership(groups)).toarray()
        is_tied = ties.sum(axis=1) > links.sum(axis=1) / 2
        groups[loose[is_tied]] = ties[is_tied].argmax(axis=1)
    if len(free := np.flatnonzero(groups == UNKNOWN)):
        # They meet each other first, or a cluster would swallow them piece by piece.
        pieces = members_of(gather(graph.links[free][:, free], PIECE))
        parties = _merged(graph, [free[piece] for piece in pieces], 0)
        clusters = members_of(groups + 1)[1:]
        for group, members in enumerate(_merged(graph, clusters + parties, n_clusters)):
            groups[members] = group
        for _ in range(2):
            groups[loose] = (links @ _membership(groups)).toarray().argmax(axis=1)
    return with_crowds(graph, groups, batch.counts)


def _merged(graph: Graph, pieces: list[np.ndarray], n_clusters: int) -> list[np.ndarray]:
    """Merge on a graph with one vertex for each piece, of which the first are the old clusters."""

    def members(vertices: np.ndarray) -> np.ndarray:
        return np.concatenate([pieces[vertex] for vertex in vertices])

    def is_apart(first: np.ndarray, second: np.ndarray, conductance: float) -> bool:
        are_old = max(first.min(), second.min()) < n_clusters
        return are_old or are_apart(graph, members(first), members(second), conductance)

    vertices, owners = np.arange(len(pieces)), np.full(graph.items.n_items, UNKNOWN)
    owners[members(vertices)] = np.repeat(vertices, list(map(len, pieces)))
    membership = _membership(owners)
    links = (membership.T.tocsr() @ graph.links @ membership).tocoo()
    # Links that leave the pieces, or join two old clusters, only add to the volumes.
    is_open = (np.maximum(links.row, links.col) >= n_clusters) & (links.row != links.col)
    links = sparse.csr_array(
        (links.data[is_open], (links.row[is_open], links.col[is_open])), links.shape
    )
    links += sparse.diags_array(membership.T @ graph.links.sum(axis=1) - links.sum(axis=1))
    heights = np.array([min(graph.distances[piece].mean(), 1e9) for piece in pieces])
    return list(map(members, members_of(merge(links, heights, vertices, is_apart))))


def _membership(groups: np.ndarray) -> sparse.csr_array:
    items = np.flatnonzero(groups != UNKNOWN)
    shape = len(groups), groups.max() + 1
    return sparse.csr_array((np.ones(len(items)), (items, groups[items])), shape)
