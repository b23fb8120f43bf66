"""SwarmMap on tables as people have them: mixed, skewed, blank, idle and overlapping."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import chi2_contingency, norm
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

import skswarm
from skswarm.maps import SwarmMap
from skswarm.maps.space import Warp
from skswarm.maps.swarm.learned_space import _associations
from skswarm.maps.swarm.retrieval.latent_classes import Rows
from skswarm.maps.swarm.retrieval.mixture import silhouette


def fit(X, **parameters):
    return SwarmMap(**{"max_iter": 0, "random_state": 0, **parameters}).fit(X)


def customers(n_rows, seed):
    """Three segments in amounts and noisy categories, beside two idle columns."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    X = {}
    for index, means in enumerate([[0, 1.2, 2], [1.5, 0, 1], [0, 1.5, 0]]):
        X[f"amount{index}"] = np.exp(4 + np.array(means)[y] + rng.normal(0, 0.5, n_rows))
        kinds = np.where(rng.random(n_rows) < 0.25, rng.integers(3, size=n_rows), (y + index) % 3)
        X[f"kind{index}"] = np.array(["a", "b", "c"])[kinds]
    X |= {"branch": rng.choice(["north", "south"], n_rows), "fee": rng.lognormal(size=n_rows)}
    frame = pd.DataFrame(X)
    return frame.mask(rng.random(frame.shape) < 0.04), y


@pytest.fixture(scope="module")
def segments():
    X, y = customers(700, 0)
    return fit(X), X, y


def test_mixed_segments_are_found_and_idle_columns_drop_out(segments):
    model, X, y = segments
    assert (model.n_clusters_, model.method_) == (3, "mixture")
    assert adjusted_rand_score(y, model.labels_) > 0.88
    importances = dict(zip(X, model.feature_importances_, strict=True))
    assert {name for name, share in importances.items() if not share} == {"branch", "fee"}
    assert sum(importances.values()) == pytest.approx(1)


def test_new_rows_are_placed_as_well_and_a_saved_map_agrees(segments, tmp_path):
    model, X, _ = segments
    X_new, y_new = customers(500, 1)
    X_new.loc[0, ["amount0", "kind0"]] = 0.0, "unseen"
    assert adjusted_rand_score(y_new, model.predict(X_new)) > 0.85
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    skswarm.save(model, tmp_path / "map.json")
    loaded = skswarm.load(tmp_path / "map.json")
    np.testing.assert_array_equal(loaded.predict(X_new), model.predict(X_new))
    np.testing.assert_array_equal(loaded.feature_importances_, model.feature_importances_)
    np.testing.assert_array_equal(loaded.recut(5).labels_, model.recut(5).labels_)


@pytest.mark.parametrize("n_clusters", [1, 2, 6])
def test_a_recut_joins_or_splits_the_clusters(segments, n_clusters):
    model, X, _ = segments
    before, other = model.labels_.copy(), model.recut(n_clusters)
    assert other.n_clusters_ == n_clusters
    fine, coarse = (other.labels_, before) if n_clusters > 3 else (before, other.labels_)
    inside = before >= 0
    assert (pd.crosstab(fine[inside], coarse[inside]) > 0).sum(axis=1).eq(1).all()
    assert np.bincount(other.labels_[inside]).min() > 20
    # A row with too many blanks to be sorted keeps its cell, and is voted on anew by `predict`.
    agrees = other.predict(X) == other.labels_
    assert agrees[other.fitted_map_.items.ids].all()
    assert agrees.mean() > 0.98
    np.testing.assert_array_equal(other.embedding_, model.embedding_)
    np.testing.assert_array_equal(model.labels_, before)


def test_a_recut_joins_the_nearest_clusters():
    X, y = make_blobs(300, centers=[[0, 0], [10, 0], [100, 0]], random_state=0)
    labels = fit(X).recut(2).labels_
    assert adjusted_rand_score(y[labels >= 0] == 2, labels[labels >= 0]) == 1


@pytest.mark.parametrize("n_clusters", [0, 2.5, 10**6])
def test_a_recut_refuses_what_cannot_be(segments, n_clusters):
    with pytest.raises(ValueError, match="n_clusters"):
        segments[0].recut(n_clusters)


def test_a_stream_keeps_its_segments():
    X, y = customers(900, 2)
    model = fit(X[:600])
    for rows in slice(600, 650), slice(650, 900):
        model.partial_fit(X[rows])
        assert adjusted_rand_score(y[rows], model.labels_) > 0.75
        assert model.n_clusters_ == 3


