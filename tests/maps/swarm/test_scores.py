import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons

import skswarm
from skswarm.core.data.frames import as_table
from skswarm.maps import SwarmMap
from skswarm.maps.items import EUCLIDEAN, Items
from skswarm.maps.swarm.scores.confidence import Confidence
from skswarm.maps.swarm.scores.outliers import TableScorer
from skswarm.maps.swarm.scores.stability import best_jaccard

GROUP = np.arange(120) % 2


def quick(*arguments, **settings):
    return SwarmMap(*arguments, max_iter=2, random_state=0, n_jobs=1, **settings)


def customers(seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(120, 4)) + 8 * GROUP[:, None], columns=[*"abcd"])
    frame["plan"] = np.array(["basic", "gold"])[GROUP]
    frame["idle"], frame["coin"] = rng.normal(size=120), rng.choice(["heads", "tails"], 120)
    frame.loc[10:19, "b"], frame.loc[15:24, "plan"] = np.nan, None
    return frame


@pytest.fixture(scope="module")
def fitted():
    frame = customers()
    frame.loc[3, "idle"], frame.loc[4, "idle"], frame.loc[6, "c"] = 1e9, 40, 20
    return quick().fit(frame), frame


def test_a_column_is_no_reason_for_a_row_that_lies_among_its_neighbours_there():
    table = as_table(np.c_[np.arange(41.0), np.arange(41) ** 2])
    reasons = TableScorer.of(table, np.random.default_rng(0)).score(table).reasons
    assert reasons[[20, 40]].tolist() == [[-1, -1, -1], [1, 0, -1]]


def test_the_score_is_the_distance_to_the_nearest_rows():
    X = np.random.default_rng(0).normal(size=(60, 3)) * [1, 10, 100]
    table = as_table(X)
    scores = TableScorer.of(table, np.random.default_rng(0)).score(table).scores
    squares = np.sort(cdist(X / X.std(axis=0), X / X.std(axis=0), "sqeuclidean"))
    expected = np.sqrt(squares[:, 1:6].mean(axis=1))
    np.testing.assert_allclose(scores, expected / np.median(expected))


def test_wild_cells_lead_even_in_an_idle_column_and_behind_a_wilder_one(fitted):
    model, _ = fitted
    assert model.feature_importances_[5] == 0
    assert np.argsort(-model.outlier_scores_)[:2].tolist() == [3, 4]
    assert model.outlier_columns_[[3, 4, 6], 0].tolist() == ["idle", "idle", "c"]
    assert model.outlier_columns_[3].tolist() == ["idle", None, None]


def test_new_rows_are_odd_by_a_new_category_or_a_mix_of_groups_but_not_by_blanks(fitted):
    model, _ = fitted
    new = customers(1)[:4].assign(idle=0.0)
    new.loc[0, "coin"], new.loc[1, "a"], new.loc[2, ["a", "c", "idle"]] = "edge", -2, np.nan
    scores = model.predict_outlier_scores(new)
    assert min(scores[:2]) > 2 > 1.3 > max(scores[2:])
    assert model.predict_outlier_columns(new)[:2, 0].tolist() == ["coin", "a"]


@pytest.mark.parametrize("kind", ["numbers", "categories", "mixed with blanks"])
def test_the_confidence_is_how_often_the_cluster_is_right(kind):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=3000)
    X = 2 * np.eye(5)[truth] + rng.normal(size=(3000, 5))
    is_true = rng.random((3000, 5)) < [0.6, 0.7, 0.4, 0.5, 0.55]  # unequal, so that few rows tie
    said = np.where(is_true, truth[:, None], rng.integers(3, size=(3000, 5)))
    if kind == "categories":
        X = pd.DataFrame(said).astype("category")
    elif kind != "numbers":
        X = pd.DataFrame(X[:, :3]).join(
            pd.DataFrame(said[:, :2], columns=[3, 4]).astype("category")
        )
        X = X.mask(rng.random(X.shape) < 0.15)
    model = quick(3, n_resamples=0).fit(X[:1000])
    labels = np.r_[model.labels_, model.predict(X[1000:])]
    confidence = np.r_[model.probabilities_, model.predict_confidence(X[1000:])]
    shared = pd.crosstab(labels[labels >= 0], truth[labels >= 0]).to_numpy()
    is_right = linear_sum_assignment(-shared)[1][labels] == truth
    for low, high in ((0.01, 0.7), (0.7, 0.9), (0.9, 1.01)):
        held = (low <= confidence) & (confidence < high)
        assert confidence[held].mean() == pytest.approx(is_right[held].mean(), abs=0.08)


