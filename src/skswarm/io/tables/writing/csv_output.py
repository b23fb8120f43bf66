"""A table as CSV text that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterator

import numpy as np

from skswarm.core.data.table import Category, Column, Table, format_date, from_seconds, plain_number

_CELLS_PER_CHUNK = 250_000
# Some spreadsheets skip leading control characters, and some take the full-width signs too.
_SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
_FORMULA_START = re.compile(rf"[\s\x00-\x1f\ufeff]*{_SIGN}|[\t\r]")
# Signs alone, and signed numbers, call no function and refer to no cell.
_HARMLESS = re.compile(r"[=+\-@]+|[+-][\d.,]+([eE][+-]?\d+)?%?")
# One that splits only at semicolons or tabs sees no quote after a comma, and so starts a cell
# in the midst of ours. Only a call is marked there, since lists with dashes are common in text.
_INNER_CALL = re.compile(rf'(?<=[;\t\r\n])(?=[ "\x00]*{_SIGN}[^;\t\r\n]*[(|])')
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def csv_chunks(table: Table) -> Iterator[str]:
    """The header line, then the rows in pieces of bounded size."""
    yield ",".join(map(_field, table.names)) + "\n"
    # A lone empty field would be a blank line, which readers skip.
    blank = '""' if len(table.columns) == 1 else ""
    labels = [np.array([*map(_field, c.categories), blank], object) for c in table.columns]
    step = max(1, _CELLS_PER_CHUNK // max(1, len(table.columns)))
    for start in range(0, len(table), step):
        part = table.take(slice(start, start + step))
        fields = [
            (label[array] if column.is_categorical else _values(column, array, blank)).tolist()
            for column, array, label in zip(part.columns, part.arrays, labels, strict=True)
        ]
        yield "".join(",".join(row) + "\n" for row in zip(*fields, strict=True))


def _values(column: Column, array: np.ndarray, blank: str) -> np.ndarray:
    """Numbers or dates as text. Predictions repeat, so each distinct value is formatted once."""
    distinct, codes = np.unique(array, return_inverse=True)
    present = distinct[~np.isnan(distinct)].tolist()
    if column.kind == "date":
        texts = [format_date(from_seconds(seconds)) for seconds in present]
    else:
        texts = [str(plain_number(number)) for number in present]
    return np.array([*texts, blank], object)[codes]  # NaN sorts last.


def _field(value: Category) -> str:
    text = _INNER_CALL.sub("'", str(value))
    if _FORMULA_START.match(text) and not _HARMLESS.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
