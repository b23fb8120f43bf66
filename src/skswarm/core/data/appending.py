"""Joining tables whose categorical columns list different categories."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np

from skswarm.core.data.missing_codes import blanked, joint_codes
from skswarm.core.data.table import (
    MISSING_CODE,
    Category,
    Column,
    Table,
    TypedCells,
    blank_cells,
    in_order,
)
from skswarm.core.messages import listing


def joint_column(columns: Sequence[Column]) -> Column:
    """The first column, with the categories and missing codes of all, and the newest year."""
    if all(column == columns[0] for column in columns):
        return columns[0]
    first = replace(
        columns[0],
        missing_codes=joint_codes(*(column.missing_codes for column in columns)),
        latest_year=next((c.latest_year for c in reversed(columns) if c.latest_year), None),
    )
    if not first.is_categorical:
        return first
    if first.kind == "ordinal":
        return replace(first, categories=_joint_order(columns))
    values = {value for column in columns for value in column.categories}
    return replace(first, categories=in_order(values))


def nominal(
    name: str, categories: Collection[Category], missing_codes: tuple[Category, ...] = ()
) -> Column:
    return Column(name, "nominal", in_order(categories), missing_codes)


def recoded(column: Column, cells: np.ndarray, target: Column) -> np.ndarray:
    """The same cells, as codes of another list of categories."""
    if not target.is_categorical or column.categories == target.categories:
        return cells
    index = {value: code for code, value in enumerate(target.categories)}
    codes = [index.get(value, MISSING_CODE) for value in column.categories]
    return np.array([*codes, MISSING_CODE], np.int32)[cells]


def concatenated(parts: Sequence[TypedCells]) -> TypedCells:
    joint = joint_column([column for column, _ in parts])
    return joint, np.concatenate([recoded(*part, joint) for part in parts])


def appended(table: Table, more: Table) -> Table:
    """The rows of both. Each pair of columns is categorical, or of one kind."""
    joined = (concatenated([table.column(name), more.column(name)]) for name in table.names)
    pairs = [blanked(column, cells, column.missing_codes) for column, cells in joined]
    return Table.of(pairs, len(table) + len(more))


def retyped(table: Table, columns: Iterable[Column]) -> Table:
    """These columns in place of the table's empty ones of the same names.

    Until a column has had a value, its kind is only a guess.
    """
    blank = {
        c.name: blanked(c, blank_cells(c, len(table)), table.column(c.name)[0].missing_codes)
        for c in columns
        if table.missing(c.name).all()
    }
    return Table.of([blank.get(name) or table.column(name) for name in table.names], len(table))


def remove_unused_categories(
    table: Table, spared: Mapping[str, Collection[Category]] | None = None
) -> Table:
    """Nominal columns list only the categories that their rows hold, and the spared ones.

    In a stream, a column of identifiers would otherwise grow for ever.
    """
    pairs = list(zip(table.columns, table.arrays, strict=True))
    for position, (column, cells) in enumerate(pairs):
        if column.kind == "nominal":
            held = {column.categories[code] for code in np.unique(cells[cells >= 0]).tolist()}
            held.update((spared or {}).get(column.name, ()))
            kept = replace(column, categories=in_order(held))
            pairs[position] = kept, recoded(column, cells, kept)
    return Table.of(pairs, len(table))


def _joint_order(columns: Sequence[Column]) -> tuple[Category, ...]:
    name, sorter = columns[0].name, TopologicalSorter[Category]()
    for column in columns:
        for level in column.categories:
            sorter.add(level)
        for lower, higher in pairwise(column.categories if column.kind == "ordinal" else ()):
            sorter.add(higher, lower)
    try:
        sorter.prepare()
    except CycleError as error:
        raise ValueError(
            f"The levels {listing(error.args[1][1:])} of column {name!r} come in different orders."
        ) from None
    order: list[Category] = []
    while ready := sorter.get_ready():
        if len(ready) > 1:
            raise ValueError(
                f"The order of {listing(ready)} in the ordinal column {name!r} is not known. "
                "Give it as an ordered categorical that lists all of its levels."
            )
        order += ready
        sorter.done(*ready)
    return tuple(order)
