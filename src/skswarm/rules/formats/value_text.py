"""Printing rules that predict numbers, with every digit, in the form that the parser reads."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from skswarm.core.data.table import plain_number
from skswarm.rules.formats.syntax import quote
from skswarm.rules.formats.text import format_rows, format_rules, format_value
from skswarm.rules.model.consequents import ValueConsequent
from skswarm.rules.model.ordered import OrderedRules


def format_value_list(rules: OrderedRules[ValueConsequent]) -> str:
    said, shared = [rule.consequent for rule in rules], shared_stand_ins(rules)
    total = sum(then.coverage for then in said)
    comments = [_statistics(then, total) if total else "" for then in said]
    text = format_rules(rules, "ELSE IF", [formula_parts(then, shared) for then in said], comments)
    if not shared:
        return text
    lines = [f"MISSING {format_value(name)} = {_exact(value)}" for name, value in shared.items()]
    return "\n".join([text, "# What the formulas take in place of an empty cell:", *lines])


def shared_stand_ins(rules: OrderedRules[ValueConsequent]) -> dict[str, float]:
    """The stand-in of each column that has the same one in every formula."""
    found = defaultdict(set)
    for term in (term for rule in rules for term in rule.consequent.terms):
        found[term.column.name].add(term.if_missing)
    return {name: values.pop() for name, values in found.items() if len(values) == 1}


def formula_parts(then: ValueConsequent, declared: Collection[str] = ()) -> list[str]:
    """The intercept, terms and bounds. A term shows its stand-in unless that is ``declared``."""
    parts = [_exact(then.intercept)]
    for term in then.terms:
        name = term.column.name
        name = quote(name) if "-" in name else format_value(name)  # bare, it would be a minus
        if term.column.name not in declared:
            name = f"({name} or {_exact(term.if_missing)})"
        sign = "-" if term.coefficient < 0 else "+"
        parts.append(f"{sign} {_exact(abs(term.coefficient))} * {name}")
    if then.bounds is not None:
        parts.append(f"WITHIN [{', '.join(map(_exact, then.bounds))}]")
    return parts


def format_measure(number: float) -> str:
    """A measured quantity, to three digits or else to the unit."""
    if number and not 1e-4 <= abs(number) < 1e12:
        return f"{number:.3g}"
    if abs(number) >= 100:
        return f"{number:,.0f}"
    return np.format_float_positional(number, 3, fractional=False, trim="-")


def _exact(number: float) -> str:
    return str(plain_number(number))


def _statistics(then: ValueConsequent, total: float) -> str:
    if not then.coverage:
        return "0 rows"
    return f"{format_rows(then.coverage, total)}, RMSE {format_measure(then.error)}"
