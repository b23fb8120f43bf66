"""A file that names two rows of a table on each line."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.messages import listing
from skswarm.io.tables.reading import ReadOptions, read_names, read_table
from skswarm.io.tables.source import Note

_CELLS_TRIED = 10


def read_pairs(path: Path, find: Callable[[str], int], note: Note) -> np.ndarray:
    """[pair, end]. ``find`` gives the row that a cell names, or raises a ValueError.

    The header is optional: a first line that names a row is a pair.
    """
    table = read_as_typed(path, note)[0]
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
    if any(names_a_row(name, find) for name in names):
        lines.insert(0, tuple(names))
    elif any(map(str.isdigit, "".join(names))):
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


def read_as_typed(
    path: Path, note: Note, options: ReadOptions | None = None
) -> tuple[Table, ReadOptions]:
    """Every column as text, and the options that read it so."""
    options, notes = options or ReadOptions(), list[str]()

    def read(options: ReadOptions) -> Table:
        notes.clear()
        return read_table(path, options, as_text=read_names(path, options), note=notes.append)

    try:
        table = read(options)
    except ValueError as error:  # The reader refuses a header of numbers, or one without rows.
        try:
            table = read(options := replace(options, header_row=0))
        except ValueError:
            raise error from None
    for said in notes:
        if "--header-row" not in said:  # The caller decides what the first line holds.
            note(f"{path.name}: {said}")
    return table, options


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
