"""A sample of a table's distinct rows by their hashes, which keeps a row's repeats together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.data.hashing import row_value_hashes, value_hashes
from skswarm.core.data.table import Column, Table

# The target decides only the low bits of a hash, so rows that differ in it alone stay together too.
_TARGET_BITS = np.uint64(2**24 - 1)


@dataclass(frozen=True)
class DistinctRows:
    """Those with the smallest hashes, at most ``limit``, with their repeats and total weights.

    It adds up: what is among the smallest of the table is so in each partition that has it.
    """

    limit: int
    hashes: np.ndarray
    repeats: np.ndarray
    weights: np.ndarray
    arrays: Sequence[np.ndarray]

    @staticmethod
    def of(
        table: Table,
        target: tuple[Column, np.ndarray],
        weights: np.ndarray | None,
        limit: int,
        arrays: Sequence[np.ndarray] = (),
    ) -> "DistinctRows":
        """``arrays`` have an entry for each row, which the sample keeps."""
        hashes = row_value_hashes(map(table.column, sorted(table.names)), len(table))
        hashes = hashes & ~_TARGET_BITS | value_hashes(*target) & _TARGET_BITS
        ones = np.ones(len(table))
        every = DistinctRows(limit, hashes, ones, ones if weights is None else weights, arrays)
        return every._smallest()

    def __add__(self, other: "DistinctRows") -> "DistinctRows":
        return DistinctRows(
            self.limit,
            np.r_[self.hashes, other.hashes],
            np.r_[self.repeats, other.repeats],
            np.r_[self.weights, other.weights],
            [np.r_[pair] for pair in zip(self.arrays, other.arrays, strict=True)],
        )._smallest()

    @property
    def share(self) -> float:
        """Of the table's distinct rows."""
        return 1.0 if len(self.hashes) < self.limit else float(self.hashes[-1]) / 2.0**64

    def _smallest(self) -> "DistinctRows":
        hashes, firsts, groups = np.unique(self.hashes, return_index=True, return_inverse=True)
        kept = slice(self.limit)
        repeats, weights = (
            np.bincount(groups, each)[kept] for each in (self.repeats, self.weights)
        )
        arrays = [cells[firsts[kept]] for cells in self.arrays]
        return DistinctRows(self.limit, hashes[kept], repeats, weights, arrays)
