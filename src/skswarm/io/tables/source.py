"""What the reader of each format provides: names and cells, not yet typed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skswarm.core.data.cells import AmbiguousError, Cells
from skswarm.core.data.table import Category, Column, Kind
from skswarm.core.partitions import LayoutError

Note = Callable[[str], None]
MAX_COLUMNS = 20_000


class RowsLeftOut(str):
    """A note after which the table no longer has a row for each of the file's."""


class EmptyTableError(ValueError):
    """Among several files, one without rows does no harm."""


class Span(NamedTuple):
    """Some of a file: rows of Parquet, or bytes of delimited text."""

    start: int
    stop: int
    head: int = 0  # bytes at the file's start that hold the header and the first rows
    lines_above: int = 0
    is_last: bool = False


@dataclass(frozen=True)
class Styles:
    """The decimal mark and order of dates for a file that shows none; and those that it shows."""

    decimal: str | None = None
    date_order: str | None = None
    shown: set[str] = field(default_factory=set)

    @staticmethod
    def agreed(shown: Collection[str]) -> "Styles":
        found = ([s for s in pair if s in shown] for pair in (".,", ("dmy", "mdy")))
        decimal, date_order = (each[0] if len(each) == 1 else None for each in found)
        return Styles(decimal, date_order)


class Source(ABC):
    """A table in an open file."""

    names: list[str]
    """The header, with empty text for a column that has no name."""
    kinds: Sequence[Kind | None]
    """The kinds that the file declares."""
    sample: Sequence[Sequence[Any]] = ()
    """The first rows, if they show how the file spells numbers and dates."""
    second_row: tuple[int, Sequence[Any]] | None = None
    """The number and the cells of the row below a header that --header-row could move."""
    unused: Collection[int] = ()
    """The columns that the file marks as no data. They are read only if asked for by name."""
    ordered: Collection[int] = ()
    """The columns whose categories have an order, whether or not it can be read."""
    levels: Mapping[int, Sequence[Category]] = {}
    """The ascending categories of those whose order can be read."""
    decimal: str | None = None
    """The decimal mark that the format implies."""
    constants: Mapping[str, str] = {}
    """Further columns of one value each, which the names of the file's folders give."""

    @abstractmethod
    def cells(self, positions: Sequence[int]) -> Iterator[Cells]:
        """The given columns, in order."""

    def arrays(
        self, positions: Sequence[int], decimal: str | None, missing: Sequence[str]
    ) -> dict[int, np.ndarray]:
        """Those of the given columns that the format can turn into numbers or dates in bulk."""
        return {}

    def timestamps(self, positions: Sequence[int]) -> dict[int, np.ndarray]:
        """Those of the given columns, of no declared kind, that can be read as times in bulk."""
        return {}

    def expect(self, trained: Mapping[int, Column]) -> None:  # noqa: B027 (most have no use for it)
        """Hear how a model knows some columns, which may change their ``kinds``."""

    def n_rows(self) -> int:
        return len(next(self.cells([0])).codes)

    def line(self, row: int) -> int | None:
        """A row's number for --skip-rows, if the format takes that."""
        return None

    def place(self, row: int) -> str:
        """Where a user finds a row, given its index."""
        return f"data row {row + 1}"


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Start the message of any refusal with the file's name."""
    try:
        yield
    except ValueError as error:
        if str(error).startswith(str(path)):
            raise
        is_handled = isinstance(error, AmbiguousError | EmptyTableError | LayoutError)
        raise (type(error) if is_handled else ValueError)(f"{path}: {error}") from error


def no_note(line: str) -> None:
    """For a reading whose choices nobody needs to hear of."""


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")
