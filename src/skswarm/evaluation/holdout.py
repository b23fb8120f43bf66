"""A fifth of a partitioned table, which each partition can hold out without asking the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.data.hashing import row_value_hashes
from skswarm.core.data.table import Column, Table
from skswarm.distributed.table import piece_rng
from skswarm.evaluation.estimates import N_FOLDS
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.evaluation.screening import NEARLY_ALL
from skswarm.evaluation.times import time_columns


@dataclass(frozen=True)
class HoldOut:
    """The rows after ``since`` in the column ``time``, or else a random fifth."""

    seed: int
    by_cells: bool  # whether equal rows go to one side, as copies must
    time: str | None = None
    since: float = 0.0

    @staticmethod
    def of(sample: Sample | ValueSample, used: Sequence[Column], seed: int) -> "HoldOut":
        """``sample`` is evenly spaced over the table, and the rules test the columns ``used``."""
        for time in time_columns(sample.X.select(c.name for c in used), sample.counts):
            moments = sample.X.column(time)[1]
            since = np.nanquantile(moments, 1 - 1 / N_FOLDS, method="lower")
            return HoldOut(
                seed, True, time, min(since, moments[moments < np.nanmax(moments)].max())
            )
        # Where rows are equal by chance, holding out all that are alike would hide whole rules.
        is_varied = len(np.unique(_row_hashes(sample.X, 0))) >= NEARLY_ALL * sample.n_rows
        return HoldOut(seed, is_varied or sample.with_copies().n_copies is not None)

    def amounts(self, name: str, rows: Table, counts: np.ndarray) -> np.ndarray:
        """How much of each row's count is held out, in the partition of this name."""
        if self.time is not None:
            return counts * (rows.column(self.time)[1] > self.since)
        if self.by_cells:
            return counts * (_row_hashes(rows, self.seed) % np.uint64(N_FOLDS) == 0)
        return piece_rng(name, self.seed).binomial(counts.astype(int), 1 / N_FOLDS)


def _row_hashes(table: Table, seed: int) -> np.ndarray:
    columns = zip(table.columns, table.arrays, strict=True)
    return row_value_hashes(columns, len(table), seed) >> np.uint64(32)
