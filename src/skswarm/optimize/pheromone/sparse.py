"""A trail that stores only the edges on which pheromone was ever laid.

An edge is a ``key``, for where an ant stands, and an ``option``. It has a slot, found by hashing
the key. A key's options without a slot share the level of its option ``OTHERS``. Slot 0 ends each
chain, and its level stays at one.
"""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel
from skswarm.optimize.pheromone.arithmetic import max_min

OTHERS = -1

_SLOT = np.dtype([("key", np.int64), ("option", np.int32), ("next", np.int32)])


class SparseTrail(NamedTuple):
    heads: np.ndarray  # [hash]: the first slot of a chain
    slots: np.ndarray
    levels: np.ndarray  # [slot]
    n_slots: np.ndarray  # one number: how many are in use

    @staticmethod
    def new(n_chains: int = 2**12) -> "SparseTrail":
        heads, slots = np.zeros(n_chains, np.int32), np.zeros(256, _SLOT)
        return SparseTrail(heads, slots, np.ones(len(slots)), np.ones(1, np.int64))

    def with_room(self, n_more: int) -> "SparseTrail":
        needed = self.n_slots[0] + n_more
        if needed <= len(self.slots):
            return self
        slots, levels = enlarged(self.slots, 2 * needed), enlarged(self.levels, 2 * needed)
        return self._replace(slots=slots, levels=levels)

    def shares(self, keys: np.ndarray, n_options: int) -> np.ndarray:
        """Each option's share of the pheromone, for each of these keys."""
        used = slice(1, self.n_slots[0])
        slots, levels = self.slots[used], self.levels[used]
        distinct, inverse = np.unique(keys, return_inverse=True)
        wanted, is_base = np.isin(slots["key"], distinct), slots["option"] == OTHERS
        rows, found = np.searchsorted(distinct, slots["key"]), np.ones((len(distinct), n_options))
        found[rows[wanted & is_base]] = levels[wanted & is_base, None]
        chosen = wanted & ~is_base
        found[rows[chosen], slots["option"][chosen]] = levels[chosen]
        return (found / found.sum(axis=1, keepdims=True))[inverse]


def enlarged(array: np.ndarray, length: int) -> np.ndarray:
    """A longer copy, with zeros at its end."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


@inline_kernel
def chain_of(key: int, n_chains: int) -> int:
    """Fibonacci hashing. ``n_chains`` is a power of two."""
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return signed((mixed >> np.uint64(40)) & np.uint64(n_chains - 1))


@inline_kernel
def first_slot(trail: SparseTrail, key: int) -> int:
    """Where the chain starts that holds this key's slots, among those of others."""
    return signed(trail.heads[chain_of(key, len(trail.heads))])


@inline_kernel
def find_slot(trail: SparseTrail, key: int, option: int) -> int:
    """An edge's slot, or 0."""
    slot = first_slot(trail, key)
    while slot and (trail.slots[slot].key != key or trail.slots[slot].option != option):
        slot = signed(trail.slots[slot].next)
    return slot


@inline_kernel
def claim_slot(trail: SparseTrail, key: int, option: int, level: float) -> int:
    """An edge's slot. If it has none, it gets one at this level: the caller has made room."""
    slot = find_slot(trail, key, option)
    if not slot:
        slot, chain = trail.n_slots[0], chain_of(key, len(trail.heads))
        new = trail.slots[slot]
        new.key, new.option, new.next = key, option, trail.heads[chain]
        trail.heads[chain], trail.levels[slot] = slot, level
        trail.n_slots[0] += 1
    return slot


@inline_kernel
def claim_edge(trail: SparseTrail, key: int, option: int, level: float) -> int:
    """An edge's slot. A new key starts at this level, and a new option where the others are."""
    others = claim_slot(trail, key, signed(OTHERS), level)
    return claim_slot(trail, key, option, trail.levels[others])


@inline_kernel
def update(
    trail: SparseTrail,
    slots: np.ndarray,
    amount: float,
    rate: float,
    low: float,
    high: float,
    floor: float,
) -> None:
    """The MAX-MIN update, with a deposit on these slots."""
    max_min(trail.levels[: trail.n_slots[0]], slots, amount, rate, low, high, floor)
    trail.levels[0] = 1
