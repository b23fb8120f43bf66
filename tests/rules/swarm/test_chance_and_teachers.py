"""A class list keeps what the data supports, states rates that hold, and can explain a model."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from skswarm.core.data.frames import as_table
from skswarm.rules import SwarmRuleClassifier
from skswarm.rules.swarm.lists.teachers import generated_rows


def learner(**parameters):
    return SwarmRuleClassifier(**{"random_state": 0, "n_resamples": 0, **parameters})


def step(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 100, (n_rows, 5)).round(1)
    return X, rng.random(n_rows) < np.where(X[:, 0] > 40, 0.48, 0.05)


def additive(n_rows, seed):
    """Four of twelve columns set the odds."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, 12))
    chance = expit(X[:, :4] @ [0.8, -0.6, 0.5, 0.5] - 1.5)
    return X, rng.random(n_rows) < chance, chance


@pytest.mark.parametrize("teacher", ["auto", None])
@pytest.mark.parametrize("n_rows", [400, 3000])
def test_one_step_beside_nearly_even_classes_is_one_condition(teacher, n_rows):
    fits = [learner(teacher=teacher).fit(*step(n_rows, seed)) for seed in range(6)]
    assert sum(model.rules_.n_conditions == 1 for model in fits) >= 5


def test_a_stream_finds_one_step_and_nothing_else():
    X, y = step(3000, 0)
    model = learner()
    for rows in np.split(np.arange(3000), 6):
        model.partial_fit(X[rows], y[rows])
    assert [column.name for column in model.rules_.columns] == ["x0"]
    assert model.rules_.n_conditions == 1


def test_a_stream_that_starts_without_a_teacher_gets_one_later(monkeypatch):
    monkeypatch.delattr("skswarm.rules.swarm.scorecards.search.resampled")  # nothing would read it
    X, y, _ = additive(2000, 0)
    model, taught = learner(n_resamples=10), []
    for rows in np.split(np.arange(2000), 100):
        model.set_params(teacher=None if len(taught) < 5 else "auto")
        taught.append(model.partial_fit(X[rows], y[rows]).teacher_ is not None)
    assert not any(taught[:5])
    assert taught[-1]


def test_a_table_on_workers_is_taught_as_in_memory():
    dd = pytest.importorskip("dask.dataframe")
    X, y, _ = additive(1500, 0)
    frame = pd.DataFrame(X.round(1)).add_prefix("x").assign(y=y)
    spread = dd.from_pandas(frame, npartitions=3)
    here = learner().fit(frame.drop(columns="y"), frame["y"])
    there = learner().fit(spread.drop(columns="y"), spread["y"])
    assert there.teacher_ is not None
    assert str(there.rules_) == str(here.rules_)


def test_a_scorecard_teaches_a_noisy_table_and_the_list_ranks_better_for_it():
    X_new, y_new, _ = additive(20_000, 99)
    areas, idle = {"auto": [], None: []}, 0
    for seed in range(4):
        for teacher, found in areas.items():
            model = learner(teacher=teacher).fit(*additive(1000, seed)[:2])
            assert (model.teacher_ is None) == (teacher is None) == (model.fidelity_ is None)
            found.append(roc_auc_score(y_new, model.predict_proba(X_new)[:, 1]))
            idle += bool(teacher) and any(int(c.name[1:]) > 3 for c in model.rules_.columns)
    assert np.mean(areas["auto"]) > np.mean(areas[None]) + 0.02
    assert idle <= 1


def test_a_crisp_table_gets_no_teacher():
    X = np.random.default_rng(0).random((500, 4))
    model = learner().fit(X, (X[:, 0] > 0.5) ^ (X[:, 1] > 0.3))
    assert model.teacher_ is None
    assert {column.name for column in model.rules_.columns} == {"x0", "x1"}


@pytest.mark.parametrize("teacher", ["auto", None])
def test_stated_rates_are_nearer_the_true_ones_than_training_rates_are(teacher):
    X_new, _, chance = additive(50_000, 99)
    stated = seen = 0.0
    for seed in range(6):
        model = learner(teacher=teacher).fit(*additive(600, seed)[:2])
        deciding = model.apply(X_new)
        for number, rule in enumerate(model.rules_):
            true, then = chance[deciding == number].mean(), rule.consequent
            stated += (then.probabilities[1] - true) ** 2
            seen += (then.counts[1] / then.coverage - true) ** 2
    assert stated < 0.9 * seen


