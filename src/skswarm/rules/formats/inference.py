"""The classes and the kinds of column that rule text implies, alone or beside a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.data.table import Column
from skswarm.rules.formats.literals import check_name, literal, new_category, refuse_missing
from skswarm.rules.formats.syntax import DATE, Clause, Token
from skswarm.rules.model.conditions import ORDERINGS


def inferred_classes(tokens: Sequence[Token]) -> np.ndarray:
    labels: list[Any] = [literal(token) for token in tokens]
    if any(isinstance(label, str) for label in labels):
        return np.array(sorted({token.text for token in tokens}), dtype=object)
    classes = np.array(sorted(set(labels)))
    # NumPy would round integers that fit no one integer type.
    return (
        classes if set(classes.tolist()) == set(labels) else np.array(sorted(set(labels)), object)
    )


def _compares_quantities(clause: Clause) -> bool:
    """Whether a clause, read without its column, treats it as numbers or dates."""
    if clause.operator in ORDERINGS or clause.brackets in ("(]", "[)"):
        return any(v.number is not None or DATE.fullmatch(v.text) for v in clause.values)
    is_pair = clause.brackets in ("()", "[]") and len(clause.values) == 2
    return is_pair and all(value.is_quantity for value in clause.values)


def inferred_column(name: str, clauses: Sequence[Clause]) -> Column:
    tokens = [value for clause in clauses for value in clause.values]
    if clauses[0].operator == "order":
        tokens = list(clauses[0].values)
    else:
        dates = [token for token in tokens if DATE.fullmatch(token.text)]
        is_quantity = any(map(_compares_quantities, clauses))
        if is_quantity or any(token.kind == "word" for token in dates):
            return Column(name, "date" if dates else "numeric")
    for token in tokens:
        refuse_missing(token)
    values = dict.fromkeys(map(new_category, tokens))
    return Column(name, "nominal", tuple(sorted(values, key=lambda v: (isinstance(v, str), v))))


def found_column(source: Source, clauses: Sequence[Clause]) -> Column:
    """The table's column, as the kind that the text takes it for where the table allows both."""
    check_name(clauses[0].name, source.positions)
    name = clauses[0].name.text
    tokens = [value for clause in clauses for value in clause.values]
    is_ordered = clauses[0].operator == "order"
    is_quantity = not is_ordered and any(map(_compares_quantities, clauses))
    as_typed = tokens and not is_quantity and source.holds_text(name)
    table = source.read([name], [name] if as_typed else [])
    found = table.columns[0]
    if found.kind != "ordinal" and table.missing(name).all():
        return inferred_column(name, clauses)
    if found.kind == "numeric" and not is_quantity:
        is_long = any(isinstance(t.number, int) and abs(t.number) > 2**53 for t in tokens)
        if is_ordered or is_long or any(clause.brackets for clause in clauses):
            return source.read([name], [name]).columns[0]
    if found.kind != "nominal" or not is_quantity:
        return found
    if not any(isinstance(category, str) for category in found.categories):
        return Column(name, "numeric")
    is_dates = all(DATE.fullmatch(str(category)) for category in found.categories)
    return Column(name, "date") if is_dates else found
