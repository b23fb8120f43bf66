"""Excel and OpenDocument workbooks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from skswarm.core.data.cells import Cells
from skswarm.core.data.parse_numbers import tidy
from skswarm.core.messages import listing, suggestion
from skswarm.io.tables import header
from skswarm.io.tables.formats.opendocument import Range, is_opendocument, merged_ranges
from skswarm.io.tables.layout.edge_rows import Row, filled
from skswarm.io.tables.layout.footers import FOOTER_ROWS, Footer
from skswarm.io.tables.layout.header_row import (
    SAMPLE_ROWS,
    find_head,
    note_gap,
    note_repeated_header,
)
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, Source, Span
from skswarm.io.tables.text import check_unpacked


@contextmanager
def open_table(path: Path, options: ReadOptions, note: Note, span: Span | None) -> Iterator[Source]:
    yield Sheet(read_rows(path, options, note), options, note)


def read_rows(path: Path, options: ReadOptions, note: Note) -> list[list[Any]]:
    with suppress(BadZipFile), ZipFile(path) as archive:
        n_bytes = sum(member.file_size for member in archive.infolist())
        check_unpacked(path, n_bytes, path.stat().st_size)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            is_ods = is_opendocument(path)
            load = partial(workbook.get_sheet_by_name, load_merged_cells=not is_ods)
            if (sheet := _chosen(workbook, load, options.sheet, note)) is None:
                return []
            merged = merged_ranges(path, sheet.name) if is_ods else sheet.merged_cell_ranges
            return _rows(sheet, merged)
    except PasswordError:
        raise ValueError("The workbook has a password. Save a copy without one.") from None
    except CalamineError as error:
        remedy = "If it is text or HTML under that name, save it as .csv or as a true workbook."
        if "limit" in str(error):
            remedy = "Delete any stray cell far from the table."
        raise ValueError(f"This is not a readable workbook: {error}. {remedy}") from None


def _chosen(
    workbook: CalamineWorkbook, load: Callable[[str], CalamineSheet], name: str | None, note: Note
) -> CalamineSheet | None:
    """The named sheet, or the first visible one that holds a table."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is not None:
        return load(_find(name, [sheet.name for sheet in sheets]))
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if not visible:
        return None
    # A cover sheet seldom fills two columns.
    sheet = max(map(load, visible), key=lambda sheet: min(sheet.width, sheet.height, 2))
    if len(visible) > 1:
        note(f"Read sheet {sheet.name!r} of {listing(visible)}; --sheet picks another.")
    return sheet


def _find(typed: str, names: list[str]) -> str:
    """A sheet by its name or, failing that, by its number from 1."""
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if (found := next(iter(header.match([typed], names)), numbered.get(typed))) is None:
        raise ValueError(f"There is no sheet {typed!r}. {suggestion(typed, names)}")
    return found


def _rows(sheet: CalamineSheet, merged: Iterable[Range]) -> list[list[Any]]:
    """A cell that is merged down a column belongs to each of its rows."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            if left < len(row) and filled(row):
                row[left] = rows[top][left]
    return rows


class Sheet(Source):
    def __init__(self, cells: list[list[Any]], options: ReadOptions, note: Note) -> None:
        unskipped: list[Row] = [
            (number, tuple(row)) for number, row in enumerate(cells, 1) if not options.skips(number)
        ]
        rows = [row for row in unskipped if any(tidy(cell) != "" for cell in row[1])]
        head = find_head(rows[: SAMPLE_ROWS + (options.header_row or 0)], options, note)
        self.names, self.kinds = head.names, [None] * len(head.names)
        self.second_row = head.second
        top = head.above[0] if head.above else 0
        rows = [row for row in (unskipped if options.all_rows else rows) if row[0] > top]
        if head.repeatable:
            note_repeated_header([n for n, row in rows if row == head.repeatable[1]], note)
            rows = [row for row in rows if row[1] != head.repeatable[1]]
        if not options.all_rows:
            footer = Footer(head.rows, rows[-FOOTER_ROWS:], lambda: rows, options)
            del rows[len(rows) - footer.count(note) :]
            inside = (row for row in unskipped if (top or rows[0][0]) < row[0] < rows[-1][0])
            if gap := next((number for number, row in inside if not filled(row)), 0):
                note_gap(gap, note)
        self._rows, self.sample = rows, [row for _, row in rows[:SAMPLE_ROWS]]

    def cells(self, positions: Sequence[int]) -> Iterator[Cells]:
        for position in positions:
            yield Cells.of([_plain(row[position]) for _, row in self._rows])

    def line(self, row: int) -> int:
        return self._rows[row][0]

    def place(self, row: int) -> str:
        return f"row {self.line(row)} of the sheet"


def _plain(cell: Any) -> Any:
    if isinstance(cell, bool):  # As the sheet shows it; Python would also confuse True with 1.
        return str(cell).upper()
    return cell.total_seconds() if isinstance(cell, timedelta) else cell
