"""How people spell a number or a missing value in one cell."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date
from itertools import chain
from typing import Any

from skswarm.core.data.dates import parse_date
from skswarm.core.data.table import format_date, from_seconds, plain_number, to_seconds

MISSING = frozenset(
    {"", "?", ".", "..", "-", "--", "–", "—", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null"}
    | {"none", "nil", "missing", "\\n", "#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!"}
    | {"#name?", "#spill!", "#calc!", "0000-00-00", "0000-00-00 00:00:00"}
    # A spreadsheet's errors in German, French, Spanish, Italian and Dutch.
    | {"#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#nombre!", "#n/d", "#¡div/0!"}
    | {"#¡valor!", "#valore!", "#n/b", "#waarde!", "#deel/0!"}
)
_CURRENCY = r"R\$|[$€£¥₹]|EUR|USD|GBP|CHF|kr|zł|Kč"
UNIT = re.compile(f"{_CURRENCY}|%")
# Leading zeros, or more digits than a float holds.
CODE = re.compile(r"0\d+|\d{16,}")

_LONGEST_VALUE = 100
_PLAIN = {
    mark: re.compile(
        rf"[+-]?(\d+(\{mark}\d*)?|\{mark}\d+)(e[+-]?\d+)?|[+-]?inf(inity)?", re.I | re.A
    )
    for mark in ".,"
}
# Groups of three digits or, in India, of two before the last.
_GROUPED = {
    mark: re.compile(
        rf"[+-]?[1-9]\d{{0,2}}([{other} '\u2019])"
        rf"(?:(?:\d{{3}}\1)*|(?:\d\d,)+)\d{{3}}(?:\{mark}\d*)?"
    )
    for mark, other in (".,", ",.")
}
# A currency's letters need a space, as EUR1 is more likely a code.
_WITH_UNIT = re.compile(rf"([+-]?)(?:{_CURRENCY})(?:(?<=[$€£¥₹])| ) *(.+)|(.+?) *(?:{_CURRENCY}|%)")
# How an export makes a spreadsheet keep the zeros of 007.
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
# Which texts the decimal mark, or the order of day and month, can change.
DEPENDS_ON_STYLE = {"numeric": re.compile("[.,]").search, "date": re.compile(r"\d\d?[-/]").match}


def tidy(cell: Any) -> Any:
    """A cell without the spaces round it, and with spaces and accents in one form."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip("\0\ufeff").strip())
    return "" if cell is None else cell


def as_typed(cell: Any) -> str:
    if isinstance(cell, date):
        return format_date(from_seconds(to_seconds(cell)))
    return str(plain_number(cell) if isinstance(cell, float) else cell)


def unwrapped(text: str) -> str:
    return match[1] if text[:1] == "=" and (match := _TEXT_FORMULA.fullmatch(text)) else text


def means_missing(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lower() in MISSING


def parse_number(cell: Any, mark: str) -> float | None:
    """The number that a cell holds if ``mark`` is the decimal mark."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, int | float) else None
    if _PLAIN[mark].fullmatch(cell):
        return float(cell.replace(",", "."))
    if len(cell) > _LONGEST_VALUE:
        return None
    text = _signed(unicodedata.normalize("NFKC", cell).replace("−", "-"))
    percent = text.endswith("%")
    if unit := _WITH_UNIT.fullmatch(text):
        text = _signed(unit[3] or unit[1] + unit[2])
        if text == "-" and not percent:  # The accounting format's zero.
            return 0.0
    if grouped := _GROUPED[mark].fullmatch(text):
        text = text.replace(grouped[1], "").replace("," if mark == "." else ".", "")
    if not _PLAIN[mark].fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return float(f"{number / 100:.15g}") if percent else number  # 0.7% is exactly 0.007.


def _signed(text: str) -> str:
    """Accountants write -20 as (20) or 20-."""
    if text.startswith("(") and text.endswith(")"):
        return "-" + text[1:-1]
    return "-" + text[:-1].rstrip() if text.endswith("-") else text


def value_of(cell: Any) -> float | None:
    """The number or date that a cell holds in any style."""
    cell = tidy(cell)
    numbers = (parse_number(cell, mark) for mark in ".,")
    dates = (parse_date(cell, order) for order in ("dmy", "mdy"))
    return next((value for value in chain(numbers, dates) if value is not None), None)


def is_value(cell: Any) -> bool:
    return value_of(cell) is not None


def shown_decimal(texts: Iterable[str]) -> str | None:
    """The decimal mark that all the unambiguous numbers among these texts use."""
    marks: set[str] = set()
    for text in texts:
        if "." in text or "," in text:
            fitting = [mark for mark in ".," if parse_number(text, mark) is not None]
            marks.update(fitting if len(fitting) == 1 else ())
    return marks.pop() if len(marks) == 1 else None
