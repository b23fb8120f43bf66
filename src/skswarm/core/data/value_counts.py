"""A bounded summary of a numeric column, which merges across blocks of rows."""

from dataclasses import dataclass

import numpy as np

MAX_BUCKETS = 8192


@dataclass(frozen=True)
class ValueCounts:
    """Ascending buckets of values, each with its least and greatest value and its weight.

    Each distinct value has its own bucket while there are few. Past ``MAX_BUCKETS``, values share
    one if they differ only in their ``shift`` last bits. The buckets therefore do not depend on
    how the rows were split, nor on the order of merging.
    """

    low: np.ndarray
    high: np.ndarray
    weight: np.ndarray
    shift: int = 0

    @staticmethod
    def of(values: np.ndarray, weights: np.ndarray | None = None) -> "ValueCounts":
        present = ~np.isnan(values)
        values = values[present] + 0.0  # -0.0 becomes 0.0
        if weights is None:
            values.sort()
            return _bucketed(values, values, np.ones(len(values)), 0)
        order = np.argsort(values)
        return _bucketed(values[order], values[order], weights[present][order], 0)

    def __add__(self, other: "ValueCounts") -> "ValueCounts":
        low = np.concatenate([self.low, other.low])
        order = np.argsort(low, kind="stable")
        high = np.concatenate([self.high, other.high])[order]
        weight = np.concatenate([self.weight, other.weight])[order]
        return _bucketed(low[order], high, weight, max(self.shift, other.shift))


def _bucketed(low: np.ndarray, high: np.ndarray, weight: np.ndarray, shift: int) -> ValueCounts:
    if not len(low):
        return ValueCounts(low, high, weight, shift)
    bits = low.view(np.uint64)
    differing = bits[1:] ^ bits[:-1]
    if np.count_nonzero(differing) >= MAX_BUCKETS:
        widest_to_close = np.partition(differing, -MAX_BUCKETS)[-MAX_BUCKETS]
        shift = max(shift, int(widest_to_close).bit_length())
    starts = np.concatenate([[0], np.flatnonzero(differing >= np.uint64(1 << shift)) + 1])
    return ValueCounts(
        low[starts], np.maximum.reduceat(high, starts), np.add.reduceat(weight, starts), shift
    )
