"""Reading rule text against columns and classes, or inferring them where none are given."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, cast

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.data.table import Category, Column
from skswarm.core.messages import suggestion
from skswarm.rules.formats.declared_codes import (
    check_codes,
    coded_column,
    declared_codes,
    with_codes,
)
from skswarm.rules.formats.inference import inferred_classes, inferred_column
from skswarm.rules.formats.literals import check_name, find, lookup, new_category, refuse_missing
from skswarm.rules.formats.spans import check_spanned, spanned_levels
from skswarm.rules.formats.syntax import (
    DATE,
    Clause,
    Outline,
    Token,
    read_clauses,
    read_rules,
)
from skswarm.rules.model.conditions import ORDERINGS, Condition, Operator

MAX_PROBABILITIES = 2_000_000  # rules × classes

ParsedRule = tuple[tuple[Condition, ...], int]

_MAX_WARNINGS = 10  # each searches a column's categories for the nearest
_BOUNDS = {"(": ">", "[": ">=", ")": "<", "]": "<="}


def parse_rules(text: str, columns: Sequence[Column], classes: Sequence[Any]) -> list[ParsedRule]:
    """Each rule's conditions, on these very columns, and the index of its class.

    A category that its column lacks is kept, with a warning: a fold of the data may lack it.
    """
    outline = read_rules(text)
    check_codes(outline, columns)
    scope = Scope(columns, outline.orders, lenient=True)
    return [(scope.as_given(tests), label) for tests, label in _bind(outline, scope, classes)]


def parse_conditions(text: str, columns: Sequence[Column]) -> tuple[Condition, ...]:
    """Conditions joined by AND, such as ``age > 60``, read as ``parse_rules`` reads them."""
    return Scope(columns, (), lenient=True).conditions(read_clauses(text))


def parse_rule_list(
    text: str, X: Any, classes: np.ndarray | None
) -> tuple[list[ParsedRule], np.ndarray, str | None]:
    """The rules, their classes and their target. With ``classes``, the default is optional."""
    outline = read_rules(text)
    if not outline.rules:
        outline.end.fail("The text holds no rules.")
    if classes is None:
        if outline.rules[-1][0]:
            outline.end.fail("The default rule is missing: end the list with ELSE and a class.")
        classes = inferred_classes([label for _, label in outline.rules])
    if len(outline.rules) * len(classes) > MAX_PROBABILITIES:
        raise ValueError(
            f"{len(outline.rules):,} rules of {len(classes):,} classes are too many: "
            f"the limit on their product is {MAX_PROBABILITIES:,}."
        )
    return _bind(outline, scope_of(outline, X), classes), classes, outline.target


def scope_of(outline: Outline, X: Any, numeric: Sequence[Token] = ()) -> "Scope":
    """The columns that a text names, from ``X`` or else inferred. A formula uses ``numeric``."""
    uses: dict[str, list[Clause]] = {}
    for clause in (*outline.orders, *(c for clauses, _ in outline.rules for c in clauses)):
        uses.setdefault(clause.name.text, []).append(clause)
    for name in numeric:  # as good a sign of numbers as a comparison with one
        uses.setdefault(name.text, []).append(
            Clause(name, ">", (replace(name, kind="word", text="0"),))
        )
    codes = declared_codes(outline)
    if X is None:
        columns = [inferred_column(name, clauses) for name, clauses in uses.items()]
    else:
        source = Source(X)
        for clause in outline.missing_codes:
            check_name(clause.name, source.positions)
        columns = [coded_column(source, clauses, codes) for clauses in uses.values()]
    return Scope([with_codes(c, codes, X) for c in columns], outline.orders, lenient=False)


def _bind(outline: Outline, scope: "Scope", classes: Iterable[Any]) -> list[ParsedRule]:
    labels = {c.item() if isinstance(c, np.generic) else c: k for k, c in enumerate(classes)}
    known = lookup(labels)
    rules = []
    for clauses, token in outline.rules:
        conditions = scope.conditions(clauses)
        if (label := find(token, known)) is None:
            token.fail(f"There is no class {token.text!r}. {suggestion(token.text, labels)}")
        rules.append((conditions, labels[label]))
    return rules


class Scope:
    """The columns that a text may name, under the orders that it declares."""

    def __init__(self, columns: Sequence[Column], orders: Sequence[Clause], lenient: bool) -> None:
        self._given = {column.name: column for column in columns}
        self._columns = dict(self._given)
        self._lookups: dict[str, dict[Any, Any]] = {}
        self._lenient, self._n_unknown, self._spanned = lenient, 0, 0
        declared = set()
        for order in orders:
            if order.name.text in declared:
                order.name.fail(f"The order of {order.name.text!r} is declared twice.")
            declared.add(order.name.text)
            self._columns[order.name.text] = _ordered(self.column(order.name), order.values)

    def conditions(self, clauses: Iterable[Clause]) -> tuple[Condition, ...]:
        conditions: list[Condition] = []
        for clause in clauses:
            column = self.column(clause.name)
            if clause.operator.endswith("missing"):
                conditions.append(Condition(column, cast(Operator, clause.operator)))
            elif not clause.brackets:
                conditions += self._compare(column, clause.operator, clause.values[0])
            elif _is_interval(clause, column):
                conditions += self._interval(column, clause)
            elif column.is_categorical:
                members = dict.fromkeys(self._category(column, value) for value in clause.values)
                conditions.append(Condition(column, cast(Operator, clause.operator), (*members,)))
            else:
                clause.name.fail(
                    f"A set needs categories, but {column.name!r} is a {column.kind} column. "
                    "Use comparisons, or declare the column categorical."
                )
        self._spanned += spanned_levels(conditions)
        check_spanned(self._spanned)
        return tuple(conditions)

    def as_given(self, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        return tuple(_on_column(test, self._given[test.column.name]) for test in conditions)

    def column(self, name: Token) -> Column:
        check_name(name, self._columns)
        return self._columns[name.text]

    def _interval(self, column: Column, clause: Clause) -> list[Condition]:
        if clause.operator == "not in":
            clause.name.fail("Write one rule for each side of the interval, or a set in braces.")
        if len(clause.values) != 2:
            clause.values[0].fail("An interval has two ends, as in (30, 40].")
        low, high = clause.values
        if low.number is not None and high.number is not None and low.number > high.number:
            low.fail("The lower end of an interval comes first.")
        conditions = [
            condition
            for bracket, end in zip(clause.brackets, clause.values, strict=True)
            for condition in self._compare(column, _BOUNDS[bracket], end)
        ]
        return [c for c in conditions if not c.tests_missing] or conditions[:1]

    def _compare(self, column: Column, operator: str, token: Token) -> list[Condition]:
        operator = cast(Operator, operator)
        if column.is_categorical:
            if operator in ORDERINGS and column.kind == "nominal":
                token.fail(
                    f"The categories of {column.name!r} have no order, so {operator} does not "
                    "apply. Use a set, or add a line such as ORDER size: small < large."
                )
            value = self._category(column, token, must_exist=operator in ORDERINGS)
            return [Condition(column, operator, value)]
        number = token.number
        if number is not None and math.isinf(number):
            if operator[0] != ("<" if number > 0 else ">"):
                token.fail("Infinity can only be the open end of a range.")
            return [Condition(column, "is not missing")]
        if column.kind == "date":
            return _date_conditions(column, operator, token)
        if number is None:
            refuse_missing(token)
            token.fail(f"Column {column.name!r} holds numbers, but {token.text!r} is not one.")
        return [Condition(column, operator, float(number))]

    def _category(self, column: Column, token: Token, must_exist: bool = False) -> Category:
        if column.name not in self._lookups:
            self._lookups[column.name] = lookup(column.categories)
        if (found := find(token, self._lookups[column.name])) is not None:
            return found
        refuse_missing(token)
        problem = f"Column {column.name!r} has no category {token.text!r}."
        if must_exist or not self._lenient:
            token.fail(f"{problem} {suggestion(token.text, column.categories)}")
        self._n_unknown += 1
        if self._n_unknown <= _MAX_WARNINGS:
            warnings.warn(f"{problem} {suggestion(token.text, column.categories)}", stacklevel=2)
        return new_category(token, column)


def _is_interval(clause: Clause, column: Column) -> bool:
    """Round and square brackets hold an interval, or a set as SQL and Python write it."""
    if clause.brackets in ("(]", "[)"):
        return True
    if clause.brackets == "{}" or len(clause.values) != 2:
        return False
    if column.kind == "ordinal":
        clause.values[0].fail("This could be a set or a range: write {a, b} or a <= x <= b.")
    return not column.is_categorical


def _date_conditions(column: Column, operator: str, token: Token) -> list[Condition]:
    """A typed date stands for its whole day, and a typed time for its whole second."""
    if not (match := DATE.fullmatch(token.text)):
        refuse_missing(token)
        token.fail(f"Column {column.name!r} holds dates: write one as 2024-01-31 or with 14:30:00.")
    if operator == "!=":
        token.fail("Write one rule for the dates before this one, and one for those after it.")
    unit = "microseconds" if match["fraction"] else "seconds" if match["time"] else "days"
    try:
        moment = datetime.fromisoformat(token.text)
        start = moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta())
        end = start if operator in ("<", ">=") else start + timedelta(**{unit: 1})
    except (ValueError, OverflowError) as error:
        token.fail(f"{token.text!r} is not a usable date: {error}.")
    if operator == "==":
        return [Condition(column, ">=", start), Condition(column, "<", end)]
    return [Condition(column, "<" if operator[0] == "<" else ">=", end)]


def _ordered(column: Column, tokens: Sequence[Token]) -> Column:
    if not column.is_categorical:
        tokens[0].fail(f"Only categories take an ORDER, and {column.name!r} is {column.kind}.")
    known, levels = lookup(column.categories), {}
    for token in tokens:
        if (level := find(token, known)) is None:
            refuse_missing(token)
            level = new_category(token, column)
        if level in levels:
            token.fail(f"{token.text!r} comes twice in this order.")
        levels[level] = token
    # The data may lack a level, and the order a category, but both at once is a typing error.
    if unranked := [category for category in column.categories if category not in levels]:
        for token in (token for level, token in levels.items() if level not in known):
            token.fail(
                f"Column {column.name!r} has no category {token.text!r}. "
                + suggestion(token.text, unranked)
            )
    return replace(column, kind="ordinal", categories=tuple(levels))


def _on_column(condition: Condition, column: Column) -> Condition:
    """The same test on the caller's column, whose order may not be the declared one."""
    if condition.uses_order and condition.column != column:
        return Condition(column, "in", condition.listed()[0])
    return Condition(column, condition.operator, condition.value)
