"""Folds and intervals where rows share a customer, against brute force and repeated draws."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from skswarm.core import as_table
from skswarm.evaluation.aside import Roles
from skswarm.evaluation.folds import forward_folds, grouped_folds
from skswarm.evaluation.holdout import HoldOut
from skswarm.evaluation.measures import ClassScores
from skswarm.evaluation.residuals import Residuals
from skswarm.evaluation.sample import Sample, ValueSample


class Logistic:
    classes_ = np.arange(2)

    def predict_proba(self, table):
        return expit(np.outer(table.arrays[0] - 1, [-1, 1]))

    def predict(self, table):
        return (table.arrays[0] > 1) * 1


class Identity:
    def predict(self, table):
        return table.arrays[0]


def customers(seed, n_groups=200, size=8, alike=True):
    """Where rows are ``alike``, a customer's share most of their score and all of their luck."""
    rng, who = np.random.default_rng(seed), np.arange(n_groups).repeat(size)
    draw = lambda law: law(size=n_groups)[who] if alike else law(size=len(who))  # noqa: E731
    x = draw(rng.normal) + rng.normal(0, 0.3, len(who))
    y, table = x + draw(rng.logistic), as_table(x[:, None])
    aside = Roles("who").read(as_table(pd.DataFrame({"who": who})))
    classes = Sample(table, (y > 1) * 1, np.arange(2), aside=aside)
    return classes, ValueSample(table, y, aside=aside)


def figures(classes, values):
    scores = ClassScores.of(Logistic(), classes)
    return [
        *(scores.accuracy, scores.auc(1), scores.auc(0), scores.cost_interval(np.array([1, 5]))),
        *(scores.rate_between(1, 0.3, 0.6), Residuals.of(Identity(), values, 0).r2),
    ]


@pytest.mark.parametrize("alike", [True, False])
def test_intervals_are_as_wide_as_new_samples_vary(alike):
    found = np.array([figures(*customers(seed, alike=alike)) for seed in range(150)])
    values, lows, highs = np.moveaxis(found, 2, 0)
    widths = (highs - lows).mean(axis=0) / (2 * 1.96 * values.std(axis=0))
    assert widths == pytest.approx(1, abs=0.2)
    assert ((lows < values.mean(axis=0)) & (values.mean(axis=0) < highs)).mean(axis=0).min() >= 0.9


def test_a_group_s_rows_may_lie_in_any_partitions():
    sample = customers(0)[0]
    parts = [ClassScores.of(Logistic(), sample.take(slice(i, None, 3))) for i in range(3)]
    whole = ClassScores.of(Logistic(), sample)
    assert whole.design_effect > 3
    assert sum(parts[1:], parts[0]).auc(1) == pytest.approx(whole.auc(1))


def test_auc_has_delong_s_variance_and_a_bound_when_perfect():
    sample = customers(1, size=1, n_groups=400)[0]
    sample = Sample(sample.X, sample.y, sample.classes)
    x = sample.X.arrays[0]
    pairs = x[sample.y == 1][:, None] > x[sample.y == 0]
    variance = sum(pairs.mean(axis=a).var(ddof=1) / pairs.shape[1 - a] for a in (0, 1))
    auc, low, high = ClassScores.of(Logistic(), sample).auc(1)
    assert (auc, (high - low) / 2) == pytest.approx((pairs.mean(), 1.96 * variance**0.5), rel=0.02)
    perfect = Sample(as_table([[0], [0], [0], [3], [3]]), np.array([0, 0, 0, 1, 1]), np.arange(2))
    assert ClassScores.of(Logistic(), perfect).auc(1) == pytest.approx((1, 0.342, 1), abs=1e-3)


def dated(who, day, y=None):
    table = as_table(pd.DataFrame({"x": np.arange(len(who)), "who": who, "day": day}))
    y = np.zeros(len(who), int) if y is None else y
    return Sample(table.select(["x"]), y, np.arange(2), aside=Roles("who", "day").read(table))


def test_groups_stay_whole_and_a_rare_class_is_spread():
    who = np.random.default_rng(0).integers(0, 100, 1000).astype(float)
    who[:200] = np.nan
    sample = dated(who, who, (who < 5) * 1)
    folds = grouped_folds(sample, 5, 0)
    assert (sum(fold.test for fold in folds) == 1).all()
    for training, test in folds:
        assert not np.isin(who[test], who[training]).any()
        assert len(set(who[test & (sample.y == 1)])) == 1
        assert 170 < test.sum() < 230
        assert np.isnan(who[test]).sum() > 30


@pytest.mark.parametrize("n_groups", [3, 40, 5000])
def test_later_rows_are_of_other_groups(n_groups):
    rng = np.random.default_rng(0)
    who, day = rng.integers(0, n_groups, 2000), rng.integers(0, 12, 2000).astype(float)
    day[:50] = np.nan
    sample = dated(who, day)
    sides = HoldOut.of(sample, [], 0).sides("", sample)
    for training, test in [*forward_folds(sample, "day", 5), [side > 0 for side in sides]]:
        assert day[training].max() < day[test].min()
        assert not np.isin(who[test], who[training]).any()
    n_judged = sum(test.sum() for _, test in forward_folds(sample, "day", 5))
    assert n_judged > (1300 if n_groups == 5000 else 250)


def test_periods_are_ordered_by_their_numbers():
    table = as_table(pd.DataFrame({"t": ["2024-W10", "2024-W9", "2023-W52"]}))
    assert Roles(time="t").read(table).moments.argsort().tolist() == [2, 1, 0]
