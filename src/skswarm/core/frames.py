"""Arrays and data frames, turned into tables."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from importlib import import_module
from importlib.util import find_spec
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils import check_array

from skswarm.core.messages import suggestion
from skswarm.core.partitions.base import Dispersed
from skswarm.core.table import (
    MISSING_CODE,
    Category,
    Column,
    Table,
    categorical,
    numbers_as_categories,
    plain_number,
    to_seconds,
)

Cells = tuple[Column, np.ndarray]


def as_table(X: Any, categorical_features: Iterable[Any] | None = None) -> Table:
    """Read an array, a list of rows, or a pandas or Polars frame as a table.

    Text, categories and booleans are nominal, and an ordered categorical is ordinal.
    ``categorical_features`` holds the names or positions, or a mask, of numeric columns that are
    codes. Columns without names are called ``x0``, ``x1`` and so on, as are those labelled
    0, 1, … in that order. Any other label is named by its text.
    """
    source = Source(X)
    names = source.names
    codes = column_positions(categorical_features, names, "categorical_features")
    return source.whole({names[position] for position in codes})


class Source:
    """A table, frame or array whose columns are read, and so checked, only when asked for."""

    def __init__(self, X: Any) -> None:
        self._data = data = X if isinstance(X, Table) else _frame_or_array(X)
        # Kept, because Narwhals would list all the labels again for each column that it gives.
        self._labels: list[Any] = data.columns if isinstance(data, nw.DataFrame) else []
        if isinstance(data, Table):
            self.names = data.names
        elif self._labels != list(range(len(self._labels))):
            self.names = [str(label) for label in self._labels]
        else:
            self.names = positional_names(data.shape[1])
        self.n_rows = len(data)
        self.positions = {name: position for position, name in enumerate(self.names)}
        if len(self.positions) < len(self.names):
            name = next(n for i, n in enumerate(self.names) if self.positions[n] != i)
            raise ValueError(f"Two columns are both named {name!r}. Rename one.")

    def read(self, names: Sequence[str], codes: Collection[str] = ()) -> Table:
        """The named columns. The numbers in those among ``codes`` are categories."""
        return Table.of([self._column(name, name in codes) for name in names], self.n_rows)

    def whole(self, codes: Collection[str]) -> Table:
        """Every column of a table that may not be empty."""
        if not self.n_rows or not self.names:
            raise ValueError(
                f"The table is empty: it has no {'rows' if self.names else 'columns'}."
            )
        return self.read(self.names, codes)

    def _column(self, name: str, as_codes: bool) -> Cells:
        column, cells = self._cells(name, as_codes=False)
        if column.kind != "numeric":
            return column, cells
        _refuse_infinity(name, cells)
        if as_codes and (abs(cells) >= 2**53).any():  # a float rounds a code this long
            column, cells = self._cells(name, as_codes=True)
        if as_codes and column.kind == "numeric":
            return numbers_as_categories(name, cells)
        return column, cells

    def _cells(self, name: str, as_codes: bool) -> Cells:
        data, position = self._data, self.positions[name]
        if isinstance(data, Table):
            return data.column(name)
        if isinstance(data, np.ndarray):
            return _from_array(name, data[:, position], as_codes)
        return _from_series(name, data.get_column(self._labels[position]), as_codes)


def new_frame(columns: dict[str, Any]) -> Any:
    """A pandas frame or, without pandas, a Polars one."""
    library = next((name for name in ("pandas", "polars") if find_spec(name)), None)
    if library is None:
        raise ImportError("A frame needs pandas or Polars: install either of them.")
    return import_module(library).DataFrame(columns)


def positional_names(n_columns: int) -> list[str]:
    return [f"x{position}" for position in range(n_columns)]


def column_positions(
    selection: Iterable[Any] | None, names: Sequence[str], parameter: str
) -> Collection[int]:
    """The positions of the columns that a parameter picks by name, by position or by mask."""
    if selection is None:
        return ()
    if not isinstance(selection, Iterable | int):
        raise ValueError(f"{parameter} must list columns, but is {selection!r}.")
    items = [selection] if isinstance(selection, str | int) else list(selection)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise ValueError(f"{parameter} is a mask of {len(items)} for {len(names)} columns.")
        return set(np.flatnonzero(items).tolist())
    positions = {name: position for position, name in enumerate(names)}
    return {_position(item, positions, parameter) for item in items}


def column_position(item: Any, names: Sequence[str], parameter: str) -> int:
    return _position(item, {name: position for position, name in enumerate(names)}, parameter)


def _position(item: Any, positions: dict[str, int], parameter: str) -> int:
    if isinstance(item, int | np.integer):
        if (labelled := positions.get(str(item), item)) != item:
            if 0 <= item < len(positions):
                other = list(positions)[int(item)]
                raise ValueError(
                    f"{parameter} holds {item}, which is the label of one column and the position "
                    f"of another. Give the name as text: {str(item)!r} or {other!r}."
                )
            return int(labelled)
        if not 0 <= item < len(positions):
            raise ValueError(f"{parameter} names column {item}, but there are {len(positions)}.")
        return int(item)
    if not isinstance(item, str) or item not in positions:
        raise ValueError(
            f"{parameter} names the unknown column {item!r}. {suggestion(item, positions)}"
        )
    return positions[item]


def is_missing(value: Any) -> bool:
    """Whether one cell is None, NaN, NaT, pandas' NA or empty text."""
    try:
        return value is None or bool(value != value) or (isinstance(value, str) and not value)
    except TypeError:  # pandas' NA refuses to be true or false
        return True


