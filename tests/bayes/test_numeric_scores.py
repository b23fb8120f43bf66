"""Networks of numbers: the graphs that they give, and each kernel against a plain twin."""

import math

import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from skswarm.bayes import ACOB, ACOE
from skswarm.bayes.numeric import evidence
from skswarm.bayes.numeric.logistic import fit_logistic
from skswarm.bayes.numeric.negentropy import marginal_gains, residual_gain
from skswarm.bayes.numeric.regression import fit_cells, select_terms
from skswarm.bayes.numeric.spread import Spread
from skswarm.bayes.numeric.tables import fit_table
from skswarm.bayes.search.moments import Factors, Moments, Prices, score_gaussian_family
from skswarm.bayes.search.sets import as_sets
from skswarm.datasets import make_credit

CHAIN = "ab bc cd"


def fit(X, kind=ACOB, **settings):
    return kind(**{"random_state": 0, "n_resamples": 0, **settings}).fit(X)


def links(model):
    return {"".join(sorted(edge)) for edge in model.edges_}


def chain(rng, n=2000, noise=0.2, draw="normal"):
    steps = getattr(rng, draw)(size=(n, 4)) * [1, noise, noise, noise]
    return pd.DataFrame(steps.cumsum(axis=1), columns=list("abcd"))


def tight(rng):
    return chain(rng, noise=0.05), CHAIN


def log_normal(rng):
    return np.exp(1.5 * chain(rng)), CHAIN


def skewed_noise(rng):
    a, b, c, d = rng.exponential(size=(4, 2000))
    c = a + b + 0.3 * c
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": c + 0.3 * d}), "ac bc cd"


def curves(rng):
    a, b, c, d = rng.normal(size=(4, 2000))
    b = a**2 + 0.2 * b
    columns = {"d": np.cos(2 * a) + 0.2 * d, "c": abs(b - 1) + 0.2 * c, "b": b, "a": a}
    return pd.DataFrame(columns), "ab bc ad"


def thresholds(rng):
    X = chain(rng)
    grades = pd.cut(X.b, [-9, -1, 0.5, 9], labels=["low", "mid", "high"]).astype(str)
    is_far = abs(X.d) + 0.1 * rng.logistic(size=len(X)) > 1
    return X.assign(e=grades, f=is_far), f"{CHAIN} be df"


def two_sharp_categories(rng):
    a, b, e = rng.normal(size=(3, 3000))
    c, d = 4 * (a + b) + rng.logistic(size=(2, 3000)) > 0
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": a + 0.3 * e}), "ac bc ad bd ae"


def slopes_by_category(rng):
    a, (b, c, d) = rng.integers(2, size=2000), rng.normal(size=(3, 2000))
    c = a + (2 * a - 1) * b + 0.3 * c
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": c + 0.3 * d}), "ac bc cd"


def spread_by_category(rng):
    a, (b, c) = rng.integers(3, size=2000), rng.normal(size=(2, 2000))
    return pd.DataFrame({"a": a, "b": (1 + a) * b, "c": c}), "ab"


def beside_proxies(rng, a, **columns):
    """p and q tell of a, and so of whatever the regressions miss in its children."""
    p, q = 2 * a + rng.logistic(size=len(a)) > 0, a + rng.normal(0, 0.5, len(a))
    return pd.DataFrame({"a": a, "p": p, "q": q, **columns})


def spread_by_number(rng):
    a, b = rng.normal(size=(2, 2000))
    return beside_proxies(rng, a, b=a + np.exp(0.6 * a) * b), "ab ap aq"


def spread_and_a_true_proxy(rng):
    X, expected = spread_by_number(rng)
    return X.assign(b=X.b + 0.5 * X.p), f"{expected} bp"


def curves_by_category(rng):
    (a, b), c = rng.normal(size=(2, 2000)), rng.integers(2, size=2000)
    return beside_proxies(rng, a, b=np.sin(2 * a + 2 * c) + 0.3 * b, c=c), "ab ap aq bc"


