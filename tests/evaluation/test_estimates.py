import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skswarm.core import as_table
from skswarm.evaluation.estimates import estimate, size_curve
from skswarm.evaluation.folds import shuffled_folds, stratified_folds
from skswarm.evaluation.sample import Sample
from skswarm.rules import SwarmRuleClassifier


def sample_of(n_rows):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 3))
    y = (X.sum(axis=1) + rng.normal(0, 0.1, n_rows) > 1.5).astype(int)
    return Sample(as_table(X), y, np.array(["low", "top"], object))


def test_folds_share_out_each_class_evenly():
    y = np.repeat([0, 1, 2, 3], [53, 20, 3, 1])
    folds = stratified_folds(y, 5, seed=0)
    for rows in (y == 0, y == 1, y == 2, y >= 0):
        assert np.ptp(np.bincount(folds[rows], minlength=5)) <= 1


@pytest.mark.parametrize(
    ("n_rows", "source", "n_fits"), [(100, "cross-validation", 5), (5000, "holdout", 1)]
)
def test_only_unseen_rows_are_scored(n_rows, source, n_fits, monkeypatch):
    sample, fits = sample_of(n_rows), []
    model = SwarmRuleClassifier(max_iter=2, random_state=0).fit(sample.X, sample.labels)
    fit = SwarmRuleClassifier.fit

    def spy(learner, X, *rest):
        fits.append((fit(learner, X, *rest), ~np.isin(sample.X.arrays[0], X.arrays[0])))

    monkeypatch.setattr(SwarmRuleClassifier, "fit", spy)
    found = estimate(model, sample)
    right = np.concatenate(
        [model.predict(sample.X.take(unseen)) == sample.labels[unseen] for model, unseen in fits]
    )
    assert (found.source, len(fits)) == (source, n_fits)
    assert found.scores.n_rows == len(right) == n_fits * n_rows / 5
    assert found.scores.accuracy.value == pytest.approx(right.mean())


def test_a_baseline_is_judged_on_the_same_folds():
    sample = sample_of(200)
    model = SwarmRuleClassifier(max_iter=1, random_state=0).fit(sample.X, sample.labels)
    as_numbers = FunctionTransformer(lambda table: np.column_stack(table.arrays))
    found = estimate(model, sample, baseline=make_pipeline(as_numbers, LogisticRegression()))
    folds = [tuple(map(np.flatnonzero, fold)) for fold in shuffled_folds(sample, 5, 0)]
    X = np.column_stack(sample.X.arrays)
    rates = cross_val_predict(LogisticRegression(), X, sample.y, cv=folds, method="predict_proba")
    assert found.baseline.roc(1).auc == pytest.approx(roc_auc_score(sample.y, rates[:, 1]))
    assert found.baseline.accuracy.value == pytest.approx(np.mean(rates.argmax(1) == sample.y))


def test_each_size_is_scored_by_the_folds_own_lists_with_no_further_search(monkeypatch):
    sample, fits = sample_of(300), []
    model = SwarmRuleClassifier(max_iter=5, random_state=0).fit(sample.X, sample.labels)
    fit = SwarmRuleClassifier.fit

    def spy(learner, X, *rest):
        fits.append((fit(learner, X, *rest), ~np.isin(sample.X.arrays[0], X.arrays[0])))

    monkeypatch.setattr(SwarmRuleClassifier, "fit", spy)
    own, *points = size_curve(model, estimate(model, sample, with_sizes=True))
    assert (len(fits), own.rules, len(points)) == (5, model.rules_, len(model.rules_path_) - 1)
    assert len(points) >= 3
    for point in points:
        n_right = 0
        for fitted, unseen in fits:
            rules = [each for each in fitted.rules_path_ if each.size <= point.rules.size][-1]
            n_right += np.sum(rules.predict(sample.X.take(unseen)) == sample.labels[unseen])
        assert point.scores.accuracy.value == pytest.approx(n_right / 300)
