import doctest
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest

from skswarm.report import cluster_rules
from skswarm.report.maps import assignment
from skswarm.rules import RuleList


def test_sql_and_text_give_every_row_the_cluster_that_the_rules_do():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2, 5, -1], [80, 80, 80, 80, 5])
    X = pd.DataFrame(
        {
            'the "spend"': np.where(labels == 5, np.nan, rng.normal(6 * (labels == 0))),
            "shop": np.where(labels == 1, "O'Neil", rng.choice(["a", "b", None], len(labels))),
        }
    )
    found = cluster_rules(X, labels, n_jobs=1)
    assert type(found.rules) is RuleList
    assert (found.n_held_out, found.n_outliers) == (320, 5)
    assert found.agreement > 0.97
    assert found.agreement == pytest.approx(np.mean([*found.cluster_agreement.values()]))
    X.loc[len(X)] = [1e9, "unseen"]
    expected, query = found.rules.predict(X).tolist(), f"SELECT {found.rules.to_sql()} FROM X"
    assert set(expected) == {0, 1, 2, 5}
    assert RuleList.parse(str(found)).predict(X).tolist() == expected
    lite, duck = sqlite3.connect(":memory:"), duckdb.connect()
    X.to_sql("X", lite)
    duck.register("X", X)
    for database in lite, duck:
        assert [row[0] for row in database.execute(query).fetchall()] == expected
        database.close()


def test_rules_that_learn_rows_by_heart_are_not_flattered():
    rng = np.random.default_rng(0)
    X, labels = rng.random((120, 6)), rng.integers(0, 2, 120)
    found = cluster_rules(X, labels, complexity=50, n_jobs=1)
    assert found.agreement < 0.65 < 0.8 < found.rules.score(X, labels)
    assert "agree least on cluster" in str(found)


def test_one_cluster_one_row_and_none():
    assert cluster_rules([[1], [2], [3]], [0, 0, 0]).rules.predict([[9]]).tolist() == [0]
    assert "too few rows" in str(cluster_rules([[1], [2]], [0, -1]))
    with pytest.raises(ValueError, match="Every row is an outlier"):
        cluster_rules([[1], [2]], [-1, -1])


def test_docstring_example():
    assert doctest.testmod(assignment)[0] == 0
