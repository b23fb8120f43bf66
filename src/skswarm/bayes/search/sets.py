"""Sets of variables, as arrays of 64-bit words."""

import numpy as np

from skswarm.core.jit.bits import ONE, WORD, lowest_bit
from skswarm.core.jit.compiling import inline_kernel


def as_sets(members: np.ndarray) -> np.ndarray:
    """A set for each row of a boolean array."""
    padded = np.zeros((*members.shape[:-1], -(-members.shape[-1] // WORD) * WORD), bool)
    padded[..., : members.shape[-1]] = members
    return np.packbits(padded, axis=-1, bitorder="little").view("<u8")


def as_masks(sets: np.ndarray, n_variables: int) -> np.ndarray:
    return np.unpackbits(sets.view(np.uint8), -1, n_variables, "little").astype(bool)


@inline_kernel
def following(members: np.ndarray, after: int) -> int:
    """The lowest member above ``after``, or -1."""
    start = np.uint64(after + 1)
    kept = ~np.uint64(0) << (start % np.uint64(WORD))
    for word in range(start // np.uint64(WORD), np.uint64(len(members))):
        if members[word] & kept:
            return np.int64(word) * WORD + lowest_bit(members[word] & kept)
        kept = ~np.uint64(0)
    return -1


@inline_kernel
def flip(members: np.ndarray, variable: int) -> None:
    members[variable // WORD] ^= ONE << np.uint64(variable % WORD)


@inline_kernel
def assign(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@inline_kernel
def clear(target: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = 0


@inline_kernel
def intersect(target: np.ndarray, one: np.ndarray, other: np.ndarray) -> None:
    for word in range(len(target)):
        target[word] = one[word] & other[word]


@inline_kernel
def unite(target: np.ndarray, other: np.ndarray) -> None:
    for word in range(len(target)):
        target[word] |= other[word]


@inline_kernel
def is_subset(one: np.ndarray, other: np.ndarray) -> bool:
    outside = np.uint64(0)
    for word in range(len(one)):
        outside |= one[word] & ~other[word]
    return bool(outside == 0)


@inline_kernel
def are_equal(one: np.ndarray, other: np.ndarray) -> bool:
    different = np.uint64(0)
    for word in range(len(one)):
        different |= one[word] ^ other[word]
    return bool(different == 0)


@inline_kernel
def overlap(one: np.ndarray, other: np.ndarray) -> bool:
    shared = np.uint64(0)
    for word in range(len(one)):
        shared |= one[word] & other[word]
    return bool(shared != 0)
