"""Rules as one SQL expression that means the same in DuckDB and in SQLite."""

import math
import re
from collections.abc import Sequence
from datetime import time
from decimal import Decimal
from typing import Any

import numpy as np

from skswarm.core.table import format_date, plain_number
from skswarm.rules.conditions import Condition
from skswarm.rules.consequents import ValueConsequent
from skswarm.rules.matching import matching_values

_OPERATORS = {"==": "=", "!=": "<>", "is missing": "IS NULL", "is not missing": "IS NOT NULL"}


def case_expression(antecedents: Sequence[Sequence[Condition]], results: Sequence[Any]) -> str:
    """The result of the first rule whose conditions hold. The last rule is the default."""
    columns = {c.column.name: c.column for conditions in antecedents for c in conditions}
    terms = [term for then in results if isinstance(then, ValueConsequent) for term in then.terms]
    check_names({*columns, *(term.column.name for term in terms)})
    types = {name: category_types(column.categories) for name, column in columns.items()}
    tests = [
        " AND ".join(condition_test(c, types[c.column.name]) for c in each) for each in antecedents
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
        cell = as_number(quote(term.column.name, '"'))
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
    name = quote(column.name, '"')
    operator = _OPERATORS.get(condition.operator, condition.operator)
    if condition.tests_missing:
        is_number = column.kind == "numeric" or types == {float}
        return f"{as_number(name) if is_number else _as_text(name)} {operator}"
    if column.is_categorical:
        return _membership(name, condition, types)
    if column.kind == "numeric":
        # DuckDB ranks NaN above every number, so only these tests could pass it.
        operand = as_number(name) if operator in (">", ">=", "<>") else name
        return f"{operand} {operator} {literal(plain_number(float(value)), as_double=True)}"
    moment = format_date(value)
    if value.time() == time():
        return f"{name if operator == '>=' else _as_text(name)} {operator} '{moment}'"
    # Against a DATE column DuckDB would drop the literal's time, so compare as text.
    moment = moment.rstrip("0") if value.microsecond else moment
    return f"REPLACE({_as_text(name)}, 'T', ' ') {operator} '{moment}'"


def _membership(name: str, condition: Condition, types: set[type]) -> str:
    members, outside = matching_values(condition)
    types = types | ({str} & category_types(members)) if types else category_types(members)
    if str in types:
        if len(types) > 1:  # a typed column can hold such a mixture only as text
            name, members = f"CAST({name} AS TEXT)", tuple(map(str, members))
        members = (*members, "") if outside else members
    elif outside and float in types and all(abs(float(member)) < 2**53 for member in members):
        name = as_number(name)
    if not members:
        return f"{name} IS NOT NULL" if outside else "1 = 0"
    literals = [f"{m:d}" if isinstance(m, bool) else literal(m) for m in members]
    if len(literals) == 1:
        return f"{name} {'<>' if outside else '='} {literals[0]}"
    return f"{name} {'NOT IN' if outside else 'IN'} ({', '.join(literals)})"


def category_types(values: Sequence[Any]) -> set[type]:
    """The types of a column's categories, with float for any number."""
    return {str if isinstance(v, str) else bool if isinstance(v, bool) else float for v in values}


def as_number(name: str) -> str:
    return f"NULLIF(CAST({name} AS DOUBLE PRECISION), 'NaN')"


def _as_text(name: str) -> str:
    return f"NULLIF(CAST({name} AS TEXT), '')"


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
