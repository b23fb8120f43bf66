import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from skswarm.datasets import make_fcps
from skswarm.maps import SwarmMap
from skswarm.maps.swarm import swarm_map
from skswarm.metrics import continuity, trustworthiness

CENTRES = [[0, 0, 0], [12, 0, 6], [0, 12, 12]]
X, y = make_blobs([90, 60, 40], centers=CENTRES, random_state=0)


def fit(data, **settings):
    return SwarmMap(**{"random_state": 0, "max_iter": 20, **settings}).fit(data)


def n_parts_on_a_toroid(mask):
    parts, count = ndimage.label(mask)
    for a, b in [(parts[0], parts[-1]), (parts[:, 0], parts[:, -1])]:
        for i in range(len(a)):
            if a[i] and b[i] and a[i] != b[i]:
                parts[parts == a[i]], count = b[i], count - 1
    return count


@parametrize_with_checks([SwarmMap(max_iter=2, random_state=0)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["atom", "chainlink", "hepta", "lsun", "tetra", "twodiamonds"])
def test_clusters_of_any_shape_are_found_and_each_is_one_valley(name):
    scores = []
    for seed in range(3):  # a sample can have a valley by chance
        data, truth = make_fcps(name, random_state=seed)
        model = fit(data, max_iter=10)
        scores.append(adjusted_rand_score(truth, model.labels_))
    assert np.median(scores) > 0.99
    regions = model.fitted_map_.regions()
    assert [n_parts_on_a_toroid(regions == c) for c in range(model.n_clusters_)] == [1] * len(
        set(truth)
    )
    border = (regions != np.roll(regions, 1, 0)) | (regions != np.roll(regions, 1, 1))
    assert model.umatrix_[border].mean() > 2 * model.umatrix_[*model.embedding_.T].mean()


def test_the_map_keeps_neighbours_and_gives_each_row_a_cell():
    data = make_moons(400, noise=0.05, random_state=0)[0]
    model = fit(data, max_iter=100)
    assert trustworthiness(data, model.embedding_, model.grid_shape_) > 0.99
    assert continuity(data, model.embedding_, model.grid_shape_) > 0.98
    assert len(np.unique(model.embedding_, axis=0)) == 400
    assert model.history_[-1] < model.history_[0]


@pytest.mark.parametrize("n_columns", [1, 2, 5, 30])
@pytest.mark.parametrize("draw", ["random", "standard_normal", "exponential"])
def test_data_without_structure_is_one_cluster(draw, n_columns):
    data = getattr(np.random.default_rng(0), draw)(size=(500, n_columns))
    model = fit(data, max_iter=0)
    assert model.n_clusters_ == 1
    assert np.mean(model.labels_ == -1) < 0.02


def test_the_gaps_between_whole_numbers_are_no_valleys():
    data = np.random.default_rng(0).integers(25, size=(2000, 2))
    assert fit(data, max_iter=0).n_clusters_ == 1


def test_two_camps_of_yes_or_no_answers_are_found():
    rng, camp = np.random.default_rng(0), np.arange(400) % 2
    answers = (rng.random((400, 14)) < 0.12) ^ (np.arange(14) % 2 == camp[:, None])
    assert adjusted_rand_score(camp, fit(pd.DataFrame(answers), max_iter=0).labels_) > 0.95


def test_far_rows_are_outliers_in_training_and_after():
    far = [[60, 60, 60], [60.1, 60, 60], [-40, 0, 0]]
    model = fit(np.vstack([X, far]))
    np.testing.assert_array_equal(model.labels_, [*y, -1, -1, -1])
    np.testing.assert_array_equal(model.predict([*CENTRES, [0, -50, 0]]), [0, 1, 2, -1])


def test_many_copies_of_a_far_row_are_a_cluster():
    labels = fit(np.vstack([X, np.full((20, 3), 60)])).labels_
    np.testing.assert_array_equal(labels, [*y, *[3] * 20])
    np.testing.assert_array_equal(fit([[0.0]] * 9 + [[1.0]] * 7).labels_, [0] * 9 + [1] * 7)


@pytest.mark.parametrize("n_clusters", [1, 2, 3, 4, 9, 60, 190])
def test_n_clusters_is_met(n_clusters):
    labels = fit(X, n_clusters=n_clusters).labels_
    assert set(labels) - {-1} == set(range(n_clusters))
    table = pd.crosstab(labels[labels >= 0], y[labels >= 0]).to_numpy() > 0
    assert (table.sum(axis=int(n_clusters >= 3)) == 1).all()  # blobs are split or joined, not mixed


def test_n_clusters_finds_the_weak_valley_of_iris():
    data, truth = load_iris(return_X_y=True)
    assert fit(data).n_clusters_ == 2
    assert adjusted_rand_score(truth, fit(data, n_clusters=3).labels_) > 0.7


def inputs():
    rng = np.random.default_rng(0)
    gaps = np.where(np.arange(3) == rng.integers(12, size=(len(X), 1)), np.nan, X)
    mixed = pd.DataFrame({"x": gaps[:, 0], "z": X[:, 2], "kind": np.array(list("abc"))[y]})
    words = rng.poisson(1, (len(X), 90)) * (np.arange(90) // 30 == y[:, None])
    idle = np.column_stack([X, np.ones(len(X)), np.full(len(X), np.nan)])
    return {"gaps": gaps, "mixed": mixed, "words": sparse.csr_array(words), "idle columns": idle}


@pytest.mark.parametrize("kind", inputs())
def test_every_kind_of_input(kind):
    model = fit(data := inputs()[kind])
    assert adjusted_rand_score(y, model.labels_) > 0.97
    np.testing.assert_array_equal(model.predict(data), model.labels_)
    np.testing.assert_array_equal(model.transform(data), model.embedding_)


def test_an_empty_document_is_an_outlier_and_links_no_others():
    rng, topics = np.random.default_rng(0), np.arange(360) % 3
    words = np.zeros((360, 900))
    for row, topic in zip(words[1:], topics[1:], strict=True):
        row[rng.integers(300, size=15) + 300 * topic] = 1
    model = fit(sparse.csr_array(words[:300]))
    assert model.labels_[0] == -1
    found = model.predict(sparse.csr_array(words))
    assert found[0] == -1
    assert adjusted_rand_score(topics[1:], found[1:]) == 1


def test_a_group_that_lacks_some_columns_is_a_cluster():
    data = np.where((y == 2)[:, None] & [True, False, False], np.nan, X)
    np.testing.assert_array_equal(fit(data).labels_, y)


def test_rows_that_agree_but_for_gaps_make_no_outliers():
    rng, party = np.random.default_rng(0), np.arange(400) % 2
    votes = (party[:, None] ^ (rng.random((400, 16)) < 0.1)).astype(float)
    votes[rng.random(votes.shape) < 0.06] = np.nan
    model = fit(votes, metric="gower")
    assert np.mean(model.labels_ == -1) < 0.02
    assert adjusted_rand_score(party, model.labels_) > 0.95
    np.testing.assert_array_equal(model.predict(votes), model.labels_)


def test_a_row_without_values_is_an_outlier():
    data = np.vstack([np.random.default_rng(0).normal(size=(60, 30)), np.full(30, np.nan)])
    model = fit(data)
    assert model.labels_[-1] == model.predict(data)[-1] == -1


@pytest.mark.parametrize("whole", [np.int8, np.uint64])
def test_numpy_integers_are_whole_numbers(whole):
    settings = {"n_clusters": 4, "max_iter": 100, "n_snapshots": 3, "random_state": 1, "n_jobs": 2}
    model = fit(X, **{name: whole(value) for name, value in settings.items()})
    np.testing.assert_array_equal(model.snapshots_, fit(X, **settings).snapshots_)


def test_a_dissimilarity_matrix_is_enough():
    matrix = squareform(pdist(X))
    model = fit(matrix, metric="precomputed")
    np.testing.assert_array_equal(model.labels_, y)
    np.testing.assert_array_equal(model.predict(matrix[::-1]), y[::-1])


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_unit_does_not_matter(unit):
    np.testing.assert_array_equal(fit(X * unit).labels_, y)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 7, 12])
