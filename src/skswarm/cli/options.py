"""The arguments and options that commands share."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from skswarm.io.options import ReadOptions

DEFAULT_SEED = 0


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
Ordinal = Annotated[
    list[str] | None,
    option("--ordinal", "COLUMN=A,B,C", "Give a column's categories an order, lowest first."),
]

# Every command that reads a table.
Missing = Annotated[list[str] | None, option("--missing", "VALUE", "Read this value as missing.")]
Sheet = Annotated[str | None, option("--sheet", "NAME", "The sheet of an Excel workbook.")]
Encoding = Annotated[str | None, option("--encoding", "NAME", "The text encoding, such as cp1250.")]
Delimiter = Annotated[str | None, option("--delimiter", "CHAR", "The character between cells.")]
Decimal = Annotated[str | None, option("--decimal", "CHAR", "The decimal mark: . or ,")]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None,
    option("--date-order", "dmy|mdy", "Whether the day or the month leads in 01/02/2024."),
]
HeaderRow = Annotated[
    int | None,
    typer.Option("--header-row", metavar="N", help="The row of column names; 0 for none."),
]


def refuse_more_files(context: typer.Context) -> None:
    """A shell turns a glob without quotes into many arguments."""
    if context.args:
        context.fail(
            f"Got an unexpected extra argument ({context.args[0]}). For several files, give their "
            "folder, or a glob in quotes: 'loans/*.csv'."
        )


def read_options(context: typer.Context) -> "ReadOptions":
    """Gather the reader's options from a command whose parameters have the same names."""
    from skswarm.io.options import ReadOptions

    given: dict[str, Any] = {
        field.name: tuple(value) if isinstance(value, list) else value
        for field in fields(ReadOptions)
        if (value := context.params.get(field.name)) is not None
    }
    return ReadOptions(**given)
