"""Dates in a format of Java's SimpleDateFormat, as ARFF declares them."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import cache

from skswarm.core.data.dates import YEARS_AHEAD, full_year, parse_date
from skswarm.core.data.table import from_seconds

_PIECE = re.compile(r"'([^']*)'|([a-zA-Z])\2*|.")
_NUMBER = re.compile(r"(?!MMM)[yMdHkKhmsS]")
_WORDS = {"a": "[ap]m"} | dict.fromkeys("ME", r"[^\W\d]+\.?")
_WORDS |= dict.fromkeys("zZX", r"[a-z]*(?:[+-][\d:]+)?")


def date_reader(java: str, latest_year: int | None) -> Callable[[str], datetime]:
    """It finds a date's fields, and spells them out for the parser of every other format."""
    pieces = list(_PIECE.finditer(java))
    letters = [piece[2] for piece in pieces if piece[2]]
    pattern = re.compile("".join(map(_pattern, pieces)), re.I)

    @cache
    def read(text: str) -> datetime:
        match = pattern.match(text.strip())  # Java ignores what follows.
        field = dict(zip(letters, match.groups() if match else (), strict=False)).get
        year, month, day = field("y", "1970"), field("M", "1"), field("d", "1")
        if len(year) == 2 and "yyy" not in java:
            year = str(full_year(int(year), latest_year or date.today().year + YEARS_AHEAD))
        hour = field("H") or field("h") or field("K") or int(field("k", 0)) % 24
        spelled_out = (
            (f"{year:0>4}-{month}-{day}" if month.isdigit() else f"{day} {month} {year:0>4}")
            + f" {hour}:{field('m', 0):0>2}:{field('s', 0):0>2}"
            + field("a", "am" if field("h") == "12" else "")
            + "".join(field(letter, "") for letter in "zZX")
        )
        if not match or (seconds := parse_date(spelled_out, "dmy")) is None:
            raise ValueError(f"{text[:40]!r} is no date of the form {java!r}")
        return from_seconds(seconds) + timedelta(milliseconds=int(field("S", 0)))

    return read


def _pattern(piece: re.Match[str]) -> str:
    if not piece[2]:
        return re.escape(piece[0] if piece[1] is None else piece[1] or "'")
    if _NUMBER.match(piece[0]):  # The count of letters matters only where numbers touch.
        touches = _NUMBER.match(piece.string, piece.end())
        return rf"(\d{{{len(piece[0])}}})" if touches else r" *(\d{1,9})"
    if piece[2] not in _WORDS:
        raise ValueError(f"the letter {piece[2]} in a date's format is not supported.")
    return f"({_WORDS[piece[2]]})"
