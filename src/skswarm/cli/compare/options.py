"""The options of ``skswarm compare``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from skswarm.cli import options as shared
from skswarm.cli.options import option


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    data: Annotated[
        list[Path], typer.Argument(metavar="DATA...", help="Tables, each of them one data set.")
    ]
    target: Annotated[
        list[str], option("--target", "COLUMN", "The column to predict; repeat if tables differ.")
    ]
    method: Annotated[
        list[str] | None,
        option("--method", "NAME", "A method to run; by default a few usual ones."),
    ] = None
    vary: Annotated[
        list[str] | None,
        option("--vary", "NAME=VALUE", "Run the method with this one part or parameter changed."),
    ] = None
    task: Annotated[
        Literal["classification", "regression", "clustering"] | None,
        option(
            "--task", "NAME", "classification, regression or clustering; else the target decides."
        ),
    ] = None
    weight: shared.Weight = None
    count: shared.Count = None
    folds: Annotated[int | None, option("--folds", "N", "Of each table; by default 10.", min=2)] = (
        None
    )
    repeats: Annotated[
        int | None, option("--repeats", "N", "By default 1, and 5 for clustering.", min=1)
    ] = None
    scoring: Annotated[
        str | None, option("--scoring", "NAME", "A scikit-learn scorer, such as balanced_accuracy.")
    ] = None
    max_evals: Annotated[
        int | None, option("--max-evals", "N", "Each search's budget of evaluations.", min=1)
    ] = None
    checkpoint: Annotated[
        Path | None, option("--checkpoint", "DIR", "Keep finished fits here, to resume from.")
    ] = None
    output: Annotated[
        Path | None, option("--output", "FILE", "Write each fit's row as CSV.", "-o")
    ] = None
    report: shared.Report = None
