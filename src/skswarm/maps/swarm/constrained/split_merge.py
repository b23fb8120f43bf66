"""Splitting and joining whole groups, where pairs say that more than a stray row is wrong."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from skswarm.maps.fitted_map import compact
from skswarm.maps.graph import Graph
from skswarm.maps.swarm.constrained.conflicts import to_first
from skswarm.maps.swarm.constrained.constraints import MAX_CLASSES, Constraints
from skswarm.maps.swarm.constrained.label_spreading import centres, diffuse, shares

# An item with this share of another group's score is at their border, and can simply cross it.
_AT_BORDER = 0.2
# A group is split if it holds this share of the cannot-links that two equal halves would.
_SPLIT_SHARE = 0.4
_N_TRIALS, _N_ROUNDS = 6, 3


def affinities(graph: Graph, groups: np.ndarray) -> np.ndarray:
    """[item, group]: the group's share of the items around it."""
    return shares(diffuse(graph.links, np.eye(groups.max() + 1)[groups], 0.7, 25))


def split(graph: Graph, groups: np.ndarray, known: Constraints, least: int) -> np.ndarray:
    """Halve each group that holds ``least`` cannot-links or more, and more than strays explain."""
    groups, cannot = groups.copy(), known.cannot[np.not_equal(*known.cannot.T)]
    if not len(cannot):
        return groups
    must = np.vstack([known.must, to_first(known.labelled, known.codes)])
    must = must[np.not_equal(*must.T)]
    is_deep = affinities(graph, groups)[np.arange(len(groups)), groups] > 1 - _AT_BORDER
    waiting = list(range(groups.max() + 1))
    while waiting and groups.max() < MAX_CLASSES:
        inside = groups == (group := waiting.pop())
        apart, together = (pairs[inside[pairs].all(axis=1)] for pairs in (cannot, must))
        n_ends = np.count_nonzero(inside[cannot])
        expected = n_ends**2 / len(cannot) / 8
        if np.count_nonzero(is_deep[apart].all(axis=1)) < max(least, _SPLIT_SHARE * expected):
            continue
        members, place = np.flatnonzero(inside), np.cumsum(inside) - 1
        side, gain = _halves(graph.links[members][:, members], place[apart], place[together])
        if gain >= least:
            groups[members[side]] = groups.max() + 1
            waiting += [group, groups.max()]
    return groups


def join(graph: Graph, groups: np.ndarray, known: Constraints, least: int) -> np.ndarray:
    """Join groups that have ``least`` must-links between them, and more than strays explain."""
    if not len(known.must):
        return groups
    across = affinities(graph, groups)[known.must, groups[known.must[:, ::-1]]]
    is_inside = np.equal(*groups[known.must.T])
    firm = known.must[is_inside | (across < _AT_BORDER).all(axis=1)]
    while True:
        must = _between(groups, firm)
        net, within = must - _between(groups, known.cannot), must.diagonal() / 2
        # Two parts of one cluster would have twice the geometric mean between them.
        excess = net - np.maximum(least, np.sqrt(np.outer(within + 0.2, within + 0.2)))
        excess[_are_barred(groups, known)] = -1
        if excess.max() < 0:
            return groups
        groups = _joined(groups, excess)


def join_tied(groups: np.ndarray, units: np.ndarray, known: Constraints) -> np.ndarray:
    """Join groups that lie mostly in one unit, which is a set of items that cannot be parted."""
    while True:
        counts = sparse.csr_array((np.ones(len(groups)), (groups, units)))
        main = counts.argmax(axis=1)
        is_held = 2 * counts.max(axis=1).toarray().ravel() > np.bincount(groups)
        tied = np.equal.outer(main, main) & np.outer(is_held, is_held)
        if not (tied := tied & ~_are_barred(groups, known)).any():
            return groups
        groups = _joined(groups, tied)


def join_down(graph: Graph, groups: np.ndarray, known: Constraints, n_groups: int) -> np.ndarray:
    """Join until ``n_groups`` are left: as the pairs prefer, then by links, then by Ward's rule."""
    while groups.max() >= n_groups:
        member, sizes = (
            sparse.eye_array(groups.max() + 1, format="csr")[groups],
            np.bincount(groups),
        )
        cuts, points = (
            (member.T @ graph.links @ member).toarray(),
            centres(graph.coordinates, groups),
        )
        volumes = cuts.sum(axis=1) + 1e-300
        ward = cdist(points, points, "sqeuclidean") / np.add.outer(1 / sizes, 1 / sizes)
        merit = cuts / np.minimum.outer(volumes, volumes) / 2 - 1e-6 * ward / (ward.max() + 1e-300)
        merit += _between(groups, known.must) - _between(groups, known.cannot)
        merit[_are_barred(groups, known)] = -np.inf
        groups = _joined(groups, merit)
    return groups


def _halves(
    links: sparse.csr_array, apart: np.ndarray, together: np.ndarray
) -> tuple[np.ndarray, int]:
    """A smooth cut, and the cannot-links less the must-links that it severs.

    Each trial starts from opposite scores at the ends of one cannot-link. Then every pair's ends
    lay the score that the other end's side asks of them.
    """
    n_items, pairs = links.shape[0], np.vstack([apart, together])
    signs = np.repeat([-1.0, 1.0], [len(apart), len(together)])
    wishes = sparse.csr_array((signs, tuple(pairs.T)), (n_items, n_items))
    starts = apart[:: len(apart) // _N_TRIALS + 1]
    sources = np.zeros((n_items, len(starts)))
    sources[starts.T, np.arange(len(starts))] = [[1], [-1]]
    sides = []
    for _ in range(_N_ROUNDS):
        scores = diffuse(links, sources - sources.mean(axis=0), 0.99)
        scores -= scores.mean(axis=0)
        sides.append(scores > 0)
        sources = (wishes + wishes.T) @ np.sign(scores)
    cuts = np.hstack(sides[::-1])
    gains = -signs @ np.not_equal(*cuts[pairs.T])
    return cuts[:, gains.argmax()], int(gains.max())


def _between(groups: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    counts = np.zeros((groups.max() + 1,) * 2)
    np.add.at(counts, tuple(groups[pairs.T]), 1)
    return counts + counts.T


def _are_barred(groups: np.ndarray, known: Constraints) -> np.ndarray:
    """No group joins itself, and no class another."""
    is_class = known.owners(groups) >= 0
    return np.outer(is_class, is_class) | np.eye(len(is_class), dtype=bool)


def _joined(groups: np.ndarray, merit: np.ndarray) -> np.ndarray:
    first, second = np.unravel_index(merit.argmax(), merit.shape)
    return compact(np.where(groups == second, first, groups))
