"""Rule text of every kind, with words lost, added or changed at random."""

import os
import random
import sqlite3
from contextlib import closing, suppress
from datetime import date

import pandas as pd
import pytest

from skswarm.core import as_table
from skswarm.rules.model.parsing import parse_conditions, parse_rules
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.rule_set import RuleSet
from skswarm.rules.model.rule_tree import RuleTree
from skswarm.rules.model.value_list import ValueList

N_TEXTS = 15 * int(os.environ.get("FUZZ_CASES", "40"))
X = pd.DataFrame(
    {
        "age": [25, 35, 45, None],
        "job": ["part-time", "night nurse", "o'brien", "OR"],
        "code": [1, 2, 3, 3],
        "flag": [True, False, True, False],
        "day": [date(2024, 1, day) for day in (1, 2, 3, 4)],
        "size": pd.Categorical(["low", "med", "high", "low"], ["low", "med", "high"], ordered=True),
    }
)
CLASSES, VALUES = ["bad", "good", "good", "bad"], [1.5, 2, 3, 4]
LISTS = [
    "IF 30 < age <= 40 AND job in { OR , part-time } THEN good ELSE bad",
    "IF day = 2024-01-02 AND size >= med THEN bad ELSE good ORDER size : low < med < high",
    "IF age in ( 1 , 40 ] AND code not in { 1 , 2 } AND flag is missing THEN good ELSE bad",
    "IF ( age between 1 and 40 ) AND code != 2 THEN y = 1 ELSE y = 0",
]
FORMULAS = [
    "IF job = OR THEN 2 + 0.5 * age - ( code or 1 ) WITHIN [ 0 , 40 ] ELSE 3 MISSING age = 30",
    "IF size < high THEN y = -2e3*age + code * 2 ELSE y = 1.5 ORDER size : low < med < high",
]
TREES = ["IF age > 30 \n | IF job = OR THEN good \n | ELSE bad \n ELSE bad"]
ODD = [
    *('""', '"\\U0011ffff"', '"\\x00"', "-inf", "1e999", "1e308", "5e-324", "9" * 400, "9" * 299),
    *("nan", "true", "0001-01-01T00:00+05", "9999-12-31", "2024-13-01", str(2**64), "007", "1.5"),
    *(
        "\0",
        "\ud800",
        "\x1b",
        "\ufeff",
        "\r",
        "#",
        "!",
        "'",
        "٣",
        "²",
        "İ",
        "−",
        "∞",
        "×",
        "-",
        ".",
    ),
]
WORDS = [*" ".join([*LISTS, *FORMULAS, *TREES]).split(" "), *ODD]


def damaged(seeds, rng):
    parts = rng.choice(seeds).split(" ")
    for _ in range(rng.choice([1, 1, 2, 3])):
        at = rng.randrange(len(parts))
        new = rng.choices(rng.choice([WORDS, ODD]), k=rng.choice([0, 1, 1]))
        parts[at : at + rng.choice([0, 1, 1, 1])] = new
    text = " ".join(parts)
    at = rng.randrange(len(text))
    return text[:at] + text[at + 1 :] if rng.random() < 0.2 else text


def check(rules, data):
    text = str(rules)
    assert text.replace("\n", "").isprintable()
    assert str(type(rules).parse(text, *data)) == text
    compile(rules.to_python(), "<export>", "exec")
    if data:
        assert len(rules.predict(X)) == len(X)
        with suppress(ValueError), closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE t ({', '.join(X)})")
            database.execute(f"SELECT {rules.to_sql()} FROM t")


@pytest.mark.parametrize(
    ("cls", "seeds", "y"),
    [
        (RuleList, LISTS, CLASSES),
        (RuleSet, LISTS, CLASSES),
        (RuleTree, TREES, CLASSES),
        (ValueList, FORMULAS, VALUES),
    ],
)
def test_damaged_text_is_refused_or_prints_and_runs(cls, seeds, y):
    rng, n_parsed = random.Random(cls.__name__), 0
    for _ in range(N_TEXTS):
        text, data = damaged(seeds, rng), rng.choice([(), (X,), (X, y)])
        try:
            rules = cls.parse(text, *data)
        except ValueError:
            continue
        check(rules, data)
        n_parsed += 1
    assert n_parsed > N_TEXTS / 50


@pytest.mark.filterwarnings("ignore:Column .* has no category")
def test_damaged_knowledge_is_refused_or_binds_to_the_columns():
    rng, table, n_parsed = random.Random(0), as_table(X), 0
    for _ in range(N_TEXTS):
        text, conditions = damaged(LISTS, rng), []
        with suppress(ValueError):
            for tests, _ in parse_rules(text, table.columns, ["bad", "good"]):
                conditions += tests
        with suppress(ValueError):
            conditions += parse_conditions(text.partition("THEN")[0][2:], table.columns)
        assert all(len(condition.holds(table)) == len(X) for condition in conditions)
        n_parsed += bool(conditions)
    assert n_parsed > N_TEXTS / 50
