"""Readings that a user may not mean."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.messages import listing
from skswarm.io.tables.layout.edge_rows import refuse_rows
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Source

_MISSING_WORDS = ("?", "NA", "N/A", "n/a", "#N/A", "NULL", "NaN", "\\N")
_MEASUREMENT = re.compile(r"-?\d[\d.,]* ?([^\d\s.,][^\d\s]{0,7})")
_DATE_NAME = re.compile(r"(?<![a-z])(dates?|dob|fecha)(?![a-z])|datum|timestamp|[ _](at|on)$")
# From 1927 to 2064, as a spreadsheet's serial dates and as 20240131.
_DATE_NUMBERS = (10_000, 60_000), (19_270_101, 20_641_231)
_FEWEST_SUMMANDS = 4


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
    for text in texts:
        plain = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
        if (other := spelled.setdefault(plain, text)) != text:
            yield f"{other!r} and {text!r} are different categories"
            return


def doubts(table: Table, source: Source, inferred: Mapping[int, str]) -> Iterator[str]:
    """``inferred`` has the position in the file of each column whose kind nobody has named."""
    declared = [inferred[p] for p in source.ordered if p in inferred]
    if ordered := [name for name in declared if table.column(name)[0].kind != "ordinal"]:
        yield (
            f"The order of the categories in {listing(ordered)} cannot be read from Parquet. "
            "Give it with --ordinal COLUMN=low,mid,high."
        )
    numbers = {
        column.name: cells
        for column, cells in zip(table.columns, table.arrays, strict=True)
        if column.kind == "numeric"
    }
    if dates := [n for n in inferred.values() if n in numbers and _may_be_dates(n, numbers[n])]:
        yield f"Read {listing(dates)} as numbers. If they are dates, use --date {dates[0]!r}."


def refuse_last_sum(table: Table, source: Source, options: ReadOptions) -> None:
    """A total shows in its numbers, whatever its label."""
    filled = {
        column.name: cells
        for column, cells in zip(table.columns, table.arrays, strict=True)
        if column.kind == "numeric" and not np.isnan(cells[-1])
    }
    sums = [name for name, cells in filled.items() if _ends_in_sum(cells)]
    if len(sums) > len(filled) / 2 and (line := source.line(len(table) - 1)):
        cells = [float(filled[name][-1]) for name in sums]
        refuse_rows([(line, cells)], f"is the sum of the others in {listing(sums)}", options)


def _may_be_dates(name: str, cells: np.ndarray) -> bool:
    if not _DATE_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()):
        return False
    least, most = np.fmin.reduce(cells), np.fmax.reduce(cells)
    return any(low <= least and most <= high for low, high in _DATE_NUMBERS)


def _ends_in_sum(cells: np.ndarray) -> bool:
    others, last = cells[:-1], cells[-1]
    if not abs(last) > np.abs(others[:100]).max(initial=0, where=~np.isnan(others[:100])):
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = np.isclose(np.nansum(others), last, rtol=1e-4, atol=0)
    return bool(is_sum and np.count_nonzero(np.nan_to_num(others)) >= _FEWEST_SUMMANDS)
