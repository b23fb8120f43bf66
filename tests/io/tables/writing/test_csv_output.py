import csv
import io

import numpy as np
import pytest

from skswarm.core import Column, Table
from skswarm.io.tables.writing.csv_output import csv_chunks


def rows_of(*pairs):
    out = io.StringIO(newline="")
    out.writelines(csv_chunks(Table.of(pairs, len(pairs[0][1]))))
    out.seek(0)
    return list(csv.reader(out))


def test_each_kind():
    assert rows_of(
        (Column("n", "numeric"), np.array([3.0, -0.1, np.nan])),
        (Column("d", "date"), np.array([86_400.0, np.nan, 61.0])),
        (Column("c", "nominal", (-1, True)), np.array([-1, 0, 1])),
    ) == [
        ["n", "d", "c"],
        ["3", "1970-01-02", ""],
        ["-0.1", "", "-1"],
        ["", "1970-01-01 00:01:01", "True"],
    ]


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "=5", "\0=A1", "\uff1dA1"]
)
def test_formulas_stay_text(text):
    assert rows_of((Column(text, "nominal", (text,)), np.array([0]))) == [["'" + text]] * 2


@pytest.mark.parametrize("text", ["-", "+", "<=50K", "-5", "+1.5e-3", 'a,"b"\nc', "a\rb", "x;=1"])
def test_other_text_comes_back_as_typed(text):
    rows = rows_of((Column(text, "nominal", (text,)), np.array([0, -1])))
    assert rows == [[text], [text], [""]]


@pytest.mark.parametrize("mark", [";", "\t", "\n"])
@pytest.mark.parametrize("separator", [";", "\t"])
def test_no_call_starts_a_cell_where_commas_do_not_split(mark, separator):
    texts = tuple(f"a{mark}{call}{mark}" for call in ("=SUM(1;2)", " -x|y!A1", "@NOW()"))
    columns = [(Column(name, "nominal", texts), np.arange(3)) for name in "ab"]
    text = "".join(csv_chunks(Table.of(columns, 3)))
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert len(cells) > 3
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_long_tables_come_in_pieces():
    n_rows = 300_000
    table = Table.of([(Column("n", "numeric"), np.arange(n_rows) % 7.0)], n_rows)
    chunks = list(csv_chunks(table))
    assert len(chunks) > 2
    assert "".join(chunks).split() == ["n", *(str(row % 7) for row in range(n_rows))]
