"""Rules as one SQL expression that means the same in DuckDB and in SQLite."""

import math
import re
from collections.abc import Sequence
from datetime import time
from decimal import Decimal
from typing import Any

import numpy as np

from skswarm.core.data.missing_codes import code_moments, code_numbers, code_words
from skswarm.core.data.table import Column, format_date, from_seconds, plain_number
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import ValueConsequent
from skswarm.rules.model.matching import matching_values

_OPERATORS = {"==": "=", "!=": "<>", "is missing": "IS NULL", "is not missing": "IS NOT NULL"}
_INFINITIES = {math.inf: "9e999", -math.inf: "-9e999"}


def case_expression(antecedents: Sequence[Sequence[Condition]], results: Sequence[Any]) -> str:
    """The result of the first rule whose conditions hold. The last rule is the default."""
    columns = {c.column.name: c.column for conditions in antecedents for c in conditions}
    terms = [term for then in results if isinstance(then, ValueConsequent) for term in then.terms]
    check_names({*columns, *(term.column.name for term in terms)})
    types = {name: category_types(column.categories) for name, column in columns.items()}
    tests = [
        "\n    AND ".join(condition_test(c, types[c.column.name]) for c in each)
        for each in antecedents
    ]
    branches = [
        f"  WHEN {test} THEN {_result(result)}"
        for test, result in zip(tests[:-1], results, strict=False)
    ]
    # CASE needs a WHEN, even in a list that has only its default.
    branches = branches or [f"  WHEN 1 = 1 THEN {_result(results[-1])}"]
    return "\n".join(["CASE", *branches, f"  ELSE {_result(results[-1])}", "END"])


def _result(result: Any) -> str:
    if not isinstance(result, ValueConsequent):
        return literal(result)
    # Every number is a float, so nothing is worked out in integers or decimals.
    formula = literal(result.intercept)
    for term in result.terms:
        cell = as_number(term.column)
        sign, size = "-" if term.coefficient < 0 else "+", literal(abs(term.coefficient))
        formula += f"\n      {sign} {size} * COALESCE({cell}, {literal(term.if_missing)})"
    if result.bounds is None:
        return formula
    low, high = map(literal, result.bounds)
    # SQLite has no LEAST, and DuckDB no MIN of two values.
    return (
        f"CASE\n    WHEN {formula} < {low} THEN {low}\n    WHEN {formula} > {high} THEN {high}"
        f"\n    ELSE {formula}\n  END"
    )


def check_names(names: set[str]) -> None:
    seen: dict[bytes, str] = {}
    for name in sorted(names):
        if not name:
            raise ValueError("SQL cannot name a column whose name is empty: rename it.")
        if (other := seen.setdefault(quote(name, '"').encode().lower(), name)) != name:
            raise ValueError(f"SQL cannot tell the columns {other!r} and {name!r} apart.")


def condition_test(condition: Condition, types: set[type]) -> str:
    column, value = condition.column, condition.value
    operator = _OPERATORS.get(condition.operator, condition.operator)
    if condition.tests_missing:
        is_number = column.kind == "numeric" or types == {float}
        return f"{as_number(column) if is_number else _as_text(column)} {operator}"
    if column.is_categorical:
        return _membership(condition, types)
    if column.kind == "numeric":
        threshold = literal(plain_number(float(value)), as_double=True)
        return f"{as_number(column)} {operator} {threshold}"
    moment = format_date(value)
    if value.time() == time():
        return f"{_as_text(column)} {operator} '{moment}'"
    moment = moment.rstrip("0") if value.microsecond else moment
    return f"REPLACE({_as_text(column)}, 'T', ' ') {operator} '{moment}'"


