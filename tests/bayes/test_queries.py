"""Queries and blanks, against pyAgrum and against normal distributions."""

import itertools

import numpy as np
import pandas as pd
import pyagrum as gum
import pytest
from scipy import stats

from skswarm.bayes import ACOB
from skswarm.bayes.inference import evidence

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def discrete(draw_table, tmp_path_factory):
    X = draw_table((2, 3, 4) * 5, 3000, 5)
    model = ACOB(max_iter=2, n_resamples=0, random_state=0).fit(X)
    path = tmp_path_factory.mktemp("bif") / "network.bif"
    path.write_text(model.to_bif())
    return X, model, gum.loadBN(str(path))


def inference(network, given):
    engine = gum.LazyPropagation(network)
    engine.setEvidence(given)
    engine.makeInference()
    return engine


@pytest.mark.parametrize(("limit", "error"), [(evidence.MAX_EXACT_CELLS, 1e-6), (0, 0.015)])
def test_queries_agree_with_pyagrum(discrete, monkeypatch, limit, error):
    monkeypatch.setattr(evidence, "MAX_EXACT_CELLS", limit)
    (X, model, network), rng = discrete, np.random.default_rng(0)
    for n_given in range(0, 15, 2):
        asked, *known = rng.permutation(X.columns)[: n_given + 1].tolist()
        given = X.loc[n_given, known].to_dict()
        answer = model.query(asked, given)
        assert tuple(answer) == model.states_[asked]
        expected = inference(network, given).posterior(asked).tolist()
        assert list(answer.values()) == pytest.approx(expected, abs=error)


def test_blanks_are_summed_out_as_by_pyagrum(discrete):
    X, model, network = discrete
    rows = X[:40].mask(np.random.default_rng(0).random((40, 15)) < np.linspace(0, 1, 40)[:, None])
    logs, chances = model.score_samples(rows), model.conditional(rows, "v2")
    for i, row in rows.iterrows():
        given = row.dropna().to_dict()
        assert logs[i] == pytest.approx(
            np.log(inference(network, given).evidenceProbability()), abs=1e-4
        )
        given.pop("v2", None)
        expected = inference(network, given).posterior("v2").tolist()
        assert chances[i] == pytest.approx(expected, abs=1e-5)


def test_a_blank_is_missing_where_that_is_a_state(with_edges):
    X = pd.DataFrame({"job": ["a", "a", None, None] * 25, "bad": [False, False, True, False] * 25})
    model = with_edges(X, ("job", "bad"))
    assert model.query("bad")[True] == pytest.approx(0.25, abs=0.01)
    assert model.query("bad", {"job": None}) == model.query("bad", {"job": "(missing)"})
    assert model.conditional(X[2:3], "bad")[0, 1] == model.query("bad", {"job": None})[True] == 0.5


def normal_chain(with_edges, n_columns, noise):
    spreads = np.r_[1, np.full(n_columns - 1, noise)]
    X = pd.DataFrame((np.random.default_rng(0).normal(size=(8000, n_columns)) * spreads).cumsum(1))
    X = X.add_prefix("x")
    covariance = np.minimum.outer(*[np.cumsum(spreads**2)] * 2)
    return X, with_edges(X, *itertools.pairwise(X.columns)), covariance


@pytest.mark.parametrize("noise", [1, 0.02])
def test_numbers_are_summed_out_as_in_a_normal_distribution(with_edges, noise):
    X, model, covariance = normal_chain(with_edges, 6, noise)
    cuts = model._network.nodes[1].variable.bounds[1:-1]
    value, slope = cuts[1] + noise, covariance[1, 5] / covariance[5, 5]
    truth = stats.norm(slope * value, np.sqrt(covariance[1, 1] - slope * covariance[1, 5]))
    expected = np.diff(truth.cdf([-np.inf, *cuts, np.inf]))
    assert list(model.query("x1", {"x5": value}).values()) == pytest.approx(expected, abs=0.025)
    row = pd.DataFrame(np.nan, [0], X.columns).assign(x5=value)
    assert model.conditional(row, "x1")[0] == pytest.approx(expected, abs=0.1)
    rows = X[:200].assign(x0=np.nan, x2=np.nan, x3=np.nan)
    known = stats.multivariate_normal(cov=covariance[np.ix_(*[[1, 4, 5]] * 2)])
    logs = model.score_samples(rows)
    assert np.abs(logs - known.logpdf(rows.dropna(axis=1))).mean() < 0.12
    assert model.score_samples(rows[7:8]) == pytest.approx(logs[7], abs=1e-6)
    given, asked = model.states_["x5"][2], pd.cut(X.x1, [-np.inf, *cuts, np.inf])
    low, high = model._network.nodes[5].variable.ends(2)
    shares = asked[X.x5.between(low, high)].value_counts(normalize=True, sort=False).tolist()
    assert list(model.query("x1", {"x5": given}).values()) == pytest.approx(shares, abs=0.025)


