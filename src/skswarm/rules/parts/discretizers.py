"""Ways to bin numbers and dates. Categories, ordered or not, are their own bins."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.data.binning import Bins, fit_bins, just_below
from skswarm.core.data.cuts import Windows, date_cuts, number_cuts
from skswarm.core.data.table import Column
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.parameters import whole
from skswarm.rules.index.binning import MAX_SAMPLE_ROWS
from skswarm.rules.parts.kernels.splitting import split, x_log_x_table
from skswarm.rules.parts.protocol import Discretizer
from skswarm.rules.training import ClassificationData

_MAX_CLASS_COUNTS = 2**21
# Each bin has a bitset. Fewer bins spare a wide table from being searched on too few rows.
_MAX_INDEX_BITS, _LEAST_FINE_BINS = 2**30, 32
_N_BINS = whole(2, 4096)


def _bins_between(column: Column, values: ValueCounts, places: np.ndarray) -> Bins:
    """Bins with a short threshold just below each of these buckets."""
    if not len(places):
        return Bins(column, np.zeros(0))
    windows: Windows = values.high[places - 1], values.low[places]
    if column.kind == "date":
        return Bins(column, just_below(date_cuts(windows)))
    return Bins(column, number_cuts(values, windows))


@dataclass(frozen=True)
class FayyadIrani(Discretizer):
    """Cut where the class entropy falls most, for as long as a cut pays for its description
    (Fayyad and Irani 1993). A column without such a cut is not used."""

    def bins(self, column: Column, cells: np.ndarray, data: ClassificationData) -> Bins:
        values, n_classes = ValueCounts.of(cells, data.weights), len(data.class_weight)
        stride = len(values.low) * n_classes // _MAX_CLASS_COUNTS + 1
        tops = values.high[stride - 1 : -1 : stride]
        if not len(tops):
            return Bins(column, np.zeros(0))
        places = Bins(column, tops).encode(cells).astype(np.int64) + 1
        n_places = len(tops) + 1
        counts = np.bincount(
            places * n_classes + data.labels, data.weights, (n_places + 2) * n_classes
        )
        running = np.cumsum(counts.reshape(-1, n_classes) * data.reliability, axis=0)
        stops = np.empty(n_places, np.int64)
        n_bins = split(running, n_places, 1e-9, False, True, x_log_x_table(), stops)
        return _bins_between(column, values, stops[: n_bins - 1] * stride)


@dataclass(frozen=True)
class EqualFrequency(Discretizer):
    """At most ``n_bins`` bins, with as nearly the same number of rows as ties allow."""

    n_bins: int = 5

    _allowed: ClassVar = {"n_bins": _N_BINS}

    def bins(self, column: Column, cells: np.ndarray, data: ClassificationData) -> Bins:
        values = ValueCounts.of(cells, data.weights)
        middles = (np.cumsum(values.weight) - values.weight / 2) / values.weight.sum()
        return _bins_between(column, values, _changes(middles, self.n_bins))


@dataclass(frozen=True)
class EqualWidth(EqualFrequency):
    """``n_bins`` bins of one width, of which empty ones merge with their neighbours. Each
    threshold is then the shortest number that divides the training rows in the same way."""

    def bins(self, column: Column, cells: np.ndarray, data: ClassificationData) -> Bins:
        values = ValueCounts.of(cells, data.weights)
        if len(values.low) < 2:
            return Bins(column, np.zeros(0))
        halves = values.low / 2 - values.low[0] / 2  # whole differences could overflow
        return _bins_between(column, values, _changes(halves / (halves[-1] or 1), self.n_bins))


def _changes(shares: np.ndarray, n_bins: int) -> np.ndarray:
    return np.flatnonzero(np.diff(np.minimum(np.floor(shares * n_bins), n_bins - 1))) + 1


@dataclass(frozen=True)
class FineBins(Discretizer):
    """For a search that places thresholds itself: one may lie between any two values or, past
    ``max_bins`` values, at the quantiles and wherever the classes change sharply."""

    fine = True
    max_bins: int = 255

    _allowed: ClassVar = {"max_bins": _N_BINS}

    def bins(self, column: Column, cells: np.ndarray, data: ClassificationData) -> Bins:
        n_rows = min(MAX_SAMPLE_ROWS, data.class_totals.sum())
        affordable = max(_LEAST_FINE_BINS, _MAX_INDEX_BITS / (n_rows * len(data.table.columns)))
        max_bins = int(min(self.max_bins, affordable))
        return fit_bins(column, cells, data.weights, max_bins, labels=data.labels)