def test_bent_clusters_with_a_gap_between_them_are_sure():
    X, labels = make_moons(400, noise=0.05, random_state=0)
    items = Items.dense(EUCLIDEAN, X)
    confidence = Confidence.of(items, np.arange(2), labels, np.ones(400, int))
    assert confidence.probabilities(items, items, labels).min() > 0.95


def test_a_few_kinds_of_row_with_many_copies_are_sure():
    items, labels = Items.dense(EUCLIDEAN, np.eye(4)), np.arange(4)
    confidence = Confidence.of(items, np.arange(4), labels, np.full(4, 50))
    assert confidence.probabilities(items, items, labels).min() > 0.99


def test_jaccard_by_hand():
    labels, again = np.array([0, 0, 0, 2, 2]), np.array([5, 5, 1, 1, 1])
    found = best_jaccard(labels, again, np.array([1, 1, 1, 1, 3]), 3)
    np.testing.assert_allclose(found, [2 / 3, np.nan, 4 / 5])


def test_real_groups_are_stable_and_cuts_through_noise_are_not(fitted):
    assert fitted[0].cluster_stability_.min() > 0.95
    noise = np.random.default_rng(0).random((300, 2))
    assert quick(4).fit(noise).cluster_stability_.mean() < 0.7
    finer = fitted[0].recut(5)
    assert finer.cluster_stability_.shape == (5,)
    assert finer.cluster_stability_.min() < 0.7
    assert finer.probabilities_.mean() < fitted[0].probabilities_.mean()
    assert np.array_equal(finer.outlier_scores_, fitted[0].outlier_scores_)


def test_resamples_change_nothing_else(fitted):
    model = quick(n_resamples=0).fit(fitted[1])
    assert not hasattr(model, "cluster_stability_")
    for name in ("labels_", "embedding_", "probabilities_", "outlier_scores_"):
        assert np.array_equal(getattr(model, name), getattr(fitted[0], name))


@pytest.mark.parametrize("kind", ["auto", "gower", "cosine", "sparse", "precomputed"])
def test_every_metric_scores_training_and_new_rows_alike_and_is_saved(kind, tmp_path):
    X = np.random.default_rng(0).random((120, 4)) + 5 * np.eye(4)[GROUP]
    X[7, 3] = 9
    X = {"sparse": sparse.csr_array(X), "precomputed": cdist(X, X)}.get(kind, X)
    model = quick(2, metric="auto" if kind == "sparse" else kind).fit(X)
    assert model.outlier_scores_.argmax() == 7
    assert model.outlier_columns_[7, 0] == (None if kind == "precomputed" else "x3")
    assert np.array_equal(model.probabilities_ > 0.9, model.labels_ >= 0)
    skswarm.save(model, tmp_path / "map.json")
    for each in (model, skswarm.load(tmp_path / "map.json")):
        assert np.array_equal(each.cluster_stability_, model.cluster_stability_)
        assert np.array_equal(each.outlier_scores_, model.outlier_scores_)
        np.testing.assert_allclose(each.predict_outlier_scores(X), model.outlier_scores_)
        np.testing.assert_allclose(each.predict_confidence(X), model.probabilities_)
        assert np.array_equal(each.predict_outlier_columns(X), model.outlier_columns_)


def test_a_file_keeps_idle_categories_and_an_older_one_says_what_it_lacks(fitted, tmp_path):
    (model, frame), path = fitted, tmp_path / "map.json"
    skswarm.save(model, path)
    assert np.array_equal(skswarm.load(path).predict_outlier_scores(frame), model.outlier_scores_)
    document = json.loads(path.read_text())
    del document["model"]["scores"]
    path.write_text(json.dumps(document))
    older = skswarm.load(path)
    assert np.array_equal(older.predict(frame), model.predict(frame))
    assert not hasattr(older, "probabilities_")
    with pytest.raises(ValueError, match="earlier release"):
        older.predict_outlier_scores(frame)


def test_a_stream_scores_each_batch_and_drops_its_stability():
    model, batch = quick().partial_fit(customers()), customers(1)[:50]
    batch.loc[9, "idle"] = 30
    model.partial_fit(batch)
    assert (model.outlier_scores_.argmax(), model.outlier_columns_[9, 0]) == (9, "idle")
    assert model.probabilities_.shape == (50,)
    assert not hasattr(model, "cluster_stability_")


def test_a_row_that_a_label_puts_among_strangers_has_a_low_confidence():
    known = [None] * 120
    known[0:5] = "even", "odd", "even", "odd", "odd"
    model = quick().fit(customers(), partial_labels=known)
    assert model.probabilities_[4] < 0.5 < np.delete(model.probabilities_, 4).mean()
