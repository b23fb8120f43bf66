"""Reading a table from a file of any supported format."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from skswarm.core.data.cells import AmbiguousError
from skswarm.core.data.table import Column, Table
from skswarm.core.files import StrPath
from skswarm.core.messages import listing
from skswarm.io.tables import header
from skswarm.io.tables.columns.cell_reader import CellReader, Typed
from skswarm.io.tables.columns.read_warnings import doubts, refuse_last_sum
from skswarm.io.tables.multifile.listing import ending, format_of, is_several, refuse_foreign
from skswarm.io.tables.multifile.parts import Part, whole_files
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import EmptyTableError, Note, Source, Styles

__all__ = ["ReadOptions", "ending", "read_table"]


def read_table(
    path: StrPath | Part,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
    *,
    like: Sequence[Column] = (),
    only: Collection[str] | None = None,
    as_text: Collection[str] = (),
    note: Note = lambda line: None,
) -> Table:
    """Read delimited text, Parquet, a workbook, ARFF or .lrn, with the file's order of columns.

    A folder or a glob gives the rows of all its files.

    A name that differs from the file's only in letter case, spaces or underscores finds its
    column, which is returned under the name given in ``like``, ``only`` or ``as_text``.

    Parameters
    ----------
    like
        The columns that a model was trained on. Columns of those names get the same kinds and
        categories, however the file spells them; unseen categories follow the trained ones.
    only
        The columns to read, which must all be there. By default, all but ``options.ignore``.
    as_text
        Columns to return as nominal text, exactly as typed, whatever ``like`` says.
    note
        Receives one line for each choice that the user should know of.
    """
    if not isinstance(path, Part) and is_several(Path(path)):
        from skswarm.io.tables.multifile.schema_merge import read_together

        return read_together(Path(path), options, like, only, as_text, note)
    with _opened(path, options, note) as (source, styles):
        return read_source(source, options, like, only, as_text, note, styles)


def read_names(path: Path, options: ReadOptions) -> list[str]:
    """The columns of a file, or of the first of several. No cell is judged."""
    first = whole_files(path)[0] if is_several(path) else path
    with _opened(first, options, lambda line: None) as (source, _):
        names, _ = header.column_names(source, options, lambda line: None)
    return list(names.values())


@contextmanager
def _opened(
    path: StrPath | Part, options: ReadOptions, note: Note
) -> Iterator[tuple[Source, Styles]]:
    if isinstance(path, Part):
        opened, styles = path.open(options, note), path.styles
    else:
        path, styles = Path(path), Styles()
        refuse_foreign(path)
        if options.skip_rows is not None and not (is_delimited(path) or is_workbook(path)):
            note(
                f"{path.name} is neither text nor a workbook, so --skip-rows does not apply to it."
            )
        if options.sheet is not None and format_of(path) != "excel":
            note(f"{path.name} is not a workbook, so --sheet does not apply to it.")
        # Each format's module, and with it its library, is imported only when a file needs it.
        opened = import_module(f"skswarm.io.tables.formats.{format_of(path)}").open_table(
            path, options, note
        )
    try:
        with opened as source:
            yield source, styles
    except ValueError as error:
        if str(error).startswith(str(path)):
            raise
        kind = type(error) if isinstance(error, AmbiguousError | EmptyTableError) else ValueError
        raise kind(f"{path}: {error}") from error


def is_delimited(path: Path) -> bool:
    return format_of(path) == "delimited"


def is_workbook(path: Path) -> bool:
    return format_of(path) == "excel"


def read_source(
    source: Source,
    options: ReadOptions,
    like: Sequence[Column] = (),
    only: Collection[str] | None = None,
    as_text: Collection[str] = (),
    note: Note = lambda line: None,
    styles: Styles | None = None,
) -> Table:
    in_file, indices = header.column_names(source, options, note)
    ignored = header.require(options.ignore, in_file.values(), " to ignore")
    declared = header.require(options.categorical, in_file.values(), " to read as categorical")
    dated = header.require(options.date, in_file.values(), " to read as dates")
    if both := sorted(dated.keys() & declared.keys()):
        raise ValueError(f"{both[0]!r} cannot be read both as dates and as categories.")
    needed = header.require([*(only or ()), *as_text], in_file.values())
    trained = {column.name: column for column in like}
    renamed = header.match([*needed.values(), *trained], in_file.values())
    asked = dated | declared | header.match(options.labels, in_file.values())
    spare = {
        position
        for position, name in in_file.items()
        if (position in source.unused or position in indices) and name not in asked
    }
    if only is None:
        _note_spare({p: in_file[p] for p in sorted(spare)}, indices, note)
    names = {
        position: renamed.get(name, name)
        for position, name in in_file.items()
        if name in needed or (only is None and name not in ignored and position not in spare)
    }
    header.refuse_duplicates(names)
    for position, name in names.items():
        if in_file[position] in dated:
            trained.setdefault(name, Column(name, "date"))

    source.expect({p: trained[name] for p, name in names.items() if name in trained})
    reader = CellReader(source, options, styles or Styles())
    kinds = {position: source.kinds[position] or "numeric" for position in names}
    in_bulk = [
        position
        for position, name in names.items()
        if name not in as_text
        and (
            trained[name].kind == kinds[position]
            if name in trained
            else in_file[position] not in declared
        )
    ]
    columns: dict[int, Typed] = {}
    for position, array in source.arrays(in_bulk, reader.decimal, reader.missing).items():
        name = names[position]
        columns[position] = reader.array(name, kinds[position], array, trained.get(name))
        reader.remark_missing(name, [row[position] for row in source.sample])
    rest = [position for position in names if position not in columns]
    for position, cells in zip(rest, source.cells(rest), strict=True):
        name, kind = names[position], source.kinds[position]
        if name in as_text:
            columns[position] = reader.text(name, cells)
        else:
            is_declared = in_file[position] in declared
            columns[position] = reader.column(name, cells, kind, trained.get(name), is_declared)
            if position in source.levels and name not in trained and not is_declared:
                columns[position] = reader.ordinal(columns[position], source.levels[position])
    for position, name in names.items():
        if name not in as_text:
            columns[position] = reader.with_codes(columns[position], trained.get(name))

    if not columns and (only is None or not in_file):
        raise ValueError("The table is empty: it has no columns to read.")
    # A model without conditions needs no column, but it does need the number of rows.
    first = next(iter(columns.values()))[1] if columns else next(source.cells([min(in_file)])).codes
    if not len(first):
        raise EmptyTableError("The table is empty: it has a header but no rows.")
    table = Table.of([columns[position] for position in names], len(first))
    known = {*as_text, *trained, *(renamed.get(name, name) for name in declared)}
    inferred = {position: name for position, name in names.items() if name not in known}
    if not options.all_rows:
        refuse_last_sum(table, source, options)
    for line in (*reader.notes(), *doubts(table, source, inferred)):
        note(line)
    return table


def _note_spare(names: Mapping[int, str], indices: Collection[int], note: Note) -> None:
    for position in indices:
        if position in names:
            note(f"Left out {names[position]!r}, an index without a name.")
    if unused := [name for position, name in names.items() if position not in indices]:
        marks = "an index, a key, a class or unused"
        note(f"Left out {listing(unused)}, which the file marks as {marks}.")
