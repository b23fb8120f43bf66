import numpy as np
import pandas as pd
import pytest

from skswarm.core import as_table
from skswarm.evaluation.screening import unusable_columns

DISTINCT = np.random.default_rng(0).permutation(100) * 37 + 1000


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("name", [f"person {i % 97}" for i in range(100)], "its own value"),
        ("n", range(100), "counts the rows"),
        ("customer", range(5001, 6001), "counts the rows"),
        *(
            (name, DISTINCT, "mark an identifier")
            for name in ("ID", "PassengerId", "loan_id", "customerid", "Account No.", "Unnamed: 0")
        ),
        *((name, DISTINCT, "mark an identifier") for name in ("pid", "USUBJID", "MRN")),
        ("patient_id", DISTINCT.repeat(3), "mark an identifier"),
        ("chart", np.random.default_rng(0).permutation(1800)[:300], "do not repeat"),
        ("chart", np.random.default_rng(0).permutation(100) + 70_000, "do not repeat"),
        ("bank", ["A"] * 5, "same value"),
        ("notes", [np.nan] * 5, "missing"),
    ],
)
def test_ignored(name, cells, reason):
    assert reason in unusable_columns(as_table(pd.DataFrame({name: cells})))[name]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *(
            (name, DISTINCT)
            for name in (
                "income",
                "paid",
                "bid",
                "lipid",
                "grid",
                "number of staff",
                "Reynolds number",
                "price index",
            )
        ),
        ("id", DISTINCT / 7),
        ("store_id", DISTINCT % 5),
        ("age", range(18, 90)),
        ("grams", np.random.default_rng(0).integers(2000, 5000, 400)),
        ("day", pd.date_range("2020-01-01", periods=100)),
        ("ticked", ["x", None] * 10),
        ("colour", ["red", "green", "blue"]),
    ],
)
def test_kept(name, cells):
    assert unusable_columns(as_table(pd.DataFrame({name: cells}))) == {}


def test_a_category_with_one_line_and_many_rows_is_kept():
    table = as_table(pd.DataFrame({"town": list("abcdefghijkl")}))
    assert unusable_columns(table).keys() == {"town"}
    assert unusable_columns(table, np.full(12, 30.0)) == {}
