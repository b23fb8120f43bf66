"""Sugiyama's scheme for a connected DAG: put it in layers, order each layer, and space it out."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

_GAP_BY_BOX, _GAP_BY_WAYPOINT = 7.0, 3.5
# A larger graph gets fewer sweeps, so that the work stays bounded.
_MOST_SWEEPS, _SWEPT_LINKS = 32, 150_000

Edge = tuple[int, int]


class Layers:
    """An item is a node's box, or a waypoint that keeps a place free for an edge passing by.

    Attributes
    ----------
    nodes : list
        The node of each of the first items. The other items are waypoints.
    depth, x : ndarray
        Each item's layer, and its middle.
    chains : dict
        Each edge's items, from parent to child. If the waypoints run out, the longest edges have
        only their ends, and must go round the outside.
    width : float
    """

    def __init__(self, graph: nx.DiGraph, widths: Mapping[int, float], most_waypoints: int) -> None:
        layer = _assign(graph)
        self.nodes = list(nx.dfs_preorder_nodes(graph.to_undirected(as_view=True)))
        item = {node: k for k, node in enumerate(self.nodes)}
        depth = [layer[node] for node in self.nodes]
        links: list[Edge] = []
        self.chains: dict[Edge, list[int]] = {}
        for x, y in sorted(graph.edges, key=lambda edge: layer[edge[1]] - layer[edge[0]]):
            passed = range(layer[x] + 1, layer[y])
            chain = self.chains[x, y] = [item[x], item[y]]
            if len(depth) - len(item) + len(passed) <= most_waypoints:
                chain[1:1] = range(len(depth), len(depth) + len(passed))
                depth += passed
                links += pairwise(chain)
        self.depth = np.array(depth)
        self._rooms = np.full(len(depth), 2 * _GAP_BY_WAYPOINT)
        self._rooms[: len(item)] = [widths[node] + 2 * _GAP_BY_BOX for node in self.nodes]
        self._rows = [np.flatnonzero(self.depth == k) for k in range(max(depth) + 1)]
        ends = np.array(links, np.intp).reshape(-1, 2)
        # For each layer, the links down from it, as (upper, lower) items.
        self._links = [ends[self.depth[ends[:, 0]] == k] for k in range(len(self._rows))]
        self._n_sweeps = min(_SWEPT_LINKS // (len(links) + 20 * len(self._rows)) + 1, _MOST_SWEEPS)
        self._order()
        self.x, self.width = self._space()

    def _order(self) -> None:
        """Sort each layer by its neighbours' mean place, from a few starts, and keep the best."""
        if len(self.nodes) <= 2:
            return
        rng, place = np.random.default_rng(0), np.zeros(len(self.depth))
        rows, fewest = list(self._rows), math.inf
        for sweep in range(2 * self._n_sweeps):
            if sweep % 8 == 0:
                rows = [rng.permutation(row) if sweep else row for row in rows]
                for row in rows:
                    place[row] = np.arange(len(row))
            is_down = sweep % 2 == 0
            for k in range(1, len(rows)) if is_down else range(len(rows) - 2, -1, -1):
                links = self._links[k - 1] if is_down else self._links[k][:, ::-1]
                row, own = rows[k], place[links[:, 1]].astype(int)
                n_links = np.bincount(own, minlength=len(row))
                means = np.bincount(own, place[links[:, 0]], len(row)) / np.maximum(n_links, 1)
                # An item with no neighbour on that side keeps its place.
                rows[k], linked = row.copy(), np.flatnonzero(n_links)
                rows[k][linked] = row[linked[np.argsort(means[linked], kind="stable")]]
                place[rows[k]] = np.arange(len(row))
            if (n := sum(crossings(place[links]) for links in self._links)) < fewest:
                fewest, self._rows = n, list(rows)
            if not fewest:
                return

    def _space(self) -> tuple[np.ndarray, float]:
        """Make the links upright, a layer at a time, keeping order and room."""
        rooms, n = self._rooms, len(self.depth)
        limit = 1.1 * max(rooms[row].sum() for row in self._rows)
        x, slot, layers = np.zeros(n), np.zeros(n, int), []
        for k, row in enumerate(self._rows):
            packed, slack = rooms[row].cumsum() - rooms[row] / 2, limit - rooms[row].sum()
            x[row], slot[row] = packed + slack / 2, np.arange(len(row))
            # The last layer has no links down, and so stands in for the one above the first.
            others, own = np.r_[self._links[k - 1], self._links[k][:, ::-1]].T
            # Long edges are pulled straight first.
            pulls = np.where(np.minimum(own, others) >= len(self.nodes), 4.0, 1.0)
            layers.append((row, packed, slack, others, slot[own], pulls))
        for sweep in range(self._n_sweeps):
            for row, packed, slack, others, own, pulls in layers + layers[::-1]:
                if sweep > self._n_sweeps // 4:
                    # Reweighting toward least absolute slant trades many bends for a few.
                    pulls = pulls / (abs(x[row[own]] - x[others]) + 1)
                weights = np.bincount(own, pulls, len(row)) + 1e-6
                wishes = (np.bincount(own, pulls * x[others], len(row)) + 1e-6 * x[row]) / weights
                shifts = isotonic_regression(wishes - packed, weights=weights).x
                x[row] = packed + shifts.clip(0, slack)
        x -= (x - rooms / 2).min()
        return x, float((x + rooms / 2).max())


def crossings(links: np.ndarray) -> int:
    """How many pairs of links cross, given the places of each one's upper and lower end."""
    seen: list[float] = []
    n = 0
    for _, lower in sorted(links.tolist()):
        at = bisect_right(seen, lower)
        n += len(seen) - at
        seen.insert(at, lower)
    return n


def _assign(graph: nx.DiGraph) -> dict[int, int]:
    """Each node's layer: its generation, moved to shorten edges and to keep layers narrow."""
    generations = list(nx.topological_generations(graph))
    order = [node for generation in generations for node in generation]
    layer = {node: k for k, generation in enumerate(generations) for node in generation}
    for _ in range(3):
        for node in reversed(order):
            if graph.out_degree(node) >= max(graph.in_degree(node), 1):
                layer[node] = min(layer[child] for child in graph.succ[node]) - 1

    most, sizes = max(6, math.ceil(math.sqrt(len(graph)))), Counter[int]()
    # A leaf gives way first, because it pushes no other node down.
    for node in sorted(order, key=lambda node: (layer[node], -graph.out_degree(node))):
        k = max([layer[node], *(layer[parent] + 1 for parent in graph.pred[node])])
        while sizes[k] >= most:
            k += 1
        layer[node] = k
        sizes[k] += 1
    rank = {k: position for position, k in enumerate(sorted(sizes))}
    return {node: rank[k] for node, k in layer.items()}
