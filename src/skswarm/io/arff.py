"""ARFF, the format of Weka, whose attributes declare their types."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import arff
import numpy as np

from skswarm.core.cells import Cells
from skswarm.core.table import Kind
from skswarm.io.categories import integer_codes
from skswarm.io.options import ReadOptions
from skswarm.io.source import Note, Source, check_width
from skswarm.io.text import open_text

_KEYWORD = re.compile(r"^\s*(@\w+)\s*")
_ATTRIBUTE = re.compile(r"""@attribute ('(?:\\.|[^'\\])*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.I)
_VALUE = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[^,\s]+""")
_JAVA_DATE = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
}
_JAVA_DATE |= {
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "a": "%p",
    "Z": "%z",
}


@contextmanager
def open_table(path: Path, options: ReadOptions, note: Note) -> Iterator[Source]:
    with open_text(path, options.encoding) as lines:
        source = Arff(lines)
    yield source


class Arff(Source):
    decimal = "."

    def __init__(self, lines: Iterator[str]) -> None:
        self._date_formats: dict[int, str] = {}
        self._line = 0
        try:
            data = arff.load(self._adapted(lines))
        except (arff.ArffException, ValueError, IndexError) as error:
            reason = _reason(error)
            raise ValueError(f"Line {self._line} cannot be read as ARFF: {reason}") from None
        self._rows = data["data"]
        self.names = [name for name, _ in data["attributes"]]
        check_width(len(self.names))
        self._types = [declared for _, declared in data["attributes"]]
        self.kinds = [self._kind(position) for position in range(len(self.names))]

    def _adapted(self, lines: Iterator[str]) -> Iterator[str]:
        """The file, in the narrower form of ARFF that liac-arff reads."""
        position = 0
        for self._line, line in enumerate(lines, 1):
            line = _KEYWORD.sub(r"\1 ", line.strip())
            if line.lower().startswith("@relation"):
                line = "@relation table"
            elif attribute := _ATTRIBUTE.fullmatch(line):
                name, declared = attribute.groups()
                if declared.lower().startswith("date"):
                    self._date_formats[position] = _strptime_format(declared[4:])
                    declared = "string"
                elif declared.lower().startswith(("integer", "real", "numeric")):
                    declared = "numeric"  # It would cut the fractions off integers.
                line = f"@attribute {name} {declared}"
                position += 1
            elif line and line[0] not in "@%{":
                # To Weka, any run of commas and spaces is one separator, and % starts a comment.
                values = [value for value in _VALUE.findall(line) if value[0] != "%"]
                if len(values) > position and values[-1].startswith("{"):
                    raise ValueError("row weights are not supported. Put them in an attribute.")
                line = ",".join(values) if len(values) == position else line
            yield line

    def _kind(self, position: int) -> Kind:
        if position in self._date_formats:
            return "date"
        return "numeric" if self._types[position] == "NUMERIC" else "nominal"

    def arrays(
        self, positions: Sequence[int], decimal: str | None, missing: Sequence[str]
    ) -> dict[int, np.ndarray]:
        numeric = [position for position in positions if self.kinds[position] == "numeric"]
        return {p: np.array([row[p] for row in self._rows], np.float64) for p in numeric}

    def cells(self, positions: Sequence[int]) -> Iterator[Cells]:
        for position in positions:
            cells = Cells.of([row[position] for row in self._rows])
            values: Sequence[Any] = ["" if value is None else value for value in cells.values]
            if isinstance(self._types[position], list):
                codes = integer_codes(values)
                if len(set(codes)) == len(codes) and codes.count("") == values.count(""):
                    values = codes
            elif position in self._date_formats:
                values = [_date(text, self._date_formats[position]) for text in values]
            yield Cells(list(values), cells.codes)


def _strptime_format(java: str) -> str:
    """A date attribute's format, which is written for Java's SimpleDateFormat."""
    parts = re.finditer(
        r"'([^']*)'|([a-zA-Z])\2*|.", re.sub(r"""^(["'])(.*)\1$""", r"\2", java.strip())
    )
    return "".join(part[1] or _JAVA_DATE.get(part[0], part[0]) for part in parts)


def _date(text: str, date_format: str) -> datetime | str:
    """A date in its attribute's format. Other text is left to the usual spellings."""
    try:
        return datetime.strptime(text, date_format) if text else text
    except (ValueError, re.error):
        return text


def _reason(error: Exception) -> str:
    try:
        return str(error)[:200]
    except (TypeError, ValueError):  # liac-arff cannot word an error that quotes a percent sign.
        return type(error).__name__
