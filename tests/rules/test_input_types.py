"""Durations, object categories, integer labels and pandas' own types, from fitting to export."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

from skswarm.core import as_table
from skswarm.rules import RuleList, SwarmRuleClassifier

Y = np.array(["a", "b"] * 20)


def fit(X, y=Y, **parameters):
    return SwarmRuleClassifier(max_iter=2, random_state=0, n_jobs=1, **parameters).fit(X, y)


def exported(rules):
    namespace = {}
    exec(rules.to_python(), namespace)
    return namespace["predict"]


WAITS = pd.to_timedelta([30, 90], unit="s")
PAIRS = {
    "interval": pd.cut([1, 15], [0, 10, 20]),
    "period": pd.period_range("2024-01", periods=2, freq="M"),
    "date": pd.Categorical([dt.date(2024, 1, 1), dt.date(2024, 1, 2)]),
    "timestamp": pd.Categorical(pd.to_datetime(["2024-01-01", "2024-01-02"])),
    "time": [dt.time(8), dt.time(9, 30)],
    "bytes": [b"x", b"y"],
    "decimal": pd.Categorical([Decimal("0.1"), Decimal("0.2")]),
    "duration": WAITS,
    "nanoseconds": pd.to_timedelta([1, 3], unit="ns"),
    "duration objects": pd.Series(WAITS.to_pytimedelta(), dtype=object),
    "duration categories": pd.Categorical(WAITS),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_exported_python_takes_the_frames_own_values(kind):
    X = pd.DataFrame({"c": PAIRS[kind]}).iloc[[0, 1] * 20]
    model = fit(X)
    predict = exported(model.rules_)
    assert model.predict(X).tolist() == Y.tolist()
    assert [predict(row) for row in X.to_dict("records")] == Y.tolist()


@pytest.mark.parametrize(
    "wait", [dt.timedelta(seconds=90), pd.Timedelta("90s"), np.timedelta64(90 * 10**9, "ns")]
)
def test_a_duration_is_seconds(wait):
    X = pd.DataFrame({"wait": pd.Series([wait, None], dtype=object)})
    rules = RuleList.parse("IF 89 < wait < 91 THEN yes ELSE no")
    assert rules.predict(X).tolist() == ["yes", "no"]
    assert exported(rules)({"wait": wait}) == "yes"


def numbered(labels):
    return pd.DataFrame(np.c_[np.zeros(40), Y == "b", np.ones(40)], columns=labels)


def test_integer_labels_are_names():
    X = numbered([10, 20, 30])
    model = fit(X)
    assert [column.name for column in model.rules_.columns] == ["20"]
    assert model.rules_.predict(X[[20, 10]]).tolist() == Y.tolist()
    assert model.predict(X).tolist() == model.predict(X.to_numpy()).tolist() == Y.tolist()
    for selector in (20, "20", 1):
        assert fit(X, forbidden_columns=[selector]).rules_.n_conditions == 0


@pytest.mark.parametrize("labels", [[10, 20, 30], [0, 1, 2], [1, 0, 2], [0.5, 1.5, 2.5]])
def test_labels_in_another_order_are_refused(labels):
    X = numbered(labels)
    model = fit(X)
    assert model.predict(X).tolist() == Y.tolist()
    with pytest.raises(ValueError, match="The columns must be"):
        model.predict(X.iloc[:, [1, 0, 2]])


def test_a_selector_that_is_a_label_and_a_position_is_refused():
    X = numbered([1, 2, 3])
    with pytest.raises(ValueError, match="as text: '2' or '3'"):
        fit(X, categorical_features=[2])
    assert fit(X, categorical_features=["2"]).predict(X).tolist() == Y.tolist()
    with pytest.raises(ValueError, match="both named '1'"):
        as_table(numbered([1, "1", 2]))


@pytest.mark.parametrize("wrap", [pd.Series, pd.array, pd.Index])
@pytest.mark.parametrize(
    ("labels", "dtype"),
    [
        *(([3, 7], dtype) for dtype in ("Int64", "UInt8", "int8[pyarrow]", "category")),
        *(([False, True], dtype) for dtype in ("boolean", "bool[pyarrow]", "category")),
        ([2**60, 2**60 + 1], "Int64"),
    ],
)
def test_labels_come_back_as_given(labels, dtype, wrap):
    X = numbered(list("pqr"))
    predicted = fit(X, wrap(labels * 20, dtype=dtype)).predict(X).tolist()
    assert list(map(repr, predicted)) == list(map(repr, labels * 20))


def test_a_target_of_intervals_names_the_remedy():
    X, y = numbered(list("pqr")), pd.Series(pd.cut([1, 15] * 20, [0, 10, 20]))
    with pytest.raises(ValueError, match=r"Interval objects, such as \(0, 10\].*astype\(str\)"):
        fit(X, y)
    assert fit(X, y.astype(str)).classes_.tolist() == ["(0, 10]", "(10, 20]"]


def test_a_lazy_frame_is_told_to_collect():
    X = pl.DataFrame({"c": Y})
    model = fit(X)
    for use in (fit, model.predict, model.rules_.predict):
        with pytest.raises(ValueError, match=r"\.collect\(\)"):
            use(X.lazy())


@pytest.mark.parametrize("trained", ["float32", "float64"])
@pytest.mark.parametrize("given", ["float32", "float64"])
def test_codes_match_at_either_precision(trained, given):
    X = pd.DataFrame({"c": [0.1, 0.7] * 20})
    model = fit(X.astype(trained), categorical_features=["c"])
    new = X.astype(given)
    predict = exported(model.rules_)
    assert model.predict(new).tolist() == Y.tolist()
    assert [predict(row) for row in new.to_dict("records")] == Y.tolist()
    in_sql = duckdb.from_df(new).project(model.rules_.to_sql()).fetchall()
    assert [label for (label,) in in_sql] == Y.tolist()


def test_codes_that_training_told_apart_stay_apart():
    X = pd.DataFrame({"c": [0.1, float(np.float32(0.1))] * 20})
    assert fit(X, categorical_features=["c"]).predict(X).tolist() == Y.tolist()


CHARGES = pd.DataFrame(
    {"c": [f"{i * 7.5}" if i % 4 else " NA"[: 1 + i % 3 * 2] for i in range(80)]}
)


@pytest.mark.parametrize("by_missing", [False, True])
def test_numbers_as_text_from_fitting_to_export(by_missing):
    numbers = pd.to_numeric(CHARGES.c, errors="coerce")
    y = np.where(numbers.isna() if by_missing else numbers > 300, "a", "b").tolist()
    model = fit(CHARGES, y)
    assert model.columns_[0].kind == "numeric"
    assert model.predict(CHARGES).tolist() == y
    assert [model.predict(CHARGES.iloc[[row]])[0] for row in range(12)] == y[:12]
    assert RuleList.parse(str(model.rules_)).predict(CHARGES).tolist() == y
    predict = exported(model.rules_)
    assert [predict(row) for row in CHARGES.to_dict("records")] == y
    in_sql = duckdb.from_df(numbers.to_frame()).project(model.rules_.to_sql()).fetchall()
    assert [label for (label,) in in_sql] == y


def test_rules_may_test_digits_as_text():
    X = pd.DataFrame({"zip": ["10001", "10002", "NA"]})
    rules = RuleList.parse("IF zip != '10001' THEN yes ELSE no", X)
    assert rules.predict(X).tolist() == ["no", "yes", "yes"]


def test_a_word_among_numbers_matters_only_where_a_rule_looks():
    X = pd.DataFrame({"c": ["1.5", "2.5"] * 20, "unused": np.nan})
    model = fit(X)
    assert model.predict(X.assign(unused="word")).tolist() == Y.tolist()
    with pytest.raises(ValueError, match=r"expect numbers in column 'c'.*'oops'"):
        model.predict(X.assign(c=["1.5", "oops"] * 20))