def stairs(rng):
    a, b, c = rng.normal(size=(3, 2000))
    return beside_proxies(rng, a, b=np.floor(a) + b / 5, c=np.floor(a) + c / 5), "ab ac ap aq"


def maxima(rng):
    a, b, c, d = rng.normal(size=(4, 2000))
    c, d = np.maximum(a, b) + np.array([c, d]) / 5
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d}), "ac bc ad bd"


def maxima_that_are_linked(rng):
    X, expected = maxima(rng)
    return X.assign(d=X.d + X.c / 2), f"{expected} cd"


def categories_of_a_product(rng):
    a, b = rng.normal(size=(2, 2000))
    c, d = np.array([a + b, a - b]) + 2 * a * b + rng.logistic(size=(2, 2000)) / 2 > 0
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d}), "ac bc ad bd"


def a_flag_of_its_fellow_parent(rng):
    a, c = rng.normal(size=(2, 2000))
    return pd.DataFrame({"a": a, "b": a > 0.3, "c": a - 3 * (a > 0.3) + c / 3}), "ab ac bc"


def blanks(rng):
    X = chain(rng)
    return X.mask(rng.random(X.shape) < 0.2), CHAIN


def telling_blanks(rng):
    X = chain(rng)
    is_blank = 2 * X.a + rng.logistic(size=len(X)) > 1
    return X.assign(e=np.where(is_blank, np.nan, rng.normal(size=len(X)))), f"{CHAIN} ae"


def dates(rng):
    X = chain(rng)
    return X.assign(b=pd.Timestamp("2020-01-01") + pd.to_timedelta(round(300 * X.b), "D")), CHAIN


def zeros(rng):
    X = chain(rng)
    spent = (2 * X.a + rng.logistic(size=len(X)) > 0) * np.exp(X.d + rng.normal(size=len(X)))
    return X.assign(e=spent, f=np.log1p(spent) + rng.normal(0, 0.3, len(X))), f"{CHAIN} ae de ef"


def ratio(rng):
    a, (b, c, d) = rng.integers(3, size=5000), rng.normal(0, 0.4, (3, 5000))
    b, c = np.exp(a + b), np.exp(c)
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": b / c + d}), "ab bd cd"


def counts(rng):
    a, b, c = rng.negative_binomial(0.5, 0.35, 8000), *rng.normal(size=(2, 8000))
    is_late = np.minimum(a, 3) + b + c + rng.logistic(size=8000) > 3
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": is_late}), "ad bd cd"


def outliers(rng):
    X = chain(rng)
    return X.mask(rng.random(X.shape) < 0.01, rng.normal(0, 1000, X.shape)), CHAIN


def wild_rows(rng):
    X = chain(rng)
    X.iloc[:30] = rng.normal(0, 100, (30, 4))
    return X, CHAIN


def rounded(rng):
    return np.round(10 * chain(rng, noise=0.5)), CHAIN


def constants_and_extremes(rng):
    X = chain(rng) * [1e300, 1e-300, 1, 1]
    return X.assign(e=2.5, f=np.nan, g="same", h=[f"id {i}" for i in X.index]), CHAIN


def noise(rng, n=300):
    columns = [rng.normal(size=(n, 5)), rng.lognormal(0, 2, (n, 5)), rng.standard_cauchy((n, 3))]
    columns += [rng.integers(3, size=(n, 4)), rng.poisson(30, (n, 2))]
    columns += [rng.exponential(size=(n, 2)) * (rng.random((n, 2)) < 0.4)]
    X = pd.DataFrame(np.hstack(columns)).rename(columns=str)
    return X.mask(rng.random(X.shape) < 0.05), ""


def copied_noise(rng):
    return noise(rng)[0].sample(3000, replace=True, random_state=0), ""


def copied_categories(rng):
    return pd.DataFrame(np.tile(rng.integers(3, size=(200, 12)), (10, 1))).rename(columns=str), ""


