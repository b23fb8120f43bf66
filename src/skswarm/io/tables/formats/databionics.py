"""The Databionics formats: tables in .lrn files, and their classes in .cls files.

Both are tab-separated, with header lines that start with % and comments that start with #.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skswarm.core.data.cells import Cells
from skswarm.core.data.table import Table, plain_number
from skswarm.core.files import StrPath
from skswarm.io.tables.columns.categories import integer_codes
from skswarm.io.tables.columns.selection import read_source
from skswarm.io.tables.layout.header_row import SAMPLE_ROWS
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, Source, Span, check_width, naming
from skswarm.io.tables.text import open_text

KEY, DATA, _CLASS, _UNUSED = "9", "1", "3", "0"
_WHOLE = re.compile(r"([+-]?\d{1,18})(\.0*)?", re.A)


class _Line(NamedTuple):
    number: int
    fields: list[str]


def read_lrn(path: StrPath) -> tuple[Table, np.ndarray]:
    """An .lrn file's data columns, as a table that every estimator accepts, and its keys."""
    with naming(path):
        source = Lrn(path)
        return read_source(source, ReadOptions()), source.keys()


def read_keys(path: StrPath) -> np.ndarray:
    with naming(path):
        return Lrn(path).keys()


def read_cls(path: StrPath) -> tuple[np.ndarray, np.ndarray]:
    """A .cls file's classes and keys, in the file's order."""
    with naming(path):
        _, rows = _lines(path, None)
        for line in rows:
            if len(line.fields) < 2:
                raise ValueError(f"Line {line.number} must hold a key and a class.")
        return _integers(rows, 1, "class"), _keys(rows, 0)


@contextmanager
def open_table(path: Path, options: ReadOptions, note: Note, span: Span | None) -> Iterator[Source]:
    yield Lrn(path, options.encoding)


class Lrn(Source):
    def __init__(self, path: StrPath, encoding: str | None = None) -> None:
        header, self._rows = _lines(path, encoding)
        if len(header) != 4:
            raise ValueError(
                "An .lrn file starts with four lines that begin with %: the numbers of rows and "
                f"of columns, the columns' types and their names. This one has {len(header)}."
            )
        width = _count(header[1], "columns")
        check_width(width)
        for line in (*header[2:], *self._rows):
            if len(line.fields) != width:
                raise ValueError(
                    f"Line {line.number} has {len(line.fields)} fields, but the header says "
                    f"{width}. Put tabs between fields, and NaN for a missing value."
                )
        self._types, self.names = header[2].fields, header[3].fields
        self.kinds = ["nominal" if type_ == _CLASS else None for type_ in self._types]
        self.unused = {p for p, type_ in enumerate(self._types) if type_ in (KEY, _CLASS, _UNUSED)}
        self.sample = [line.fields for line in self._rows[:SAMPLE_ROWS]]
        self.decimal = None if any("," in cell for row in self.sample for cell in row) else "."

    def keys(self) -> np.ndarray:
        if KEY not in self._types:
            return np.arange(1, len(self._rows) + 1)
        return _keys(self._rows, self._types.index(KEY))

    def arrays(
        self, positions: Sequence[int], decimal: str | None, missing: Sequence[str]
    ) -> dict[int, np.ndarray]:
        arrays = {}
        for position in positions if decimal == "." else ():
            with suppress(ValueError):  # Its cells get a closer look.
                if self.kinds[position] is None:
                    arrays[position] = np.array(self._texts(position), np.float64)
        return {p: array for p, array in arrays.items() if not np.isinf(array).any()}

    def cells(self, positions: Sequence[int]) -> Iterator[Cells]:
        for position in positions:
            values, codes = Cells.of(self._texts(position))
            yield Cells(list(integer_codes(values)) if self.kinds[position] else values, codes)

    def place(self, row: int) -> str:
        return f"data row {row + 1} (line {self._rows[row].number})"

    def _texts(self, position: int) -> list[str]:
        return [line.fields[position] for line in self._rows]


def _lines(path: StrPath, encoding: str | None) -> tuple[list[_Line], list[_Line]]:
    """The header's lines and the rows, which are as many as the first line says."""
    header: list[_Line] = []
    rows: list[_Line] = []
    with open_text(path, encoding) as handle:
        for number, text in enumerate(map(str.strip, handle), 1):
            if text and not text.startswith("#"):
                lines = header if text.startswith("%") and not rows else rows
                text = text.removeprefix("%").strip() if lines is header else text
                fields = map(str.strip, text.split("\t")) if "\t" in text else text.split()
                lines.append(_Line(number, list(fields)))
    if not header:
        raise ValueError("The file must start with % and its number of rows.")
    if (n_rows := _count(header[0], "rows")) != len(rows):
        raise ValueError(
            f"Line {header[0].number} says that there are {n_rows:,} rows, but there are "
            f"{len(rows):,}. If the file is whole, correct that line."
        )
    return header, rows


def _count(line: _Line, what: str) -> int:
    if not line.fields or not (whole := _WHOLE.fullmatch(line.fields[0])):
        raise ValueError(f"Line {line.number} must give the number of {what}.")
    return int(whole[1])


def _integers(rows: Sequence[_Line], position: int, what: str) -> np.ndarray:
    numbers = []
    for line in rows:
        text = line.fields[position]
        try:
            whole = _WHOLE.fullmatch(text) or _WHOLE.fullmatch(str(plain_number(float(text))))
        except ValueError:
            whole = None
        if whole is None:
            raise ValueError(f"Line {line.number}: the {what} {text[:40]!r} is not a whole number.")
        numbers.append(int(whole[1]))
    return np.array(numbers, np.int64)


def _keys(rows: Sequence[_Line], position: int) -> np.ndarray:
    return distinct_keys(_integers(rows, position, "key"))


def distinct_keys(keys: Any) -> Any:
    distinct, counts = np.unique(keys, return_counts=True)
    if len(distinct) < len(keys):
        raise ValueError(f"Each row needs its own key, but {distinct[counts.argmax()]} repeats.")
    return keys
