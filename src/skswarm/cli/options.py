"""The arguments and options that commands share."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from skswarm.io.tables.options import ReadOptions

DEFAULT_SEED = 0

Command = Callable[..., None]


def option(name: str, metavar: str, text: str, *aliases: str, **checks: Any) -> Any:
    return typer.Option(*aliases, name, metavar=metavar, help=text, **checks)


def _not_zero(jobs: int) -> int:
    if jobs == 0:
        raise typer.BadParameter("give a number of threads, or -1 for all cores.")
    return jobs


Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="A table: CSV, TSV, Parquet, Excel, ARFF or .lrn.")
]
Tables = Annotated[
    Path, typer.Argument(metavar="DATA", help="A table, or a folder or quoted glob of them.")
]
Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", "Work on this Dask scheduler's workers.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.")]
Keep = Annotated[list[str] | None, option("--keep", "COLUMN", "Copy this column to the output.")]
ModelOutput = Annotated[Path | None, option("--output", "FILE", "Save the model as JSON.", "-o")]
Report = Annotated[Path | None, option("--report", "FILE", "Write a report as one HTML page.")]
Weight = Annotated[
    str | None, option("--weight", "COLUMN", "Relative weights: only their ratios matter.")
]
Count = Annotated[str | None, option("--count", "COLUMN", "How many rows each row stands for.")]
Jobs = Annotated[int, option("--jobs", "N", "Cores to use; -1 is all.", callback=_not_zero)]
MaxTime = Annotated[float | None, option("--max-time", "SECONDS", "Stop the search after this.")]


@dataclass(frozen=True, kw_only=True)
class _Fitting:
    """Of every command that fits."""

    settings: Annotated[
        list[str] | None, option("--set", "NAME=VALUE", "Set a method's parameter.")
    ] = None
    seed: Annotated[
        int, option("--seed", "N", "One seed gives one result.", min=0, max=2**32 - 1)
    ] = DEFAULT_SEED
    jobs: Jobs = -1
    ignore: Annotated[list[str] | None, option("--ignore", "COLUMN", "Leave this column out.")] = (
        None
    )
    use: Annotated[
        list[str] | None, option("--use", "COLUMN", "Use a column that looks like an identifier.")
    ] = None
    categorical: Annotated[
        list[str] | None, option("--categorical", "COLUMN", "Read this column's numbers as codes.")
    ] = None
    date: Annotated[
        list[str] | None, option("--date", "COLUMN", "Read 45306, 20240131 or Jan-24 as a date.")
    ] = None
    ordinal: Annotated[
        list[str] | None,
        option("--ordinal", "COLUMN=A,B,C", "Give a column's categories an order, lowest first."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class _Reading:
    """Of every command that reads a table."""

    missing: Annotated[
        list[str] | None, option("--missing", "VALUE", "Read this value as missing.")
    ] = None
    sheet: Annotated[
        str | None, option("--sheet", "NAME", "A workbook's sheet, by name or number.")
    ] = None
    encoding: Annotated[
        str | None, option("--encoding", "NAME", "The text encoding, such as cp1250.")
    ] = None
    delimiter: Annotated[
        str | None, option("--delimiter", "CHAR", "The character between cells; tab or space.")
    ] = None
    decimal: Annotated[str | None, option("--decimal", "CHAR", "The decimal mark: . or ,")] = None
    date_order: Annotated[
        Literal["dmy", "mdy"] | None,
        option("--date-order", "dmy|mdy", "Whether the day or the month leads in 01/02/2024."),
    ] = None
    latest_year: Annotated[
        int | None, option("--latest-year", "YEAR", "The last year that two digits stand for.")
    ] = None
    header_row: Annotated[
        int | None, option("--header-row", "N", "The row of column names; 0 for none.")
    ] = None
    skip_rows: Annotated[
        str | None, option("--skip-rows", "ROWS", "Leave out rows, such as 2,40-45,90-.")
    ] = None
    all_rows: Annotated[
        bool, typer.Option("--all-rows", help="Keep empty rows, units, totals and remarks.")
    ] = False
    ragged: Annotated[
        Literal["pad", "skip"] | None,
        option("--ragged", "HOW", "pad fills up short rows; skip leaves out long and short ones."),
    ] = None
    duplicates: Annotated[
        Literal["number", "first"] | None,
        option("--duplicates", "HOW", "number the columns of one name, or keep the first."),
    ] = None


def reads_tables(command: Command) -> Command:
    """Give a command the options for reading, which it gets from ``read_options``."""
    return _with_options(command, _Reading)


def fits_tables(command: Command) -> Command:
    """Give a command the options for fitting and reading, which it gets from ``fit_options``."""
    return _with_options(command, _Fitting, _Reading)


def _with_options(command: Command, *shared: type) -> Command:
    """Typer finds a command's options in its signature, and keeps their values in the context.

    A parameter whose type is a dataclass stands for an option for each of its fields.
    """
    own = signature(command).parameters
    groups = {
        name: p.annotation
        for name, p in own.items()
        if isinstance(p.annotation, type) and is_dataclass(p.annotation)
    }

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given[field.name] for field in fields(group)})
        command(**{name: given[name] for name in own})

    options = [parameter for name, parameter in own.items() if name not in groups]
    for group in (*groups.values(), *shared):
        options += signature(group).parameters.values()
    vars(run)["__signature__"] = Signature(options)
    return run


def refuse_more_files(context: typer.Context) -> None:
    """A shell turns a glob without quotes into many arguments."""
    if context.args:
        context.fail(
            f"Got an unexpected extra argument ({context.args[0]}). For several files, give their "
            "folder, or a glob in quotes: 'loans/*.csv'."
        )


def read_options(context: typer.Context) -> "ReadOptions":
    """Gather the reader's options from a command whose parameters have the same names."""
    from skswarm.io.tables.options import ReadOptions

    given: dict[str, Any] = {
        field.name: tuple(value) if isinstance(value, list) else value
        for field in fields(ReadOptions)
        if (value := context.params.get(field.name)) is not None
    }
    named = (context.params.get(name) for name in ("target", "label"))
    given["labels"] = tuple(name for name in named if isinstance(name, str))
    return ReadOptions(**given)


def fit_options(context: typer.Context) -> dict[str, Any]:
    """The fields that every ``Job`` has, but for its data."""
    given = context.params
    return {
        "options": read_options(context),
        "seed": given["seed"],
        "jobs": given["jobs"],
        **{name: list(given[name] or ()) for name in ("settings", "use", "ordinal")},
    }
