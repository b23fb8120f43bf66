"""Merging groups of items along the graph's links, the most tightly linked first."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist

from skswarm.maps.fitted_map import members_of


def gather(links: sparse.csr_array, size: int) -> np.ndarray:
    """Small pieces, of ``size`` items or a few more."""
    groups = np.arange(links.shape[0])
    while True:
        first, second, cut, volumes = _contacts(links, groups)
        sizes = np.bincount(groups)
        small = np.minimum(sizes[first], sizes[second]) < size
        if not small.any():
            return groups
        first, second, cut = first[small], second[small], cut[small]
        chosen = _reciprocal(first, second, cut / volumes[first] / volumes[second])
        groups = _joined(groups, first[chosen], second[chosen])


def merge(
    links: sparse.csr_array,
    heights: np.ndarray,
    groups: np.ndarray,
    is_apart: Callable[[np.ndarray, np.ndarray, float], bool],
) -> np.ndarray:
    """Merge every pair of linked groups unless it ``is_apart``. A group that grows is judged anew.

    The judge gets both groups' items, and their conductance: the share of the lighter group's
    links that lead to the other. Links at low ``heights`` go first, so borders end up on ridges.
    """
    ends = links.tocoo()
    favoured = links.copy()
    favoured.data /= np.maximum(heights[ends.row], heights[ends.col]) ** 2.5
    refused = np.zeros(0, np.int64)
    # Each state of a group has a number of its own, under which its refusals are kept.
    names = np.arange(groups.max() + 1)
    while True:
        first, second, cut, volumes = _contacts(links, groups)
        keys = names[first] << 32 | names[second]
        if not len(untried := np.flatnonzero(~np.isin(keys, refused))):
            return groups
        conductance = cut / np.minimum(volumes[first], volumes[second])
        strength = _strength(_contacts(favoured, groups)[2], volumes[first], volumes[second])
        chosen = untried[_reciprocal(first[untried], second[untried], strength[untried])]
        members = members_of(groups)
        apart = np.array(
            [is_apart(members[first[i]], members[second[i]], conductance[i]) for i in chosen]
        )
        refused = np.append(refused, keys[chosen[apart]])
        first, second = first[chosen[~apart]], second[chosen[~apart]]
        names[first] = names.max() + 1 + np.arange(len(first))
        groups, names = _joined(groups, first, second), np.delete(names, second)


def merge_down(
    links: sparse.csr_array, points: np.ndarray, groups: np.ndarray, n_groups: int
) -> np.ndarray:
    """Merge until ``n_groups`` are left: linked groups first, then the rest by Ward's rule."""
    while (excess := groups.max() + 1 - n_groups) > 0:
        first, second, cut, volumes = _contacts(links, groups)
        if len(cut):
            strength = _strength(cut, volumes[first], volumes[second])
        else:
            sizes = np.bincount(groups)
            centres = _indicator(groups).T @ points / sizes[:, None]
            first, second = np.triu_indices(len(sizes), 1)
            strength = -pdist(centres, "sqeuclidean") / (1 / sizes[first] + 1 / sizes[second])
        # Near the end one at a time, so that no weak pair is merged before a strong one.
        chosen = _reciprocal(first, second, strength)[: max(1, excess // 8)]
        groups = _joined(groups, first[chosen], second[chosen])
    return groups


def merge_down_each(links: sparse.csr_array, blocks: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For graphs side by side: merge linked groups until each graph has its ``wanted`` number."""
    groups = joined = np.arange(len(blocks))
    while True:
        links = (indicator := _indicator(joined)).T @ (links @ indicator)
        blocks = blocks[np.unique(joined, return_index=True)[1]]
        between, volumes = links.tocoo(), links.sum(axis=1)
        excess = np.bincount(blocks) - wanted
        is_open = (between.row < between.col) & (excess[blocks[between.row]] > 0)
        if not is_open.any():
            return groups
        first, second, cut = between.row[is_open], between.col[is_open], between.data[is_open]
        chosen = _reciprocal(first, second, _strength(cut, volumes[first], volumes[second]))
        chosen = chosen[np.argsort(blocks[first[chosen]], kind="stable")]
        own = blocks[first[chosen]]
        ranks = np.arange(len(own)) - np.searchsorted(own, own)
        # Near the end one at a time, as in ``merge_down``.
        chosen = chosen[ranks <= excess[own] // 4]
        joined = _joined(np.arange(len(blocks)), first[chosen], second[chosen])
        groups = joined[groups]


def vote(links: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    """Each item joins the group that it is linked to most. A group may lose all its items."""
    return np.unique((links @ _indicator(groups)).argmax(axis=1), return_inverse=True)[1]


def linked_pairs(links: sparse.csr_array, groups: np.ndarray) -> Iterator[tuple[int, int]]:
    return zip(*_contacts(links, groups)[:2], strict=True)


def _indicator(groups: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)))


def _contacts(links: sparse.csr_array, groups: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each pair of linked groups, the weight of the links between them, and each group's total."""
    indicator = _indicator(groups)
    between = (indicator.T @ (links @ indicator)).tocoo()
    once = between.row < between.col
    return between.row[once], between.col[once], between.data[once], between.sum(axis=1)


def _strength(cut: np.ndarray, *volumes: np.ndarray) -> np.ndarray:
    """The conductance, discounted so that small groups go first."""
    return cut / np.minimum(*volumes) / np.sqrt(np.maximum(*volumes))


def _reciprocal(first: np.ndarray, second: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """The pairs that are the strongest for both of their groups, from the strongest down."""
    order, ranks = np.argsort(-strength, kind="stable"), np.arange(len(strength))
    first, second = first[order], second[order]
    best = np.full(second.max() + 1, len(order))
    np.minimum.at(best, first, ranks)
    np.minimum.at(best, second, ranks)
    return order[(best[first] == ranks) & (best[second] == ranks)]


def _joined(groups: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    targets = np.arange(groups.max() + 1)
    targets[second] = first
    return np.unique(targets, return_inverse=True)[1][groups]