def test_a_number_s_states_include_its_point_masses_and_missing(with_edges):
    rng = np.random.default_rng(0)
    pay = rng.choice([0, 1, np.nan], 4000) * rng.integers(1, 60, 4000)
    X = pd.DataFrame(
        {"pay": pay, "late": rng.random(4000) < np.nan_to_num(pay / 70 + 0.1, nan=0.5)}
    )
    model = with_edges(X, ("pay", "late"))
    counts = model._network.nodes[1].counts
    late = list(model.query("pay", {"late": True}).values())
    assert late == pytest.approx(counts[:, 1] / counts[:, 1].sum(), abs=0.02)
    for state, own in zip(model.states_["pay"], counts, strict=True):
        assert model.query("late", {"pay": state})[True] == pytest.approx(
            own[1] / own.sum(), abs=0.05
        )


@pytest.fixture(scope="module")
def pets(with_edges):
    kind = np.arange(90) % 3
    X = pd.DataFrame({"pet": np.array(["cat", "dog", "eel"])[kind], "wet": kind == 2})
    X = X.assign(swims=X.wet, size=kind + np.arange(90) / 100, coin=np.arange(90) % 2)
    X["day"] = pd.date_range("2024-01-01", periods=90)
    return with_edges(X, ("pet", "wet"), ("wet", "swims"), ("pet", "size"), ("day", "coin"))


@pytest.mark.parametrize(
    ("column", "given", "message"),
    [
        ("pets", {}, "unknown column 'pets'. Did you mean 'pet'"),
        ("pet", {"wett": True}, "unknown column 'wett'"),
        ("wet", {"pet": "cow"}, "'pet' is given 'cow', .* 'cat', 'dog', 'eel'"),
        ("wet", {"pet": "(missing)"}, r"'pet' is given '\(missing\)'"),
        ("wet", {"pet": ["cat"]}, r"'pet' is given \['cat'\]"),
        ("wet", {"pet": pd.Timestamp("2024")}, "'pet' is given Timestamp"),
        ("wet", {"size": "big"}, "'size' is given 'big', .* a number, or one of"),
        ("wet", {"size": np.inf}, "'size' is given inf"),
        ("wet", {"day": "01/02/2024"}, "a date such as"),
        ("wet", {"wet": True}, "both asked for and given"),
        ("wet", {"pet": "cat", 0: "dog"}, "given twice"),
        ("wet", ["pet"], "must be a dict"),
    ],
)
def test_unknown_evidence_is_named(pets, column, given, message):
    with pytest.raises(ValueError, match=message):
        pets.query(column, given)


def test_impossible_evidence_is_named(pets):
    with pytest.warns(UserWarning, match="rows, pet='cat' together with swims=True is impossible"):
        pets.query("size", {"pet": "cat", "coin": 1, "swims": True})
    with pytest.warns(UserWarning, match="size=1000 is beyond the training range"):
        assert pets.query("pet", {"size": 1000})["eel"] > 0.9


def test_a_value_is_read_as_a_cell_is(pets):
    assert pets.query("pet", {"size": "1.5", "wet": None}) == pets.query("pet", {"size": 1.5})
    with pytest.warns(UserWarning, match="size='1,400' is (read as 1400|beyond)"):
        pets.query("pet", {"size": "1,400"})
    day = pets.query("coin", {"day": pd.Timestamp("2024-02-01")})
    assert day == pets.query("coin", {"day": "2024-02-01"}) != pets.query("coin")


@pytest.mark.parametrize("spellings", [("0", "1", None), ("0.0", " 1", "NA")])
def test_text_that_training_read_as_codes_is_read_so_again(spellings):
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=300)
    numbers = pd.DataFrame({"a": codes + rng.normal(size=300), "b": np.r_[0, 1, np.nan][codes]})
    texts = numbers.assign(b=np.array(spellings, object)[codes])
    model = ACOB(n_resamples=0, random_state=0).fit(texts)
    assert model.states_["b"] == (0, 1, "(missing)")
    assert np.array_equal(model.score_samples(texts), model.score_samples(numbers))
    assert np.array_equal(model.conditional(texts, "a"), model.conditional(numbers, "a"))
    assert model.query("a", {"b": spellings[1]}) == model.query("a", {"b": 1})
