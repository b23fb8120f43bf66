"""One test for further headers and for footers: a row at the edge misfits the others' columns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NoReturn

from skswarm.core.data.parse_numbers import is_value, means_missing, tidy
from skswarm.io.tables.layout.header_row import Row, holds_values, last_line, shown
from skswarm.io.tables.options import ReadOptions

Misfit = Literal["blank", "word among values", "new category"]

FEWEST_ROWS = 8
"""Fewer rows do not show what a column's cells are like."""
_COLUMNS_TRIED = 100
# The share of cells that occur once estimates the chance of a new category (Good 1953).
_MOST_SINGLETONS = 0.02


def misfits(
    row: Row, edge: Sequence[Row], body: Sequence[Row], options: ReadOptions
) -> set[Misfit]:
    """How one of the ``edge`` rows misfits the body, if in two cells and twice as many as fit."""
    cells = [tidy(cell) for cell in row[1][:_COLUMNS_TRIED]]
    others = [other for _, other in body if len(other) == len(row[1])]
    if len(others) <= len(body) / 2:
        return set()
    found: list[Misfit] = []
    n_fitting = 0
    for position, cell in enumerate(cells):
        column = [tidy(other[position]) for other in others]
        counts = Counter(filter(str, column))
        if len(counts) > 1 and _is_measurement(cell, column):
            return set()
        if cell == "":
            found += ["blank"] if "" not in column else []
        elif cell in counts:
            n_fitting += len(counts) > 1  # A column of ticks may repeat its name.
        elif means_missing(cell) or cell in options.missing or is_value(cell):
            continue
        elif sum(cell in map(tidy, other[position : position + 1]) for _, other in edge) > 1:
            continue  # The rows may be sorted.
        elif holds_values(column):
            found.append("word among values")
        elif counts and [*counts.values()].count(1) <= _MOST_SINGLETONS * counts.total():
            found.append("new category")
    return set(found) if len(found) > max(1, 2 * n_fitting) else set()


def refuse_rows(rows: Sequence[Row], reason: str, options: ReadOptions) -> NoReturn:
    """Stop at rows that are unlikely to be data, and name the options for either case."""
    spans: list[list[int]] = []
    for row in rows:
        if spans and spans[-1][1] + 1 == row[0]:
            spans[-1][1] = last_line(row)
        else:
            spans.append([row[0], last_line(row)])
    lines = [str(first) if first == last else f"{first}-{last}" for first, last in spans]
    others = f", as {'does' if len(rows) == 2 else 'do'} {len(rows) - 1} more" if rows[1:] else ""
    raise ValueError(
        f"Row {rows[0][0]} {reason}{others}: {shown(rows[0][1])}. To leave out such rows, use "
        f"--skip-rows {','.join(filter(None, [options.skip_rows, *lines]))}. "
        "If they are data, use --all-rows."
    )


def _is_measurement(cell: Any, column: Sequence[Any]) -> bool:
    """A value among values, or a code such as P-104 among its like, shows a row to be data."""
    if is_value(cell):
        return any(map(is_value, column))
    return "9" in (shape := _shape(cell)) and shape in map(_shape, column)


def _shape(cell: Any) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", str(cell)))
