"""Dates in a format of Java's SimpleDateFormat, as ARFF declares them."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import cache

from skswarm.core.data.dates import full_year, parse_date
from skswarm.core.data.table import from_seconds

_PIECE = re.compile(r"'([^']*)'|([a-zA-Z])\2*|.")
_NUMBERS = "yMdHkKhmsS"
_ZONE = r"[a-z]*(?:[+-][\d:]+)?"
_WORDS = {
    "M": r"[^\W\d]+\.?",
    "E": r"[^\W\d]+\.?",
    "a": "[ap]m",
    "z": _ZONE,
    "Z": _ZONE,
    "X": _ZONE,
}
_YEARS_AHEAD = 20  # Java puts a two-digit year at most so far ahead.


def date_reader(java: str, latest_year: int | None) -> Callable[[str], datetime]:
    pieces = list(_PIECE.finditer(java))
    letters = [piece[2] for piece in pieces if piece[2]]
    following = [*pieces[1:], None]
    pattern = re.compile("".join(map(_pattern, pieces, following)), re.I)
    has_short_year = any(piece[0] in ("y", "yy") for piece in pieces)
    latest = latest_year or date.today().year + _YEARS_AHEAD

    @cache
    def read(text: str) -> datetime:
        match = pattern.match(text.strip())  # Java ignores what follows.
        fields = dict(zip(letters, match.groups(), strict=True)) if match else {}
        if has_short_year and len(fields.get("y", "")) == 2:
            fields["y"] = str(full_year(int(fields["y"]), latest))
        if not match or (seconds := parse_date(_spelled_out(fields), "dmy")) is None:
            raise ValueError(f"{text[:40]!r} is no date of the form {java!r}")
        return from_seconds(seconds) + timedelta(milliseconds=int(fields.get("S", 0)))

    return read


def _is_number(piece: re.Match[str] | None) -> bool:
    return piece is not None and (piece[2] or "'") in _NUMBERS and not piece[0].startswith("MMM")


def _pattern(piece: re.Match[str], following: re.Match[str] | None) -> str:
    if not piece[2]:
        return re.escape(piece[0] if piece[1] is None else piece[1] or "'")
    if _is_number(piece):  # The count of letters matters only where numbers touch.
        return rf"(\d{{{len(piece[0])}}})" if _is_number(following) else r" *(\d{1,9})"
    if piece[2] not in _WORDS:
        raise ValueError(f"the letter {piece[2]} in a date's format is not supported.")
    return f"({_WORDS[piece[2]]})"


def _spelled_out(fields: dict[str, str]) -> str:
    """In a spelling that has one reading."""
    year, month, day = fields.get("y", "1970").zfill(4), fields.get("M", "1"), fields.get("d", "1")
    hour = int(fields.get("H", 0))
    if "k" in fields:
        hour = int(fields["k"]) % 24
    elif of_twelve := fields.get("h") or fields.get("K"):
        is_later = fields.get("a", "").lower() == "pm" or int(of_twelve) > 12
        hour = int(of_twelve) % 12 + 12 * is_later
    return (
        (f"{year}-{month}-{day}" if month.isdigit() else f"{day} {month} {year}")
        + f" {hour}:{fields.get('m', '0'):0>2}:{fields.get('s', '0'):0>2}"
        + "".join(fields.get(letter, "") for letter in "zZX")
    )
