"""Reading each partition of a Dask frame, or each file, as a table with its target."""

from functools import partial
from typing import Any, Literal

import numpy as np

from skswarm.core.data.frame_text import Reading, TextCounts
from skswarm.core.data.frames import Source, coded_names
from skswarm.core.data.table import Column, Table, categorical
from skswarm.core.data.validation import check_weights, encode_labels, target_values
from skswarm.core.partitions import LayoutError, PartitionedSource, Partitions
from skswarm.distributed.extra import import_dask
from skswarm.distributed.rounds import DaskPartitions
from skswarm.distributed.row_order import fix_row_order
from skswarm.distributed.schema import Piece

Task = Literal["classes", "values", None]


def read_pieces(
    X: Any, y: Any, sample_weight: Any, task: Task, categorical_features: Any
) -> Partitions[Piece]:
    target, weight = (each if isinstance(each, str) else None for each in (y, sample_weight))
    partitions = named_partitions(X, y, sample_weight)
    reading = (
        None
        if isinstance(X, PartitionedSource)
        else _reading(X, categorical_features, target, weight)
    )
    return partitions.map(partial(_piece, categorical_features, reading, task, target, weight))


def _reading(X: Any, categorical_features: Any, *others: str | None) -> Reading | None:
    """Which text is numbers or dates. That takes a round, as no one partition can tell."""
    source = Source(X._meta)
    features = [name for name in source.names if name not in others]
    undeclared = set(features) - coded_names(categorical_features, features)
    texts = [name for name in features if name in undeclared and source.may_hold_text(name)]
    if not texts:
        return None
    return named_partitions(X, None, None).total(partial(_text_counts, texts)).reading()


def _text_counts(names: list[str], part: tuple) -> TextCounts:
    return Source(part[1]).text_counts(names)


def named_partitions(X: Any, y: Any, sample_weight: Any) -> Partitions[Any]:
    """Each is a name and a frame or table, then its ``y`` and weights if those are apart."""
    series = [None if isinstance(each, str) else each for each in (y, sample_weight)]
    for name, each in zip(("y", "sample_weight"), series, strict=True):
        if each is not None and isinstance(X, PartitionedSource):
            raise ValueError(f"With files, {name} is the name of a column.")
        if each is not None and getattr(each, "npartitions", None) != X.npartitions:
            raise ValueError(
                f"With a Dask frame, {name} is the name of a column, or a Dask series with the "
                f"frame's {X.npartitions} partitions."
            )
    if isinstance(X, PartitionedSource):
        return X.partitions()
    fix_row_order(X)
    dask, names = import_dask("dask"), [f"partition {index}" for index in range(X.npartitions)]
    # Dask would join small partitions, and differently for a frame and for one of its columns.
    with dask.config.set({"optimization.tune.active": False}):
        # In one plan, so that a merge or a new index moves a row's cells and label together.
        joined = X.map_partitions(_joined, *series, meta=X._meta, enforce_metadata=False)
        parts = joined.to_delayed()
    named = [dask.delayed(_named)(*pair) for pair in zip(names, parts, strict=True)]
    return DaskPartitions.of(names, named)


def _joined(*parts: Any) -> tuple[Any, ...]:
    return parts


def _named(name: str, parts: tuple[Any, ...]) -> tuple[Any, ...]:
    return name, *parts


def _piece(
    categorical_features: Any,
    reading: Reading | None,
    task: Task,
    target: str | None,
    weight: str | None,
    part: tuple,
) -> Piece:
    name, X = part[:2]
    y, weights = part[2:] or (None, None)
    source = Source(X, reading)
    if not source.n_rows:
        return Piece(name, Table.of([], 0), None, None)
    for series in y, weights:
        if series is not None and not series.index.equals(X.index):
            raise ValueError("The target or the weights have other rows than the frame.")
    if absent := [n for n in (target, weight) if n is not None and n not in source.positions]:
        raise LayoutError(f"There is no column {absent[0]!r} in {name}.")
    if target is not None and isinstance(X, Table) and (blank := X.missing(target)).any():
        piece = _piece(categorical_features, reading, task, target, weight, (name, X.take(~blank)))
        return piece._replace(n_unlabelled=int(blank.sum()))
    if weight is not None:
        weights = _cells(*source.read([weight]).column(weight))
    if target is not None:
        y = _cells(*source.read([target]).column(target)) if isinstance(X, Table) else X[target]
    features = [n for n in source.names if n not in (target, weight)]
    if not features:
        raise ValueError("The table is empty: it has no columns.")
    table = source.read(features, coded_names(categorical_features, features))
    label_type, cells = None, None
    if task == "classes":
        classes, labels = encode_labels(y, len(table))
        cells, label_type = categorical("the target", classes.tolist(), labels), classes.dtype
    elif task:
        cells = Column("the target", "numeric"), target_values(y, len(table))
    piece = Piece(name, table, cells, None, label_type)
    if weights is None:
        return piece
    if not np.any(weights):  # other partitions may have weight
        return taken(piece, np.zeros(0, np.intp))
    weights = check_weights(weights, len(table))
    return taken(piece._replace(weights=weights), weights > 0)


def _cells(column: Column, cells: np.ndarray) -> np.ndarray:
    if column.is_categorical:
        return np.array([*column.categories, None], object)[cells]
    are_whole = np.all(cells == np.floor(cells)) and abs(cells).max() <= 2**53
    return cells.astype(np.int64) if are_whole else cells


def taken(piece: Piece, rows: np.ndarray) -> Piece:
    """The rows that a mask or an array of indices picks."""
    if rows.dtype == bool and rows.all():
        return piece
    target, weights = piece.target, piece.weights
    return piece._replace(
        table=piece.table.take(rows),
        target=target and (target[0], target[1][rows]),
        weights=None if weights is None else weights[rows],
    )
