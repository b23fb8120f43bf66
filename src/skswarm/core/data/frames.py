"""Arrays and data frames, turned into tables."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from itertools import islice
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skswarm.core.data.frame_text import MisfitError, Reading, TextCounts, TextParser, may_be_values
from skswarm.core.data.missing_codes import blanked
from skswarm.core.data.series import from_array, from_series
from skswarm.core.data.table import (
    MAX_EXACT,
    MISSING_CODE,
    Category,
    Column,
    Kind,
    Table,
    TypedCells,
    numbers_as_categories,
)
from skswarm.core.messages import suggestion

_FIRST_ROWS = 200
_TEXT_TYPES = nw.String, nw.Object


def as_table(X: Any, categorical_features: Iterable[Any] | None = None) -> Table:
    """Read an array, a list of rows, or a pandas or Polars frame as a table.

    Text that spells numbers or dates is read as it is in a file. Other text, categories, booleans
    and integers beyond 2⁵³ are nominal, and an ordered categorical is ordinal.
    ``categorical_features`` holds the names or positions, or a mask, of further columns that are
    nominal. Columns without names are called ``x0``, ``x1`` and so on, as are those labelled
    0, 1, … in that order. Any other label is named by its text.
    """
    source = Source(X)
    return source.whole(coded_names(categorical_features, source.names))


def coded_names(categorical_features: Iterable[Any] | None, names: Sequence[str]) -> set[str]:
    positions = column_positions(categorical_features, names, "categorical_features")
    return {names[position] for position in positions}


class Source:
    """A table, frame or array whose columns are read, and so checked, only when asked for.

    ``reading`` is that of the whole frame, if this is a partition.
    """

    def __init__(self, X: Any, reading: Reading | None = None) -> None:
        self._agreed = reading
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
        """The named columns, as their cells suggest. Those among ``codes`` are categories."""
        kinds: dict[str, Kind] = {
            **(self._agreed.kinds if self._agreed else {}),
            **dict.fromkeys(codes, "nominal"),
        }
        like = [Column(name, kinds[name]) if name in kinds else None for name in names]
        return Table.of(list(map(self._column, names, like)), self.n_rows)

    def read_as(self, trained: Sequence[Column], names: Sequence[str] | None = None) -> Table:
        """A model's columns, by the kinds and missing codes that it knows.

        They may have other ``names`` here. A column whose cells do not fit is returned as it is,
        since a model may have no use for it.
        """
        own = zip(names or [column.name for column in trained], trained, strict=True)
        return Table.of([self._as_trained(*pair) for pair in own], self.n_rows)

    def whole(self, codes: Collection[str]) -> Table:
        """Every column of a table that may not be empty."""
        self.refuse_empty()
        return self.read(self.names, codes)

    def refuse_empty(self) -> None:
        if not self.n_rows or not self.names:
            raise ValueError(
                f"The table is empty: it has no {'rows' if self.names else 'columns'}."
            )

    def may_hold_text(self, name: str) -> bool:
        """Whether a column's type leaves its kind to its cells."""
        if isinstance(self._data, Table):
            return False
        if isinstance(self._data, np.ndarray):
            return self._data.dtype.kind in "OUT"
        return self._data.get_column(self._labels[self.positions[name]]).dtype in _TEXT_TYPES

    def holds_text(self, name: str) -> bool:
        """Periods, times and the like are categories by their text, but are not text."""
        return self.may_hold_text(name) and any(isinstance(c, str) for c in self._objects(name))

    def text_counts(self, names: Iterable[str]) -> TextCounts:
        columns = {}
        for name in filter(self.positions.__contains__, names):
            column, cells = self._cells(name, None, as_codes=False)
            if column.is_categorical and self.holds_text(name):
                counts = np.bincount(cells[cells >= 0], minlength=len(column.categories))
                columns[name] = Counter(dict(zip(column.categories, counts.tolist(), strict=True)))
        return TextCounts(columns)

    def _column(self, name: str, like: Column | None) -> TypedCells:
        as_codes = like is not None and like.is_categorical
        column, cells = self._cells(name, like, as_codes=False)
        if column.kind == "numeric" and (as_codes or not (like or isinstance(self._data, Table))):
            column, cells = self._unrounded(column, cells, like)
        elif column.is_categorical and not as_codes and self._is_text(column, like):
            parser = TextParser(self._reading)
            column, cells = parser.column(column, cells, like)
            for note in parser.notes():
                warnings.warn(note, stacklevel=2)
        if column.kind != "numeric":
            return column, cells
        _refuse_infinity(name, cells)
        if as_codes:
            return numbers_as_categories(name, cells, missing_codes=column.missing_codes)
        return column, cells

    def _unrounded(self, column: Column, numbers: np.ndarray, like: Column | None) -> TypedCells:
        """Codes, and integers, stay exact where a double would round them."""
        are_floats = isinstance(self._data, np.ndarray) and self._data.dtype.kind == "f"
        if are_floats or not (abs(numbers) >= MAX_EXACT).any() or np.isinf(numbers).any():
            return column, numbers
        exact, cells = self._cells(column.name, like, as_codes=True)
        if like:
            return exact, cells
        integers = [value for value in exact.categories if isinstance(value, int)]
        if len(integers) < len(exact.categories) or max(map(abs, integers), default=0) <= MAX_EXACT:
            return column, numbers
        warnings.warn(
            f"Column {column.name!r} has integers beyond 2**53, which are read as categories to "
            "keep them exact. If they are amounts or times, convert them to floats or dates.",
            stacklevel=2,
        )
        return exact, cells

    def _is_text(self, column: Column, like: Column | None = None) -> bool:
        """Whether categories may spell numbers or dates. Declared ones do only for a model."""
        if isinstance(self._data, Table) or any(isinstance(c, bool) for c in column.categories):
            return False
        return bool(like) or (may_be_values(column.categories) and self.holds_text(column.name))

    def _objects(self, name: str) -> Iterable[Any]:
        if isinstance(self._data, nw.DataFrame):
            return self._data.get_column(self._labels[self.positions[name]])
        return self._data[:, self.positions[name]]  # type: ignore[index]

    def _as_trained(self, name: str, trained: Column) -> TypedCells:
        try:
            found, cells = self._column(name, trained)
        except MisfitError:
            return self._cells(name, trained, as_codes=False)
        if trained.kind == "nominal" and not (trained.categories or trained.n_unlisted):
            # Rule text that only asks whether a cell is missing leaves the kind open.
            with suppress(ValueError):
                if self._is_text(found):
                    blank = np.isnan(TextParser(self._reading).column(found, cells, None)[1])
                    return found, np.where(blank, np.int32(MISSING_CODE), cells)
        elif trained.is_categorical and any(map(_is_bytes, found.categories[:1])):
            known = set(trained.categories)  # From Parquet, bytes are their plain text.
            if known.isdisjoint(found.categories) and all(map(_is_bytes, found.categories)):
                found = replace(found, categories=tuple(str(c)[2:-1] for c in found.categories))
        elif _are_numbers(trained.categories) and found.is_categorical and self._is_text(found):
            # Training read such text as numbers, of which a network made its states.
            with suppress(MisfitError):
                numbers = self._column(name, replace(trained, kind="numeric", categories=()))[1]
                return numbers_as_categories(name, numbers, trained.missing_codes)
        return found, cells

    @cached_property
    def _reading(self) -> Reading:
        texts = (name for name in self.names if self.may_hold_text(name))
        first_rows = ([*islice(self._objects(name), _FIRST_ROWS)] for name in texts)
        return self._agreed or Reading.shown_by(first_rows)

    def _cells(self, name: str, like: Column | None, as_codes: bool) -> TypedCells:
        data, position = self._data, self.positions[name]
        if isinstance(data, Table):
            pair = data.column(name)
        elif isinstance(data, np.ndarray):
            pair = from_array(name, data[:, position], as_codes)
        else:
            pair = from_series(name, data.get_column(self._labels[position]), as_codes)
        return blanked(*pair, like.missing_codes if like else ())


