"""Reading a table for a model that has been fitted."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skswarm.cli.shared.console import note
from skswarm.cli.shared.tables.row_output import row_note
from skswarm.core.data.table import Column, Table
from skswarm.core.messages import listing
from skswarm.io.tables import header
from skswarm.io.tables.reading import ReadOptions, read_table
from skswarm.report.wording import count
from skswarm.rules.formats.derived import source_columns
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.gross_changes import gross_changes
from skswarm.rules.model.profile import unseen_codes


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
    columns = source_columns(columns)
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


def note_gross_changes(rules: RuleModel, table: Table) -> None:
    """Unseen categories have a note of their own."""
    for change in gross_changes(rules.profile, rules.columns, table, with_unseen=False):
        note(change)


def note_unseen_categories(trained: Sequence[Column], table: Table, fate: str) -> None:
    """Name no value that may be among those that a model file left out."""
    for column in trained:
        found, cells = table.column(column.name)
        unseen = {code: found.categories[code] for code in unseen_codes(column, found) or ()}
        if n_rows := np.isin(cells, list(unseen)).sum():
            note(
                f"Column {column.name!r} has values that training did not see, in "
                f"{count(n_rows, 'row')}: {listing(unseen.values())}. {fate}"
            )
