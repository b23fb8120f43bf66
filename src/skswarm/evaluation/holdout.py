"""A fifth of a partitioned table, which each partition can hold out without asking the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.data.hashing import row_value_hashes
from skswarm.core.data.table import Column, Table
from skswarm.distributed.table import piece_rng
from skswarm.evaluation.dependence import mixed
from skswarm.evaluation.estimates import N_FOLDS
from skswarm.evaluation.folds import Fold
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.evaluation.screening import NEARLY_ALL
from skswarm.evaluation.times import time_columns


@dataclass(frozen=True)
class HoldOut:
    """The rows after ``since`` in the column ``time``, or else a random fifth.

    With groups, it is those whose hashes are at most ``last_group``. With both, their later rows
    are judged by the other groups' earlier ones.
    """

    seed: int
    by_cells: bool  # whether equal rows go to one side, as copies must
    time: str | None = None
    since: float = 0.0
    last_group: float | None = None

    @staticmethod
    def of(sample: Sample | ValueSample, used: Sequence[Column], seed: int) -> "HoldOut":
        """``sample`` is evenly spaced over the table, and the rules test the columns ``used``."""
        aside = sample.aside
        last_group = None if aside.groups is None else _end(mixed(aside.groups, seed), 1 / N_FOLDS)
        times = time_columns(sample.X.select(c.name for c in used), sample.counts)
        if (time := aside.roles.time or next(iter(times), None)) is not None:
            since = _end(_moments(sample, time), 1 - 1 / N_FOLDS)
            found = HoldOut(seed, True, time, since, last_group)
            if not all(side.any() for side in found.sides("", sample)):
                raise ValueError(
                    f"Too few rows are both later in {time!r} and in another "
                    f"{aside.roles.group!r}. Leave one of the two out."
                )
            return found
        if last_group is not None:
            return HoldOut(seed, True, last_group=last_group)
        # Where rows are equal by chance, holding out all that are alike would hide whole rules.
        is_varied = len(np.unique(_row_hashes(sample.X, 0))) >= NEARLY_ALL * sample.n_rows
        return HoldOut(seed, is_varied or sample.with_copies().n_copies is not None)

    def sides(self, name: str, rows: Sample | ValueSample) -> Fold:
        """How much of each row's count is on each side, in the partition of this name."""
        counts = np.ones(len(rows)) if rows.counts is None else rows.counts
        if self.time is None and self.last_group is None:
            if self.by_cells:
                held = counts * (_row_hashes(rows.X, self.seed) % np.uint64(N_FOLDS) == 0)
            else:
                held = piece_rng(name, self.seed).binomial(counts.astype(int), 1 / N_FOLDS)
            return Fold(counts - held, held)
        training = test = counts
        if self.time is not None:
            moments = _moments(rows, self.time)
            is_earlier = moments <= self.since
            if rows.aside.moments is None:  # The rules may use the column, and its empty cells.
                is_earlier |= np.isnan(moments)
            training, test = training * is_earlier, test * (moments > self.since)
        if rows.aside.groups is not None:
            is_held = mixed(rows.aside.groups, self.seed) <= self.last_group
            training, test = training * ~is_held, test * is_held
        return Fold(training, test)


def _end(values: np.ndarray, share: float) -> float:
    """The value up to which about this share of the rows lie, and never all."""
    below = values[values < np.nanmax(values)]
    return float(min(np.nanquantile(values, share, method="lower"), below.max()))


def _moments(rows: Sample | ValueSample, time: str) -> np.ndarray:
    return rows.X.column(time)[1] if rows.aside.moments is None else rows.aside.moments


def _row_hashes(table: Table, seed: int) -> np.ndarray:
    columns = zip(table.columns, table.arrays, strict=True)
    return row_value_hashes(columns, len(table), seed) >> np.uint64(32)
