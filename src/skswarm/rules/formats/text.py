"""Printing the words and lines of rule text, in the form that ``syntax`` reads back."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from skswarm.core.data.table import Column, format_date, plain_number
from skswarm.rules.formats.syntax import RESERVED_WORDS, quote

_WIDTH = 100  # a longer rule takes a line for each condition
_COMMENT_COLUMN = 64  # a longer line does not push the other lines' comments to the right
_POINTS_COLUMN = 70  # likewise for the points of a scorecard
_UP_TO_COMMA = re.compile(r'(?:"(?:[^"\\]|\\.)*+"|[^",])++,?')
_BARE = re.compile(r"[^\W\d]\w*(?:[-.]\w+)*")


def format_value(value: Any) -> str:
    """A name, category, class or threshold. Text is bare only where it can be nothing else."""
    if isinstance(value, datetime):
        return format_date(value)
    if isinstance(value, int | float):
        return str(value)
    text = str(value)
    return text if _BARE.fullmatch(text) and text.lower() not in RESERVED_WORDS else quote(text)


def format_set(values: Iterable[Any]) -> str:
    return f"{{{', '.join(map(format_value, values))}}}"


def format_number(number: float) -> str:
    """A number of the model itself, with every digit."""
    return str(plain_number(number))


def format_points(number: float) -> str:
    return "+" * (number > 0) + format_number(number)


def format_measure(number: float) -> str:
    """A measured quantity, to three digits or else to the unit."""
    if number and not 1e-4 <= abs(number) < 1e12:
        return f"{number:.3g}"
    if abs(number) >= 100:
        return f"{number:,.0f}"
    return np.format_float_positional(number, 3, fractional=False, trim="-")


def format_count(rows: float) -> str:
    return f"{rows:,.1f}".removesuffix(".0") if rows >= 1 else f"{rows:.2g}"


def format_rows(rows: float, total: float | None) -> str:
    count = format_count(rows)
    noun = "row" if count == "1" else "rows"
    return f"{count} {noun}" + (f" ({rows / total:.1%})" if total else "")


def rule_lines(number: str, keyword: str, tests: Sequence[str], answer: Sequence[str]) -> list[str]:
    """One rule, the default if it has no tests. A line may break between the answer's parts."""
    if not tests:
        return _wrapped(f"{number}  ELSE", answer)
    parts = [f"{number}  {keyword} {tests[0]}", *(f"AND {test}" for test in tests[1:])]
    if len(line := " ".join([*parts, "THEN", *answer])) <= _WIDTH:
        return [line]
    indent = " " * (len(number) + 6)
    return [parts[0], *(indent + part for part in parts[1:]), *_wrapped(f"{indent}THEN", answer)]


def card_lines(
    antecedents: Sequence[Sequence[str]], points: Sequence[Sequence[str]]
) -> list[list[str]]:
    """Each term's lines, with the points in columns. A long term takes a line for each test."""
    blocks = []
    for first, *others in antecedents:
        line = " AND ".join([first, *others])
        is_short = len(line) <= _POINTS_COLUMN
        tests = [line] if is_short else [first, *(f"  AND {test}" for test in others)]
        blocks.append([part for test in tests for part in _broken_at_commas(test)])
    left = max(len(line) for block in blocks for line in block if len(line) <= _POINTS_COLUMN)
    widths = [max(map(len, column)) for column in zip(*points, strict=True)]
    for block, cells in zip(blocks, points, strict=True):
        block[-1] = "  ".join([f"{block[-1]:<{left}} ", *map(str.rjust, cells, widths)])
    return blocks


def _broken_at_commas(test: str) -> list[str]:
    first, *members = _UP_TO_COMMA.findall(test)
    lines = [first]
    for member in members:
        if len(lines[-1]) + len(member) > _POINTS_COLUMN:
            lines.append("   ")
        lines[-1] += member
    return lines


def listed_lines(start: str, items: Sequence[str]) -> list[str]:
    return _wrapped(start, [*(f"{item}," for item in items[:-1]), items[-1]])


def _wrapped(start: str, parts: Sequence[str]) -> list[str]:
    lines = [f"{start} {parts[0]}"]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) >= _WIDTH:
            lines.append(" " * len(start))
        lines[-1] += f" {part}"
    return lines


def commented(
    blocks: Sequence[Sequence[str]], comments: Sequence[str], aligned: bool = True
) -> list[str]:
    """The lines of all blocks, with each block's comment, if any, after its last."""
    widths = [len(block[-1]) for block in blocks] if aligned else []
    column = max((width for width in widths if width <= _COMMENT_COLUMN), default=0)
    lines = []
    for (*first, last), comment in zip(blocks, comments, strict=True):
        lines += [*first, f"{last:<{column}}  # {comment}" if comment else last]
    return lines


def order_line(column: Column) -> str:
    return f"ORDER {format_value(column.name)}: {' < '.join(map(format_value, column.categories))}"


def missing_codes_line(column: Column) -> str:
    return f"MISSING {format_value(column.name)} in {format_set(column.missing_codes)}"
