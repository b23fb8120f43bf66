"""A Dask frame, or files that workers read, as one table with agreed columns."""

import sys
import warnings
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from skswarm.core.data.appending import recoded
from skswarm.core.data.table import Column, Table, blank_cells
from skswarm.core.data.validation import record_columns
from skswarm.core.partitions import PartitionedSource, Partitions
from skswarm.distributed.distinct_rows import DistinctRows
from skswarm.distributed.frames import Task, read_pieces, taken
from skswarm.distributed.schema import Piece, Schema, Summary

# Up to so many distinct rows, copies are found just as in memory. The cells take at most 64 MB.
_MOST_DISTINCT_ROWS = 2**16
_MOST_DISTINCT_CELLS = 2**23


def is_partitioned(X: Any) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return isinstance(X, PartitionedSource) or (
        frames is not None and isinstance(X, frames.DataFrame)
    )


@dataclass(frozen=True)
class PartitionedTable:
    """Every piece has these columns and categories, and only rows that have weight."""

    pieces: Partitions[Piece]
    schema: Schema
    columns: tuple[Column, ...]
    target: Column  # its categories are the classes
    unit: float  # scales the schema's weights to the pieces', which are in rows
    reliability: float

    @staticmethod
    def read(
        estimator: Any, X: Any, y: Any = None, sample_weight: Any = None, task: Task = None
    ) -> "PartitionedTable":
        """Summarise training data, and record its columns on the estimator.

        ``y`` and ``sample_weight`` are Dask series, or the names of columns of ``X``.
        """
        if task and y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        y = y if task else None
        pieces = read_pieces(
            X, y, sample_weight, task, getattr(estimator, "categorical_features", None)
        )
        schema = pieces.total(Schema.of)
        if schema is not None and (n := schema.n_unlabelled):
            warnings.warn(f"Left out {n:,} row{'s' * (n != 1)} without a target.", stacklevel=3)
        if schema is None or not schema.weights.n_rows:
            raise ValueError("The table is empty: no partition has a row with weight.")
        columns = tuple(summary.whole_column for summary in schema.columns.values())
        target = schema.target.whole_column if schema.target else Column("", "numeric")
        are_counts = schema.weights.reading(getattr(estimator, "weights_are_counts", "auto"))
        unit, reliability = schema.weights.units(are_counts)
        if sample_weight is not None:
            estimator.weights_are_counts_ = are_counts
        pieces = pieces.map(partial(_agreed, columns, target if task else None, unit))

        record_columns(estimator, columns)
        if not isinstance(X, PartitionedSource) and not any(isinstance(c, str) for c in X.columns):
            del estimator.feature_names_in_  # scikit-learn takes only text for names
        return PartitionedTable(pieces, schema, columns, target, unit, reliability)

    def __len__(self) -> int:
        return self.schema.weights.n_rows

    @property
    def total_weight(self) -> float:
        return self.schema.weights.total * self.unit

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.schema.columns)}

    def position(self, name: str) -> int:
        return self._positions[name]

    @property
    def classes(self) -> np.ndarray:
        return np.array(self.target.categories, self.schema.label_type)

    @property
    def class_totals(self) -> np.ndarray:
        weights = self.target_summary.categories
        return np.array([weights[label] for label in self.target.categories]) * self.unit

    @property
    def target_summary(self) -> Summary:
        return self.schema.target or Summary(self.target, "")

    def of_classes(self, wanted: np.ndarray) -> "PartitionedTable":
        """Only the rows of these classes."""
        return replace(self, pieces=self.pieces.map(partial(_of_classes, wanted)))

    def summary(self, column: Column) -> Summary:
        return self.schema.columns[column.name]

    @property
    def mean_repeats(self) -> float:
        """About how many rows, on average, equal a row in every cell and in the target."""
        rows = self.schema.distinct
        return 1.0 if rows is None else float(np.average(self._counts(rows), weights=rows.weights))

    def distinct_rows(self) -> tuple[Table, np.ndarray, np.ndarray, np.ndarray, float]:
        """A sample of them: their cells, targets, weights and counts, and their share of all."""
        limit = min(_MOST_DISTINCT_ROWS, _MOST_DISTINCT_CELLS // len(self.columns))
        rows = self.pieces.total(partial(_distinct, self.target, limit))
        target, *arrays = rows.arrays
        table = Table(self.columns, tuple(arrays), len(target))
        return table, target, rows.weights, self._counts(rows), rows.share

    def _counts(self, rows: DistinctRows) -> np.ndarray:
        are_counts = self.unit == self.reliability == 1 and self.schema.weights.are_whole
        return rows.weights if are_counts else rows.repeats

    def medians(self) -> Table:
        """One row, of each numeric column's median; other columns are missing."""

        def median(column: Column) -> np.ndarray:
            values = self.summary(column).values
            if column.is_categorical or values is None or not len(values.weight):
                return blank_cells(column, 1)
            below = np.cumsum(values.weight)
            return values.low[np.searchsorted(below, below[-1:] / 2)]

        return Table(self.columns, tuple(map(median, self.columns)), 1)

    def sample(self, n_rows: int, seed: np.random.SeedSequence) -> Table:
        """About so many rows, without regard to weights; all of them, if there are no more."""
        return drawn_rows(self.pieces, self.columns, n_rows / len(self), seed.generate_state(2))[0]


def piece_rng(name: str, seed: np.ndarray | int) -> np.random.Generator:
    """A partition's own random numbers, wherever it is."""
    return np.random.default_rng([*np.ravel(seed).tolist(), *name.encode()])


def drawn_rows(
    pieces: Partitions[Piece], columns: tuple[Column, ...], share: float, seed: np.ndarray | int
) -> tuple[Table, np.ndarray, np.ndarray]:
    """These columns of a random share of the rows, with any targets, and their weights."""
    drawn = pieces.total(partial(_drawn, [column.name for column in columns], share, seed))
    y, weights, *arrays = map(np.concatenate, zip(*drawn, strict=True))
    return Table(columns, tuple(arrays), len(weights)), y, weights


def _agreed(columns: tuple[Column, ...], target: Column | None, unit: float, piece: Piece) -> Piece:
    def cells(column: Column, found: tuple[Column, np.ndarray] | None) -> tuple[Column, np.ndarray]:
        if found is None or found[0].is_categorical != column.is_categorical:  # it is empty here
            return column, blank_cells(column, len(piece.table))
        return column, recoded(*found, column)

    table = piece.table
    pairs = [cells(column, table.column(column.name) if len(table) else None) for column in columns]
    return piece._replace(
        table=Table.of(pairs, len(table)),
        target=None if target is None else cells(target, piece.target),
        weights=None if piece.weights is None else piece.weights * unit,
    )


def _distinct(target: Column, limit: int, piece: Piece) -> DistinctRows:
    arrays = piece.cells, *piece.table.arrays
    return DistinctRows.of(piece.table, (target, piece.cells), piece.weights, limit, arrays)


def _of_classes(wanted: np.ndarray, piece: Piece) -> Piece:
    return taken(piece, wanted[piece.cells])


def _drawn(names: list[str], share: float, seed: Any, piece: Piece) -> list[list[np.ndarray]]:
    piece = piece._replace(table=piece.table.select(names))
    if share < 1:
        piece = taken(piece, piece_rng(piece.name, seed).random(len(piece.table)) < share)
    weights = np.ones(len(piece.table)) if piece.weights is None else piece.weights
    return [[piece.cells, weights, *piece.table.arrays]]
