"""Copied rows are no evidence, across partitions as in memory."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from skswarm.distributed import table as partitioned
from skswarm.rules import ValueList
from skswarm.rules.base import BaseRuleRegressor
from skswarm.rules.training import allowing_for_copies


class Reliability(BaseRuleRegressor):
    _TAKES_PARTITIONS = True
    weights_are_counts, categorical_features, max_iter = "auto", None, 1
    max_time, callback, verbose = None, None, 0

    def _learn(self, data, target, monitor):
        self.found_ = allowing_for_copies(data).reliability
        return ValueList.parse("else 0")


def both(rows, weight=None):
    X, weights = rows.drop(columns=["y", *filter(None, [weight])]), weight and rows[weight]
    frame = dd.from_pandas(rows.reset_index(drop=True), npartitions=4)
    return Reliability().fit(X, rows.y, weights).found_, Reliability().fit(
        frame, "y", weight
    ).found_


@pytest.fixture(params=[2**16, 500], ids=["whole", "sampled"])
def rng(request, monkeypatch):
    monkeypatch.setattr(partitioned, "_MOST_DISTINCT_ROWS", request.param)
    return np.random.default_rng(0)


def particular(rng):
    rows = pd.DataFrame(rng.random((2000, 4)), columns=list("abcy"))
    return rows.assign(job=rng.choice(["cook", "clerk", "judge"], 2000))


def test_copies_in_other_partitions_are_found(rng):
    assert both(pd.concat([particular(rng)] * 5)) == pytest.approx((0.2, 0.2))


def test_uneven_copies_and_counts_are_found(rng):
    rows, n = particular(rng), rng.integers(1, 5, 2000)
    expected = pytest.approx([n.sum() / (n @ n)] * 2, rel=0.05)
    assert both(rows.loc[rows.index.repeat(n)].sample(frac=1, random_state=0)) == expected
    assert both(rows.assign(n=n), "n") == expected


def test_rows_that_are_equal_by_chance_stay_evidence(rng):
    rows = pd.DataFrame(rng.integers(0, 4, (60_000, 7)), columns=list("abcdefy"))
    assert both(rows) == (1, 1)


def test_distinct_rows_cost_no_round(rng, rounds):
    assert both(particular(rng).drop(columns="job")) == (1, 1)
    assert len(rounds) == 3  # the schema, the rules' errors, and the profile
