"""The options that settle what a file leaves open."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from skswarm.core.data.dates import DateOrder

_HARD_TO_TYPE: dict[str | None, str] = {"tab": "\t", "\\t": "\t", "space": " "}
_RANGE = re.compile(r" *(\d{1,18})(-(\d{1,18})?)? *", re.A)


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. The fields are named after the command line's options.

    ``header_row`` counts from 1, as an editor or a spreadsheet does; 0 means that there is none.
    ``skip_rows`` counts in the same way, as in ``"2,40-45,90-"``. ``all_rows`` keeps every other
    row below the header: empty ones, units, totals and remarks. ``latest_year`` is the last year
    that two digits stand for. ``labels``, from ``--target`` and ``--label``, are read even if the
    file marks them as no data.
    """

    categorical: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None
    header_row: int | None = None
    skip_rows: str | None = None
    ragged: Literal["pad", "skip"] | None = None
    duplicates: Literal["number", "first"] | None = None
    date: tuple[str, ...] = ()
    all_rows: bool = False
    latest_year: int | None = None
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "delimiter", _HARD_TO_TYPE.get(self.delimiter, self.delimiter))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ValueError(
                f"--delimiter takes one character, 'tab' or 'space', not {self.delimiter!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise ValueError(f"--date-order takes dmy or mdy, not {self.date_order!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise ValueError("--header-row counts from 1, and 0 means that there is no header.")
        if self.latest_year is not None and not 1100 <= self.latest_year <= 9999:
            raise ValueError("--latest-year takes a year of four digits, such as 2025.")
        if self.ragged not in (None, "pad", "skip"):
            raise ValueError(f"--ragged takes pad or skip, not {self.ragged!r}.")
        if self.duplicates not in (None, "number", "first"):
            raise ValueError(f"--duplicates takes number or first, not {self.duplicates!r}.")
        if self.skip_rows is not None:
            _ranges(self.skip_rows)

    def skips(self, row: int) -> bool:
        """Whether ``skip_rows`` names a line of text or a row of a sheet."""
        return bool(self.skip_rows) and any(a <= row <= b for a, b in _ranges(self.skip_rows))

    def for_another_file(self) -> "ReadOptions":
        """Without what names this file's rows, or its columns, whose kinds are known by now."""
        return replace(self, categorical=(), ignore=(), date=(), skip_rows=None)


@cache
def _ranges(text: str) -> list[tuple[int, float]]:
    ranges = []
    for match in map(_RANGE.fullmatch, str(text).split(",")):
        if match is None or int(match[1]) > int(match[3] or match[1]):
            raise ValueError(f"--skip-rows takes rows such as 2 or 2,40-45,90- but got {text!r}.")
        if int(match[1]) == 0:
            raise ValueError("--skip-rows takes rows from 1 on. To keep every row, use --all-rows.")
        ranges.append((int(match[1]), int(match[3] or match[1]) if match[2] != "-" else math.inf))
    return ranges