def test_tiny_tables_and_equal_rows(n_rows):
    for data in (np.ones((n_rows, 2)), np.tile(X[y == 0][:n_rows], (2, 1))):
        model = fit(data)
        assert model.n_clusters_ == 1
        assert np.isfinite(model.umatrix_).all()
        np.testing.assert_array_equal(model.embedding_[0], model.embedding_[-n_rows])


def test_rows_beyond_the_sample_are_placed(monkeypatch):
    monkeypatch.setattr(swarm_map, "MAX_ITEMS", 100)
    model = fit(X, n_snapshots=3)
    assert len(np.unique(model.embedding_, axis=0)) == 100
    np.testing.assert_array_equal(model.labels_, y)
    np.testing.assert_array_equal(model.snapshots_[-1], model.embedding_)


def test_one_seed_gives_one_map():
    model = fit(X, n_jobs=1)
    for other in (fit(X, n_jobs=2, n_snapshots=4), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(other.embedding_, model.embedding_)
    assert (fit(X, random_state=1).embedding_ != model.embedding_).any()


def test_snapshots_run_from_a_scatter_to_the_map():
    model = fit(X, n_snapshots=5)
    assert model.snapshots_.shape == (5, len(X), 2)
    assert trustworthiness(X, model.snapshots_[0], model.grid_shape_) < 0.6
    np.testing.assert_array_equal(model.snapshots_[-1], model.embedding_)


def test_a_single_snapshot_is_the_map():
    model = fit(X, n_snapshots=1)
    np.testing.assert_array_equal(model.snapshots_, [model.embedding_])


def test_rows_with_few_values_link_no_clusters():
    gaps = np.random.default_rng(0).random(X.shape) < 0.25
    labels, telling = fit(np.where(gaps, np.nan, X)).labels_, gaps.sum(axis=1) < 2
    assert adjusted_rand_score(y[telling], labels[telling]) > 0.95


def test_a_callback_or_the_clock_stops_the_sorting():
    model = fit(X, callback=lambda progress: progress.iteration == 3, n_snapshots=9)
    assert (model.n_iter_, model.stop_reason_) == (3, "callback")
    np.testing.assert_array_equal(model.snapshots_[-1], model.embedding_)
    model = fit(X, max_time=1e-9)
    assert (model.n_iter_, model.stop_reason_) == (1, "max_time")
    np.testing.assert_array_equal(model.labels_, y)


@pytest.mark.parametrize("shape", [(20, 19), (1, 400), (190, 2)])
def test_a_crowded_or_thin_grid_still_gives_each_row_a_cell(shape):
    model = fit(X, grid_shape=shape, n_clusters=12)
    assert model.umatrix_.shape == shape
    assert len(np.unique(model.embedding_, axis=0)) == len(X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"grid_shape": (10, 10)}, "10 × 10 is too small for 190 distinct rows"),
        ({"n_clusters": 191}, "only 190 distinct rows"),
        ({"n_clusters": 0}, "n_clusters must be"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        fit(X, **settings)
