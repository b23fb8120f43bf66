import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import BayesianRidge
from sklearn.metrics import roc_auc_score

from skswarm.core.data.frames import as_table
from skswarm.evaluation import baselines
from skswarm.evaluation.baselines import LinearBaseline, TreeBaseline
from skswarm.evaluation.estimates import estimate
from skswarm.evaluation.guidance import clear_lead
from skswarm.evaluation.measures import ClassScores
from skswarm.evaluation.sample import Sample
from skswarm.rules import SwarmRuleClassifier


def loans(n_rows, seed=0, start=-1):
    """A table, labels, and the true chances, which have a slope, a category and empty cells."""
    rng = np.random.default_rng(seed)
    debt, job = rng.normal(size=n_rows), rng.choice(["clerk", "cook", "temp"], n_rows)
    hidden = rng.random(n_rows) < 0.2
    chances = expit(start + np.where(hidden, 1.5, debt) + 2 * (job == "temp"))
    frame = pd.DataFrame({"debt": np.where(hidden, np.nan, 1e6 * debt), "job": job})
    return as_table(frame), (rng.random(n_rows) < chances).astype(int), chances


def test_logistic_regression_finds_the_true_chances():
    X, y, chances = loans(8000)
    assert abs(LinearBaseline().fit(X, y).predict_proba(X)[:, 1] - chances).mean() < 0.015


def test_categories_are_matched_by_name():
    X, y, _ = loans(500)
    model = LinearBaseline().fit(X, y)
    both = as_table(pd.DataFrame({"debt": [0.0, 0.0], "job": ["clerk", "temp"]}))
    alone = as_table(pd.DataFrame({"debt": [0.0], "job": ["temp"]}))
    assert model.predict_proba(alone)[0] == pytest.approx(model.predict_proba(both)[1])


@pytest.mark.parametrize("n_columns", [5, 60])
def test_ridge_regression_is_that_of_the_most_evidence(n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, n_columns))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = X @ rng.normal(size=n_columns) + 5 * rng.normal(size=200)
    ours = LinearBaseline(of_classes=False).fit(as_table(X), y)
    assert ours.coef_ == pytest.approx(BayesianRidge().fit(X, y).coef_, abs=0.08)


def test_wide_noise_is_shrunk_to_the_base_rate():
    rng = np.random.default_rng(0)
    X, y = as_table(rng.normal(size=(200, 400))), np.arange(200) % 2
    model = LinearBaseline().fit(X.take(slice(100)), y[:100])
    assert abs(model.predict_proba(X.take(slice(100, None))) - 0.5).mean() < 0.15


@pytest.mark.parametrize("of_classes", [True, False])
def test_counts_are_rows_and_weights_are_relative(of_classes):
    X, y, _ = loans(60)
    counts = np.arange(60) % 4
    rows = np.repeat(np.arange(60), counts)
    counted = LinearBaseline(of_classes, True).fit(X, y, counts.astype(float))
    expanded = LinearBaseline(of_classes).fit(X.take(rows), y[rows])
    assert counted.coef_ == pytest.approx(expanded.coef_, abs=1e-4)
    light, heavy = (LinearBaseline(of_classes).fit(X, y, counts * by) for by in (1e-3, 1e3))
    assert light.coef_ == pytest.approx(heavy.coef_, abs=1e-4)


def test_costs_move_the_decisions():
    X, y, _ = loans(300)
    model = LinearBaseline(costs={1: 4}).fit(X, y)
    assert (model.predict(X) == (model.predict_proba(X)[:, 1] > 0.2)).all()


def test_a_sample_keeps_a_rare_class_whole_and_its_rate(monkeypatch):
    X, y, _ = loans(20_000, start=-6)
    monkeypatch.setattr(baselines, "_MOST_OUTPUTS", 4000)
    rows, _ = baselines._sampled(y, np.ones(len(y)), 2000)
    assert (len(rows), y[rows].sum()) == (2000, y.sum())
    rates = LinearBaseline().fit(X, y).predict_proba(X)[:, 1]
    assert rates.mean() == pytest.approx(y.mean(), rel=0.15)


def test_a_baseline_that_fails_costs_no_estimate():
    X = as_table(np.arange(60.0)[:, None] * 1e200)
    sample = Sample(X, np.arange(60) % 2, np.array(["a", "b"]))
    model = SwarmRuleClassifier(max_iter=1, random_state=0).fit(X, sample.labels)
    found = estimate(model, sample, baseline=LinearBaseline())
    assert (found.scores.n_rows, found.baseline) == (60, None)


def test_the_interval_of_auc_is_that_of_new_samples():
    X, y, _ = loans(200 * 300)
    model = LinearBaseline().fit(X, y)
    rates = model.predict_proba(X)[:, 1]
    aucs = list(map(roc_auc_score, y.reshape(200, -1), rates.reshape(200, -1)))
    found = ClassScores.of(model, Sample(X, y, np.arange(2)).take(slice(300))).auc(1)
    assert (found.high - found.low) / 2 == pytest.approx(1.96 * np.std(aucs), rel=0.2)


def test_a_lead_must_be_clear():
    X, y, _ = loans(2000)
    sample = Sample(X, y, np.arange(2))
    good, poor = LinearBaseline().fit(X, y), TreeBaseline().fit(X.select(["job"]), y)

    def lead(theirs, ours, n_rows):
        rows = sample.take(slice(n_rows))
        return clear_lead(ClassScores.of(theirs, rows), ClassScores.of(ours, rows), True)

    assert lead(good, poor, 2000).theirs == pytest.approx(
        roc_auc_score(y, good.predict_proba(X)[:, 1])
    )
    assert (lead(poor, good, 2000), lead(good, good, 2000), lead(good, poor, 20)) == (None,) * 3
