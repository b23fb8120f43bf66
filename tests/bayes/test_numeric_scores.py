"""Networks of numbers: the graphs that they give, also where a table is longer than its sample."""

import math

import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from skswarm.bayes import ACOB, ACOE
from skswarm.bayes.numeric import evidence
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


def curves_with_blanks(rng):
    X, expected = curves(rng)
    return X.mask(rng.random(X.shape) < 0.1), expected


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
    X = chain(rng) * [1e300, 1e-300, 1e-310, 1]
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
    curves_with_blanks,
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


def test_the_threads_of_linear_algebra_change_nothing():
    X, found = pd.DataFrame(make_credit(20_000, random_state=0)).drop(columns="id"), []
    for n_threads in (1, 2):
        with threadpool_limits(n_threads, "blas"):
            found.append(ACOB(n_resamples=0, n_jobs=n_threads, random_state=0).fit(X).strengths_)
    assert found[0] == found[1]


N = 60_000


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(evidence, "MIN_ROWS", 2000)
    monkeypatch.setattr(evidence, "_CELLS", 0)


def weak_collider(rng):
    X = chain(rng, N, noise=1).assign(e=rng.normal(size=N))
    return X.assign(d=X.d + 0.04 * X.e), f"{CHAIN} de"


def weak_curve(rng):
    X = chain(rng, N)
    return X.assign(e=0.03 * X.a**2 + rng.normal(size=N)), f"{CHAIN} ae"


def weak_category(rng):
    a, b, c = rng.normal(size=(3, N))
    d = np.where(2 * a + 0.1 * b + rng.logistic(size=N) > 0, "yes", "no")
    return pd.DataFrame({"a": np.exp(a), "b": b, "c": c, "d": d}), "ad bd"


def weak_among_blanks(rng):
    X, expected = weak_collider(rng)
    return X.mask(rng.random(X.shape) < 0.05), expected


@pytest.mark.parametrize("kind", [ACOB, ACOE])
@pytest.mark.parametrize("table", [weak_collider, weak_curve, weak_category, weak_among_blanks])
def test_all_rows_show_an_edge_that_is_too_weak_for_the_sample(small_sample, table, kind):
    X, expected = table(np.random.default_rng(0))
    model = fit(X, kind, n_resamples=4)
    assert links(model) == set(expected.split())
    assert min(model.edge_confidence_.values()) >= 0.75


def test_a_weak_edge_decides_the_direction_of_a_strong_one(small_sample):
    model = fit(weak_collider(np.random.default_rng(0))[0])
    assert {("c", "d"), ("e", "d")} == set(model.edges_) - set(model.reversible_edges_)


@pytest.mark.parametrize("table", [each for each in TABLES if "copied" not in each.__name__])
def test_more_rows_bring_no_false_edge(small_sample, table):
    rng = np.random.default_rng(0)
    parts = [table(rng) for _ in range(15)]
    X = pd.concat([part for part, _ in parts], ignore_index=True)
    assert links(fit(X)) == set(parts[0][1].split())


def test_errors_in_shared_parents_do_not_join_their_children(small_sample):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(4 * N, 6))
    cells[:, 4:] = cells[:, :4].sum(axis=1, keepdims=True) + cells[:, 4:] / 2
    X = pd.DataFrame(cells, columns=list("abcdef"))
    X = X.mask(rng.random(X.shape) < 0.01, rng.normal(0, 30, X.shape))
    assert links(fit(X)) == {x + y for x in "abcd" for y in "ef"}


def test_a_linear_table_scores_as_its_regressions_on_all_rows(small_sample):
    X = weak_collider(np.random.default_rng(0))[0]
    model, expected = fit(X), 0.0
    for y, parents in model.parents_.items():
        left = np.linalg.lstsq(np.c_[X[list(parents)], np.ones(N)], X[y])[1][0] / N
        expected += N / 2 * math.log(X[y].var(ddof=0) / left) - len(parents) * (math.log(N) / 2 + 2)
    # Numbers beyond the sample's range count as its ends.
    assert model.score_ == pytest.approx(expected, rel=1e-3)


def test_strengths_are_on_the_scale_of_all_rows(small_sample, monkeypatch):
    X = weak_category(np.random.default_rng(0))[0]
    sampled = fit(X).strengths_
    monkeypatch.setattr(evidence, "MIN_ROWS", N)
    assert sampled == pytest.approx(fit(X).strengths_, rel=0.25)


def test_neither_order_nor_partitions_nor_copies_change_the_result(small_sample):
    X = weak_among_blanks(np.random.default_rng(0))[0]
    model = fit(X, n_resamples=2)
    spread = fit(dd.from_pandas(X.sort_values("c", ignore_index=True), 3), n_resamples=2)
    assert (spread.strengths_, spread.edge_confidence_) == (
        model.strengths_,
        model.edge_confidence_,
    )
    assert fit(pd.concat([X, X, X])).strengths_ == pytest.approx(model.strengths_)


def test_oversampled_rows_bring_no_edge(small_sample):
    a, b, c = np.random.default_rng(0).normal(size=(3, N))
    X = pd.DataFrame({"a": a, "b": b, "c": c})
    assert not fit(pd.concat([X, X[(a > 0) & (b > 0)]])).edges_


def test_constraints_hold_for_weak_edges(small_sample):
    X = weak_collider(np.random.default_rng(0))[0]
    model = fit(X, forbidden_edges=[("e", None), (None, "e")], required_edges=[("a", "c")])
    assert links(model) == {*CHAIN.split(), "ac"}
    assert max(map(len, fit(X, max_parents=1).parents_.values())) == 1
