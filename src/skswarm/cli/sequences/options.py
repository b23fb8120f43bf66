"""The options of ``skswarm sequences``."""

# ruff: noqa: RUF009  # `flag` makes a field

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.options import flag


@dataclass(frozen=True, kw_only=True)
class SequenceOptions:
    data: Annotated[Path, typer.Argument(metavar="LOG", help="A table with a row for each event.")]
    case: str | None = flag("COLUMN", "Whose event it is. Without it, the log is one case.")
    event: str | None = flag("COLUMN", "What happened.")
    time: str | None = flag("COLUMN", "When: dates or numbers. Without it, rows are in order.")
    output: shared.ModelOutput = None
    report: shared.Report = None
    csv: Path | None = flag("FILE", "Write the rules and their measures as CSV.")
    consequent: str | None = flag("EVENT", "End every rule in this event.")
    max_gap: str | None = flag("TIME", "The most time from one event to the next, such as 1d.")
    min_gap: str | None = flag("TIME", "The least time, such as 30min.")
    max_steps: int | None = flag("N", "The most positions from one to the next; 1 is at once.")
    max_rules: int | None = flag("N", "The most rules; the default is 20.")
    max_len: int | None = flag("N", "The most events in a rule; the default is 4.")
    min_support: float | None = flag("SHARE", "The least share of cases, such as 0.01.")
    min_confidence: float | None = flag("SHARE", "The least confidence, such as 0.8.")
    max_overlap: float | None = flag("SHARE", "How alike two rules may be; the default is 0.5.")
    max_time: shared.MaxTime = None
