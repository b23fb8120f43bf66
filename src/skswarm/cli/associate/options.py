"""The options of ``skswarm associate``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from skswarm.cli import options as shared
from skswarm.cli.options import option


@dataclass(frozen=True, kw_only=True)
class AssociationOptions:
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table, or a file of baskets.")]
    output: shared.ModelOutput = None
    report: shared.Report = None
    csv: Annotated[
        Path | None, option("--csv", "FILE", "Write the rules and their measures as CSV.")
    ] = None
    layout: Annotated[
        Literal["table", "baskets", "one-hot"] | None,
        option("--layout", "NAME", "table; baskets, one a line; or one-hot, an item a column."),
    ] = None
    transaction: Annotated[
        str | None, option("--transaction", "COLUMN", "With a row for each item: the basket's id.")
    ] = None
    item: Annotated[
        str | None,
        option("--item", "COLUMN", "The column of items: one a row, or a basket a cell."),
    ] = None
    consequent: Annotated[
        str | None,
        option("--consequent", "WHAT", "End every rule in this column, condition or item."),
    ] = None
    max_rules: Annotated[
        int | None, option("--max-rules", "N", "The most rules; the default is 20.")
    ] = None
    max_len: Annotated[
        int | None, option("--max-len", "N", "The most items in a rule; the default is 4.")
    ] = None
    min_support: Annotated[
        float | None, option("--min-support", "SHARE", "The least share of rows, such as 0.01.")
    ] = None
    min_confidence: Annotated[
        float | None, option("--min-confidence", "SHARE", "The least confidence, such as 0.8.")
    ] = None
    max_overlap: Annotated[
        float | None,
        option("--max-overlap", "SHARE", "How alike two rules' rows may be; the default is 0.5."),
    ] = None
    max_time: shared.MaxTime = None
