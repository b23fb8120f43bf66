"""The arguments and options that commands share."""

from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from skswarm.io.tables.options import ReadOptions

DEFAULT_SEED = 0

Command = Callable[..., None]

# Typer repeats an option only if it is a list.
_REPEATED: dict[Any, Any] = {Sequence[str]: list[str], Sequence[Path]: list[Path]}


def option(name: str, metavar: str, text: str, *aliases: str, **checks: Any) -> Any:
    return typer.Option(*aliases, name, metavar=metavar, help=text, **checks)


def flag(metavar: str | None, text: str, default: Any = None, **checks: Any) -> Any:
    """A dataclass's field that is also the option of the same name."""
    return field(default=default, metadata={"metavar": metavar, "help": text, **checks})


def repeated(metavar: str, text: str) -> Any:
    return flag(metavar, text, ())


def switch(text: str) -> Any:
    return flag(None, text, False)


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
Settings = Annotated[list[str] | None, option("--set", "NAME=VALUE", "Set a method's parameter.")]


@dataclass(frozen=True, kw_only=True)
class _Fitting:
    """Of every command that fits."""

    settings: Settings = None
    seed: int = flag("N", "One seed gives one result.", DEFAULT_SEED, min=0, max=2**32 - 1)
    jobs: Jobs = -1


@dataclass(frozen=True, kw_only=True)
class _Dates:
    date: Sequence[str] = repeated("COLUMN", "Read 45306, 20240131 or Jan-24 as a date.")


@dataclass(frozen=True, kw_only=True)
class _Columns(_Dates):
    """Of every command that meets a table's columns for the first time."""

    ignore: Sequence[str] = repeated("COLUMN", "Leave this column out.")
    use: Sequence[str] = repeated("COLUMN", "Use a column that looks like an identifier.")
    categorical: Sequence[str] = repeated("COLUMN", "Read this column's numbers as codes.")
    ordinal: Sequence[str] = repeated(
        "COLUMN=A,B,C", "Give a column's categories an order, lowest first."
    )


@dataclass(frozen=True, kw_only=True)
class _Reading:
    """Of every command that reads a table."""

    missing: Sequence[str] = repeated("VALUE", "Read this value as missing.")
    sheet: str | None = flag("NAME", "A workbook's sheet, by name or number.")
    encoding: str | None = flag("NAME", "The text encoding, such as cp1250.")
    delimiter: str | None = flag("CHAR", "The character between cells; tab or space.")
    decimal: str | None = flag("CHAR", "The decimal mark: . or ,")
    date_order: Literal["dmy", "mdy"] | None = flag(
        "dmy|mdy", "Whether the day or the month leads in 01/02/2024."
    )
    latest_year: int | None = flag("YEAR", "The last year that two digits stand for.")
    header_row: int | None = flag("N", "The row of column names; 0 for none.")
    skip_rows: str | None = flag("ROWS", "Leave out rows, such as 2,40-45,90-.")
    all_rows: bool = switch("Keep empty rows, units, totals and remarks.")
    ragged: Literal["pad", "skip"] | None = flag(
        "HOW", "pad fills up short rows; skip leaves out long and short ones."
    )
    duplicates: Literal["number", "first"] | None = flag(
        "HOW", "number the columns of one name, or keep the first."
    )


def reads_tables(command: Command) -> Command:
    """Give a command the options for reading, which it gets from ``read_options``."""
    return with_options(command, _Reading)


def describes_tables(command: Command) -> Command:
    """Give a command the options for reading, and those that say what the columns are."""
    return with_options(command, _Columns, _Reading)


def fits_tables(command: Command) -> Command:
    """Give a command the options for fitting and reading, which it gets from ``fit_options``."""
    return with_options(command, _Fitting, _Columns, _Reading)


def fits_logs(command: Command) -> Command:
    """As ``fits_tables``, for a command that names the few columns that it reads."""
    return with_options(command, _Fitting, _Dates, _Reading)


def with_options(command: Command, *shared: type) -> Command:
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
            given[name] = group(**{f.name: given[f.name] for f in fields(group)})
        command(**{name: given[name] for name in own})

    options = [parameter for name, parameter in own.items() if name not in groups]
    for group in (*groups.values(), *shared):
        options += map(_parameter, fields(group))
    vars(run)["__signature__"] = Signature(options)
    return run


def _parameter(declared: Field) -> Parameter:
    kind: Any = _REPEATED.get(declared.type, declared.type)
    if declared.metadata:
        name = "--" + declared.name.replace("_", "-")
        kind = Annotated[kind, typer.Option(name, **declared.metadata)]
    default = Parameter.empty if declared.default is MISSING else declared.default
    return Parameter(declared.name, Parameter.KEYWORD_ONLY, annotation=kind, default=default)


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
        known.name: tuple(value) if isinstance(value, list) else value
        for known in fields(ReadOptions)
        if (value := context.params.get(known.name)) is not None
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
        **{name: list(given.get(name) or ()) for name in ("settings", "use", "ordinal")},
    }
