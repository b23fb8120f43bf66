"""Readings that a user may not mean."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from skswarm.core.data.table import Column, TypedCells
from skswarm.core.messages import listing

_MISSING_WORDS = ("?", "NA", "N/A", "n/a", "#N/A", "NULL", "NaN", "\\N")
_LONGEST_CATEGORY = 80  # Longer cells are free text, which a note should not quote.
_MEASUREMENT = re.compile(r"-?\d[\d.,]* ?([^\d\s.,][^\d\s]{0,7})")
_DATE_NAME = re.compile(r"(?<![a-z])(dates?|dob|fecha)(?![a-z])|datum|timestamp|[ _](at|on)$")
# From 1927 to 2064, as a spreadsheet's serial dates and as 20240131.
_DATE_NUMBERS = (10_000, 60_000), (19_270_101, 20_641_231)


def remarks_on_missing(categories: Sequence[object]) -> Iterator[str]:
    for word in filter(categories.__contains__, _MISSING_WORDS):
        yield f"'{word}' is a category; --missing '{word}' would make it missing"


def remarks_on_text(texts: Sequence[str]) -> Iterator[str]:
    """Point out categories that the user may not mean as such."""
    yield from remarks_on_missing(texts)
    units = {match and match[1] for match in map(_MEASUREMENT.fullmatch, texts)}
    if len(texts) > 2 and len(units) == 1 and (unit := units.pop()):
        yield f"the unit {unit!r} makes the numbers categories"
    spelled: dict[str, str] = {}
    for text in (text for text in texts if len(text) <= _LONGEST_CATEGORY):
        plain = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
        if (other := spelled.setdefault(plain, text)) != text:
            yield f"{other!r} and {text!r} are different categories"
            return


def remarks_on_kinds(inferred: Mapping[int, TypedCells], ordered: Collection[int]) -> Iterator[str]:
    """For the columns whose kind nobody has named, by their positions in the file."""
    if lost := [c.name for p, (c, _) in inferred.items() if p in ordered and c.kind != "ordinal"]:
        yield (
            f"The order of the categories in {listing(lost)} cannot be read from Parquet. "
            "Give it with --ordinal COLUMN=low,mid,high."
        )
    if dates := [c.name for c, cells in inferred.values() if _may_be_dates(c, cells)]:
        yield f"Read {listing(dates)} as numbers. If they are dates, use --date {dates[0]!r}."


def _may_be_dates(column: Column, cells: np.ndarray) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower()
    if column.kind != "numeric" or not _DATE_NAME.search(words):
        return False
    least, most = np.fmin.reduce(cells), np.fmax.reduce(cells)
    return any(low <= least and most <= high for low, high in _DATE_NUMBERS)
