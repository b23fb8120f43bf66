"""A Dask frame, or files that workers read, as one table with agreed columns."""

import sys
import warnings
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from skswarm.core.data.appending import recoded
from skswarm.core.data.table import Column, Table, blank_cells
from skswarm.core.data.validation import record_columns, target_name
from skswarm.core.partitions.base import PartitionedSource, Partitions
from skswarm.core.partitions.schema import Piece, Schema, Summary
from skswarm.distributed.frames import Task, read_pieces, taken


def is_partitioned(X: Any) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return isinstance(X, PartitionedSource) or (
        frames is not None and isinstance(X, frames.DataFrame)
    )


@dataclass(frozen=True)
class PartitionedTable:
    """Every piece has these columns and categories, and only rows that have weight."""

    pieces: Partitions[Piece]
    survey: Schema
    columns: tuple[Column, ...]
    target: Column  # its categories are the classes
    target_name: str | None
    unit: float  # scales the survey's weights to the pieces', which are in rows
    reliability: float

    @staticmethod
    def read(
        estimator: Any, X: Any, y: Any = None, sample_weight: Any = None, task: Task = None
    ) -> "PartitionedTable":
        """Survey training data, and record its columns on the estimator.

        ``y`` and ``sample_weight`` are Dask series, or the names of columns of ``X``.
        """
        if task and y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        y = y if task else None
        pieces = read_pieces(
            X, y, sample_weight, task, getattr(estimator, "categorical_features", None)
        )
        survey = pieces.total(Schema.of)
        if survey is not None and (n := survey.n_unlabelled):
            warnings.warn(f"Left out {n:,} row{'s' * (n != 1)} without a target.", stacklevel=3)
        if survey is None or not survey.weights.n_rows:
            raise ValueError("The table is empty: no partition has a row with weight.")
        columns = tuple(summary.whole_column for summary in survey.columns.values())
        target = survey.target.whole_column if survey.target else Column("", "numeric")
        are_counts = survey.weights.reading(getattr(estimator, "weights_are_counts", "auto"))
        unit, reliability = survey.weights.units(are_counts)
        if sample_weight is not None:
            estimator.weights_are_counts_ = are_counts
        pieces = pieces.map(partial(_agreed, columns, target if task else None, unit))

        record_columns(estimator, columns)
        if not isinstance(X, PartitionedSource) and not any(isinstance(c, str) for c in X.columns):
            del estimator.feature_names_in_  # scikit-learn takes only text for names
        name = y if isinstance(y, str) else target_name(y)
        return PartitionedTable(pieces, survey, columns, target, name, unit, reliability)

    def __len__(self) -> int:
        return self.survey.weights.n_rows

    @property
    def total_weight(self) -> float:
        return self.survey.weights.total * self.unit

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.survey.columns)}

    def position(self, name: str) -> int:
        return self._positions[name]

    @property
    def classes(self) -> np.ndarray:
        return np.array(self.target.categories, self.survey.label_type)

    @property
    def class_totals(self) -> np.ndarray:
        weights = self.target_summary.categories
        return np.array([weights[label] for label in self.target.categories]) * self.unit

    @property
    def target_summary(self) -> Summary:
        return self.survey.target or Summary(self.target, "")

    def of_classes(self, wanted: np.ndarray) -> "PartitionedTable":
        """Only the rows of these classes."""
        return replace(self, pieces=self.pieces.map(partial(_of_classes, wanted)))

    def summary(self, column: Column) -> Summary:
        return self.survey.columns[column.name]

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
        tables = self.pieces.total(partial(_drawn, n_rows / len(self), seed.generate_state(2)))
        arrays = tuple(map(np.concatenate, zip(*(table.arrays for table in tables), strict=True)))
        return Table(self.columns, arrays, sum(map(len, tables)))


def piece_rng(name: str, seed: np.ndarray) -> np.random.Generator:
    """A partition's own random numbers, wherever it is."""
    return np.random.default_rng([*seed.tolist(), *name.encode()])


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


def _of_classes(wanted: np.ndarray, piece: Piece) -> Piece:
    return taken(piece, wanted[piece.cells])


def _drawn(share: float, seed: np.ndarray, piece: Piece) -> list[Table]:
    rows = piece_rng(piece.name, seed).random(len(piece.table)) < share
    return [replace(piece.table.take(rows), columns=())]
