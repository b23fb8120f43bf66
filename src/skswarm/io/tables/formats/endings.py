"""Which format a file has."""

import re
from contextlib import suppress
from pathlib import Path

from skswarm.io.tables.text import open_bytes

# For each ending, the module of this package that reads it.
_FORMATS = {
    **dict.fromkeys([".parquet", ".pq", ".parq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    ".arff": "arff",
    ".lrn": "databionics",
}
FORMATS_READ = (
    "Tables are read from CSV and other delimited text, and by their endings from .xlsx, .xls, "
    ".ods, .parquet, .arff and .lrn."
)
TABLES = {*_FORMATS, ".csv", ".tsv", ".tab", ".psv", ".part"}
# These are as often a read-me, so they count only in a folder without the others.
PERHAPS_TABLES = {".txt", ".dat", ".data", ""}
# Tables too, but of kinds that would be misread as delimited text.
_FOREIGN = {".json", ".jsonl", ".ndjson", ".sql", ".xml", ".html", ".htm", ".pdf", ".numbers"}
_FOREIGN |= {".sav", ".dta", ".sas7bdat", ".rds", ".rdata", ".feather", ".db", ".sqlite", ".pkl"}
_ARCHIVES = {".zip", ".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".zst"}
_RELATION = re.compile(rb"(\xef\xbb\xbf)?(\s|%.*)*+@relation\s", re.I)
_HEAD_BYTES = 2**16


def ending(path: Path) -> str:
    """The ending that names a file's format."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_of(path: Path) -> str:
    """The module of this package that reads a file."""
    if ending(path) not in _FORMATS and path.is_file():
        with suppress(OSError, ValueError), open_bytes(path) as file:
            if (head := file.read(_HEAD_BYTES)).startswith(b"PAR1\x15"):  # Hive gives no ending.
                return "parquet"
            if _RELATION.match(head):  # as in KEEL's .dat files
                return "arff"
    return _FORMATS.get(ending(path), "delimited")


def is_delimited(path: Path) -> bool:
    return format_of(path) == "delimited"


def is_workbook(path: Path) -> bool:
    return format_of(path) == "excel"


def refuse_foreign(path: Path) -> None:
    if (kind := ending(path)) in _FOREIGN | _ARCHIVES:
        remedy = "Unpack it" if kind in _ARCHIVES else "Export the table as CSV"
        raise ValueError(f"{path}: {kind} files are not read. {remedy}. {FORMATS_READ}")
