from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from skswarm.rules import (
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)
from skswarm.rules.model.path import at_size, path_sizes
from skswarm.rules.swarm.lists import search
from skswarm.rules.swarm.lists.alternatives import Unfinished

LISTS = SwarmRuleClassifier, SwarmRuleRegressor
CARDS = SwarmScorecardClassifier, SwarmScorecardRegressor


def table(learner, n_rows=1200, seed=0):
    """Steps of 4, 2 and 1 on a, b and c, where twin says what a does."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 4)).round(2), columns=["a", "b", "c", "idle"])
    X["twin"] = 100 * X.a
    level = 4 * (X.a > 0.5) + 2 * (X.b > 0.5) + (X.c > 0.5)
    if "Regressor" in learner.__name__:
        return X, level + rng.normal(0, 0.5, n_rows)
    return X, (level - 3.5 + rng.logistic(size=n_rows) > 0).astype(int)


def names(rules):
    return {column.name for column in rules.columns}


@pytest.mark.parametrize("learner", LISTS)
def test_a_twin_stands_in_for_its_column(learner):
    model, test = learner(random_state=0).fit(*table(learner)), table(learner, 5000, seed=1)
    assert 1 <= len(model.alternatives_) <= 3
    assert len({frozenset(names(each)) for each in model.alternatives_}) == len(model.alternatives_)
    twins = [names(each) & {"a", "twin"} for each in (model.rules_, *model.alternatives_)]
    assert any(len(found) == 1 and found != twins[0] for found in twins)
    for other in model.alternatives_:
        assert names(model.rules_) - names(other)
        assert "idle" not in names(other)
        assert other.score(*test) > model.score(*test) - 0.02


@pytest.mark.parametrize("learner", LISTS)
def test_a_column_that_is_needed_has_no_alternative(learner):
    X, y = table(learner)
    model = learner(random_state=0).fit(X[["a", "b"]], y)
    assert names(model.rules_) == {"a", "b"}
    assert model.alternatives_ == ()


@pytest.mark.parametrize("learner", LISTS + CARDS)
def test_the_path_starts_with_the_largest_step(learner):
    X, y = table(learner)
    model = learner(random_state=0, **{"fit_path": True} if learner in CARDS else {}).fit(X, y)
    path = model.rules_path_
    sizes = [rules.size for rules in path]
    assert sizes[:3] == [0, 1, 2]
    assert sizes == sorted(set(sizes))
    assert model.rules_ in path
    outputs = path[1].predict(X) > np.mean(y)
    assert np.mean(outputs == (X.a > 0.5)) > 0.98


def test_the_lists_count_their_own_rows():
    X, y = table(SwarmRuleClassifier)
    model = SwarmRuleClassifier(random_state=0).fit(X, y)
    for rules in (*model.alternatives_, *model.rules_path_):
        expected = pd.crosstab(rules.apply(X), y).to_numpy()
        assert [list(rule.consequent.counts) for rule in rules] == expected.tolist()
        assert rules.pos_label == model.rules_.pos_label

    X, y = table(SwarmRuleRegressor)
    model = SwarmRuleRegressor(consequent="linear", random_state=0).fit(X, y)
    for rules in (*model.alternatives_, *model.rules_path_):
        squares = ((y - rules.predict(X)) ** 2).groupby(rules.apply(X))
        assert rules.to_frame().coverage.tolist() == squares.size().tolist()
        assert np.allclose(rules.to_frame().rmse, squares.mean() ** 0.5)


@pytest.mark.parametrize("learner", LISTS)
def test_every_list_obeys_the_constraints(learner):
    X, y = table(learner)
    model = learner(
        max_conditions=7,
        max_rule_length=2,
        min_samples_rule=60,
        forbidden_columns=["idle"],
        monotonic_cst={"b": 1, "c": 1},
        initial_rules="IF a > 0.9 THEN " + ("1" if learner is SwarmRuleClassifier else "5.5"),
        keep_initial_rules=True,
        random_state=0,
    ).fit(X, y)
    steps = np.linspace(0, 1, 11)
    grid = pd.DataFrame(product(steps, steps, steps), columns=["a", "b", "c"])
    grid = grid.assign(idle=0.0, twin=100 * grid.a)
    assert model.rules_path_[0].n_conditions == 1 < len(model.rules_path_)
    for rules in (*model.alternatives_, *model.rules_path_):
        assert rules[0].conditions == model.rules_[0].conditions
        assert rules.n_conditions <= 7
        assert max(len(rule.conditions) for rule in rules) <= 2
        assert np.bincount(rules.apply(X))[1:-1].min(initial=60) >= 60
        assert "idle" not in names(rules)
        said = rules.predict_proba(grid)[:, 1] if hasattr(rules, "classes") else rules.predict(grid)
        assert all(np.diff(said.reshape(11, 11, 11), axis=axis).min() >= 0 for axis in (1, 2))


@pytest.mark.parametrize("learner", LISTS)
def test_they_change_nothing_and_ignore_the_threads(learner, monkeypatch):
    data, model = table(learner, 500), learner(max_iter=8, random_state=0)
    one, three = (clone(model).set_params(n_jobs=n).fit(*data) for n in (1, 3))
    assert (one.alternatives_, one.rules_path_) == (three.alternatives_, three.rules_path_)
    monkeypatch.setattr(search, "search_others", lambda *_: Unfinished())
    assert model.fit(*data).rules_path_ == (one.rules_,)


@pytest.mark.parametrize("learner", CARDS)
def test_a_card_has_a_path_only_if_asked(learner):
    data, model = table(learner, 500), learner(fit_path=True, random_state=0)
    card, n_evals = model.fit(*data).rules_, model.n_evals_
    model.set_params(fit_path=False).fit(*data)
    assert (model.rules_, model.n_evals_) == (card, n_evals)
    assert not hasattr(model, "rules_path_")


def test_a_stream_keeps_no_stale_lists():
    X, y = table(SwarmRuleClassifier, 300)
    model = SwarmRuleClassifier(max_iter=3, random_state=0).fit(X, y).partial_fit(X, y)
    assert not hasattr(model, "alternatives_")
    assert not hasattr(model, "rules_path_")


def test_sizes_of_a_path():
    assert path_sizes(0, 20) == [0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 18]
    assert (path_sizes(11, 27), path_sizes(3, 3)) == ([11, 12, 18], [])
    path = [np.zeros(size) for size in (2, 5)]
    assert [at_size(path, size).size for size in (0, 4, 5, 9)] == [2, 2, 5, 5]
