"""The state of a map's stream as plain data: its remembered rows, and their neighbours."""

from typing import Any

import numpy as np

from skswarm.core.data.vectors import MAX_VALUE
from skswarm.io.model_file.codecs.map_models import MOST_CLUSTERS
from skswarm.io.model_file.document import StreamCodec
from skswarm.io.model_file.fields import Field
from skswarm.io.model_file.packed import pack, pack_table, unpack_integers, unpack_table
from skswarm.maps.graph import N_NEIGHBOURS
from skswarm.maps.streams.memory import Memory

_CHANGES = ("new_clusters", "vanished_clusters")


def _encode(model: Any) -> dict[str, Any]:
    model._check_stream()
    memory = model._memory
    return {
        "seed": memory.seed,
        "n_batches": memory.n_batches,
        "n_unreviewed": memory.n_unreviewed,
        "next_label": memory.next_label,
        **{name: pack(getattr(model, f"{name}_")) for name in _CHANGES},
        "window": pack(memory.window),
        "neighbours": None if memory.neighbours is None else pack(memory.neighbours),
        "table": None if memory.table is None else pack_table(memory.table),
    }


def _restore(model: Any, data: Field) -> None:
    atlas, n_items = model.atlas_, model.atlas_.items.n_items
    if model.space_.metric == "precomputed":
        data.fail("absent from a map of dissimilarities")
    if not atlas.grid.toroidal or atlas.grid.hexagonal or len(np.unique(atlas.cells)) < n_items:
        raise ValueError("a stream's map must be a square toroid with a cell for each reference")
    next_label = data["next_label"].integer(least=int(atlas.labels.max()) + 1)
    if next_label > MOST_CLUSTERS:
        data["next_label"].fail(f"at most {MOST_CLUSTERS}")
    if not len(window := unpack_integers(data["window"], (None,), 0, n_items)):
        raise ValueError(f"{data['window'].path} must hold one row or more")
    neighbours = table = None
    if data["neighbours"].value is not None:
        shape = n_items, min(N_NEIGHBOURS, n_items - 1)
        neighbours = unpack_integers(data["neighbours"], shape, 0, n_items)
    if model.space_.from_table:
        table = unpack_table(data["table"], n_items, MAX_VALUE)
        kinds = [[(c.name, c.kind) for c in each] for each in (table.columns, model.columns_)]
        if kinds[0] != kinds[1] or not set(model.space_.columns) <= set(table.columns):
            data["table"]["columns"].fail("the model's columns")
        model.columns_ = table.columns
    elif data["table"].value is not None:
        data["table"].fail("null for sparse vectors")
    counters = data["n_batches"].integer(least=1), data["n_unreviewed"].integer()
    model._memory = Memory(data["seed"].integer(), window, next_label, neighbours, table, *counters)
    for name in _CHANGES:
        setattr(model, f"{name}_", unpack_integers(data[name], (None,), 0, next_label))


MAP_STREAM = StreamCodec(_encode, _restore)
