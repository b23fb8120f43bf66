"""Basket files: one basket a line, or one row for each item of a transaction."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np

from skswarm.core.data.parse_numbers import as_typed, means_missing, tidy
from skswarm.core.data.table import Table
from skswarm.core.messages import listing
from skswarm.io.tables.columns.read_warnings import remarks_on_missing
from skswarm.io.tables.formats import excel
from skswarm.io.tables.formats.dialect import TextRow, ragged_rows
from skswarm.io.tables.formats.endings import is_delimited, is_workbook
from skswarm.io.tables.layout.edge_rows import is_border
from skswarm.io.tables.layout.header_row import SAMPLE_ROWS, note_skipped
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.reading import read_table
from skswarm.io.tables.source import Note
from skswarm.rules.associations.baskets import Baskets
from skswarm.rules.associations.cells import (
    FEWEST_ROWS,
    basket_lists,
    items_move,
    look_like_baskets,
    split_cells,
)

_NUMBERED = re.compile(r"(\D*)(\d+)")


def read_basket_lines(path: Path, options: ReadOptions, note: Note) -> Baskets:
    """Each line, or row of a sheet, is a basket. Blank cells are padding."""
    if options.ignore:
        raise ValueError(
            "With one basket a line there are no columns to --ignore. "
            "To leave an item out, pass --missing ITEM."
        )
    note_skipped(options, note)
    lists = _lists(list(_lines(path, options, note)), options.header_row, note)
    if max(map(len, lists), default=0) < 2:
        raise ValueError("No line holds two items. Name what separates them with --delimiter.")
    return _without({*_padding(lists), *options.missing}, Baskets.of_lists(lists), note)


def read_basket_cells(table: Table, options: ReadOptions, note: Note) -> Baskets:
    """Each row of a table is a basket: its cells are items, or one cell lists them."""
    return _without(options.missing, Baskets.of_lists(basket_lists(table)), note)


def read_transactions(
    path: Path, options: ReadOptions, transaction: str, item: str, note: Note
) -> Baskets:
    """Each row names a transaction and one of its items. The rows may be in any order."""
    names = [transaction, item]
    table = read_table(path, options, only=names, as_text=names, note=note)
    (ids, rows), (items, codes) = map(table.column, names)
    is_missing = [means_missing(i) or i in options.missing for i in ids.categories]
    if (lost := np.array([*is_missing, True])[rows]).any():
        raise ValueError(
            f"{path}: data row {lost.argmax() + 1} has no {transaction!r}. "
            "Every row needs its transaction: fill it in, or delete the row."
        )
    baskets = Baskets.of_pairs(items.categories, rows, codes, len(ids.categories))
    for remark in remarks_on_missing([i for i in items.categories if i not in options.missing]):
        note(f"In {item!r}, {remark}.")
    return _without(options.missing, baskets, note)


def has_basket_lines(path: Path, options: ReadOptions) -> bool:
    """Whether the first rows differ in length, and the same items turn up at different places."""
    if not (is_delimited(path) or is_workbook(path)) or not path.is_file():
        return False
    try:
        rows = list(islice(_lines(path, options, lambda line: None), SAMPLE_ROWS))
        lists = _lists(rows, options.header_row, lambda line: None, strict=True)
    except ValueError:  # The table's reader says what is wrong.
        return False
    # In `7,milk;tea`, the comma parts a table's columns, and the semicolon is inside a cell.
    is_table = all("," in cells[0] for _, cells in rows[len(rows) // 2 :])
    return not is_table and look_like_baskets(lists)


def repeated_identifier(table: Table, name: str) -> bool:
    """Whether a column has many values, and repeats them as the transactions of a till do."""
    column, cells = table.column(name)
    if column.kind == "date" or (column.kind == "numeric" and (cells % 1 > 0).any()):
        return False
    return 2 < len(np.unique(cells)) < 0.9 * len(cells)


def _lines(path: Path, options: ReadOptions, note: Note) -> Iterator[TextRow]:
    """Each row's tidy cells, up to the last that is filled."""
    if is_workbook(path):
        sheet = enumerate(excel.read_rows(path, options, note), 1)
        rows: Iterator[TextRow] = ((number, list(map(as_typed, row))) for number, row in sheet)
    elif is_delimited(path):
        rows = ragged_rows(path, options)
    else:
        raise ValueError(
            "Only text and workbooks can hold one basket a line. "
            "Use --transaction and --item, or --layout one-hot."
        )
    for number, row in rows:
        cells = list(map(tidy, row))
        while cells and not cells[-1]:
            cells.pop()
        if cells and not options.skips(number) and not (len(cells) == 1 and is_border(cells)):
            yield number, cells


