"""A list for a number keeps only what the data supports."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kruskal

from skswarm.rules import SwarmRuleRegressor
from skswarm.rules.swarm.lists.numbers import relevance

both = pytest.mark.parametrize("consequent", ["constant", "linear"])


def table(seed, n_rows=600):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(n_rows, 8)), columns=list("abcdefgh"))


def fit(X, y, **parameters):
    return SwarmRuleRegressor(random_state=0, n_jobs=1, max_iter=8, **parameters).fit(X, y)


def used(model):
    return {column.name for column in model.rules_.columns}


@both
@pytest.mark.parametrize("noise", ["long tails", "a noisy segment", "a noisy side"])
def test_one_true_step_gives_one_condition(noise, consequent):
    n_exact = 0
    for seed in range(10):
        rng, X = table(seed)
        spread = {"a noisy segment": 1 + 5 * (X.b > 1), "a noisy side": 1 + 3 * (X.a > 0.3)}
        errors = spread[noise] * rng.normal(size=600) if noise in spread else rng.standard_t(3, 600)
        model = fit(X, 3 * (X.a > 0.3) + errors, consequent=consequent)
        n_exact += (model.rules_.n_conditions, used(model)) == (1, {"a"})
    assert n_exact >= 9


@both
def test_a_long_list_takes_no_idle_column(consequent):
    for seed in range(3):
        rng, X = table(seed)
        y = 2 * X.a + X.b**2 + X.c + rng.normal(size=600) * (1 + (X.a > 0))
        assert used(fit(X, y, consequent=consequent)) == set("abc")


@both
def test_columns_that_matter_only_together_are_found(consequent):
    rng, X = table(0)
    signal = 2.0 * ((X.a > 0) ^ (X.b > 0))
    model = fit(X, signal + rng.normal(size=600), consequent=consequent)
    assert used(model) == set("ab")
    assert model.score(X, signal) > 0.85


def test_constants_hold_on_new_rows():
    """The slope of the truth on the predictions is one if they do, and less if they boast."""
    products = squares = 0.0
    for seed in range(8):
        (rng, X), new = table(seed, 300), table(100 + seed, 3000)[1]
        y = X.iloc[:, :5].sum(axis=1) + 1.5 * rng.normal(size=300)
        stated = fit(X, y).predict(new) - y.mean()
        products, squares = (
            products + stated @ new.iloc[:, :5].sum(axis=1),
            squares + stated @ stated,
        )
    assert products / squares == pytest.approx(1, abs=0.17)


def test_a_small_segment_far_beyond_luck_keeps_its_value():
    rng, X = table(0)
    X["chief"] = np.arange(600) < 10
    model = fit(X, 20 * X.chief + rng.normal(size=600))
    assert model.predict(X[:1]) == pytest.approx(20, abs=0.8)


def test_categories_are_tested_as_by_kruskal_and_wallis(monkeypatch):
    rng = np.random.default_rng(0)
    groups = rng.integers(4, size=2000)
    values = (rng.normal(size=2000) + 0.05 * groups).round(1)
    p_value = kruskal(*(values[groups == each] for each in range(4))).pvalue
    for factor, passes in (1.05, True), (0.95, False):
        monkeypatch.setattr(relevance, "_SIGNIFICANCE", factor * p_value)
        assert relevance.related([(groups, False)], values, 1.0, np.zeros(1, bool)) == [passes]


@both
@pytest.mark.parametrize("noise", ["three far rows", "cauchy"])
def test_extreme_targets_do_not_hide_a_step(noise, consequent):
    for seed in range(3):
        rng, X = table(seed)
        signal, far = 10.0 * (X.a > 0), rng.normal(size=600) + 1e6 * (np.arange(600) < 3)
        y = signal + (rng.standard_cauchy(600) if noise == "cauchy" else far)
        assert fit(X, y, consequent=consequent).score(X, signal) > 0.8


@both
def test_extreme_targets_that_a_rule_explains_keep_their_size(consequent):
    rng, X = table(0, 2000)
    X["chief"] = np.arange(2000) < 10
    model = fit(X, (X.a > 0) + 500 * X.chief + rng.normal(size=2000), consequent=consequent)
    assert model.predict(X[:10]).mean() == pytest.approx(500, rel=0.02)
    assert used(model) == {"a", "chief"}


def test_a_law_with_a_long_tail_stays_exact():
    X = np.exp(2 * table(0)[1])
    [rule] = fit(X, 3 * X.a, consequent="linear").rules_
    assert [(term.column.name, term.coefficient) for term in rule.consequent.terms] == [("a", 3)]
