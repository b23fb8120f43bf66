"""Parquet, workbooks and ARFF."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skswarm.core import Column, as_table
from skswarm.io.tables.reading import read_table


def parquet(**columns):
    return lambda path: pq.write_table(pa.table(columns), path)


def workbook(**sheets):
    def save(path):
        book = openpyxl.Workbook()  # Its first sheet stays empty.
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(path)

    return save


def test_parquet_types(read):
    save = parquet(
        n=[1, None],
        N=[Decimal("1.25"), None],
        text=["007", "NA"],
        flag=[True, None],
        day=[date(1950, 1, 2), None],
        moment=[datetime(2024, 1, 1, 12, tzinfo=timezone(timedelta(hours=2))), None],
    )
    read(parquet(other=[1]), "x1.parquet")
    assert read(save, "x[1].parquet") == {
        "n": [1, None],
        "N": [1.25, None],
        "text": ["007", "NA"],
        "flag": [True, None],
        "day": [("date", "1950-01-02"), None],
        "moment": [("date", "2024-01-01 10:00:00"), None],
    }


def test_parquet_follows_options_and_training(read):
    save = parquet(id=[2**62 + 1], code=[1.0], flag=[True], n=["1,5"], day=["2024-01-31"], k=[3])
    like = [
        Column("code", "nominal", ("1", "x")),
        Column("flag", "nominal", ("FALSE", "TRUE")),
        Column("n", "numeric"),
        Column("day", "date"),
    ]
    cells = read(save, "t.parquet", like=like, as_text=["id"], categorical=("k",))
    assert cells == {
        "id": [str(2**62 + 1)],
        "code": ["1"],
        "flag": ["TRUE"],
        "n": [1.5],
        "day": [("date", "2024-01-31")],
        "k": [3],
    }
    assert type(cells["k"][0]) is int


def test_parquet_index_and_lists(read):
    assert read(pd.DataFrame({"a": [1, 2, 3]}, [5, 3, 9]).to_parquet, "t.pq") == {"a": [1, 2, 3]}
    save = parquet(a=[1], tags=[["x"]])
    assert read(save, "t.pq", ignore=("tags",)) == {"a": [1]}
    with pytest.raises(ValueError, match="--ignore 'tags'"):
        read(save, "t.pq")


def test_no_columns_still_counts_rows(tmp_path):
    parquet(a=[1, 2, 3])(tmp_path / "t.parquet")
    assert len(read_table(tmp_path / "t.parquet", only=[])) == 3


def test_workbook_cells(read):
    rows = [
        ["Report"],
        [],
        [None, "zip", "n", "day", "flag", 2024, "mixed"],
        [None, "00007", 1.5, date(2024, 1, 31), True, 1, 1],
        [],
        [None, 12, "n/a", datetime(2024, 2, 1, 8, 30), False, "2", "more"],
        [None, "Total", 1.5],
    ]
    notes = []
    assert read(workbook(data=rows), "t.xlsx", note=notes.append) == {
        "zip": ["00007", "12"],
        "n": [1.5, None],
        "day": [("date", "2024-01-31"), ("date", "2024-02-01 08:30:00")],
        "flag": ["TRUE", "FALSE"],
        "2024": [1, 2],
        "mixed": ["1", "more"],
    }
    assert "Read sheet 'data'" in notes[0]


def test_sheet_choice_and_places(read):
    save = workbook(first=[["a"], [1]], second=[["b"], [1], [2], [], [3], ["oops"]])
    assert read(save, "t.xlsx") == {"a": [1]}
    covered = workbook(cover=[["Export"], ["of today"]], data=[["a", "b"], [1, 2]])
    assert read(covered, "t.xlsx") == {"a": [1], "b": [2]}
    with pytest.raises(ValueError, match="row 6 of the sheet: 'oops'"):
        read(save, "t.xlsx", sheet="second")
    with pytest.raises(ValueError, match="Did you mean 'second'"):
        read(save, "t.xlsx", sheet="secnd")


@pytest.mark.parametrize("name", ["loans.xls", "loans.ods"])
@pytest.mark.parametrize("sheet", [None, "data", "2"])
def test_old_and_open_workbooks(read, name, sheet):
    """Written by xlwt and odfpy: a cover sheet, then a title above the table."""
    assert read((Path(__file__).parent / "workbooks" / name).read_bytes(), name, sheet=sheet) == {
        "branch": ["007", "NA"],
        "amount": [1.5, None],
        "opened": [("date", "2024-01-31"), ("date", "2024-02-01")],
        "late": ["TRUE", "FALSE"],
    }


def test_a_sheet_s_units_footer_and_merged_cells(read):
    def save(path):
        rows = [["land", "n"], [None, "kg"], ["a", 1], [None, 2], ["b", 9], ["land", "n"], ["c", 3]]
        workbook(data=[*rows, [], ["Source: us"]])(path)
        book = openpyxl.load_workbook(path)
        book["data"].merge_cells("A3:A4")
        book.save(path)

    assert read(save, "t.xlsx", skip_rows="5") == {"land": ["a", "a", "c"], "n": [1, 2, 3]}


def test_a_workbook_s_limit_on_unpacking(read, monkeypatch):
    def save(path):
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            archive.writestr("xl/sharedStrings.xml", " " * 1_000_000)

    monkeypatch.setattr("skswarm.io.tables.text.FREE_BYTES", 1000)
    with pytest.raises(ValueError, match="200 times its size"):
        read(save, "t.xlsx")


def test_an_order_that_parquet_hides_is_noted(read):
    words, numbers = (pd.Categorical(v, v, ordered=True) for v in (["low", "high"], [2, 1]))
    save, notes = pd.DataFrame({"a": words, "b": numbers}).to_parquet, []
    read(save, "t.pq", note=notes.append)
    read(save, "t.pq", note=notes.append, categorical=("b",))
    assert len(notes) == 1
    assert "in 'b' cannot be read from Parquet. Give it with --ordinal" in notes[0]


ARFF = """% A comment
@RELATION\tmy data
@attribute 'the size'\tinteger [0,9]
@attribute code{0, 1}
@attribute kind {'a b', NA}
@attribute day date "yyMMdd"
@attribute seen date
@data
1.5, 1, 'a b', 240131, 2024-01-31T10:00:00,
? 0 NA ? ? % spaces separate too
{0 3, 3 ?, 4 ?}
"""


def test_arff(read):
    assert read(ARFF, "t.arff") == {
        "the size": [1.5, None, 3],
        "code": [1, 0, 0],
        "kind": ["a b", "NA", "a b"],
        "day": [("date", "2024-01-31"), None, None],
        "seen": [("date", "2024-01-31 10:00:00"), None, None],
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.parquet", "a,b\n1,2\n", "not a readable Parquet"),
        ("t.parquet", parquet(a=[1.0, float("inf")]), "infinite value in data row 2"),
        ("t.parquet", parquet(a=pa.array([], pa.int8())), "no rows"),
        ("t.xlsx", "a,b\n1,2\n", "not a readable workbook"),
        ("t.xlsx", workbook(), "empty"),
        ("t.arff", "a,b\n1,2\n", "cannot be read as ARFF"),
        ("t.arff", ARFF + "1,2,NA,?,?\n", "Line 12 .*2 is not among the values"),
        ("t.arff", ARFF + "1,'5%'\n", "Line 12 "),
        ("t.arff", ARFF + "1,1,NA,?,?,{2}\n", "Line 12 .*weights"),
        ("t.arff", ARFF.split("1.5")[0], "no rows"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_damaged_files(read, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


@pytest.mark.parametrize(
    ("name", "save"),
    [("t.parquet", parquet(a=list(range(99)))), ("t.xlsx", workbook(s=[["a"], [1]]))],
)
def test_files_cut_short(read, tmp_path, name, save):
    save(tmp_path / name)
    with pytest.raises(ValueError, match="not a readable"):
        read((tmp_path / name).read_bytes()[:-40], name)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_parquet_durations_are_seconds(read, unit):
    waits = pa.array([timedelta(seconds=90), None], pa.duration(unit))
    save = parquet(tags=[[1], [2]], n=[5, 6], wait=waits)
    assert read(save, "t.pq", ignore=("tags",)) == {"n": [5, 6], "wait": [90, None]}
    assert read(save, "t.pq", only=["wait"], categorical=("wait",)) == {"wait": [90, None]}


def test_durations_of_other_writers_are_seconds(read):
    cells = {"wait": [timedelta(days=1, seconds=30)]}
    query = duckdb.sql("SELECT INTERVAL 86430 SECOND AS wait")
    writers = pl.DataFrame(cells).write_parquet, pd.DataFrame(cells).to_parquet
    for save in (*writers, lambda path: query.write_parquet(str(path))):
        assert read(save, "t.pq") == {"wait": [86430]}
        assert read(save, "t.pq", categorical=("wait",)) == {"wait": [86430]}
    assert read(workbook(data=[["wait"], cells["wait"]]), "t.xlsx") == {"wait": [86430]}


def test_a_damaged_arrow_schema_is_refused(read):
    def save(path):
        duckdb.sql(f"COPY (SELECT 1 AS a) TO '{path}' (KV_METADATA {{'ARROW:schema': 'AAAA'}})")

    with pytest.raises(ValueError, match="Arrow schema is damaged"):
        read(save, "t.parquet")


def test_parquet_categories_match_those_of_a_frame(read):
    frame = pd.DataFrame({"t": [time(1, 2, 3, 500_000)], "code": pd.array([0.1], "float32")})
    like = as_table(frame, ["code"]).columns
    expected = {"t": ["01:02:03.500000"], "code": [0.10000000149011612]}
    assert read(frame.to_parquet, "t.pq", like=like) == expected