def new_frame(columns: dict[str, Any]) -> Any:
    """A pandas frame or, without pandas, a Polars one."""
    library = next((name for name in ("pandas", "polars") if find_spec(name)), None)
    if library is None:
        raise ImportError("A frame needs pandas or Polars: install either of them.")
    return import_module(library).DataFrame(columns)


def as_frame_or_array(table: Table, named: bool) -> Any:
    """A table as another library's estimator takes it: a frame if ``named``, and else an array."""

    def cells(column: Column, array: np.ndarray) -> np.ndarray:
        if column.kind == "date":
            return (1e6 * array).astype("timedelta64[us]") + np.datetime64(0, "us")
        if not column.is_categorical:
            return array
        is_text = any(isinstance(value, str) for value in column.categories)
        blank = [np.nan] * int((array == MISSING_CODE).any())
        return np.array([*column.categories, *blank], object if is_text else None)[array]

    arrays = list(map(cells, table.columns, table.arrays))
    if not named:
        return np.column_stack(arrays)
    frame = nw.from_native(new_frame(dict(zip(table.names, arrays, strict=True))))
    if not frame.implementation.is_pandas():
        return frame.to_native()
    # Boosting libraries know categories by their type.
    text = [name for name, array in zip(table.names, arrays, strict=True) if array.dtype == object]
    return frame.to_native().astype(dict.fromkeys(text, "category"))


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


def _frame_or_array(X: Any) -> nw.DataFrame[Any] | np.ndarray:
    if nw.dependencies.is_polars_lazyframe(X):
        raise ValueError("X is a Polars LazyFrame, which holds no rows yet. Pass X.collect().")
    if nw.dependencies.is_dask_dataframe(X) or callable(getattr(type(X), "partitions", None)):
        raise ValueError(
            "Only SwarmRuleClassifier, SwarmRuleRegressor, ESOM, ACOB and ACOE fit on rows that "
            "are in partitions, and this needs them in memory. Pass X.compute(), or a sample."
        )
    if nw.dependencies.is_into_dataframe(X):
        return nw.from_native(X, eager_only=True)
    from sklearn.utils import check_array  # A table or a frame is read without scikit-learn.

    if isinstance(X, list | tuple):
        # NumPy would turn the numbers of mixed rows into text.
        rows = np.asarray(X)
        X = np.array(X, dtype=object) if rows.dtype.kind in "US" else rows
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


def _are_numbers(categories: Sequence[Category]) -> bool:
    return bool(categories) and all(
        not isinstance(each, str | bool) and abs(each) < MAX_EXACT for each in categories
    )


def _is_bytes(category: Category) -> bool:
    return isinstance(category, str) and category.startswith("b'") and category.endswith("'")


def _refuse_infinity(name: str, numbers: np.ndarray) -> None:
    infinite = np.isinf(numbers)
    if infinite.any():
        raise ValueError(
            f"Column {name!r} holds an infinite value, first in data row {infinite.argmax() + 1}. "
            "Replace it with a number, or make it missing."
        )
