"""Which of a file's columns are read, under which names, and as which kinds."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from skswarm.core.data.cells import Cells
from skswarm.core.data.table import Column, Table, TypedCells
from skswarm.core.messages import listing
from skswarm.io.tables import header
from skswarm.io.tables.columns.cell_reader import CellReader
from skswarm.io.tables.columns.read_warnings import remarks_on_kinds
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import EmptyTableError, Note, Source, Styles, no_note


def read_source(
    source: Source,
    options: ReadOptions,
    like: Sequence[Column] = (),
    only: Collection[str] | None = None,
    as_text: Collection[str] = (),
    note: Note = no_note,
    styles: Styles | None = None,
) -> Table:
    """``read_table`` for an open file."""
    in_file, indices = header.column_names(source, options, note)
    wanted = [*(only or ()), *as_text, *options.labels]
    header.refuse_names_below(wanted, in_file.values(), source)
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

    known = {p: trained[name] for p, name in names.items() if name in trained}
    texts = {p for p, name in names.items() if name in as_text}
    codes = {p for p in names if in_file[p] in declared}
    reader = CellReader(source, options, styles or Styles())
    columns = _typed(source, reader, names, known, texts, codes)
    if not columns and (only is None or not in_file):
        raise ValueError("The table is empty: it has no columns to read.")
    # A model without conditions needs no column, but it does need the number of rows.
    if not (n_rows := len(columns[0][1]) if columns else source.n_rows()):
        raise EmptyTableError("The table is empty: it has a header but no rows.")
    named = {*known, *texts, *codes}
    inferred = {p: typed for p, typed in zip(names, columns, strict=True) if p not in named}
    for line in (*reader.notes(), *remarks_on_kinds(inferred, source.ordered)):
        note(line)
    return Table.of(columns, n_rows)


def _typed(
    source: Source,
    reader: CellReader,
    names: Mapping[int, str],
    trained: Mapping[int, Column],
    texts: Collection[int],
    codes: Collection[int],
) -> list[TypedCells]:
    """The columns at the positions in ``names``: in bulk where the format can, else by cell."""
    own = [position for position in names if position < len(source.names)]
    source.expect({p: trained[p] for p in own if p in trained})
    kinds, columns = dict(enumerate(source.kinds)), {}
    in_bulk = [
        p
        for p in own
        if p not in texts
        and (trained[p].kind == (kinds[p] or "numeric") if p in trained else p not in codes)
    ]
    for p, array in source.arrays(in_bulk, reader.decimal, reader.missing).items():
        columns[p] = reader.array(names[p], kinds[p] or "numeric", array, trained.get(p))
        reader.remark_missing(names[p], [row[p] for row in source.sample])
    untyped = [p for p in in_bulk if p not in columns and p not in trained]
    for p, array in source.timestamps(untyped).items():
        columns[p] = reader.array(names[p], "date", array)
    constants = dict(enumerate(source.constants.values(), len(source.names)))
    in_file = source.cells([p for p in own if p not in columns])
    for p in [p for p in names if p not in columns]:
        if p in constants:
            cells = Cells([constants[p]], np.zeros(source.n_rows(), np.int32))
        else:
            cells = next(in_file)
        if p in texts:
            columns[p] = reader.text(names[p], cells)
        else:
            columns[p] = reader.column(names[p], cells, kinds.get(p), trained.get(p), p in codes)
            if p in source.levels and p not in trained and p not in codes:
                columns[p] = reader.ordinal(columns[p], source.levels[p])
    return [
        columns[p] if p in texts else reader.with_codes(columns[p], trained.get(p)) for p in names
    ]


def _note_spare(names: Mapping[int, str], indices: Collection[int], note: Note) -> None:
    for position in indices:
        if position in names:
            note(f"Left out {names[position]!r}, an index without a name.")
    if unused := [name for position, name in names.items() if position not in indices]:
        marks = "an index, a key, a class or unused"
        note(f"Left out {listing(unused)}, which the file marks as {marks}.")
