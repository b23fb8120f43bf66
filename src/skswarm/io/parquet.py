"""Parquet files, whose columns declare their types."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import time
from itertools import pairwise
from pathlib import Path

import duckdb
import numpy as np

from skswarm.core.cells import Cells
from skswarm.core.table import Kind
from skswarm.io.arrow_schema import read_schema
from skswarm.io.database import Database, file_literal, open_database
from skswarm.io.options import ReadOptions
from skswarm.io.source import Note, Source, Span, check_width

_NUMBERS = ("int", "float", "double", "decimal", "interval")
_LEAST_WIDTH = 8  # In a narrower table, a row costs more than its cells.
_NESTED = ("list", "array", "struct", "map", "union")


@contextmanager
def open_table(
    path: Path, options: ReadOptions, note: Note, span: Span | None = None
) -> Iterator[Source]:
    with _opened(path, span is not None) as database:
        yield Parquet(path, database, span)


def row_spans(path: Path, n_cells: int) -> list[Span]:
    """Runs of row groups with at most so many cells. A larger group is cut evenly."""
    with _opened(path, True) as database:
        groups = database.connection.execute(
            f"""SELECT any_value(row_group_num_rows), count(*)
            FROM parquet_metadata({file_literal(path)})
            GROUP BY row_group_id ORDER BY row_group_id"""
        ).fetchall()
    spans, at = [Span(0, 0)], 0
    for n_rows, n_columns in groups:
        most = max(1, n_cells // max(n_columns, _LEAST_WIDTH))
        if at + n_rows - spans[-1].start <= most:
            spans[-1] = Span(spans[-1].start, at + n_rows)
        else:
            cuts = np.linspace(at, at + n_rows, -(-n_rows // most) + 1).astype(int).tolist()
            spans += [Span(*pair) for pair in pairwise(cuts)]
        at += n_rows
    return [span for span in spans if span.stop]


def count_cells(paths: Sequence[Path]) -> int:
    """Damaged files count for nothing, as reading them will say what is wrong."""
    total = 0
    with open_database() as database:
        for path in paths:
            with suppress(duckdb.Error):
                query = f"SELECT sum(num_values) FROM parquet_metadata({file_literal(path)})"
                total += database.connection.execute(query).fetchall()[0][0] or 0
    return total


@contextmanager
def _opened(path: Path, for_part: bool) -> Iterator[Database]:
    path.open("rb").close()  # The system's message is clearer than DuckDB's.
    with open_database(for_part) as database:
        try:
            yield database
        except duckdb.Error as error:
            reason = str(error).splitlines()[0]
            raise ValueError(f"This is not a readable Parquet file: {reason}") from None


class Parquet(Source):
    def __init__(self, path: Path, database: Database, span: Span | None) -> None:
        self._database, self._first_row = database, span.start if span else 0
        self._table = f"read_parquet({file_literal(path)}, hive_partitioning = false)"
        database.connection.execute("SET TimeZone = 'UTC'")
        relation = database.connection.sql(f"FROM {self._table}")
        check_width(len(relation.columns))
        self._types = [column_type.id for column_type in relation.types]
        self.decimal = "."
        self.kinds = [_kind(column_type) for column_type in self._types]
        # DuckDB renames columns that differ only in letter case, but the schema does not.
        schema = f"SELECT name FROM parquet_schema({file_literal(path)})"
        names = [name for (name,) in database.connection.execute(schema).fetchall()[1:]]
        names = names if len(names) == len(self._types) else relation.columns
        # pandas saves a frame's index under such a name.
        self.names = ["" if name.startswith("__index_level_") else name for name in names]
        metadata = f"SELECT value FROM parquet_kv_metadata({file_literal(path)})"
        saved = database.connection.execute(f"{metadata} WHERE key = 'ARROW:schema'").fetchone()
        self._ticks, self.ordered = read_schema(saved[0]) if saved else ({}, [])
        if span and "file_row_number" in map(str.lower, relation.columns):  # It hides DuckDB's.
            self._table = f"(FROM {self._table} LIMIT {span.stop - span.start} OFFSET {span.start})"
        elif span:
            self._table += f" WHERE file_row_number BETWEEN {span.start} AND {span.stop - 1}"

    def n_rows(self) -> int:
        return self._database.n_rows(self._table)

    def place(self, row: int) -> str:
        return super().place(self._first_row + row)

    def _value(self, position: int) -> str:
        """A column in SQL, with durations in seconds."""
        column = f"#{position + 1}"
        if self._types[position] == "interval":
            return f"epoch({column})"
        return f"({column} / {self._ticks[position]})" if position in self._ticks else column

    def arrays(
        self, positions: Sequence[int], decimal: str | None, missing: Sequence[str]
    ) -> dict[int, np.ndarray]:
        positions = [position for position in positions if self.kinds[position] != "nominal"]
        numbers = [
            f"epoch(#{p + 1})" if self.kinds[p] == "date" else self._value(p) for p in positions
        ]
        expressions = [f"coalesce({number}::DOUBLE, 'nan'::DOUBLE)" for number in numbers]
        return dict(zip(positions, self._database.arrays(expressions, self._table), strict=True))

    def cells(self, positions: Sequence[int]) -> Iterator[Cells]:
        for position in positions:
            if self._types[position] in _NESTED:
                name = self.names[position]
                raise ValueError(f"Column {name!r} holds lists or records. Use --ignore {name!r}.")
        columns = self._database.cells([self._value(p) for p in positions], self._table)
        for position, (values, codes) in zip(positions, columns, strict=True):
            if self._types[position] == "boolean":
                values = [{"true": True, "false": False}.get(text, "") for text in values]
            elif (
                self._types[position] in ("float", "double", "interval") or position in self._ticks
            ):
                values = ["" if text in ("", "nan", "-nan") else float(text) for text in values]
            elif self.kinds[position] == "date":
                values = [text.removesuffix("+00").removesuffix(" 00:00:00") for text in values]
            elif self._types[position] == "time":  # As a frame spells a fraction of a second.
                values = [str(time.fromisoformat(text)) if "." in text else text for text in values]
            yield Cells(values, codes)


def _kind(column_type: str) -> Kind:
    if column_type == "date" or column_type.startswith("timestamp"):
        return "date"
    return "numeric" if any(word in column_type for word in _NUMBERS) else "nominal"
