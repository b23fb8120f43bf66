"""What Parquet has no type for: durations, periods, categories and their order, and an index.

pandas, Polars and Arrow save these in a copy of the Arrow schema, which DuckDB does not read.
"""

import json
from base64 import b64decode
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import nanoarrow as na
import numpy as np

_TICKS_PER_SECOND = 1, 10**3, 10**6, 10**9  # by Arrow's TimeUnit


@dataclass
class ArrowSchema:
    """Columns are given by their positions."""

    ticks: dict[int, int] = field(default_factory=dict)
    """The ticks in a second, for each column of durations."""
    frequencies: dict[int, str] = field(default_factory=dict)
    """Those of pandas' periods."""
    is_ordered: dict[int, bool] = field(default_factory=dict)
    """For each column of categories."""
    index: list[int] = field(default_factory=list)


def read_schema(encoded: bytes) -> ArrowSchema:
    found = ArrowSchema()
    try:
        schema = na.ArrayStream.from_readable(BytesIO(b64decode(encoded))).schema
        index = json.loads(_metadata(schema).get(b"pandas", "{}")).get("index_columns", [])
        for position, column in enumerate(schema.fields):
            if column.name in index:
                found.index.append(position)
            if column.extension and column.extension.name == "pandas.period":
                found.frequencies[position] = json.loads(column.extension.metadata)["freq"]
            elif column.type == na.Type.DURATION:
                found.ticks[position] = _TICKS_PER_SECOND[column.unit.value]
            elif column.type == na.Type.DICTIONARY:
                found.is_ordered[position] = column.dictionary_ordered
    except (RuntimeError, KeyError, ValueError) as error:
        raise ValueError(
            f"The file's Arrow schema is damaged, or has a type that cannot be read: {error}. "
            "Save the table again, without any column of list views."
        ) from None
    return found


def read_levels(path: Path, positions: Collection[int]) -> dict[int, list[str]]:
    """The categories of columns of text, in the order of the first row group's dictionaries."""
    from arro3.io import read_parquet

    # A batch that spanned two row groups would be encoded anew, in the order of its rows.
    row = None
    with path.open("rb") as file, suppress(Exception):  # Then a note asks for the order.
        row = next(iter(read_parquet(file, batch_size=1)), None)
    if row is None:
        return {}
    return {p: na.Array(na.c_array(row.column(p)).dictionary).to_pylist() for p in positions}


def _metadata(schema: na.Schema) -> dict[bytes, bytes]:
    return dict(schema.metadata.items()) if schema.metadata else {}


_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_LAST_SUNDAY_OF_1969 = np.datetime64("1969-12-28")
# NumPy's unit for each of pandas' frequencies, in today's spelling and in that before pandas 2.2.
_UNITS = {"M": "M", "D": "D", "Y": "Y", "A": "Y", "h": "h", "H": "h", "min": "m", "T": "m"}
_UNITS |= {"s": "s", "S": "s", "ms": "ms", "L": "ms", "us": "us", "U": "us", "ns": "ns", "N": "ns"}


def period_text(count: int, frequency: str) -> str:
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    if unit == "Q":
        return f"{1970 + count // 4}Q{count % 4 + 1}"
    if unit == "W":
        end = _LAST_SUNDAY_OF_1969 + np.timedelta64(7 * count + _WEEKDAYS.index(anchor), "D")
        return f"{end - np.timedelta64(6, 'D')}/{end}"
    if unit == "B":  # 1 January 1970 was a Thursday.
        return str(np.busday_offset(np.datetime64("1970-01-01"), count))
    if unit not in _UNITS:
        raise ValueError(f"Periods of the frequency {frequency!r} are unknown. Save them as text.")
    text = str(np.datetime64(count, _UNITS[unit])).replace("T", " ")  # type: ignore[call-overload]
    return f"{text}:00" if _UNITS[unit] == "h" else text
