"""Files in parts that are small enough to read one at a time."""

import gzip
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from skswarm.core.data.table import Column, Table
from skswarm.core.partitions import LayoutError
from skswarm.io.tables.columns.selection import read_source
from skswarm.io.tables.formats.endings import format_of, is_delimited
from skswarm.io.tables.multifile.listing import folder_keys, is_several, list_files
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, Source, Span, Styles, naming, no_note
from skswarm.io.tables.text import open_bytes

PART_CELLS = 6_000_000
PART_BYTES = 24_000_000
_HEAD_BYTES = 1_000_000
# Each part of a packed file is reached by unpacking all that comes before it.
_MOST_PACKED_PARTS = 50
_BREAK = rb"[,;\t|\n%s]"
# Text outside quotes, whole quoted fields, and a quote inside a field, as in 5" disk.
_CLOSED = rb'(?:[^"]++|(?:%(start)s)"(?:[^"]++|"")*+"|(?!%(start)s)")*+'


@dataclass(frozen=True)
class Part:
    """One of several files, or a span of one. ``read_table`` takes it in place of a path."""

    name: str
    path: Path
    keys: tuple[tuple[str, str], ...] = ()
    span: Span | None = None
    styles: Styles = field(default_factory=Styles, compare=False)

    def __str__(self) -> str:
        return self.name

    @contextmanager
    def open(self, options: ReadOptions, note: Note) -> Iterator[Source]:
        # Each format's module, and with it its library, is imported only when a file needs it.
        reader = import_module(f"skswarm.io.tables.formats.{format_of(self.path)}")
        with naming(self), reader.open_table(self.path, options, note, self.span) as source:
            source.constants = dict(self.keys)
            yield source

    def read(
        self,
        options: ReadOptions,
        like: Sequence[Column] = (),
        only: Collection[str] | None = None,
        as_text: Collection[str] = (),
        note: Note = no_note,
    ) -> Table:
        with self.open(options, note) as source:
            return read_source(source, options, like, only, as_text, note, self.styles)


def whole_files(pattern: Path, note: Note = no_note) -> list[Part]:
    has_keys = is_several(pattern)
    return [
        Part(name, path.absolute(), tuple(folder_keys(path).items()) if has_keys else ())
        for name, path in list_files(pattern, note).items()
    ]


def split(options: ReadOptions, file: Part) -> list[Part]:
    """The parts depend on the file alone, so that any cluster learns the same model."""
    with naming(file):
        if format_of(file.path) == "parquet":
            from skswarm.io.tables.formats.parquet import row_spans

            spans = row_spans(file.path, PART_CELLS)
        else:
            spans = _byte_spans(file.path, options) if is_delimited(file.path) else []
    if len(spans) < 2:
        return [replace(file, span=spans[0] if spans else None)]
    return [
        replace(file, name=f"{file} (part {number} of {len(spans)})", span=span)
        for number, span in enumerate(spans, 1)
    ]


def _byte_spans(path: Path, options: ReadOptions) -> list[Span]:
    """Spans that end at the end of a row, which a line break in quotes is not."""
    from skswarm.io.tables.formats.dialect import MAX_ROW_BYTES

    mark = _BREAK % re.escape((options.delimiter or "").encode())
    closed = re.compile(_CLOSED % {b"start": rb"\A|(?<=%s)|(?<=%s )" % (mark, mark)})
    spans: list[Span] = []
    with open_bytes(path) as file:

        def rows(size: int) -> bytes:
            chunk = file.read(size) + file.readline(MAX_ROW_BYTES)
            at = closed.match(chunk).end() if b'"' in chunk else len(chunk)  # type: ignore[union-attr]
            row = chunk[at:]
            while row and len(row) < MAX_ROW_BYTES and (line := file.readline(MAX_ROW_BYTES)):
                row += line
                if b'"' in line and closed.fullmatch(row):
                    break
            return chunk[:at] + row

        head = rows(min(_HEAD_BYTES, PART_BYTES))
        if b"\0" in head[:1000] or b"\n" not in head:  # UTF-16, or lines that end in CR
            if path.stat().st_size > 10 * PART_BYTES:
                raise LayoutError("To be split, it must be UTF-8 with LF or CRLF. Save it so.")
            return []
        chunk, start, lines = head + rows(max(0, PART_BYTES - len(head))), 0, 0
        while chunk:
            spans.append(Span(start, start + len(chunk), len(head), lines))
            start, lines = start + len(chunk), lines + chunk.count(b"\n")
            if isinstance(file, gzip.GzipFile) and len(spans) > _MOST_PACKED_PARTS:
                raise LayoutError("It is too large to split while it is packed. Unpack it.")
            chunk = rows(PART_BYTES)
    # A footer must lie in the last part, whole.
    if len(spans) > 1 and spans[-1].stop - spans[-1].start < min(_HEAD_BYTES, PART_BYTES // 3):
        spans[-2:] = [spans[-2]._replace(stop=spans[-1].stop)]
    return [*spans[:-1], spans[-1]._replace(is_last=True)]
