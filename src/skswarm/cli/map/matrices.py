"""A table that holds a dissimilarity matrix."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from skswarm.cli.shared.console import note
from skswarm.core.data.table import Table
from skswarm.core.messages import listing
from skswarm.io.tables import header
from skswarm.io.tables.formats.endings import is_delimited
from skswarm.io.tables.reading import ReadOptions
from skswarm.io.tables.text import open_text

_ZERO = re.compile(r"-?0([.,]0*)?(e[+-]?0+)?", re.I)


def matrix_options(path: Path, options: ReadOptions, lacks_header: bool = False) -> ReadOptions:
    """The options for a matrix, which is often bare numbers, as ``numpy.savetxt`` writes them.

    It has no header if it starts with its diagonal's zero and has as many lines as columns.
    """
    if options.header_row or not is_delimited(path) or not path.is_file():
        return options
    with open_text(path, options.encoding) as handle:
        lines = (line.rstrip("\r\n") for line in handle if line.strip(",;| \t\r\n"))
        first = next(lines, "")
        delimiter = options.delimiter or next((mark for mark in ";\t|," if mark in first), " ")
        corner, *others = first.split(delimiter)
        is_bare = (
            lacks_header
            or options.header_row == 0
            or (_ZERO.fullmatch(corner.strip('" ')) and len(others) == sum(1 for _ in lines))
        )
    return replace(options, header_row=0, delimiter=delimiter) if is_bare else options


def dissimilarity_matrix(
    table: Table, path: Path, keep: Sequence[str]
) -> tuple[np.ndarray, list[str]]:
    """The square of numbers, and its columns' names. Text and kept columns are not part of it."""
    names = [column.name for column in table.columns if column.kind == "numeric"]
    if len(names) > len(table):
        kept = header.match(keep, names)
        names = [name for name in names if name not in kept]
    if len(filled := [name for name in names if not table.missing(name).all()]) == len(table):
        names = filled
    if len(names) == len(table) + 1 and _numbers_the_rows(table, names[0]):
        names = names[1:]
    if len(names) != len(table):
        remedy = "Leave out the others with --ignore, --keep or --label."
        if len(names) == len(table) + 1:
            remedy = "If the file has no header, use --header-row 0. If a column numbers the "
            remedy += "rows, name it with --ignore or --keep."
        elif len(table.names) == 1:
            remedy = "If its rows are not split into cells, use --delimiter."
        elif len(names) < len(table):
            remedy = "For a table of measurements, leave out --dissimilarities."
        raise ValueError(
            f"A dissimilarity matrix is square, but {path} has {len(table):,} rows and "
            f"{len(names):,} columns of numbers. {remedy}"
        )
    if others := sorted({*table.names} - {*names}, key=table.position):
        note(f"Left {listing(others)} out of the matrix.")
    names = _in_row_order(names, table)
    matrix = np.column_stack(table.select(names).arrays)
    if (blank := np.isnan(matrix)).any():
        matrix[blank] = matrix.T[blank]
        np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
        if len(unknown := np.argwhere(np.isnan(matrix))):
            row, column = unknown[0]
            raise ValueError(
                f"{path} lacks the dissimilarity of {names[row]!r} and {names[column]!r}."
            )
        note("Empty cells were filled from across the diagonal, and with 0 on it.")
    return matrix, names


def _in_row_order(names: list[str], table: Table) -> list[str]:
    """If a column holds the header's names, they pair each row with its column."""
    for column, cells in zip(table.columns, table.arrays, strict=True):
        if column.is_categorical and cells.min() >= 0:
            own = [str(column.categories[code]) for code in cells.tolist()]
            if len(found := header.match(own, names)) == len(names):
                heads = {name: head for head, name in found.items()}
                return [heads[name] for name in own]
    return names


def _numbers_the_rows(table: Table, name: str) -> bool:
    """Distinct whole numbers, under a name that cannot be a cell of the matrix."""
    cells = table.column(name)[1]
    return name[0].isalpha() and not (cells % 1).any() and len(np.unique(cells)) == len(cells)
