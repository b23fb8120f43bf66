import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skswarm.core import as_table
from skswarm.rules.model.rule_list import RuleList

TEXT = 'IF age > 30 AND job in {clerk, "night nurse"} THEN good ELIF age < 20 THEN bad ELSE good'
DATA = {
    "age": [45, 50, 35, 18, 19, 25, None, 60],
    "job": ["clerk", "night nurse", "clerk", "cook", None, "cook", "clerk", "cook"],
}
LABELS = ["good", "good", "bad", "bad", "bad", "bad", "bad", "good"]
DECIDING = [0, 0, 0, 1, 1, 2, 2, 2]


@pytest.fixture
def rules():
    return RuleList.parse(TEXT, pd.DataFrame(DATA), pd.Series(LABELS, name="risk"))


def test_prints_coverage_and_the_probability_of_the_rarer_class(rules):
    assert str(rules).split("\n") == [
        '0  IF age > 30 AND job in {clerk, "night nurse"} THEN good  # 3 rows (37.5%), 59.4% chance of good (2 seen)',  # noqa: E501
        "1  ELSE IF age < 20 THEN bad                                # 2 rows (25.0%), 12.5% chance of good (0 seen)",  # noqa: E501
        "2  ELSE good                                                # 3 rows (37.5%), 34.4% chance of good (1 seen)",  # noqa: E501
    ]


def test_is_plain_immutable_data(rules):
    assert (len(rules), rules.n_conditions, rules.target) == (3, 3, "risk")
    assert [column.name for column in rules.columns] == ["age", "job"]
    assert list(rules) == [rules[0], rules[1], rules[-1]]
    copy = pickle.loads(pickle.dumps(rules))
    assert len({rules, copy}) == 1
    assert rules != RuleList(rules, rules.classes, "other")
    assert rules != RuleList(rules[1:], rules.classes, "risk")
    with pytest.raises(AttributeError):
        copy.target = "other"
    with pytest.raises(ValueError, match="read-only"):
        copy.classes[0] = "other"


def test_needs_one_default_rule_at_the_end(rules):
    for broken in ([], rules[:2], [rules[2], rules[2]]):
        with pytest.raises(ValueError, match="must be a default"):
            RuleList(broken, rules.classes)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_finds_columns_by_name_and_ignores_the_others(rules, frame):
    data = frame({"junk": [np.inf] * 8, "job": DATA["job"], "age": DATA["age"]})
    assert rules.apply(data).tolist() == DECIDING
    assert rules.apply(as_table(frame(DATA))).tolist() == DECIDING


def test_names_the_columns_of_an_array_by_position():
    rules = RuleList.parse("IF x1 > 2 AND x2 = a THEN 7 ELSE 3")
    rows = [[np.inf, 3, "a"], [0, 1, "a"], [0, 3, "b"]]
    for X in (rows, np.array(rows, object), pd.DataFrame(rows)):
        assert rules.predict(X).tolist() == [7, 3, 3]
    with pytest.raises(ValueError, match="'x1' holds an infinite value"):
        rules.predict([[0, np.inf, "a"]])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"Age": [1], "job": ["a"]}, "'age', which the data lacks. Did you mean 'Age'"),
        ({"age": ["old"], "job": ["a"]}, "expect numbers in column 'age', .* such as 'old'"),
        ({"age": [1], "job": [2]}, "expect text in column 'job', but it holds numbers"),
        ({"age": [pd.Timestamp(0)], "job": ["a"]}, "expect numbers .* holds dates"),
    ],
)
def test_refuses_a_column_that_is_absent_or_of_another_kind(rules, data, message):
    with pytest.raises(ValueError, match=message):
        rules.predict(pd.DataFrame(data))


def test_refuses_text_that_is_no_date():
    with pytest.raises(ValueError, match="'01/02/2024' may start with the day or the month"):
        RuleList.parse("IF x0 < 2024-01-01 THEN a ELSE b").predict([["01/02/2024"]])


@pytest.mark.parametrize("dtype", [pl.Null, pl.String, pl.Float64, pl.Date, pl.Boolean])
def test_a_wholly_missing_column_fits_any_kind(rules, dtype):
    gaps = pl.Series([None, None], dtype=dtype)
    assert rules.apply(pl.DataFrame({"age": gaps, "job": gaps})).tolist() == [2, 2]


@pytest.mark.parametrize("dtype", ["int64", "float32", "Int8", "category", object])
def test_codes_and_numbers_match_by_value(dtype):
    X = pd.DataFrame({"x": pd.Series([1, 2, 3], dtype=dtype)})
    for test in ("x in {1, 2}", "x < 3"):
        assert RuleList.parse(f"IF {test} THEN a ELSE b").apply(X).tolist() == [0, 0, 1]


@pytest.mark.parametrize("y", [[True, False], np.array([7, -2], np.int8), [3.0, 1.0], ["1", "0"]])
def test_predicts_labels_in_their_own_type(y):
    predicted = RuleList.parse(f"IF x0 > 0 THEN {y[0]} ELSE {y[1]}", [[1], [0]], y).predict(
        [[1], [0]]
    )
    np.testing.assert_array_equal(predicted, np.asarray(y), strict=True)


def test_scores_by_weight(rules):
    X = pd.DataFrame(DATA)
    assert rules.score(X, LABELS) == 5 / 8
    assert rules.score(X, LABELS, [3, 1, 2, 0, 0, 0, 0, 0]) == 4 / 6
    with pytest.raises(ValueError, match="of another type"):
        rules.score(X, [0, 1] * 4)


def test_recount_keeps_predictions_and_adds_new_classes(rules):
    X = pd.DataFrame(DATA)
    y = ["bad", "bad", "fair", "bad", "bad", "good", "good", "good"]
    recounted = rules.recount(X, y, sample_weight=[1, 1, 2, 0, 0, 1, 1, 1])
    assert recounted.classes.tolist() == ["bad", "fair", "good"]
    assert [rule.consequent.counts for rule in recounted] == [(2, 2, 0), (0, 0, 0), (0, 0, 3)]
    assert recounted.predict(X).tolist() == rules.predict(X).tolist()
    probabilities = recounted.predict_proba(X)
    assert probabilities[-1] == pytest.approx([2 / 7 / 4, 2 / 7 / 4, (3 + 3 / 7) / 4])
    assert probabilities[0] == pytest.approx([(2 + 2 / 7) / 5, (2 + 2 / 7) / 5, 3 / 7 / 5])


@pytest.mark.parametrize(("hidden", "library"), [((), pd), (("pandas",), pl)])
def test_frame_has_a_row_for_each_rule(rules, monkeypatch, hidden, library):
    for name in hidden:
        monkeypatch.setitem(sys.modules, name, None)
    frame = rules.to_frame()
    assert isinstance(frame, library.DataFrame)
    assert {name: frame[name].to_list() for name in frame.columns} == {
        "rule": [0, 1, 2],
        "conditions": ['age > 30 AND job in {clerk, "night nurse"}', "age < 20", ""],
        "prediction": ["good", "bad", "good"],
        "coverage": [3, 2, 3],
        "precision": [2 / 3, 1, 1 / 3],
        "probability_bad": pytest.approx([13 / 32, 21 / 24, 21 / 32]),
        "probability_good": pytest.approx([19 / 32, 3 / 24, 11 / 32]),
    }


def test_frame_needs_a_frame_library(rules, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(ImportError, match="pandas or Polars"):
        rules.to_frame()
