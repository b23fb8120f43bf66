"""The top of a sheet or a text file: titles, the header, and where the data starts."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high
from typing import Any, NamedTuple

from skswarm.core.data.parse_numbers import as_typed, is_value, means_missing, tidy, value_of
from skswarm.core.messages import listing
from skswarm.io.tables.layout.edge_rows import KEEP_THEM, Body, Row, filled, last_line, shown
from skswarm.io.tables.layout.subheaders import count_subheaders
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import EmptyTableError, Note, RowsLeftOut, check_width

SAMPLE_ROWS = 200
_COLUMNS_TRIED = 50


class Head(NamedTuple):
    names: list[str]
    rows: list[Row]
    """The first rows of data."""
    above: Row | None = None
    """The last row of the header."""
    repeatable: Row | None = None
    """The header, if a later row that equals it is a repeat, as in files that were joined."""
    second: Row | None = None
    """The row below the header, be it data or not."""


def find_head(rows: Sequence[Row], options: ReadOptions, note: Note) -> Head:
    """``rows`` are the first that are neither empty nor skipped."""
    note_skipped(options, note)
    if not rows:
        raise EmptyTableError("The table is empty.")
    check_width(max(len(cells) for _, cells in rows))
    if options.header_row == 0:
        return Head([""] * len(rows[0][1]), list(rows))
    header, *below = rows[_header_index(rows, options.header_row, note) :]
    names, start, may_repeat = [tidy(as_typed(cell)) for cell in header[1]], 0, False
    if not options.all_rows:
        is_words = len(filled(names)) > 1 and not all(map(is_value, names))
        may_repeat = is_words and not _names_recur(header[1], below)
        below = [row for row in below if not (may_repeat and repeats(header[1], row[1]))]
        start = count_subheaders(below, len(names), options, note)
    if not below:
        raise EmptyTableError("The table is empty: it has a header but no rows.")
    repeatable = header if may_repeat else None
    return Head(names, below[start:], [header, *below][start], repeatable, below[0])


def _header_index(rows: Sequence[Row], header_row: int | None, note: Note) -> int:
    numbers = [number for number, _ in rows]
    if header_row is None:
        index = _count_titles(rows, note)
        _refuse_split_header(rows[max(0, index - 1) : index + 1])
        _refuse_data_as_header(rows[index], rows[index + 1 :], note)
    elif header_row in numbers:
        index = numbers.index(header_row)
    else:
        raise ValueError(f"--header-row is {header_row}, but that row is empty.")
    if index:
        title = as_typed(rows[0][1][filled(rows[0][1])[0]])[:40]
        note(f"The header is row {numbers[index]}; skipped what is above it, from {title!r} on.")
    return index


def repeats(header: Sequence[Any], cells: Sequence[Any]) -> bool:
    """Where files were joined, each header may start with its byte-order mark."""
    return cells == header or (str(cells[0]).startswith("\ufeff") and cells[1:] == header[1:])


def _names_recur(header: Sequence[Any], below: Sequence[Row], but_ticks: bool = False) -> bool:
    """Whether most names are also cells of their columns, as when the first row is data.

    A column of ticks holds nothing but its name, or nothing.
    """
    others = [cells for _, cells in below if not repeats(header, cells)]
    header = header[:_COLUMNS_TRIED]
    columns = {p: {row[p] for row in others if p < len(row)} - {""} for p in filled(header)}
    n_recurring = sum(header[p] in cells and len(cells) > but_ticks for p, cells in columns.items())
    return n_recurring > max(1, len(header) / 2)


def note_skipped(options: ReadOptions, note: Note) -> None:
    if options.skip_rows:
        note(RowsLeftOut(f"Left out the rows that --skip-rows names: {options.skip_rows}."))


def note_repeated_header(rows: Sequence[int], note: Note) -> None:
    if rows:
        said = f"Left out the rows that repeat the header: {listing(rows)}; {KEEP_THEM}."
        note(RowsLeftOut(said))


def note_gap(first_empty_row: int, note: Note) -> None:
    said = f"Skipped the empty rows, of which the first is row {first_empty_row}"
    note(RowsLeftOut(f"{said}; --all-rows keeps them."))


def _count_titles(rows: Sequence[Row], note: Note) -> int:
    """Titles fill at most half the columns, or stand above a gap and a wider row of names."""
    used = [filled(cells) for _, cells in rows]
    # A few long rows do not widen the table.
    length = median_high(len(cells) for _, cells in rows)
    later = range(len(rows) // 2, len(rows))
    width = len({position for i in later for position in used[i] if position < length})

    def may_be_header(index: int) -> bool:
        cells = rows[index][1]
        unnamed_index = used[index] == list(range(1, width)) and len(cells) == width
        comment = str(cells[0]).startswith(("# ", "##")) and len(used[index]) != width
        return (len(used[index]) > width / 2 or unnamed_index) and not comment

    start = 0
    for index, ((above, _), (below, cells)) in enumerate(pairwise(rows[:30]), 1):
        wider = len(used[index]) > max(map(len, used[:index]))
        if below > above + 1 and wider and not any(map(is_value, cells)):
            # A header that lacks a name may stand above a gap too.
            rival = len(rows[index - 1][1]) >= length and may_be_header(index - 1)
            body = Body(r for r in rows[index:] if r[1] != cells and len(r[1]) >= len(cells))
            if not rival or body.has_word_among_values(cells):
                start = index
            else:
                start = index - 1
                note(f"Row {above} is read as the header; if it is not, use --header-row {below}.")
            break
    return next(filter(may_be_header, range(start, len(rows))), 0)


def _refuse_split_header(rows: Sequence[Row]) -> None:
    """A title does not name the columns that the header leaves without a name."""
    for (above, upper), (number, lower) in pairwise(rows):
        is_alike = len(upper) == len(lower) and number == last_line((above, upper)) + 1
        if is_alike and len(filled(upper)) > 1 and set(filled(upper)) - set(filled(lower)):
            raise ValueError(
                f"Rows {above} and {number} both hold names: {shown(upper)} and {shown(lower)}. "
                f"Use --header-row {above} --skip-rows {number} for the first, or "
                f"--header-row {number} for the second."
            )


def _refuse_data_as_header(header: Row, below: Sequence[Row], note: Note) -> None:
    number, names = header
    if _names_recur(names, below, but_ticks=True):
        raise ValueError(
            f"Row {number} looks like data, as its cells occur below too: {shown(names)}. "
            f"Use --header-row 0 if there is no header, or --header-row {number} if this is it."
        )
    above_values = []
    for name, *cells in zip(names, *(cells for _, cells in below[:20]), strict=False):
        present = [cell for cell in cells if not means_missing(tidy(cell))]
        if present and not means_missing(tidy(name)) and all(map(is_value, present)):
            if not is_value(name):
                return
            above_values.append(tidy(name))
    if not above_values:
        return
    # Years, wavelengths and the like are names.
    steps = [b - a for a, b in pairwise(value_of(name) or 0 for name in above_values)]
    if steps == [1] or (len(steps) > 1 and min(steps) > 0):
        note(f"Row {number} is read as the header; use --header-row 0 if it is data.")
        return
    raise ValueError(
        f"Row {number} holds values such as {as_typed(above_values[0])!r} where names should be. "
        "Name the header's row with --header-row, or use --header-row 0 if there is none. "
        "If the row is split in the wrong places, use --delimiter."
    )
