"""A card for a number, where the noise is not of one modest level."""

import numpy as np
import pandas as pd
import pytest

from skswarm.rules import SwarmScorecardRegressor
from skswarm.rules.swarm.scorecards.noise import evidence_shares, extreme_rows


def table(seed, n_rows=1000):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(n_rows, 8)), columns=list("abcdefgh"))


def fit(X, y):
    return SwarmScorecardRegressor(random_state=0, n_jobs=1).fit(X, y)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise", ["three far rows", "cauchy"])
@pytest.mark.parametrize("offset", [0, 1e5])
def test_extreme_targets_do_not_hide_the_signal(noise, offset, seed):
    rng, X = table(seed)
    signal = offset + 3 * X.a + 5 * (X.b > 0)
    far = rng.normal(size=1000) + 1e6 * (np.arange(1000) < 3)
    y = signal + (rng.standard_cauchy(1000) if noise == "cauchy" else far)
    assert fit(X, y).score(X, signal) > 0.85


def test_a_few_extreme_targets_that_a_term_explains_keep_their_size():
    rng, X = table(0)
    X["chief"] = np.arange(1000) < 6
    y = X.a + 500 * X.chief + rng.normal(size=1000)
    assert fit(X, y).predict(X[:6]).mean() == pytest.approx(500, rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_segment_earns_no_terms(seed):
    rng, X = table(seed)
    y = X.a + X.c + rng.normal(size=1000) * np.where(X.b > 1, 6, 1)
    assert {column.name for column in fit(X, y).rules_.columns} == {"a", "c"}


def test_only_errors_that_dwarf_the_rest_are_extreme():
    errors = np.r_[np.linspace(-1, 1, 200), 2.5, -40, 1e9]
    assert errors[extreme_rows(errors)].tolist() == [-40, 1e9]


def test_rows_count_for_less_only_in_a_noisy_segment():
    rng = np.random.default_rng(0)
    codes, errors = rng.integers(10, size=(3, 2000)), rng.normal(size=2000)
    assert (evidence_shares(codes, np.zeros(2000), errors, 1.0) == 1).all()
    is_noisy = codes[1] == 9
    shares = evidence_shares(codes, np.zeros(2000), errors * np.where(is_noisy, 10, 1), 1.0)
    # The noisy tenth has a variance of 100, and the table one of 10.9.
    assert shares[is_noisy].mean() / shares[~is_noisy].mean() == pytest.approx(0.16, abs=0.03)
