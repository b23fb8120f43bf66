"""Columns as a model file lists them. Categories may be names or remarks, so most stay out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import MAXYEAR
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

from skswarm.core.data.parse_numbers import tidy
from skswarm.core.data.table import MISSING_CODE, Category, Column, Kind, Table, checksum
from skswarm.io.model_file.arrays import Packed
from skswarm.io.model_file.records import Count, Record
from skswarm.io.tables.columns.categories import match_trained
from skswarm.rules.formats.derived_syntax import derived_column, read_derivation

# Whether a column holds text or numbers decides how its cells are read and compared. Where the
# rules name no category of a type, one of these shows the type in place of a real one.
_SOME_NUMBER, _SOME_TEXT = 0, "(other)"
# With more, a column may be of names, and a new value's checksum would often be taken (20 in 256).
_MOST_CHECKSUMS = 20


class ColumnRecord(Record):
    name: str
    kind: Kind
    categories: tuple[Category, ...] | None = None
    n_unlisted: Count = 0
    unlisted_checksums: tuple[Count, ...] = ()
    missing_codes: tuple[str | int | float, ...] = ()
    latest_year: Annotated[int, Meta(ge=1, le=MAXYEAR)] | None = None
    formula: str | None = None  # of a derived column, which follows its sources

    @classmethod
    def encode(cls, column: Any, /, **given: Any) -> Self:
        categories = column.categories if column.is_categorical else None
        return super().encode(column, categories=categories, **given)

    def decode(self) -> Column:
        self.distinct("missing_codes")
        listed = self.distinct("categories") if self.kind in ("nominal", "ordinal") else ()
        return self.build(Column, categories=listed)


class Columns(dict[str, Column]):
    """A file's columns in their order, by name."""

    def __init__(self, records: Iterable[ColumnRecord]) -> None:
        for record in records:
            if record.name in self:
                record.fail("name", "a new name")
            self[record.name] = record.decode() if record.formula is None else self._derived(record)

    def _derived(self, record: ColumnRecord) -> Column:
        if record.kind != "numeric":
            record.fail("kind", "numeric, as it has a formula")
        try:
            return derived_column(read_derivation(record.need("formula"), record.name), self)
        except ValueError:
            record.fail("formula", "a formula of the numeric or date columns before it")

    @cached_property
    def levels(self) -> dict[str, set[Category]]:
        return {name: set(column.categories) for name, column in self.items()}


def decode_table(record: Any, n_rows: int, largest: float, like: Sequence[Column]) -> Table:
    """A stream's remembered rows, which have the model's columns."""

    def cells_of(column: Column, cells: Packed) -> np.ndarray:
        if not column.is_categorical:
            return cells.floats((n_rows,), largest, missing=True)
        return cells.integers((n_rows,), MISSING_CODE, len(column.categories)).astype(np.int32)

    columns = tuple(Columns(record.columns).values())
    if [(c.name, c.kind) for c in columns] != [(c.name, c.kind) for c in like]:
        record.fail("columns", "the model's columns")
    if len(record.arrays) != len(columns):
        record.fail("cells", "an array for each column")
    return Table(columns, tuple(map(cells_of, columns, record.arrays)), n_rows)


def without_categories(column: Column) -> Column:
    n_unlisted = column.n_unlisted + len(column.categories)
    return replace(column, categories=(), n_unlisted=n_unlisted, unlisted_checksums=())


def needed_columns(columns: Iterable[Column], conditions: Iterable[Any]) -> list[Column]:
    """Nominal columns with only the categories that the conditions need, to answer the same."""
    named: defaultdict[str, set[Category]] = defaultdict(set)
    for condition in conditions:
        if condition.column.kind == "nominal" and not condition.tests_missing:
            named[condition.column.name].update(condition.listed()[0])
    return [_needed(c, named[c.name]) if c.kind == "nominal" else c for c in columns]


def _needed(column: Column, named: Collection[Category]) -> Column:
    needed = {*named, *_lookalikes(column, named), _SOME_NUMBER, _SOME_TEXT}
    if len(column.categories) <= _MOST_CHECKSUMS:
        needed.update(range(256))  # a checksum would tell as much of a small code
    kept = [c for c in column.categories if c in needed or isinstance(c, bool)]
    left_out = set(column.categories).difference(kept)
    n_unlisted = column.n_unlisted + len(left_out)
    checksums = tuple(sorted((*column.unlisted_checksums, *map(checksum, left_out))))
    if not len(checksums) == n_unlisted <= _MOST_CHECKSUMS:
        checksums = ()
    has_text, has_numbers = _types(column.categories)
    keeps_text, keeps_numbers = _types(kept)
    if has_numbers and not keeps_numbers and _SOME_NUMBER not in kept:
        kept.insert(0, _SOME_NUMBER)
    if has_text and not keeps_text and kept:
        kept.append(_SOME_TEXT)
    return replace(
        column, categories=tuple(kept), n_unlisted=n_unlisted, unlisted_checksums=checksums
    )


def _lookalikes(column: Column, named: Collection[Category]) -> list[Category]:
    """Those that a reader would take for a named category, as "Cook" for "cook", if unlisted."""
    bare = Column(column.name, "nominal", tuple(c for c in column.categories if c in named))
    if not bare.categories:
        return []
    cells = [tidy(category) for category in column.categories]
    codes = match_trained(bare, cells, np.arange(len(cells)), ".", lambda remark: None)[1]
    return [
        column.categories[i] for i in np.flatnonzero((codes >= 0) & (codes < len(bare.categories)))
    ]


def _types(categories: Collection[Category]) -> tuple[bool, bool]:
    """Whether there is text, and whether there are numbers."""
    return (
        any(isinstance(category, str) for category in categories),
        any(not isinstance(category, str | bool) for category in categories),
    )
