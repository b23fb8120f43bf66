"""Reading rule text into conditions and consequents."""

import math
import warnings
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, cast

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.data.table import Category, Column, Table
from skswarm.core.messages import suggestion
from skswarm.rules.formats.binding import (
    check_declared,
    check_name,
    find,
    inferred_classes,
    lookup,
    named_columns,
    new_category,
    ordered_column,
    refuse_missing,
)
from skswarm.rules.formats.chances import Chance, read_chance
from skswarm.rules.formats.syntax import (
    DATE,
    ORDERINGS,
    Clause,
    Outline,
    Token,
    holds_formulas,
    read_clauses,
    read_rules,
    read_value_rules,
)
from skswarm.rules.model.conditions import Condition, Operator, check_spanned, spanned_levels
from skswarm.rules.model.consequents import LinearTerm, ValueConsequent
from skswarm.rules.model.matching import matched_table

MAX_PROBABILITIES = 2_000_000  # rules × classes

ParsedRule = tuple[tuple[Condition, ...], int]
Stated = tuple[int, Chance] | None  # with the position of its class
ParsedValueRule = tuple[tuple[Condition, ...], ValueConsequent]

_MAX_WARNINGS = 10  # each searches a column's categories for the nearest
_BOUNDS = {"(": ">", "[": ">=", ")": "<", "]": "<="}


def parse_rules(text: str, columns: Sequence[Column], classes: Sequence[Any]) -> list[ParsedRule]:
    """Each rule's conditions, on these very columns, and the index of its class.

    A category that its column lacks is kept, with a warning: a fold of the data may lack it.
    """
    outline = read_rules(text)
    check_declared(outline, columns)
    return _with_classes(outline, Scope(columns, outline.orders, given=True), classes)


def parse_value_rules(text: str, table: Table) -> list[ParsedValueRule]:
    """As ``parse_rules``, for rules that predict numbers. The default rule is optional."""
    outline = read_value_rules(text)
    check_declared(outline, table.columns)
    return _with_formulas(outline, Scope(table.columns, outline.orders, given=True), table)


def parse_conditions(text: str, columns: Sequence[Column]) -> tuple[Condition, ...]:
    """Conditions joined by AND, such as ``age > 60``, read as ``parse_rules`` reads them."""
    return Scope(columns, (), given=True).conditions(read_clauses(text))


def parse_rule_list(
    text: str, X: Any, classes: np.ndarray | None
) -> tuple[list[ParsedRule], list[Stated], np.ndarray, str | None]:
    """The rules, their printed probabilities, their classes and their target.

    With ``classes``, the default is optional.
    """
    outline = _complete(read_rules(text), classes is None, "a class")
    predicted = [label for _, label in outline.rules]
    chances = list(map(read_chance, predicted))
    if classes is None:
        # A person's own remark on the chance of something has no rows, and names no class.
        stated = [chance.label for chance in chances if chance and chance.seen]
        classes = inferred_classes([*predicted, *stated, *outline.labels])
    if len(outline.rules) * len(classes) > MAX_PROBABILITIES:
        raise ValueError(
            f"{len(outline.rules):,} rules of {len(classes):,} classes are too many: "
            f"the limit on their product is {MAX_PROBABILITIES:,}."
        )
    scope = Scope(named_columns(outline, X), outline.orders, given=False)
    return (
        _with_classes(outline, scope, classes),
        _placed(chances, classes),
        classes,
        outline.target,
    )


def parse_value_list(
    text: str, X: Any, needs_default: bool
) -> tuple[list[ParsedValueRule], str | None]:
    """The rules, and their target if one of them names it."""
    outline = _complete(read_value_rules(text), needs_default, "a number")
    scope = Scope(named_columns(outline, X), outline.orders, given=False)
    return _with_formulas(outline, scope, X), outline.target


