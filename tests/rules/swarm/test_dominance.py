"""Dominance, checked on every pair of rows of a grid that also has values the tables lack."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import skswarm
from skswarm.rules import (
    RuleList,
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)
from skswarm.rules.swarm.scorecards.gaps import projected

pytestmark = pytest.mark.filterwarnings(
    "ignore:The data runs against", "ignore:The kept rule", "ignore:Column 'job' has values"
)

CLASSIFIERS = SwarmRuleClassifier, SwarmScorecardClassifier
LEARNERS = *CLASSIFIERS, SwarmRuleRegressor, SwarmScorecardRegressor
JOBS, GRADES = ["temp", "perm", "own", "none"], pd.CategoricalDtype(list("abc"), ordered=True)
CELLS = {
    "job": [*JOBS, "unseen", None],
    "age": [-5, 20, 29.9, 30, 30.01, 40, 50, 59.99, 60, 60.01, 70, 500, np.nan],
    "late": [0, 1],
    "phone": [0, 1],
    "grade": [*"abc", None],
    "debt": [0, 0.3, 0.5, 0.500001, 0.7, 9, np.nan],
}
GRID = pd.DataFrame(itertools.product(*CELLS.values()), columns=list(CELLS))
GRID = GRID.astype({"grade": GRADES})
# Each condition, with its column and the cells that meet it.
MEETING = {
    "job = temp": ("job", ["temp"]),
    "job = perm": ("job", ["perm"]),
    "job != perm": ("job", ["temp", "own", "none", "unseen"]),
    "job in {own, none}": ("job", ["own", "none"]),
    "age < 30": ("age", [-5, 20, 29.9]),
    "age >= 60": ("age", [60, 60.01, 70, 500]),
    "late = 1": ("late", [1]),
    "phone = 0": ("phone", [0]),
    "grade = b": ("grade", ["b"]),
    "grade >= c": ("grade", ["c"]),
    "debt > 0.5": ("debt", [0.500001, 0.7, 9]),
    "debt is missing": ("debt", [np.nan]),
}
PAIRS = [
    ("job = temp", "job = perm"),
    ("job != perm", "job = perm"),
    ("job in {own, none}", "job = temp"),
    ("age < 30", "age >= 60"),
    ("grade = b", "grade >= c"),
    ("debt is missing", "debt > 0.5"),
    ("late = 1", "phone = 0"),
    ("debt > 0.5", "job = temp"),
    ("age < 30", "debt > 0.5"),
    ("grade >= c", "debt is missing"),
]


def table(rng, n_rows=1200):
    X = pd.DataFrame(
        {
            "job": rng.choice(JOBS, n_rows),
            "age": rng.integers(18, 80, n_rows).astype(float),
            "late": rng.integers(2, size=n_rows),
            "phone": rng.integers(2, size=n_rows),
            "grade": pd.Categorical(rng.choice(list("abc"), n_rows), dtype=GRADES),
            "debt": rng.random(n_rows).round(2),
        }
    )
    return X.assign(debt=X.debt.mask(rng.random(n_rows) < 0.15))


def target(learner, score, rng):
    noisy = score - score.mean() + rng.logistic(size=len(score))
    return (noisy > 0).astype(int) if learner in CLASSIFIERS else noisy


def results(rules):
    """On the grid: the predictions, and for classes the second one's probability."""
    found = [rules.predict(GRID)]
    found += [rules.predict_proba(GRID)[:, 1]] if hasattr(rules, "classes") else []
    return [np.reshape(each, [*map(len, CELLS.values())]).astype(float) for each in found]


