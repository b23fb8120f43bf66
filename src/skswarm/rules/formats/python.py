"""Rules as the source of a Python function that needs only the standard library."""

import math
import pprint
import textwrap
from collections.abc import Sequence
from typing import Any

from skswarm.core.data.missing_codes import code_cells, code_moments
from skswarm.core.data.parse_numbers import MISSING
from skswarm.core.data.table import Column, format_date, plain_number
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import ValueConsequent
from skswarm.rules.model.matching import matching_values

_MISSING = '''\
def _missing(value):
    """Whether a cell is None, NaN, NaT, pandas' NA or empty text."""
    try:
        return value is None or bool(value != value) or (isinstance(value, str) and not value)
    except TypeError:  # pandas' NA refuses to be true or false
        return True
'''
_WORDS = pprint.pformat(sorted(MISSING), width=92, compact=True)[1:-1].replace("\n ", "\n")
_WORDS = _WORDS.encode("ascii", "backslashreplace").decode()  # safe to save in any encoding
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
# All that a test may call.
CELL_READERS = _MISSING, _NO_QUANTITY, _NUMBER, _CATEGORY, _PLAIN, _TIME, _BLANKED


def python_source(antecedents: Sequence[Sequence[Condition]], results: Sequence[Any]) -> str:
    """A module whose ``predict(row)`` gives the result of the first rule whose conditions hold."""
    formulas = [result for result in results if isinstance(result, ValueConsequent)]
    what = "prediction for" if formulas else "class of"
    lines = ["def predict(row):", f'    """The {what} a row: a mapping from column to value."""']
    for number, (conditions, result) in enumerate(zip(antecedents, results, strict=True)):
        tests = [condition_test(condition) for condition in conditions]
        if len(test := " and ".join(tests)) > 90:
            test = "(\n        " + "\n        and ".join(tests) + "\n    )"
        lines += [f"    if {test}:"] if tests else []
        indent = " " * (8 if tests else 4)
        lines += [indent + statement for statement in _statements(result)]
        lines[-1] += f"  # rule {number}"

    has_terms = any(formula.terms for formula in formulas)
    columns = [c.column for conditions in antecedents for c in conditions]
    columns += [term.column for formula in formulas for term in formula.terms]
    kinds = {column.kind for column in columns}
    has_categories = bool(kinds & {"nominal", "ordinal"})
    imports = [
        "from datetime import datetime, timezone\n" if "date" in kinds else "",
        "from datetime import timedelta\n" if kinds - {"date"} else "",
        "from decimal import Decimal\n" if has_categories else "",
    ]
    parts = [
        "".join(imports),
        "\n".join(lines) + "\n",
        _MISSING if kinds else "",
        _NO_QUANTITY if kinds & {"numeric", "date"} else "",
        _NUMBER if "numeric" in kinds else "",
        _FILLED if has_terms else "",
        _CATEGORY if has_categories else "",
        _PLAIN if kinds - {"date"} else "",
        _TIME if "date" in kinds else "",
        _BLANKED if any(column.missing_codes for column in columns) else "",
    ]
    return "\n\n".join(filter(None, parts))


def _statements(result: Any) -> list[str]:
    if not isinstance(result, ValueConsequent):
        return [f"return {literal(result)}"]
    if not result.terms and result.bounds is None:
        return [f"return {result.intercept}"]
    sums = []
    for term in result.terms:
        cell = f"_filled({cell_of(term.column)}, {term.if_missing})"
        sums.append(f"value += {term.coefficient} * {cell}")
    held = "value" if result.bounds is None else "min(max(value, {}), {})".format(*result.bounds)
    return [f"value = {result.intercept}", *sums, f"return {held}"]


def cell_of(column: Column) -> str:
    """A row's cell, with None in place of a missing code."""
    cell, codes = f"row[{literal(column.name)}]", column.missing_codes
    if not codes:
        return cell
    values: set[Any]
    if column.kind == "date":
        read, values = "_time", {*map(str, codes), *code_moments(codes)}
    else:
        read, values = "_category" if column.is_categorical else "_number", code_cells(codes)
    listed = (f"float('{v}')" if v in (math.inf, -math.inf) else literal(v) for v in values)
    return f"_blanked({cell}, {read}, {{{', '.join(sorted(listed))}}})"


def condition_test(condition: Condition) -> str:
    cell, operator = cell_of(condition.column), condition.operator
    missing = f"{'_missing' if condition.column.is_categorical else '_no_quantity'}({cell})"
    present = f"not {missing}"
    if condition.tests_missing:
        return missing if operator == "is missing" else present
    if condition.column.kind == "date":
        return f"_time({cell}) {operator} _time({format_date(condition.value)!r})"
    if condition.column.kind == "numeric":
        test = f"_number({cell}) {operator} {plain_number(float(condition.value))}"
        return f"{present} and {test}" if operator == "!=" else test
    members, outside = matching_values(condition)
    listed = f"{{{', '.join(map(literal, members))}}}" if members else "()"
    value = f"_category({cell})"
    return f"{present} and {value} not in {listed}" if outside else f"{value} in {listed}"


def literal(value: Any) -> str:
    return str(value) if isinstance(value, int | float) else repr(str(value))
