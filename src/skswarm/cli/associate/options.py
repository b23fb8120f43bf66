"""The options of ``skswarm associate``."""

# ruff: noqa: RUF009  # `flag` makes a field

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.options import flag


@dataclass(frozen=True, kw_only=True)
class AssociationOptions:
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table, or a file of baskets.")]
    output: shared.ModelOutput = None
    report: shared.Report = None
    csv: Path | None = flag("FILE", "Write the rules and their measures as CSV.")
    layout: Literal["table", "baskets", "one-hot"] | None = flag(
        "NAME", "table; baskets, one a line; or one-hot, an item a column."
    )
    transaction: str | None = flag("COLUMN", "With a row for each item: the basket's id.")
    item: str | None = flag("COLUMN", "The column of items: one a row, or a basket a cell.")
    consequent: str | None = flag("WHAT", "End every rule in this column, condition or item.")
    rank_by: Literal["leverage", "lift"] | None = flag(
        "NAME", "leverage, the default; or lift, which finds rules of rare items."
    )
    max_rules: int | None = flag("N", "The most rules; the default is 20.")
    max_len: int | None = flag("N", "The most items in a rule; the default is 4.")
    min_support: float | None = flag("SHARE", "The least share of rows, such as 0.01.")
    min_confidence: float | None = flag("SHARE", "The least confidence, such as 0.8.")
    max_overlap: float | None = flag(
        "SHARE", "How alike two rules' rows may be; the default is 0.5."
    )
    max_time: shared.MaxTime = None
