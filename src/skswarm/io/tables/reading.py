"""Reading a table from a file of any supported format."""

from collections.abc import Collection, Sequence
from pathlib import Path

from skswarm.core.data.table import Column, Table
from skswarm.core.files import StrPath
from skswarm.io.tables import header
from skswarm.io.tables.columns.selection import read_source
from skswarm.io.tables.formats.endings import is_delimited, is_workbook, refuse_foreign
from skswarm.io.tables.multifile.listing import is_several
from skswarm.io.tables.multifile.parts import Part, whole_files
from skswarm.io.tables.multifile.schema_merge import read_together
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, no_note

__all__ = ["ReadOptions", "read_names", "read_table"]


def read_table(
    path: StrPath | Part,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
    *,
    like: Sequence[Column] = (),
    only: Collection[str] | None = None,
    as_text: Collection[str] = (),
    note: Note = no_note,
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
    if not isinstance(path, Part):
        if is_several(Path(path)):
            return read_together(Path(path), options, like, only, as_text, note)
        path = _only_file(Path(path), options, note)
    return path.read(options, like, only, as_text, note)


def read_present(
    path: Path | Part,
    options: ReadOptions,
    like: Sequence[Column],
    optional: Collection[str | None],
    note: Note,
) -> Table:
    """Only the columns of ``like``, of which the ``optional`` ones may be absent."""

    def wanted(names: Collection[str]) -> list[str]:
        found = header.match([column.name for column in like], names).values()
        return [c.name for c in like if c.name in found or c.name not in optional]

    if not isinstance(path, Part):
        if is_several(path):
            only = wanted(read_names(path, options))
            return read_table(path, options, like=like, only=only, note=note)
        path = _only_file(path, options, note)
    with path.open(options, note) as source:  # Once: that copies a text file, and empties a pipe.
        only = wanted(header.column_names(source, options, no_note)[0].values())
        return read_source(source, options, like, only, (), note, path.styles)


def read_names(path: Path, options: ReadOptions) -> list[str]:
    """The columns of a file, or of the first of several. No cell is judged."""
    first = whole_files(path)[0] if is_several(path) else _only_file(path, options, no_note)
    with first.open(options, no_note) as source:
        return list(header.column_names(source, options, no_note)[0].values())


def _only_file(path: Path, options: ReadOptions, note: Note) -> Part:
    refuse_foreign(path)
    if options.skip_rows is not None and not (is_delimited(path) or is_workbook(path)):
        note(f"{path.name} is neither text nor a workbook, so --skip-rows does not apply to it.")
    if options.sheet is not None and not is_workbook(path):
        note(f"{path.name} is not a workbook, so --sheet does not apply to it.")
    return Part(str(path), path)
