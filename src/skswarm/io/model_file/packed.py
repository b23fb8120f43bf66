"""Large arrays of numbers as base64 text, in the narrowest type that loses nothing."""

import base64
import math
from typing import Any

import numpy as np

from skswarm.core.data.table import MISSING_CODE, Column, Table
from skswarm.io.model_file.fields import Field, decode_columns, encode_column

_INTEGERS = ("int8", "int16", "int32", "int64")
_FLOATS = ("float32", "float64")


def pack(array: np.ndarray) -> dict[str, Any]:
    for dtype in (*_INTEGERS[:3], *_FLOATS) if array.dtype.kind == "f" else _INTEGERS:
        with np.errstate(over="ignore", invalid="ignore"):
            narrow = array.astype(np.dtype(dtype).newbyteorder("<"))
        if np.array_equal(narrow, array, equal_nan=True):
            break
    text = base64.b64encode(narrow.tobytes()).decode()
    return {"dtype": dtype, "shape": list(array.shape), "base64": text}


def unpack_integers(data: Field, shape: tuple[int | None, ...], low: int, stop: int) -> np.ndarray:
    """Integers from ``low`` up to, but without, ``stop``. None in ``shape`` is any length."""
    array = _unpack(data, shape, _INTEGERS).astype(np.int64)
    if array.size and (array.min() < low or array.max() >= stop):
        raise ValueError(f"{data.path} must hold integers from {low} to {stop - 1}")
    return array


def unpack_floats(
    data: Field, shape: tuple[int | None, ...], largest: float, missing: bool = False
) -> np.ndarray:
    """Numbers up to a magnitude, and NaN if values may be missing."""
    with np.errstate(invalid="ignore"):  # A signalling NaN.
        array = _unpack(data, shape, _INTEGERS + _FLOATS).astype(np.float64)
    if (np.abs(array) > largest).any() or (not missing and np.isnan(array).any()):
        raise ValueError(f"{data.path} must hold numbers of at most {largest:g} in size")
    return array


def pack_table(table: Table) -> dict[str, Any]:
    columns = list(map(encode_column, table.columns))
    return {"columns": columns, "cells": list(map(pack, table.arrays))}


def unpack_table(data: Field, n_rows: int, largest: float) -> Table:
    def cells_of(column: Column, field: Field) -> np.ndarray:
        if not column.is_categorical:
            return unpack_floats(field, (n_rows,), largest, missing=True)
        codes = unpack_integers(field, (n_rows,), MISSING_CODE, len(column.categories))
        return codes.astype(np.int32)

    columns = tuple(decode_columns(data["columns"]).values())
    if len(cells := list(data["cells"])) != len(columns):
        data["cells"].fail("an array for each column")
    return Table(columns, tuple(map(cells_of, columns, cells)), n_rows)


def _unpack(data: Field, shape: tuple[int | None, ...], dtypes: tuple[str, ...]) -> np.ndarray:
    dtype = np.dtype(data["dtype"].tag(*dtypes)).newbyteorder("<")
    sides = [side.integer() for side in data["shape"]]
    if len(sides) != len(shape) or any(
        wanted not in (None, side) for wanted, side in zip(shape, sides, strict=True)
    ):
        data["shape"].fail(str(["any" if side is None else side for side in shape]))
    text = data["base64"].text()
    try:
        raw = base64.b64decode(text, validate=True)
    except ValueError:
        data["base64"].fail("base64 text")
    if len(raw) != math.prod(sides) * dtype.itemsize:
        raise ValueError(f"{data.path} holds {len(raw):,} bytes, which does not fit its shape")
    return np.frombuffer(raw, dtype).reshape(sides)
