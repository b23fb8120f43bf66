"""A partitioned table as a map's rows: its scaling, an epoch's sums, and lazy places."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.data.vectors import column_numbers
from skswarm.core.partitions import Partitions
from skswarm.distributed.schema import Piece
from skswarm.distributed.table import PartitionedTable
from skswarm.maps.fitted_map import FittedMap
from skswarm.maps.items import Items
from skswarm.maps.som.batch import Statistics, row_statistics
from skswarm.maps.space import Space, summarised_space


@dataclass(frozen=True)
class Moments:
    """Of a column's values. Squares are taken about the mean, so a large offset costs no digits."""

    count: int
    low: float
    high: float
    mean: float
    squares: float

    @staticmethod
    def of(cells: np.ndarray) -> "Moments | None":
        cells = cells[~np.isnan(cells)]
        if not len(cells):
            return None
        return Moments(len(cells), cells.min(), cells.max(), cells.mean(), cells.var() * len(cells))

    def __add__(self, other: "Moments") -> "Moments":
        count, step = self.count + other.count, other.mean - self.mean
        share = other.count / count
        return Moments(
            count,
            min(self.low, other.low),
            max(self.high, other.high),
            self.mean + step * share,
            self.squares + other.squares + step**2 * share * self.count,
        )


@dataclass(frozen=True)
class PartitionedItems:
    space: Space
    means: np.ndarray  # of the scaled columns
    parts: Partitions[Items]

    @staticmethod
    def of(data: PartitionedTable, metric: str, scale: str | None) -> "PartitionedItems":
        summaries = {
            column: (m.low, m.high - m.low, m.mean, np.sqrt(m.squares / m.count))
            for column, m in zip(data.columns, data.pieces.total(_moments), strict=True)
            if m and m.high > m.low
        }
        space = summarised_space(summaries, metric, scale)
        means = [summaries[column][2] for column in space.columns[: len(space.offsets)]]
        parts = data.pieces.map(partial(_items, space)).held()
        return PartitionedItems(space, np.subtract(means, space.offsets) / space.spreads, parts)

    def statistics(self, codebook: np.ndarray) -> Statistics:
        sums: Any = self.parts.total(partial(_statistics, codebook))
        return Statistics(*sums)

    def hits(self, fitted: FittedMap) -> np.ndarray:
        """The number of rows in each cell."""
        return self.parts.total(partial(_hits, fitted))


def frame_embedding(space: Space, fitted: FittedMap, frame: Any) -> np.ndarray:
    return fitted.grid.embedding(_placed(space, fitted, frame)[0])


def frame_labels(space: Space, fitted: FittedMap, frame: Any) -> np.ndarray:
    return _placed(space, fitted, frame)[1]


def _placed(space: Space, fitted: FittedMap, frame: Any) -> tuple[np.ndarray, np.ndarray]:
    return fitted.place(space.table_items(Source(frame).read_as(space.columns)))


def _moments(piece: Piece) -> tuple[Moments | None, ...]:
    return tuple(Moments.of(column_numbers(piece.table, column)) for column in piece.table.columns)


def _items(space: Space, piece: Piece) -> Items:
    return space.table_items(piece.table)


def _statistics(codebook: np.ndarray, rows: Items) -> tuple | None:
    return tuple(row_statistics(rows.values, map, codebook)) if rows.n_items else None


def _hits(fitted: FittedMap, rows: Items) -> np.ndarray:
    cells = fitted.place(rows)[0] if rows.n_items else np.zeros(0, np.intp)
    return np.bincount(cells, minlength=fitted.grid.n_cells)
