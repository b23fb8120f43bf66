import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import skswarm
from skswarm.rules import RuleList
from skswarm.rules.model.rule_tree import RuleTree

SAVED = Path(__file__).parents[2] / "io" / "saved_models"
TEXT = """
IF job = cook THEN bad
ELSE IF job = nurse
|   IF age <= 30 THEN fair
|   ELSE good
ELSE
|   IF age > 50 THEN fair
|   ELSE bad
"""
X = pd.DataFrame(
    {
        "job": ["cook", "nurse", "nurse", "nurse", "clerk", None, "pilot", "clerk"],
        "age": [60, 30, 60, None, 51, 60, 20, None],
    }
)
LEAVES = [0, 1, 2, 2, 3, 3, 4, 4]
Y = ["bad", "fair", "good", "good", "fair", "fair", "bad", "bad"]


@pytest.fixture
def tree():
    return RuleTree.parse(TEXT, X, Y)


def test_else_takes_missing_values_and_other_categories(tree):
    assert tree.apply(X).tolist() == LEAVES
    assert tree.predict(X).tolist() == Y
    assert RuleList(tree.rules, tree.classes).apply(X).tolist() == LEAVES


def test_the_text_is_indented_and_reads_back(tree):
    assert str(tree).split("\n") == [
        "0  IF job = cook THEN bad      # 1 row (12.5%), 68.8% chance of bad (1 seen)",
        "   ELSE IF job = nurse",
        "1  |   IF age <= 30 THEN fair  # 1 row (12.5%), 68.8% chance of fair (1 seen)",
        "2  |   ELSE good               # 2 rows (25.0%), 75.0% chance of good (2 seen)",
        "   ELSE",
        "3  |   IF age > 50 THEN fair   # 2 rows (25.0%), 79.2% chance of fair (2 seen)",
        "4  |   ELSE bad                # 2 rows (25.0%), 79.2% chance of bad (2 seen)",
    ]
    assert RuleTree.parse(str(tree), X, Y) == tree


def test_paths_spell_out_the_else_steps(tree):
    assert (len(tree), tree.n_conditions) == (5, 9)
    assert list(tree.to_frame()["conditions"]) == [
        "job = cook",
        "job = nurse AND age <= 30",
        "job = nurse AND NOT (age <= 30)",
        "NOT (job = cook OR job = nurse) AND age > 50",
        "NOT (job = cook OR job = nurse) AND NOT (age > 50)",
    ]


def test_sql_and_python_agree_with_predict(tree):
    assert [leaf for (leaf,) in duckdb.from_df(X).select(tree.to_sql("rule")).fetchall()] == LEAVES
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("t", database)
        assert [label for (label,) in database.execute(f"SELECT {tree.to_sql()} FROM t")] == Y
    exec(tree.to_python(), scope := {})
    assert list(map(scope["predict"], X.to_dict("records"))) == Y


def test_a_tree_may_be_one_leaf():
    leaf = RuleTree.parse("ELSE good")
    assert leaf.predict(X).tolist() == ["good"] * 8
    assert (leaf.n_conditions, leaf.paths()) == (0, [[]])
    assert RuleTree.parse(str(leaf)) == leaf


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF a > 1\n|   IF b > 1 THEN x\nELSE y", "no tree"),
        ("IF a > 1 THEN x\n|   |   ELSE y", "Line 2 is indented below no branch"),
    ],
)
def test_text_that_is_no_tree_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        RuleTree.parse(text)


def test_files_keep_the_tree(tree, tmp_path):
    skswarm.save(tree, tmp_path / "tree.json")
    assert skswarm.load(tmp_path / "tree.json") == tree == pickle.loads(pickle.dumps(tree))
    assert skswarm.load(SAVED / "rule_tree_1.json").apply(X).tolist() == LEAVES
