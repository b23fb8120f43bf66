"""What every rule model shares, tried on a policy under which no one rule decides a row."""

import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import Column
from skswarm.evaluation.estimates import score
from skswarm.evaluation.rule_study import ValueStudy
from skswarm.evaluation.sample import ValueSample
from skswarm.metrics import hierarchies
from skswarm.report.rules.page import rule_page
from skswarm.rules.formats.sql.engines.embedded import DuckDbAndSqlite
from skswarm.rules.formats.text import commented
from skswarm.rules.model import taxonomy
from skswarm.rules.model.base import ValueModel
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.policies import Policy
from skswarm.rules.model.value_list import ValueList

ROWS = pd.DataFrame({"age": [20, 50, 50, None], "job": ["cook", "cook", "vet", None]})


class Sum(Policy):
    name, reading = "A sum", "Every rule that holds adds its number."

    def lines(self, answers, comments):
        return commented(self.numbered(answers), comments)

    def sql(self, dialect, results):
        return " + ".join(
            dialect.first_match([rule.tests(dialect), []], [result, "0"])
            for rule, result in zip(self.rules, results, strict=True)
        )

    def python(self, dialect, results, nested=False):
        terms = (
            f"({result} if {' and '.join(rule.tests(dialect))} else 0)"
            for rule, result in zip(self.rules, results, strict=True)
        )
        return [f"    return {' + '.join(terms)}"]


class Summed(ValueModel):
    def __init__(self, rules):
        super().__init__(Sum(rules), None)

    def predict(self, X):
        table = matched_table(X, self.columns)
        return sum(rule.holds(table) * rule.consequent.evaluate(table) for rule in self)

    def to_frame(self):
        return pd.DataFrame(self.policy.frame_columns())

    def answers(self):
        return [rule.consequent.text_parts() for rule in self]

    def _results(self, dialect):
        return [rule.consequent.render(dialect) for rule in self]

    def _arguments(self):
        return (self.rules,)


def in_sqlite(expression):
    with closing(sqlite3.connect(":memory:")) as database:
        ROWS.to_sql("t", database)
        return [value for [value] in database.execute(f"SELECT {expression} FROM t")]


def test_a_policy_without_a_winner_is_printed_exported_and_scored():
    model = Summed(ValueList.parse("if age > 30 then 2 if job = cook then 5 else 0")[:-1])
    expected = [5, 7, 2, 0]
    assert model.predict(ROWS).tolist() == in_sqlite(model.to_sql()) == expected
    exec(model.to_python(), module := {})
    assert list(map(module["predict"], ROWS.to_dict("records"))) == expected
    assert str(model) == "0  IF age > 30 THEN 2\n1  IF job = cook THEN 5"
    assert model.score(ROWS, expected) == 1
    assert pickle.loads(pickle.dumps(model)) == model
    assert not hasattr(model, "apply")
    with pytest.raises(ValueError, match="no one rule"):
        model.to_sql("rule")


def test_a_report_shows_rules_that_decide_no_row():
    model = Summed(ValueList.parse("if age > 30 then 2 if job = cook then 5 else 0")[:-1])
    sample = ValueSample(as_table(ROWS), np.array([5.0, 8, 2, 0]))
    estimate = score(model, sample, None)
    page = rule_page(ValueStudy(rules=model, sample=sample, estimate=estimate, data_name="a.csv"))
    assert "A sum of 2 rules" in page
    assert page.count('<div class="rule">') == 2
    assert 'class="evidence"' not in page


def test_a_dialect_is_a_small_subclass():
    class Backticks(DuckDbAndSqlite):
        name_marks = ("`", "`")

    age = Column("age", "numeric")
    test = Condition(age, ">", 30).render(Backticks([age]))
    assert "CAST(`age` AS " in test
    assert '"' not in test
    assert in_sqlite(test) == [0, 1, 1, None]


def test_predicting_printing_and_exporting_load_no_heavy_library():
    program = """
import importlib, pkgutil, sys
import numpy as np
from skswarm.core.data.table import Column, Table
from skswarm.rules import RuleList, model
for module in pkgutil.iter_modules(model.__path__, model.__name__ + "."):
    importlib.import_module(module.name)
table = Table.of([(Column("x", "numeric"), np.arange(3.0))], 3)
for text in "if x > 1 then a else b", "if x > 1 then 2 * x else 0":
    rules = RuleList.parse(text)
    rules.predict(table), str(rules), rules.to_sql(), rules.to_python()
print(sorted({"numba", "scipy", "sklearn"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_models_and_metrics_allow_hierarchies_of_one_depth():
    assert taxonomy.MAX_DEPTH == hierarchies.MAX_DEPTH
