import numpy as np
import pandas as pd
import pytest

from skswarm.core import as_table
from skswarm.evaluation.folds import forward_folds, shuffled_folds
from skswarm.evaluation.giveaways import giveaways
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.evaluation.times import time_columns

RNG = np.random.default_rng(0)


def test_folds_split_each_count_and_lose_no_row():
    counts = np.array([1, 7, 300, 10**9, 2, 40.0])
    X, y = as_table(np.arange(6.0)[:, None]), np.array([0, 0, 0, 1, 1, 2])
    folds = shuffled_folds(Sample(X, y, np.arange(3), counts, True), 5, seed=0)
    assert sum(fold.test for fold in folds).tolist() == counts.tolist()
    for fold in folds:
        assert (fold.training + fold.test).tolist() == counts.tolist()
        assert np.bincount(y, fold.test) == pytest.approx([61.6, 2e8, 8], rel=0.01)


@pytest.mark.parametrize("n_moments", [2, 4, 100])
def test_forward_folds_learn_from_earlier_rows_alone(n_moments):
    moments = np.random.default_rng(0).integers(n_moments, size=300).astype(float)
    moments[:30] = np.nan
    sample = ValueSample(as_table(pd.DataFrame({"day": moments})), np.arange(300.0))
    folds = forward_folds(sample, "day", 5)
    assert len(folds) == min(n_moments - 1, 5)
    assert sum(fold.test for fold in folds).max() == 1
    for fold in folds:
        assert np.nanmax(moments[fold.training]) < np.nanmin(moments[fold.test])
        assert not (fold.training & fold.test).any()


@pytest.mark.parametrize(
    ("name", "cells", "is_time"),
    [
        ("when", pd.date_range("2020-01-01", periods=5), True),
        ("batch", np.arange(100, 200).repeat(3), True),
        ("invoice", RNG.integers(1, 90, 200).cumsum(), True),
        ("Week", np.sort(RNG.integers(0, 20, 200)), True),
        ("order_date", 20200000 + RNG.integers(0, 1231, 200), True),
        ("month", RNG.integers(1, 13, 200), False),
        ("time", RNG.exponential(100, 200), False),
        ("dose", np.arange(8).repeat(20), False),
        ("age", np.sort(RNG.integers(20, 70, 200)), False),
        ("price", np.sort(RNG.lognormal(12, 0.5, 200).round()), False),
    ],
)
def test_time_columns(name, cells, is_time):
    assert time_columns(as_table(pd.DataFrame({name: cells}))) == [name] * is_time


def test_giveaways_of_a_rare_class_and_of_a_number():
    rng = np.random.default_rng(0)
    value = rng.lognormal(size=20_000)
    y = (np.arange(20_000) % 1000 == 0).astype(int)
    columns = {
        "noise": rng.random(20_000),
        "name": [f"n{i}" for i in range(20_000)],
        "closed": np.where(y, rng.random(20_000), np.nan),
        "status": np.where(y, "lost", rng.choice(["paid", "open"], 20_000)),
        "logged": np.log(value).round(2),
        "related": np.log(value) + rng.normal(0, 0.3, 20_000),
    }
    X = as_table(pd.DataFrame(columns))
    assert giveaways(Sample(X, y, np.arange(2)), X.names) == ["closed", "status"]
    assert giveaways(ValueSample(X, value), X.names) == ["logged"]
