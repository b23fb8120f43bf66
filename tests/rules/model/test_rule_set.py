import pickle

import duckdb
import pandas as pd
import pytest

import skswarm
from skswarm.rules import RuleList
from skswarm.rules.model.rule_set import RuleSet

X = pd.DataFrame({"age": [10, 20, 30, 40, 50, None]})
Y = ["low", "low", "high", "high", "high", "low"]
TEXT = "if age < 35 then low if age > 25 then high else low"
EXPECTED = ["low", "low", "high", "high", "high", "low"]


@pytest.fixture
def rules():
    return RuleSet.parse(TEXT, X, Y)


def test_the_most_confident_match_decides_wherever_it_was_written(rules):
    assert rules.predict(X).tolist() == EXPECTED
    assert rules.apply(X).tolist() == [1, 1, 0, 0, 0, 2]
    assert RuleList.parse(TEXT, X, Y).predict(X)[2] == "low"
    assert RuleSet([rules[1], rules[0], rules[2]], rules.classes) == rules


def test_of_equally_confident_rules_the_earlier_decides():
    assert RuleSet.parse(TEXT).predict(X)[2] == "low"


def test_a_rule_counts_every_row_that_it_matches(rules):
    assert [rule.consequent.counts for rule in rules] == [(3, 0), (1, 2), (0, 1)]
    weighted = rules.recount(X, Y, [1, 1, 5, 1, 1, 2])
    assert [rule.consequent.counts for rule in weighted] == [(7, 0), (5, 2), (0, 2)]


def test_the_score_counts_each_row_once(rules):
    assert rules.score(X, Y) == 1
    assert rules.score(X, ["low"] * 6) == 0.5


def test_the_text_says_that_the_rules_are_unordered(rules):
    assert repr(rules).split("\n") == [
        "# Unordered rules: of those that match a row, the most confident decides.",
        "0  IF age > 25 THEN high  # confidence 0.893; 3 rows, 10.7% chance of low (0 seen)",
        "1  IF age < 35 THEN low   # confidence 0.607; 3 rows, 60.7% chance of low (2 seen)",
        "2  ELSE low               # 1 row, 71.4% chance of low (1 seen)",
    ]


def test_text_sql_and_python_agree_with_predict(rules):
    for cls in (RuleSet, RuleList):
        assert cls.parse(str(rules)).predict(X).tolist() == EXPECTED
    found = duckdb.from_df(X).select(rules.to_sql()).fetchall()
    assert [label for (label,) in found] == EXPECTED
    exec(rules.to_python(), scope := {})
    assert list(map(scope["predict"], X.to_dict("records"))) == EXPECTED


def test_a_set_stays_a_set_in_files(rules, tmp_path):
    skswarm.save(rules, tmp_path / "set.json")
    assert skswarm.load(tmp_path / "set.json") == rules == pickle.loads(pickle.dumps(rules))
    assert rules != RuleList(rules.rules, rules.classes)
