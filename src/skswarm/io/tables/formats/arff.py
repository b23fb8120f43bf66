"""ARFF, the format of Weka, whose attributes declare their types; and KEEL's form of it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skswarm.core.data.cells import Cells
from skswarm.core.data.table import Kind
from skswarm.io.tables.columns.categories import integer_codes
from skswarm.io.tables.formats.java_dates import date_reader
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, Source, Span, check_width
from skswarm.io.tables.text import note_encoding, open_text

# To Weka, any run of commas and spaces is one separator, and % starts a comment.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|%.*|[^\s,{}%'"]+|[^\s,]""", re.A)
_ESCAPE = re.compile(r"\\([0-3]?[0-7]{1,2}|u[0-9a-fA-F]{4}|.)")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_MISSING = ("?", "<null>", "")
_OTHER_KEYWORDS = ("@relation", "@input", "@inputs", "@output", "@outputs")


class _Attribute(NamedTuple):
    name: str
    kind: Kind
    read: Callable[[str], Any]
    omitted: Any  # what a sparse row means by leaving it out
    is_listed: bool = False

    def value(self, token: str | None) -> Any:
        if token is None:
            return self.omitted
        if token in _MISSING:
            return None
        try:
            return self.read(_unquoted(token))
        except KeyError:
            raise ValueError(f"{token[:40]} is not among the values of {self.name!r}.") from None
        except ValueError as error:
            reason = f"{token[:40]} is not a number" if self.kind == "numeric" else error
            raise ValueError(f"in {self.name!r}, {reason}.") from None


@contextmanager
def open_table(path: Path, options: ReadOptions, note: Note, span: Span | None) -> Iterator[Source]:
    with open_text(path, options.encoding) as lines:
        note_encoding(lines, options.encoding, note)
        source = Arff(lines, options.latest_year)
    yield source


class Arff(Source):
    decimal = "."

    def __init__(self, lines: Iterable[str], latest_year: int | None) -> None:
        self._attributes: list[_Attribute] = []
        self._rows: list[list[Any]] = []
        has_data = False
        for number, line in enumerate(lines, 1):
            try:
                if not (tokens := _tokens(line)):
                    continue
                if has_data:
                    self._rows.append(self._row(tokens, line))
                elif (keyword := tokens[0].lower()) == "@attribute":
                    self._attributes.append(_attribute(tokens[1:], latest_year))
                elif keyword == "@data":
                    check_width(len(self._attributes))
                    has_data = True
                elif keyword not in _OTHER_KEYWORDS:
                    raise ValueError("above @data, a line starts with @relation or @attribute.")
            except ValueError as error:
                raise ValueError(f"Line {number} cannot be read as ARFF: {error}") from None
        self.names = [attribute.name for attribute in self._attributes]
        self.kinds = [attribute.kind for attribute in self._attributes]

    def _row(self, tokens: list[str], line: str) -> list[Any]:
        width = len(self._attributes)
        if "{" in tokens[1:]:
            raise ValueError("row weights are not supported. Put them in an attribute.")
        if "'" in tokens or '"' in tokens:
            raise ValueError("a quote is never closed. Inside quotes, write a quote as \\'.")
        given: Sequence[str | None] = tokens
        if tokens[0] == "{":
            given = _spread(tokens, width)
        elif len(tokens) < width:  # Other programs leave a missing cell empty.
            marked = re.sub(r"(^|,)\s*(?=,|$)", r"\1?", line.strip())
            given = _tokens(marked) if len(_tokens(marked)) == width else tokens
        if len(given) != width:
            raise ValueError(
                f"it has {len(given)} values for {width} attributes. "
                "Put quotes round a value that holds a space or a comma."
            )
        return list(map(_Attribute.value, self._attributes, given))

    def arrays(
        self, positions: Sequence[int], decimal: str | None, missing: Sequence[str]
    ) -> dict[int, np.ndarray]:
        numeric = [position for position in positions if self.kinds[position] == "numeric"]
        return {p: np.array([row[p] for row in self._rows], np.float64) for p in numeric}

    def cells(self, positions: Sequence[int]) -> Iterator[Cells]:
        for position in positions:
            cells = Cells.of([row[position] for row in self._rows])
            values: Sequence[Any] = ["" if value is None else value for value in cells.values]
            if self._attributes[position].is_listed:
                codes = integer_codes(values)
                if len(set(codes)) == len(codes) and codes.count("") == values.count(""):
                    values = codes
            yield Cells(list(values), cells.codes)


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens


def _unquoted(token: str) -> str:
    return _ESCAPE.sub(_unescaped, token[1:-1]) if token[0] in "'\"" else token


def _unescaped(match: re.Match[str]) -> str:
    text = match[1]
    if text[0] in "01234567":
        return chr(int(text, 8))
    return chr(int(text[1:], 16)) if text[1:] else _CONTROLS.get(text, text)


def _attribute(tokens: Sequence[str], latest_year: int | None) -> _Attribute:
    if len(tokens) < 2:
        raise ValueError("an attribute needs a name and a type.")
    name, declared, *rest = map(_unquoted, tokens)
    if declared == "{":
        if "}" not in tokens:
            raise ValueError("the list of values must end in } on the same line.")
        levels = {level: level for level in rest[: tokens.index("}") - 2]}
        return _Attribute(name, "nominal", levels.__getitem__, next(iter(levels), None), True)
    declared = declared.lower().partition("[")[0]  # A range may follow.
    if declared in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric", float, 0.0)
    if declared == "string":
        return _Attribute(name, "nominal", str, None)
    if declared == "date":
        read = date_reader(" ".join(rest), latest_year) if rest else str
        return _Attribute(name, "date", read, "1970-01-01")
    raise ValueError(
        f"{name!r} has the type {declared!r}, and not numeric, string, date or a list in braces. "
        "Put quotes round a name that holds a space."
    )


def _spread(tokens: Sequence[str], width: int) -> list[str | None]:
    """A sparse row's values in their places."""
    if tokens[-1] != "}" or len(tokens) % 2:
        raise ValueError("a sparse row holds pairs of a position and a value, in braces.")
    row: list[str | None] = [None] * width
    for position, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not position.isdecimal() or int(position) >= width:
            raise ValueError(f"{position[:40]} is no position from 0 to {width - 1}.")
        row[int(position)] = token
    return row
