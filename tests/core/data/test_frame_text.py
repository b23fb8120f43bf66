"""A frame is read as the same cells in a file are."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from skswarm.core import Column, as_table
from skswarm.core.data.frames import Source
from skswarm.io.tables.reading import read_table

FRAMES = {
    "pandas": lambda cells: pd.DataFrame({"x0": cells}),
    "objects": lambda cells: pd.DataFrame({"x0": cells}, dtype=object),
    "polars": lambda cells: pl.DataFrame({"x0": cells}),
    "arrow": lambda cells: pa.table({"x0": cells}),
    "array": lambda cells: np.array(cells, object)[:, None],
    "rows": lambda cells: [[cell] for cell in cells],
}
frames = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
in_arrow = pytest.mark.parametrize(
    "frame", [lambda t: t, lambda t: t.to_pandas(types_mapper=pd.ArrowDtype)], ids=["pa", "pd"]
)


@frames
@pytest.mark.filterwarnings("ignore:In 'x0'")
@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("numeric", ["12.5", " ", "NA", " 3 ", "?"]),
        ("numeric", ["1,234.5", "$5", "(20)"]),
        ("numeric", ["1,5", "2,25"]),
        ("numeric", ["12%", "0.7%"]),
        ("date", ["2024-01-31", "n/a", "2024-02-01 08:30:00"]),
        ("date", ["31/01/2024", "01/02/2024"]),
        ("date", ["2015-01", "2015-02"]),
        ("nominal", ["1", "2", "more", "more"]),
        ("nominal", ["007", "12"]),
        ("nominal", ["NA", "EU"]),
    ],
)
def test_text_is_read_as_in_a_file(frame, kind, cells, tmp_path):
    pd.DataFrame({"x0": cells, "other": "a"}).to_csv(tmp_path / "t.csv", index=False)
    expected, table = read_table(tmp_path / "t.csv", only=["x0"]), as_table(frame(cells))
    assert table.columns == expected.columns
    assert table.columns[0].kind == kind
    np.testing.assert_array_equal(table.arrays[0], expected.arrays[0])


@frames
def test_one_word_among_numbers_is_refused_unless_declared(frame):
    X = frame([*map(str, range(1000)), "oops"])
    with pytest.raises(ValueError, match=r"row 1001: 'oops' is not a number.*categorical_features"):
        as_table(X)
    assert len(as_table(X, [0]).columns[0].categories) == 1001


def test_numbers_beside_text_and_declared_categories():
    X = pd.DataFrame({"a": [1.5, "NA", Decimal(2), "3"], "b": pd.Categorical(list("1234"))})
    table = as_table(X)
    np.testing.assert_array_equal(table.arrays[0], [1.5, np.nan, 2, 3])
    assert table.columns[1] == Column("b", "nominal", tuple("1234"))
    assert as_table(table).columns == table.columns


def test_an_open_order_of_dates_is_refused_unless_another_column_shows_it():
    X = pd.DataFrame({"a": ["01/02/2024"], "b": ["01/31/2024"]})
    with pytest.raises(ValueError, match=r"day or the month.*to_datetime"):
        as_table(X[["a"]])
    with pytest.warns(UserWarning, match="the month comes first"):
        assert as_table(X).arrays[0][0] == pd.Timestamp("2024-01-02").timestamp()


@frames
def test_new_rows_are_read_as_the_model_knows_them(frame):
    def read(cells, *known):
        return Source(frame(cells)).read_as([Column("x0", *known)])

    assert read(["007"], "numeric").arrays[0].tolist() == [7]
    assert read(["NA"], "numeric").missing("x0").all()
    assert read(["refused"], "numeric", (), ("refused",)).missing("x0").all()
    assert read(["1.5", " "], "nominal", (" ", "1.5")).columns[0].categories == (" ", "1.5")
    assert read([2**60 + 1], "numeric").arrays[0].tolist() == [2.0**60]


@pytest.mark.parametrize("dtype", ["int64", "Int64", "uint64", "int64[pyarrow]", object])
def test_long_integers_stay_exact(dtype):
    with pytest.warns(UserWarning, match=r"beyond 2\*\*53"):
        table = as_table(pd.DataFrame({"a": [2**53 + 1, 2**53]}, dtype=dtype))
    assert table.columns[0].categories == (2**53, 2**53 + 1)
    assert as_table(pd.DataFrame({"a": [2**53, 1]}, dtype=dtype)).columns[0].kind == "numeric"


@pytest.mark.parametrize("precision", [(9, 2), (38, 18)])
@pytest.mark.parametrize(
    "frame", [lambda t: t, lambda t: t.to_pandas(types_mapper=pd.ArrowDtype), pl.from_arrow]
)
def test_decimals_are_the_nearest_double(frame, precision):
    texts = [f"{whole}.99" for whole in range(200)]
    cells = pa.array([*map(Decimal, texts), None], pa.decimal128(*precision))
    found = as_table(frame(pa.table({"a": cells}))).arrays[0]
    np.testing.assert_array_equal(found, [*map(float, texts), np.nan])


@in_arrow
def test_ordered_arrow_categories_are_ordinal(frame):
    chunks = [
        pa.DictionaryArray.from_arrays(codes, levels, ordered=True)
        for codes, levels in (([1, None, 0], ["mid", "high"]), ([0], ["low", "mid"]))
    ]
    table = as_table(frame(pa.table({"a": pa.chunked_array(chunks)})))
    assert table.columns[0] == Column("a", "ordinal", ("low", "mid", "high"))
    assert table.arrays[0].tolist() == [2, -1, 1, 0]
