"""One column of an array or a frame, read by the types of its cells."""

from datetime import date, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skswarm.core.data.appending import concatenated
from skswarm.core.data.table import (
    MISSING_CODE,
    Category,
    Column,
    TypedCells,
    categorical,
    plain_number,
    to_seconds,
)


def is_missing(value: Any) -> bool:
    """Whether one cell is None, NaN, NaT, pandas' NA or empty text."""
    try:
        return value is None or bool(value != value) or (isinstance(value, str) and not value)
    except TypeError:  # pandas' NA refuses to be true or false
        return True


def from_series(name: str, series: nw.Series[Any], as_codes: bool) -> TypedCells:
    dtype = series.dtype
    if dtype == nw.Datetime and dtype.time_zone:  # type: ignore[attr-defined]
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if dtype.is_numeric() and not as_codes:
        return Column(name, "numeric"), _doubles(series)
    native = series.to_native()
    if dtype == nw.Categorical and (chunks := _arrow_chunks(native)):
        return _from_dictionaries(name, chunks)
    if nw.dependencies.is_pandas_like_series(native):
        if dtype in (nw.Categorical, nw.Enum) and hasattr(native, "cat"):
            levels = [_category(value) for value in native.cat.categories.tolist()]
            return categorical(
                name, levels, native.cat.codes.to_numpy(), ordered=native.cat.ordered
            )
        if dtype in (nw.String, nw.Boolean, nw.Object):
            # pandas hashes text several times faster than a Python loop does.
            codes, values = native.factorize()
            return _from_distinct(name, values.tolist(), codes, as_codes)
    elif dtype == nw.Enum:
        levels = series.cat.get_categories().to_list()
        return categorical(name, levels, _codes(series.to_list(), levels), ordered=True)
    if dtype in (nw.Datetime, nw.Duration):
        return from_array(name, series.to_numpy(), as_codes)
    return _from_objects(name, series.to_list(), as_codes)


def _doubles(series: nw.Series[Any]) -> np.ndarray:
    if series.dtype == nw.Decimal:  # Arrow's and Polars' own casts can miss the nearest double.
        series = series.cast(nw.String)
    elif series.dtype.is_integer() and (chunks := _arrow_chunks(series.to_native())):
        # By default, Arrow refuses to round.
        rounded = [chunk.cast("float64", safe=False) for chunk in chunks]
        return np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in rounded])
    return series.cast(nw.Float64).to_numpy()


def _arrow_chunks(native: Any) -> list[Any]:
    """The Arrow arrays of a column of an Arrow table, or of one that pandas keeps in Arrow."""
    if hasattr(getattr(native, "dtype", None), "pyarrow_dtype"):
        native = native.array.__arrow_array__()
    return native.chunks if nw.dependencies.is_pyarrow_chunked_array(native) else []


def _from_dictionaries(name: str, chunks: list[Any]) -> TypedCells:
    """Each chunk of Arrow's categories has its own list of them."""
    parts = []
    for chunk in chunks:
        levels = ["" if is_missing(v) else _category(v) for v in chunk.dictionary.to_pylist()]
        codes = chunk.indices.cast("int64").fill_null(MISSING_CODE).to_numpy()
        parts.append(categorical(name, levels, codes, ordered=chunk.type.ordered))
    return concatenated(parts)


def from_array(name: str, array: np.ndarray, as_codes: bool) -> TypedCells:
    kind = array.dtype.kind
    if kind == "f" or (kind in "iu" and not as_codes):
        return Column(name, "numeric"), array.astype(np.float64, copy=False)
    if kind == "M":
        since_1970 = array.astype("datetime64[us]") - np.datetime64(0, "us")
        return Column(name, "date"), since_1970 / np.timedelta64(1, "s")
    if kind == "m":
        return Column(name, "numeric"), array / np.timedelta64(1, "s")
    return _from_objects(name, array.tolist(), as_codes)


def _from_objects(name: str, cells: list[Any], as_codes: bool) -> TypedCells:
    try:
        values = list(dict.fromkeys(cells))
    except TypeError as error:
        raise TypeError(
            f"In column {name!r}, each argument must be a string, a date or a number: {error}."
        ) from None
    return _from_distinct(name, values, _codes(cells, values), as_codes)


def _codes(cells: list[Any], values: list[Any]) -> np.ndarray:
    index = {value: code for code, value in enumerate(values)}
    return np.array([index.get(cell, MISSING_CODE) for cell in cells], np.intp)


def _from_distinct(name: str, values: list[Any], codes: np.ndarray, as_codes: bool) -> TypedCells:
    """Take a column's kind from the types of its distinct values."""
    values = [None if is_missing(value) else _duration_as_seconds(value) for value in values]
    types = {type(value) for value in values if value is not None}
    if not as_codes and all(issubclass(t, Real | Decimal) and t is not bool for t in types):
        return Column(name, "numeric"), np.array([*values, None], np.float64)[codes]
    if types and all(issubclass(t, date) for t in types):
        seconds = [None if value is None else to_seconds(value) for value in values]
        return Column(name, "date"), np.array([*seconds, None], np.float64)[codes]
    return categorical(name, ["" if v is None else _category(v) for v in values], codes)


def _duration_as_seconds(value: Any) -> Any:
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    return value / timedelta(seconds=1) if isinstance(value, timedelta) else value


def _category(value: Any) -> Category:
    """A category as plain data, which a model file can hold. Exported Python does the same."""
    value = _duration_as_seconds(value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Decimal):
        value = int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, bool | int):
        return value
    if isinstance(value, float) and np.isfinite(value):
        return plain_number(value)
    return str(value)
