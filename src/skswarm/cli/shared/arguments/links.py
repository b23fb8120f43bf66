"""The options that give the links between a table's rows."""

# ruff: noqa: RUF009  # `flag` makes a field

from dataclasses import dataclass
from pathlib import Path

import typer

from skswarm.cli.shared.arguments.options import flag, switch


@dataclass(frozen=True, kw_only=True)
class LinkOptions:
    links: Path | None = flag("FILE", "Use the links between rows: two names on each line.")
    id: str | None = flag("COLUMN", "The column whose names --links uses.")
    link_weight: str | None = flag("COLUMN", "The column of that file that weighs the links.")

    def check(self, context: typer.Context) -> None:
        if self.links is not None and self.id is None:
            context.fail("--links needs --id COLUMN, the column that names the rows.")
        if self.links is None and (given := [name for name, value in vars(self).items() if value]):
            context.fail(f"--{given[0].replace('_', '-')} is for --links FILE. Give one.")


@dataclass(frozen=True, kw_only=True)
class LinkFitOptions(LinkOptions):
    directed: bool = switch("Tell the links out of a row from those into it.")
