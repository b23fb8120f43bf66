"""CSV and other delimited text.

DuckDB reads the rows from a UTF-8 copy that holds nothing else, so that it has nothing to guess.
The ``csv`` module reads the first rows, and finds the line behind a fault.
"""

import csv
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count, islice
from math import inf
from operator import getitem
from pathlib import Path
from typing import TextIO, TypeVar

import duckdb
import numpy as np

from skswarm.core.data.cells import Cells
from skswarm.core.data.parse_numbers import MISSING, means_missing, parse_number, unwrapped
from skswarm.core.messages import listing
from skswarm.io.tables.formats.database import Database, file_literal, literal, open_database
from skswarm.io.tables.formats.dialect import (
    MAX_ROW_BYTES,
    QUOTES,
    TextRow,
    find_delimiter,
    sniff_delimiter,
    text_rows,
    unskipped,
)
from skswarm.io.tables.layout.edge_rows import Row, filled, last_line
from skswarm.io.tables.layout.footers import FOOTER_ROWS, Footer
from skswarm.io.tables.layout.header_row import (
    SAMPLE_ROWS,
    find_head,
    note_gap,
    note_repeated_header,
)
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, RowsLeftOut, Source, Span
from skswarm.io.tables.text import note_encoding, open_text

Answer = TypeVar("Answer")
_TIMESTAMP = r"[12]\d{3}-\d\d-\d\d[T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(Z|\+00:00)?"

_MOST_SCANNED_COLUMNS = 1000  # DuckDB needs about 0.2 MB for each column that it scans.


@contextmanager
def open_table(path: Path, options: ReadOptions, note: Note, span: Span | None) -> Iterator[Source]:
    with open_database(span is not None) as database:
        yield Delimited(path, options, note, database, span)


