"""Costs and an expert's rules move the decisions, and probabilities stay rates."""

import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import skswarm
from skswarm import rules as learners
from skswarm.evaluation.measures import ClassScores
from skswarm.evaluation.sample import Sample
from skswarm.models import SwarmMLPClassifier
from skswarm.rules import RuleList, SwarmRuleClassifier
from skswarm.rules.model.rule_set import RuleSet

# Of 400 loans of each grade, 2%, 30% and 80% are bad. At these costs a tenth is enough to refuse.
COSTS = {"bad": 9}
X = pd.DataFrame({"grade": np.repeat(["a", "b", "c"], 400)})
Y = np.where(np.tile(np.arange(400), 3) < np.repeat([8, 120, 320], 400), "bad", "good")
GRADES = pd.DataFrame({"grade": ["a", "b", "c"]})
LEARNERS = [
    SwarmRuleClassifier(),
    learners.AntMiner(),
    learners.AntMinerPlus(n_ants=20),
    learners.CAntMinerPB(max_iter=10),
    learners.CAntMinerPB(max_iter=10, ordered=False),
    learners.AntTreeMiner(max_iter=5),
    learners.FuzzyAntMiner(max_iter=5, min_samples_rule=0.3),
    learners.HEHRS(),
]


def fitted(learner, y=Y, **settings):
    return clone(learner).set_params(random_state=0, **settings).fit(X, y)


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_costs_move_decisions_and_leave_rates(learner, tmp_path):
    model = fitted(learner, costs=COSTS)
    assert model.predict(GRADES).tolist() == ["good", "bad", "bad"]
    deciding, stated = model.apply(X), model.predict_proba(X)[:, 0]
    for rule in np.unique(deciding):
        rate = np.mean(Y[deciding == rule] == "bad")
        assert stated[deciding == rule] == pytest.approx(rate, abs=0.005)

    tilted = fitted(learner, class_weight=COSTS)
    assert tilted.predict(X).tolist() == model.predict(X).tolist()
    assert tilted.predict_proba(GRADES)[1, 0] > 0.75

    skswarm.save(model, tmp_path / "model.json")
    for copy in skswarm.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert copy.rules_ == model.rules_
        assert copy.costs == COSTS
    assert model.rules_.recount(X, Y).predict(GRADES).tolist() == ["good", "bad", "bad"]

    exec(model.rules_.to_python(), module := {})
    assert module["predict"]({"grade": "b"}) == "bad"
    query = f"SELECT {model.rules_.to_sql()} FROM (SELECT 'b' AS grade)"
    assert sqlite3.connect(":memory:").execute(query).fetchone() == ("bad",)


def test_class_weight_tilts_beside_costs():
    model = fitted(SwarmRuleClassifier(), costs={"bad": 2}, class_weight={"bad": 1.5})
    assert model.predict(GRADES)[1] == "bad"
    assert model.predict_proba(GRADES)[1, 0] == pytest.approx(0.45 / 1.15, abs=0.001)


def test_costs_reach_the_nodes_of_a_hierarchy():
    y = np.where(Y == "good", "good", np.where(np.arange(len(Y)) % 4, "bad/late", "bad/lost"))
    model = fitted(learners.HEHRS(), y, costs={"bad/late": 9, "bad/lost": 90})
    assert model.predict(GRADES)[1] == "bad/lost"
    assert model.predict_proba(X).mean(axis=0) == pytest.approx([0.28, 0.093, 0.627], abs=0.005)


def test_a_written_rule_keeps_its_class_and_states_its_rate():
    text = "IF grade = b THEN bad ELSE good"
    with pytest.warns(UserWarning, match="data favours 'good'"):
        kept = fitted(SwarmRuleClassifier(), initial_rules=text, keep_initial_rules=True).rules_
    parsed = RuleList.parse(text, X, Y)
    for rules in kept, parsed, RuleList.parse(text).recount(X, Y), parsed.parse(str(kept), X, Y):
        assert rules.predict(GRADES)[1] == "bad"
        assert rules.predict_proba(GRADES)[1, 0] == pytest.approx((120 + 448 / 1200) / 401)
    assert RuleList.parse(str(parsed), X, Y) == parsed


