"""SQL that means the same in DuckDB and in SQLite. Another database's is a subclass."""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import numpy as np

from skswarm.core.data.missing_codes import code_moments, code_numbers, code_words
from skswarm.core.data.table import Category, Column, format_date, from_seconds, plain_number
from skswarm.rules.formats.dialect import Term

_OPERATORS = {"==": "=", "!=": "<>"}
_MAX_SUMMANDS = 900  # DuckDB and SQLite nest 1,000 deep, and each + is a level
_INFINITIES = {math.inf: "9e999", -math.inf: "-9e999"}


class SqlDialect:
    """Writes expressions on these columns, and refuses names that SQL cannot tell apart."""

    name_mark = '"'
    double_type = "DOUBLE PRECISION"
    text_type = "TEXT"

    def __init__(self, columns: Iterable[Column]) -> None:
        self._types = {column.name: _category_types(column.categories) for column in columns}
        seen: dict[bytes, str] = {}
        for name in sorted(self._types):
            if not name:
                raise ValueError("SQL cannot name a column whose name is empty: rename it.")
            if (other := seen.setdefault(self.name(name).encode().lower(), name)) != name:
                raise ValueError(f"SQL cannot tell the columns {other!r} and {name!r} apart.")

    def name(self, name: str) -> str:
        return _quoted(name, self.name_mark)

    def literal(self, value: Any) -> str:
        if isinstance(value, bool):
            # SQLite reads TRUE as a column, if one has that name.
            return f"CAST({value:d} AS BOOLEAN)"
        if isinstance(value, float):
            return _with_exponent(_digits(value))
        return str(value) if isinstance(value, int) else _quoted(str(value), "'")

    def double(self, number: float) -> str:
        """A number to compare a double with: as it is, if no type would round it."""
        text = _digits(number)
        is_exact = "e" not in text and len(text) <= 8 and float(np.float32(number)) == number
        return text if is_exact else _with_exponent(text)

    def as_number(self, column: Column) -> str:
        """A cell as a double, or NULL if it is missing."""
        name, codes = self.name(column.name), column.missing_codes
        number = f"CAST({name} AS {self.double_type})"
        forms = {
            # DuckDB casts no word to a number.
            self._cast_to_text(column): list(map(self.literal, code_words(codes))),
            number: [_INFINITIES.get(n) or self.double(n) for n in code_numbers(codes)],
        }
        # SQLite casts '' and 'NA' to zero, and DuckDB ranks NaN above every number.
        is_number = f"{number} <> 0 OR {name} = {number}"
        return _unless(forms, f"WHEN {is_number} THEN NULLIF({number}, 'NaN')")

    def as_text(self, column: Column) -> str:
        """A cell as text, or NULL if it is missing. As ISO text, dates sort alike in any type."""
        text, codes = self._cast_to_text(column), column.missing_codes
        if column.kind == "date":
            moments = [from_seconds(seconds) for seconds in code_moments(codes)]
            forms = sorted({form for m in moments for form in (format_date(m), m.isoformat(" "))})
            nulls = {f"SUBSTR(REPLACE({text}, 'T', ' '), 1, 19)": list(map(self.literal, forms))}
            return _unless(nulls, f"WHEN {text} LIKE '____-__-__%' THEN {text}")
        forms = list(map(str, codes))
        if not (column.categories or column.n_unlisted):  # it may hold numbers
            forms += ["nan", "-nan", *(f"{code}.0" for code in codes if isinstance(code, int))]
        if not forms:
            return f"NULLIF({text}, '')"
        return _unless({text: list(map(self.literal, ["", *forms]))}, f"ELSE {text}")

    def is_missing(self, column: Column, negated: bool) -> str:
        is_number = column.kind == "numeric" or self._types[column.name] == {float}
        cell = self.as_number(column) if is_number else self.as_text(column)
        return f"{cell} IS {'NOT ' * negated}NULL"

    def is_among(self, column: Column, members: Sequence[Category], negated: bool) -> str:
        cell, codes = self.name(column.name), column.missing_codes
        known, listed = self._types[column.name], _category_types(members)
        types = known | (listed & {str}) if known else listed
        is_short = all(isinstance(member, str) or abs(member) < 2**53 for member in members)
        if code_words(codes) and float in types and not is_short:
            types = types | {str}
        if str in types:
            if len(types) > 1:  # a typed column can hold such a mixture only as text
                cell, members = self._cast_to_text(column), tuple(map(str, members))
            members = (*members, "", *map(str, codes)) if negated else members
        elif (negated or code_words(codes)) and float in types and is_short:
            cell = self.as_number(column)
        elif negated:
            members = (*members, *(code for code in codes if not isinstance(code, str)))
        if not members:
            return f"{cell} IS NOT NULL" if negated else "1 = 0"
        literals = [f"{m:d}" if isinstance(m, bool) else self.literal(m) for m in members]
        return _among(cell, literals, negated)

    def compare_number(self, column: Column, operator: str, value: float) -> str:
        threshold = self.double(plain_number(value))
        return f"{self.as_number(column)} {_OPERATORS.get(operator, operator)} {threshold}"

    def compare_date(self, column: Column, operator: str, value: datetime) -> str:
        cell, moment = self.as_text(column), format_date(value)
        if value.time() != time():
            cell = f"REPLACE({cell}, 'T', ' ')"
        return f"{cell} {operator} '{moment.rstrip('0') if value.microsecond else moment}'"

    def formula(
        self, intercept: float, terms: Sequence[Term], bounds: tuple[float, float] | None
    ) -> str:
        # Every number is a float, so nothing is worked out in integers or decimals.
        total = self.literal(intercept)
        for coefficient, column, fill_value in terms:
            cell = f"COALESCE({self.as_number(column)}, {self.literal(fill_value)})"
            sign = "-" if coefficient < 0 else "+"
            total += f"\n      {sign} {self.literal(abs(coefficient))} * {cell}"
        return total if bounds is None else self.clipped(total, *map(self.literal, bounds))

    def clipped(self, value: str, low: str, high: str) -> str:
        # SQLite has no LEAST, and DuckDB no MIN of two values.
        return (
            f"CASE\n    WHEN {value} < {low} THEN {low}\n    WHEN {value} > {high} THEN {high}"
            f"\n    ELSE {value}\n  END"
        )

    def slope(self, column: Column, low: float, high: float, unit: float) -> str:
        cell, foot, top = self.as_number(column), self.literal(low), self.literal(high)
        held = f"CASE\n      WHEN {cell} > {top} THEN {top}\n      WHEN {cell} > {foot}"
        held += f" THEN CAST({self.name(column.name)} AS {self.double_type})\n      ELSE {foot} END"
        return f"(({held} - {foot}) / {self.literal(unit)})"

    def total(self, antecedents: Sequence[Sequence[str]], results: Sequence[str]) -> str:
        """The sum, from left to right, of the results whose tests all hold. Some may be empty."""
        terms = [
            f"CASE WHEN {' AND '.join(tests)} THEN {result} ELSE 0 END" if tests else result
            for tests, result in zip(antecedents, results, strict=True)
            if result
        ]
        if len(terms) > _MAX_SUMMANDS:
            raise ValueError(f"SQL can add {_MAX_SUMMANDS} terms, but there are {len(terms):,}.")
        return "(" + "\n  + ".join(terms) + ")"

    def rounded(self, value: str, steps: float) -> str:
        """To the nearest of so many steps in a unit. Databases differ on ROUND with digits."""
        return f"(ROUND({value} * {steps:.0f}) / {steps:.0f})"

    def given(self, values: Mapping[str, str], result: str) -> str:
        """An expression that uses some values by their ``aliases``."""
        named = ",\n".join(f"{value} AS {alias}" for alias, value in values.items())
        return f"(SELECT {result}\nFROM (SELECT\n{named}\n) AS totals)"

    def first_match(self, antecedents: Sequence[Sequence[str]], results: Sequence[str]) -> str:
        """The result after the first tests that all hold. The last result needs none."""
        # CASE needs a WHEN, even in a list that has only its default.
        tests = ["\n    AND ".join(each) for each in antecedents[:-1]] or ["1 = 1"]
        cases = [f"  WHEN {test} THEN {then}" for test, then in zip(tests, results, strict=False)]
        return "\n".join(["CASE", *cases, f"  ELSE {results[-1]}", "END"])

    def aliases(self, *wanted: str) -> tuple[str, ...]:
        """Names for a subquery's columns that hide none of the table's."""
        taken = {name.lower() for name in self._types}
        while taken.intersection(wanted):
            wanted = tuple(f"{name}_" for name in wanted)
        return wanted

    def table(self, aliases: Sequence[str], rows: Iterable[Sequence[int]], indent: str) -> str:
        """Rows of numbers as a subquery. SQLite can name columns only in a SELECT."""
        first, *others = rows
        named = ", ".join(f"{cell} AS {alias}" for cell, alias in zip(first, aliases, strict=True))
        listed = ", ".join(f"({', '.join(map(str, row))})" for row in others)
        text = f"SELECT {named}" + f" UNION ALL VALUES {listed}" * bool(others)
        lines = textwrap.indent(textwrap.fill(text, 90, break_on_hyphens=False), f"{indent}  ")
        return f"(\n{lines}\n{indent})"

    def _cast_to_text(self, column: Column) -> str:
        return f"CAST({self.name(column.name)} AS {self.text_type})"


