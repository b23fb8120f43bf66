import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skswarm.rules import RuleList, SwarmRuleClassifier
from skswarm.rules.model.conditions import format_conditions

GRADES = ["d", "c", "b", "a"]


def fit(X, y, sample_weight=None, **parameters):
    return SwarmRuleClassifier(**{"random_state": 0, **parameters}).fit(X, y, sample_weight)


def conditions(model):
    return [condition for rule in model.rules_ for condition in rule.conditions]


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, 1500),
            "debt": rng.integers(0, 100, 1500),
            "job": rng.choice(["clerk", "cook", "nurse", "pilot"], 1500),
            "grade": pd.Categorical(rng.choice(GRADES, 1500), GRADES, ordered=True),
            "since": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=1500), "D"),
        }
    )
    bad = (X.age > 65) | (X.debt > 80) | (X.job == "cook")
    return X, np.where(bad ^ (rng.random(1500) < 0.03), "bad", "good")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    signs=st.tuples(*[st.sampled_from([-1, 0, 1])] * 3),
    weighted=st.booleans(),
    class_weight=st.sampled_from([None, "balanced", {0: 5}]),
    complexity=st.sampled_from([1, 20]),
    start=st.sampled_from([None, "if x0 > 2 then 0", "if x1 <= 1 then 1"]),
    max_iter=st.sampled_from([0, 1, 4]),
)
def test_hard_constraints_hold_for_the_whole_list(
    seed, signs, weighted, class_weight, complexity, start, max_iter
):
    rng = np.random.default_rng(seed)
    X = rng.integers(5, size=(400, 3))
    y = rng.random(400) < rng.beta(0.3, 0.3, (5, 5, 5))[*X.T]  # no trend at all
    model = fit(
        np.where(rng.random(X.shape) < 0.1, np.nan, X),
        y.astype(int),
        rng.exponential(size=400) if weighted else None,
        monotonic_cst=signs,
        class_weight=class_weight,
        complexity=complexity,
        initial_rules=start,
        max_iter=max_iter,
    )
    axis = [*np.arange(-1, 5.5, 0.5), np.nan]
    grid = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), axis=-1)
    risk = model.predict_proba(grid.reshape(-1, 3))[:, 1].reshape(grid.shape[:3])
    for column, sign in enumerate(signs):
        assert (sign * np.diff(np.delete(risk, -1, axis=column), axis=column) >= 0).all()


def test_a_true_constraint_costs_no_accuracy(loans):
    X, y = loans
    model = fit(X, y, monotonic_cst={"age": -1, "debt": -1, "grade": 1, "since": 1})
    assert model.score(X, y) >= fit(X, y).score(X, y) - 0.002


@pytest.mark.parametrize(("copies", "yields"), [(8, False), (200, True)])
def test_a_soft_constraint_yields_to_strong_evidence_only(copies, yields):
    X = np.repeat([0, 1, 2, 3], [200, 200, copies, 200])[:, None]
    y = np.isin(X[:, 0], [1, 3]) ^ (np.arange(len(X)) % 8 == 0)

    def dips(**parameters):
        return np.diff(fit(X, y, **parameters).predict_proba([[1], [2]])[:, 1])[0] < 0

    assert dips(complexity=2)
    assert not dips(complexity=2, monotonic_cst=[1])
    assert dips(complexity=2, monotonic_cst=[1], monotonic_mode="soft") == yields


def test_forbidden_columns(loans):
    model = fit(*loans, forbidden_columns=["age", 2])
    used = {condition.column.name for condition in conditions(model)}
    assert "debt" in used
    assert not used & {"age", "job"}
    assert len(fit(*loans, forbidden_columns=[True] * 5).rules_) == 1


def test_forbidden_conditions(loans):
    model = fit(*loans, forbidden_conditions=["age > 50", "age <= 70", "job == cook"])
    for condition in conditions(model):
        if condition.column.name == "age":
            assert condition.value < 50 if condition.operator == ">" else condition.value > 70
        if condition.column.name == "job":
            assert condition.operator in ("==", "in")
            assert "cook" not in condition.listed()[0]
    assert {"debt", "job"} <= {condition.column.name for condition in conditions(model)}


@pytest.mark.filterwarnings("ignore:The kept rule")
@pytest.mark.parametrize(
    "rule",
    [
        "age >= 41 AND debt < 12.5",
        "age = 30",
        "debt != 7 AND age <= 19",
        "grade > c AND job not in {cook, pilot}",
        "grade = b AND since >= 2021-03-04",
        "grade in {d, a} AND job = nurse",
        "grade >= d AND age > 1000",
        "grade < d",
        "grade > a",
        "job is missing",
    ],
)
def test_a_kept_rule_stays_as_written_and_counts_its_own_rows(loans, rule):
    X, y = loans
    model = fit(X, y, initial_rules=f"if {rule} then bad", keep_initial_rules=True, max_iter=5)
    assert format_conditions(model.rules_[0].conditions) == rule
    assert model.rules_[0].consequent.prediction == 0
    counted = model.rules_.recount(X, y)
    assert model.rules_[0] == counted[0]
    assert [r.consequent.counts for r in model.rules_] == [r.consequent.counts for r in counted]
    assert len(model.rules_) > 2


def test_a_kept_rule_that_the_data_contradicts_warns(loans):
    with pytest.warns(UserWarning, match="predicts 'good', although the data favours 'bad'"):
        model = fit(*loans, initial_rules="if debt > 90 then good", keep_initial_rules=True)
    indebted = loans[0].query("debt > 90")
    assert set(model.predict(indebted)) == {"good"}
    rate = np.mean(loans[1][loans[0]["debt"] > 90] == "good")
    assert model.predict_proba(indebted)[:, 1] == pytest.approx(rate, abs=0.02)


