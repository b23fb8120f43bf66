import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skswarm.core import Column, as_table

CELLS = {
    "number": [1.5, None, 3.0],
    "text": ["b", "", "a"],
    "flag": [True, None, False],
    "day": [dt.date(1970, 1, 2), None, dt.date(1969, 12, 31)],
    "code": [7, None, 3],
}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_kinds_and_cells_of_a_frame(make):
    table = as_table(make(CELLS), ["code"])
    assert table.columns == (
        Column("number", "numeric"),
        Column("text", "nominal", ("a", "b")),
        Column("flag", "nominal", (False, True)),
        Column("day", "date"),
        Column("code", "nominal", (3, 7)),
    )
    expected = [[1.5, np.nan, 3], [1, -1, 0], [1, -1, 0], [86400, np.nan, -86400], [1, -1, 0]]
    np.testing.assert_array_equal(table.arrays, expected)


def test_rows_of_mixed_types_keep_their_numbers():
    table = as_table([[1, "a"], [2.5, "b"]])
    assert table.columns == (Column("x0", "numeric"), Column("x1", "nominal", ("a", "b")))


def test_ordered_categories_are_ordinal():
    levels = ["low", "high"]
    frames = (
        pd.DataFrame({"x": pd.Categorical(["high", "low"], levels, ordered=True)}),
        pl.DataFrame({"x": ["high", "low"]}, schema={"x": pl.Enum(levels)}),
    )
    for frame in frames:
        table = as_table(frame)
        assert table.columns == (Column("x", "ordinal", ("low", "high")),)
        assert table.arrays[0].tolist() == [1, 0]


def test_times_with_a_zone_are_held_in_utc():
    frame = pd.DataFrame({"t": pd.to_datetime(["1970-01-01 01:00"]).tz_localize("Etc/GMT-1")})
    assert as_table(frame).arrays[0].tolist() == [0]


def test_long_and_decimal_codes_stay_exact_numbers():
    frame = pd.DataFrame({"a": [2**60, 2**60 + 1], "b": [Decimal("1.00"), Decimal("2.50")]})
    first, second = as_table(frame, ["a", "b"]).columns
    assert (first.categories, second.categories) == ((2**60, 2**60 + 1), (1, 2.5))


@pytest.mark.parametrize(
    ("X", "codes", "message"),
    [
        (
            pd.DataFrame({"a": [1, np.inf]}),
            None,
            "'a' holds an infinite value, first in data row 2",
        ),
        (pd.DataFrame({"a": []}), None, "empty"),
        (pd.DataFrame({"age": [1]}), ["Age "], "Did you mean 'age'"),
        (np.ones((2, 2)), [2], "names column 2, but there are 2"),
        (np.ones((2, 2)), [True], "mask of 1 for 2"),
        (np.ones((2, 2)), 1.5, "must list columns"),
    ],
)
def test_bad_tables(X, codes, message):
    with pytest.raises(ValueError, match=message):
        as_table(X, codes)
