"""Parquet gives the table that its frame gives."""

from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skswarm.core import Column, as_table
from skswarm.core.data.frames import Source
from skswarm.io.tables.reading import read_table

LEVELS = ("low", "mid", "high", "top")
CELLS = ["high", None, "low", "mid", "low"]
ORDERED = pd.DataFrame({"a": pd.Categorical(CELLS, LEVELS, ordered=True)})


def saving(cells, **settings):
    return lambda path: pq.write_table(pa.table({"a": cells}), path, **settings)


@pytest.mark.parametrize(
    "save",
    [
        lambda path: ORDERED.to_parquet(path, row_group_size=2),
        pl.DataFrame({"a": CELLS}, {"a": pl.Enum(LEVELS)}).write_parquet,
        saving(pa.array(ORDERED.a)),
    ],
)
def test_ordered_categories_are_ordinal(save, tmp_path):
    notes = []
    for name in "1.parquet", "2.parquet":
        save(tmp_path / name)
    for path, times in (tmp_path / "1.parquet", 1), (tmp_path, 2):
        table = read_table(path, note=notes.append)
        assert table.columns == (Column("a", "ordinal", LEVELS),)
        assert table.arrays[0].tolist() == [2, -1, 0, 1, 0] * times
    assert not any("order" in note.replace(str(tmp_path), "") for note in notes)


def test_an_order_that_the_file_lost_is_not_made_up(tmp_path):
    notes = []
    ORDERED.to_parquet(path := tmp_path / "t.parquet", use_dictionary=False)
    assert read_table(path, note=notes.append).columns[0].kind == "nominal"
    assert "--ordinal" in notes[0]


@pytest.mark.parametrize("statistics", [True, False])
@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64(), pa.decimal128(38, 0)])
def test_long_integers_are_exact(read, kind, statistics):
    def save(*cells):
        return saving(pa.array(cells, kind), row_group_size=1, write_statistics=statistics)

    cells = [1, None, 2**53, 2**53 + 1]
    assert read(save(*cells), "t.pq") == {"a": cells}
    assert read(save(*cells), "t.pq", as_text=["a"])["a"][-1] == "9007199254740993"
    assert read(save(*cells), "t.pq", like=[Column("a", "numeric")])["a"][-1] == 2.0**53
    assert type(read(save(*cells[:3]), "t.pq")["a"][0]) is float
    assert type(read(save(*cells), "t.pq", missing=("9007199254740993",))["a"][0]) is float


def test_decimals_are_the_nearest_double(read):
    assert read(saving(pa.array([Decimal("19.99")], pa.decimal128(9, 2))), "t.pq") == {"a": [19.99]}


def test_an_index_is_no_column(read):
    frame = pd.concat([pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})] * 2)
    for saved in frame, frame.rename_axis("row"), frame.set_index(frame.index + 1, append=True):
        assert list(read(saved.to_parquet, "t.pq")) == ["a", "b"]
    assert read(frame.set_index("b").to_parquet, "t.pq", only=["b"]) == {"b": list("xyxy")}


@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-NOV", "M", "2M", "W", "W-WED", "D", "h", "min", "s", "ms"]
)
def test_periods_are_as_in_a_frame(read, frequency):
    periods = [pd.Period(ordinal=count, freq=frequency) for count in (-3, 0, 650)]
    save = pd.DataFrame({"a": [*periods, None]}).to_parquet
    assert read(save, "t.pq") == {"a": [*map(str, periods), None]}
    assert read(save, "t.pq", like=[Column("a", "numeric")]) == {"a": [-3, 0, 650, None]}


def test_bytes_match_between_a_file_and_a_frame(read, tmp_path):
    frame = pd.DataFrame({"a": [b"x", b"y"]})
    assert read(frame.to_parquet, "t.pq", like=as_table(frame).columns) == {"a": ["b'x'", "b'y'"]}
    trained = read_table(tmp_path / "t.pq").columns
    assert trained[0].categories == ("x", "y")
    assert Source(frame).read_as(trained).columns == trained


def test_text_and_categories_are_as_in_a_frame(tmp_path):
    frame = pd.DataFrame(
        {
            "charges": ["1.5", " ", "NA"],
            "day": ["2024-01-31", "?", None],
            "zip": pd.Categorical(["10001", "10002", None]),
            "code": pd.Categorical([3, 1, None]),
        }
    )
    frame.to_parquet(tmp_path / "t.pq")
    columns = read_table(tmp_path / "t.pq").columns
    assert columns == as_table(frame).columns
    assert [column.kind for column in columns] == ["numeric", "date", "nominal", "nominal"]


def test_a_schema_with_arrow_s_rarer_types_is_read(read):
    table = pa.table(
        {
            "view": pa.array(["x"], pa.string_view()),
            "small": pa.array([Decimal("1.5")], pa.decimal32(4, 1)),
            "tags": pa.array([[1]], pa.list_(pa.int8())),
        }
    )
    found = read(lambda path: pq.write_table(table, path), "t.pq", ignore=("tags",))
    assert found == {"view": ["x"], "small": [1.5]}
