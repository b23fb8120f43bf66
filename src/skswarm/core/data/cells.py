"""Finding the numbers and dates in a column of text, whether a file or a frame holds it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from itertools import count
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np

from skswarm.core.data.dates import YEARS_AHEAD, months_as_dates, parse_date
from skswarm.core.data.parse_numbers import (
    CODE,
    DEPENDS_ON_STYLE,
    UNIT,
    as_typed,
    means_missing,
    parse_number,
)
from skswarm.core.data.table import Kind, to_seconds
from skswarm.core.messages import listing

Readings = dict[str, np.ndarray]
"""The distinct cells in each style that matters; NaN marks one that does not fit."""
Fault = Literal["misfit", "stray", "date order", "decimal mark", "century"]
"""A cell misfits a known kind of column, or is a stray among the cells that suggest the kind."""
_FEW_LEVELS = 10


class AmbiguousError(ValueError):
    """Cells can be read in two ways, which other files may settle."""


class Cells(NamedTuple):
    """A column as its distinct values and each row's index into them."""

    values: list[Any]
    codes: np.ndarray

    @staticmethod
    def of(cells: Iterable[Any]) -> "Cells":
        index: defaultdict[Any, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, cells), np.int32)
        return Cells(list(index), codes)


class CellParser(ABC):
    """Reads the columns of one table, which share its way of spelling numbers and dates.

    ``decimal`` and ``date_order`` are the styles that the table shows. The ``fixed`` ones are the
    user's word, and allow no other.
    """

    latest_year: int | None = None
    """The last year that two digits stand for, if the user has named it."""

    def __init__(
        self, decimal: str | None, date_order: str | None, fixed: Sequence[str | None] = ()
    ) -> None:
        self.decimal, self._date_order = decimal, date_order
        self._fixed = {style for style in fixed if style}
        self._remarks: defaultdict[str, list[str]] = defaultdict(list)

    @abstractmethod
    def _place(self, row: int) -> str:
        """Where a user finds a row, given its index."""

    @abstractmethod
    def _remedy(self, fault: Fault, name: str, row: int) -> str:
        """What a user can do about a cell that is refused."""

    @abstractmethod
    def _found(self, style: str) -> None:
        """Hear of a decimal mark or an order of dates that a column's own cells settle."""

    def notes(self) -> Iterator[str]:
        for remark, names in self._remarks.items():
            yield f"In {listing(dict.fromkeys(names), 4)}, {remark}."

    def remark_missing(self, name: str, cells: Sequence[Any]) -> None:
        texts = {cell.strip() for cell in cells if isinstance(cell, str)} - {""}
        for text in sorted(filter(means_missing, texts)):
            self._remark(name, f"{text!r} is read as missing")

    def infer(self, name: str, cells: Cells) -> tuple[Kind, np.ndarray] | None:
        """The kind that tidy cells suggest and each row's value, or None for categories."""
        present = np.array([not means_missing(cell) for cell in cells.values], bool)
        if not any(cell != "" for cell in cells.values):
            return "numeric", np.full(len(cells.codes), np.nan)
        counts = np.bincount(cells.codes, minlength=len(present))
        # An even sample spares a column of a million names from being parsed as numbers and dates.
        sample = cells.values[:: len(present) // 1000 + 1]
        kinds: list[Kind] = ["date"]
        if not any(CODE.fullmatch(v) for v in cells.values if isinstance(v, str)):
            kinds.insert(0, "numeric")
        for kind in kinds:
            parse, styles = self._styles(kind)
            spelled = months_as_dates(sample) if kind == "date" else sample
            if all(parse(cell, style) is None for cell in spelled for style in styles):
                continue
            if spelled != sample:
                cells = Cells(months_as_dates(cells.values), cells.codes)
            readings = self._readings(cells, kind)
            fits = np.any([~np.isnan(reading) for reading in readings.values()], axis=0)
            words = present & ~fits
            n_words, n_fits = counts[words].sum(), counts[fits].sum()
            # Levels such as 1, 2, 3 and "more" are categories; a word among measurements is a slip.
            measurements = fits.sum() > _FEW_LEVELS and n_fits > n_words
            stray = measurements and (words.sum() <= 3 or n_words <= n_fits / 10)
            if n_words == 0 or stray or (n_words == 1 and n_fits >= 3):
                return kind, self.parse(name, cells, kind, readings)
            if n_fits > n_words:
                word = cells.values[int(words.argmax())]
                self._remark(name, f"cells such as {word!r} make the values categories")
        return None

    def _styles(self, kind: Kind) -> tuple[Callable[[Any, str], float | None], list[str]]:
        """A kind's parser, and the styles that the options allow, with the file's own first."""
        if kind == "date":
            orders = ["mdy", "dmy"] if self._date_order == "mdy" else ["dmy", "mdy"]
            parse = partial(parse_date, latest_year=self.latest_year)
            return parse, orders[: 1 if self._date_order in self._fixed else 2]
        marks = [",", "."] if self.decimal == "," else [".", ","]
        return parse_number, marks[: 1 if self.decimal in self._fixed else 2]

    def _readings(self, cells: Cells, kind: Kind) -> Readings:
        parse, styles = self._styles(kind)
        first = np.array([parse(cell, styles[0]) for cell in cells.values], np.float64)
        readings = {styles[0]: first}
        for style in styles[1:]:
            depends = DEPENDS_ON_STYLE[kind]
            rows = [i for i, v in enumerate(cells.values) if isinstance(v, str) and depends(v)]
            readings[style] = first.copy()
            readings[style][rows] = np.array([parse(cells.values[i], style) for i in rows], float)
        return readings

    def parse(
        self, name: str, cells: Cells, kind: Kind, readings: Readings | None = None
    ) -> np.ndarray:
        """Read a column as numbers or dates, or say which cell stands in the way."""
        fault: Fault = "misfit" if readings is None else "stray"
        readings = readings or self._readings(cells, kind)
        present = np.array([not means_missing(cell) for cell in cells.values], bool)
        unread = {style: present & np.isnan(reading) for style, reading in readings.items()}
        best, *others = sorted(unread, key=lambda style: unread[style].sum())
        noun = "date" if kind == "date" else "number"
        if unread[best].any():
            problem = f"is not a {noun}"
            if others and not unread[others[0]][unread[best].argmax()]:
                problem = f"is not spelled like the column's other {noun}s"
            self._refuse(name, cells, unread[best], f"{problem}.", fault)
        if others and not unread[others[0]].any():
            self._settle(name, cells, kind, present & (readings[best] != readings[others[0]]))
        else:
            self._found(best)
            if kind == "numeric" and best == ",":
                self._remark(name, "the decimal mark is a comma")
        if kind == "numeric":
            self._check_units(name, cells)
        elif not self.latest_year:
            self._check_century(name, cells, readings[best], best)
        self.remark_missing(name, [cells.values[i] for i in np.flatnonzero(~present)])
        return readings[best][cells.codes]

    def _settle(self, name: str, cells: Cells, kind: Kind, ambiguous: np.ndarray) -> None:
        """Let the rest of the file decide cells that can be read in two ways."""
        if not ambiguous.any():
            return
        if kind == "date" and self._date_order:
            first = "day" if self._date_order == "dmy" else "month"
            self._remark(name, f"the {first} comes first, as in the file's other dates")
        elif kind == "date":
            problem = "may start with the day or the month."
            self._refuse(name, cells, ambiguous, problem, "date order")
        elif not self.decimal:
            problem = "may be a fraction or thousands."
            self._refuse(name, cells, ambiguous, problem, "decimal mark")
        elif self.decimal not in cells.values[int(ambiguous.argmax())]:
            remark = f"the decimal mark is {self.decimal!r} and the other separates thousands"
            self._remark(name, remark, "decimal mark")

    def _check_century(self, name: str, cells: Cells, seconds: np.ndarray, order: str) -> None:
        this_year = date.today().year
        ahead = seconds >= to_seconds(date(this_year + 2, 1, 1))
        for i in np.flatnonzero(ahead):  # Only two digits can be read in another century.
            ahead[i] = parse_date(cells.values[i], order, this_year) != seconds[i]
        if (far := ahead & (seconds >= to_seconds(date(this_year + YEARS_AHEAD, 1, 1)))).any():
            self._refuse(name, cells, far, "may lie decades ahead, or in the past.", "century")
        if ahead.any():
            self._remark(name, "some two-digit years are read as years to come", "century")

    def _remark(self, name: str, remark: str, fault: Fault | None = None) -> None:
        remedy = f". {self._remedy(fault, name, 0).removesuffix('.')}" if fault else ""
        self._remarks[remark + remedy].append(name)

    def _check_units(self, name: str, cells: Cells) -> None:
        texts = [cell if isinstance(cell, str) else "" for cell in cells.values]
        units = list(dict.fromkeys(UNIT.findall("".join(texts))))
        if len(units) > 1:
            other = np.array([units[1] in text for text in texts])
            self._refuse(name, cells, other, f"is not in {units[0]} as others are. Use one unit.")
        if units == ["%"]:
            self._remark(name, "percentages are read as fractions: 12% is 0.12")

    def _refuse(
        self,
        name: str,
        cells: Cells,
        faulty: np.ndarray,
        problem: str,
        fault: Fault | None = None,
    ) -> NoReturn:
        row = int(faulty[cells.codes].argmax())
        value = as_typed(cells.values[cells.codes[row]])[:80]
        remedy = f" {self._remedy(fault, name, row)}" if fault else ""
        error = AmbiguousError if fault in ("date order", "decimal mark") else ValueError
        raise error(f"Column {name!r}, {self._place(row)}: {value!r} {problem}{remedy}")
