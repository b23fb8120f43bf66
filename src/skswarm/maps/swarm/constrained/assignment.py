"""The cheapest cluster for each unit, within cannot-links and bounds on the clusters' sizes.

Both make the problem NP-hard, so it goes to an integer program. That is kept small: it holds only
the cannot-links that were seen to break, and only the units that are nearest to changing sides.
Where many cannot-links break, a local search settles them first.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

_MOST_EXACT_PAIRS = 60
_FIRST_FREE, _N_PRICE_ROUNDS = 200, 30
# Nodes, not seconds, so that one seed gives one result.
_SOLVER = {"node_limit": 500, "mip_rel_gap": 0.02}
_INFEASIBLE = 2
_N_ROUNDS, _FIRST_TOLL, _GROWTH = 1000, 0.5, 1.15


class Sizes(NamedTuple):
    weights: np.ndarray  # [unit]: its rows
    least: int
    most: int


class NoAssignmentError(Exception):
    """``pairs`` are the cannot-links that were in the way, as positions among those given."""

    def __init__(self, pairs: np.ndarray, is_proved: bool) -> None:
        self.pairs, self.is_proved = pairs, is_proved


def assign(costs: np.ndarray, cannot: np.ndarray, sizes: Sizes | None) -> np.ndarray:
    """``costs`` is [unit, cluster], and infinite where the unit may not go."""
    n_units, n_clusters = costs.shape
    priced = costs if sizes is None else costs + _prices(costs, sizes)
    found, active = priced.argmin(axis=1), np.zeros(len(cannot), bool)
    order, n_free = (_by_doubt(priced), _FIRST_FREE) if sizes else (np.zeros(0, int), 0)
    start = found.copy()
    while (broken := np.equal(*found[cannot.T])).any() or not _fits(found, sizes, n_clusters):
        active |= broken
        if active.sum() > _MOST_EXACT_PAIRS:
            found = colour(priced, cannot)
            if len(left := np.flatnonzero(np.equal(*found[cannot.T]))):
                raise NoAssignmentError(left, is_proved=False)
            try:
                return assign(confined(costs, cannot, found), cannot[:0], sizes)
            except NoAssignmentError:
                raise NoAssignmentError(np.flatnonzero(active), is_proved=False) from None
        free = np.union1d(cannot[active], order[:n_free])
        try:
            chosen = _solve(costs, start, free, cannot, active, sizes)
        except NoAssignmentError:
            if sizes is None or len(free) == n_units:
                raise
            n_free *= 4
        else:
            found = start.copy()
            found[free] = chosen
    return found


def size_bounds(sizes: np.ndarray, ratio: float) -> list[tuple[int, int]]:
    """The least and most rows that keep the ratio, the bounds that move the fewest rows first.

    Sizes may always differ by one row, as the rows need not divide evenly.
    """
    least = np.arange(1, sizes.sum() // len(sizes) + 1)
    most = np.minimum(np.maximum(ratio * least + 1e-9, least + 1), sizes.sum()).astype(int)
    least, most = (bound[most * len(sizes) >= sizes.sum()] for bound in (least, most))
    wanting, surplus = np.zeros((2, len(least)))
    for size in sizes:
        wanting += np.maximum(least - size, 0)
        surplus += np.maximum(size - most, 0)
    order = np.argsort(np.maximum(wanting, surplus), kind="stable")
    return list(zip(least[order].tolist(), most[order].tolist(), strict=True))


def _fits(found: np.ndarray, sizes: Sizes | None, n_clusters: int) -> bool:
    if sizes is None:
        return True
    totals = np.bincount(found, sizes.weights, n_clusters)
    return bool(sizes.least <= totals.min() and totals.max() <= sizes.most)


def _by_doubt(costs: np.ndarray) -> np.ndarray:
    """The units, so that any first part has the cheapest moves from each cluster to each other."""
    found, regrets = costs.argmin(axis=1), costs - costs.min(axis=1, keepdims=True)
    turns = np.zeros(len(costs), int)
    for cluster in np.unique(found):
        ranks = (
            np.delete(regrets[found == cluster], cluster, axis=1).argsort(axis=0).argsort(axis=0)
        )
        turns[found == cluster] = ranks.min(axis=1, initial=len(costs))
    return np.argsort(turns, kind="stable")


def _prices(costs: np.ndarray, sizes: Sizes) -> np.ndarray:
    """[unit, cluster]: a toll on each row in a full cluster, and a reward in a thin one."""
    rates, prices = costs / sizes.weights[:, None], np.zeros(costs.shape[1])
    for _ in range(_N_PRICE_ROUNDS * (len(prices) > 1)):
        before = prices.copy()
        for cluster in range(len(prices)):
            prices[cluster] = np.inf
            bids = np.clip((rates + prices).min(axis=1) - rates[:, cluster], -1e6, 1e6)
            order = np.argsort(-bids, kind="stable")
            taken = np.cumsum(sizes.weights[order])
            last, over = np.searchsorted(taken, [sizes.least, sizes.most + 1]).clip(
                max=len(bids) - 1
            )
            toll = bids[order[over]] + 1e-9 if taken[-1] > sizes.most else 0
            prices[cluster] = min(max(toll, 0), bids[order[last]] - 1e-9)
        if np.allclose(prices, before, atol=1e-4):
            break
    return sizes.weights[:, None] * prices


def _solve(
    costs: np.ndarray,
    start: np.ndarray,
    free: np.ndarray,
    cannot: np.ndarray,
    active: np.ndarray,
    sizes: Sizes | None,
) -> np.ndarray:
    """The clusters of the ``free`` units, while the others stay at ``start``."""
    n_clusters, costs = costs.shape[1], costs[free]
    units, clusters = sparse.eye_array(len(free), format="csr"), sparse.eye_array(n_clusters)
    ends = np.searchsorted(free, cannot[active])
    rules = [
        LinearConstraint(sparse.kron(units, np.ones((1, n_clusters))), 1, 1),
        LinearConstraint(sparse.kron(units[ends[:, 0]] + units[ends[:, 1]], clusters), 0, 1),
    ]
    if sizes is not None:
        held = np.bincount(np.delete(start, free), np.delete(sizes.weights, free), n_clusters)
        totals = sparse.kron(sizes.weights[None, free].astype(float), clusters)
        rules.append(LinearConstraint(totals, sizes.least - held, sizes.most - held))
    is_open = np.isfinite(costs).ravel()
    result = milp(
        np.where(is_open, costs.ravel(), 0),
        integrality=1,
        bounds=Bounds(0, is_open),
        constraints=rules,
        options=dict(_SOLVER),
    )
    if result.x is None:
        raise NoAssignmentError(np.flatnonzero(active), result.status == _INFEASIBLE)
    return result.x.reshape(costs.shape).argmax(axis=1)


def colour(costs: np.ndarray, cannot: np.ndarray) -> np.ndarray:
    """Each unit's cluster, by local search. Pairs may still be broken when the rounds run out.

    A broken pair's toll rises until one of its ends would rather move.
    """
    found, rng = costs.argmin(axis=1), np.random.default_rng(0)
    tolls, ends = np.full(len(cannot), _FIRST_TOLL), np.vstack([cannot, cannot[:, ::-1]]).T
    named, own = np.unique(ends[0], return_inverse=True)
    costs, everyone = costs[named], np.arange(len(named))
    for _ in range(_N_ROUNDS):
        if not (broken := np.equal(*found[cannot.T])).any():
            break
        tolls[broken] = np.minimum(tolls[broken] * _GROWTH, tolls[broken] + 20) + _FIRST_TOLL
        paid = sparse.coo_array((np.tile(tolls, 2), (own, found[ends[1]])), costs.shape)
        totals = costs + paid.toarray()
        gains = np.zeros(len(found))
        gains[named] = totals[everyone, found[named]] - totals.min(axis=1)
        gains *= 1 + 1e-3 * rng.random(len(gains))
        # Of two partners only the keener moves, or both might go to the same place.
        gains[ends[0][gains[ends[0]] < gains[ends[1]]]] = 0
        found[named] = np.where(gains[named] > 0, totals.argmin(axis=1), found[named])
    return found


def confined(costs: np.ndarray, cannot: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Costs under which no pair can break: one end stays at ``found``, and the other avoids it."""
    stays = np.zeros(len(found), bool)
    for first, second in cannot.tolist():
        stays[first] |= not stays[second]
    is_barred = stays[:, None] & (np.arange(costs.shape[1]) != found[:, None])
    for own, other in (cannot.T, cannot.T[::-1]):
        is_barred[own, found[other]] = True
    return np.where(is_barred, np.inf, costs)
