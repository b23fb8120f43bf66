"""The first round: what the partitions hold, and whether they agree on it."""

import zlib
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from skswarm.core.data.appending import joint_column, nominal
from skswarm.core.data.binning import category_counts, count_values
from skswarm.core.data.table import Category, Column, Table
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.data.weights import WeightSums
from skswarm.core.messages import listing
from skswarm.core.partitions import LayoutError, summed
from skswarm.distributed.distinct_rows import DistinctRows

MAX_CATEGORIES = 100_000
_SKETCHED_ROWS = 1024  # enough to tell whether rows repeat
_CONTENTS = {"numeric": "numbers", "date": "dates", "nominal": "categories", "ordinal": "levels"}


class Piece(NamedTuple):
    """One partition's rows."""

    name: str
    table: Table
    target: tuple[Column, np.ndarray] | None  # nominal, if it holds classes
    weights: np.ndarray | None
    label_type: np.dtype | None = None
    n_unlabelled: int = 0  # rows of a file that were left out

    @property
    def cells(self) -> np.ndarray:
        """The target's."""
        return np.zeros(0) if self.target is None else self.target[1]


@dataclass(frozen=True)
class Summary:
    """A column's weight for each category, or its values."""

    column: Column  # a nominal one lists no categories
    where: str  # a partition in which it is not empty, if there is one
    categories: Counter[Category] = field(default_factory=Counter)
    values: ValueCounts | None = None

    @staticmethod
    def of(name: str, column: Column, cells: np.ndarray, weights: np.ndarray | None) -> "Summary":
        if not column.is_categorical:
            values = count_values(cells, weights)
            return Summary(column, name if len(values.weight) else "", values=values)
        counts = category_counts(column, cells, weights).tolist()
        seen = Counter({c: n for c, n in zip(column.categories, counts, strict=True) if n})
        own = column if column.kind == "ordinal" else replace(column, categories=())
        return Summary(own, name if seen else "", seen)._checked()

    @property
    def whole_column(self) -> Column:
        if self.column.kind != "nominal":
            return self.column
        return nominal(self.column.name, self.categories, self.column.missing_codes)

    def __add__(self, other: "Summary") -> "Summary":
        if not (self.where and other.where):
            return other if other.where else self
        if self._contents != other._contents:
            raise LayoutError(
                f"Column {self.column.name!r} holds {self._contents} in {self.where}, but "
                f"{other._contents} in {other.where}. If it holds codes, read it as text in all."
            )
        column = joint_column([self.column, other.column])
        values = summed([self.values, other.values])
        return Summary(column, self.where, self.categories + other.categories, values)._checked()

    @property
    def _contents(self) -> str:
        if self.column.kind == "nominal" and not any(isinstance(c, str) for c in self.categories):
            return "codes" if self.categories else ""
        return "text" if self.column.kind == "nominal" else _CONTENTS[self.column.kind]

    def _checked(self) -> "Summary":
        if len(self.categories) > MAX_CATEGORIES:
            raise LayoutError(
                f"Column {self.column.name!r} has more than {MAX_CATEGORIES:,} categories, the "
                "limit across partitions. If it is an identifier, leave it out."
            )
        return self


@dataclass(frozen=True)
class Schema:
    where: str
    columns: dict[str, Summary]
    target: Summary | None
    label_type: np.dtype | None
    weights: WeightSums
    checksum: int  # tells a checkpoint's data from other data with the same summaries
    n_unlabelled: int = 0
    distinct: DistinctRows | None = None  # without their cells, and only with a target

    @staticmethod
    def of(piece: Piece) -> "Schema | None":
        name, table, target, weights, label_type, n_unlabelled = piece
        if not len(table):
            no_rows = Schema(name, {}, None, None, WeightSums.of(None, 0), 0, n_unlabelled)
            return no_rows if n_unlabelled else None
        checksum = 0
        for cells in (*table.arrays, *(target or ())[1:], *([] if weights is None else [weights])):
            checksum = zlib.crc32(np.ascontiguousarray(cells).data, checksum)
        return Schema(
            name,
            {n: Summary.of(name, *table.column(n), weights) for n in table.names},
            target and Summary.of(name, *target, weights),
            label_type,
            WeightSums.of(weights, len(table)),
            checksum,
            n_unlabelled,
            target and DistinctRows.of(table, target, weights, _SKETCHED_ROWS),
        )

    def __add__(self, other: "Schema") -> "Schema":
        n_unlabelled = self.n_unlabelled + other.n_unlabelled
        if not (self.weights.n_rows and other.weights.n_rows):
            return replace(self if self.weights.n_rows else other, n_unlabelled=n_unlabelled)
        for one, another in (self, other), (other, self):
            if extra := [name for name in one.columns if name not in another.columns]:
                raise LayoutError(
                    f"The columns differ: {one.where} has {listing(extra)}, "
                    f"and {another.where} does not."
                )
        return Schema(
            self.where,
            {name: summary + other.columns[name] for name, summary in self.columns.items()},
            summed([self.target, other.target]),
            self.label_type and np.promote_types(self.label_type, other.label_type),  # type: ignore[arg-type]
            self.weights + other.weights,
            self.checksum + other.checksum,
            n_unlabelled,
            summed([self.distinct, other.distinct]),
        )
