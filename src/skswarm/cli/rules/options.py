"""The options that ``skswarm rules`` and ``skswarm scorecard`` share."""

# ruff: noqa: RUF009  # `flag` makes a field

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.options import flag, option, repeated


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
    positive: str | None = flag("LABEL", "The class of interest; by default the rarer of two.")
    weight: shared.Weight = None
    count: shared.Count = None
    cost: Sequence[str] = repeated(
        "LABEL=NUMBER", "The cost of misjudging a row of this class; else 1."
    )
    monotone: Sequence[str] = repeated(
        "COLUMN=+1|-1", "The positive class, or the number, only rises or falls."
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
