"""Fitted maps as plain data. Kernels check no index, so every one is checked here."""

import math
import sys
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.table import Column
from skswarm.core.data.vectors import LEAST_SPREAD, MAX_SPARSE_COLUMNS, MAX_VALUE
from skswarm.core.grid import Grid
from skswarm.core.parameters import check_parameters
from skswarm.io.model_file.codecs.map_knowledge import decode_knowledge, encode_knowledge
from skswarm.io.model_file.codecs.needed_columns import without_categories
from skswarm.io.model_file.document import Codec
from skswarm.io.model_file.fields import Field, decode_columns, encode_column
from skswarm.io.model_file.packed import pack, unpack_floats, unpack_integers
from skswarm.io.model_file.parameters import encode_parameters, new_estimator
from skswarm.maps import items as kinds
from skswarm.maps.fitted_map import OUTLIER, FittedMap
from skswarm.maps.items import Items
from skswarm.maps.som.esom import ESOM
from skswarm.maps.space import Space

_ITEM_KINDS = {
    "euclidean": kinds.EUCLIDEAN,
    "incomplete": kinds.INCOMPLETE,
    "gower": kinds.GOWER,
    "sparse_euclidean": kinds.SPARSE_EUCLIDEAN,
    "cosine": kinds.COSINE,
    "precomputed": kinds.PRECOMPUTED,
}
_USED_AFTER_FIT = ("n_jobs", "scale", "constraints", "max_size_ratio", "min_separation")
_MOST_HITS = 2**40
# A stream uses no cluster's number twice, so its numbers can exceed its rows.
MOST_CLUSTERS = 2**22
# Room for a sum over the columns, such as a distance.
_LARGEST = 1e6 * MAX_VALUE


def _encode_map(model: Any) -> dict[str, Any]:
    check_is_fitted(model, "atlas_")
    space, atlas, names = model.space_, model.atlas_, getattr(model, "feature_names_in_", None)
    used = {column.name for column in space.columns}
    return {
        "parameters": encode_parameters(model),
        "n_features": int(model.n_features_in_),
        "feature_names": None if names is None else names.tolist(),
        "space": {
            "metric": space.metric,
            "scale": space.scale,
            "columns": [
                encode_column(column if column.name in used else without_categories(column))
                for column in model.columns_
            ]
            if space.from_table
            else None,
            "used": [column.name for column in space.columns],
            "offsets": list(space.offsets),
            "spreads": list(space.spreads),
            "unrelated": space.unrelated,
        },
        "grid": {
            "shape": list(atlas.grid.shape),
            "toroidal": atlas.grid.toroidal,
            "hexagonal": atlas.grid.hexagonal,
        },
        **encode_knowledge(model),
        "heights": pack(atlas.heights),
        "references": {
            **_encode_items(atlas.items),
            "cells": pack(atlas.cells),
            "labels": pack(atlas.labels),
            "reach": None if atlas.reach is None else pack(atlas.reach),
        },
        "rows": _encode_rows(model),
    }


def _encode_rows(model: Any) -> dict[str, Any]:
    if hasattr(model, "hits_"):
        return {"hits": pack(model.hits_)}
    return {"cells": pack(model.grid_.cells(model.embedding_)), "labels": pack(model.labels_)}


def _encode_items(items: Items) -> dict[str, Any]:
    kind = next(name for name, number in _ITEM_KINDS.items() if number == items.kind)
    if items.is_sparse:
        arrays = {"indptr": items.indptr, "indices": items.indices, "data": items.data}
    else:
        # A new row brings its own dissimilarities, so the training matrix is not needed.
        arrays = {} if items.kind == kinds.PRECOMPUTED else {"values": items.values}
    return {"kind": kind, "ids": pack(items.ids), **{k: pack(a) for k, a in arrays.items()}}


def _decode_map(cls: Any, data: Field) -> Any:
    model = new_estimator(cls, data["parameters"])
    check_parameters(model, {k: v for k, v in cls._PARAMETERS.items() if k in _USED_AFTER_FIT})
    model.n_features_in_ = n_features = data["n_features"].integer(least=1)
    if n_features > MAX_SPARSE_COLUMNS:
        data["n_features"].fail(f"at most {MAX_SPARSE_COLUMNS:,}")
    columns = None
    if data["space"]["columns"].value is not None:
        columns = decode_columns(data["space"]["columns"])
        if len(columns) != n_features:
            data["n_features"].fail("the number of columns")
        model.columns_ = tuple(columns.values())
    if data["feature_names"].value is not None:
        names = [name.text() for name in data["feature_names"]]
        if len(names) != n_features or names != list(columns or names):
            data["feature_names"].fail("the name of each column")
        model.feature_names_in_ = np.array(names, dtype=object)
    model.space_ = space = _decode_space(data["space"], columns)

    grid, references, rows = _decode_grid(data["grid"]), data["references"], data["rows"]
    cells = unpack_integers(references["cells"], (None,), 0, grid.n_cells)
    if cls is ESOM and "hits" in rows.names():
        model.hits_ = unpack_integers(rows["hits"], grid.shape, 0, _MOST_HITS)
        row_cells = np.flatnonzero(model.hits_)
    else:
        row_cells = unpack_integers(rows["cells"], (None,), 0, grid.n_cells)
    if not len(cells) or not len(row_cells):
        raise ValueError("a map must have one reference and one row, or more")
    reach = None
    if references["reach"].value is not None:
        reach = unpack_floats(references["reach"], cells.shape, math.inf)
    most_clusters = max(len(cells), len(row_cells))
    if hasattr(model, "partial_fit"):
        most_clusters = max(most_clusters, MOST_CLUSTERS)
    model.atlas_ = FittedMap(
        grid,
        _decode_items(references, space, len(cells), n_features),
        cells,
        unpack_integers(references["labels"], cells.shape, OUTLIER, most_clusters),
        unpack_floats(data["heights"], grid.shape, sys.float_info.max),
        reach,
    )
    decode_knowledge(model, data)
    if hasattr(model, "hits_"):
        return model
    model.embedding_ = grid.embedding(row_cells)
    model.labels_ = unpack_integers(rows["labels"], row_cells.shape, OUTLIER, most_clusters)
    return model


