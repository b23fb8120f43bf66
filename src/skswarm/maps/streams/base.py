"""``partial_fit`` for a map: reading a batch, forgetting old rows and keeping the numbers."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.fitting import unchanged_on_failure
from skswarm.core.grid import Grid
from skswarm.core.jit.threads import Map, thread_map
from skswarm.core.parameters import check_parameters
from skswarm.core.progress import Monitor
from skswarm.core.search import leave_record
from skswarm.maps.base import SortingMap
from skswarm.maps.fitted_map import OUTLIER, FittedMap
from skswarm.maps.items import Items, distinct
from skswarm.maps.neighbours import are_far, nearest
from skswarm.maps.placement import UNKNOWN, regridded
from skswarm.maps.streams.batch import Batch
from skswarm.maps.streams.memory import Memory, continued_space, stacked_tables, stacked_vectors

# All clusters are judged anew when this share of the memory has come since they last were,
# and in a map of few items, after every batch.
_REVIEW_SHARE, _FEW_ITEMS = 1 / 3, 64
# The grid stays until a fit would choose one of under half its cells, or over a third more.
_GRID_SLACK = 1 / 2, 4 / 3
_ITERATION_SHARE = 0.1


class StreamingMap(SortingMap):
    """A subclass's ``_lay_out`` begins ``_memory``, and its ``_follow`` takes in a batch."""

    _LEARNED: tuple[str, ...] = ("_memory",)
    memory_size: int
    _memory: Memory

    def _references(
        self, items: Items, n_settled: int, rng: np.random.Generator, map_: Map
    ) -> np.ndarray:
        """The positions of the items to sort, of which the first ``n_settled`` are sorted now."""
        return np.arange(items.n_items)

    def _follow(
        self, batch: Batch, monitor: Monitor, rng: np.random.Generator, map_: Map
    ) -> tuple[FittedMap, np.ndarray | None]:
        """The fitted map of two or more items after a batch, and the neighbours to remember."""
        raise NotImplementedError

    @unchanged_on_failure
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Take in a batch of rows, and forget the oldest beyond ``memory_size``.

        The first batch is fitted as by ``fit``. After each, ``labels_`` and ``embedding_`` are
        those of the batch's rows, and all else describes the whole map. A cluster keeps its number,
        and no number is used twice. A batch that is refused or interrupted changes nothing.

        ``new_clusters_`` and ``vanished_clusters_`` are the numbers that the batch brought and
        took. ``n_batches_`` counts the batches, and ``n_remembered_`` the rows on the map.
        """
        check_parameters(self, self._PARAMETERS)
        self._check_stream()
        if not hasattr(self, "fitted_map_"):
            return self.fit(X)
        with thread_map(self.n_jobs) as map_:
            self._take_in(X, map_)
        return self

    @property
    def n_clusters_(self) -> int:
        return len(_clusters(self.fitted_map_))

    @property
    def n_batches_(self) -> int:
        return self._memory.n_batches

    @property
    def n_remembered_(self) -> int:
        return len(self._memory.window)

    def _remember(self, table: Table | None) -> None:
        if table is not None:
            self._memory = replace(self._memory, table=table.take(self.fitted_map_.items.ids))
        self.new_clusters_, self.vanished_clusters_ = (
            _clusters(self.fitted_map_),
            np.zeros(0, np.int64),
        )

    def _check_stream(self) -> None:
        """Refuse if the map, as it is, cannot take in a batch."""
        is_fitted = hasattr(self, "fitted_map_")
        if self.metric == "precomputed" or (is_fitted and self.space_.metric == "precomputed"):
            raise ValueError("partial_fit needs the rows themselves, not their dissimilarities.")
        if is_fitted and not hasattr(self, "_memory"):
            raise ValueError(
                "This map was saved without its stream state, so partial_fit cannot continue it. "
                "Save it with stream_state=True, or start afresh with fit."
            )

    def _take_in(self, X: Any, map_: Map) -> None:
        memory, old = self._memory, self.fitted_map_
        monitor = self._monitor(math.ceil(self.max_iter * _ITERATION_SHARE))
        rng = np.random.default_rng([memory.seed, memory.n_batches])
        given = None if memory.table is None else self.space_.table(self, X)
        rows, sampled, pool, table, is_rescaled = self._read_batch(X, given, rng)

        # The pool holds the last fitted map's items, and then the sampled rows.
        first, kind = distinct(pool)
        n_before = old.items.n_items
        arrivals = first[kind[n_before:]]
        joining = rng.permutation(arrivals[~pool.blank[arrivals]])
        window = np.concatenate([first[kind[memory.window]], joining])
        window = window[-int(self.memory_size) :]
        kept = np.unique(window)
        n_old = int(np.count_nonzero(kept < n_before))
        n_unreviewed = memory.n_unreviewed + len(sampled)
        is_review = is_rescaled or n_old < _FEW_ITEMS or n_unreviewed >= _REVIEW_SHARE * len(window)
        kept = kept[self._references(pool.take(kept), 0 if is_review else n_old, rng, map_)]
        item_of = np.full(pool.n_items, UNKNOWN)
        item_of[kept] = np.arange(len(kept))
        window = item_of[window][item_of[window] != UNKNOWN]

        batch = self._batch(pool, kept, np.bincount(window), bool(is_review), map_)
        if len(kept) > 1:
            fitted, neighbours = self._follow(batch, monitor, rng, map_)
        else:
            fitted, neighbours, monitor.stop_reason = _lone_map(batch), None, "converged"

        item_of_row = np.full(rows.n_items, UNKNOWN)
        item_of_row[sampled] = item_of[arrivals]
        cells, labels = fitted.cells[item_of_row], fitted.labels[item_of_row]
        if len(rest := np.flatnonzero(item_of_row == UNKNOWN)):
            cells[rest], labels[rest] = fitted.place(rows.take(rest), map_)

        self._memory = Memory(
            memory.seed,
            window,
            max(memory.next_label, int(fitted.labels.max()) + 1),
            neighbours,
            None if table is None else table.take(kept),
            memory.n_batches + 1,
            0 if is_review else n_unreviewed,
        )
        self.fitted_map_, self.labels_, self.embedding_ = (
            fitted,
            labels,
            fitted.grid.embedding(cells),
        )
        self.new_clusters_ = np.setdiff1d(_clusters(fitted), _clusters(old))
        self.vanished_clusters_ = np.setdiff1d(_clusters(old), _clusters(fitted))
        self.snapshots_ = np.zeros((0, rows.n_items, 2), np.int64)
        leave_record(self, monitor)
        self._score(rows, given, map_)

    def _read_batch(
        self, X: Any, batch: Table | None, rng: np.random.Generator
    ) -> tuple[Items, np.ndarray, Items, Table | None, bool]:
        """The rows; those to remember; the pool, as items and a table; whether the scale is new."""
        memory, size = self._memory, int(self.memory_size)
        if memory.table is None or batch is None:
            rows = self.space_.read(self, X)
            sampled = np.sort(rng.permutation(rows.n_items)[:size])
            pool = stacked_vectors(self.fitted_map_.items, rows.take(sampled))
            return rows, sampled, pool, None, False
        sampled = np.sort(rng.permutation(len(batch))[:size])
        table = stacked_tables(memory.table, batch.take(sampled))
        n_remembered = min(len(memory.window) + len(sampled), size)
        is_due = memory.n_unreviewed + len(sampled) >= _REVIEW_SHARE * n_remembered
        is_young = self.fitted_map_.items.n_items < _FEW_ITEMS
        space = (
            None if is_due or is_young else continued_space(self.space_, table, self._table_space)
        )
        # A learned space weighs a row as often as it came.
        as_they_came = np.r_[memory.window, len(memory.table) : len(table)]
        self.space_ = space or self._table_space(
            table.take(as_they_came) if self.space_.is_learned else table
        )
        self.columns_ = table.columns
        rows, pool = (self.space_.table_items(each) for each in (batch, table))
        return rows, sampled, pool, table, space is None

    def _batch(
        self, pool: Items, kept: np.ndarray, counts: np.ndarray, is_review: bool, map_: Map
    ) -> Batch:
        old, items = self.fitted_map_, pool.take(kept)
        models = np.where(kept < old.items.n_items, kept, UNKNOWN)
        origins = models[models != UNKNOWN]
        if is_review and len(origins) < len(kept):
            # The rows that are just being forgotten still hand on their places and numbers.
            new, before = items.take(slice(len(origins), None)), pool.take(slice(len(old.cells)))
            found = nearest(new, before, 1, map_)
            is_far = are_far(found, before, map_)
            models[len(origins) :] = np.where(is_far, UNKNOWN, found.indices[:, 0])
        grid = self._next_grid(len(kept))
        cells = np.append(regridded(old.cells, old.grid, grid), UNKNOWN)[models]
        labels = np.append(old.labels, OUTLIER)[models]
        next_label = self._memory.next_label
        return Batch(items, counts, origins, grid, cells, labels, next_label, is_review)

    def _next_grid(self, n_items: int) -> Grid:
        try:
            wanted, grid = self._grid(n_items), self.fitted_map_.grid
        except ValueError as error:
            raise ValueError(f"{error} A smaller memory_size needs fewer cells.") from None
        suits = _GRID_SLACK[0] <= wanted.n_cells / grid.n_cells <= _GRID_SLACK[1]
        return grid if suits and self.grid_shape is None else wanted


def _clusters(fitted: FittedMap) -> np.ndarray:
    return np.unique(fitted.labels[fitted.labels != OUTLIER])


def _lone_map(batch: Batch) -> FittedMap:
    grid, labels = batch.grid, batch.numbers(np.zeros(1, np.int64))
    return FittedMap(grid, batch.items, batch.cells.clip(0), labels, np.zeros(grid.shape))
