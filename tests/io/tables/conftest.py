import math

import pytest

from skswarm.core.data.table import format_date, from_seconds
from skswarm.io.tables.reading import ReadOptions, read_table


@pytest.fixture(scope="session")
def cells_of():
    """A table as lists of plain values; a date is ("date", ISO text) and missing is None."""

    def plain(column, value):
        if column.is_categorical:
            return None if value < 0 else column.categories[value]
        if math.isnan(value):
            return None
        return ("date", format_date(from_seconds(value))) if column.kind == "date" else value

    return lambda table: {
        column.name: [plain(column, value) for value in array.tolist()]
        for column, array in zip(table.columns, table.arrays, strict=True)
    }


@pytest.fixture
def read(tmp_path, cells_of):
    """Save text or bytes, or let a function save a file, and read the table back."""

    def read(content, name="table.csv", **settings):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        keys = {"like", "only", "as_text", "note"} & settings.keys()
        arguments = {key: settings.pop(key) for key in keys}
        return cells_of(read_table(path, ReadOptions(**settings), **arguments))

    return read
