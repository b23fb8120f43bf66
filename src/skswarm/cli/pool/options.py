"""The options of ``skswarm pool``'s commands."""

# ruff: noqa: RUF009  # `flag` makes a field

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.options import flag, option, repeated, switch


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    example: Annotated[
        Path, typer.Argument(metavar="EXAMPLE", help="A table of public or made-up rows.")
    ]
    target: Annotated[str, option("--target", "COLUMN", "The column to predict.")]
    output: Annotated[Path | None, option("--output", "FILE", "Write the plan here.", "-o")] = None
    task: Literal["classification", "regression"] | None = flag(
        "NAME", "classification or regression; by default the target decides."
    )
    bins: int = flag("N", "About so many bins for a column of numbers or dates.", 10)


@dataclass(frozen=True, kw_only=True)
class ShareOptions:
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="The plan that all sites follow.")]
    data: shared.Tables
    output: Annotated[Path | None, option("--output", "FILE", "Write the summary here.", "-o")] = (
        None
    )
    epsilon: float = flag("E", "The privacy to spend; lower is more private.", 1.0)
    delta: float = flag("D", "Keep it below one over the number of people.", 1e-6)
    group: str | None = flag("COLUMN", "Protect each person, whom this column names.")
    budget: float | None = flag("E", "The most for all summaries; by default the first's epsilon.")
    ledger: Path | None = flag("FILE", "Count every summary in this ledger, not one beside DATA.")
    check: bool = switch("Only say how the table fits the plan. It spends nothing.")


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    summaries: Annotated[
        list[Path], typer.Argument(metavar="SUMMARY...", help="One for each site.")
    ]
    output: shared.ModelOutput = None
    rules: bool = switch("Give a rule list, which the scorecard teaches.")
    positive: str | None = flag("LABEL", "The class of interest; by default the rarer of two.")
    cost: Sequence[str] = repeated("LABEL=NUMBER", "The cost of misjudging a row of this class.")
    monotone: Sequence[str] = repeated(
        "COLUMN=+1|-1", "The positive class, or the number, only rises or falls."
    )
    ignore: Sequence[str] = repeated("COLUMN", "Use no term on this column.")
    fixed: Path | None = flag("FILE", "Keep the terms in this text, and add to them.")
    settings: shared.Settings = None
    seed: int = flag("N", "One seed gives one result.", shared.DEFAULT_SEED, min=0, max=2**32 - 1)
    jobs: shared.Jobs = -1