def predicts_values(text: str, y: Any) -> bool:
    """Whether rules cannot be of classes: they hold formulas, or fractions meet numbers in y."""
    if holds_formulas(text):
        return True
    if y is None or (target := np.asarray(y)).dtype.kind not in "iuf":
        return False
    numbers = [label.number for _, label in read_rules(text).rules]
    if not numbers or None in numbers:
        return False
    values = np.r_[target.ravel(), np.array(numbers, np.float64)]
    return bool((values[np.isfinite(values)] % 1).any())


def _complete(outline: Outline, needs_default: bool, answer: str) -> Outline:
    if not outline.rules:
        outline.end.fail("The text holds no rules.")
    if needs_default and outline.rules[-1][0]:
        outline.end.fail(f"The default rule is missing: end the list with ELSE and {answer}.")
    return outline


def _with_classes(outline: Outline, scope: "Scope", classes: Iterable[Any]) -> list[ParsedRule]:
    labels = {c.item() if isinstance(c, np.generic) else c: k for k, c in enumerate(classes)}
    known = lookup(labels)
    rules = []
    for clauses, token in outline.rules:
        conditions = scope.conditions(clauses)
        if (label := find(token, known)) is None:
            token.fail(f"There is no class {token.text!r}. {suggestion(token.text, labels)}")
        rules.append((conditions, labels[label]))
    return rules


def _placed(chances: Sequence[Chance | None], classes: np.ndarray) -> list[Stated]:
    positions = {label: position for position, label in enumerate(classes.tolist())}
    known = lookup(positions)
    return [
        None
        if chance is None or (label := find(chance.label, known)) is None
        else (positions[label], chance)
        for chance in chances
    ]


def _with_formulas(outline: Outline, scope: "Scope", X: Any) -> list[ParsedValueRule]:
    # An edit may leave a stand-in unused, but one for an unknown column is a typing error.
    if X is not None:
        names = {*Source(X).names, *outline.derivations}
        for name, _ in outline.fill_values.values():
            check_name(name, names)
    fill_values = {name: value for name, (_, value) in outline.fill_values.items()}
    rules = []
    for clauses, formula in outline.rules:
        conditions, terms = scope.conditions(clauses), []
        for product in formula.products:
            column = scope.column(product.name)
            if column.kind != "numeric":
                product.name.fail(
                    f"A formula needs numbers, but {column.name!r} is a {column.kind} column."
                )
            if (if_missing := product.if_missing) is None:
                if column.name not in fill_values:
                    fill_values[column.name] = _median(X, column)
                if_missing = fill_values[column.name]
            terms.append(LinearTerm(column, product.coefficient, if_missing))
        rules.append((conditions, ValueConsequent(formula.intercept, (*terms,), formula.bounds)))
    return rules


def _median(X: Any, column: Column) -> float:
    """The lower median, which is a cell's value and so prints as briefly. Zero without cells."""
    cells = np.empty(0) if X is None else matched_table(X, [column]).arrays[0]
    present = cells[~np.isnan(cells)]
    return float(np.quantile(present, 0.5, method="lower")) if len(present) else 0.0


class Scope:
    """The columns that a text may name, under the orders that it declares.

    Columns that a learner has ``given`` may lack a category, and the conditions are on those very
    columns, whatever the orders.
    """

    def __init__(self, columns: Sequence[Column], orders: Sequence[Clause], given: bool) -> None:
        self._columns = {column.name: column for column in columns}
        self._given = dict(self._columns) if given else None
        self._lookups: dict[str, dict[Any, Any]] = {}
        self._n_unknown, self._spanned = 0, 0
        declared = set()
        for order in orders:
            if order.name.text in declared:
                order.name.fail(f"The order of {order.name.text!r} is declared twice.")
            declared.add(order.name.text)
            self._columns[order.name.text] = ordered_column(self.column(order.name), order.values)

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
        if self._given is None:
            return tuple(conditions)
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
        if must_exist or self._given is None:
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


def _on_column(condition: Condition, column: Column) -> Condition:
    """The same test on the caller's column, whose order may not be the declared one."""
    if condition.uses_order and condition.column != column:
        return Condition(column, "in", condition.listed()[0])
    return Condition(column, condition.operator, condition.value)
