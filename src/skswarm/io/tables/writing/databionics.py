"""Writing the Databionics formats: tables as .lrn files, and their classes as .cls files."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import plain_number
from skswarm.core.files import StrPath, write_files
from skswarm.core.messages import listing
from skswarm.io.tables.formats.databionics import DATA, KEY, distinct_keys


def write_lrn(path: StrPath, X: Any, keys: Any = None) -> None:
    """Write an array, a frame or a table of numbers. The keys count from 1 unless given."""
    table = as_table(X)
    if others := [column.name for column in table.columns if column.kind != "numeric"]:
        raise ValueError(f"An .lrn file holds only numbers, unlike {listing(others)}.")
    if broken := [name for name in table.names if re.search(r"[\t\r\n]", name) or not name.strip()]:
        raise ValueError(f"An .lrn file cannot hold the column names {listing(broken)}.")
    key = "Key"
    while key in table.names:
        key += "_"
    types, names = [KEY, *[DATA] * len(table.names)], [key, *table.names]
    head = len(table), len(names), "\t".join(types), "\t".join(names)
    rows = zip(_checked_keys(keys, len(table)), np.column_stack(table.arrays), strict=True)
    lines = ("\t".join([str(key), *map(_number, row.tolist())]) + "\n" for key, row in rows)
    write_files({path: (text for part in ([f"% {h}\n" for h in head], lines) for text in part)})


def write_cls(path: StrPath, classes: Any, keys: Any = None) -> None:
    """Write whole numbers as they are. Other programs count classes from 1: ``labels_ + 1``."""
    write_files({path: cls_text(classes, keys)})


def cls_text(classes: Any, keys: Any = None) -> str:
    classes = _whole_numbers(classes, "classes")
    rows = zip(_checked_keys(keys, len(classes)), classes, strict=True)
    return f"% {len(classes)}\n" + "".join(f"{key}\t{number}\n" for key, number in rows)


def _checked_keys(keys: Any, n_rows: int) -> Sequence[int]:
    if keys is None:
        return range(1, n_rows + 1)
    keys = _whole_numbers(keys, "keys")
    if len(keys) != n_rows:
        raise ValueError(f"There are {n_rows:,} rows, but {len(keys):,} keys.")
    return distinct_keys(keys)


def _whole_numbers(values: Any, name: str) -> list[int]:
    array = np.asarray(values)
    if (
        array.ndim != 1
        or array.dtype.kind not in "biuf"
        or not all(float(value).is_integer() for value in array.tolist())
    ):
        raise ValueError(f"{name} must be a list of whole numbers.")
    return list(map(int, array.tolist()))


def _number(value: float) -> str:
    return "NaN" if value != value else str(plain_number(value))
