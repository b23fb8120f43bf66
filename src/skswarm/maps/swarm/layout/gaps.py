"""How far the items thin out between groups, and the landscape that shows it.

A thinning is the density inside two groups, over that on the best way from one to the other. It
is measured in the data, because neighbours on the grid can differ where the data has no gap: a
map of many dimensions has tears and folds. Labels only say where to measure.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from skswarm.core.grid import Grid
from skswarm.maps.fitted_map import MIN_CLUSTER, OUTLIER, FittedMap, compact, members_of
from skswarm.maps.graph import N_LINKS, Graph, components, undirected
from skswarm.maps.landscape.passes import DIP, EMPTY, GAP, LEVEL
from skswarm.maps.swarm.retrieval.borders import Border, discriminant, grain

_LEVELS = np.array([LEVEL, 1.5, DIP, 2.5, 3, 4, 5, GAP, 8, EMPTY])
# A border's density is that of the items whose fifth neighbour across it is nearest.
_RANK, _N_CLOSEST = 5, 3
# One standard error of a count of those 15 neighbours.
_CHANCE = 1 + (_RANK * _N_CLOSEST) ** -0.5
# A strip is empty if no item has one of so many nearest across it. Short borders in noise reach
# four by chance, and those along a curve more. A long one has so many farther neighbours across.
_UNCROSSED, _UNCROSSED_IF_LONG, _LONG, _CURVE = 10, 4, 250, 1.5
# A group's density is that of its upper quartile.
_DENSE = 0.25
# For a line on which the groups' centres are 0 and 1.
_PLACES = np.linspace(-0.5, 1.5, 161)
_BANDWIDTHS = np.array([0.06, 0.1, 0.16, 0.25])
_STEPS_SPANNED = 1.5
_KERNELS = np.maximum(1 - ((_PLACES[:, None] - _PLACES) / _BANDWIDTHS[:, None, None]) ** 2, 0)
# A ridge's standard deviation, in cells and as a share of the grid's side.
_NARROWEST, _WIDTH = 1.3, 1 / 55


@dataclass(frozen=True, eq=False)
class Gaps:
    """A part is a group, or a piece of one that no link joins to the rest."""

    parts: np.ndarray  # [item]
    masses: np.ndarray  # [level, part]: the same for parts that thin out less than that level
    ground: np.ndarray  # [item]: from LEVEL where its part is dense, towards DIP where sparse

    @staticmethod
    def of(graph: Graph, groups: np.ndarray, counts: np.ndarray) -> "Gaps":
        """An item stands for ``counts`` rows."""
        parts = _parts(graph, groups)
        members, links = members_of(parts), graph.links.tocoo()
        ends = parts[links.row], parts[links.col]
        keys = np.unique((ends[0] * len(members) + ends[1])[ends[0] < ends[1]])
        pairs = np.column_stack(np.divmod(keys, len(members)))
        found = np.array([_thinning(graph, members[a], members[b], counts) for a, b in pairs])
        masses = [components(len(members), pairs[found < level]) for level in _LEVELS[1:]]
        dense = np.array([np.quantile(graph.spacing[part], _DENSE) for part in members])
        sparseness = 1 - np.minimum(dense[parts] / graph.spacing, 1) ** 2
        return Gaps(parts, np.array(masses), LEVEL + 0.9 * (DIP - LEVEL) * sparseness)

    def lands(self, groups: np.ndarray) -> np.ndarray:
        """For each group, a number that it shares with those from which no gap parts it."""
        masses = self.masses[np.searchsorted(_LEVELS[1:], GAP), self.parts]
        n_groups = groups.max() + 1
        return components(n_groups + masses.max() + 1, np.c_[groups, n_groups + masses])[:n_groups]

    def heights(self, grid: Grid, cells: np.ndarray) -> np.ndarray:
        """The landscape of a square toroid. A border's ridge is as high as its thinning."""
        owners, around = grid.owners(cells), grid.neighbours()
        parts = self.parts[owners]
        cell, side = np.nonzero(parts[around] != parts[:, None])
        n_apart = (self.masses[:, parts[cell]] != self.masses[:, parts[around[cell, side]]]).sum(0)
        crests = np.full(grid.n_cells, LEVEL)
        np.maximum.at(crests, cell, _LEVELS[n_apart])
        crests, width = crests.reshape(grid.shape), max(_NARROWEST, _WIDTH * min(grid.shape))
        ground = ndimage.gaussian_filter(
            self.ground[owners].reshape(grid.shape), width, mode="wrap"
        )
        return np.maximum.reduce([ground, crests, LEVEL + _with_slopes(crests - LEVEL, width)])


def remeasured(fitted: FittedMap, counts: np.ndarray) -> FittedMap:
    """A map whose labels have changed, with heights for its new borders."""
    inside = np.flatnonzero(fitted.labels != OUTLIER)
    if len(inside) < 2:
        return fitted
    graph = Graph.of(fitted.items.take(inside), np.random.default_rng(0))
    gaps = Gaps.of(graph, compact(fitted.labels[inside]), counts[inside])
    return replace(fitted, heights=gaps.heights(fitted.grid, fitted.cells[inside]), shows_gaps=True)


