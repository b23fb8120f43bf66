"""Rules that explain a fitted regressor."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score

import skswarm
from skswarm.rules import SwarmRuleRegressor, SwarmScorecardRegressor, ValueList

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.integers(0, 20, (400, 4)) * 1.0, columns=list("abcd"))
NOISE = RNG.normal(size=400)
STEPS = ValueList.parse("IF a > 12 THEN 30\nELSE IF b <= 4 THEN -5\nELSE 10")


def fit(teacher, y=NOISE, rows=X, **parameters):
    model = SwarmRuleRegressor(teacher=teacher, random_state=0, n_jobs=1, max_iter=6, **parameters)
    return model.fit(rows, y)


def test_constants_follow_the_teacher_and_not_the_target():
    model = fit(STEPS)
    assert model.predict(X).tolist() == STEPS.predict(X).tolist()
    assert (model.rules_.n_conditions, model.fidelity_, model.teacher_) == (2, 1, STEPS)
    assert sum(rule.consequent.coverage for rule in model.rules_) == len(X)


@pytest.mark.parametrize("rows", [X, X.to_numpy()])
def test_a_formula_recovers_a_linear_teacher(rows):
    teacher = LinearRegression().fit(rows, 7 + 2 * X.a - 3 * X.c)
    [rule] = fit(teacher, rows=rows, consequent="linear").rules_
    then = rule.consequent
    assert (then.intercept, sorted(term.coefficient for term in then.terms)) == (7, [-3, 2])


def test_fidelity_is_the_r2_against_the_teacher_on_like_rows():
    teacher = SwarmScorecardRegressor(random_state=0).fit(X, X.a + X.b + NOISE)
    model = fit(teacher, max_conditions=3)
    on_table = r2_score(teacher.predict(X), model.predict(X))
    assert model.fidelity_ == pytest.approx(on_table, abs=0.03)
    assert 0.5 < model.fidelity_ < 0.9


def test_constraints_and_kept_rules_bind_an_explanation():
    kept = {"initial_rules": "IF c > 17 THEN 1 + 2 * d", "keep_initial_rules": True}
    model = fit(STEPS, forbidden_columns=["b"], min_samples_rule=30, **kept)
    assert {column.name for column in model.rules_.columns} == set("acd")
    assert min(rule.consequent.coverage for rule in model.rules_[1:]) >= 30


def test_a_constant_teacher_gives_its_value():
    model = fit(DummyRegressor(strategy="constant", constant=4.5).fit(X, NOISE))
    assert (len(model.rules_), model.predict(X[:1]).tolist()) == (1, [4.5])


def test_a_clone_and_a_saved_model_keep_the_result(tmp_path):
    model = fit(LinearRegression().fit(X, X.a))
    assert clone(model).fit(X, NOISE).rules_ == model.rules_
    skswarm.save(model, tmp_path / "model.json")
    assert skswarm.load(tmp_path / "model.json").fidelity_ == pytest.approx(model.fidelity_)


def test_auto_takes_no_teacher():
    model = fit("auto", X.a + NOISE)
    assert (model.teacher_, model.fidelity_) == (None, None)
    assert model.rules_ == fit(None, X.a + NOISE).rules_


@pytest.mark.parametrize(
    ("teacher", "message"),
    [
        (LinearRegression(), "must be fitted"),
        (LogisticRegression().fit(X, NOISE > 0), "must predict numbers"),
        (LinearRegression().fit(X, X[["a", "b"]]), "one finite number"),
        (LinearRegression().fit(X.assign(e=NOISE), NOISE), "needs the column 'e'"),
    ],
)
def test_an_unfit_teacher_is_refused(teacher, message):
    with pytest.raises(ValueError, match=message):
        fit(teacher)
