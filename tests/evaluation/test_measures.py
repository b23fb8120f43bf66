import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ks_2samp
from sklearn.metrics import confusion_matrix, roc_auc_score

from skswarm.core import as_table
from skswarm.evaluation.measures import ClassScores, wilson
from skswarm.evaluation.sample import Sample
from skswarm.rules import RuleList

rng = np.random.default_rng(0)
X = as_table(pd.DataFrame({"x": rng.random(400)}))
Y = np.minimum((X.arrays[0] * 2 + rng.random(400)).astype(int), 2)
WEIGHTS = rng.integers(1, 6, 400).astype(float)
RULES = RuleList.parse("if x < 0.2 then 0\nif x < 0.5 then 1\nif x < 0.8 then 1\nelse 2", X, Y)
SCORES = RULES.predict_proba(X)


def tally(weights=None, rows=slice(None), counts=False):
    return ClassScores.of(RULES, Sample(X, Y, np.arange(3), weights, counts).take(rows))


@pytest.mark.parametrize(("hits", "n"), [(0, 5), (1, 1), (7, 20), (999, 1000)])
def test_wilson_matches_scipy(hits, n):
    expected = binomtest(hits, n).proportion_ci(method="wilson")
    assert wilson(hits / n, n)[1:] == pytest.approx(tuple(expected))


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_pooled_measures_match_scikit_learn(weights):
    pooled = tally(weights, slice(150)) + tally(weights, slice(150, None))
    expected = confusion_matrix(Y, RULES.predict(X), sample_weight=weights)
    np.testing.assert_allclose(pooled.confusion, expected)
    for label in range(3):
        auc = roc_auc_score(np.equal(Y, label), SCORES[:, label], sample_weight=weights)
        assert pooled.roc(label).auc == pytest.approx(auc)


class Sloped:
    """Another probability on each row."""

    classes_ = np.arange(2)

    def predict_proba(self, table):
        return np.c_[1 - table.arrays[0], table.arrays[0]]

    def predict(self, table):
        return (table.arrays[0] > 0.5) * 1


def test_scores_stay_bounded_and_add_up_when_no_two_rows_tie():
    rng = np.random.default_rng(1)
    rates, weights = rng.beta(1, 4, 90_000), rng.random(90_000)
    y = (rng.random(90_000) < rates) * 1
    sample = Sample(as_table(rates[:, None]), y, np.arange(2), weights)
    parts = [ClassScores.of(Sloped(), sample.take(slice(i, None, 9))) for i in range(9)]
    for scores in sum(parts[1:], parts[0]), ClassScores.of(Sloped(), sample):
        assert (scores.n_rows, scores.by_rule) == (90_000, None)
        assert len(scores.roc(1).thresholds) < 2**14
        auc = roc_auc_score(y, rates, sample_weight=weights)
        assert scores.roc(1).auc == pytest.approx(auc, abs=1e-5)
        expected = confusion_matrix(y, rates > 0.5, sample_weight=weights)
        np.testing.assert_allclose(scores.confusion, expected)


def test_ks_matches_scipy():
    expected = ks_2samp(SCORES[Y == 2, 2], SCORES[Y != 2, 2]).statistic
    assert tally().roc(2).ks == pytest.approx(expected)


def test_there_is_no_roc_without_both_sides():
    only_ones = tally(rows=Y == 1)
    assert (only_ones.roc(0), only_ones.roc(1)) == (None, None)


def test_counts_narrow_an_interval_as_repeated_rows_do_and_relative_weights_do_not():
    repeated = tally(rows=np.repeat(np.arange(400), WEIGHTS.astype(int)))
    assert tally(WEIGHTS, counts=True).accuracy == pytest.approx(repeated.accuracy)
    assert tally(np.full(400, 1000.0)).accuracy == pytest.approx(tally().accuracy)


def test_calibration_gives_the_observed_rate_of_each_score():
    expected = pd.Series(Y == 1).groupby(SCORES[:, 1]).mean()
    found = [(score, rate.value) for score, rate in tally().calibration(1)]
    np.testing.assert_allclose(found, list(expected.items()))
