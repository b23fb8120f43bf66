"""Values such as -9 or "refused" that stand for an empty cell.

A code that is a number matches that number and its plain text. Text matches itself, but "inf" and
"-inf" match the infinities too, and in a column of dates an ISO date matches its moment.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np

from skswarm.core.data.table import (
    MISSING_CODE,
    Category,
    Column,
    TypedCells,
    float32_twins,
    in_order,
    to_seconds,
)

_INFINITIES = ("inf", "-inf")  # as text, since JSON has no such number


def joint_codes(*lists: Iterable[Category]) -> tuple[Category, ...]:
    return in_order({code for each in lists for code in each})


def code_numbers(codes: Sequence[Category]) -> list[int | float]:
    numbers = [*(c for c in codes if not isinstance(c, str)), *float32_twins(codes)]
    return [*numbers, *(float(c) for c in codes if c in _INFINITIES)]  # type: ignore[list-item]


def code_words(codes: Sequence[Category]) -> list[str]:
    """The codes that are no number."""
    return [code for code in codes if isinstance(code, str) and code not in _INFINITIES]


def code_moments(codes: Sequence[Category]) -> list[float]:
    """The codes that are dates, as a table holds them."""
    moments = []
    for word in code_words(codes):
        with suppress(ValueError):
            moments.append(to_seconds(datetime.fromisoformat(word)))
    return moments


def code_cells(codes: Sequence[Category]) -> set[Category]:
    """Every number and text that matches a code."""
    return {*map(str, codes), *code_numbers(codes)}


def blanked(column: Column, cells: np.ndarray, codes: Sequence[Category]) -> TypedCells:
    """The cells with each code made missing, and their column, which remembers the codes."""
    if not codes:
        return column, cells
    column = replace(column, missing_codes=joint_codes(column.missing_codes, codes))
    if not column.is_categorical:
        values = code_moments(codes) if column.kind == "date" else code_numbers(codes)
        is_code = np.isin(cells, np.array(values, np.float64))
        return column, np.where(is_code, np.nan, cells) if is_code.any() else cells
    matching = code_cells(codes)
    is_code = np.array([*(category in matching for category in column.categories), False])
    if not is_code[cells].any():
        return column, cells
    kept = tuple(category for category in column.categories if category not in matching)
    recode = np.where(is_code, MISSING_CODE, np.cumsum(~is_code) - 1).astype(np.int32)
    recode[-1] = MISSING_CODE
    return replace(column, categories=kept), recode[cells]
