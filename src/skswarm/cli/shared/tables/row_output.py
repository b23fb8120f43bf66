"""The rows that ``map`` and ``predict`` write: the user's kept columns, then the model's."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from skswarm.cli.shared.console import note
from skswarm.core.data.table import Table
from skswarm.core.messages import listing
from skswarm.io.tables.formats.endings import ending
from skswarm.io.tables.source import Note, RowsLeftOut
from skswarm.io.tables.writing.csv_output import csv_chunks


def check_row_output(path: Path | None, keep: Sequence[str], of_map: bool) -> None:
    if _is_cls(path) and not of_map:
        raise ValueError(f"Cannot write {path}: a .cls file holds a map's clusters. Use .csv.")
    if _is_cls(path) and keep:
        raise ValueError("A .cls file holds only keys and classes, so --keep needs CSV output.")


def refuse_clashes(keep: Sequence[str], own: Iterable[str]) -> None:
    if clashes := [name for name in own if name in keep]:
        raise ValueError(f"--keep: the output has its own {listing(clashes)}. Rename yours.")


def row_note(keep: Sequence[str]) -> Note:
    """Passes on the reader's notes, and warns if the output cannot be laid beside the input."""

    def tell(line: str) -> None:
        note(line)
        if isinstance(line, RowsLeftOut) and not keep:
            note(
                "As rows were left out, the output no longer lines up with the input. "
                "Use --keep COLUMN to copy a column that tells the rows apart."
            )

    return tell


def row_text(table: Table, path: Path | None, data: Path) -> Iterable[str]:
    """CSV, unless the path asks for a .cls file. Its classes count from 1; outliers are 0."""
    if not _is_cls(path):
        return csv_chunks(table)
    from skswarm.io.tables.writing.databionics import cls_text

    return [cls_text(table.column("cluster")[1] + 1, row_keys(data))]


def row_keys(data: Path) -> np.ndarray | None:
    """The keys of an .lrn file's rows."""
    if ending(data) != ".lrn":
        return None
    from skswarm.io.tables.formats.databionics import read_keys

    return read_keys(data)


def _is_cls(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".cls"
