import csv
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

from skswarm.core.data.frames import as_table
from skswarm.datasets import make_credit
from skswarm.io import read_table


@pytest.fixture(scope="module")
def loans():
    frame = pd.DataFrame(make_credit(30_000, random_state=0))
    return frame.assign(
        customer_since=frame.customer_since.map(date.toordinal), bad=frame.outcome == "default"
    )


def test_about_a_tenth_default(loans):
    assert loans.bad.mean() == pytest.approx(0.1, abs=0.01)


def test_a_regression_finds_the_stated_effects_and_no_others(loans):
    known = loans.dropna()
    ordered = {"debt_ratio": 1, "late_payments": 1, "customer_since": 1, "income": -1}
    edges = {
        "debt_ratio": [0.35, 0.4, 0.43, 0.46, 0.5, 0.55],
        "late_payments": [0, 1, 2],
        "customer_since": [date(year, 1, 1).toordinal() for year in (2022, 2024)],
        "income": [25_000, 35_000, 50_000],
    }
    steps = {
        (name, edge): sign * (known[name] > edge)
        for name, sign in ordered.items()
        for edge in edges[name]
    }
    steps["employment", "temporary"] = known.employment == "temporary"
    idle = [
        known.age > 40,
        known.sex == "male",
        known.housing == "own",
        known.purpose == "car",
        known.amount > 10_000,
    ]
    X = np.column_stack([*steps.values(), *idle])
    effects = LogisticRegression(C=100, solver="newton-cholesky").fit(X, known.bad).coef_[0]
    assert effects[: len(steps)].min() > 0.15 > abs(effects[len(steps) :]).max()


def test_cells_are_missing_in_two_columns_and_income_mostly_for_the_self_employed(loans):
    assert list(loans.columns[loans.isna().any()]) == ["income", "late_payments"]
    shares = loans.income.isna().groupby(loans.employment).mean()
    assert shares["self-employed"] > 5 * shares.drop("self-employed").max()


def test_frames_and_a_csv_file_give_the_same_columns(tmp_path):
    rows = make_credit(300, random_state=0)
    with (tmp_path / "loans.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    from_file = read_table(tmp_path / "loans.csv")
    assert {column.kind for column in from_file.columns} == {"numeric", "nominal", "date"}
    for frame in pd.DataFrame(rows), pl.DataFrame(rows):
        table = as_table(frame)
        assert table.columns == from_file.columns
        np.testing.assert_array_equal(table.arrays, from_file.arrays)


def test_a_seed_fixes_the_rows():
    first, again, other = (make_credit(20, random_state=seed) for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("n_samples", [0, 2.5, True])
def test_a_bad_size_is_named(n_samples):
    with pytest.raises(ValueError, match="n_samples"):
        make_credit(n_samples)
