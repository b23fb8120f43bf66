"""What the words of rule text stand for: its columns, their values and its classes.

They are found in a table where there is one, and otherwise inferred from their spelling.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.data.missing_codes import code_cells, joint_codes
from skswarm.core.data.table import Category, Column, Table, plain_number
from skswarm.core.messages import suggestion
from skswarm.rules.formats.derived import DerivedColumn
from skswarm.rules.formats.derived_syntax import derived_column
from skswarm.rules.formats.syntax import DATE, MISSING_WORDS, ORDERINGS, Clause, Outline, Token

_BOOLEANS = {"true": True, "false": False}


def check_name(name: Token, names: Iterable[str]) -> None:
    if name.text not in names:
        name.fail(f"There is no column {name.text!r}. {suggestion(name.text, names)}")


def refuse_missing(token: Token) -> None:
    if not token.text or token.key in MISSING_WORDS:
        token.fail("No value equals a missing one: write 'is missing' or 'is not missing'.")


def lookup(values: Iterable[Any]) -> dict[Any, Any]:
    """Maps any equal value to the one that the data holds: 1.0 to 1, say."""
    return {value: value for value in values}


def find(token: Token, known: Mapping[Any, Any]) -> Any:
    """The known value that a token spells, or None. Its quotes matter only if both would fit."""
    spellings = (_literal(token), token.text, token.number, _BOOLEANS.get(token.text.lower()))
    return next((known[spelling] for spelling in spellings if spelling in known), None)


def _literal(token: Token) -> Category:
    """A token's value, by its spelling alone."""
    if token.key in _BOOLEANS:
        return _BOOLEANS[token.key]
    number = None if token.kind == "quoted" else token.number
    is_padded = token.text[:1] == "0" and token.text[1:2].isdigit()  # a code, such as 007
    return token.text if number is None or math.isinf(number) or is_padded else number


def new_category(token: Token, column: Column | None = None) -> Category:
    # Nominal categories are sorted with text last, so the first tells whether all are text.
    if column and column.categories and isinstance(column.categories[0], str):
        return token.text
    value = _literal(token)
    return plain_number(value) if isinstance(value, float) else value


def inferred_classes(tokens: Sequence[Token]) -> np.ndarray:
    labels: list[Any] = [_literal(token) for token in tokens]
    if any(isinstance(label, str) for label in labels):
        return np.array(sorted({token.text for token in tokens}), dtype=object)
    classes = np.array(sorted(set(labels)))
    # NumPy would round integers that fit no one integer type.
    return (
        classes if set(classes.tolist()) == set(labels) else np.array(sorted(set(labels)), object)
    )


def named_columns(outline: Outline, X: Any) -> list[Column]:
    """The columns that a text uses, with their missing codes: from ``X``, or else inferred."""
    uses: dict[str, list[Clause]] = {}
    for clause in outline.clauses:
        uses.setdefault(clause.name.text, []).append(clause)
    for product in outline.products:  # as good a sign of numbers as a comparison with one
        zero = replace(product.name, kind="word", text="0")
        uses.setdefault(product.name.text, []).append(Clause(product.name, ">", (zero,)))
    for derivation in outline.derivations.values():
        for token, is_date in derivation.sources():
            value = replace(token, kind="word", text="1970-01-01" if is_date else "0")
            uses.setdefault(token.text, []).append(Clause(token, ">", (value,)))
    uses = {name: clauses for name, clauses in uses.items() if name not in outline.derivations}
    codes: dict[str, tuple[Category, ...]] = {}
    for clause in outline.missing_codes:
        if (name := clause.name.text) in outline.derivations:
            clause.name.fail("A derived column has no missing codes. Give them to its sources.")
        codes[name] = joint_codes(codes.get(name, ()), map(_code, clause.values))
    if X is None:
        columns = [_inferred_column(clauses) for clauses in uses.values()]
    else:
        source = Source(X)
        for clause in outline.missing_codes:
            check_name(clause.name, source.positions)
        columns = [_found_column(source, uses[name], codes.get(name, ())) for name in uses]
    found = {column.name: _with_codes(column, codes.get(column.name, ()), X) for column in columns}
    known = found | {name: DerivedColumn(name, "numeric") for name in outline.derivations}
    return [*found.values(), *(derived_column(d, known) for d in outline.derivations.values())]


def check_declared(outline: Outline, columns: Sequence[Column]) -> None:
    """What a text declares of its columns must be true of those that a search has."""
    _check_codes(outline, columns)
    known = {column.name: column for column in columns}
    for name, derivation in outline.derivations.items():
        if derived_column(derivation, known) != known.get(name):
            derivation.name.fail(f"The learner's derived_columns do not have this as {name!r}.")


def _check_codes(outline: Outline, columns: Sequence[Column]) -> None:
    """A search would take for a value what the rules that it is given take for missing."""
    known = {column.name: code_cells(column.missing_codes) for column in columns}
    for clause in outline.missing_codes:
        name = clause.name.text
        for token in clause.values:
            if name in known and _code(token) not in known[name]:
                token.fail(
                    f"The rules take {token.text!r} in {name!r} for missing, but the table does "
                    f"not. Read it with --missing={token.text}, or make those cells empty and "
                    "delete this line."
                )


def ordered_column(column: Column, tokens: Sequence[Token]) -> Column:
    """A column under the order that these tokens declare."""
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


def _compares_quantities(clause: Clause) -> bool:
    """Whether a clause, read without its column, treats it as numbers or dates."""
    if clause.operator in ORDERINGS or clause.brackets in ("(]", "[)"):
        return any(v.number is not None or DATE.fullmatch(v.text) for v in clause.values)
    is_pair = clause.brackets in ("()", "[]") and len(clause.values) == 2
    return is_pair and all(value.is_quantity for value in clause.values)


def _inferred_column(clauses: Sequence[Clause]) -> Column:
    name = clauses[0].name.text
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


def _found_column(source: Source, clauses: Sequence[Clause], codes: tuple[Category, ...]) -> Column:
    """The table's column, as the kind that the text takes it for where the table allows both."""
    check_name(clauses[0].name, source.positions)
    name = clauses[0].name.text
    if codes and source.holds_text(name):  # a word that means missing does not make numbers text
        source = Source(source.read_as([replace(_inferred_column(clauses), missing_codes=codes)]))
    tokens = [value for clause in clauses for value in clause.values]
    is_ordered = clauses[0].operator == "order"
    is_quantity = not is_ordered and any(map(_compares_quantities, clauses))
    as_typed = tokens and not is_quantity and source.holds_text(name)
    table = source.read([name], [name] if as_typed else [])
    found = table.columns[0]
    if found.kind != "ordinal" and table.missing(name).all():
        return _inferred_column(clauses)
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


def _with_codes(column: Column, declared: Sequence[Category], X: Any) -> Column:
    """A column with the declared codes, and those with which ``X`` was read."""
    given = X.column(column.name)[0].missing_codes if isinstance(X, Table) else ()
    if not (codes := joint_codes(given, declared)):
        return column
    matching = code_cells(codes)
    categories = tuple(category for category in column.categories if category not in matching)
    return replace(column, categories=categories, missing_codes=codes)


def _code(token: Token) -> Category:
    if not token.text:
        token.fail("Empty text is missing already.")
    if token.kind == "word" and token.number is not None and math.isinf(token.number):
        return str(token.number)
    value = _literal(token)
    if isinstance(value, bool):
        return token.text
    return plain_number(value) if isinstance(value, float) else value