class Delimited(Source):
    def __init__(
        self, path: Path, options: ReadOptions, note: Note, database: Database, span: Span | None
    ) -> None:
        self._database, self._span = database, span
        self._n_rows = 0
        self._path, self._options, self._note = path, options, note
        self._is_last = span is None or span.is_last
        self._body = self._readable = database.folder / "body.csv"
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        start, size = (span.start, span.stop - span.start) if span else (0, -1)
        with open_text(path, options.encoding, start, size) as text:
            if span and start:
                with open_text(path, options.encoding, 0, span.head) as head:
                    first = self._read_head(head)
                self._lines_above = span.lines_above
                last = self._copy_body(text)
            else:
                note_encoding(text, options.encoding, note)
                first = self._read_head(text)
                text.seek(0)
                last = self._copy_body(islice(text, self._lines_above, None))
        end = self._cut_footer(first, last)
        last_row = max((line for line, _ in last if line < end), default=0)
        # Blank lines at the end are no rows, unlike lines of bare delimiters.
        last_row = max(last_row, self._last_bare if end == inf else 0)
        self._last_row = last_row if self._is_last else inf
        has_gap = 0 < self._first_gap <= self._last_row
        self._keeps_empty = has_gap and options.all_rows
        if has_gap and not options.all_rows:
            note_gap(self._first_gap, note)
        self.sample = [cells for _, cells in self._fitted(row for row in first if row[0] < end)]
        self._is_wide = len(self.names) > _MOST_SCANNED_COLUMNS
        if self._needs_rewrite or self._keeps_empty:
            self._rewrite()
        self.kinds = [None] * len(self.names)
        self.decimal = "." if self._delimiter in ", " else None

    def _read_head(self, text: TextIO) -> list[Row]:
        """Find the delimiter and the header, and give the first rows of data."""
        options = self._options
        n_rows = SAMPLE_ROWS + (options.header_row or 0)
        lines = list(islice(unskipped(text, options), n_rows))
        self._delimiter, declared = find_delimiter(
            lines, options, partial(sniff_delimiter, database=self._database, note=self._note)
        )
        text.seek(0)
        rows = text_rows(unskipped(text, options), self._delimiter, 0)
        first = list(islice(rows, declared, n_rows))
        self._is_small = len(first) < SAMPLE_ROWS - 1
        head = find_head(first, options, self._note)
        self.names, self._header_lines = head.names, set[str]()
        self.second_row = head.second
        if head.repeatable:
            line = "".join(lines[head.repeatable[0] - 1 : head.repeatable[0]])
            self._header_lines = set() if line.count('"') % 2 else {line, "\ufeff" + line}
        self._lines_above = int(declared) if options.all_rows else first[0][0] - 1
        if head.above:
            self._lines_above = last_line(head.above)
            if self._lacks_row_names(head.rows):
                self.names.insert(0, "")
        self._n_head_lines = self._lines_above
        # DuckDB allows only one space before an opening quote, and knows no runs of spaces.
        is_padded = self._delimiter == " " or any('  "' in line for line in lines)
        self._needs_rewrite = is_padded or options.ragged is not None
        return head.rows

    def _lacks_row_names(self, rows: Sequence[Row]) -> bool:
        """R's write.table gives them no field in the header. With commas, 1,5 looks the same."""
        return (
            self._delimiter in " \t"
            and all(len(cells) == len(self.names) + 1 for _, cells in rows)
            and any(cells[-1].strip() for _, cells in rows)
            and len({cells[0] for _, cells in rows}) == len(rows)
        )

    def _copy_body(self, lines: Iterable[str]) -> Sequence[tuple[int, int]]:
        """Copy the lines below the header. Gives the line and offset at which last rows start."""
        padding = ' \t\n\xa0"' + self._delimiter
        skips, headers = self._options.skip_rows and self._options.skips, self._header_lines
        last: deque[tuple[int, int]] = deque(maxlen=FOOTER_ROWS)
        quoted, repeated = False, []
        row_start = size = self._first_gap = self._last_bare = 0
        with self._body.open("wb") as body:
            for number, line in enumerate(lines, self._lines_above + 1):
                if not quoted:
                    row_start = size
                if skips and skips(number):
                    line = "\n"  # The lines below keep their numbers.
                elif quoted:
                    pass
                elif line in headers:
                    line = "\n"
                    repeated.append(number)
                elif line.strip(padding) or line.count('"') % 2:  # A cell may start with a break.
                    last.append((number, size))
                else:
                    self._first_gap = self._first_gap or number
                    self._last_bare = number if line.strip(" \n") else self._last_bare
                size += body.write(line.encode())
                quoted ^= '"' in line and line.count('"') % 2 == 1
                # DuckDB silently drops a last row that outgrows its buffer.
                self._needs_rewrite |= size - row_start > MAX_ROW_BYTES
        note_repeated_header(repeated, self._note)
        return last

    def _cut_footer(self, first: list[Row], last: Sequence[tuple[int, int]]) -> float:
        """Take any footer off the copy, and give its first line."""
        if not last or self._options.all_rows or not self._is_last:
            return inf
        start, offset = last[0]
        # A total in the last part covers all parts. A pipe cannot be read again, but its copy can.
        every = self._file_rows if self._span else self._body_rows
        try:
            rows = list(deque(self._body_rows(start, offset), FOOTER_ROWS))
        except ValueError:  # Reading from the top will name the line.
            return inf
        if not rows or not (n_rows := Footer(first, rows, every, self._options).count(self._note)):
            return inf
        line = rows[-n_rows][0]
        with self._body.open("r+b") as body:
            body.seek(offset)
            body.truncate(offset + sum(map(len, islice(body, line - start))))
        return line

    def _file_rows(self) -> Iterator[TextRow]:
        with open_text(self._path, self._options.encoding) as text:
            lines = unskipped(text, self._options) if self._options.skip_rows else text
            above = self._n_head_lines
            yield from text_rows(islice(lines, above, None), self._delimiter, above)

    def _table_rows(self) -> Iterator[TextRow]:
        for line, cells in self._body_rows(with_empty=self._keeps_empty):
            if not self._keeps_empty or filled(cells):
                yield line, cells
            elif not self._options.skips(line) and line <= self._last_row:
                yield line, [""] * len(self.names)

    def _body_rows(self, line: int = 0, at: int = 0, with_empty: bool = False) -> Iterator[TextRow]:
        """The copy's rows: all, or those from a line on, which starts at an offset."""
        with self._body.open(encoding="utf-8") as body:
            body.seek(at)
            above = line - 1 if line else self._lines_above
            yield from text_rows(body, self._delimiter, above, with_empty)

    def _fitted(self, rows: Iterable[Row], ragged: list[int] | None = None) -> Iterator[Row]:
        """Rows as wide as the header. Unless --ragged is given, only empty fields may differ."""
        width = len(self.names)
        for line, cells in rows:
            if len("".join(cells).encode()) + 3 * width > MAX_ROW_BYTES:
                raise ValueError(f"The row at line {line} is longer than {MAX_ROW_BYTES:,} bytes.")
            if len(cells) != width and (filled(cells[width:]) or filled(self.names[len(cells) :])):
                if not self._options.ragged or (self._options.ragged == "pad" and cells[width:]):
                    raise ValueError(self._ragged_message(line, cells))
                if ragged is not None:
                    ragged.append(line)
                if self._options.ragged == "skip":
                    continue
            yield line, cells if len(cells) == width else [*cells, *[""] * width][:width]

    def _ragged_message(self, line: int, cells: Sequence[str]) -> str:
        fields = "1 field" if len(cells) == 1 else f"{len(cells)} fields"
        remedy = f"Put quotes round text that holds {self._delimiter!r}, or use"
        if len(cells) < len(self.names):
            remedy = "Use --ragged pad if its last cells are missing,"
        return (
            f"Line {line} has {fields}, but the header has {len(self.names)}: "
            f"{self._delimiter.join(cells)[:60]!r}. {remedy} --ragged skip to leave such rows out, "
            f"or --skip-rows {line}- if the table ends here. If all rows are split wrongly, use "
            "--delimiter or --header-row."
        )

    def line(self, row: int) -> int:
        return next(islice(self._fitted(self._table_rows()), row, None))[0]

    def place(self, row: int) -> str:
        line, is_later = self.line(row), self._span and self._span.start
        return f"line {line}" if is_later else f"data row {row + 1} (line {line})"

    def n_rows(self) -> int:
        if self._is_wide:
            return sum(1 for _ in self._picked([]))
        return self._n_rows or self._scan(self._database.n_rows)

    def arrays(
        self, positions: Sequence[int], decimal: str | None, missing: Sequence[str]
    ) -> dict[int, np.ndarray]:
        if self._is_small and not self._is_wide:
            return {}
        likely = [
            position
            for position in positions
            if all(
                means_missing(cell)
                or cell in missing
                or parse_number(cell, decimal or ".") is not None
                for cell in {row[position].strip() for row in self.sample[:20]}
            )
        ]
        if not likely:
            return {}
        if self._is_wide:
            arrays = self._stacked(likely, _plain_number("c0", decimal, missing))
        else:  # Straight from the file: a table would cost DuckDB 0.4 MB more for each column.
            numbers = [_plain_number(f"c{p}", decimal, missing) for p in likely]
            arrays = self._scan(partial(self._database.arrays, numbers))
        self._n_rows = len(arrays[0])
        return {
            position: array
            for position, array in zip(likely, arrays, strict=True)
            # Longer numbers may be identifiers, whose digits a float would lose.
            if not (np.abs(array) >= 1e15).any() and not np.isnan(array).all()
        }

    def timestamps(self, positions: Sequence[int]) -> dict[int, np.ndarray]:
        """A log may have another time in every row, which is too many to parse one by one."""
        if self._is_small or self._is_wide or self._options.missing or not self.sample:
            return {}
        likely = [p for p in positions if re.fullmatch(_TIMESTAMP, self.sample[0][p], re.A)]
        if not likely:
            return {}
        arrays = self._scan(partial(self._database.arrays, [_seconds(f"c{p}") for p in likely]))
        return {p: a for p, a in zip(likely, arrays, strict=True) if not np.isinf(a).any()}

    def cells(self, positions: Sequence[int]) -> Iterator[Cells]:
        if positions and self._is_wide:
            indices = [defaultdict[str, int](count().__next__) for _ in positions]
            rows = [
                np.fromiter(map(getitem, indices, row), np.int32) for row in self._picked(positions)
            ]
            columns = np.array(rows, np.int32).reshape(-1, len(positions)).T
            for index, codes in zip(indices, columns, strict=True):
                yield Cells(list(map(unwrapped, index)), codes)
        elif positions:
            fields = [f"c{position}" for position in positions]
            load = f"CREATE OR REPLACE TABLE loaded AS SELECT {', '.join(fields)} FROM "
            self._scan(lambda rows: self._database.connection.execute(load + rows))
            self._n_rows = self._database.n_rows("loaded")
            for values, codes in self._database.cells(fields, "loaded"):
                yield Cells(list(map(unwrapped, values)), codes)

    def _picked(self, positions: Sequence[int]) -> Iterator[list[str]]:
        return ([cells[p] for p in positions] for _, cells in self._fitted(self._table_rows()))

    def _stacked(self, positions: Sequence[int], expression: str) -> list[np.ndarray]:
        """An expression's value for the cells of some columns, which DuckDB reads as one."""
        path = self._body.with_name("stacked.csv")
        with path.open("w", encoding="utf-8", newline="") as copy:
            writer = csv.writer(copy, lineterminator="\n")
            for cells in self._picked(positions):
                writer.writerows(zip(cells))
        [stacked] = self._database.arrays([expression], _read_csv(path, ",", ["c0"]))
        return list(np.ascontiguousarray(stacked.reshape(-1, len(positions)).T))

    def _scan(self, query: Callable[[str], Answer]) -> Answer:
        """Run a query, which is given the SQL for the file's rows, to stand after its FROM."""
        fields = [f"c{position}" for position in range(len(self.names))]
        spaces = literal(" \t\xa0")
        try:
            return query(
                f"""{_read_csv(self._readable, self._delimiter, fields)}
                WHERE {self._keeps_empty} OR CASE WHEN c0 BETWEEN '!' AND '~' THEN true
                    ELSE trim(concat({", ".join(fields)}), {spaces}) <> '' END"""
            )
        except duckdb.Error as error:
            if self._readable != self._body:
                raise ValueError(f"The rows cannot be read: {str(error).splitlines()[0]}") from None
            self._rewrite()
            return self._scan(query)

    def _rewrite(self) -> None:
        """Write the rows without the padding that DuckDB trips on, or name a ragged line."""
        self._readable = self._body.with_name("rewritten.csv")
        ragged: list[int] = []
        with self._readable.open("w", encoding="utf-8", newline="") as copy:
            writer = csv.writer(copy, delimiter=self._delimiter, lineterminator="\n")
            writer.writerows(cells for _, cells in self._fitted(self._table_rows(), ragged))
        if ragged:
            rows = f"the ragged rows, at these lines: {listing(ragged)}."
            is_padded = self._options.ragged == "pad"
            self._note(
                f"Added missing cells to {rows}" if is_padded else RowsLeftOut(f"Left out {rows}")
            )