def test_a_taught_list_obeys_its_constraints():
    X, y, _ = additive(1500, 1)
    model = learner(forbidden_columns=["x2"], monotonic_cst={"x0": 1}).fit(X, y)
    assert "x2" not in {c.name for c in (*model.rules_.columns, *model.teacher_.columns)}
    higher = X + np.eye(12)[0]
    assert np.all(model.predict_proba(higher)[:, 1] >= model.predict_proba(X)[:, 1])


@pytest.mark.parametrize("monotonic_cst", [None, {"x0": 1}])
def test_an_experts_idle_column_is_kept_and_is_taught_unless_monotone(monotonic_cst):
    X, y, _ = additive(1500, 1)
    model = learner(
        monotonic_cst=monotonic_cst, initial_rules="IF x9 > 2 THEN False", keep_initial_rules=True
    ).fit(X, y)
    assert (model.teacher_ is None) == bool(monotonic_cst)
    kept = model.rules_[0].consequent
    assert kept.probabilities[1] == pytest.approx(y[X[:, 9] > 2].mean(), abs=0.02)


def test_the_rules_explain_a_tree_and_not_the_labels():
    X, y, _ = additive(1000, 0)
    tree = DecisionTreeClassifier(max_depth=2).fit(X, (X[:, 7] > 0.5) & (X[:, 8] < 0))
    model = learner(teacher=tree).fit(X, y)
    assert model.teacher_ is tree
    assert {column.name for column in model.rules_.columns} == {"x7", "x8"}
    agreement = np.mean(model.predict(X) == tree.predict(X))
    assert agreement > 0.98
    assert model.fidelity_ == pytest.approx(agreement, abs=0.02)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_pipeline_on_text_and_blanks_teaches(library):
    rng = np.random.default_rng(0)
    job, age = rng.choice(["cook", "clerk", "pilot"], 600), rng.integers(18, 70, 600).astype(float)
    y = np.where((job == "pilot") & (age > 40), "high", "low")
    age[::25] = np.nan
    X = library.DataFrame({"job": job, "age": age})
    encoder = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    teacher = make_pipeline(encoder, HistGradientBoostingClassifier(max_iter=30)).fit(X, y)
    model = learner(teacher=teacher).fit(X, y)
    assert model.fidelity_ > 0.97
    assert np.mean(model.predict(X) == teacher.predict(X)) > 0.97


def test_a_teacher_without_probabilities_teaches_and_survives_cloning():
    X, y, _ = additive(800, 0)
    teacher = LinearSVC(class_weight="balanced").fit(X, y)
    model = clone(learner(teacher=teacher)).fit(X, y)
    assert model.teacher_ is teacher
    X_new = additive(5000, 1)[0]
    assert np.mean(model.predict(X_new) == teacher.predict(X_new)) > 0.8
    assert model.fidelity_ > 0.8


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda X, y: "forest", "'auto', None or a fitted model"),
        (lambda X, y: LogisticRegression(), "must be fitted"),
        (lambda X, y: LinearRegression().fit(X, y), "must predict classes"),
        (lambda X, y: LogisticRegression().fit(X, np.where(y, "a", "b")), "not a class of y"),
        (lambda X, y: LogisticRegression().fit(X.add_prefix("other "), y), "needs the column"),
    ],
)
def test_an_unusable_teacher_is_refused(make, message):
    X, y, _ = additive(100, 0)
    X = pd.DataFrame(X).add_prefix("x")
    with pytest.raises(ValueError, match=message):
        learner(teacher=make(X, y)).fit(X, y)


def test_generated_rows_hold_real_cells_by_weight_in_any_order():
    cells = np.array([[1.0, 10], [2, 20], [3, 30]])
    weighted = generated_rows(as_table(cells), np.array([1.0, 1, 2]), np.random.default_rng(0))
    repeated = generated_rows(as_table(cells[[2, 1, 2, 0]]), np.ones(4), np.random.default_rng(0))
    np.testing.assert_array_equal(weighted.arrays, repeated.arrays)
    first, second = weighted.arrays
    assert set(first) == {1, 2, 3}
    assert np.mean(first == 3) == pytest.approx(0.5, abs=0.02)
    # Both cells stay with chance 0.8², and otherwise agree as two rows do: 1/16 + 1/16 + 1/4.
    assert np.mean(10 * first == second) == pytest.approx(0.64 + 0.36 * 0.375, abs=0.02)
