"""A table as the learners see it: named columns, each of one of four kinds."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, Literal

import numpy as np

from skswarm.core.messages import suggestion

Kind = Literal["numeric", "date", "nominal", "ordinal"]
Category = str | int | float | bool

MISSING_CODE = -1
MAX_EXACT = 2**53  # A double holds every integer up to here.
SECONDS_PER_DAY = 86_400
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Column:
    """A column's name and kind. The categories of an ordinal column ascend.

    ``missing_codes`` are the values that stand for an empty cell, in training and ever after.
    ``n_unlisted`` counts the training categories that a model file left out, and
    ``unlisted_checksums`` has a byte for each if they are few.
    ``latest_year`` is the last year that two digits stand for in a column of dates.
    """

    name: str
    kind: Kind
    categories: tuple[Category, ...] = ()
    missing_codes: tuple[Category, ...] = ()
    n_unlisted: int = 0
    latest_year: int | None = None
    unlisted_checksums: tuple[int, ...] = ()

    def __hash__(self) -> int:
        return hash((self.name, self.kind))  # the categories may be many

    @property
    def is_categorical(self) -> bool:
        return self.kind in ("nominal", "ordinal")


TypedCells = tuple[Column, np.ndarray]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns and their cells, one array for each column. Every estimator accepts one.

    Numbers are float64, as are durations in seconds and dates in seconds since 1970 in UTC;
    NaN is missing.
    Categories are int32 indices into ``Column.categories``; -1 is missing.
    The arrays may be views of the caller's data, so nothing writes to them.
    """

    columns: tuple[Column, ...]
    arrays: tuple[np.ndarray, ...]
    n_rows: int

    def __len__(self) -> int:
        return self.n_rows

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def position(self, name: str) -> int:
        if name not in self._positions:
            raise ValueError(f"There is no column {name!r}. {suggestion(name, self.names)}")
        return self._positions[name]

    def column(self, name: str) -> TypedCells:
        position = self.position(name)
        return self.columns[position], self.arrays[position]

    def select(self, names: Iterable[str]) -> "Table":
        return Table.of([self.column(name) for name in names], self.n_rows)

    def take(self, rows: np.ndarray | slice) -> "Table":
        """The rows that a slice, a mask or an array of indices picks."""
        n_rows = len(np.broadcast_to(False, self.n_rows)[rows])
        return Table(self.columns, tuple(array[rows] for array in self.arrays), n_rows)

    def missing(self, name: str) -> np.ndarray:
        column, array = self.column(name)
        return array == MISSING_CODE if column.is_categorical else np.isnan(array)

    @staticmethod
    def of(pairs: Sequence[TypedCells], n_rows: int) -> "Table":
        return Table(tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs), n_rows)


def blank_cells(column: Column, n_rows: int) -> np.ndarray:
    """The cells of a column in which every value is missing."""
    return np.full(n_rows, np.int32(MISSING_CODE) if column.is_categorical else np.nan)


def categorical(
    name: str, values: Sequence[Any], codes: np.ndarray, *, ordered: bool = False
) -> TypedCells:
    """A categorical column whose cells are ``values[codes]``, with -1 for a missing cell.

    Empty text is missing too. Nominal categories are sorted, so that a model does not depend on
    the order of the rows.
    """
    distinct = [value for value in dict.fromkeys(values) if value != ""]
    index = {value: code for code, value in enumerate(distinct if ordered else in_order(distinct))}
    recode = np.array([*(index.get(v, MISSING_CODE) for v in values), MISSING_CODE], np.int32)
    return Column(name, "ordinal" if ordered else "nominal", tuple(index)), recode[codes]


def in_order(categories: Iterable[Category]) -> tuple[Category, ...]:
    """Numbers, and then text."""
    return tuple(sorted(categories, key=lambda value: (isinstance(value, str), value)))


def numbers_as_categories(
    name: str, numbers: np.ndarray, missing_codes: tuple[Category, ...] = ()
) -> TypedCells:
    """Read numbers as nominal codes. Whole numbers become integers."""
    present = ~np.isnan(numbers)
    distinct, inverse = np.unique(numbers[present], return_inverse=True)
    codes = np.full(len(numbers), MISSING_CODE)
    codes[present] = inverse
    column, cells = categorical(name, [plain_number(value) for value in distinct.tolist()], codes)
    return replace(column, missing_codes=missing_codes), cells


def checksum(category: Category) -> int:
    """One byte, which tells most other values from this one and is too little to name it."""
    return zlib.crc32(str(category).strip().casefold().encode(errors="replace")) & 0xFF


def plain_number(value: float) -> int | float:
    """The same number, as an integer where that prints it shorter."""
    return int(value) if value % 1 == 0 and abs(value) <= MAX_EXACT else value


def float32_twins(categories: Sequence[Category]) -> dict[Category, Category]:
    """The code that each other spelling stands for: as a float32, 0.1 is 0.10000000149…

    A spelling that is a category itself, or that several share, stands for none.
    """
    owners: dict[Category, list[Category]] = {}
    for code in categories:
        if isinstance(code, float) and abs(code) < 2**23:  # no larger float32 has a fraction
            narrow = np.float32(code)
            twin = float(str(narrow)) if float(narrow) == code else float(narrow)
            if twin % 1:
                owners.setdefault(twin, []).append(code)
    taken = set(categories) if owners else ()
    return {t: codes[0] for t, codes in owners.items() if len(codes) == 1 and t not in taken}


def to_seconds(moment: date) -> float:
    """A date or time as a table holds it. A time without a zone is taken as it stands."""
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    offset = moment.utcoffset() or timedelta()
    return (moment.replace(tzinfo=None) - _EPOCH - offset).total_seconds()


def from_seconds(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


def format_date(moment: datetime) -> str:
    """ISO 8601, without the time when that is midnight."""
    return moment.isoformat(sep=" ").removesuffix(" 00:00:00")
