"""Parquet files, whose columns declare their types."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from skswarm.core.data.cells import Cells
from skswarm.core.data.table import MAX_EXACT, Column, Kind, plain_number
from skswarm.io.tables.formats.arrow_schema import (
    ArrowSchema,
    period_text,
    read_levels,
    read_schema,
)
from skswarm.io.tables.formats.database import Database, file_literal, literal, open_database
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, Source, Span, check_width

_NUMBERS = ("int", "float", "double", "decimal", "interval")
_LEAST_WIDTH = 8  # In a narrower table, a row costs more than its cells.
_NESTED = ("list", "array", "struct", "map", "union")


@contextmanager
def open_table(path: Path, options: ReadOptions, note: Note, span: Span | None) -> Iterator[Source]:
    with _opened(path, span is not None) as database:
        yield Parquet(path, database, span, options.missing)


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
    def __init__(
        self, path: Path, database: Database, span: Span | None, missing: Sequence[str]
    ) -> None:
        self._database, self._first_row = database, span.start if span else 0
        self._path, self._missing = path, missing
        self._table = f"read_parquet({file_literal(path)}, hive_partitioning = false)"
        database.connection.execute("SET TimeZone = 'UTC'")
        relation = database.connection.sql(f"FROM {self._table}")
        check_width(len(relation.columns))
        self._types = [column_type.id for column_type in relation.types]
        self.decimal = "."
        # DuckDB renames columns that differ only in letter case, but the schema does not.
        names = [name for (name,) in self._rows("SELECT name FROM parquet_schema({})")[1:]]
        names = names if len(names) == len(self._types) else relation.columns
        saved = self._rows("SELECT value FROM parquet_kv_metadata({}) WHERE key = 'ARROW:schema'")
        self._arrow = arrow = read_schema(saved[0][0]) if saved else ArrowSchema()
        # pandas saves an index without a name under such a one.
        unnamed = [p for p, name in enumerate(names) if name.startswith("__index_level_")]
        self.names = ["" if p in unnamed else name for p, name in enumerate(names)]
        self.unused = {*unnamed, *arrow.index}
        self.ordered = [position for position, ordered in arrow.is_ordered.items() if ordered]
        self.levels = self._levels(names)
        wide = [p for p, column_type in enumerate(relation.types) if _is_wide(column_type)]
        self._codes = {*self._long_integers(wide, names), *arrow.frequencies}
        self._codes |= {
            position
            for position, ordered in arrow.is_ordered.items()
            if not ordered and _kind(self._types[position]) == "numeric"
        }
        self._as_repr: set[int] = set()
        self.kinds = [self._kind(position) for position in range(len(names))]
        if span and "file_row_number" in map(str.lower, relation.columns):  # It hides DuckDB's.
            self._table = f"(FROM {self._table} LIMIT {span.stop - span.start} OFFSET {span.start})"
        elif span:
            self._table += f" WHERE file_row_number BETWEEN {span.start} AND {span.stop - 1}"

    def _rows(self, query: str) -> list[tuple[Any, ...]]:
        """The answer to a query, with the file in place of its braces."""
        return self._database.connection.execute(query.format(file_literal(self._path))).fetchall()

    def _kind(self, position: int) -> Kind | None:
        if self._types[position] == "varchar" and position not in self._arrow.is_ordered:
            return None  # It may spell numbers or dates, as the text of any file or frame may.
        return "nominal" if position in self._codes else _kind(self._types[position])

    def _levels(self, names: Sequence[str]) -> dict[int, list[str]]:
        """Writers keep the order of categories only for text, and only in a dictionary."""
        texts = [position for position in self.ordered if self._types[position] == "varchar"]
        if not texts:
            return {}
        query = "SELECT path_in_schema FROM parquet_metadata({}) WHERE dictionary_page_offset > 0"
        encoded = {name for (name,) in self._rows(query)}
        return read_levels(self._path, [p for p in texts if names[p] in encoded])

    def _long_integers(self, positions: Sequence[int], names: Sequence[str]) -> list[int]:
        """The columns that doubles would round, in the whole file, so that its parts agree."""
        positions = [position for position in positions if position not in self._arrow.ticks]
        if not positions:
            return []
        sizes = (
            f"abs(TRY_CAST(stats_{end}_value AS DOUBLE)) < {MAX_EXACT}" for end in ("min", "max")
        )
        short = self._rows(
            f"""SELECT path_in_schema FROM parquet_metadata({{}}) GROUP BY ALL HAVING bool_and(
            coalesce({" AND ".join(sizes)} OR stats_null_count = num_values, false))"""
        )
        known = {name for (name,) in short}
        codes = ", ".join(map(literal, ["", *self._missing]))
        test = "coalesce(bool_or(abs({0}::HUGEINT) > {1} AND {0}::VARCHAR NOT IN ({2})), false)"
        unknown = [position for position in positions if names[position] not in known]
        tests = [test.format(f"#{position + 1}", MAX_EXACT, codes) for position in unknown]
        answers = self._database.arrays(tests, self._table)
        return [p for p, is_long in zip(unknown, answers, strict=True) if is_long[0]]

    def expect(self, trained: Mapping[int, Column]) -> None:
        for position, column in trained.items():
            if column.kind == "numeric":
                self._codes.discard(position)
            # From a frame, a model knows bytes as Python prints them.
            if any(str(category).startswith(("b'", 'b"')) for category in column.categories[:1]):
                self._as_repr |= {position} if self._types[position] == "blob" else set()
        self.kinds = [self._kind(position) for position in range(len(self._types))]

    def n_rows(self) -> int:
        return self._database.n_rows(self._table)

    def place(self, row: int) -> str:
        return super().place(self._first_row + row)

    def _value(self, position: int) -> str:
        """A column in SQL, with durations in seconds."""
        column = f"#{position + 1}"
        if self._types[position] == "interval":
            return f"epoch({column})"
        if ticks := self._arrow.ticks.get(position):
            return f"({column} / {ticks})"
        return f"hex({column})" if position in self._as_repr else column

    def arrays(
        self, positions: Sequence[int], decimal: str | None, missing: Sequence[str]
    ) -> dict[int, np.ndarray]:
        positions = [
            position for position in positions if self.kinds[position] in ("numeric", "date")
        ]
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
            yield Cells(self._plain(position, values), codes)

    def _plain(self, position: int, texts: list[str]) -> list[Any]:
        """DuckDB's text for a column's cells, as the values that a frame would hold."""
        column_type, is_codes = self._types[position], position in self._codes
        if column_type == "boolean":
            return [{"true": True, "false": False}.get(text, "") for text in texts]
        if column_type in ("float", "double", "interval") or position in self._arrow.ticks:
            numbers = ["" if text in ("", "nan", "-nan") else float(text) for text in texts]
            return [plain_number(n) if is_codes and isinstance(n, float) else n for n in numbers]
        if is_codes and (frequency := self._arrow.frequencies.get(position)):
            return [text and period_text(int(text), frequency) for text in texts]
        if is_codes and not any("." in text for text in texts):
            return ["" if text in ("", *self._missing) else int(text) for text in texts]
        if position in self._as_repr:
            return [text and str(bytes.fromhex(text)) for text in texts]
        if self.kinds[position] == "date":
            return [text.removesuffix("+00").removesuffix(" 00:00:00") for text in texts]
        if column_type == "time":  # As a frame spells a fraction of a second.
            return [str(time.fromisoformat(text)) if "." in text else text for text in texts]
        return texts


def _is_wide(column_type: Any) -> bool:
    """Whether a type is one of integers, and has room for some that doubles would round."""
    if column_type.id == "decimal":
        return dict(column_type.children)["scale"] == 0
    return column_type.id in ("bigint", "ubigint")


def _kind(column_type: str) -> Kind:
    if column_type == "date" or column_type.startswith("timestamp"):
        return "date"
    return "numeric" if any(word in column_type for word in _NUMBERS) else "nominal"