def _among(operand: str, literals: Sequence[str], negated: bool = False) -> str:
    if len(literals) == 1:
        return f"{operand} {'<>' if negated else '='} {literals[0]}"
    return f"{operand} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"


def _category_types(values: Sequence[Any]) -> set[type]:
    """The types of a column's categories, with float for any number."""
    return {str if isinstance(v, str) else bool if isinstance(v, bool) else float for v in values}


def _unless(codes: dict[str, list[str]], branch: str) -> str:
    """``codes`` has, for each form of a cell, the literals that give NULL before ``branch``."""
    nulls = [f"WHEN {_among(form, each)} THEN NULL" for form, each in codes.items() if each]
    return " ".join(["CASE", *nulls, branch, "END"])


def _digits(number: float) -> str:
    text = str(number)
    if isinstance(number, float) and abs(Decimal(text) - Decimal(number)) > 0.499 * math.ulp(
        number
    ):
        return f"{number:.17e}"  # SQLite can misread a number nearly midway between two doubles
    return text


def _with_exponent(digits: str) -> str:
    """DuckDB reads 2.45 as a DECIMAL, and rounds it to the type of a FLOAT column."""
    return digits if "e" in digits else f"{digits}e0"


def _quoted(text: str, mark: str) -> str:
    if re.search(r"[\0\ud800-\udfff]", text):
        raise ValueError(f"SQL text cannot hold a NUL or a lone surrogate, as in {text!r}.")
    return mark + text.replace(mark, mark * 2) + mark
