"""Finding a model's columns in new data, by name, and reading each as the kind that was learned."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from skswarm.core.data.frame_text import first_word
from skswarm.core.data.frames import Source
from skswarm.core.data.table import (
    SECONDS_PER_DAY,
    Column,
    Table,
    TypedCells,
    blank_cells,
    float32_twins,
    to_seconds,
)
from skswarm.core.messages import suggestion
from skswarm.rules.formats.derived import DerivedColumn, derived_among, source_columns

_OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


def matched_table(X: Any, columns: Sequence[Column]) -> Table:
    """The cells of ``X`` for each learned column, in a form that its conditions can test.

    A derived column is computed from its sources, whatever ``X`` holds under its name.
    """
    if derived := derived_among(columns):
        table = with_derived(matched_table(X, source_columns(columns)), derived)
        return table.select(column.name for column in columns)
    source = Source(X)
    if absent := [column.name for column in columns if column.name not in source.positions]:
        raise ValueError(
            f"The rules use the column {absent[0]!r}, which the data lacks. "
            + suggestion(absent[0], source.names)
        )
    table = source.read_as(columns)
    return Table.of([_as_learned(column, table) for column in columns], len(table))


def with_derived(table: Table, derived: Iterable[DerivedColumn]) -> Table:
    """A table that has the sources as they were learned, with these columns computed anew."""
    pairs = {pair[0].name: pair for pair in zip(table.columns, table.arrays, strict=True)}
    pairs |= {column.name: (column, column.computed(_Cells(table))) for column in derived}
    return Table.of(list(pairs.values()), len(table))


class _Cells:
    """As ``Arithmetic``, on whole columns."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def literal(self, value: float) -> Any:
        return value

    def operand(self, column: Column, limit: float) -> Any:
        cells = self._table.column(column.name)[1]
        sizes = np.abs(cells)
        return np.where(sizes < 1 / limit, 0.0, np.where(sizes <= limit, cells, np.nan))

    def days(self, end: Column, start: Column) -> Any:
        last, first = (np.floor(self._table.column(column.name)[1]) for column in (end, start))
        return (last - first) / SECONDS_PER_DAY

    def operation(self, operator: str, left: Any, right: Any) -> Any:
        right = np.where(right == 0, np.nan, right) if operator == "/" else right
        return _OPERATIONS[operator](left, right) + 0.0  # no threshold is to print as -0


def _as_learned(learned: Column, table: Table) -> TypedCells:
    found, cells = table.column(learned.name)
    if table.missing(learned.name).all():
        return learned, blank_cells(learned, len(table))
    expected, held = _contents(learned), _contents(found)
    if learned.is_categorical:
        if not expected or expected & held:
            if twins := float32_twins(learned.categories):
                found = replace(found, categories=tuple(twins.get(c, c) for c in found.categories))
            return found, cells
    elif found.kind == learned.kind:
        return found, np.ascontiguousarray(cells)  # several conditions may scan it
    elif learned.kind == "numeric" and held == {"numbers"}:
        return learned, np.array([*found.categories, np.nan], np.float64)[cells]
    elif learned.kind == "date" and held == {"text"}:
        if (word := first_word(found.categories)) is not None:
            _iso_seconds(learned.name, str(word))  # the cell to blame, if there is one
        seconds = [_iso_seconds(learned.name, str(text)) for text in found.categories]
        return learned, np.array([*seconds, np.nan])[cells]
    odd = next((value for value in found.categories if _content(value) not in expected), None)
    if learned.kind == "numeric":
        odd = first_word(found.categories) or odd
    example = "" if odd is None else f", such as {odd!r}"
    raise ValueError(
        f"The rules expect {' or '.join(sorted(expected))} in column {learned.name!r}, "
        f"but it holds {' and '.join(sorted(held - expected))}{example}."
    )


def _contents(column: Column) -> set[str]:
    if column.is_categorical:
        return set(map(_content, column.categories))
    return {"dates" if column.kind == "date" else "numbers"}


def _content(category: Any) -> str:
    return "text" if isinstance(category, str) else "numbers"


def _iso_seconds(name: str, text: str) -> float:
    try:
        return to_seconds(datetime.fromisoformat(text))
    except ValueError:
        raise ValueError(
            f"The rules expect dates such as 2024-01-31 in column {name!r}, but it holds {text!r}."
        ) from None
