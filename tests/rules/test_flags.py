"""Columns of zeros and ones, or of true and false, are tested by value."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import skswarm
from skswarm import rules
from skswarm.report import describe_clusters


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "female": rng.integers(2, size=400) * 1.0,
            "owner": rng.random(400) < 0.5,
            "late": rng.choice(3, 400, p=[0.6, 0.2, 0.2]),
        }
    )
    X.loc[:9, "female"] = np.nan
    score = (X.female == 1) * 3 + X.owner * 3 + (X.late > 0) * 3 + rng.normal(0, 0.5, 400)
    return X, score


def said_of(name, model):
    tests = (test for rule in model for test in rule.conditions)
    return {str(test) for test in tests if test.column.name == name and "missing" not in str(test)}


def check_flags(model):
    assert set() < said_of("female", model) <= {"female = 0", "female = 1"}
    assert said_of("owner", model) <= {"owner = True", "owner = False"}
    assert not any(" = " in test for test in said_of("late", model))
    assert "female, for each" not in str(model)


@pytest.mark.parametrize(
    "name",
    [
        *("SwarmRuleClassifier", "SwarmScorecardClassifier", "SwarmRuleRegressor"),
        *("SwarmScorecardRegressor", "CAntMiner", "AntTreeMiner", "FuzzyAntMiner", "AntMinerReg"),
    ],
)
def test_flags_print_by_value_and_run_as_printed(name, people, tmp_path):
    X, score = people
    y = score if "Reg" in name else np.where(score > 4.5, "bad", "good")
    if name == "FuzzyAntMiner":  # whose few short rules would make do with one other column
        y = X.female == 1
    model = getattr(rules, name)(random_state=0, max_iter=5).fit(X, y).rules_
    check_flags(model)
    new = pd.concat([X, X.assign(female=2), X.assign(female=-1)])
    expected, scope = model.predict(new).tolist(), {}
    exec(model.to_python(), scope)
    assert [scope["predict"](row) for row in new.to_dict("records")] == pytest.approx(expected)
    skswarm.save(model, tmp_path / "model.json")
    assert skswarm.load(tmp_path / "model.json").predict(new).tolist() == expected
    if hasattr(model, "parse"):
        for table in (None, X):
            assert model.parse(str(model), table).predict(new).tolist() == expected


@pytest.mark.parametrize("learner", [rules.SwarmRuleClassifier, rules.SwarmScorecardClassifier])
def test_constraints_on_a_flag(learner, people):
    X, y = people[0], people[1] > 4.5

    def fit(**parameters):
        return learner(random_state=0, max_iter=5, n_resamples=0, **parameters).fit(X, y).rules_

    for ban in ("female = 1", "female > 0", "female >= 1", "female != 0"):
        assert said_of("female", fit(forbidden_conditions=ban)) == {"female = 0"}
    with pytest.raises(ValueError, match="no effect"):
        fit(forbidden_conditions="late = 1")
    # A monotone column's promise holds for any number, also from rules that test its value.
    monotone = fit(monotonic_cst={"female": 1}, initial_rules=str(fit()))
    risks = [monotone.predict_proba(X.assign(female=value))[:, 1] for value in (-1, 0, 1, 2)]
    assert np.diff(risks, axis=0).min() == 0 < np.diff(risks, axis=0).max()


def test_a_written_threshold_on_a_flag_stays(people):
    X, y = people[0], people[1] > 4.5
    card = rules.SwarmScorecardClassifier(initial_rules="female > 0", keep_initial_rules=True)
    assert said_of("female", card.set_params(max_iter=0).fit(X, y).rules_) == {"female > 0"}


def test_descriptions_and_associations(people):
    X = people[0].dropna()
    described = describe_clusters(X, X.female.astype(int))
    assert [each.rules[0].text for each in described] == ["female = 0", "female = 1"]
    found = str(rules.AssociationRuleMiner(random_state=0).fit(X.assign(man=1 - X.female)).rules_)
    assert "man = 1" in found
    assert "man >" not in found


def test_partitions_agree_on_flags(people):
    X, y = people[0], people[1] > 4.5
    rows = X.assign(y=y).sort_values("late")  # In the first partition, late looks like a flag.
    frame = dd.from_pandas(rows.reset_index(drop=True), 2)
    learner = rules.SwarmScorecardClassifier(random_state=0, max_iter=2, n_resamples=0)
    with dask.config.set(scheduler="sync"):
        check_flags(learner.fit(frame.drop(columns="y"), frame.y).rules_)
