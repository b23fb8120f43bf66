"""Cells as categories: as typed, as integer codes, or as a model knows them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from skswarm.core.data.parse_numbers import CODE, as_typed, means_missing, parse_number, tidy
from skswarm.core.data.table import (
    MISSING_CODE,
    Category,
    Column,
    float32_twins,
    in_order,
    plain_number,
)
from skswarm.io.tables.source import Note

_INTEGER = re.compile(r"(0|-?[1-9]\d{0,18})(?:[.,]00?)?", re.A)  # pandas saves 1 as 1.0.
_TRUTH = {"true": 1, "false": 0}


def integer_codes(texts: Sequence[str]) -> Sequence[Category]:
    """The texts as integers if all that are not missing are plain ones, or else unchanged."""
    matches = [_INTEGER.fullmatch(text) for text in texts]
    pairs = zip(matches, texts, strict=True)
    if any(matches) and all(match or means_missing(text) for match, text in pairs):
        return [int(match[1]) if match else "" for match in matches]
    return texts


def match_trained(
    trained: Column, cells: Sequence[Any], codes: np.ndarray, mark: str, remark: Note
) -> tuple[Column, np.ndarray]:
    """A column with the trained categories, followed by any that the model has not seen."""
    known = trained.categories
    # A model trained from a data frame may know a category with spaces round it.
    by_text = {tidy(as_typed(category)): category for category in known}
    by_text |= {as_typed(category): category for category in known}
    by_value: dict[Any, list[Category]] = {}
    for category in known:
        by_value.setdefault(_value(category, mark), []).append(category)
    for twin, category in float32_twins(known).items():
        by_value.setdefault(twin, [category])
    only_codes = bool(known) and not any(isinstance(category, str) for category in known)
    alike: dict[str, list[Category]] = {}
    for category in known:
        alike.setdefault(_loosely(as_typed(category)), []).append(category)
    respelled: list[str] = []

    def match(cell: Any) -> Category:
        text = as_typed(cell)
        if text in by_text:
            return by_text[text]
        value = _value(cell, mark)
        if len(equal := by_value.get(value, [])) == 1:
            return equal[0]
        if len(equal := alike.get(_loosely(text), [])) == 1 and not means_missing(text):
            respelled.append(f"{text!r} is taken for {equal[0]!r}")
            return equal[0]
        if only_codes:
            return "" if means_missing(text) else value
        return text

    matched = [match(cell) for cell in cells]
    if respelled:
        remark(respelled[0] + (", and others likewise" if respelled[1:] else ""))
    unseen = in_order(set(matched) - {*known, ""})
    index = {category: code for code, category in enumerate([*known, *unseen])}
    recode = np.array([index.get(value, MISSING_CODE) for value in matched], np.int32)
    return Column(trained.name, trained.kind, tuple(index)), recode[codes]


def _loosely(text: str) -> str:
    """A spreadsheet drops the zeros of 007, and people mind neither case nor a full stop."""
    text = text.removesuffix(".")
    return (text.lstrip("0") or "0") if text.isdigit() else text.casefold()


def _value(cell: Any, mark: str) -> Category:
    """What stays of a cell whichever way it is saved: 1, "1.0", True and "TRUE" are all 1."""
    text = as_typed(cell)
    if integer := _INTEGER.fullmatch(text):
        return int(integer[1])
    if not CODE.fullmatch(text) and text[-1:].isdigit():
        for number in (parse_number(text, style) for style in (mark, ".", ",")):
            if number is not None and np.isfinite(number):
                return plain_number(number)
    return _TRUTH.get(text.lower(), text)
