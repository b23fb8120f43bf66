"""The ant maps as users meet them."""

import _thread
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, homogeneity_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from skswarm.datasets import make_planted_graph, make_square
from skswarm.maps import A4C, ATTA, EmergentACC, LumerFaieta, PreyModel, kuntz_dissimilarity
from skswarm.metrics import f_measure, minimal_path_length

SHORT = {"max_iter": 10, "random_state": 0, "n_jobs": 1}
MODELS = [
    LumerFaieta(n_steps=2000, **SHORT),
    EmergentACC(n_ants=10, n_steps=2000, grid_shape=(20, 20), **SHORT),
    ATTA(n_ants=4, n_steps=2000, **SHORT),
    A4C(**SHORT),
    PreyModel(n_steps=1000, **SHORT),
]
X, y = make_blobs(60, centers=[(0, 0), (0, 9), (9, 0)], random_state=0)


@pytest.fixture(params=MODELS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


@parametrize_with_checks(MODELS)
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def neighbours_agree(model, classes):
    """The share of rows whose nearest on the map is of their class."""
    cells = model.grid_.cells(model.embedding_)
    nearest = model.grid_.tree(cells).query(model.grid_.points(cells), 2)[1][:, 1]
    return np.mean(classes[nearest] == classes)


def inputs():
    rng = np.random.default_rng(0)
    gaps = np.where(rng.random((60, 6)) < 0.1, np.nan, np.tile(X, 3))
    mixed = pd.DataFrame({"x": gaps[:, 0], "kind": np.array(list("abc"), object)[y], "on": y == 1})
    mixed.loc[::13, "kind"] = None
    words = rng.poisson(2, (60, 30)) * (np.arange(30) // 10 == y[:, None])
    return {"numbers": X, "gaps": gaps, "mixed": mixed, "words": sparse.csr_matrix(words)}


@pytest.mark.parametrize("kind", inputs())
def test_every_kind_of_input_is_sorted(model, kind):
    data = inputs()[kind]
    assert neighbours_agree(model.fit(data), y) > 0.8  # chance is a third
    assert model.umatrix_.shape == model.grid_shape_
    assert np.isfinite(model.umatrix_).all()
    np.testing.assert_array_equal(model.predict(data), model.labels_)


def test_a_dissimilarity_matrix_gives_the_vectors_map(model):
    matrix, expected = squareform(pdist(X)), model.fit_transform(X)
    model.set_params(metric="precomputed")
    np.testing.assert_array_equal(model.fit_transform(matrix), expected)
    np.testing.assert_array_equal(model.predict(matrix[::-1]), model.labels_[::-1])


def test_units_and_idle_columns_change_nothing(model):
    padded = np.column_stack([np.full(60, np.nan), X * 2.0**-40, np.full(60, 7)])
    np.testing.assert_array_equal(model.fit_transform(padded), model.fit_transform(X))


def test_equal_rows_share_a_cell_and_a_cluster(model):
    rows = np.random.default_rng(0).integers(60, size=500)
    model.set_params(n_snapshots=2).fit(X[rows])
    for found in (model.labels_, model.embedding_, model.snapshots_[0]):
        assert len(np.unique(np.column_stack([rows, found]), axis=0)) == len(set(rows))
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()


@pytest.mark.parametrize("rows", [[0], [0] * 20, [0, 1], [0, 1, 2, 2]])
def test_few_distinct_rows(model, rows):
    model.set_params(n_snapshots=3).fit(X[rows])
    assert np.isfinite(model.umatrix_).all()
    assert model.snapshots_.shape == (3, len(rows), 2)
    assert len(np.unique(model.embedding_, axis=0)) == len(set(rows)) >= model.n_clusters_


@pytest.mark.parametrize("shape", [(1, 61), (31, 2), (7, 30)])
def test_narrow_and_nearly_full_grids(model, shape):
    cells = model.set_params(grid_shape=shape, max_iter=1).fit_transform(X)
    assert len(np.unique(cells, axis=0)) == 60
    assert model.umatrix_.shape == shape
    assert (cells < shape).all()


def test_a_grid_too_small_is_named(model):
    with pytest.raises(ValueError, match="6 × 10 is too small for 60 distinct rows"):
        model.set_params(grid_shape=(6, 10)).fit(X)


def test_every_setting_is_checked(model):
    for name in model.get_params().keys() - {"verbose", "random_state", "categorical_features"}:
        with pytest.raises(ValueError, match=f"^{name} must be"):
            clone(model).set_params(**{name: "much"}).fit(X)


def test_snapshots_lead_from_the_scatter_to_the_map_and_do_not_change_it(model):
    scatter = clone(model).set_params(max_iter=0).fit_transform(X)
    final = model.fit_transform(X)
    assert model.snapshots_.shape == (0, 60, 2)
    snapshots = model.set_params(n_snapshots=7, n_jobs=2).fit(X).snapshots_
    assert snapshots.shape == (7, 60, 2)
    assert np.all(snapshots[0] == scatter, axis=1).sum() >= 50  # ATTA's ants start loaded
    np.testing.assert_array_equal(snapshots[-1], final)
    np.testing.assert_array_equal(model.embedding_, final)


def test_a_run_can_be_stopped(model):
    model.set_params(callback=lambda progress: progress.iteration == 3).fit(X)
    assert (model.stop_reason_, model.n_iter_, len(model.history_)) == ("callback", 3, 3)
    model.set_params(callback=None, n_steps=10**9, max_iter=10**18, max_time=0.02).fit(X)
    assert (model.stop_reason_, model.n_iter_) == ("max_time", 1)
    assert len(np.unique(model.embedding_, axis=0)) == 60


def test_ctrl_c_is_felt_within_an_iteration(model):
    model.fit(X).set_params(n_steps=10**9, max_time=30)
    started = time.perf_counter()
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)
    assert time.perf_counter() - started < 10


def test_a_long_table_needs_no_matrix_of_dissimilarities():
    rows = np.random.default_rng(0).random((20_000, 2))
    model = ATTA(max_iter=1, n_steps=100, grid_shape=(160, 160), max_radius=2).fit(X)
    tracemalloc.start()
    try:
        model.fit(rows)
        assert tracemalloc.get_traced_memory()[1] < 50e6  # the matrix would take 1.6e9
    finally:
        tracemalloc.stop()


def test_atta_finds_the_square_s_four_groups():
    rows, groups = make_square(random_state=0)
    model = ATTA(random_state=0).fit(rows)
    assert model.n_clusters_ == 4
    assert f_measure(groups, model.labels_) > 0.95


def test_a_graph_s_groups_form_heaps():
    adjacency, groups = make_planted_graph(random_state=0)
    model = LumerFaieta(metric="precomputed", probabilities="deneubourg", k2=0.3, random_state=0)
    assert adjusted_rand_score(groups, model.fit_predict(kuntz_dissimilarity(adjacency))) > 0.8


@pytest.mark.parametrize("use_ants", [True, False])
def test_only_the_traditional_objective_packs_items(use_ants):
    rows, _ = make_square(200, random_state=0)
    crowding = {}
    for objective in ("traditional", "emergent"):
        model = EmergentACC(objective=objective, use_ants=use_ants, n_ants=10, random_state=0)
        model.set_params(grid_shape=(40, 40), radius=2).fit(rows)
        cells = model.grid_.cells(model.embedding_)
        crowding[objective] = len(model.grid_.tree(cells).query_pairs(2))
        assert minimal_path_length(rows, model.embedding_, (40, 40)) / 200 < pdist(rows).mean() / 2
    assert crowding["traditional"] > 1.5 * crowding["emergent"]


def test_a4c_s_labels_spread_among_like_ants():
    model = A4C(random_state=0).fit(X)
    assert model.n_clusters_ < 15
    assert homogeneity_score(y, model.labels_) > 0.9


def test_the_prey_model_takes_a_number_of_clusters():
    assert adjusted_rand_score(y, PreyModel(n_clusters=3, random_state=0).fit_predict(X)) > 0.9


@pytest.mark.parametrize("whole", [np.int8, np.uint64])
def test_numpy_integers_are_whole_numbers(model, whole):
    model.set_params(n_steps=100, n_snapshots=3)
    small = {name: v for name, v in model.get_params().items() if type(v) is int and v < 128}
    narrow = {name: whole(v) for name, v in small.items()}
    found = clone(model).set_params(**narrow).fit(X)
    np.testing.assert_array_equal(found.snapshots_, model.fit(X).snapshots_)
    np.testing.assert_array_equal(found.labels_, model.labels_)
