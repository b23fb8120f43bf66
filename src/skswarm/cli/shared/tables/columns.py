"""The columns that options name."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.core.data.table import Column, Table
from skswarm.core.messages import listing
from skswarm.io.tables import header
from skswarm.io.tables.columns.categories import match_trained
from skswarm.io.tables.reading import ReadOptions, read_table
from skswarm.io.tables.source import Note


def read_ordered(
    path: Path,
    options: ReadOptions,
    orders: Sequence[Column],
    as_text: Collection[str] = (),
    note: Note = note,
) -> Table:
    """Read a table, some of whose columns have the given orders of categories."""
    coded = (*options.categorical, *(order.name for order in orders))
    table = read_table(path, replace(options, categorical=coded), as_text=as_text, note=note)
    return reduce(with_order, orders, table)


def refuse_ignored(flag: str, names: Sequence[str], options: ReadOptions) -> None:
    for name in names:
        if header.match([name], options.ignore):
            raise ValueError(f"{name!r} is given to both {flag} and --ignore.")


def find_column(typed: str, table: Table, flag: str) -> str:
    return find_name(typed, table.names, flag)


def find_name(typed: str, names: Collection[str], flag: str) -> str:
    """The name of the column that a user typed, matched as the reader matches names."""
    with blaming(flag):
        [name] = header.require([typed], names)
    return name


def with_order(table: Table, order: Column) -> Table:
    name = find_column(order.name, table, "--ordinal")
    found, codes = table.column(name)
    cells = [*found.categories, ""]
    order = replace(order, name=name, missing_codes=found.missing_codes)
    ordered = match_trained(order, cells, codes, ".", lambda said: note(f"In {name!r}, {said}."))
    if unlisted := ordered[0].categories[len(order.categories) :]:
        raise ValueError(f"--ordinal leaves out these values of {name!r}: {listing(unlisted)}.")
    pairs = [(order, ordered[1]) if n == name else table.column(n) for n in table.names]
    return Table.of(pairs, len(table))