def _lists(
    rows: list[TextRow], header_row: int | None, note: Note, strict: bool = False
) -> list[list[str]]:
    """Each basket's items, without what stands above them or before them."""
    unpacked = _unpacked(rows)
    rows = _without_header(unpacked or rows, header_row, note, strict, bool(unpacked))
    return _without_labels([cells for _, cells in rows], note)


def _unpacked(rows: list[TextRow]) -> list[TextRow] | None:
    """Where a line is one cell that lists items, or an identifier and such a cell: those items."""
    width = max((len(cells) for _, cells in rows), default=0)
    if width != 1 and (width != 2 or len({cells[0] for _, cells in rows}) < len(rows)):
        return None
    lists = split_cells([cells[-1] if len(cells) == width else "" for _, cells in rows])
    if not items_move(lists) or (width == 2 and len(rows) <= FEWEST_ROWS):
        return None
    return [
        (number, [*cells[: width - 1], *items] or [""])
        for (number, cells), items in zip(rows, lists, strict=True)
    ]


def _without_header(
    rows: list[TextRow], header_row: int | None, note: Note, strict: bool, is_column: bool
) -> list[TextRow]:
    """Skip titles above a gap, and a header such as ``Item 1, Item 2``.

    With ``strict``, the full-width header of an ordinary table is an error. With ``is_column``,
    the baskets were one column, and a first line whose items never recur is its header.
    """
    if header_row is not None:
        return [row for row in rows if row[0] > header_row]
    counts = Counter(chain.from_iterable(cells for _, cells in rows))
    later = counts - Counter(cells[0] for _, cells in rows)
    start = 0
    for index, (number, cells) in enumerate(rows[:-1][:FEWEST_ROWS]):
        # A header's numbers may also lead later rows, as their index.
        if _is_numbered(cells) and all(later[cell] == 1 for cell in cells[1:]):
            start = index + 1
            break
        if any(counts[cell] > 1 for cell in cells if cell):
            break
        if rows[index + 1][0] > number + 1 or cells[0].startswith("#"):
            start = index + 1
        elif len(rows) >= FEWEST_ROWS:
            if is_column and len(cells) <= 2:
                start = index + 1
                break
            if strict and len(cells) == max(len(row) for _, row in rows):
                raise ValueError("This is a table.")
            note(
                f"Line {number} is read as a basket, though none of its items occurs again. "
                f"If it is a title or a header, pass --header-row {number}."
            )
    if start:
        note(f"Skipped what is above line {rows[start][0]}; --header-row 0 reads it as baskets.")
    return rows[start:]


def _is_numbered(cells: Sequence[str]) -> bool:
    """Whether all cells but the first are one word with rising numbers."""
    found = [match for cell in cells[1:] if (match := _NUMBERED.fullmatch(cell))]
    if len(found) < max(2, len(cells) - 1) or len({match[1] for match in found}) > 1:
        return False
    return bool((np.diff([float(match[2]) for match in found]) == 1).all())


def _without_labels(lists: list[list[str]], note: Note) -> list[list[str]]:
    """Drop a first cell that names each basket, or counts its items."""
    if len(lists) < FEWEST_ROWS:
        return lists
    counts = Counter(chain.from_iterable(lists))
    if all(counts[cells[0]] == 1 for cells in lists) and any(len(cells) > 1 for cells in lists):
        note("Left out the first cell of each line, which is an identifier.")
    elif all(cells[0] == str(len(cells) - 1) for cells in lists):
        note("Left out the first cell of each line, which counts its items.")
    else:
        return lists
    return [cells[1:] or [""] for cells in lists]


def _padding(lists: list[list[str]]) -> set[str]:
    """The words such as NA that only ever end lines. One that stands before an item is an item."""
    words = set(filter(means_missing, set(chain.from_iterable(lists))))
    before = {a for cells in lists for a, b in pairwise(cells) if a in words and b not in words}
    return words - before


def _without(missing: Collection[str], baskets: Baskets, note: Note) -> Baskets:
    lost = np.array([item in missing for item in baskets.items], bool)
    if lost.any():
        note(f"Read as no item: {listing(np.array(baskets.items, object)[lost])}.")
    kept = np.flatnonzero(~lost)
    if not len(kept):
        raise ValueError("The baskets are empty: there is no item in any.")
    items = tuple(baskets.items[position] for position in kept)
    spellings = Counter(str(item).casefold() for item in items)
    if twins := [item for item in items if spellings[str(item).casefold()] > 1]:
        twins.sort(key=lambda item: str(item).casefold())
        note(f"These items differ only in letter case, and are kept apart: {listing(twins)}.")
    return replace(baskets, items=items, matrix=baskets.matrix[:, kept])