def test_a_set_ranks_its_rules_by_what_is_at_stake():
    plain = RuleSet.parse("IF grade != c THEN good IF grade = b THEN bad ELSE bad", X, Y)
    assert plain.predict(GRADES).tolist() == ["good", "good", "bad"]
    costly = RuleSet(plain.rules, plain.classes, costs=[9, 1])
    for rules in costly, costly.recount(X, Y), RuleSet.parse(str(costly)):
        assert rules.predict(GRADES).tolist() == ["good", "bad", "bad"]
    assert "cost-weighted confidence 0.794; 400 rows, 30.0% chance of bad (120 seen)" in str(costly)


def test_measures_count_the_decision():
    model = fitted(SwarmRuleClassifier(), costs=COSTS)
    tally = ClassScores.of(model.rules_, Sample(model._table(X), (Y == "good") * 1, model.classes_))
    assert tally.confusion.tolist() == [[440, 8], [360, 392]]
    paid = (model.predict(X) != Y) * np.where(Y == "bad", 9, 1)
    reach = 1.96 * paid.std() / len(paid) ** 0.5
    expected = paid.mean() + np.array([0, -reach, reach])
    assert tally.cost_interval(np.array([9, 1])) == pytest.approx(expected, abs=1e-4)


def test_a_stream_keeps_its_decisions_when_a_class_appears():
    order = np.random.default_rng(0).permutation(len(Y))
    model = SwarmRuleClassifier(costs=COSTS, random_state=0).partial_fit(X.iloc[order], Y[order])
    model.partial_fit(GRADES[:1], ["absent"])
    assert model.predict(GRADES).tolist() == ["good", "bad", "bad"]
    assert model.predict_proba(GRADES)[1] == pytest.approx([0, 0.3, 0.7], abs=0.001)


def test_costs_on_a_dask_frame():
    frame = pytest.importorskip("dask.dataframe").from_pandas(X.assign(y=Y), npartitions=3)
    model = SwarmRuleClassifier(costs=COSTS, random_state=0).fit(frame[["grade"]], frame["y"])
    assert model.predict(GRADES).tolist() == ["good", "bad", "bad"]
    in_memory = SwarmRuleClassifier(costs=COSTS, random_state=0).fit(X, Y)
    assert np.array_equal(model.predict_proba(GRADES), in_memory.predict_proba(GRADES))
    assert model.predict_proba(GRADES)[:, 0] == pytest.approx([0.02, 0.3, 0.8], abs=0.004)


def test_a_network_predicts_the_cheapest_class(tmp_path):
    learner = SwarmMLPClassifier(n_hidden=3, alpha=0.1, max_iter=10)
    plain, costly = fitted(learner), fitted(learner, costs=COSTS)
    assert np.array_equal(plain.predict_proba(X), costly.predict_proba(X))
    assert plain.predict(GRADES).tolist() == ["good", "good", "bad"]
    skswarm.save(costly, tmp_path / "model.json")
    for model in costly, skswarm.load(tmp_path / "model.json"):
        assert model.predict(GRADES).tolist() == ["good", "bad", "bad"]


@pytest.mark.parametrize("learner", [SwarmRuleClassifier(), SwarmMLPClassifier()], ids=repr)
@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"Bad": 2}, "unknown class 'Bad'.*'bad'"),
        ([1, 2], "must be a dict"),
        *(({"bad": cost}, "above zero") for cost in (0, -1, np.inf, np.nan, "2")),
    ],
)
def test_bad_costs_are_refused(learner, costs, message):
    with pytest.raises(ValueError, match=message):
        fitted(learner, costs=costs)
