import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ks_2samp
from sklearn.metrics import confusion_matrix, roc_auc_score

from skswarm.core import as_table
from skswarm.evaluation.measures import GroupedCounts, wilson
from skswarm.evaluation.sample import Sample
from skswarm.rules import RuleList

rng = np.random.default_rng(0)
X = as_table(pd.DataFrame({"x": rng.random(400)}))
Y = np.minimum((X.arrays[0] * 2 + rng.random(400)).astype(int), 2)
WEIGHTS = rng.integers(1, 6, 400).astype(float)
RULES = RuleList.parse("if x < 0.2 then 0\nif x < 0.5 then 1\nif x < 0.8 then 1\nelse 2", X, Y)
SCORES = RULES.predict_proba(X)


def tally(weights=None, rows=slice(None), counts=False):
    return GroupedCounts.of(RULES, Sample(X, Y, np.arange(3), weights, counts).take(rows))


@pytest.mark.parametrize(("hits", "n"), [(0, 5), (1, 1), (7, 20), (999, 1000)])
def test_wilson_matches_scipy(hits, n):
    expected = binomtest(hits, n).proportion_ci(method="wilson")
    assert wilson(hits / n, n)[1:] == pytest.approx(tuple(expected))


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_pooled_measures_match_scikit_learn(weights):
    pooled = GroupedCounts.pooled([tally(weights, slice(150)), tally(weights, slice(150, None))])
    expected = confusion_matrix(Y, RULES.predict(X), sample_weight=weights)
    np.testing.assert_allclose(pooled.confusion, expected)
    for label in range(3):
        auc = roc_auc_score(np.equal(Y, label), SCORES[:, label], sample_weight=weights)
        assert pooled.roc(label).auc == pytest.approx(auc)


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
