"""The scores of families, shared by all threads without a lock.

A thread claims an entry, fills it, and only then publishes it. Two threads may score one family
twice, or overwrite each other's slot: that costs time, and changes no result.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from skswarm.bayes.search.moments import (
    NO_FACTORS,
    NO_MOMENTS,
    Factors,
    Moments,
    score_gaussian_family,
)
from skswarm.bayes.search.rows import Rows
from skswarm.bayes.search.scores import CountBuffers, Scoring, score_family
from skswarm.bayes.search.sets import are_equal, assign
from skswarm.core.jit.bits import WORD, signed
from skswarm.core.jit.compiling import kernel

MAX_BYTES = 2**28
_MAX_ENTRIES = 2**18


class Cache(NamedTuple):
    """The last entries are spare ones, one for each thread, for when the others are taken."""

    slots: np.ndarray  # an entry's number plus one, or zero
    n_claimed: np.ndarray  # [1]
    children: np.ndarray  # [entry]
    parents: np.ndarray  # [entry, word]
    scores: np.ndarray  # [entry, variable], as from `score_family`

    @staticmethod
    def empty(n_variables: int, n_threads: int) -> "Cache":
        capacity = min(_MAX_ENTRIES, MAX_BYTES // (8 * n_variables), 4 ** (n_variables + 1))
        return Cache(
            np.zeros(2 << capacity.bit_length(), np.int32),
            np.zeros(1, np.int32),
            np.empty(capacity, np.int64),
            np.empty((capacity, -(-n_variables // WORD)), np.uint64),
            np.empty((capacity + n_threads, n_variables)),
        )

    @property
    def is_full(self) -> bool:
        return bool(self.n_claimed[0] >= len(self.children))


class Scorer(NamedTuple):
    """One thread's way to the scores: from the moments if there are any, or else by counting."""

    rows: Rows
    scoring: Scoring
    cache: Cache
    buffers: CountBuffers
    thread: int
    work: np.ndarray  # [1]: roughly the nanoseconds spent, so that a kernel can return in time
    moments: Moments = NO_MOMENTS
    factors: Factors = NO_FACTORS


@kernel
def find_entry(scorer: Scorer, child: int, parents: np.ndarray) -> int:
    """The family's row of ``cache.scores``. Read it before asking for another."""
    cache = scorer.cache
    mixed = np.uint64(child + 1) * np.uint64(0xBF58476D1CE4E5B9)
    for word in parents:
        mixed = (mixed ^ word) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    slot = np.int64(mixed >> np.uint64(8)) & (len(cache.slots) - 1)
    while True:
        entry = signed(_load(cache.slots, slot)) - 1
        if entry < 0:
            break
        if cache.children[entry] == child and are_equal(cache.parents[entry], parents):
            return int(entry)
        slot = (slot + 1) & (len(cache.slots) - 1)

    entry = _increment(cache.n_claimed, np.int64(0))
    is_kept = entry < len(cache.children)
    if not is_kept:
        entry = len(cache.children) + scorer.thread
    rows, out = scorer.rows, cache.scores[entry]
    if len(scorer.moments.n_states):
        score_gaussian_family(scorer.moments, scorer.factors, child, parents, out)
        scorer.work[0] += 200 * len(scorer.moments.covariances)
    else:
        score_family(rows, scorer.scoring, scorer.buffers, child, parents, out)
        scorer.work[0] += len(rows.marks) + 8 * len(rows.copies) + 200 * len(rows.totals)
    if is_kept:
        cache.children[entry] = child
        assign(cache.parents[entry], parents)
        _store(cache.slots, slot, np.int32(entry + 1))
    return int(entry)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _atomic_load(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_pointer(context, builder, signature, arguments), "acquire", 4)

    return types.int32(array, types.int64), emit


def _atomic_store(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _pointer(context, builder, signature, arguments)
        builder.store_atomic(arguments[2], pointer, "release", 4)
        return context.get_dummy_value()

    return types.none(array, types.int64, types.int32), emit


def _atomic_increment(typing_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _pointer(context, builder, signature, arguments)
        return builder.atomic_rmw("add", pointer, context.get_constant(types.int32, 1), "monotonic")

    return types.int32(array, types.int64), emit


_load: Any = intrinsic(_atomic_load)
_store: Any = intrinsic(_atomic_store)
_increment: Any = intrinsic(_atomic_increment)
