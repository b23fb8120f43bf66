"""Several files as one table, and one file in parts."""

import gzip
from functools import reduce
from operator import add

import numpy as np
import pandas as pd
import pytest

from skswarm.io import ReadOptions, read_table
from skswarm.io.tables.multifile import parts
from skswarm.io.tables.multifile.listing import list_files
from skswarm.io.tables.multifile.schema_merge import MergedSchema


def cells(table):
    found = {}
    for column, array in zip(table.columns, table.arrays, strict=True):
        values = np.array([*column.categories, None])[array] if column.is_categorical else array
        found[column.name] = [None if value != value else value for value in values.tolist()]
    return found


def in_parts(path, options=ReadOptions()):  # noqa: B008
    """The cells as workers read them, and the number of parts."""
    pieces = [part for file in parts.whole_files(path) for part in parts.split(options, file)]
    agreement = reduce(add, (MergedSchema.of(options, part) for part in pieces))
    tables = [cells(agreement.read(options, part)[1]) for part in pieces]
    return {name: [v for table in tables for v in table[name]] for name in tables[0]}, len(pieces)


@pytest.fixture(params=["whole", "parts"])
def read(request):
    return lambda path: cells(read_table(path)) if request.param == "whole" else in_parts(path)[0]


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return write


def test_files_come_in_natural_order_without_bookkeeping(folder):
    tables = ["a/part-2.csv", "a/part-10.csv", "b.CSV"]
    others = ["_SUCCESS", ".b.CSV.crc", "_temporary/0.csv", "~$b.xlsx", "README.txt"]
    root, notes = folder(dict.fromkeys([*others, *tables[::-1]], "")), []
    assert list(list_files(root, notes.append)) == tables
    assert len(notes) == 1
    assert "'README.txt'" in notes[0]
    assert list(list_files(root / "**" / "*.csv")) == tables[:2]
    assert list(list_files(root / "*.txt")) == ["README.txt"]
    with pytest.raises(ValueError, match="Delta table"):
        list_files(folder({"_delta_log/0.json": ""}))


def test_files_settle_what_each_leaves_open(folder, read):
    root = folder(
        {
            "1.csv": "Zip Code;day;rate;note\n7;01/02/2024;1,250;\n",
            "2.csv": "Title\n\nrate;ZIP_CODE;day;note\n0,5;007;13/02/2024;x\n",
            "3.csv": "zip code,day,rate,note\n",
            "4.csv": "",
            "5.csv": "zip code,day,rate,note\n12,2024-02-03,2.5,\n",
        }
    )
    assert read(root) == {
        "Zip Code": ["7", "007", "12"],
        "day": [pd.Timestamp(2024, 2, day).timestamp() for day in (1, 13, 3)],
        "rate": [1.25, 0.5, 2.5],
        "note": [None, "x", None],
    }


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("a,b\n1,x\n", "a,c\n1,x\n", r"1\.csv has 'b', and 2\.csv does not"),
        ("a,b\n1.5,x\n", "a,b\nhigh,x\n", r"fractions in 1\.csv, but text in 2\.csv"),
        ("a,b\n01/02/2024,x\n", "a,b\n01/03/2024,x\n", r"1\.csv: .*--date-order"),
        ("a,b\n1,x\n", "a,b\n1,x\n2,y\n3,x,y\n", r"2\.csv: Line 4"),
    ],
)
def test_files_that_disagree_are_named(folder, read, first, second, message):
    with pytest.raises(ValueError, match=message):
        read(folder({"1.csv": first, "2.csv": second}))


def test_folders_names_are_columns(tmp_path, read):
    frame = pd.DataFrame({"x": [1.5, 2, 3], "year": [2023, 2024, 2024], "town": ["a/b", "c", None]})
    frame.to_parquet(tmp_path, partition_cols=["year", "town"], index=False)
    assert read(tmp_path) == {
        "x": [1.5, 3, 2],
        "year": [2023, 2024, 2024],
        "town": ["a/b", None, "c"],
    }


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
def test_text_is_split_between_rows(tmp_path, monkeypatch, name):
    monkeypatch.setattr(parts, "PART_BYTES", 300)
    said = ['"two\r\nlines; ""quoted""\r\n"', '5" disk', "café"]
    rows = [f"{i},5;{said[i % 3]};{'07' if i == 50 else i}" for i in range(60)]
    data = "\r\n".join(["Report", "", "x;text;code", *rows, "Total;;9", ""]).encode("cp1252")
    pack = gzip.compress if name.endswith("gz") else bytes
    (path := tmp_path / name).write_bytes(pack(data))
    found, n_parts = in_parts(path)
    assert n_parts >= 4
    assert found == cells(read_table(path))
    assert (found["x"], found["code"][0]) == ([i + 0.5 for i in range(60)], "0")

    path.write_bytes(pack(data.replace(b"\n58,5;", b"\n58,5;;")))
    with pytest.raises(ValueError, match=f"Line {4 + 58 + 2 * 20} has 4 fields"):
        in_parts(path)


@pytest.mark.parametrize(("group", "n_parts", "name"), [(10, 3, "x"), (90, 3, "file_row_number")])
def test_parquet_is_split_by_rows(tmp_path, monkeypatch, group, n_parts, name):
    monkeypatch.setattr(parts, "PART_CELLS", 8 * 30)
    frame = pd.DataFrame({name: np.arange(90.0)[::-1], "y": [None] * 40 + ["a", "b"] * 25})
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=group)
    assert in_parts(tmp_path) == (cells(read_table(tmp_path / "t.parquet")), n_parts)


@pytest.mark.parametrize("pattern", ["t/*.csv", "t/year=1", "t/*/*.csv", "*/*.csv", "**/*.csv"])
def test_no_pattern_reaches_into_a_delta_table(tmp_path, pattern):
    for folder in ("_delta_log", "year=1"):
        (tmp_path / "t" / folder).mkdir(parents=True)
    for name in ("a.csv", "year=1/a.csv"):
        (tmp_path / "t" / name).write_text("a\n1\n")
    with pytest.raises(ValueError, match="t is a Delta table"):
        read_table(tmp_path / pattern)
