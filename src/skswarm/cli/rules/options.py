"""The options that ``skswarm rules`` and ``skswarm scorecard`` share."""

# ruff: noqa: RUF009  # `flag` makes a field

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.options import flag, option, repeated


def _share(typed: str) -> float:
    try:
        share = float(typed.strip().removesuffix("%")) / (100 if "%" in typed else 1)
    except ValueError:
        share = 0
    if not 0 < share < 1:
        raise typer.BadParameter("give a number above 0 and below 1, such as 0.1 or 10%.")
    return share


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    data: shared.Tables
    target: Annotated[str, option("--target", "COLUMN", "The column to predict.")]
    output: shared.ModelOutput = None
    report: shared.Report = None
    task: Literal["classification", "regression"] | None = flag(
        "NAME", "classification or regression; by default the target decides."
    )
    test: Path | None = flag("FILE", "Estimate on this table's rows.")
    test_option: Sequence[str] = repeated(
        "NAME=VALUE", "Read that table in its own way, as in sheet=2025."
    )
    group: str | None = flag("COLUMN", "Keep the rows of one customer, say, in one fold.")
    time: str | None = flag("COLUMN", "Estimate on rows that are later in this column.")
    audit: Sequence[str] = repeated("COLUMN", "Show decisions and errors by this column's groups.")
    positive: str | None = flag("LABEL", "The class of interest; by default the rarer of two.")
    weight: shared.Weight = None
    count: shared.Count = None
    cost: Sequence[str] = repeated(
        "LABEL=NUMBER", "The cost of misjudging a row of this class; else 1."
    )
    cutoff: float | None = flag(
        "CHANCE", "Predict the positive class from this probability.", parser=_share
    )
    share: float | None = flag(
        "SHARE", "Predict it for at most this share of the rows, such as 10%.", parser=_share
    )
    monotone: Sequence[str] = repeated(
        "COLUMN=+1|-1", "The positive class, or the number, only rises or falls."
    )
    dominance: Sequence[str] = repeated(
        "'A OVER B'", "It is never lower under condition A than under B."
    )
    together: Sequence[str] = repeated("COLUMN,…", "These share rules only with each other.")
    apart: Sequence[str] = repeated("COLUMN,…", "No two of these share a rule.")
    derive: Sequence[str] = repeated(
        "[NAME=]FORMULA", "Add a column that the model computes, as in dti=debt/income."
    )
    start: Path | None = flag("FILE", "Start from the model in this text, and improve.")
    fixed: Path | None = flag("FILE", "Keep what this text says, and add to it.")
    score: Path | None = flag("FILE", "Score the model in this text or .json, with no search.")
    size: int | None = flag("N", "Keep the search's best model of at most this size.", min=0)


@dataclass(frozen=True, kw_only=True)
class ClusterOptions:
    scheduler: shared.Scheduler = None
    workers: int | None = flag("N", "Start a local cluster of so many workers.", min=1)
    worker_memory: str | None = flag("SIZE", "Each local worker's memory, such as 2GB.")
    checkpoint: Path | None = flag("DIR", "Keep a cluster's answers here, to resume from.")
