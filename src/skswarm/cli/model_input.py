"""Reading a table for a model that has been fitted."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skswarm.cli.console import note
from skswarm.cli.row_output import row_note
from skswarm.core.messages import listing
from skswarm.core.table import Column, Table
from skswarm.io import header
from skswarm.io.tables import ReadOptions, read_table
from skswarm.report.wording import count


def read_for_model(
    columns: Sequence[Column],
    path: Path,
    options: ReadOptions,
    keep: Sequence[str],
    unseen: str | None,
) -> tuple[Table, list[tuple[Column, np.ndarray]]]:
    """A model's columns, and the kept ones as typed.

    ``unseen`` says how new categories fare, and is None if the model itself refuses them.
    """
    keep, used = list(dict.fromkeys(keep)), [column.name for column in columns]
    shared = header.match(keep, used).values()
    extra = [name for name in keep if name not in shared]
    table = typed = read_table(
        path, options, like=columns, only=[*used, *extra], as_text=extra, note=row_note(keep)
    )
    if unseen is not None:
        note_unseen_categories(columns, table, unseen)
    if extra != keep:  # The model needs these columns as values, and the output as typed.
        typed = read_table(path, options, only=keep, as_text=keep, note=note)
    return table.select(used), list(map(typed.column, keep))


def note_unseen_categories(trained: Sequence[Column], table: Table, fate: str) -> None:
    for column in trained:
        found, cells = table.column(column.name)
        known = set(column.categories)
        unseen = {i: value for i, value in enumerate(found.categories) if value not in known}
        if not (n_rows := np.isin(cells, list(unseen)).sum()):
            continue
        start = f"Column {column.name!r} has values that training did not see"
        if not column.n_unlisted:
            note(f"{start}, in {count(n_rows, 'row')}: {listing(unseen.values())}. {fate}")
        # Of the categories that a model file left out, only the number is known.
        elif len({str(value).casefold() for value in unseen.values()}) > column.n_unlisted:
            note(
                f"{start}: it saw {column.n_unlisted:,} besides those in the rules, and here are "
                f"{len(unseen):,}: {listing(unseen.values())}. {fate}"
            )
