"""A file that names two rows of a table on each line."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.messages import listing
from skswarm.io.tables.reading import ReadOptions, read_names, read_table
from skswarm.io.tables.source import Note

_CELLS_TRIED, _LINES_TRIED = 10, 8


def read_pairs(path: Path, find: Callable[[str], int], note: Note) -> np.ndarray:
    """[pair, end]. ``find`` gives the row that a cell names, or raises a ValueError.

    The header is optional: a first line that names a row is a pair.
    """
    table, options = read_as_typed(path, find, note)
    names = table.names
    cells = {
        column.name: np.array([*column.categories, ""], object)[codes]
        for column, codes in zip(table.columns, table.arrays, strict=True)
    }
    if len(names) > 2:
        ends = [name for name in names if is_of_rows(cells[name], find)]
        if len(ends) == 2:
            note(f"Read the pairs in {path.name} from {listing(ends)}, and ignored the rest.")
            names = ends
    if len(names) != 2:
        raise ValueError(
            f"{path} must have just two columns that name rows, but it has {listing(names, 4)}. "
            "Delete any others or, if a column of the table names its rows, pass --id COLUMN."
        )
    lines = list(zip(*(cells[name] for name in names), strict=True))
    if options.header_row != 0 and any(map(str.isdigit, "".join(names))):
        note(f"Took {listing(names)} in {path.name} as a header, since they name no rows.")
    pairs = np.zeros((len(lines), 2), int)
    for number, line in enumerate(lines):
        try:
            if not all(line):
                raise ValueError("it names only one row.")
            pairs[number] = [find(str(cell)) for cell in line]
        except ValueError as error:
            raise ValueError(f"{path}, pair {number + 1:,}: {error}") from None
    return pairs


def read_as_typed(path: Path, find: Callable[[str], int], note: Note) -> tuple[Table, ReadOptions]:
    """Every column as text, and the options that read it so.

    Names and pairs are both text, so only the table's rows tell where the pairs begin.
    """
    notes: list[str] = []

    def read(options: ReadOptions) -> Table:
        notes.clear()
        return read_table(path, options, as_text=read_names(path, options), note=notes.append)

    options, table = ReadOptions(), None
    with suppress(ValueError):  # The reader refuses a header of numbers, or one without rows.
        table = read(options)
    if not table or notes or _is_pair(table.names, find) or not _is_pair(first_line(table), find):
        found = _from_first_pair(path, find)
        if found is not None or table is None:  # With neither, this repeats the refusal.
            table = read(options := found or options)
        if options.skip_rows:
            notes.append(f"Read from {listing(first_line(table))} on, below a title.")
    for said in notes:
        if "--header-row" not in said and "--skip-rows" not in said:  # They are not for this file.
            note(f"{path.name}: {said}")
    return table, options


def _from_first_pair(path: Path, find: Callable[[str], int]) -> ReadOptions | None:
    """A line above it with as many distinct cells is the header, and any other is a title.

    None if there are two such lines, since one may be a pair with wrong names.
    """
    widths: dict[int, int] = {}
    for row in range(1, _LINES_TRIED + 1):
        earlier = f"1-{row - 1}" if row > 1 else None
        others = ",".join(filter(None, [earlier, f"{row + 1}-"]))
        alone = ReadOptions(header_row=0, skip_rows=others)
        with suppress(ValueError):  # as for an empty line
            cells = first_line(read_table(path, alone, as_text=read_names(path, alone)))
            if _is_pair(cells, find):
                full = [above for above, width in widths.items() if width == len(cells)]
                if not full:
                    return ReadOptions(header_row=0, skip_rows=earlier)
                return ReadOptions(header_row=full[0]) if full == [max(widths)] else None
            widths[row] = len(set(cells))
    return None


def first_line(table: Table) -> list[str]:
    """Its cells that are not blank."""
    firsts = ((column, codes[0]) for column, codes in map(table.column, table.names))
    return [str(column.categories[code]) for column, code in firsts if code >= 0]


def _is_pair(cells: Sequence[str], find: Callable[[str], int]) -> bool:
    """Even with a wrong name, which is then reported and not taken for a title."""
    named = [names_a_row(cell, find) for cell in cells]
    return any(named[:2]) or sum(named) >= 2


def is_of_rows(cells: np.ndarray, find: Callable[[str], int]) -> bool:
    """Whether most of a column's first cells name a row."""
    found = 0
    for cell in cells[:_CELLS_TRIED]:
        with suppress(ValueError):
            find(cell)
            found += 1
    return found > len(cells[:_CELLS_TRIED]) / 2


def names_a_row(text: str, find: Callable[[str], int]) -> bool:
    try:
        find(text)
    except ValueError:
        return any(map(str.isdigit, text)) and not any(map(str.isalpha, text))
    return True
