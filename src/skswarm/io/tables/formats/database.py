"""A private DuckDB database, which reads delimited text and Parquet."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import numpy as np

from skswarm.core.data.cells import Cells

_CELLS_PER_FETCH = 1_000_000
_ROWS_PER_BATCH = 2048


class Database(NamedTuple):
    connection: duckdb.DuckDBPyConnection
    folder: Path
    """For scratch files; it is removed with the database."""

    def arrays(self, expressions: Sequence[str], table: str) -> list[np.ndarray]:
        """The value of each expression, which must not be null, for every row of a table."""
        if not expressions:
            return []
        columns = ", ".join(f"{text} AS e{i}" for i, text in enumerate(expressions))
        result = self.connection.execute(f"SELECT {columns} FROM {table}").fetchnumpy()
        return [np.asarray(array) for array in result.values()]

    def n_rows(self, table: str) -> int:
        return self.connection.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0]

    def cells(self, expressions: Sequence[str], table: str) -> Iterator[Cells]:
        """Columns as text. A few are fetched at a time, because each cell becomes an object."""
        if not expressions:
            return
        texts = [f"coalesce({text}::VARCHAR, '')" for text in expressions]
        if not (step := _CELLS_PER_FETCH // max(1, self.n_rows(table))):
            yield from (Cells.of(self._streamed(text, table)) for text in texts)
            return
        for start in range(0, len(texts), step):
            for array in self.arrays(texts[start : start + step], table):
                yield Cells.of(array.tolist())

    def _streamed(self, expression: str, table: str) -> Iterator[str]:
        result = self.connection.execute(f"SELECT {expression} FROM {table}")
        batches = iter(partial(result.fetchmany, _ROWS_PER_BATCH), [])
        return map(itemgetter(0), chain.from_iterable(batches))


@contextmanager
def open_database(for_part: bool = False) -> Iterator[Database]:
    with TemporaryDirectory(prefix="skswarm-") as folder:
        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": folder,
        }
        if for_part:  # Its worker has one core and little memory, and reads it only once.
            config |= {"threads": 1, "enable_external_file_cache": False}
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            # This optimiser takes quadratic time in the number of columns.
            connection.execute("SET disabled_optimizers = 'common_subexpressions'")
            try:
                yield Database(connection, Path(folder))
            except duckdb.OutOfMemoryException:
                raise MemoryError from None
            except RuntimeError as error:
                if str(error) == "Query interrupted":  # How DuckDB reports Ctrl-C.
                    raise KeyboardInterrupt from None
                raise


def literal(text: str) -> str:
    """Text as SQL. Passing it as a parameter would make DuckDB import pandas."""
    return "'" + text.replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """A path as SQL, in a form that DuckDB takes neither for a pattern nor for a URL."""
    return literal(glob.escape(str(path.absolute())))
