"""Several files as one table. Each is read as it is alone, and the others settle what it leaves
open: the names' spelling, which columns are codes, the decimal mark and the order of dates."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from skswarm.core.data.appending import concatenated
from skswarm.core.data.cells import AmbiguousError
from skswarm.core.data.table import Column, Table, blank_cells
from skswarm.core.messages import listing
from skswarm.core.partitions import LayoutError
from skswarm.io.tables import header
from skswarm.io.tables.formats.endings import format_of
from skswarm.io.tables.multifile.parts import Part, whole_files
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import EmptyTableError, Note, Styles, no_note

Result = TypeVar("Result")
Contents = Literal["whole numbers", "fractions", "dates", "codes", "text"]

_MOST_NOTES = 20
_PARQUET_ROWS = 2048  # A Parquet file declares its types, so a few rows show them.


class ColumnContents(NamedTuple):
    """A column without its categories, and a part that has each sort of its contents."""

    column: Column
    contents: dict[Contents, str]

    @property
    def is_ordinal(self) -> bool:
        return self.column.kind == "ordinal"

    @property
    def is_text(self) -> bool:
        return "text" in self.contents or ("codes" in self.contents and len(self.contents) > 1)


@dataclass(frozen=True)
class MergedSchema:
    """The columns of some parts. Schemas add up, and the first part names and orders them."""

    where: str
    columns: dict[str, ColumnContents]  # none, if the parts have no rows
    shown: tuple[str, ...] = ()  # sorted, as a checkpoint knows a round by its pickle
    notes: tuple[str, ...] = ()

    @staticmethod
    def of(options: ReadOptions, part: Part) -> "MergedSchema":
        def read(part: Part, note: Note) -> Table:
            return part.read(options, note=note)

        if part.span and format_of(part.path) == "parquet":
            stop = min(part.span.stop, part.span.start + _PARQUET_ROWS)
            first = replace(part, span=part.span._replace(stop=stop))
            with first.open(options, no_note) as source:
                pairs = zip(source.names, source.kinds, strict=True)
                texts = [name for name, kind in pairs if kind is None]
            if part.span.start and not (texts or options.categorical):
                return MergedSchema(part.name, {})
            own = _first_reading(first, read)[0]
            # Text that spells numbers or dates at first may go on with words.
            if all(own.columns[name].is_text for name in header.match(texts, own.columns)):
                return own
        return _first_reading(part, read)[0]

    def __add__(self, other: "MergedSchema") -> "MergedSchema":
        notes = tuple(dict.fromkeys(self.notes + other.notes))[:_MOST_NOTES]
        if not (self.columns and other.columns):
            return replace(self if self.columns else other, notes=notes)
        theirs = same_columns(self.where, self.columns, other.where, other.columns)
        columns = {}
        for name, found in self.columns.items():
            more = other.columns[theirs[name]]
            column = found.column if found.contents else replace(more.column, name=name)
            if {column.kind, more.column.kind} == {"ordinal", "nominal"}:
                column = replace(column, kind="nominal")
            columns[name] = _checked(ColumnContents(column, more.contents | found.contents))
        return MergedSchema(self.where, columns, tuple(sorted({*self.shown, *other.shown})), notes)

    def tell(self, pattern: Path, note: Note) -> None:
        if not self.columns:
            raise LayoutError(f"The table is empty: no file at {pattern} has a row.")
        for line in self.notes:
            note(line)
        for name, found in self.columns.items():
            if found.is_text and len(found.contents) > 1:
                where = found.contents.get("text") or found.contents["codes"]
                note(f"Column {name!r} holds categories in {where}, and so in every file.")

    def read(self, options: ReadOptions, part: Part) -> tuple[str, Table]:
        """A part's name, and its rows with the agreed columns."""
        try:
            table = self.settled(part).read(options, self.text_columns)
        except EmptyTableError:
            table = Table.of([], 0)
        return part.name, self.arranged(part.name, table)

    def settled(self, part: Part) -> Part:
        return replace(part, styles=Styles.agreed(self.shown))

    @property
    def text_columns(self) -> list[Column]:
        columns = self.columns.items()
        return [
            Column(n, "nominal") for n, found in columns if found.is_text and not found.is_ordinal
        ]

    def arranged(self, where: str, table: Table) -> Table:
        own = same_columns(self.where, self.columns, where, table.names) if len(table) else {}
        pairs, texts = [], {column.name for column in self.text_columns}
        for name, (agreed, contents) in self.columns.items():
            if own and not (contents and table.missing(own[name]).all()):
                column, cells = table.column(own[name])
            else:  # A blank column has no kind of its own.
                column = replace(agreed, kind="nominal") if name in texts else agreed
                cells = blank_cells(column, len(table))
            pairs.append((replace(column, name=name), cells))
        return Table.of(pairs, len(table))


