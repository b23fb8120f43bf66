"""The arguments and options that commands share."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from skswarm.io.tables.options import ReadOptions

DEFAULT_SEED = 0

Command = Callable[..., None]


def option(name: str, metavar: str, text: str, *aliases: str) -> Any:
    return typer.Option(*aliases, name, metavar=metavar, help=text)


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

# Every command that fits.
ModelOutput = Annotated[Path | None, option("--output", "FILE", "Save the model as JSON.", "-o")]
Report = Annotated[Path | None, option("--report", "FILE", "Write a report as one HTML page.")]
Seed = Annotated[
    int,
    typer.Option("--seed", metavar="N", min=0, max=2**32 - 1, help="One seed gives one result."),
]
Jobs = Annotated[
    int, typer.Option("--jobs", metavar="N", callback=_not_zero, help="Cores to use; -1 is all.")
]
Settings = Annotated[list[str] | None, option("--set", "NAME=VALUE", "Set a method's parameter.")]
Ignore = Annotated[list[str] | None, option("--ignore", "COLUMN", "Leave this column out.")]
Use = Annotated[
    list[str] | None, option("--use", "COLUMN", "Use a column that looks like an identifier.")
]
Categorical = Annotated[
    list[str] | None, option("--categorical", "COLUMN", "Read this column's numbers as codes.")
]
Date = Annotated[
    list[str] | None, option("--date", "COLUMN", "Read 45306, 20240131 or Jan-24 as a date.")
]
Ordinal = Annotated[
    list[str] | None,
    option("--ordinal", "COLUMN=A,B,C", "Give a column's categories an order, lowest first."),
]

# Every command that reads a table.
Missing = Annotated[list[str] | None, option("--missing", "VALUE", "Read this value as missing.")]
Sheet = Annotated[str | None, option("--sheet", "NAME", "A workbook's sheet, by name or number.")]
Encoding = Annotated[str | None, option("--encoding", "NAME", "The text encoding, such as cp1250.")]
Delimiter = Annotated[
    str | None, option("--delimiter", "CHAR", "The character between cells; tab or space.")
]
Decimal = Annotated[str | None, option("--decimal", "CHAR", "The decimal mark: . or ,")]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None,
    option("--date-order", "dmy|mdy", "Whether the day or the month leads in 01/02/2024."),
]
LatestYear = Annotated[
    int | None, option("--latest-year", "YEAR", "The last year that two digits stand for.")
]
HeaderRow = Annotated[
    int | None,
    typer.Option("--header-row", metavar="N", help="The row of column names; 0 for none."),
]
SkipRows = Annotated[
    str | None, option("--skip-rows", "ROWS", "Leave out rows, such as 2,40-45,90-.")
]
AllRows = Annotated[
    bool, typer.Option("--all-rows", help="Keep empty rows, units, totals and remarks.")
]
Ragged = Annotated[
    Literal["pad", "skip"] | None,
    option("--ragged", "HOW", "pad fills up short rows; skip leaves out long and short ones."),
]
Duplicates = Annotated[
    Literal["number", "first"] | None,
    option("--duplicates", "HOW", "number the columns of one name, or keep the first."),
]

_FITTING = {
    "settings": (Settings, None),
    "seed": (Seed, DEFAULT_SEED),
    "jobs": (Jobs, -1),
    "ignore": (Ignore, None),
    "use": (Use, None),
    "categorical": (Categorical, None),
    "date": (Date, None),
    "ordinal": (Ordinal, None),
}
_READING = {
    "missing": (Missing, None),
    "sheet": (Sheet, None),
    "encoding": (Encoding, None),
    "delimiter": (Delimiter, None),
    "decimal": (Decimal, None),
    "date_order": (DateOrder, None),
    "latest_year": (LatestYear, None),
    "header_row": (HeaderRow, None),
    "skip_rows": (SkipRows, None),
    "all_rows": (AllRows, False),
    "ragged": (Ragged, None),
    "duplicates": (Duplicates, None),
}


def reads_tables(command: Command) -> Command:
    """Give a command the options for reading, which it gets from ``read_options``."""
    return _with_options(command, _READING)


def fits_tables(command: Command) -> Command:
    """Give a command the options for fitting and reading, which it gets from ``fit_options``."""
    return _with_options(command, _FITTING | _READING)


def _with_options(command: Command, options: Mapping[str, tuple[Any, Any]]) -> Command:
    """Typer finds a command's options in its signature, and keeps their values in the context."""

    @wraps(command)
    def run(**given: Any) -> None:
        command(**{name: value for name, value in given.items() if name not in options})

    own = signature(command)
    more = (
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        for name, (annotation, default) in options.items()
    )
    vars(run)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *more])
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
