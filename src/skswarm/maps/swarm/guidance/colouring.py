"""A local search that keeps many cannot-links at once, where an exact one would take too long."""

import numpy as np
from scipy import sparse

_N_ROUNDS, _FIRST_TOLL, _GROWTH = 1000, 0.5, 1.15


def colour(costs: np.ndarray, cannot: np.ndarray) -> np.ndarray:
    """Each unit's cluster. Pairs may still be broken when the rounds run out.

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