def read_together(
    pattern: Path,
    options: ReadOptions,
    like: Sequence[Column],
    only: Collection[str] | None,
    as_text: Collection[str],
    note: Note,
) -> Table:
    """``read_table`` for a folder or a glob."""

    def read(part: Part, note: Note, more: Sequence[Column] = ()) -> Table:
        return part.read(options, [*more, *like], only, as_text, note)

    files = whole_files(pattern, note)
    readings = [_first_reading(file, read) for file in files]
    schema = reduce(add, (own for own, _ in readings))
    if only is None or only:  # A model without conditions asks for no column.
        schema.tell(pattern, note)
    texts, tables = schema.text_columns, []
    for file, (own, table) in zip(files, readings, strict=True):
        as_here = header.match([column.name for column in texts], own.columns)
        found = [own.columns[name] for name in as_here]
        if table is None or any(each.is_ordinal or {*each.contents} - {"text"} for each in found):
            table = read(schema.settled(file), note, texts)
        tables += [schema.arranged(file.name, table)] if len(table) else []
    pairs = [concatenated([table.column(name) for table in tables]) for name in schema.columns]
    return Table.of(pairs, sum(map(len, tables)))


def same_columns(
    where: str, names: Collection[str], elsewhere: str, others: Collection[str]
) -> dict[str, str]:
    """How the other place spells each name."""
    matched = header.match(names, others)
    theirs = {name: other for other, name in matched.items()}
    for one, another, extra in (
        (where, elsewhere, [name for name in names if name not in theirs]),
        (elsewhere, where, [name for name in others if name not in matched]),
    ):
        if extra:
            raise LayoutError(
                f"The columns differ: {one} has {listing(extra)}, and {another} does not."
            )
    return theirs


def tentatively(part: Part, read: Callable[[Part], Result]) -> tuple[Result, frozenset[str], bool]:
    """A part's result, the styles that it shows, and whether the result rests on a guess."""
    alone, guess = Styles(), Styles(".", "dmy")
    try:
        return read(replace(part, styles=alone)), frozenset(alone.shown), False
    except AmbiguousError:
        return read(replace(part, styles=guess)), frozenset(guess.shown), True


def _first_reading(
    part: Part, read: Callable[[Part, Note], Table]
) -> tuple[MergedSchema, Table | None]:
    """What a part holds, and its table unless that has to wait for the other parts."""
    notes: list[str] = []
    try:
        table, shown, guessed = tentatively(part, lambda part: read(part, notes.append))
    except EmptyTableError:
        said = () if part.span and part.span.start else (f"Skipped {part}, which has no rows.",)
        return MergedSchema(part.name, {}, notes=said), Table.of([], 0)
    columns = {
        column.name: ColumnContents(
            replace(column, categories=()), dict.fromkeys(_contents(column, cells), part.name)
        )
        for column, cells in zip(table.columns, table.arrays, strict=True)
    }
    own = MergedSchema(part.name, columns, tuple(sorted(shown)), () if guessed else tuple(notes))
    return own, None if guessed else table


def _contents(column: Column, cells: np.ndarray) -> list[Contents]:
    if column.is_categorical:
        is_text = any(isinstance(value, str) for value in column.categories)
        return ["text" if is_text else "codes"] if column.categories else []
    if np.isnan(cells).all():
        return []
    if column.kind == "date":
        return ["dates"]
    return ["fractions" if (np.floor(cells) < cells).any() else "whole numbers"]


def _checked(found: ColumnContents) -> ColumnContents:
    """Whole numbers beside text are codes. Measurements beside text are a slip in some file."""
    contents = found.contents
    for sort, alike in (("dates", {"dates"}), ("fractions", {"fractions", "whole numbers"})):
        if sort in contents and (others := [other for other in contents if other not in alike]):
            name = found.column.name
            raise LayoutError(
                f"Column {name!r} holds {sort} in {contents[sort]}, but {others[0]} in "
                f"{contents[others[0]]}. Correct the cells, name a word that means missing with "
                f"--missing, or use --categorical {name!r}."
            )
    return found
