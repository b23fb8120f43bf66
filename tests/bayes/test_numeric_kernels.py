"""Each part of the score of numbers against a plain twin."""

import math

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from skswarm.bayes.numeric.logistic import fit_logistic
from skswarm.bayes.numeric.negentropy import marginal_gains, residual_gain
from skswarm.bayes.numeric.regression import fit_cells, select_terms
from skswarm.bayes.numeric.spread import Spread
from skswarm.bayes.numeric.tables import fit_table
from skswarm.bayes.search.moments import Factors, Moments, Prices, score_gaussian_family
from skswarm.bayes.search.sets import as_sets


def test_the_ants_score_is_a_ratio_of_determinants():
    rng, first = np.random.default_rng(0), np.array([0, 1, 4, 4, 6, 7, 8])
    covariances = np.cov(rng.normal(size=(8, 8)) @ rng.normal(size=(8, 90)) + rng.random((8, 90)))
    moments = Moments(covariances, first, np.ones(6, int), 90, 5, Prices(2.0, 3.0))

    def plain(child, parents):
        own = list(range(first[child], first[child + 1]))
        given = [term for x in parents for term in range(first[x], first[x + 1])]
        a, b, both = (np.linalg.det(covariances[np.ix_(t, t)]) for t in (own, given, own + given))
        return 87 / 2 * math.log(a * b / both) - 2 * len(own) * len(given) - 3 * len(parents)

    for child, parents in (0, set()), (1, {0, 3}), (4, {1, 2, 5}), (2, {0}):
        out, mask = np.empty(6), np.isin(range(6), list(parents))
        score_gaussian_family(moments, Factors.of(moments), child, as_sets(mask), out)
        expected = [plain(child, parents ^ {x} - {child}) - plain(child, parents) for x in range(6)]
        expected[child] = plain(child, parents)
        assert out == pytest.approx(expected, abs=0.01)


def test_each_parent_keeps_the_terms_that_matter():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(7, 500)) + rng.normal(size=500)
    terms[6] = terms[0]
    y = terms[0] + 2 * terms[2] - terms[4] + rng.normal(size=500)
    products, kept = np.cov(np.vstack([terms, y]), bias=True), np.empty(2, int)
    select_terms(products, np.array([0, 4, 7]), np.ones(2, int), 250.0, 3.0, np.empty((8, 8)), kept)
    slopes, left = np.linalg.lstsq(np.c_[terms[[0, 1, 2, 4]].T, np.ones(500)], y)[:2]
    assert kept.tolist() == [3, 1]
    assert products[-1] == pytest.approx([*slopes[:3], 0, slopes[3], 0, 0, left[0] / 500])


def test_cells_get_their_own_lines_and_variances():
    rng = np.random.default_rng(0)
    x, cells = rng.normal(size=3000).astype(np.float32), rng.integers(3, size=3000, dtype=np.uint16)
    y = cells * (1 + x) + (1 + cells) * rng.normal(size=3000)
    y -= y.mean()
    expected, standard = 1500 * math.log(y.var()) - 4.0 * 6, np.empty(3000)
    for rows in (cells == cell for cell in range(3)):
        left = y[rows] - np.polyval(np.polyfit(x[rows].astype(float), y[rows], 1), x[rows])
        expected -= rows.sum() / 2 * math.log(left.var())
        standard[rows] = left / left.std()
    gain = fit_cells(x[None], np.zeros(1, int), cells, 0, 4.0, np.zeros((3, 3, 3, 3)), y)
    assert gain == pytest.approx(expected, abs=0.1)
    assert y / y.std() == pytest.approx(standard, rel=0.01)


def test_a_varying_spread_gains_what_the_true_one_does():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(3, 20_000)).astype(np.float32)
    noise = rng.normal(size=20_000)
    residuals = np.exp(0.5 * terms[1]) * noise
    spread = Spread(terms, np.cov(terms), np.array([0, 1, 3]), 5.0)
    kept = spread.select(residuals)[1]
    gain, even = spread.fit(residuals, kept)
    assert kept.tolist() == [0, 1]
    true = norm.logpdf(residuals, 0, np.exp(0.5 * terms[1])).sum()
    assert gain + 7 == pytest.approx(true - norm.logpdf(residuals, 0, residuals.std()).sum(), abs=5)
    assert np.corrcoef(even, noise)[0, 1] > 0.999
    assert spread.select(noise)[0] == pytest.approx(0)


def test_a_table_of_main_effects_is_a_logistic_regression_on_indicators():
    rng = np.random.default_rng(0)
    a, b = rng.integers(6, size=(2, 900))
    y = (a - b / 2 + rng.logistic(size=900) > 1).astype(int)
    X = np.c_[np.eye(6)[a], np.eye(6)[b]]
    chances = LogisticRegression(C=1e6, tol=1e-8).fit(X, y).predict_proba(X)
    gain = 900 * (log_loss(y, np.full(900, y.mean())) - log_loss(y, chances))
    table = np.bincount((a * 6 + b) * 2 + y, minlength=72).reshape(36, 2)
    assert fit_table(table, [6, 6], 1.0, 3.0).gain == pytest.approx(gain - 3 * 10, abs=0.1)


def test_negentropy_is_that_of_known_densities():
    rng, n = np.random.default_rng(0), 20_000
    normal = math.log(2 * math.pi * math.e) / 2
    assert residual_gain(rng.normal(size=n), 5.0) == 0
    laplace = normal + math.log(2) / 2 - math.log(2 * math.e)
    assert residual_gain(rng.laplace(size=n), 5.0) / n == pytest.approx(laplace, abs=0.01)
    skewed = rng.exponential(size=(1, n))
    assert marginal_gains(skewed, 5.0)[0] / n == pytest.approx(normal - 1, abs=0.02)


@pytest.mark.parametrize(("n_states", "n_rows"), [(2, 500), (4, 500), (3, 6000)])
def test_logistic_fits_agree_with_scikit_learn(n_states, n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 3))
    y = (X @ rng.normal(0, 2, (3, n_states)) + rng.gumbel(size=(n_rows, n_states))).argmax(axis=1)
    chances = LogisticRegression(C=1e4, tol=1e-8).fit(X, y).predict_proba(X)
    terms, offsets = np.c_[np.ones(n_rows), X].T, np.zeros((n_states - 1, 1), np.float32)
    found = fit_logistic(terms.astype(np.float32), y, offsets)[0]
    assert found == pytest.approx(-log_loss(y, chances, normalize=False), abs=0.1)
