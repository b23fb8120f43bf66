"""The options of ``skswarm compare``."""

# ruff: noqa: RUF009  # `flag` makes a field

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.options import flag, option, repeated


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    data: Annotated[
        list[Path], typer.Argument(metavar="DATA...", help="Tables, each of them one data set.")
    ]
    target: Sequence[str] = repeated(
        "COLUMN", "The column to predict; repeat if tables differ. Without it, clusterings."
    )
    method: Sequence[str] = repeated("NAME", "A method to run; by default a few usual ones.")
    vary: Sequence[str] = repeated(
        "NAME=VALUE", "Run the method with this one part or parameter changed."
    )
    task: Literal["classification", "regression", "clustering"] | None = flag(
        "NAME", "classification, regression or clustering; else the target decides."
    )
    weight: shared.Weight = None
    count: shared.Count = None
    folds: int | None = flag("N", "Of each table; by default 10.", min=2)
    repeats: int | None = flag("N", "By default 1, and 5 for clustering.", min=1)
    scoring: str | None = flag(
        "NAME", "A scikit-learn scorer; without a target, silhouette or bits_saved."
    )
    max_evals: int | None = flag("N", "Each search's budget of evaluations.", min=1)
    checkpoint: Path | None = flag("DIR", "Keep finished fits here, to resume from.")
    output: Annotated[
        Path | None, option("--output", "FILE", "Write each fit's row as CSV.", "-o")
    ] = None
    report: shared.Report = None