def least_lead(values, higher, lower):
    """Of a row that meets the first condition, over an otherwise equal one with the second."""
    columns = dict.fromkeys(MEETING[text][0] for text in (higher, lower))

    def side(own, other):
        part = values
        for name in columns:
            column, meeting = MEETING[own if MEETING[own][0] == name else other]
            cells = pd.Series(CELLS[column], dtype=object)
            chosen = cells.isin(meeting)
            if MEETING[own][0] != name:
                chosen = ~chosen & cells.notna()
            part = part.compress(chosen, list(CELLS).index(name))
        return part

    axes = tuple(map(list(CELLS).index, columns))
    return (side(higher, lower).min(axes) - side(lower, higher).max(axes)).min()


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("seed", range(2 * len(PAIRS)))
def test_a_hard_dominance_holds_for_every_row_whatever_the_data_says(learner, seed):
    rng = np.random.default_rng(seed)
    pairs = [PAIRS[seed // 2][:: 1 if seed % 2 else -1], PAIRS[rng.integers(len(PAIRS))]]
    X = table(rng, 700)
    meets = {text: RuleList.parse(f"IF {text} THEN 1 ELSE 0", X).predict(X) for text in MEETING}
    score = sum(rng.normal() * meets[text] for text in MEETING) + rng.normal() * X.age / 20
    score += 2 * meets[pairs[0][1]] + rng.normal(0, 2) * meets[pairs[0][0]] * X.late
    model = learner(dominance_cst=pairs, max_iter=3, n_resamples=0, random_state=seed, n_jobs=1)
    model.set_params(monotonic_cst={"age": 1} if seed % 3 == 0 else None)
    if learner in CLASSIFIERS:
        model.set_params(costs={1: 1 + seed % 3}, pos_label=seed // 2 % 2)
    if seed % 4 == 1:
        is_list = hasattr(model, "teacher")
        model.set_params(initial_rules="IF grade is missing THEN 1" if is_list else pairs[0][1])
        model.set_params(keep_initial_rules=True)
        if not is_list and pairs[0][1].split()[0] in pairs[1][0] + pairs[1][1]:
            model.set_params(dominance_cst=(pairs := pairs[:1]), monotonic_cst=None)
    model.fit(X, target(learner, score, rng))

    for rules in (
        model.rules_,
        *getattr(model, "alternatives_", ()),
        *getattr(model, "rules_path_", ()),
    ):
        for values in results(rules):
            assert min(least_lead(values, *pair) for pair in pairs) > -1e-9, str(rules)
            if model.monotonic_cst:
                assert np.diff(values[:, :-1], axis=1).min() > -1e-9, str(rules)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("pair", [PAIRS[0], PAIRS[6]])
def test_a_true_dominance_keeps_both_effects_and_a_soft_false_one_yields(learner, pair):
    rng = np.random.default_rng(0)
    X = table(rng, 3000)  # on 1,200, the evidence is about the 30 nats that it must outweigh
    first, second = (RuleList.parse(f"IF {text} THEN 1 ELSE 0", X).predict(X) for text in pair)
    y = target(learner, 4.0 * first + 2.0 * second, rng)

    def fitted(**given):
        return learner(**given, max_iter=4, n_resamples=0, random_state=0, n_jobs=1).fit(X, y)

    def error(model):
        said = model.predict_proba(X)[:, 1] if learner in CLASSIFIERS else model.predict(X)
        return np.mean((said - y) ** 2)

    free = error(fitted())
    assert error(fitted(dominance_cst=[pair])) < 1.02 * free
    assert error(fitted(dominance_cst=[pair[::-1]], monotonic_mode="soft")) < 1.05 * free
    with pytest.warns(UserWarning, match="Is the pair reversed"):
        hard = fitted(dominance_cst=[pair[::-1]])
    assert 1.05 * free < error(hard) < 0.85 * y.var()


@pytest.mark.parametrize("pair", [PAIRS[0], PAIRS[6]])
def test_a_soft_dominance_holds_against_weak_evidence(pair):
    rng = np.random.default_rng(1)
    X = table(rng)
    y = rng.random(len(X)) < expit(0.7 * RuleList.parse(f"IF {pair[1]} THEN 1 ELSE 0").predict(X))
    model = SwarmScorecardClassifier(monotonic_mode="soft", n_resamples=0, random_state=0)
    assert least_lead(results(model.fit(X, y).rules_)[1], *pair) < -0.05
    model.set_params(dominance_cst=[pair])
    assert least_lead(results(model.fit(X, y).rules_)[1], *pair) > -1e-9


def test_a_stream_takes_up_new_constraints_and_a_file_keeps_them(tmp_path):
    rng = np.random.default_rng(0)
    X = table(rng)
    y = target(SwarmRuleClassifier, 4.0 * ((X.job == "perm") & (X.late == 1)), rng)
    model = SwarmRuleClassifier(random_state=0).partial_fit(X[:600], y[:600])
    assert least_lead(results(model.rules_)[1], *PAIRS[0]) < -0.2
    model.set_params(dominance_cst=PAIRS[:1], forbidden_interactions=[["job", "late"]])
    model.partial_fit(X[600:], y[600:])
    assert least_lead(results(model.rules_)[1], *PAIRS[0]) >= 0
    assert not any({"job", "late"} <= {c.column.name for c in r.conditions} for r in model.rules_)
    skswarm.save(model, tmp_path / "model.json")
    loaded = skswarm.load(tmp_path / "model.json")
    assert (loaded.dominance_cst, loaded.forbidden_interactions) == (PAIRS[:1], [["job", "late"]])


def test_the_projection_is_the_constrained_optimum():
    rng = np.random.default_rng(0)
    root, gaps, weights = rng.normal(size=(9, 5)), rng.normal(size=(4, 5)), rng.normal(size=5)
    best = minimize(
        lambda w: np.sum((root @ (w - weights)) ** 2) / 2,
        np.zeros(5),
        constraints={"type": "ineq", "fun": lambda w: gaps @ w},
        tol=1e-12,
    )
    moved, loss = projected(gaps, weights, root.T @ root)
    assert best.fun > 0.01
    assert [*moved, loss] == pytest.approx([*best.x, best.fun], abs=1e-5)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"dominance_cst": PAIRS[0]}, "must list pairs of conditions"),
        ({"dominance_cst": [("age > 30", "age > 50")]}, "one value of 'age' can meet both"),
        ({"dominance_cst": [("job != temp", "job != perm")]}, "can meet both"),
        ({"dominance_cst": [("grade >= a", "late = 1")]}, "every value of 'grade' or for none"),
        ({"dominance_cst": [("age > 3 AND late = 1", "phone = 0")]}, "must be one condition"),
        ({"dominance_cst": [("agee > 3", "phone = 0")]}, "agee"),
        ({"initial_rules": "IF job = perm THEN 1\nIF job = temp THEN 0"}, "against dominance_cst"),
        (
            {"initial_rules": "IF job = perm AND age > 30 THEN 1", "monotonic_cst": {"age": 1}},
            "pulls both ways on the columns of monotonic_cst and dominance_cst",
        ),
        ({"dominance_cst": PAIRS[3:4], "derived_columns": "debt / age"}, "through the derived"),
    ],
)
def test_what_has_no_meaning_or_cannot_hold_is_refused(given, message):
    X = table(np.random.default_rng(0), 200)
    model = SwarmRuleClassifier(dominance_cst=PAIRS[:1], keep_initial_rules=True, random_state=0)
    with pytest.raises(ValueError, match=message):
        model.set_params(**given).fit(X, X.late)


