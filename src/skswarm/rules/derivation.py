"""A learner's ``derived_columns``: adding them to its table, and what they ask of constraints."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from skswarm.core.data.table import Column, Table
from skswarm.core.data.validation import refuse_above
from skswarm.core.parameters import of_type, one_of, optional
from skswarm.distributed.schema import Piece, Summary
from skswarm.distributed.table import PartitionedTable
from skswarm.rules.formats.derived import DerivedColumn, derived_among
from skswarm.rules.formats.derived_syntax import declared_in, derived_column, read_derivation
from skswarm.rules.formats.syntax import MAX_DERIVED, Derivation
from skswarm.rules.model.matching import with_derived

DERIVED_PARAMETERS = {
    "derived_columns": optional(of_type("a formula, or a list or dict of them", str, Collection)),
    "derived_mode": one_of("hard", "soft"),
}


def derivations(given: Any) -> list[Derivation]:
    """Those of a formula, a list of them, or a dict from names to formulas."""
    if isinstance(given, Mapping):
        return [read_derivation(text, str(name)) for name, text in given.items()]
    texts = [given] if isinstance(given, str) else () if given is None else given
    return list(map(read_derivation, texts))


def derived_columns(learner: Any, columns: Sequence[Column]) -> list[DerivedColumn]:
    """Those of its parameter, and those that its starting rules declare."""
    if not hasattr(learner, "derived_columns"):
        return []
    typed = [*derivations(learner.derived_columns), *declared_in(str(learner.initial_rules))]
    known, found = {column.name: column for column in columns}, dict[str, DerivedColumn]()
    for derivation in typed:
        column = derived_column(derivation, known | found)
        if column.name in known:
            raise ValueError(f"The table has a column {column.name!r}. Name the formula otherwise.")
        if (first := found.setdefault(column.name, column)) != column:
            raise ValueError(
                f"{column.name!r} is derived both as {first.formula} and as {column.formula}."
            )
        refuse_above(len(found), MAX_DERIVED, "derived columns")
    return list(found.values())


def extended(learner: Any, table: Any) -> Any:
    """A table, in memory or in partitions, with the learner's derived columns after its own."""
    if not (derived := derived_columns(learner, table.columns)):
        return table
    if isinstance(table, Table):
        return with_derived(table, derived)
    assert isinstance(table, PartitionedTable)
    pieces = table.pieces.map(partial(_extended_piece, derived))
    summaries = pieces.total(partial(_summaries, derived, table.unit))
    added = {column.name: summary for column, summary in zip(derived, summaries, strict=True)}
    schema = replace(table.schema, columns=table.schema.columns | added)
    return replace(table, pieces=pieces, schema=schema, columns=(*table.columns, *derived))


def usable_columns(
    parameters: Any, allowed: Sequence[Column], ordered: Collection[str]
) -> list[Column]:
    """Of the columns that are not forbidden, those that a rule may use.

    A formula is refused if a rule could get round a constraint on one of its sources by it.
    """
    names, sources = {column.name for column in allowed}, set()
    for column in derived_among(allowed):
        for name in (source.name for source in column.sources):
            sources.add(name)
            if name not in names:
                raise ValueError(
                    f"The derived column {column.name!r} would bring back {name!r}, which is "
                    "forbidden. To allow a column in formulas only, set derived_mode='hard' and "
                    "do not forbid it."
                )
            if name in ordered and parameters.monotonic_mode == "hard":
                raise ValueError(
                    f"A hard monotone constraint or dominance on {name!r} could be broken through "
                    f"the derived column {column.name!r}. Constrain that instead, or set "
                    "monotonic_mode='soft'."
                )
    is_hard = getattr(parameters, "derived_mode", "soft") == "hard"
    return [column for column in allowed if not (is_hard and column.name in sources)]


def padded(per_column: Any, columns: Sequence[Column], blank: Any) -> list[Any]:
    """A list with an entry for each of the user's columns need have none for the derived ones."""
    entries, n_derived = list(per_column), len(derived_among(columns))
    return entries + [blank] * n_derived * (len(entries) + n_derived == len(columns))


def _extended_piece(derived: Iterable[DerivedColumn], piece: Piece) -> Piece:
    return piece._replace(table=with_derived(piece.table, derived))


def _summaries(derived: Iterable[Column], unit: float, piece: Piece) -> tuple[Summary, ...]:
    weights = None if piece.weights is None else piece.weights / unit  # as the schema has them
    return tuple(Summary.of(piece.name, *piece.table.column(c.name), weights) for c in derived)
