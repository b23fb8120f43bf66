"""Likelihoods and samples against the distributions that made the rows."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import skswarm
from skswarm.bayes import ACOB
from skswarm.io.model_file.document import dumps
from skswarm.report.networks.page import network_page

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
N = 4000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_skewed_column_keeps_its_mean_and_a_huge_value_is_unlikely(with_edges, rng):
    X = pd.DataFrame({"loan": rng.lognormal(7, 1.2, N), "use": rng.choice(["a", "b"], N)})
    X["loan"] *= np.where(X.use == "a", 1, 3)
    model = with_edges(X, ("use", "loan"))
    drawn = model.sample(100_000).groupby("use").loan
    assert drawn.mean().tolist() == pytest.approx(X.groupby("use").loan.mean().tolist(), rel=0.05)
    assert X.loan.min() <= drawn.min().min() < drawn.max().max() <= X.loan.max()
    usual, huge, most = model.score_samples(pd.DataFrame({"loan": [1400, 1e9, 1e308], "use": "a"}))
    truth = stats.lognorm(1.2, scale=np.exp(7)).logpdf(1400) + np.log(0.5)
    assert usual == pytest.approx(truth, abs=0.2)
    assert -np.inf < most < huge < usual - 50


def test_a_huge_training_value_is_the_least_likely_and_spoils_no_relation(with_edges, rng):
    x = rng.normal(1400, 300, N)
    X = pd.DataFrame({"x": x, "y": x + rng.normal(0, 30, N)})
    clean = with_edges(X, ("x", "y")).score_samples(X)
    X.loc[0, "x"] = X.loc[1, "y"] = 1e9
    logs = with_edges(X, ("x", "y")).score_samples(X)
    assert set(np.argsort(logs)[:2]) == {0, 1}
    assert logs[2:].mean() == pytest.approx(clean[2:].mean(), abs=0.1)


RELATIONS = {
    "tight": lambda a, b, g: (a - 2 * b, 0.01),
    "square": lambda a, b, g: (a**2, 0.2),
    "wave": lambda a, b, g: (np.sin(3 * a), 0.2),
    "product": lambda a, b, g: (a * b, 0.2),
    "slopes": lambda a, b, g: (np.where(g, a, -a), np.where(g, 0.1, 1)),
    "apart": lambda a, b, g: (30 * g, 1),
}


@pytest.mark.parametrize("relation", RELATIONS)
def test_new_rows_are_about_as_likely_as_under_the_truth(with_edges, rng, relation):
    (a, b), g = rng.normal(size=(2, 2 * N)), rng.random(2 * N) < 0.5
    noise = stats.norm(*RELATIONS[relation](a, b, g))
    X = pd.DataFrame({"a": a, "b": b, "g": g, "y": noise.rvs(2 * N, rng)})
    model = with_edges(X[:N], ("a", "y"), ("b", "y"), ("g", "y"))
    truth = stats.norm.logpdf([a, b]).sum(axis=0) + np.log(0.5) + noise.logpdf(X.y)
    assert model.score(X[N:]) == pytest.approx(truth[N:].mean(), abs=0.06)
    drawn = model.sample(N)
    mean, spread = RELATIONS[relation](drawn.a, drawn.b, drawn.g)
    assert np.median(abs(drawn.y - mean) / spread) == pytest.approx(0.674, abs=0.06)


def test_a_category_follows_the_real_value_of_its_parent(with_edges, rng):
    x = rng.normal(size=N)
    X = pd.DataFrame({"x": x, "up": rng.random(N) < expit(2 * x)})
    X["far"] = rng.random(N) < expit(2 * x**2 - 2)
    model, at = with_edges(X, ("x", "up"), ("x", "far")), np.linspace(-2, 2, 21)
    new = pd.DataFrame({"x": at})
    assert model.conditional(new, "up")[:, 1] == pytest.approx(expit(2 * at), abs=0.04)
    assert model.conditional(new, "far")[:, 1] == pytest.approx(expit(2 * at**2 - 2), abs=0.05)


def test_probabilities_of_whole_numbers_sum_to_one_and_a_density_integrates(with_edges, rng):
    counts = pd.DataFrame({"n": np.where(rng.random(N) < 0.3, 20, rng.poisson(20, N))})
    chances = np.exp(with_edges(counts).score_samples(pd.DataFrame({"n": range(-50, 200)})))
    assert chances.sum() == pytest.approx(1, abs=1e-3)
    truth = 0.7 * stats.poisson.pmf(range(-50, 200), 20) + 0.3 * (np.arange(-50, 200) == 20)
    assert chances == pytest.approx(truth, abs=0.012)
    model, at = with_edges(pd.DataFrame({"x": rng.gamma(2, size=N)})), np.arange(-5, 60, 0.001)
    density = np.exp(model.score_samples(pd.DataFrame({"x": at})))
    assert density.sum() * 0.001 == pytest.approx(1, abs=2e-3)


@pytest.fixture
def mixed(rng):
    age = rng.integers(18, 80, N)
    claim = np.where(rng.random(N) < expit((age - 50) / 8), 0, rng.lognormal(5, 1, N).round(2))
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(10 * age + rng.integers(50, size=N), "D")
    pay = np.where(rng.random(N) < 0.5 * (age > 60), np.nan, 50 * rng.integers(20, 90, N))
    rate = rng.choice([0.5, 1.25, np.pi], N)
    return pd.DataFrame(
        {"age": age, "claim": claim, "day": day, "pay": pay, "rate": rate, "c": 0.5}
    )


def test_samples_keep_steps_point_masses_dates_and_blanks(with_edges, mixed):
    model = with_edges(mixed, ("age", "claim"), ("age", "day"), ("age", "pay"))
    drawn = model.sample(20_000)
    assert set(drawn.age) == set(range(18, 80))
    assert (set(drawn.rate), set(drawn.c)) == (set(mixed.rate), {0.5})
    assert set(drawn.pay.dropna()) == set(mixed.pay.dropna())
    assert drawn.claim.equals(drawn.claim.round(2))
    assert (drawn.day == drawn.day.dt.floor("D")).all()
    assert drawn.day.astype("int64").corr(drawn.age) > 0.99
    for old in (False, True):
        ours, real = (each[(each.age > 60) == old] for each in (drawn, mixed))
        assert (ours.claim == 0).mean() == pytest.approx((real.claim == 0).mean(), abs=0.03)
        assert ours.pay.isna().mean() == pytest.approx(real.pay.isna().mean(), abs=0.04)


@pytest.mark.parametrize("unit", [1e-200, 1e-6, 1e9, 1e200])
def test_a_unit_only_shifts_the_logarithm(with_edges, rng, unit):
    X = pd.DataFrame(rng.normal(size=(300, 2)).cumsum(axis=1), columns=["x", "y"])
    plain, scaled = (with_edges(each, ("x", "y")).score_samples(each) for each in (X, X * unit))
    assert scaled + 2 * np.log(unit) == pytest.approx(plain, abs=1e-3)


def test_a_family_too_wide_for_a_table_is_tabled_on_its_strongest_parents(
    with_edges, rng, tmp_path
):
    X = pd.DataFrame(rng.normal(size=(1000, 20))).add_prefix("x")
    X["y"] = X @ np.r_[np.ones(13), np.full(7, 5)] + rng.normal(size=1000)
    skswarm.save(with_edges(X, *((x, "y") for x in X.columns[:20])), tmp_path / "model.json")
    model = skswarm.load(tmp_path / "model.json")
    table = model.tables_["y"]
    assert table.shape == (4,) * 21
    assert table.strides[:13] == (0,) * 13
    assert table[(0,) * 20].sum() == pytest.approx(1)
    assert model.score(X) == pytest.approx(-21 * stats.norm.entropy(), abs=0.4)
    with pytest.warns(UserWarning, match="leaves out the weakest edges into 'y'"):
        assert "( y | x13, x14, x15, x16, x17, x18, x19 )" in model.to_bif()
    assert "13 weaker parents" in network_page(model, "wide.csv")


def test_a_dask_frame_gives_the_densities_of_its_rows(with_edges, mixed, monkeypatch):
    dd = pytest.importorskip("dask.dataframe")
    edges = ("age", "claim"), ("claim", "pay")
    model, frame = with_edges(mixed, *edges), dd.from_pandas(mixed.sort_values("age"), 3)
    assert with_edges(frame, *edges).score(mixed) == model.score(mixed)
    monkeypatch.setattr("skswarm.bayes.local_fit._MOST_ROWS", 1000)
    assert 0 < model.score(mixed) - with_edges(frame, *edges).score(mixed) < 0.15


def test_a_file_without_densities_answers_from_its_bins(with_edges, mixed):
    model = with_edges(mixed[["age"]])
    nodes = tuple(replace(node, density=None) for node in model._network.nodes)
    model._network = replace(model._network, nodes=nodes)
    logs = skswarm.io.loads(dumps(model)).score_samples(pd.DataFrame({"age": [79, 1e9]}))
    assert logs.tolist() == [np.log(model.tables_["age"][-1])] * 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda own: own["knots"].reverse(), "knots must be in ascending order"),
        (lambda own: own["heights"].pop(), "as many as the scores and the heights"),
        (lambda own: own["point_masses"].append(1e9), "coefficients.shape"),
        (lambda own: own["location"]["terms"][0].update(groups=[1]), "parents of the variable"),
        (lambda own: own["location"]["terms"][1]["curves"][0].update(parent=9), "has numbers"),
    ],
)
def test_a_damaged_density_is_named(with_edges, mixed, damage, message):
    document = json.loads(dumps(with_edges(mixed[["age", "claim"]][:300], ("age", "claim"))))
    damage(document["model"]["variables"][1]["numbers"])
    with pytest.raises(ValueError, match=message):
        skswarm.io.loads(json.dumps(document))


@pytest.mark.parametrize("n_rows", [1, 2, 9, 40])
def test_few_rows_and_exact_relations_give_finite_answers(rng, n_rows):
    x = rng.normal(size=n_rows)
    X = pd.DataFrame({"x": x, "twice": 2 * x, "up": x > 0, "one": np.where(x == x[0], 0.5, np.nan)})
    model = ACOB(max_iter=1, n_resamples=0).fit(X)
    assert np.isfinite(model.score_samples(X)).all()
    assert np.isfinite(model.score_samples(model.sample(50))).all()
    assert sum(model.query("twice", {"up": X.up[0]}).values()) == pytest.approx(1)
