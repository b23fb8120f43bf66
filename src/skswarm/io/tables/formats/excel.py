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
from skswarm.io.tables.layout.footers import FOOTER_ROWS, count_footer
from skswarm.io.tables.layout.header_row import (
    SAMPLE_ROWS,
    Row,
    filled,
    find_header,
    note_gap,
    note_skipped,
)
from skswarm.io.tables.layout.subheaders import count_subheaders, may_repeat, note_repeated_header
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, Source
from skswarm.io.tables.unpacking import check_unpacked


@contextmanager
def open_table(path: Path, options: ReadOptions, note: Note) -> Iterator[Source]:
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
        note_skipped(options, note)
        rows: list[Row] = [
            (number, row)
            for number, row in enumerate(cells, 1)
            if any(tidy(cell) != "" for cell in row) and not options.skips(number)
        ]
        head = rows[: SAMPLE_ROWS + (options.header_row or 0)]
        self.names, start = find_header(head, options.header_row, note)
        self.kinds = [None] * len(self.names)
        top, rows = head[start - 1 if start else 0][0], rows[start:]
        if rows and not options.all_rows:
            if start and may_repeat(names := head[start - 1][1], head[start:]):
                note_repeated_header([number for number, row in rows if row == names], note)
                rows = [row for row in rows if row[1] != names]
            if start:
                del rows[: count_subheaders(rows[:SAMPLE_ROWS], len(self.names), options, note)]
            n_footer = count_footer(
                rows[-FOOTER_ROWS:], rows[:SAMPLE_ROWS], lambda: rows, options, note
            )
            del rows[len(rows) - n_footer :]
        self._rows, self.sample = rows, [row for _, row in rows[:SAMPLE_ROWS]]
        if rows and options.all_rows:
            above = top if start else 0
            numbered = enumerate(cells[above:], above + 1)
            self._rows = [row for row in numbered if not options.skips(row[0])]
        elif rows:
            empty = (n for n in range(top + 1, rows[-1][0]) if not filled(cells[n - 1]))
            if gap := next((number for number in empty if not options.skips(number)), 0):
                note_gap(gap, note)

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
