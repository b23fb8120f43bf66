from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeClassifier

from skswarm.models import ProximalSVC, SwarmFeatureSelector
from skswarm.models.proximal import signed_targets
from skswarm.models.subsets import ERROR_FLOOR, ProximalLoss


def noise(n_rows, n_columns):
    return np.random.default_rng(0).normal(size=(n_rows, n_columns))


def chosen(X, y, estimator=None, **settings):
    selector = SwarmFeatureSelector(estimator, **{"max_iter": 60, "random_state": 0} | settings)
    return set(selector.fit(X, y).get_support(indices=True).tolist())


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_fast_loss_is_that_of_refitted_proximal_svms(n_classes):
    X, y = noise(61, 5) + 1, np.arange(61) % n_classes
    folds, targets = list(KFold(4).split(X)), signed_targets(y, n_classes)
    planes = cross_val_predict(
        ProximalSVC(scale=None), X[:, [0, 3]], y, cv=folds, method="decision_function"
    )
    error = np.mean((planes.reshape(61, -1) - targets) ** 2) + ERROR_FLOOR * targets.var(0).mean()
    assert ProximalLoss(X, targets, folds)(np.array([0, 3])) == pytest.approx(np.log(error))


def test_ten_useful_columns_among_two_hundred():
    X = noise(1000, 200)
    found = chosen(X, X[:, :10].sum(axis=1) > 0, max_iter=None)
    assert found >= set(range(10))
    assert len(found) <= 20


@pytest.mark.parametrize("size", [None, 2])
def test_a_column_that_only_helps_beside_another(size):
    X = noise(400, 30)
    y = X[:, 4] > 0
    X[:, 4] += 2 * X[:, 17]
    assert chosen(X, y, n_features_to_select=size, complexity=1 / 3) == {4, 17}


def test_an_interaction_and_a_curve_that_no_correlation_shows():
    X = noise(800, 60)
    y = 2 * X[:, 5] * X[:, 40] + X[:, 21] ** 2 > 0.7
    assert chosen(X, y, complexity=1 / 3, max_candidates=20) == {5, 21, 40}


@pytest.mark.parametrize("optimizer", ["binary", "default"])
def test_any_estimator_s_best_subset_against_brute_force(optimizer):
    X = noise(40, 6)
    X, y = X[:, :5], X @ [1, 0.1, 2, 0, 0.2, 1]
    scores = {
        pair: cross_val_score(LinearRegression(), X[:, pair], y, cv=KFold(2)).mean()
        for pair in combinations(range(5), 2)
    }
    selector = SwarmFeatureSelector(
        LinearRegression(), n_features_to_select=2, cv=KFold(2), optimizer=optimizer, random_state=0
    ).fit(X, y)
    assert tuple(selector.get_support(indices=True)) == max(scores, key=scores.get)
    assert selector.history_[-1] == pytest.approx(-max(scores.values()))


def test_an_unseeded_estimator_takes_the_selector_s_seed():
    X, tree = noise(40, 3), ExtraTreeClassifier()
    first, second = (
        SwarmFeatureSelector(tree, cv=2, max_iter=2, random_state=0, n_jobs=n).fit(X, X[:, 0] > 1)
        for n in (1, 2)
    )
    np.testing.assert_array_equal(first.history_, second.history_)
    assert tree.random_state is None


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_whole_columns_are_selected_and_keep_their_types(frame):
    numbers = noise(300, 2)
    towns = np.array(["Ayr", "Bath", "Cork", "Derby"])[np.arange(300) % 4]
    y = numbers[:, 0] + 2 * np.isin(towns, ["Ayr", "Cork"]) > 1
    numbers[::25] = np.nan
    X = frame({"idle": numbers[:, 1], "town": towns, "same": [1] * 300, "age": numbers[:, 0]})
    selector = SwarmFeatureSelector(complexity=0.1, max_iter=20, random_state=0)
    assert make_pipeline(selector, ProximalSVC()).fit(X, y).score(X, y) > 0.9
    assert selector.get_feature_names_out().tolist() == ["town", "age"]
    assert selector.transform(X).equals(X[["town", "age"]])


def test_constant_columns_only_make_up_a_number():
    X = np.column_stack([np.ones(20), np.arange(20), np.ones(20)])
    assert chosen(X, X[:, 1] > 9, max_iter=3) == {1}
    assert chosen(X, X[:, 1] > 9, max_iter=3, n_features_to_select=3) == {0, 1, 2}


def test_groups_reach_the_splitter():
    X, y, groups = noise(30, 2), np.arange(30) % 2, np.arange(30) % 5
    by_groups, by_list = (
        SwarmFeatureSelector(cv=cv, max_iter=3, random_state=0).fit(X, y, groups).history_
        for cv in (GroupKFold(5), list(GroupKFold(5).split(X, y, groups)))
    )
    np.testing.assert_array_equal(by_groups, by_list)
    with pytest.raises(ValueError, match="groups needs a splitter"):
        SwarmFeatureSelector().fit(X, y, groups)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_features_to_select": 4}, "4 columns to select, and the limit is 3"),
        ({"scoring": "f1"}, "scoring needs an estimator"),
        ({"cv": 1}, "cv must be"),
        ({"cv": []}, "cv gave no folds"),
        ({"estimator": ProximalSVC}, "estimator must be"),
        ({"estimator": ProximalSVC(), "scoring": lambda *_: np.nan}, "No subset got a finite"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        SwarmFeatureSelector(**settings, max_iter=1).fit(noise(20, 3), np.arange(20) % 2)
