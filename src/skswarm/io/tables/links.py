"""A file with a link on each line: the names of two rows, and perhaps a weight."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.messages import listing
from skswarm.io.tables import header
from skswarm.io.tables.pairs import first_line, is_of_rows, names_a_row, read_as_typed
from skswarm.io.tables.reading import read_table
from skswarm.io.tables.source import Note

_WEIGHT = re.compile(r"(^|[ _])weights?$", re.I)
_START, _END = re.compile(r"(source|src|from)\b", re.I), re.compile(r"(target|dst|to)\b", re.I)


@dataclass(frozen=True)
class LinkFile:
    pairs: np.ndarray  # [link, end]
    weights: np.ndarray | None


def read_links(path: Path, find: Callable[[str], int], weight: str | None, note: Note) -> LinkFile:
    """``find`` gives the row that a cell names, or raises a ValueError.

    The weights are in the column ``weight``, or else in one that is called so, or else in the third
    of three that have no header.
    """
    table, options = read_as_typed(path, find, note)
    names = table.names
    if len(table) == 1 and not any(names_a_row(cell, find) for cell in first_line(table)):
        raise ValueError(f"{path} has no link: no row is called {listing(first_line(table))}.")
    if weight is not None:
        [weight] = header.require([weight], names, f" in {path.name}")
    elif options.header_row == 0:
        weight = names[2] if len(names) == 3 else None
    else:
        weight = next(filter(_WEIGHT.search, names), None)
    ends = _ends(path, table, [name for name in names if name != weight], find, note)
    pairs = _pairs(path, table.select(ends), find)
    if weight is None:
        return LinkFile(pairs, None)
    column, cells = read_table(path, options, only=[weight]).column(weight)
    if column.kind != "numeric":
        raise ValueError(f"{path}: the weights in {weight!r} must all be numbers.")
    note(f"Read the links' weights from {weight!r} in {path.name}.")
    return LinkFile(pairs, cells)


def _ends(
    path: Path, table: Table, names: list[str], find: Callable[[str], int], note: Note
) -> list[str]:
    """The column that links start from, and the one that they end at."""
    starts, stops = ([n for n in names if w.match(n.replace("_", " "))] for w in (_START, _END))
    if len(starts) == len(stops) == 1:
        ends = starts + stops
    elif len(names) > 2:
        ends = [name for name in names if is_of_rows(_first_cells(table, name), find)]
    else:
        ends = names
    if len(ends) != 2:
        raise ValueError(
            f"{path} must have two columns that name rows, but it has {listing(names, 4)}. "
            "Call those two 'from' and 'to', and name any weights with --link-weight."
        )
    if others := [name for name in names if name not in ends]:
        note(
            f"Read the links in {path.name} from {listing(ends)}, and ignored {listing(others)}. "
            "To weigh them by a column, pass --link-weight COLUMN."
        )
    return ends


def _first_cells(table: Table, name: str) -> np.ndarray:
    column, codes = table.column(name)
    return np.array([column.categories[code] for code in codes[:100] if code >= 0], object)


def _pairs(path: Path, table: Table, find: Callable[[str], int]) -> np.ndarray:
    """Each name is looked up once, however many links it has."""
    pairs, unknown = np.empty((len(table), 2), np.int32), dict[str, None]()
    for side, (column, codes) in enumerate(zip(table.columns, table.arrays, strict=True)):
        if (codes < 0).any():
            raise ValueError(f"{path}, link {(codes < 0).argmax() + 1:,}: it names only one row.")
        rows = np.full(len(column.categories), -1, np.int32)
        for code, name in enumerate(map(str, column.categories)):
            try:
                rows[code] = find(name)
            except ValueError:
                unknown[name] = None
        pairs[:, side] = rows[codes]
    if unknown:
        lost = (pairs < 0).any(axis=1)
        raise ValueError(
            f"{path} names rows that the table lacks: {listing(unknown)}. They are in "
            f"{lost.sum():,} of its {len(pairs):,} links, first in link {lost.argmax() + 1:,}. "
            "Add those rows, with an empty target if it is unknown, or remove their links."
        )
    return pairs
