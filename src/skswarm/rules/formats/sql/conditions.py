"""Names, literals and tests of cells in SQL. An export cannot know its columns' types."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, ClassVar

import numpy as np

from skswarm.core.data.missing_codes import code_moments, code_numbers, code_words
from skswarm.core.data.table import (
    MAX_EXACT,
    SECONDS_PER_DAY,
    Category,
    Column,
    from_seconds,
    plain_number,
)
from skswarm.rules.formats.derived import DerivedColumn, source_columns

# Regular expressions without a backslash, which every engine reads alike.
NUMBER = "^ *[-+]?([.]?[0-9]|[Ii]nf)"
ZONED = ":[0-9.]+ ?(Z|[-+][0-9:]+)$"

_OPERATORS = {"==": "=", "!=": "<>"}
_WORDS = {True: ("true", "t", "yes", "y"), False: ("false", "f", "no", "n")}
_TRUTHS = {word: truth for truth, words in _WORDS.items() for word in words}


class SqlConditions(ABC):
    """Writes tests of these columns, and refuses names that the database cannot tell apart.

    An engine overrides the private methods, which mostly take a ``cell``: a quoted name.
    """

    title: ClassVar[str]
    name_marks: ClassVar = ('"', '"')
    text_type: ClassVar = "TEXT"
    empty_is_null: ClassVar = False
    max_listed: ClassVar = 2**31  # values after one IN

    def __init__(self, columns: Iterable[Column]) -> None:
        self._types = {c.name: _category_types(c.categories) for c in source_columns(columns)}
        seen: dict[str | bytes, str] = {}
        for name in sorted(self._types):
            if not name:
                raise ValueError("SQL cannot name a column whose name is empty: rename it.")
            if (other := seen.setdefault(self._identity(_checked(name)), name)) != name:
                raise ValueError(
                    f"SQL for {self.title} cannot tell the columns {other!r} and {name!r} apart."
                )

    def name(self, name: str) -> str:
        opening, closing = self.name_marks
        return opening + name.replace(closing, closing * 2) + closing

    def literal(self, value: Any) -> str:
        if isinstance(value, bool):
            return self._boolean(value)
        if isinstance(value, float):
            return self._double(float(value))
        return str(value) if isinstance(value, int) else self._string(_checked(str(value)))

    def double(self, number: float) -> str:
        """A number to use beside a double: as it is, if no type would round it."""
        text = str(plain_number(number))
        is_exact = "e" not in text and len(text) <= 8 and float(np.float32(number)) == number
        return text if is_exact else self._double(float(number))

    def as_number(self, column: Column, beside: Iterable[float] = ()) -> str:
        """A cell as a double, or NULL if it is missing.

        It may be a flag, stored as a boolean or a word, unless the model sets it ``beside`` a
        number that is not from 0 to 1.
        """
        if isinstance(column, DerivedColumn):
            return column.computed(self)
        cell, codes = self.name(column.name), column.missing_codes
        if all(0 <= each <= 1 for each in beside):
            word = f"LOWER({self._text(cell)})"
            flags = (
                f"WHEN {self._among(word, list(map(quoted, words)))} THEN {truth:d}"
                for truth, words in _WORDS.items()
            )
            number = f"CASE {' '.join(flags)} ELSE {self._number_unless_boolean(cell)} END"
        else:
            number = self._number(cell)
        numbers = code_numbers(codes)
        gaps = [
            self._text_among(self._text(cell), code_words(codes)),
            self._among(number, [self.double(n) for n in numbers if math.isfinite(n)]),
            f"{number} > {self.literal(1e308)}" * (math.inf in numbers),
            f"{number} < {self.literal(-1e308)}" * (-math.inf in numbers),
        ]
        return unless(gaps, number)

    def as_date(self, column: Column) -> str:
        """A cell as a moment in UTC, or NULL if it is missing."""
        moment = self._moment(self.name(column.name))
        codes = [self._timestamp(from_seconds(s)) for s in code_moments(column.missing_codes)]
        return unless([self._among(moment, codes)], moment)

    def operand(self, column: Column, limit: float) -> str:
        # A flag is an integer, which SQLite would divide as one.
        cell, (zero, one) = self.as_number(column), map(self.literal, (0.0, 1.0))
        return (
            f"CASE WHEN ABS({cell}) < {self.literal(1 / limit)} THEN {zero}"
            f" WHEN ABS({cell}) <= {self.literal(limit)} THEN {one} * {cell} END"
        )

    def days(self, end: Column, start: Column) -> str:
        seconds = " - ".join(self._seconds(self.as_date(column)) for column in (end, start))
        return f"(({seconds}) / {self.literal(float(SECONDS_PER_DAY))})"

    def operation(self, operator: str, left: str, right: str) -> str:
        return (
            f"({left} / NULLIF({right}, 0))" if operator == "/" else f"({left} {operator} {right})"
        )

    def is_missing(self, column: Column, negated: bool) -> str:
        types = self._types.get(column.name)
        if column.kind == "date":
            value = self.as_date(column)
        elif column.kind == "numeric" or (types and str not in types):
            value = self.as_number(column)
        else:
            value = self._as_category(column)
        return f"{value} IS {'NOT ' * negated}NULL"

    def is_among(self, column: Column, members: Sequence[Category], negated: bool) -> str:
        if not members:
            return self.is_missing(column, True) if negated else "1 = 0"
        types = self._types[column.name] | _category_types(members)
        is_long = any(isinstance(member, int) and abs(member) >= MAX_EXACT for member in members)
        if str not in types and not is_long:
            numbers = list(map(float, members))
            literals = list(map(self.double, numbers))
            return self._among(self.as_number(column, numbers), literals, negated)
        # Only text can hold a mixture, and only text compares long integers alike in any type.
        cell, texts = self.name(column.name), list(map(str, members))
        text = self._unpadded(cell) if str in types else self._text(cell)
        if all(each.lower() in _TRUTHS for each in texts):  # a file's True, loaded as a boolean
            spelled = {_TRUTHS[each.lower()]: self.literal(each) for each in texts}
            cases = (f"WHEN {self._is_flag(cell, t)} THEN {word}" for t, word in spelled.items())
            text = f"CASE {' '.join(cases)} ELSE {text} END"
        return self._text_among(text, texts + self._gaps(column) * negated, negated)

    def compare_number(self, column: Column, operator: str, value: float) -> str:
        cell = self.as_number(column, [value])
        return f"{cell} {_OPERATORS.get(operator, operator)} {self.double(value)}"

    def compare_date(self, column: Column, operator: str, value: datetime) -> str:
        return f"{self.as_date(column)} {operator} {self._timestamp(value)}"

    def _as_category(self, column: Column) -> str:
        cell = self.name(column.name)
        text = self._unpadded(cell) if column.categories else self._text(cell)
        gaps = [self._text_among(text, self._gaps(column))]
        if not column.categories:  # the model does not know whether it holds numbers
            whole = (f"{code}.0" for code in column.missing_codes if isinstance(code, int))
            is_gap = self._text_among(f"LOWER({text})", ["nan", "-nan", *whole])
            if no_text := self._holds_no_text(cell):
                gaps.append(f"{no_text} AND {is_gap}")
            elif not column.n_unlisted:
                gaps.append(is_gap)
        return unless(gaps, text)

    def _gaps(self, column: Column) -> list[str]:
        """The texts that stand for an empty cell."""
        return [""] * (not self.empty_is_null) + list(map(str, column.missing_codes))

    def _text_among(self, text: str, members: Sequence[str], negated: bool = False) -> str:
        literals = [self._exact_string(_checked(member)) for member in members]
        return self._among(self._exact(text), literals, negated)

    def _among(self, operand: str, literals: Sequence[str], negated: bool = False) -> str:
        """Empty without literals."""
        if len(literals) == 1:
            return f"{operand} {'<>' if negated else '='} {literals[0]}"
        tests = [
            f"{operand} {'NOT ' * negated}IN ({', '.join(literals[i : i + self.max_listed])})"
            for i in range(0, len(literals), self.max_listed)
        ]
        joined = (" AND " if negated else " OR ").join(tests)
        return f"({joined})" if len(tests) > 1 else joined

    def _identity(self, name: str) -> str | bytes:
        """Names that share this are one to the database."""
        return name.lower()

    def _boolean(self, value: bool) -> str:
        return str(value).upper()

    def _double(self, number: float) -> str:
        """Without an exponent, it would be a decimal."""
        return str(number) if "e" in str(number) else f"{number}e0"

    def _string(self, text: str) -> str:
        return quoted(text)

    def _timestamp(self, moment: datetime) -> str:
        """A literal to compare a ``_moment`` with."""
        return f"TIMESTAMP '{moment.isoformat(' ')}'"

    def _text(self, cell: str) -> str:
        return f"CAST({cell} AS {self.text_type})"

    def _unpadded(self, cell: str) -> str:
        """As ``_text``, without the spaces that fill a CHAR(n)."""
        return self._text(cell)

    def _exact(self, text: str) -> str:
        """Text in a form in which case, accents and trailing spaces count, under any collation."""
        return text

    def _exact_string(self, text: str) -> str:
        """A literal to compare ``_exact`` text with."""
        return self._string(text)

    def _holds_no_text(self, cell: str) -> str:
        """A test of the column's type, or empty if the engine has none."""
        return ""

    def _is_flag(self, cell: str, truth: bool) -> str:
        test = self._text_among(self._text(cell), [str(truth).lower(), f"{truth:d}"])
        return " AND ".join(filter(None, [self._holds_no_text(cell), test]))

    @abstractmethod
    def _number(self, cell: str) -> str:
        """A number, or its text, as a double. NaN and words are NULL."""

    def _number_unless_boolean(self, cell: str) -> str:
        """As ``_number``, but the engine must accept it for a boolean column, if never run it."""
        return self._number(cell)

    @abstractmethod
    def _moment(self, cell: str) -> str:
        """A date, a time with or without a zone, or ISO text, in UTC. Words are NULL."""

    @abstractmethod
    def _seconds(self, moment: str) -> str:
        """The whole seconds from any fixed time to a ``_moment``, rounded down."""


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def escaped(text: str, special: str = "") -> str:
    """With Unicode escapes for backslashes, ``special`` characters, and those that do not print."""

    def spelled(character: str) -> str:
        if character.isprintable() and character not in f"\\{special}":
            return character
        code = ord(character)
        return f"\\u{code:04X}" if code < 2**16 else f"\\U{code:08X}"

    return "".join(map(spelled, text))


def unless(gaps: Iterable[str], value: str) -> str:
    """NULL where one of the tests holds, of which some may be empty."""
    nulls = [f"WHEN {test} THEN NULL" for test in gaps if test]
    return f"CASE {' '.join(nulls)} ELSE {value} END" if nulls else value


def _category_types(values: Sequence[Any]) -> set[type]:
    """The types of a column's categories, with float for any number or boolean."""
    return {str if isinstance(value, str) else float for value in values}


def _checked(text: str) -> str:
    if re.search(r"[\0\ud800-\udfff]", text):
        raise ValueError(f"SQL text cannot hold a NUL or a lone surrogate, as in {text!r}.")
    return text
