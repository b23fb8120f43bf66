"""Reading a stream's batches: the first decides the columns, and later ones must have them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.steps import screen
from skswarm.cli.shared.fitting.streams import contradiction
from skswarm.cli.shared.tables.model_input import note_unseen_categories
from skswarm.core.data.missing_codes import joint_codes
from skswarm.core.data.table import Column, Table
from skswarm.core.messages import listing
from skswarm.evaluation.screening import IDENTIFIERS, unusable_columns
from skswarm.io.tables import header
from skswarm.io.tables.reading import ReadOptions, read_table
from skswarm.io.tables.source import Note


def screen_first_batch(table: Table, wanted: Collection[str]) -> dict[str, str]:
    """A column that has one value so far may vary in later batches."""
    odd = unusable_columns(table)
    return screen(table, [*wanted, *(name for name in odd if odd[name] not in IDENTIFIERS)])


def screen_next_batch(
    table: Table, columns: Sequence[Column], use: Collection[str]
) -> dict[str, str]:
    used = {column.name for column in columns}
    others = [name for name in table.names if name not in used]
    ignored = dict.fromkeys(others, "the stream began without it")
    if ignored:
        note(f"Ignored {listing(ignored)}: the stream began without it.")
    odd = unusable_columns(table)
    identifiers = {name: odd[name] for name in odd if odd[name] in IDENTIFIERS}
    for name in used.intersection(identifiers).difference(use):
        note(
            f"The stream uses {name!r}, though {odd[name]}. "
            "To leave it out, start a new stream with --ignore."
        )
    return ignored | {name: odd[name] for name in identifiers if name in ignored}


def refuse_other_columns(
    stream: Path,
    remembered: Table,
    options: ReadOptions,
    orders: Sequence[Column],
    use: Sequence[str],
    apart: dict[str, str | None],
) -> None:
    """``apart`` has the flags that take a column out of the features, and their columns."""
    for flag, names, kinds in (
        ("--ignore", options.ignore, ()),
        *((flag, [name], ()) for flag, name in apart.items() if name),
        ("--categorical", options.categorical, ("nominal", "ordinal")),
        ("--ordinal", [order.name for order in orders], ("ordinal",)),
    ):
        for name in header.match(names, remembered.names):
            if (kind := remembered.column(name)[0].kind) not in kinds:
                raise contradiction(
                    stream, f"{flag} {name}", f"{name!r} as one of its {kind} columns"
                )
    for name in use:
        if not header.match([name], remembered.names):
            raise contradiction(stream, f"--use {name}", f"no column {name!r}")


def read_next_batch(
    path: Path,
    options: ReadOptions,
    orders: Sequence[Column],
    remembered: Table,
    also: Sequence[Column] = (),
    note: Note = note,
) -> Table:
    """The stream's columns as it holds them, and then the file's others, such as ``also``."""
    columns = {column.name: column for column in remembered.columns}
    for order in orders:
        for name in header.match([order.name], columns):
            columns[name] = replace(order, name=name, missing_codes=columns[name].missing_codes)
    # A column that has had no value has no kind yet.
    like = [c for c in columns.values() if c.is_categorical or not remembered.missing(c.name).all()]
    # The target, the weights and the columns without a kind have no codes of their own to bring.
    codes = joint_codes(*(column.missing_codes for column in remembered.columns))
    whole = [str(code) for code in codes if not isinstance(code, float)]  # in any decimal style
    options = replace(options, missing=(*options.missing, *whole))
    also = [replace(column, missing_codes=codes) for column in also]
    table = read_table(path, options, like=[*like, *also], note=note)
    with blaming(path):
        names = header.require(columns, table.names, ", which the stream uses")
    pairs = map(table.column, table.names)
    renamed = [(replace(c, name=names.get(c.name, c.name)), cells) for c, cells in pairs]
    table = Table.of(renamed, len(table))
    for column in like:
        new = table.column(column.name)[0].categories[len(column.categories) :]
        if new and column.kind == "ordinal":
            raise ValueError(
                f"The order of {column.name!r} lacks {listing(new)}. "
                "Give the whole order with --ordinal."
            )
    note_unseen_categories([c for c in like if c.kind == "nominal"], table, "They are added.")
    return table.select([*columns, *(name for name in table.names if name not in columns)])