def _read_csv(path: Path, delimiter: str, fields: Sequence[str]) -> str:
    return f"""read_csv(
        {file_literal(path)}, auto_detect = false, header = false, hive_partitioning = false,
        delim = {literal(delimiter)}, {QUOTES}, new_line = '\\n',
        max_line_size = {MAX_ROW_BYTES}, buffer_size = {2 * MAX_ROW_BYTES},
        columns = {{{", ".join(f"{field}: 'VARCHAR'" for field in fields)}}})"""


def _seconds(field: str) -> str:
    """SQL for a cell's time, NaN if it is empty, or infinity if it needs a closer look."""
    moment = f"try_cast(split_part(rtrim({field}, 'Z'), '+', 1) AS TIMESTAMP)"
    return f"""CASE WHEN coalesce({field}, '') = '' THEN 'nan'::DOUBLE
        WHEN regexp_full_match({field}, {literal(_TIMESTAMP)})
            THEN coalesce(epoch_us({moment}) / 1e6, 'inf'::DOUBLE)
        ELSE 'inf'::DOUBLE END"""


def _plain_number(field: str, decimal: str | None, missing: Sequence[str]) -> str:
    """SQL for a cell's number, NaN if it is missing, or infinity if it needs a closer look."""
    text = f"replace({field}, ',', '.')" if decimal == "," else field
    # DuckDB would also take codes such as 007 and 1_000 for numbers.
    unusual = f"ltrim({field}) BETWEEN '00' AND '0:' OR contains({field}, '_')"
    if decimal != ".":
        unusual += f" OR contains({field}, '.')"
    # One string to search is planned much faster than a list, which counts on wide tables.
    cell = f"concat('\r', trim({field}), '\r')"
    usual, named = (literal("\r".join(["", *words, ""])) for words in (sorted(MISSING), missing))
    return f"""coalesce(
        CASE WHEN NOT ({unusual}) THEN try_cast({text} AS DOUBLE PRECISION) END,
        CASE WHEN contains({usual}, lower({cell})) OR contains({named}, {cell})
            THEN 'nan' ELSE 'inf' END::DOUBLE)"""