def _decode_grid(data: Field) -> Grid:
    flags = (data[name].boolean() for name in ("toroidal", "hexagonal"))
    sides = [side.integer(least=1) for side in data["shape"]]
    return Grid.of(sides, *flags)


def _decode_space(data: Field, columns: dict[str, Column] | None) -> Space:
    metrics = ("euclidean", "cosine", "precomputed" if columns is None else "gower")
    metric = data["metric"].tag(*metrics)
    scale = None if data["scale"].value is None else data["scale"].tag("standard", "range")
    used = [
        (columns or {}).get(name.text()) or name.fail("one of the columns") for name in data["used"]
    ]
    if len(set(used)) < len(used):
        data["used"].fail("distinct columns")
    n_ordered = sum(column.kind != "nominal" for column in used)
    if any(c.kind == "nominal" for c in (used[:n_ordered] if metric == "gower" else used)):
        data["used"].fail("ordered columns, then nominal ones if the metric is gower")
    offsets, spreads = (tuple(n.number() for n in data[name]) for name in ("offsets", "spreads"))
    if len(spreads) != n_ordered or min(spreads, default=1) < LEAST_SPREAD:
        data["spreads"].fail(f"a number from {LEAST_SPREAD:g} up for each ordered column")
    if len(offsets) != n_ordered or any(
        abs(offset) > min(1, spread) * MAX_VALUE
        for offset, spread in zip(offsets, spreads, strict=True)
    ):
        data["offsets"].fail("a number of moderate size for each ordered column")
    if not 0 <= (unrelated := data["unrelated"].number()) <= _LARGEST:
        data["unrelated"].fail("a dissimilarity")
    return Space(metric, scale, tuple(used), offsets, spreads, unrelated, columns is not None)


def _decode_items(data: Field, space: Space, n_items: int, n_features: int) -> Items:
    """References that are of the kind and the width of the rows that ``space`` reads."""
    kind, fitting = data["kind"].tag(*_ITEM_KINDS), (space.metric,)
    if space.metric == "euclidean":
        fitting = ("euclidean", "incomplete") if space.from_table else ("sparse_euclidean",)  # type: ignore[assignment]
    if kind not in fitting:
        data["kind"].fail(" or ".join(map(repr, fitting)))
    width = len(space.columns) if space.from_table else n_features
    # Among dissimilarities, a reference's id is its column.
    ids = unpack_integers(data["ids"], (n_items,), 0, width if kind == "precomputed" else 2**63)
    if kind == "precomputed":
        items = Items.dense(kinds.PRECOMPUTED, np.zeros((n_items, 0)))
    elif kind in ("cosine", "sparse_euclidean"):
        items = Items.of_sparse(_ITEM_KINDS[kind], _decode_matrix(data, n_items, width))
    else:
        values = unpack_floats(data["values"], (n_items, width), _LARGEST, kind != "euclidean")
        n_numeric = len(space.offsets) if kind == "gower" else 0
        items = Items.dense(_ITEM_KINDS[kind], values, n_numeric, space.unrelated)
    return items._replace(ids=ids)


def _decode_matrix(data: Field, n_items: int, width: int) -> sparse.csr_array:
    indices = unpack_integers(data["indices"], (None,), 0, width)
    indptr = unpack_integers(data["indptr"], (n_items + 1,), 0, len(indices) + 1)
    if indptr[0] != 0 or indptr[-1] != len(indices) or (np.diff(indptr) < 0).any():
        raise ValueError(f"{data.path}.indptr must ascend from 0 to the number of values")
    values = unpack_floats(data["data"], indices.shape, _LARGEST)
    matrix = sparse.csr_array((values, indices, indptr), (n_items, width))
    if not matrix.has_canonical_format:
        raise ValueError(f"{data.path}.indices must ascend within each row")
    return matrix


MAP = Codec(_encode_map, _decode_map)