def _with_slopes(crests: np.ndarray, width: float) -> np.ndarray:
    """The highest of the Gaussian hills under all crests. In logarithms, one axis at a time."""
    steps = np.arange(-int(3.5 * width), int(3.5 * width) + 1)
    slope, logs = -((steps / width) ** 2) / 2, np.log(np.maximum(crests, 1e-9))
    for structure in (slope[:, None], slope[None]):
        logs = ndimage.grey_dilation(logs, structure=structure, mode="wrap")
    return np.asarray(np.exp(logs))


def _parts(graph: Graph, groups: np.ndarray) -> np.ndarray:
    """The groups, split where no two items choose each other: a gap needs no label to show."""
    linked = graph.neighbours[:, :N_LINKS]
    pieces = components(len(groups), np.transpose((undirected(linked, np.ones(1)) > 1).nonzero()))
    parts = compact(groups * len(groups) + pieces)
    # A crumb goes with its nearest fellow in a larger part, or else with its group's largest.
    sizes = np.bincount(parts)[parts]
    order = np.lexsort((sizes, groups))
    largest = order[np.cumsum(np.bincount(groups)) - 1]
    crumbs = np.flatnonzero(sizes <= N_LINKS)
    around = graph.neighbours[crumbs]
    can_host = (sizes[around] > N_LINKS) & (groups[around] == groups[crumbs, None])
    hosts = around[np.arange(len(crumbs)), can_host.argmax(axis=1)]
    parts[crumbs] = parts[np.where(can_host.any(axis=1), hosts, largest[groups[crumbs]])]
    return compact(parts)


def _thinning(graph: Graph, first: np.ndarray, second: np.ndarray, counts: np.ndarray) -> float:
    """The greatest of three measures: for any shape, for narrow gaps, and for many dimensions."""
    if all(len(part) < MIN_CLUSTER <= counts[part].mean() for part in (first, second)):
        return EMPTY  # heaps of equal rows, with nothing between them
    local = _local_thinning(graph, first, second)
    if local >= EMPTY or min(len(first), len(second)) < MIN_CLUSTER:
        return local
    if _is_empty_between(graph, first, second):
        local = max(local, GAP)
    straight = _straight_thinning(graph, first, second, counts)
    # A line through bent groups shows dips where there are none.
    is_seen = straight > max(local, _LEVELS[1]) and Border(graph, first, second).is_between_blobs
    return straight if is_seen else local


def _is_empty_between(graph: Graph, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether a strip is empty, though it may be too narrow to lower any density."""
    pairs = (first, second), (second, first)
    crossing = np.sum([np.isin(graph.neighbours[a], b).sum(axis=0) for a, b in pairs], axis=0)
    n_ranks = _UNCROSSED_IF_LONG if crossing.sum() >= _LONG else _UNCROSSED
    return not crossing[:n_ranks].any() and graph.dimension(np.r_[first, second]) > _CURVE


def _local_thinning(graph: Graph, first: np.ndarray, second: np.ndarray) -> float:
    """On a mere cut, an item's fifth neighbour across it is as near as its tenth of all."""
    across, inside = [], []
    for own, other in ((first, second), (second, first)):
        is_across = np.isin(graph.neighbours[own], other)
        is_fifth = is_across & (is_across.cumsum(axis=1) == min(_RANK, len(other)))
        if len(closest := np.sort(graph.distances[own][is_fifth])[:_N_CLOSEST]):
            across.append(np.log(closest).mean())
        if len(own) >= MIN_CLUSTER:
            inside.append(
                np.quantile(graph.distances[own, min(2 * _RANK, len(own) - 1) - 1], _DENSE)
            )
    # Between two crumbs, the usual distance between neighbours, which is 1, stands in.
    wider = min(across, default=np.inf) - np.log(max(inside, default=1))
    return float(np.exp(min(wider * max(1, graph.dimension(np.r_[first, second])), 10)) / _CHANCE)


def _straight_thinning(
    graph: Graph, first: np.ndarray, second: np.ndarray, counts: np.ndarray
) -> float:
    """The lower peak over the valley along Fisher's axis, each less one standard error."""
    members = np.r_[first, second]
    positions = discriminant(graph.coordinates[members], np.arange(len(members)) >= len(first))
    ends = _PLACES[0], _PLACES[-1]
    histogram = np.histogram(positions, len(_PLACES), ends, weights=counts[members])[0]
    # A kernel must span the steps between rounded values, or each step would be a valley.
    is_wide_enough = _STEPS_SPANNED * grain(positions, 0.5) <= _BANDWIDTHS
    # The root of a Poisson count has a standard error of a half.
    roots = np.sqrt(_KERNELS[is_wide_enough] @ histogram + 0.25)
    before = np.maximum.accumulate(roots, axis=1)
    after = np.maximum.accumulate(roots[:, ::-1], axis=1)[:, ::-1]
    ratios = ((np.minimum(before, after) - 0.5) / (roots + 0.5))[:, np.abs(_PLACES - 0.5) <= 0.35]
    # In more dimensions a cut finds dips by chance: k-means' cuts of noise have 2 in ten.
    return float(ratios.max(initial=0) ** 2 / np.sqrt(np.clip(graph.dimension(members) / 4, 1, 2)))
