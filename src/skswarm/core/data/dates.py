"""How people spell a date in one cell."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, Literal

from skswarm.core.data.table import SECONDS_PER_DAY, to_seconds

DateOrder = Literal["dmy", "mdy"]

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar marz april mai juni juli august september oktober november dezember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
)
_MONTHS = {"mrz": 3, "mrt": 3} | {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for length in (3, 4, None)
    if name[:length] != "jui"  # June or July
}
# Hours from UTC. Names such as CST and IST stand for several zones.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ACCENT = re.compile("[\u0300-\u036f]")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[T ]\d\d:)")
_TIME = (
    r"(?:(?:[T:]|,? +)(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<seconds>\d\d(?:[.,]\d+)?))?"
    rf" ?(?P<half>[ap]m)? ?(?P<zone>{'|'.join(_ZONES)})?"
    r"(?:(?P<ahead>[+-]\d\d?)(?::?(?P<minutes>\d\d))?)?)?"
)
_DATES = [
    re.compile(pattern + _TIME, re.I | re.A)
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        # Dots always put the day first. With a short year, 1.2.10 is more likely a version.
        r"(?=\d\d\.\d\d\.|.*\.\d{4})(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|\d\d)",
        r"(?P<first>\d\d?)([-/])(?P<second>\d\d?)\2(?P<year>\d{4}|\d\d)",
        r"(?:[a-z]+, )?(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>[a-z]{3,10})\.?,?[- /]?"
        r"(?P<year>\d{4}|\d\d)",
        r"(?:[a-z]+, )?(?P<month>[a-z]{3,10})\.?[- ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[- ]"
        r"(?P<year>\d{4})",
    )
]
_SERIAL = re.compile(r"[1-9]\d{4}([.,]\d+)?", re.A)
_SERIAL_ZERO = datetime(1899, 12, 30)
YEARS_AHEAD = 20  # Beyond them, a year of birth is as likely as a due date. Java stops there too.
_LATEST_YEAR = 2068  # The POSIX rule for two-digit years.
_MONTH = [
    (re.compile(pattern.replace("YEAR", r"((?:1[89]|2[01])\d\d)"), re.I | re.A), spelled_out)
    for pattern, spelled_out in (
        (r"YEAR[-/M](\d\d)", r"\1-\2-1"),
        (r"(\d\d?)[-/]YEAR", r"\2-\1-1"),
        (r"([a-z]{3,10})\.?[- /]YEAR", r"1 \1 \2"),
        (r"YEAR[- /]([a-z]{3,10})", r"1 \2 \1"),
    )
]
_SEASON = re.compile(r"\d\d(\d\d)[-/](\d\d)", re.A)
_TERSE = _MONTH + [
    (re.compile(pattern, re.I | re.A), spelled_out)
    for pattern, spelled_out in (
        (r"(\d{4})(\d\d)(\d\d)(?:[.,]0)?", r"\1-\2-\3"),
        (r"(\d{4})[-/](\d\d?)", r"\1-\2-1"),
        (r"([a-z]{3,10})\.?[- ](\d\d)", r"1 \1 \2"),
    )
]


def parse_date(cell: Any, order: str, latest_year: int | None = None) -> float | None:
    """The seconds since 1970 that a cell holds if day and month come in ``order``."""
    if not isinstance(cell, str):
        return to_seconds(cell) if hasattr(cell, "year") else None
    if _ISO_DATE.match(cell) and cell[-1].isdigit():
        with suppress(ValueError):
            return to_seconds(datetime.fromisoformat(cell))
    try:
        return to_seconds(datetime.fromisoformat(_as_iso(cell, order, latest_year or _LATEST_YEAR)))
    except ValueError:
        return None


def full_year(two_digits: int, latest_year: int) -> int:
    return latest_year - (latest_year - two_digits) % 100


def is_serial(cell: Any) -> bool:
    return _SERIAL.fullmatch(str(cell)) is not None


def as_known_date(cell: Any) -> Any:
    """Spell out what is a date only in a column of dates: 45306, 20240131 or Jan-24."""
    if is_serial(cell):
        days = float(str(cell).replace(",", "."))
        return _SERIAL_ZERO + timedelta(seconds=round(days * SECONDS_PER_DAY))
    return _spelled_out(cell, _TERSE)


def months_as_dates(cells: list[Any]) -> list[Any]:
    """Spell out 2024-01 and Jan-2024 as first days, unless they are seasons such as 2010-11."""
    pairs = filter(None, map(_SEASON.fullmatch, map(str, cells)))
    steps = [(int(pair[2]) - int(pair[1])) % 100 for pair in pairs]
    if len(steps) > 1 and set(steps) == {1}:
        return cells
    return [_spelled_out(cell, _MONTH) if len(str(cell)) < 17 else cell for cell in cells]


def _spelled_out(cell: Any, spellings: Iterable[tuple[re.Pattern[str], str]]) -> Any:
    for pattern, spelled_out in spellings:
        if match := pattern.fullmatch(_plain(str(cell))):
            text = match.expand(spelled_out)
            return cell if parse_date(text, "dmy") is None else text
    return cell


def shown_date_order(texts: Iterable[str]) -> DateOrder | None:
    """The order of day and month that all the unambiguous dates among these texts use."""
    both: tuple[DateOrder, ...] = ("dmy", "mdy")
    orders: set[DateOrder] = set()
    for text in filter(_DATES[2].fullmatch, texts):
        fitting = [order for order in both if parse_date(text, order) is not None]
        orders.update(fitting if len(fitting) == 1 else ())
    return orders.pop() if len(orders) == 1 else None


def _plain(text: str) -> str:
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))


def _as_iso(text: str, order: str, latest_year: int) -> str:
    text = _plain(text)
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)
    if match is None:
        return ""
    if "first" in match.re.groupindex:
        day, month = match.group("first", "second")[:: 1 if order == "dmy" else -1]
    else:
        day, month = match["day"], str(_MONTHS.get(match["month"].lower(), match["month"]))
    year, hour = match["year"], int(match["hour"] or 0)
    if len(year) == 2:
        year = str(full_year(int(year), latest_year))
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    ahead = match["ahead"] or f"{_ZONES[(match['zone'] or 'Z').upper()]:+}"
    return (
        f"{year}-{month:0>2}-{day:0>2} {hour:02}:{match['minute'] or '00'}:"
        f"{match['seconds'] or '00'}{ahead[0]}{ahead[1:]:0>2}:{match['minutes'] or '00'}"
    )