def test_more_classes_and_linear_rules_are_refused():
    X = table(np.random.default_rng(0), 200)
    with pytest.raises(ValueError, match="Dominance needs two classes, but there are 3"):
        SwarmScorecardClassifier(dominance_cst=PAIRS[:1]).fit(X, X.late + X.phone)
    with pytest.raises(ValueError, match="Linear rules take no"):
        SwarmRuleRegressor(consequent="linear", dominance_cst=PAIRS[:1]).fit(X, X.age)


@pytest.mark.parametrize("learner", LEARNERS)
def test_constraints_hold_on_partitions(learner):
    rng = np.random.default_rng(0)
    X = table(rng)
    y = target(learner, 3.0 * (X.job == "perm") * (X.age > 40) + 2 * (X.phone == 0) + X.late, rng)
    frame = pytest.importorskip("dask.dataframe").from_pandas(X.assign(y=y), npartitions=2)
    pairs = [PAIRS[0], PAIRS[6]]
    model = learner(dominance_cst=pairs, interaction_cst="no_interactions", max_iter=2)
    rules = model.set_params(random_state=0).fit(frame.drop(columns="y"), frame.y).rules_
    assert min(least_lead(values, *pair) for values in results(rules) for pair in pairs) > -1e-9
    assert max(len({c.column.name for c in rule.conditions}) for rule in rules) == 1
