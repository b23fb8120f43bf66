"""The lines of rule text that name a column's missing codes: ``MISSING months in {-9}``."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from skswarm.core.data.frames import Source
from skswarm.core.data.missing_codes import code_cells, joint_codes
from skswarm.core.data.table import Category, Column, Table, plain_number
from skswarm.rules.formats.inference import found_column, inferred_column
from skswarm.rules.formats.literals import literal
from skswarm.rules.formats.syntax import Clause, Outline, Token


def declared_codes(outline: Outline) -> dict[str, tuple[Category, ...]]:
    codes: dict[str, tuple[Category, ...]] = {}
    for clause in outline.missing_codes:
        name = clause.name.text
        codes[name] = joint_codes(codes.get(name, ()), map(_code, clause.values))
    return codes


def coded_column(
    source: Source, clauses: Sequence[Clause], declared: Mapping[str, tuple[Category, ...]]
) -> Column:
    """As ``found_column``, but a word that means missing does not make numbers text."""
    name = clauses[0].name.text
    if name in declared and name in source.positions and source.holds_text(name):
        like = replace(inferred_column(name, clauses), missing_codes=declared[name])
        source = Source(source.read_as([like]))
    return found_column(source, clauses)


def with_codes(column: Column, declared: Mapping[str, Sequence[Category]], X: Any) -> Column:
    """A column with the declared codes, and those with which ``X`` was read."""
    given = X.column(column.name)[0].missing_codes if isinstance(X, Table) else ()
    if not (codes := joint_codes(given, declared.get(column.name, ()))):
        return column
    matching = code_cells(codes)
    categories = tuple(category for category in column.categories if category not in matching)
    return replace(column, categories=categories, missing_codes=codes)


def check_codes(outline: Outline, columns: Sequence[Column]) -> None:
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


def _code(token: Token) -> Category:
    if not token.text:
        token.fail("Empty text is missing already.")
    if token.kind == "word" and token.number is not None and math.isinf(token.number):
        return str(token.number)
    value = literal(token)
    if isinstance(value, bool):
        return token.text
    return plain_number(value) if isinstance(value, float) else value