TABLES = [
    *(tight, log_normal, skewed_noise, curves, thresholds, two_sharp_categories),
    *(slopes_by_category, spread_by_category, blanks, telling_blanks, dates, zeros, outliers),
    *(ratio, counts, spread_by_number, spread_and_a_true_proxy, curves_by_category, stairs),
    *(maxima, maxima_that_are_linked, categories_of_a_product, a_flag_of_its_fellow_parent),
    *(wild_rows, rounded, constants_and_extremes, noise, copied_noise, copied_categories),
]


@pytest.mark.parametrize("kind", [ACOB, ACOE])
@pytest.mark.parametrize("table", TABLES)
def test_a_table_gives_exactly_its_links(kind, table):
    X, expected = table(np.random.default_rng(0))
    assert links(fit(X, kind)) == set(expected.split())


def test_a_named_score_still_cuts_bins():
    assert links(fit(chain(np.random.default_rng(0)), scoring="bdeu")) > set(CHAIN.split())


def test_constraints_do_not_bring_a_false_edge_into_the_loans():
    X = pd.DataFrame(make_credit(20_000, random_state=0))[["age", "housing", "customer_since"]]
    edges = fit(X, forbidden_edges=[(None, "age")]).edges_
    assert set(edges) == {("age", "housing"), ("age", "customer_since")}


def test_a_needless_edge_stays_if_it_is_required():
    X = maxima(np.random.default_rng(0))[0]
    assert ("c", "d") in fit(X, required_edges=[("c", "d")]).edges_


def test_collinear_columns_are_joined_once():
    X = chain(np.random.default_rng(0))
    model = fit(X.assign(e=3 * X.a + 1, f=X.a))
    assert nx.is_tree(model.to_networkx().to_undirected())
    assert np.isfinite(model.score_)


def test_a_linear_table_scores_as_its_regressions():
    X = chain(np.random.default_rng(0))
    gains = [-1997 / 2 * math.log(1 - X[x].corr(X[y]) ** 2) for x, y in CHAIN.split()]
    expected = np.array(gains) - math.log(2000) / 2 - 2
    model = fit(X)
    assert sorted(model.strengths_.values()) == pytest.approx(sorted(expected), abs=0.01)
    assert model.score_ == pytest.approx(expected.sum(), abs=0.01)
    assert model.history_[-1] == pytest.approx(model.score_, abs=0.2)


@pytest.mark.parametrize("kind", [ACOB, ACOE])
def test_constraints_hold_after_the_local_search(kind):
    X = curves(np.random.default_rng(0))[0]
    model = fit(X, kind, required_edges=[("c", "d")], forbidden_edges=[("a", None)], max_parents=1)
    assert ("c", "d") in model.edges_
    assert all(x != "a" for x, _ in model.edges_)
    assert max(map(len, model.parents_.values())) == 1
    best = fit(X, kind)
    assert fit(X, kind, initial_edges=best.edges_, max_time=1e-9).score_ >= best.score_


def test_resamples_find_a_curve_that_the_ants_cannot_see():
    model = fit(curves(np.random.default_rng(0))[0], n_resamples=6)
    assert min(model.edge_confidence_.values()) == 1


@pytest.mark.parametrize("most_rows", [10_000, 1500])
def test_neither_order_nor_partitions_change_the_graph(most_rows, monkeypatch):
    monkeypatch.setattr(evidence, "MIN_ROWS", most_rows)
    monkeypatch.setattr(evidence, "_CELLS", 0)
    X = telling_blanks(np.random.default_rng(0))[0]
    spread = fit(dd.from_pandas(X.sort_values("c", ignore_index=True), 3))
    assert spread.strengths_ == fit(X).strengths_
    assert len(spread.edges_) == 4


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


def test_the_threads_of_linear_algebra_change_nothing():
    X, found = pd.DataFrame(make_credit(20_000, random_state=0)).drop(columns="id"), []
    for n_threads in (1, 2):
        with threadpool_limits(n_threads, "blas"):
            found.append(ACOB(n_resamples=0, n_jobs=n_threads, random_state=0).fit(X).strengths_)
    assert found[0] == found[1]
