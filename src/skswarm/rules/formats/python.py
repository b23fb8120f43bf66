"""Python source that needs only the standard library."""

import math
import pprint
import textwrap
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from skswarm.core.data.missing_codes import code_cells, code_moments
from skswarm.core.data.parse_numbers import MISSING
from skswarm.core.data.table import SECONDS_PER_DAY, Category, Column, format_date, plain_number
from skswarm.rules.formats.derived import DerivedColumn
from skswarm.rules.formats.dialect import Term

_MISSING = '''\
def _missing(value):
    """Whether a cell is None, NaN, NaT, pandas' NA or empty text."""
    try:
        return value is None or bool(value != value) or (isinstance(value, str) and not value)
    except TypeError:  # pandas' NA refuses to be true or false
        return True
'''
_LINES = pprint.pformat(sorted(MISSING), width=92, compact=True)[1:-1].replace("\n ", "\n")
_WORDS = _LINES.encode("ascii", "backslashreplace").decode()  # safe to save in any encoding
_NO_QUANTITY = f'''\
def _no_quantity(value):
    """Whether a cell among numbers or dates is missing, or is a word that says so."""
    return _missing(value) or isinstance(value, str) and value.strip().lower() in {{
{textwrap.indent(_WORDS, " " * 8)}
    }}
'''
_NUMBER = '''\
def _number(value):
    """A cell as a float. A missing one is NaN, which is neither above nor below anything."""
    return float("nan") if _no_quantity(value) else float(_plain(value))
'''
_FILLED = '''\
def _filled(value, stand_in):
    """A cell as a float, or the stand-in for a missing one."""
    number = _number(value)
    return stand_in if number != number else number
'''
_SLOPE = '''\
def _slope(value, low, high, unit):
    """How many units a cell lies above low, counted up to high. A missing one has none."""
    number = _number(value)
    return (min(number, high) - low) / unit if number > low else 0.0
'''
_OPERAND = '''\
def _operand(value, limit):
    """A cell in a formula: zero if it is tiny, and missing if it could overflow."""
    number = _number(value)
    return 0.0 if abs(number) < 1 / limit else number if abs(number) <= limit else float("nan")
'''
_DIVIDED = '''\
def _divided(top, bottom):
    """Division by zero gives a missing value."""
    return top / bottom if bottom else float("nan")
'''
_ROUNDED = '''\
def _rounded(total, steps):
    """To the nearest of so many steps in a point, which undoes the errors of binary fractions."""
    whole = int(total * steps)
    return (whole + int(2 * (total * steps - whole))) / steps
'''
_CATEGORY = '''\
def _category(value):
    """A cell as the rules list it: a boolean, a finite number, or else its text."""
    if _missing(value):
        return None
    value = _plain(value)
    if isinstance(value, Decimal):
        value = int(value) if value == value.to_integral_value() else float(value)
    return value if isinstance(value, (int, float)) and abs(value) < float("inf") else str(value)
'''
_PLAIN = '''\
def _plain(value):
    """A duration as seconds, and a NumPy value as Python's own."""
    if isinstance(value, timedelta):
        return value / timedelta(seconds=1)
    if type(value).__module__ != "numpy":
        return value
    return float(value / type(value)(1, "s")) if value.dtype.kind == "m" else value.item()
'''
_TIME = '''\
def _time(value):
    """A date, time or ISO text as seconds since 1970. Without a zone, it is taken as UTC."""
    if _no_quantity(value):
        return float("nan")
    moment = datetime.fromisoformat(str(value).strip().replace("Z", "+00:00"))
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
'''
_BLANKED = '''\
def _blanked(value, read, codes):
    """A cell, or None if it is one of the codes that mean missing."""
    return None if str(value) in codes or read(value) in codes else value
'''
_CELL_READERS = _MISSING, _NO_QUANTITY, _NUMBER, _CATEGORY, _PLAIN, _TIME, _BLANKED
_IMPORTS = "from datetime import datetime, timedelta, timezone\nfrom decimal import Decimal\n"