def test_a_kept_rule_may_name_a_category_that_the_rows_lack(loans):
    with pytest.warns(UserWarning):  # noqa: PT030
        model = fit(*loans, initial_rules="if job == spy then bad", keep_initial_rules=True)
    assert model.rules_[0].consequent.coverage == 0
    assert model.apply(loans[0].head(1).assign(job="spy")).tolist() == [0]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(8))
def test_an_open_rule_on_an_absent_category_never_becomes_a_threshold(loans, seed):
    start = "if job = spy then bad\nif job = monk and age > 30 then good"
    model = fit(*loans, initial_rules=start, max_iter=2, random_state=seed)
    operators = {c.operator for c in conditions(model) if c.column.name == "job"}
    assert operators <= {"==", "!=", "in", "not in"}


def test_open_rules_are_the_start_and_are_improved(loans):
    X, y = loans
    start = RuleList.parse("if age >= 50 then bad\nif grade == b then bad\nelse good", X, y)
    untouched = fit(X, y, initial_rules=start, max_iter=0).rules_
    assert [rule.conditions for rule in untouched] == [rule.conditions for rule in start]
    improved = fit(X, y, initial_rules=start)
    assert improved.score(X, y) > 0.95
    assert {condition.column.name for condition in conditions(improved)} == {"age", "debt", "job"}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"monotonic_cst": {"job": 1}}, "no order"),
        ({"monotonic_cst": {"Age": 1}}, "Did you mean 'age'"),
        ({"monotonic_cst": {"age": 2}}, "-1, 0 or 1"),
        ({"monotonic_cst": [1]}, "1 entries for 5 columns"),
        ({"forbidden_conditions": "age > 1 and debt > 1"}, "one condition"),
        ({"initial_rules": "if agee > 3 then bad"}, "Did you mean 'age'"),
        ({"initial_rules": "if age > 70 then bad", "forbidden_columns": ["age"]}, "forbidden"),
        (
            {"initial_rules": "if age > 70 then bad", "forbidden_conditions": "age > 60"},
            "forbidden",
        ),
        ({"initial_rules": "if age > 70 then bad", "max_rules": 1}, "needs max_rules=2"),
        ({"initial_rules": "if 30 < age < 40 then bad", "monotonic_cst": {"age": 1}}, "both ways"),
        (
            {
                "initial_rules": "if age > 70 then bad",
                "keep_initial_rules": True,
                "monotonic_cst": {"age": 1},
            },
            "goes against monotonic_cst",
        ),
    ],
)
def test_knowledge_that_cannot_be_used_is_named(loans, parameters, message):
    with pytest.raises(ValueError, match=message):
        fit(*loans, **parameters)


def test_monotone_constraints_need_two_classes():
    with pytest.raises(ValueError, match="two classes"):
        fit([[1], [2], [3]], [0, 1, 2], monotonic_cst=[1])


def test_a_kept_rule_of_modest_rate_does_not_flatten_the_rules_below_it():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(3000, 2)), columns=["debt", "late"])
    y = rng.uniform(size=3000) < np.where(X.late > 0.6, 0.97, np.where(X.debt > 0.8, 0.4, 0.03))
    kept = {"initial_rules": "IF debt > 0.8 THEN 1", "keep_initial_rules": True}
    model = fit(X, y.astype(int), monotonic_cst={"debt": 1}, **kept)
    rows = pd.DataFrame({"debt": [0.1, 0.1, 0.9], "late": [0.1, 0.9, 0.9]})
    low, high, raised = model.predict_proba(rows)[:, 1]
    assert low < 0.1 < 0.9 < high <= raised


def test_rules_below_a_kept_rule_leave_it_its_class():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(2000, 2)), columns=["debt", "late"])
    y = ((X.late > 0.8) & (X.debt <= 0.9)).astype(int)
    kept = {"initial_rules": "IF debt > 0.9 THEN 0", "keep_initial_rules": True}
    assert not fit(X, y, monotonic_cst={"debt": 1}, **kept).predict(X).any()


def test_a_series_of_constraints_is_read_by_its_labels():
    X = pd.DataFrame({"a": np.arange(200.0) % 7, "b": np.arange(200.0)})
    model = fit(X, X.b > 99, monotonic_cst=pd.Series({"b": 1, "a": -1}))
    assert model.score(X, X.b > 99) == 1


def test_forbidding_one_number_is_refused():
    with pytest.raises(ValueError, match="would have no effect"):
        fit(pd.DataFrame({"a": [1.0, 2, 3, 4]}), [0, 0, 1, 1], forbidden_conditions=["a = 3"])


def test_a_fold_of_one_class_ignores_starting_rules():
    X = pd.DataFrame({"a": np.arange(9.0)})
    model = fit(X, ["good"] * 9, initial_rules="IF a > 4 THEN bad", keep_initial_rules=True)
    assert len(model.rules_) == 1


@pytest.mark.filterwarnings("error")
def test_a_kept_rule_without_rows_does_not_warn():
    X = pd.DataFrame({"a": np.arange(60.0)})
    model = fit(X, (X.a < 9) * 1, initial_rules="IF a > 100 THEN 1", keep_initial_rules=True)
    assert model.predict(pd.DataFrame({"a": [101.0]})).tolist() == [1]