def _frame_or_array(X: Any) -> nw.DataFrame[Any] | np.ndarray:
    if nw.dependencies.is_polars_lazyframe(X):
        raise ValueError("X is a Polars LazyFrame, which holds no rows yet. Pass X.collect().")
    if nw.dependencies.is_dask_dataframe(X) or isinstance(X, Dispersed):
        raise ValueError(
            "Only SwarmRuleClassifier, SwarmRuleRegressor, ESOM, ACOB and ACOE fit on rows that "
            "are in partitions, and this needs them in memory. Pass X.compute(), or a sample."
        )
    if nw.dependencies.is_into_dataframe(X):
        return nw.from_native(X, eager_only=True)
    if isinstance(X, list | tuple):
        # NumPy would turn the numbers of mixed rows into text.
        rows = np.asarray(X)
        X = np.array(X, dtype=object) if rows.dtype.kind in "US" else rows
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


def _from_series(name: str, series: nw.Series[Any], as_codes: bool) -> Cells:
    dtype = series.dtype
    if dtype == nw.Datetime and dtype.time_zone:  # type: ignore[attr-defined]
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if dtype.is_numeric() and not as_codes:
        return Column(name, "numeric"), series.cast(nw.Float64).to_numpy()
    if nw.dependencies.is_pandas_like_series(native := series.to_native()):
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
        return _from_array(name, series.to_numpy(), as_codes)
    return _from_objects(name, series.to_list(), as_codes)


def _from_array(name: str, array: np.ndarray, as_codes: bool) -> Cells:
    kind = array.dtype.kind
    if kind == "f" or (kind in "iu" and not as_codes):
        return Column(name, "numeric"), array.astype(np.float64, copy=False)
    if kind == "M":
        since_1970 = array.astype("datetime64[us]") - np.datetime64(0, "us")
        return Column(name, "date"), since_1970 / np.timedelta64(1, "s")
    if kind == "m":
        return Column(name, "numeric"), array / np.timedelta64(1, "s")
    return _from_objects(name, array.tolist(), as_codes)


def _from_objects(name: str, cells: list[Any], as_codes: bool) -> Cells:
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


def _from_distinct(name: str, values: list[Any], codes: np.ndarray, as_codes: bool) -> Cells:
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


def _refuse_infinity(name: str, numbers: np.ndarray) -> None:
    infinite = np.isinf(numbers)
    if infinite.any():
        raise ValueError(
            f"Column {name!r} holds an infinite value, first in data row {infinite.argmax() + 1}. "
            "Replace it with a number, or make it missing."
        )