def _membership(condition: Condition, types: set[type]) -> str:
    column, (members, outside) = condition.column, matching_values(condition)
    name, codes = quote(column.name, '"'), column.missing_codes
    types = types | ({str} & category_types(members)) if types else category_types(members)
    is_short = all(isinstance(member, str) or abs(member) < 2**53 for member in members)
    if code_words(codes) and float in types and not is_short:
        types = types | {str}
    if str in types:
        if len(types) > 1:  # a typed column can hold such a mixture only as text
            name, members = f"CAST({name} AS TEXT)", tuple(map(str, members))
        members = (*members, "", *map(str, codes)) if outside else members
    elif (outside or code_words(codes)) and float in types and is_short:
        name = as_number(column)
    elif outside:
        members = (*members, *(code for code in codes if not isinstance(code, str)))
    if not members:
        return f"{name} IS NOT NULL" if outside else "1 = 0"
    literals = [f"{m:d}" if isinstance(m, bool) else literal(m) for m in members]
    return _among(name, literals, outside)


def _among(operand: str, literals: Sequence[str], outside: bool = False) -> str:
    if len(literals) == 1:
        return f"{operand} {'<>' if outside else '='} {literals[0]}"
    return f"{operand} {'NOT IN' if outside else 'IN'} ({', '.join(literals)})"


def category_types(values: Sequence[Any]) -> set[type]:
    """The types of a column's categories, with float for any number."""
    return {str if isinstance(v, str) else bool if isinstance(v, bool) else float for v in values}


def as_number(column: Column) -> str:
    """A cell as a double, or NULL if it is missing."""
    name, codes = quote(column.name, '"'), column.missing_codes
    number = f"CAST({name} AS DOUBLE PRECISION)"
    forms = {
        f"CAST({name} AS TEXT)": list(map(literal, code_words(codes))),  # DuckDB casts no word
        number: [_INFINITIES.get(n) or literal(n, as_double=True) for n in code_numbers(codes)],
    }
    # SQLite casts '' and 'NA' to zero, and DuckDB ranks NaN above every number.
    return _unless(forms, f"WHEN {number} <> 0 OR {name} = {number} THEN NULLIF({number}, 'NaN')")


def _as_text(column: Column) -> str:
    """A cell as text, or NULL if it is missing. As ISO text, dates sort alike in any type."""
    text, codes = "CAST({} AS TEXT)".format(quote(column.name, '"')), column.missing_codes
    spellings = list(map(str, codes))
    if column.kind == "date":
        moments = [from_seconds(seconds) for seconds in code_moments(codes)]
        spellings = sorted({form for m in moments for form in (format_date(m), m.isoformat(" "))})
        forms = {f"SUBSTR(REPLACE({text}, 'T', ' '), 1, 19)": list(map(literal, spellings))}
        return _unless(forms, f"WHEN {text} LIKE '____-__-__%' THEN {text}")
    if not (column.categories or column.n_unlisted):  # it may hold numbers
        spellings += ["nan", "-nan", *(f"{code}.0" for code in codes if isinstance(code, int))]
    if not spellings:
        return f"NULLIF({text}, '')"
    return _unless({text: list(map(literal, ["", *spellings]))}, f"ELSE {text}")


def _unless(codes: dict[str, list[str]], branch: str) -> str:
    """``codes`` has, for each form of a cell, the literals that give NULL before ``branch``."""
    nulls = [f"WHEN {_among(form, each)} THEN NULL" for form, each in codes.items() if each]
    return " ".join(["CASE", *nulls, branch, "END"])


def literal(value: Any, as_double: bool = False) -> str:
    if isinstance(value, bool):
        return f"CAST({value:d} AS BOOLEAN)"  # SQLite reads TRUE as a column, if one has that name
    if not isinstance(value, int | float):
        return quote(str(value), "'")
    text = str(value)
    if isinstance(value, float) and abs(Decimal(text) - Decimal(value)) > 0.499 * math.ulp(value):
        text = f"{value:.17e}"  # SQLite can misread a number nearly midway between two doubles
    if "e" in text or (isinstance(value, int) and not as_double):
        return text
    # DuckDB reads 2.45 as a DECIMAL, and rounds it to the type of a FLOAT column.
    is_exact = as_double and len(text) <= 8 and float(np.float32(value)) == value
    return text if is_exact else f"{text}e0"


def quote(text: str, mark: str) -> str:
    if re.search(r"[\0\ud800-\udfff]", text):
        raise ValueError(f"SQL text cannot hold a NUL or a lone surrogate, as in {text!r}.")
    return mark + text.replace(mark, mark * 2) + mark
