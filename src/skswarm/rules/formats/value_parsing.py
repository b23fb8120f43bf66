"""Reading the text of rules that predict numbers, against a table or alone."""

from typing import Any

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.data.table import Column, Table
from skswarm.rules.formats.declared_codes import check_codes
from skswarm.rules.formats.formula_syntax import holds_formulas, read_value_rules
from skswarm.rules.formats.literals import check_name
from skswarm.rules.formats.parsing import Scope, scope_of
from skswarm.rules.formats.syntax import Outline, Token, read_rules
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import LinearTerm, ValueConsequent
from skswarm.rules.model.matching import matched_table

ParsedValueRule = tuple[tuple[Condition, ...], ValueConsequent]


def parse_value_rules(text: str, table: Table) -> list[ParsedValueRule]:
    """Each rule's conditions and consequent, on this table's very columns.

    A default rule has no conditions, and is optional. A category that its column lacks is kept,
    with a warning: a fold of the data may lack it.
    """
    outline, declared = read_value_rules(text)
    check_codes(outline, table.columns)
    scope = Scope(table.columns, outline.orders, lenient=True)
    rules = _bind(outline, scope, declared, table)
    return [(scope.as_given(conditions), then) for conditions, then in rules]


def parse_value_list(
    text: str, X: Any, needs_default: bool
) -> tuple[list[ParsedValueRule], str | None]:
    """The rules, and their target if one of them names it."""
    outline, declared = read_value_rules(text)
    if not outline.rules:
        outline.end.fail("The text holds no rules.")
    if needs_default and outline.rules[-1][0]:
        outline.end.fail("The default rule is missing: end the list with ELSE and a number.")
    names = [product.name for _, formula in outline.rules for product in formula.products]
    return _bind(outline, scope_of(outline, X, names), declared, X), outline.target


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


def _bind(
    outline: Outline, scope: Scope, declared: dict[str, tuple[Token, float]], X: Any
) -> list[ParsedValueRule]:
    # An edit may leave a stand-in unused, but one for an unknown column is a typing error.
    if X is not None:
        names = Source(X).positions
        for name, _ in declared.values():
            check_name(name, names)
    stand_ins, rules = {name: value for name, (_, value) in declared.items()}, []
    for clauses, formula in outline.rules:
        conditions, terms = scope.conditions(clauses), []
        for product in formula.products:
            column = scope.column(product.name)
            if column.kind != "numeric":
                product.name.fail(
                    f"A formula needs numbers, but {column.name!r} is a {column.kind} column."
                )
            if (if_missing := product.if_missing) is None:
                if column.name not in stand_ins:
                    stand_ins[column.name] = _median(X, column)
                if_missing = stand_ins[column.name]
            terms.append(LinearTerm(column, product.coefficient, if_missing))
        rules.append((conditions, ValueConsequent(formula.intercept, (*terms,), formula.bounds)))
    return rules


def _median(X: Any, column: Column) -> float:
    """The lower median, which is a cell's value and so prints as briefly. Zero without cells."""
    cells = np.empty(0) if X is None else matched_table(X, [column]).arrays[0]
    present = cells[~np.isnan(cells)]
    return float(np.quantile(present, 0.5, method="lower")) if len(present) else 0.0
