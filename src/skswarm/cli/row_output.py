"""The rows that ``map`` and ``predict`` write: the user's kept columns, then the model's."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.console import note
from skswarm.core.data.table import Column, Table, categorical
from skswarm.core.messages import listing
from skswarm.io.tables.reading import ending
from skswarm.io.tables.source import Note, RowsLeftOut
from skswarm.io.tables.writing.csv_output import csv_chunks
from skswarm.report.maps.text import cluster_classes
from skswarm.report.wording import count

PLACEMENT = ("grid_row", "grid_column", "cluster")
CLUSTER_LABEL = "cluster_label"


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


def note_blank_rows(mapped: Table) -> None:
    blank = np.full(len(mapped), bool(mapped.names))
    for name in mapped.names:
        blank &= mapped.missing(name)
    if blank.any():
        note(
            f"No mapped column has a value in {count(blank.sum(), 'row')}, whose place means "
            f"nothing. The first is data row {blank.argmax() + 1:,}."
        )


def placement(embedding: np.ndarray, labels: np.ndarray) -> list[tuple[Column, np.ndarray]]:
    arrays = (*embedding.T.astype(float), labels.astype(float))
    return [(Column(name, "numeric"), a) for name, a in zip(PLACEMENT, arrays, strict=True)]


def cluster_labels(model: Any, clusters: np.ndarray) -> list[tuple[Column, np.ndarray]]:
    """One more column, if the map was given labels."""
    if not (named := cluster_classes(model)):
        return []
    labels = [named.get(cluster, "") for cluster in range(model.n_clusters_)]
    return [categorical(CLUSTER_LABEL, labels, clusters)]


def row_text(table: Table, path: Path | None, data: Path) -> Iterable[str]:
    """CSV, unless the path asks for a .cls file. Its classes count from 1; outliers are 0."""
    if not _is_cls(path):
        return csv_chunks(table)
    from skswarm.io.tables.formats.databionics import cls_text

    return [cls_text(table.column("cluster")[1] + 1, row_keys(data))]


def row_keys(data: Path) -> np.ndarray | None:
    """The keys of an .lrn file's rows."""
    if ending(data) != ".lrn":
        return None
    from skswarm.io.tables.formats.databionics import read_keys

    return read_keys(data)


def _is_cls(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".cls"
