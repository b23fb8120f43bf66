"""The profile that a fit keeps, and the warning that ``predict`` draws from it."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, norm
from sklearn.metrics import roc_auc_score

from skswarm.core import as_table
from skswarm.core.shares import share_z
from skswarm.io.model_file.document import dumps, loads
from skswarm.rules import (
    HEHRS,
    DriftWarning,
    FuzzyAntMiner,
    RuleList,
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)
from skswarm.rules.profiling import Profiler

RULES = "if rate > 0.45 then bad\nif job = temp then bad\nelse good"


def loans(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"rate": rng.beta(4, 8, n_rows), "job": rng.choice(["clerk", "cook", "temp"], n_rows)}
    )
    is_bad = ((X.rate > 0.45) | (X.job == "temp")) ^ (rng.random(n_rows) < 0.1)
    return X, pd.Series(np.where(is_bad, "bad", "good"), name="risk")


def profiled(X, weights=None, text=RULES):
    return Profiler.of(as_table(X), None, weights).profiled(RuleList.parse(text, X))


@pytest.fixture(scope="module")
def model():
    return SwarmRuleClassifier(max_iter=3, random_state=0).fit(*loans(600))


@pytest.mark.parametrize(
    "cells", [(3, 100, 9, 4000), (12, 20, 9, 100), (0, 500, 20, 300), (70, 200, 500, 2000)]
)
def test_the_deviate_of_two_shares_is_near_fishers_exact_test(cells):
    hits, n, others, m = cells
    side = "greater" if hits / n > others / m else "less"
    exact = fisher_exact([[hits, n - hits], [others, m - others]], side).pvalue
    assert share_z(*cells) == pytest.approx(
        norm.isf(exact) * (1 if side == "greater" else -1), abs=0.25
    )


def test_a_profile_counts_the_training_rows(model):
    (X, y), profile = loans(600), model.rules_.profile
    rate = next(own for own in profile.columns if own.name == "rate")
    assert rate.counts == (*np.histogram(X.rate, [0, *rate.cuts, 1])[0], 0)
    assert rate.magnitude.mean == pytest.approx(np.log(X.rate).mean(), abs=0.005)
    assert profile.rules == tuple(np.bincount(model.apply(X)))
    bad, chances = profile.classes[0], model.predict_proba(X)[:, 0]
    expected = (y == "bad").mean(), chances.mean(), roc_auc_score(y == "bad", chances)
    assert (bad.rate, bad.expected, bad.auc) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "learner",
    [
        SwarmRuleClassifier,
        SwarmRuleRegressor,
        SwarmScorecardClassifier,
        SwarmScorecardRegressor,
        FuzzyAntMiner,
        HEHRS,
    ],
)
def test_every_model_of_a_fit_keeps_its_profile_in_a_file_and_a_pickle(learner):
    X, y = loans(300)
    model = learner(max_iter=2, random_state=0).fit(
        X, X.rate * 9 if "Regressor" in learner.__name__ else y
    )
    for rules in model.rules_, *getattr(model, "rules_path_", ()):
        assert [own.name for own in rules.profile.columns] == [c.name for c in rules.columns]
        assert (
            loads(dumps(rules)).profile
            == pickle.loads(pickle.dumps(rules)).profile
            == rules.profile
        )
    assert dumps(model).count('"profile"') == 1
    assert model.rules_.with_profile(None) == model.rules_


def test_a_stream_is_profiled_on_the_rows_that_it_remembers():
    model = SwarmRuleClassifier(max_iter=2, memory_size=300, random_state=0)
    assert model.partial_fit(*loans(20)).rules_.profile is None
    assert model.partial_fit(*loans(400, 1)).rules_.profile.n_rows == 300
    X = loans(2, 2)[0]
    assert loads(dumps(model.partial_fit(X, ["odd", "bad"]))).rules_.profile.n_rows == 300


def test_a_profile_holds_no_value_of_one_row_no_unnamed_category_and_no_tiny_count():
    X = loans(200)[0]
    X.loc[:2, "job"], X.loc[3:6, "rate"], X.loc[7, "rate"] = "Dr Rare", np.nan, 98765.4321
    text = dumps(rules := profiled(X))
    rate, job = rules.profile.columns
    assert not {"Dr Rare", "clerk", "cook"} & set(text.split('"'))
    assert not set(rate.cuts) & set(X.rate)
    assert max(rate.cuts) < X.rate.nlargest(10).min()
    assert all(len(str(cut)) <= 5 for cut in rate.cuts)
    for own in rate, job, rules.profile.score:
        assert all(count == 0 or count >= 10 for count in own.counts)
        assert sum(own.counts) == 200  # so that no tiny count is the difference
    assert (rate.counts[-1], job.counts[-2], rate.magnitude.n_rows) == (0, 0, 200)


def test_counts_stand_for_rows_and_other_weights_are_worth_fewer():
    X, counts = loans(200)[0], np.random.default_rng(0).integers(1, 4, 200)
    counted, repeated = (
        profiled(X, counts * 1.0).profile,
        profiled(X.loc[X.index.repeat(counts)]).profile,
    )
    assert (counted.columns, counted.n_effective) == (repeated.columns, counts.sum())
    kish = counts.sum() ** 2 / (counts**2).sum()
    assert profiled(X, counts / 7).profile.n_effective == pytest.approx(kish, abs=0.05)
    X.loc[0, "job"] = "heavy"  # One row is one row, whatever it weighs.
    assert profiled(X, np.r_[50.5, np.ones(199)]).profile.columns[1].counts[-2] == 0


def test_copied_rows_are_no_evidence():
    X, y = loans(200)
    X["age"], rows = np.arange(200) % 47, np.repeat(np.arange(200), 5)
    model = SwarmRuleClassifier(max_iter=2, random_state=0).fit(X.iloc[rows], y.iloc[rows])
    assert (model.rules_.profile.n_rows, model.rules_.profile.n_effective) == (1000, 200)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("rules", [1]),
        ("columns", []),
        ("label", "odd"),
        ("n_effective", 0),
        ("score", {"name": "", "counts": [1]}),
    ],
)
def test_a_damaged_profile_is_refused(model, key, value):
    document = json.loads(dumps(model.rules_))
    document["model"]["profile"][key] = value
    with pytest.raises(ValueError, match=rf"damaged: model\.profile\.{key}"):
        loads(json.dumps(document))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X.assign(rate=X.rate * 100), "'rate' has values about 100 times as large"),
        (lambda X: X.assign(rate=X.rate / 100), "'rate' has values about 1/100 as large"),
        (lambda X: X.assign(rate=np.nan), "'rate' is empty in 100% of the rows"),
        (lambda X: X.assign(rate=0), "'rate' holds only zeros"),
        (
            lambda X: X.replace("temp", "TEMP"),
            r"'job' has values that training did not see.*'TEMP'",
        ),
    ],
)
def test_predict_warns_of_a_gross_change(model, spoil, message):
    X = spoil(loans(200, 1)[0])
    for predict in model.predict, model.predict_proba, loads(dumps(model.rules_)).predict:
        with pytest.warns(DriftWarning, match=message) as said:
            predict(X)
        assert [each.filename for each in said] == [__file__]


def test_predict_is_silent_on_small_sorted_or_shifted_batches(model):
    X = loans(5000, 2)[0]
    batches = [X.iloc[start : start + n] for n in (1, 3, 10, 30) for start in range(0, 900, 30)]
    batches += [X.nlargest(200, "rate"), X.nsmallest(500, "rate"), X[X.job == "temp"]]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert all(len(model.predict(b)) for b in [*batches, X, X.assign(rate=X.rate + 0.07)])