class PythonDialect:
    """Writes a module whose ``predict(row)`` reads these columns from a mapping.

    A result is an expression, on the last line, after any statements that it needs.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns, self._has_terms = columns, False
        self._definitions: dict[str, None] = {}
        self._numbers: dict[str, int] = {}  # of the derived columns

    def literal(self, value: Any) -> str:
        return str(value) if isinstance(value, int | float) else repr(str(value))

    def cell(self, column: Column) -> str:
        """A row's cell, with None in place of a missing code."""
        if isinstance(column, DerivedColumn):
            call = f"_derived_{self._numbers.setdefault(column.name, len(self._numbers))}(row)"
            docstring = f"    {self.literal(f'{column.name} = {column.formula}')}"
            self.define(f"def {call}:", docstring, f"    return {column.computed(self)}")
            return call
        cell, codes = f"row[{self.literal(column.name)}]", column.missing_codes
        if not codes:
            return cell
        values: set[Any]
        if column.kind == "date":
            read, values = "_time", {*map(str, codes), *code_moments(codes)}
        else:
            read, values = "_category" if column.is_categorical else "_number", code_cells(codes)
        listed = (
            f"float('{v}')" if v in (math.inf, -math.inf) else self.literal(v) for v in values
        )
        return f"_blanked({cell}, {read}, {{{', '.join(sorted(listed))}}})"

    def operand(self, column: Column, limit: float) -> str:
        self.define(_OPERAND.rstrip())
        return f"_operand({self.cell(column)}, {limit})"

    def days(self, end: Column, start: Column) -> str:
        seconds = " - ".join(f"_time({self.cell(column)}) // 1" for column in (end, start))
        return f"(({seconds}) / {SECONDS_PER_DAY})"

    def operation(self, operator: str, left: str, right: str) -> str:
        if operator != "/":
            return f"({left} {operator} {right})"
        self.define(_DIVIDED.rstrip())
        return f"_divided({left}, {right})"

    def is_missing(self, column: Column, negated: bool) -> str:
        function = "_missing" if column.is_categorical else "_no_quantity"
        return f"{'not ' * negated}{function}({self.cell(column)})"

    def is_among(self, column: Column, members: Sequence[Category], negated: bool) -> str:
        listed = f"{{{', '.join(map(self.literal, members))}}}" if members else "()"
        test = f"_category({self.cell(column)}) {'not ' * negated}in {listed}"
        return f"{self.is_missing(column, negated=True)} and {test}" if negated else test

    def compare_number(self, column: Column, operator: str, value: float) -> str:
        test = f"_number({self.cell(column)}) {operator} {plain_number(value)}"
        return f"{self.is_missing(column, negated=True)} and {test}" if operator == "!=" else test

    def compare_date(self, column: Column, operator: str, value: datetime) -> str:
        return f"_time({self.cell(column)}) {operator} _time({format_date(value)!r})"

    def formula(
        self, intercept: float, terms: Sequence[Term], bounds: tuple[float, float] | None
    ) -> str:
        if not terms and bounds is None:
            return str(intercept)
        self._has_terms |= bool(terms)
        # A statement for each term: Python cannot compile one very long sum.
        sums = [f"value += {by} * _filled({self.cell(of)}, {fill})" for by, of, fill in terms]
        held = "value" if bounds is None else "min(max(value, {}), {})".format(*bounds)
        return "\n".join([f"value = {intercept}", *sums, held])

    def slope(self, column: Column, low: float, high: float, unit: float) -> str:
        self.define(_SLOPE.rstrip())
        return f"_slope({self.cell(column)}, {low}, {high}, {unit})"

    def total(self, antecedents: Sequence[Sequence[str]], results: Sequence[str]) -> list[str]:
        """Statements that add to the first result those whose tests all hold. Some may be empty."""
        lines = [f"    total = {results[0]}"]
        for tests, result in zip(antecedents[1:], results[1:], strict=True):
            if result and tests:
                lines += [f"    if {' and '.join(tests)}:", f"        total += {result}"]
            elif result:
                lines.append(f"    total += {result}")
        return lines

    def rounded(self, value: str, steps: float) -> str:
        self.define(_ROUNDED.rstrip())
        return f"_rounded({value}, {steps})"

    def first_match(
        self, antecedents: Sequence[Sequence[str]], results: Sequence[str], nested: bool
    ) -> list[str]:
        """Statements that return the result after the first tests that all hold.

        Unless the rules are ``nested`` in another model, they are laid out and numbered.
        """
        lines = []
        for number, (tests, result) in enumerate(zip(antecedents, results, strict=True)):
            if len(test := " and ".join(tests)) > 90 and not nested:
                test = "(\n        " + "\n        and ".join(tests) + "\n    )"
            lines += [f"    if {test}:"] if tests else []
            *statements, value = result.split("\n")
            indent = " " * (8 if tests else 4)
            lines += [indent + line for line in (*statements, f"return {value}")]
            lines[-1] += "" if nested else f"  # rule {number}"
        return lines

    def define(self, *lines: str) -> None:
        """Add a function or a table to the module, once."""
        self._definitions.setdefault("\n".join([*lines, ""]))

    def module(self, summary: str, body: Sequence[str]) -> str:
        """``predict`` with this body, what was defined, and the functions that read its cells."""
        docstring = f'    """{summary}: a mapping from column to value."""'
        predict = "\n".join(["def predict(row):", docstring, *body, ""])
        if self._definitions:  # they may call any of the readers
            readers = [*_CELL_READERS, *[_FILLED] * self._has_terms]
            return "\n\n".join([_IMPORTS, predict, *self._definitions, *readers])
        kinds = {column.kind for column in self._columns}
        has_categories = bool(kinds & {"nominal", "ordinal"})
        imports = [
            "from datetime import datetime, timezone\n" if "date" in kinds else "",
            "from datetime import timedelta\n" if kinds - {"date"} else "",
            "from decimal import Decimal\n" if has_categories else "",
        ]
        parts = [
            "".join(imports),
            predict,
            _MISSING if kinds else "",
            _NO_QUANTITY if kinds & {"numeric", "date"} else "",
            _NUMBER if "numeric" in kinds else "",
            _FILLED if self._has_terms else "",
            _CATEGORY if has_categories else "",
            _PLAIN if kinds - {"date"} else "",
            _TIME if "date" in kinds else "",
            _BLANKED if any(column.missing_codes for column in self._columns) else "",
        ]
        return "\n\n".join(filter(None, parts))
