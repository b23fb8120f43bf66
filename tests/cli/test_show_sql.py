import sqlite3
from contextlib import closing

import pytest
from sklearn.exceptions import NotFittedError

import skswarm
from skswarm.rules import RuleList, Scorecard, SwarmRuleClassifier, ValueList
from skswarm.rules.formats.sql.engines import DIALECTS

ODDS = "ODDS of bad against good are 1 to 1 at 0 points, and double every 10 points"


@pytest.fixture(autouse=True)
def saved(run):
    models = {
        "list": RuleList.parse("IF x0 > 1 THEN 7 ELSE 3", [[0], [0], [2]], [3, 3, 7]),
        "card": Scorecard.parse(f"x0 > 1  +10\n{ODDS}"),
        "three": Scorecard.parse("CLASSES a b c\nx0 > 1  0 +1 +2\nODDS double every 1"),
        "values": ValueList.parse("ELSE 2 * x0"),
    }
    for name, model in models.items():
        skswarm.save(model, f"{name}.json")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("list.json", 7),
        ("list.json --returns rule", 0),
        ("list.json --returns probability", (1 + 1 / 3) / 2),
        ("list.json --returns probability --class 3", (2 / 3) / 2),
        ("card.json --returns points --dialect SQLite", 10),
        ("card.json --returns probability", 2 / 3),
        ("card.json --returns probability --class good", 1 / 3),
        ("three.json --returns points --class b", 1),
        ("three.json --returns probability --class c", 4 / 7),
    ],
)
def test_the_printed_sql_fits_in_one_line_of_a_query(run, options, expected):
    sql = " ".join(run(f"show {options} --format sql").out.split())
    with closing(sqlite3.connect(":memory:")) as database:
        found = database.execute(f"SELECT {sql} AS y FROM (SELECT 2 AS x0)").fetchone()
    assert found == (pytest.approx(expected),)


def test_the_dialect_is_always_named(run):
    plain = run("show card.json --format sql --returns probability")
    assert plain.out.endswith("/* SQL for DuckDB and SQLite, tested there */\n")
    assert "probability of 'bad'" in plain.err
    assert "--dialect: postgresql, mysql" in plain.err
    for name, dialect in DIALECTS.items():
        shown = run(f"show card.json --format sql --dialect {name}")
        assert f"/* SQL for {dialect.title}, " in shown.out
        is_run = name in ("duckdb", "sqlite", "postgresql", "mysql", "spark")
        assert ("tested" in shown.out) == ("not run" not in shown.err) == is_run
        assert name in run("show --help").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("card.json --dialect mysql", "add --format sql"),
        ("card.json --format sql --dialect mariadb", "MariaDB takes mysql"),
        ("card.json --format sql --returns rule", "must be prediction or probability or points"),
        ("values.json --format sql --returns probability", "must be prediction or rule."),
        ("card.json --format sql --class bad", "--class is for --returns"),
        ("card.json --format sql --returns probability --class god", "Did you mean 'good'"),
        ("card.json --format sql --returns points --class good", "one total, for 'bad'"),
        ("three.json --format sql --returns points", "--class: 'a', 'b'"),
    ],
)
def test_a_mistake_gets_a_message(run, options, message):
    failed = run(f"show {options}", fails=True)
    assert message in failed.err
    assert not failed.out


def test_a_fitted_learner_gives_the_sql_of_its_rules():
    learner = SwarmRuleClassifier()
    with pytest.raises(NotFittedError):
        learner.to_sql()
    learner.rules_ = rules = skswarm.load("list.json")
    sql = rules.to_sql("probability", 3, dialect="spark")
    assert learner.to_sql("probability", 3, dialect="spark") == sql
