"""The test of whether a row above or below the data is data too: do its cells fit their columns?

Titles, further headers and footers are all judged by it. A row is left out only if it misfits and
also shows what else it is, as a unit or a total does. One that only misfits stops the reading.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NoReturn

from skswarm.core.data.parse_numbers import as_typed, is_value, means_missing, tidy
from skswarm.io.tables.options import ReadOptions

Row = tuple[int, Sequence[Any]]
"""A row's number in the file, and its cells."""
Misfit = Literal["blank", "word among values", "new category"]

FEWEST_ROWS = 8
"""Fewer rows do not show what a column's cells are like."""
COLUMNS_TRIED = 100
KEEP_THEM = "--all-rows keeps every row"
# The share of cells that occur once estimates the chance of a new category (Good 1953).
_MOST_SINGLETONS = 0.02
# A table's border as Markdown and database shells draw it, a code fence, or DOS's end of file.
_BORDER = re.compile(r"[-=+|: ]*(---|===)[-=+|: ]*|```\w*|\x1a")


class Body:
    """The rows that are taken for data."""

    def __init__(self, rows: Iterable[Row], missing: Sequence[str] = ()) -> None:
        self.rows, self._missing = [cells for _, cells in rows], missing

    def column(self, position: int) -> list[Any]:
        return [tidy(cells[position]) for cells in self.rows if position < len(cells)]

    def is_among_values(self, position: int, cell: Any) -> bool:
        """Whether text stands in a column that is mostly numbers or dates, and that lacks it."""
        if cell in ("", *self._missing) or is_value(cell) or cell in (own := self.column(position)):
            return False
        present = [other for other in own[:20] if not means_missing(other)]
        return sum(map(is_value, present)) >= max(2, 0.6 * len(present))

    def has_word_among_values(self, cells: Sequence[Any]) -> bool:
        pairs = enumerate(map(tidy, cells[:COLUMNS_TRIED]))
        return any(not means_missing(cell) and self.is_among_values(p, cell) for p, cell in pairs)

    def misfits(self, cells: Sequence[Any], edge: Sequence[Row]) -> set[Misfit]:
        """How one of the ``edge`` rows misfits, if in two cells and twice as many as fit."""
        if sum(len(other) == len(cells) for other in self.rows) <= len(self.rows) / 2:
            return set()
        found: list[Misfit] = []
        n_fitting, neighbours = 0, Body(edge)
        for position, cell in enumerate(map(tidy, cells[:COLUMNS_TRIED])):
            column = self.column(position)
            counts = Counter(filter(str, column))
            if len(counts) > 1 and _is_measurement(cell, column):
                return set()
            if cell == "":
                found += ["blank"] if "" not in column else []
            elif cell in counts:
                n_fitting += len(counts) > 1  # A column of ticks may repeat its name.
            elif means_missing(cell) or cell in self._missing or is_value(cell):
                continue
            elif neighbours.column(position).count(cell) > 1:
                continue  # The rows may be sorted.
            elif self.is_among_values(position, cell):
                found.append("word among values")
            elif counts and [*counts.values()].count(1) <= _MOST_SINGLETONS * counts.total():
                found.append("new category")
        return set(found) if len(found) > max(1, 2 * n_fitting) else set()


def is_border(cells: Sequence[Any], width: int = 1) -> bool:
    """Dashes in one cell of a whole row may be that cell's text."""
    texts = [str(cells[position]).strip() for position in filled(cells)]
    return bool(_BORDER.fullmatch("|".join(texts))) and not len(cells) == width > len(texts) == 1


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


def filled(cells: Sequence[Any]) -> list[int]:
    return [position for position, cell in enumerate(cells) if str(cell).strip()]


def last_line(row: Row) -> int:
    """Quoted cells may hold line breaks. A row of a sheet, which is a tuple, takes one line."""
    cells = () if isinstance(row[1], tuple) else row[1]
    return row[0] + sum(cell.count("\n") for cell in cells)


def shown(cells: Sequence[Any]) -> str:
    return repr(", ".join(as_typed(cells[p]).strip() for p in filled(cells))[:40])


def _is_measurement(cell: Any, column: Sequence[Any]) -> bool:
    """A value among values, or a code such as P-104 among its like, shows a row to be data."""
    if is_value(cell):
        return any(map(is_value, column))
    return "9" in (shape := _shape(cell)) and shape in map(_shape, column)


def _shape(cell: Any) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", str(cell)))
