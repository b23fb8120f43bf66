"""The files of a folder or a glob, as Spark, Dask and people leave them."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from skswarm.core.messages import listing
from skswarm.core.partitions import LayoutError
from skswarm.io.tables.formats.endings import PERHAPS_TABLES, TABLES, ending
from skswarm.io.tables.source import Note, no_note

_WILDCARD = re.compile(r"[*?\[]")
_BOOKKEEPING = re.compile(r"[.].*|_[^=]*|~\$.*|.*\.crc|.*\$folder\$|thumbs\.db|desktop\.ini", re.I)
_KEY = re.compile(r"([^=]+)=(.*)")


def is_several(path: Path) -> bool:
    """Whether a path is a folder or a glob. A file's own name may hold wildcards."""
    return path.is_dir() or (not path.exists() and bool(_WILDCARD.search(str(path))))


def list_files(pattern: Path, note: Note = no_note) -> dict[str, Path]:
    """The files in natural order, by their names below the folder or the first wildcard."""
    if not is_several(pattern):
        pattern.stat()
        return {pattern.name: pattern}
    root, found = pattern, {pattern}
    if not pattern.is_dir():
        root = next(
            folder for folder in pattern.parents if folder.is_dir() or not is_several(folder)
        )
        below = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)
        found = {root / name for name in below if not any(map(_is_hidden, Path(name).parts))}
    files = {file for path in found for file in (_walk(path) if path.is_dir() else [path])}
    _refuse_delta({root, *(file.parent for file in files)})
    endings = TABLES if any(ending(file) in TABLES for file in files) else PERHAPS_TABLES
    asked = "" if _WILDCARD.search(pattern.suffix) else pattern.suffix
    names = {file.relative_to(root).as_posix(): file for file in files}
    tables = {
        name: file
        for name, file in sorted(names.items(), key=lambda item: _natural(item[0]))
        if ending(file) in endings or (asked and file in found)
    }
    others = sorted(names.keys() - tables.keys())
    if not tables:
        rest = f" that ends in .csv or .parquet, among {len(others):,} others" if others else ""
        raise LayoutError(f"There is no file at {pattern}{rest}.")
    if others:
        note(f"Skipped {listing(others)} in {pattern}, which by name are no tables.")
    return tables


def folder_keys(path: Path) -> dict[str, str]:
    """The columns that folders such as ``year=2024`` stand for, in Hive's layout."""
    pairs = (match.groups() for match in map(_KEY.fullmatch, path.parent.parts) if match)
    return {
        unquote(key): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, value in pairs
    }


def _refuse_delta(folders: Iterable[Path]) -> None:
    """A glob or a partition's folder lies within the table."""
    whole = [path.resolve() for path in folders]
    for folder in sorted({*whole, *(parent for path in whole for parent in path.parents)}):
        if os.path.isdir(folder / "_delta_log"):
            raise LayoutError(
                f"{folder} is a Delta table, whose files may hold deleted rows. "
                "Export it as Parquet."
            )


def _walk(folder: Path) -> Iterator[Path]:
    for name in os.listdir(folder):
        if not _is_hidden(name):
            path = folder / name
            yield from _walk(path) if path.is_dir() else [path]


def _is_hidden(name: str) -> bool:
    return name != ".." and bool(_BOOKKEEPING.fullmatch(name))


def _natural(name: str) -> tuple[list[str | int], str]:
    """Puts part-2 before part-10."""
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], name