@pytest.mark.parametrize("sides", [["heads", "tails"], [0, 1]])
def test_a_coin_flip_leaves_the_wines_as_they_were(sides):
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = fit(X.assign(coin=np.random.default_rng(0).choice(sides, len(X))))
    np.testing.assert_array_equal(model.labels_, fit(X).labels_)
    assert adjusted_rand_score(y, model.labels_) > 0.84


@pytest.mark.parametrize("kind", ["categories", "skewed", "ratings", "correlated"])
def test_noise_is_one_cluster(kind):
    rng = np.random.default_rng(0)
    normal = pd.DataFrame(rng.standard_normal((500, 5))).add_prefix("x")
    kinds = {"a": rng.choice([*"ab"], 500), "b": rng.choice([*"wxyz"], 500)}
    X = {
        "categories": normal.assign(**kinds),
        "skewed": np.exp(normal).assign(**kinds),
        "ratings": normal.round().clip(-2, 2),
        "correlated": normal + rng.standard_normal((500, 1)),
    }[kind]
    assert fit(X).n_clusters_ == 1


@pytest.mark.parametrize("harm", ["wild cell", "blanks", "copies"])
def test_three_groups_survive(harm):
    X, y = make_blobs(300, 6, centers=3, random_state=1)
    if harm == "wild cell":
        X[0, 0] = 1e6
    elif harm == "blanks":
        X[np.random.default_rng(0).random(X.shape) < 0.35] = np.nan
    else:
        X, y = np.repeat(X, 4, axis=0), np.repeat(y, 4)
    model = fit(X)
    assert model.n_clusters_ == 3
    assert adjusted_rand_score(y, model.labels_) > 0.93


@pytest.mark.parametrize(("means", "n_clusters"), [((25, 45), 2), ((35, 35), 1)])
def test_whole_numbers_show_their_groups_in_their_counts(means, n_clusters):
    ages = np.random.default_rng(0).normal(np.repeat(means, 400), 3.5).round()
    assert fit(ages[:, None]).n_clusters_ == n_clusters


def test_a_survey_gives_as_many_useful_groups_as_are_asked_for():
    rng = np.random.default_rng(0)
    answers = rng.standard_normal((800, 8)) + rng.standard_normal((800, 2)) @ rng.random((2, 8))
    sizes = np.bincount(fit((3 + answers).round().clip(1, 5), n_clusters=4).labels_)
    assert len(sizes) == 4
    assert sizes.min() > 80


def test_a_named_metric_keeps_every_column(segments):
    assert fit(segments[1], metric="gower").feature_importances_.min() > 0


def test_a_warp_keeps_the_order_and_draws_in_the_tails():
    warp = Warp(fences=(0.0, 10.0))
    assert warp(np.array([-1.0, 5, 10 + np.e - 1])) == pytest.approx([-np.log(2), 5, 11])
    assert Warp(log=(1.0, 0.5))(np.array([-7, np.e - 1])) == pytest.approx([np.log(0.5), 1])


def test_association_is_cramer_s_less_chance():
    rng = np.random.default_rng(0)
    first, idle = rng.integers(3, size=(2, 20_000))
    second = np.where(rng.random(20_000) < 0.5, first, rng.integers(4, size=20_000))
    squares = chi2_contingency(pd.crosstab(first, second)).statistic
    found = _associations(
        [np.eye(4)[codes][:, : codes.max() + 1] for codes in (first, second, idle)]
    )
    assert found == pytest.approx([(squares - 6) / 40_000] * 2 + [0], rel=0.002)


def test_latent_classes_sum_out_blanks():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], 100)
    number, flag = rng.normal(4 * labels), rng.random(200) < 0.2 + 0.6 * labels
    values = np.c_[(number - number.mean()) / number.std(), flag]
    values = np.r_[values, [[np.nan, 1]]]
    rows = Rows(values, np.arange(2))
    classes, _ = rows.fit(labels, np.arange(200), np.ones(200))
    assert classes.rates[:, 0] == pytest.approx([flag[:100].mean(), flag[100:].mean()], abs=0.03)
    normal = norm.logpdf(values[0, 0], classes.means[:, 0], classes.variances[:, 0] ** 0.5)
    by_hand = np.log(classes.shares * classes.rates[:, [int(not flag[0]), 0]].T)
    by_hand[0] += normal + np.log(2 * np.pi) / 2
    assert rows.log_densities(classes, np.array([0, 200])) == pytest.approx(by_hand)


def test_the_silhouette_is_scikit_learn_s():
    X, y = make_blobs(60, centers=3, cluster_std=4, random_state=0)
    assert silhouette(squareform(pdist(X)), y) == pytest.approx(silhouette_score(X, y))
