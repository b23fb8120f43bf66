"""The training and test rows of a study's folds."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import Column, Table
from skswarm.core.data.validation import refuse_above
from skswarm.evaluation.folds import Fold, forward_folds, shuffled_folds, stratified_folds
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.evaluation.times import moves_with, time_columns

MAX_CELLS = 500_000_000  # two bytes each


@dataclass(frozen=True, eq=False)
class Splitting:
    """A data set, and how to split it. ``cv`` is a number, a splitter or a list of splits."""

    X: Any
    y: np.ndarray
    groups: Any
    counts: np.ndarray | None
    stratified: bool
    cv: Any

    def folds(self, seed: int) -> list[Fold]:
        """One repeat's folds. Without counts, a side may also be a list of rows."""
        cv, n_rows = self.cv, len(self.y) if self.counts is None else int(self.counts.sum())
        if isinstance(cv, Integral):
            if not 2 <= (n_folds := int(cv)) <= n_rows:
                raise ValueError(
                    f"The number of folds must be from 2 to the {n_rows:,} rows: {cv}."
                )
            if self.groups is None:
                return self._own_folds(n_folds, seed)
            cv = (StratifiedGroupKFold if self.stratified else GroupKFold)(n_folds, shuffle=True)
        if not isinstance(cv, list):
            if getattr(cv, "random_state", 0) is None:
                cv = copy(cv)
                cv.random_state = seed
            cv = list(cv.split(np.zeros((len(self.y), 1)), self.y, self.groups))
        if not cv:
            raise ValueError("cv gives no folds.")
        return [Fold(self._side(training), self._side(test)) for training, test in cv]

    def remark(self, name: str) -> str | None:
        """What a reader should know of folds that are not simply shuffled."""
        if not isinstance(self.cv, Integral) or self.groups is not None:
            return None
        if self._time is not None:
            return (
                f"The target of {name} moves with {self._time!r}, so each fold holds later rows "
                "than those that were learned from."
            )
        has_copies = self._sample.n_copies is not None
        return (
            f"Rows of {name} that are copies of one another share a fold." if has_copies else None
        )

    def _own_folds(self, n_folds: int, seed: int) -> list[Fold]:
        sample = self._sample
        if self._time is not None:
            return forward_folds(sample, self._time, n_folds)
        if sample.counts is not None or sample.n_copies is not None:
            return shuffled_folds(sample, n_folds, seed)
        folds = stratified_folds(
            self.y if self.stratified else np.zeros(len(self.y)), n_folds, seed
        )
        return [Fold(folds != fold, folds == fold) for fold in range(n_folds)]

    def _side(self, rows: Any) -> np.ndarray:
        if self.counts is None:
            return np.asarray(rows)
        times = np.bincount(np.arange(len(self.y))[rows], minlength=len(self.y))
        return times * self.counts.astype(np.int64)

    @cached_property
    def _table(self) -> Table | None:
        with suppress(ValueError, TypeError):  # A pipeline may take texts or images.
            return None if issparse(self.X) else as_table(self.X)
        return None

    @cached_property
    def _sample(self) -> Sample | ValueSample:
        numbers = Column("row", "numeric"), np.arange(len(self.y), dtype=float)
        table = Table.of([numbers], len(self.y)) if self._table is None else self._table
        sample: Sample | ValueSample = ValueSample(table, self.y)
        if self.stratified:
            classes, codes = np.unique(self.y, return_inverse=True)
            sample = Sample(table, codes, classes)
        sample = replace(sample, weights=self.counts, weights_are_counts=True)
        return sample if self._table is None else sample.with_copies()

    @cached_property
    def _time(self) -> str | None:
        """All methods share the folds, so it counts that one could use the column."""
        names = [] if self._table is None else time_columns(self._table, self.counts)
        return next((name for name in names if moves_with(self._sample, name)), None)


def check_size(n_rows: int, cv: Any, n_repeats: int) -> None:
    if isinstance(cv, Integral):
        n_cells = n_rows * min(int(cv), n_rows) * n_repeats
        refuse_above(n_cells, MAX_CELLS, "rows × folds × repeats", "Use fewer folds.")


def checked_cv(cv: Any) -> Any:
    if isinstance(cv, str) or not (
        isinstance(cv, Integral) or hasattr(cv, "split") or np.iterable(cv)
    ):
        raise ValueError(f"cv must be a number of folds, a splitter or its splits, not {cv!r}.")
    return list(cv) if np.iterable(cv) else cv  # A generator would serve one data set only.
