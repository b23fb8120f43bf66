"""What ``--missing`` means in one column, apart from how this file spells it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from skswarm.core.data.dates import parse_date
from skswarm.core.data.missing_codes import blanked
from skswarm.core.data.parse_numbers import parse_number
from skswarm.core.data.table import Category, Column, format_date, from_seconds, plain_number


def with_missing_codes(
    typed: tuple[Column, np.ndarray],
    trained: Column | None,
    texts: Sequence[str],
    decimal: str | None,
    date_order: str | None,
) -> tuple[Column, np.ndarray]:
    """A column that obeys and remembers the trained codes, and those that ``texts`` spell."""
    column, cells = typed
    codes = [
        code for text in texts for code in _codes(column, text, decimal or ".", date_order or "dmy")
    ]
    return blanked(column, cells, [*codes, *(trained.missing_codes if trained else ())])


def _codes(column: Column, text: str, decimal: str, date_order: str) -> Iterator[Category]:
    if not text:
        return
    number = parse_number(text, decimal)
    if number is None:
        number = parse_number(text, ".")
    if column.kind == "date" and (moment := parse_date(text, date_order)) is not None:
        yield from (text, format_date(from_seconds(moment)))
    elif number is None or column.kind == "date":
        yield text
    elif number not in (0, 1) or not any(isinstance(c, bool) for c in column.categories):
        code: Category = plain_number(number) if math.isfinite(number) else str(number)
        if column.is_categorical and text.removeprefix("-").isdecimal() and len(text) < 20:
            code = int(text)  # a float rounds a long one
        is_text = any(isinstance(category, str) for category in column.categories)
        is_padded = text.isdecimal() and code in column.categories  # 099, beside a 99 that stays
        yield text if (is_text or is_padded) and text != str(code) else code
