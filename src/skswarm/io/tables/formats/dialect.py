"""The dialect of delimited text: how it splits into rows and fields."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import duckdb

from skswarm.core.data.parse_numbers import is_value
from skswarm.io.tables.formats.database import Database, file_literal
from skswarm.io.tables.formats.endings import FORMATS_READ
from skswarm.io.tables.layout.header_row import SAMPLE_ROWS
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note
from skswarm.io.tables.text import open_text

TextRow = tuple[int, list[str]]
MAX_ROW_BYTES = 2_000_000
QUOTES = """quote = '"', escape = '"', comment = ''"""
_QUOTED = "_text_"  # stands for a quoted field while the delimiter is sought


def unskipped(lines: Iterable[str], options: ReadOptions) -> Iterator[str]:
    """The lines, with an empty one for each that --skip-rows names."""
    for number, line in enumerate(lines, 1):
        yield "\n" if options.skips(number) else line


def ragged_rows(path: Path, options: ReadOptions) -> Iterator[TextRow]:
    """The rows of a file that need be no table, each with the number of its line."""
    with open_text(path, options.encoding) as text:
        lines = list(islice(unskipped(text, options), SAMPLE_ROWS))
        delimiter, declared = find_delimiter(lines, options, _ragged_delimiter)
        text.seek(0)
        yield from islice(text_rows(unskipped(text, options), delimiter, 0), declared, None)


def text_rows(
    lines: Iterable[str], delimiter: str, lines_above: int, with_empty: bool = False
) -> Iterator[TextRow]:
    """Each row with the number of its first line."""
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from chain(lines)  # Closing the generator must not close the file.
        ended = True

    reader = csv.reader(watched(), delimiter=delimiter, skipinitialspace=True)
    line = lines_above + 1
    try:
        for cells in reader:
            if ended:  # The module's strict mode would also refuse a space after a quote.
                raise csv.Error
            if with_empty or any(map(str.strip, cells)):
                yield line, cells
            line = lines_above + reader.line_num + 1
    except csv.Error:
        raise ValueError(
            f"Line {line} opens a quote that is never closed, or is longer than "
            f'{MAX_ROW_BYTES:,} bytes. Inside quotes, write a quote as "".'
        ) from None


def find_delimiter(
    lines: list[str], options: ReadOptions, sniff: Callable[[list[str]], str]
) -> tuple[str, bool]:
    """The delimiter, and whether the first line does nothing but declare one."""
    if any("\0" in line for line in lines[:1]):
        raise ValueError(f"This is not a text file, or it needs --encoding. {FORMATS_READ}")
    # Excel's way to name the delimiter.
    declared = re.fullmatch(r'"?sep=([^"])"?\s*', lines[0]) if lines else None
    delimiter = (
        options.delimiter
        or (declared[1] if declared else None)
        or sniff(lines[max(0, (options.header_row or 0) - 1) :])
    )
    return delimiter, bool(declared)


def _ragged_delimiter(lines: list[str]) -> str:
    """A sniffer looks for rows of one width. Here, the rarest mark in text that many lines have."""
    bare = [re.sub(r'"[^"]*"', "", line).strip() for line in lines]
    return next((d for d in "\t;|" if sum(d in line for line in bare) > len(bare) / 5), ",")


def sniff_delimiter(lines: list[str], database: Database, note: Note) -> str:
    sample = database.folder / "sample.csv"
    unquoted = re.sub(r'"[^"]*"', _QUOTED, "".join(lines))
    lines = [line[:10_000] for line in unquoted.replace('"', "").split("\n") if line.strip()]
    if not lines:
        return ","
    if not any(mark in lines[-1] + lines[0] for mark in "\t;,|") and _is_spaced(lines):
        return _space_or_none(lines, note)
    sample.write_text("\n".join(lines), encoding="utf-8", newline="")
    try:
        [(found,)] = database.connection.execute(
            f"""SELECT Delimiter FROM sniff_csv({file_literal(sample)}, {QUOTES},
            header = false, all_varchar = true, ignore_errors = true)"""
        ).fetchall()
    except duckdb.Error:
        raise ValueError("The delimiter is not clear. Name it with --delimiter.") from None
    # Titles and decimal commas mislead the sniffer. The header, which has neither, decides.
    for other in "\t;,|":
        having = [line for line in lines if other in line]
        if len(having) > len(lines) / 2 and (having[0] == lines[0] or found not in having[0]):
            return other
    return found


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces may part the fields, as in R's write.table."""
    rows = [line.split() for line in lines if not line.startswith("#")]
    widths = {len(row) for row in rows[1:]}
    return (
        len(widths) == 1
        and len(rows[0]) > 1
        and widths.pop() - len(rows[0]) in (0, 1)
        and not is_value(" ".join(rows[1]))
        and any(is_value(cell) or cell == _QUOTED for cell in rows[1])
    )


def _space_or_none(lines: list[str], note: Note) -> str:
    """Text such as District 9 or 12 Main Street is more likely one cell than several."""
    names, cells, *_ = (line.split() for line in lines if not line.startswith("#"))
    if _QUOTED in names + cells or all(map(is_value, cells)):
        return " "
    if sum(map(is_value, cells)) > 1 or len(names) == len(cells) > 2:
        note("Spaces are read as the delimiter. If each line is one cell, use --delimiter tab.")
        return " "
    note("Each line is read as one cell. If spaces part the cells, use --delimiter space.")
    return ","
