"""Derived columns: their formulas, and the learners that are given them."""

import json
import pickle

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import skswarm
from skswarm.rules import (
    RuleList,
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
    ValueList,
)

QUICK = {"max_iter": 4, "n_resamples": 2, "random_state": 0, "n_jobs": 1}
DTI = {"dti": "debt / income"}
LEARNERS = [
    SwarmRuleClassifier,
    SwarmScorecardClassifier,
    SwarmRuleRegressor,
    SwarmScorecardRegressor,
]


def loans(n_rows=240, seed=0):
    """No ratio is near 0.4, so that any threshold in the gap is right."""
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < 0.4
    income = rng.integers(1000, 9000, n_rows)
    debt = (income * (0.1 + 0.35 * y + rng.uniform(0, 0.25, n_rows))).round()
    X = pd.DataFrame({"debt": debt, "income": income, "age": rng.integers(20, 70, n_rows)})
    return X, y.astype(int)


def values(formula, X):
    rules = ValueList.parse(f"DERIVE v = {formula}\nIF v is missing THEN -99 ELSE 1 * v", X)
    again = ValueList.parse(str(rules))
    assert again == rules
    assert again.predict(X).tolist() == rules.predict(X).tolist()
    return rules.predict(X).tolist()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a/b", [3.5, -99, -99, -99, 0]),
        ("a - b - 1", [4, 2, -99, -99, -5]),
        ("a−(b−1)", [6, 4, -99, -99, -3]),
        ("-a × 2e-1÷-b", [7 * -0.2 / -2, -99, -99, -99, 0]),
        ("1 + 'net pay' * b  # a remark", [3, 1, 4, 5, 21]),
        ("b / (1 - 1)", [-99] * 5),
        ("(closed - opened) / 2", [1, 0.25, -99, -0.5, 0]),
        ("DAYS(closed-opened) + b", [4, 0.5, -99, 0, 4]),
    ],
)
def test_formulas_worked_by_hand(formula, expected):
    X = pd.DataFrame({"a": [7, 3, None, 1e200, 1e-200], "b": [2, 0, 1, 1, 4], "v": "unread"})
    X["net pay"], X["opened"] = [1, 2, 3, 4, 5], pd.Timestamp("2024-02-28")
    X["closed"] = X.opened + pd.to_timedelta([48 * 3600, 12 * 3600, None, -86400, 0.9], "s")
    assert values(formula, X) == expected


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("debt / incme", "no column 'incme'.*income"),
        ("debt /", "the formula ends"),
        ("(debt / income", "closing parenthesis"),
        ("debt ** 2", "Expected a column or a number"),
        ("net pay / 2", "needs quotes"),
        ("log(debt)", "only"),
        ("debt > 2", "found '>'"),
        ("1 / 2", "needs a column"),
        ("", "needs a name"),
        ("debt * 1e999", "finite"),
        ("debt", "another name"),
        ("age = debt / income", "has a column 'age'"),
        ("debt / job", "nominal"),
        ("day / 2", "holds dates"),
        ("x = day", "holds dates"),
        ("day - 2024-01-01", "no typed date"),
        ("days(debt - age)", "one column of dates"),
        ("*".join(["debt"] * 16), "could overflow"),
        ("+".join(["debt"] * 40), "at most 30"),
        ("(" * 5000, "nested"),
        (["a = debt / 2", "a = debt / 3"], "both"),
        (["a = debt / 2", "b = a / 3"], "derived too"),
        ([3], "must be text"),
        (3, "derived_columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_formula_is_refused(formula, message):
    X, y = loans(20)
    X = X.assign(job="cook", day=pd.Timestamp("2024-01-01"))
    with pytest.raises(ValueError, match=message):
        SwarmRuleClassifier(derived_columns=formula).fit(X, y)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_ratio_is_one_condition_and_needs_only_its_sources(learner, tmp_path):
    (X, y), (new, truth) = loans(), loans(seed=1)
    model = learner(derived_columns=DTI, **QUICK).fit(X, y)
    rules = model.rules_
    assert rules.n_conditions == 1
    assert [column.name for column in rules.source_columns] == ["debt", "income"]
    assert model.feature_names_in_.tolist() == list(X)
    assert np.mean(model.predict(new).round() == truth) > 0.98
    assert "dti" in " ".join(model.explain(new).reason_1)
    assert "DERIVE dti = debt / income" in str(rules)
    skswarm.save(model, tmp_path / "model.json")
    loaded = skswarm.load(tmp_path / "model.json")
    assert loaded.rules_ == rules == pickle.loads(pickle.dumps(rules))
    assert loaded.derived_columns == DTI
    for other in loaded, type(rules).parse(str(rules)):
        assert other.predict(new).tolist() == model.predict(new).tolist()
    with pytest.raises(ValueError, match="'income', which the data lacks"):
        rules.predict(new.drop(columns="income").assign(dti=0.1))


def test_the_formula_is_part_of_a_models_value():
    one, other = (RuleList.parse(f"DERIVE r = a {s} b\nIF r > 1 THEN x ELSE y") for s in "*/")
    assert one != other


def test_a_damaged_formula_in_a_model_file(tmp_path):
    path = tmp_path / "model.json"
    skswarm.save(RuleList.parse("DERIVE r = a / b\nIF r > 1 THEN x ELSE y"), path)
    path.write_text(path.read_text().replace(json.dumps("a / b"), json.dumps("a / r")))
    with pytest.raises(ValueError, match="formula"):
        skswarm.load(path)


@pytest.mark.parametrize("learner", LEARNERS[:2])
def test_constraints(learner):
    X, y = loans()

    def used(**parameters):
        model = learner(**{"derived_columns": DTI, **QUICK, **parameters}).fit(X, y)
        return {test.column.name for rule in model.rules_ for test in rule.conditions} | {
            term.column.name for rule in model.rules_ for term in rule.consequent.terms
        }

    assert "dti" not in used(forbidden_columns=["dti"])
    assert used(monotonic_cst={"dti": 1}) == {"dti"}
    assert used(monotonic_cst=[0, 0, 1], forbidden_columns=[False, False, True]) == {"dti"}
    assert "debt" in used(derived_columns="debt + age")
    assert used(derived_columns="debt + age", derived_mode="hard") == {"debt + age", "income"}
    with pytest.raises(ValueError, match="bring back 'income'"):
        used(forbidden_columns=["income"])
    with pytest.raises(ValueError, match="on 'debt' could be broken"):
        used(monotonic_cst={"debt": 1})


def test_starting_rules_bring_their_formulas():
    X, y = loans()
    start = "DERIVE room = income - 2.5 * debt\nIF room < 0 THEN 1"
    model = SwarmRuleClassifier(initial_rules=start, keep_initial_rules=True, **QUICK).fit(X, y)
    assert str(model.rules_[0].conditions[0]) == "room < 0"
    assert model.score(X, y) == 1
    with pytest.raises(ValueError, match="bring back 'debt'"):
        model.set_params(forbidden_columns=["debt"]).fit(X, y)


def test_a_teacher_sees_only_its_own_columns():
    X, y = loans()
    ratio = FunctionTransformer(lambda rows: np.log(rows[:, :1] / rows[:, 1:2]))
    teacher = make_pipeline(ratio, LogisticRegression(C=100)).fit(X.to_numpy(), y)
    model = SwarmRuleClassifier(teacher=teacher, derived_columns="x0/x1", **QUICK)
    assert model.fit(X.to_numpy(), y).fidelity_ > 0.98
    assert {column.name for column in model.rules_.columns} == {"x0", "x1", "x0/x1"}


def test_a_stream_goes_on_from_its_file(tmp_path):
    model = SwarmRuleClassifier(derived_columns=DTI, **QUICK).partial_fit(*loans())
    skswarm.save(model, tmp_path / "stream.json", stream_state=True)
    model = skswarm.load(tmp_path / "stream.json").partial_fit(*loans(seed=1))
    assert model.rules_.n_conditions == 1
    assert model.score(*loans(seed=2)) > 0.98
    model.set_params(derived_columns=None).partial_fit(*loans(seed=3))
    assert "dti" not in str(model.rules_)


@pytest.mark.parametrize("learner", [SwarmRuleClassifier, SwarmScorecardRegressor])
def test_on_dask(learner):
    X, y = loans()
    frame = dd.from_pandas(X.assign(y=y), 3)
    with dask.config.set(scheduler="synchronous"):
        model = learner(derived_columns=DTI, **QUICK).fit(frame[list(X)], frame.y)
        assert model.predict(frame[list(X)]).compute().round().tolist() == y.tolist()
    assert model.rules_.n_conditions == 1
