"""A monotone constraint that the data runs against is pointed out."""

import warnings

import numpy as np
import pandas as pd
import pytest

from skswarm.rules import AntMinerPlus, SwarmRuleClassifier, SwarmRuleRegressor

RNG = np.random.default_rng(0)
X = pd.DataFrame({"debt": RNG.random(300), "noise": RNG.random(300)})
RISK = X["debt"] + RNG.normal(0, 0.2, 300)
Y = np.where(RISK > 0.7, "bad", "good")
X.loc[::10, "debt"] = np.nan
CASES = [
    (SwarmRuleClassifier, Y, 1, r"\+1 for 'debt'.* never lowers the probability of 'good'"),
    (AntMinerPlus, Y, 1, r"\+1 for 'debt'.* never lowers the probability of 'good'"),
    (SwarmRuleRegressor, RISK, -1, "-1 for 'debt'.* never raises the prediction"),
]


@pytest.mark.parametrize(("cls", "y", "reverse", "message"), CASES)
def test_only_a_reversed_sign_warns(cls, y, reverse, message):
    with pytest.warns(UserWarning, match=message) as caught:
        cls(monotonic_cst={"debt": reverse, "noise": 1}, max_iter=2, random_state=0).fit(X, y)
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        cls(monotonic_cst={"debt": -reverse, "noise": -1}, max_iter=2, random_state=0).fit(X, y)


@pytest.mark.parametrize(("cls", "y", "reverse", "message"), CASES[::2])
def test_a_dask_frame_warns_too(cls, y, reverse, message):
    rows = X.assign(y=y).sort_values("y", ignore_index=True)
    frame = pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=3)
    with pytest.warns(UserWarning, match=message):
        cls(monotonic_cst={"debt": reverse}, max_iter=2).fit(frame[["debt"]], frame["y"])


def test_an_ordinal_column_goes_by_its_order():
    grades = pd.DataFrame({"debt": pd.cut(X["debt"], 3, labels=["low", "medium", "high"])})
    with pytest.warns(UserWarning, match="runs against"):
        SwarmRuleClassifier(monotonic_cst={"debt": 1}, max_iter=2).fit(grades, Y)
