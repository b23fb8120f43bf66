"""Turning a column's cells into small integers, once, before a search."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from skswarm.core.data.cuts import (
    Windows,
    class_change_windows,
    date_cuts,
    number_cuts,
    quantile_windows,
)
from skswarm.core.data.table import Column
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.jit.compiling import kernel

BIN = np.uint16
BLOCK_ROWS = 2**16
MAX_LISTED_CATEGORIES = 1024
_MAX_CLASS_COUNTS = 2**21


def just_below(threshold: np.ndarray | float) -> np.ndarray:
    """The cut for which ``x <= cut`` means ``x < threshold``."""
    return np.nextafter(threshold, -np.inf)


@dataclass(frozen=True)
class Bins:
    """A column's bins. They cover the whole line, and bin number ``n_bins`` means missing.

    Bin ``b`` of an ordered column holds the cells above ``edges[b - 1]``, up to ``edges[b]``; an
    ordinal column's cells are ranks. Bin ``b`` of a nominal column holds the category whose code
    is ``edges[b]``. The last bin takes what is left: the top of the line, or the rarest categories.
    """

    column: Column
    edges: np.ndarray

    @property
    def n_bins(self) -> int:
        return len(self.edges) + 1

    def encode(self, cells: np.ndarray) -> np.ndarray:
        if not self.column.is_categorical:
            binned = np.empty(len(cells), BIN)
            _find_bins(self.edges, np.array(cells), binned)
            return binned
        codes = np.arange(len(self.column.categories))
        bins = np.searchsorted(self.edges, codes)
        if self.column.kind == "nominal":
            bins[~np.isin(codes, self.edges)] = len(self.edges)
        return np.append(bins, self.n_bins).astype(BIN)[cells]


def fit_bins(
    column: Column,
    cells: np.ndarray,
    weights: np.ndarray | None,
    max_bins: int,
    required: Collection[float] = (),
    labels: np.ndarray | None = None,
    max_whole_bins: int = 0,
) -> Bins:
    """Bin a column from counts alone. ``required`` are edges that it must have.

    With ``labels``, a bin is split where the classes change inside it. Up to ``max_whole_bins``
    whole numbers or ranks get a bin each.
    """
    plan = BinPlan(max_bins, max_whole_bins, required)
    if column.is_categorical:
        return plan.of_categories(column, category_counts(column, cells, weights))
    values, by_class = count_values(cells, weights), None
    if labels is not None and plan.wants_classes(values, n_classes := labels.max() + 1):
        by_class = bucket_classes(Bins(column, values.high[:-1]), cells, weights, labels, n_classes)
    return plan.of_values(column, values, by_class)


def category_counts(column: Column, cells: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    return np.bincount(cells + 1, weights, len(column.categories) + 1)[1:]


def count_values(cells: np.ndarray, weights: np.ndarray | None) -> ValueCounts:
    blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, len(cells), BLOCK_ROWS)]
    return reduce(
        add, (ValueCounts.of(cells[b], None if weights is None else weights[b]) for b in blocks)
    )


def bucket_classes(
    buckets: Bins, cells: np.ndarray, weights: np.ndarray | None, labels: np.ndarray, n_classes: int
) -> np.ndarray:
    """The weight of each bucket and class."""
    codes = buckets.encode(cells).astype(np.int64)
    counts = np.bincount(codes * n_classes + labels, weights, (buckets.n_bins + 1) * n_classes)
    return counts.reshape(-1, n_classes)[:-1]


class BinPlan(NamedTuple):
    """The step from a column's counts to its bins. The fields are those of ``fit_bins``."""

    max_bins: int
    max_whole_bins: int = 0
    required: Collection[float] = ()

    def of_categories(self, column: Column, counts: np.ndarray) -> Bins:
        seen = np.flatnonzero(counts)
        if column.kind == "nominal":
            edges = seen[np.argsort(-counts[seen], kind="stable")[:MAX_LISTED_CATEGORIES]]
        else:
            ranks = ValueCounts.of(seen * 1.0, counts[seen])
            windows = quantile_windows(ranks, max(self.max_bins, self.max_whole_bins))
            edges = np.floor(number_cuts(ranks, windows))
        return self._with_required(column, edges)

    def wants_classes(self, values: ValueCounts, n_classes: int) -> bool:
        n_buckets = len(values.weight)
        return n_buckets > self._n_bins(values) and n_buckets * n_classes <= _MAX_CLASS_COUNTS

    def of_values(self, column: Column, values: ValueCounts, by_class: np.ndarray | None) -> Bins:
        def cuts(windows: Windows) -> np.ndarray:
            if column.kind == "date":
                return just_below(date_cuts(windows))
            return number_cuts(values, windows)

        edges = cuts(quantile_windows(values, self._n_bins(values)))
        if by_class is not None:
            edges = np.append(edges, cuts(class_change_windows(values, by_class, edges)))
        return self._with_required(column, edges)

    def _n_bins(self, values: ValueCounts) -> int:
        n_buckets = len(values.weight)
        are_few = n_buckets <= self.max_whole_bins and np.all(values.low % 1 == 0)
        return n_buckets if are_few else self.max_bins

    def _with_required(self, column: Column, edges: np.ndarray) -> Bins:
        return Bins(column, np.union1d(edges, np.array(list(self.required), np.float64)))


@kernel
def _find_bins(edges: np.ndarray, cells: np.ndarray, binned: np.ndarray) -> None:
    """``searchsorted`` without branches, which random cells would mispredict."""
    for row, cell in enumerate(cells):
        low, size = 0, len(edges)
        while size > 1:
            half = size // 2
            low += half * (edges[low + half - 1] < cell)
            size -= half
        if size:
            low += edges[low] < cell
        binned[row] = len(edges) + 1 if np.isnan(cell) else low
