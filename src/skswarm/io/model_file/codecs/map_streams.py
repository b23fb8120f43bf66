"""The state of a map's stream: its remembered rows, and their neighbours."""

from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta, field

from skswarm.core.data.vectors import MAX_VALUE
from skswarm.io.model_file.arrays import Packed
from skswarm.io.model_file.codecs.maps import MOST_CLUSTERS
from skswarm.io.model_file.columns import ColumnRecord, decode_table
from skswarm.io.model_file.records import Count, Positive, Record
from skswarm.maps.graph import N_NEIGHBOURS
from skswarm.maps.streams.memory import Memory


class _Table(Record):
    columns: tuple[ColumnRecord, ...]
    arrays: tuple[Packed, ...] = field(name="cells")


class MapStream(Record):
    seed: Count
    n_batches: Positive
    n_unreviewed: Count
    next_label: Annotated[int, Meta(le=MOST_CLUSTERS)]
    new_clusters: Packed
    vanished_clusters: Packed
    window: Packed
    neighbours: Packed | None
    table: _Table | None

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        model._check_stream()
        new, vanished = model.new_clusters_, model.vanished_clusters_
        return super().encode(model._memory, new_clusters=new, vanished_clusters=vanished)

    def restore(self, model: Any) -> None:
        fitted, n_items = model.fitted_map_, model.fitted_map_.items.n_items
        if model.space_.metric == "precomputed":
            raise ValueError("stream must be absent from a map of dissimilarities")
        grid = fitted.grid
        if not grid.toroidal or grid.hexagonal or len(np.unique(fitted.cells)) < n_items:
            raise ValueError("a stream's map must be a square toroid with a cell for each item")
        if self.next_label <= fitted.labels.max():
            self.fail("next_label", "above every cluster's number")
        if not len(window := self.window.integers((None,), 0, n_items)):
            raise ValueError(f"{self.window.place()} must hold one row or more")
        neighbours = table = None
        if self.neighbours:
            shape = n_items, min(N_NEIGHBOURS, n_items - 1)
            neighbours = self.neighbours.integers(shape, 0, n_items)
        if model.space_.from_table:
            table = decode_table(self.need("table"), n_items, MAX_VALUE, model.columns_)
            if not set(model.space_.columns) <= set(table.columns):
                self.need("table").fail("columns", "the model's columns")
            model.columns_ = table.columns
        elif self.table:
            self.fail("table", "null for sparse vectors")
        model._memory = Memory(
            self.seed, window, self.next_label, neighbours, table, self.n_batches, self.n_unreviewed
        )
        model.new_clusters_ = self.new_clusters.integers((None,), 0, self.next_label)
        model.vanished_clusters_ = self.vanished_clusters.integers((None,), 0, self.next_label)
