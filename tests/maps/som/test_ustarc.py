import doctest

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.random_projection import GaussianRandomProjection
from sklearn.utils.estimator_checks import parametrize_with_checks

from skswarm.core.grid import Grid
from skswarm.datasets import make_fcps, make_square
from skswarm.maps import ESOM, UStarC
from skswarm.maps.items import EUCLIDEAN, PRECOMPUTED, Items
from skswarm.maps.landscape.u_map import coordinates, retrieve
from skswarm.maps.som import ustarc

SHAPE = (16, 22)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@parametrize_with_checks([UStarC(ESOM((12, 16), max_iter=8, n_jobs=1), n_jobs=1)])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_the_docstring_s_example():
    result = doctest.testmod(ustarc)
    assert result.attempted
    assert not result.failed


def test_by_default_it_reads_an_esom():
    X, _ = make_fcps("hepta", random_state=0)
    settings = {"grid_shape": SHAPE, "hexagonal": True, "random_state": 3}
    ours, esom = UStarC(n_jobs=2, **settings).fit(X), ESOM(n_jobs=1, **settings).fit(X)
    assert np.array_equal(ours.embedding_, esom.embedding_)
    assert np.array_equal(ours.umatrix_, esom.umatrix_)
    assert adjusted_rand_score(ours.labels_, esom.labels_) == 1


def test_a_gap_parts_shapes_and_a_dip_parts_groups_that_touch():
    X, y = make_fcps("lsun", random_state=0)
    assert adjusted_rand_score(y, UStarC(X).fit_predict(X)) > 0.98
    X, y = make_square(random_state=1)
    model = UStarC(X).fit(X)
    assert model.n_clusters_ == 4
    assert adjusted_rand_score(y, model.labels_) > 0.9
    assert (model.predict(X) == model.labels_).all()


@pytest.mark.parametrize("draw", ["random", "standard_normal"])
def test_data_without_structure_is_one_cluster(rng, draw):
    X = getattr(rng, draw)((800, 2))
    assert UStarC(X).fit(X).n_clusters_ == 1


@pytest.mark.parametrize("stretch", [1, 10])
def test_evenly_spread_rows_are_parted_by_their_values_and_across_the_seam(rng, stretch):
    grid = Grid(20 * stretch, 30 * stretch)
    places = np.mgrid[:20, :30].reshape(2, -1).T
    inside = (places[:, 1] >= 8) & (places[:, 1] < 20)
    rows = Items.dense(EUCLIDEAN, rng.normal(30 * inside[:, None], 1, (600, 3)))
    heights, labels = retrieve(rows, grid, grid.cells(places * stretch))
    assert heights.shape == grid.shape
    assert (labels == inside).all()
    profile = heights.mean(axis=0)[::stretch]
    assert profile[[7, 8, 19, 20]].min() > 5 * profile[[0, 14, 29]].max()


def test_given_cells_keep_their_grid(rng):
    places = rng.integers(10, size=(50, 2))
    model = UStarC(places, grid_shape=(10, 12), hexagonal=True).fit(rng.random((50, 3)))
    assert (model.embedding_ == places).all()
    assert model.grid_ == Grid(10, 12, True, True)


def test_a_projection_is_cloned_and_seeded(rng):
    X, projection = rng.random((60, 5)), make_pipeline(GaussianRandomProjection(2))
    first, again, other = (
        UStarC(projection, random_state=np.random.default_rng(seed)).fit_transform(X)
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert projection[0].random_state is None


def test_landmarks_recover_euclidean_distances(rng):
    X = rng.normal(size=(600, 4))
    vectors = coordinates(Items.dense(PRECOMPUTED, cdist(X, X)))
    assert np.allclose(cdist(vectors, vectors), cdist(X, X))


@pytest.mark.parametrize("form", ["precomputed", "gaps", "sparse", "mixed"])
def test_every_form_of_data(rng, form):
    X, y = make_blobs(240, 8, random_state=0)
    data = {
        "precomputed": cdist(X, X),
        "gaps": np.where(rng.random(X.shape) < 0.05, np.nan, X),
        "sparse": sparse.csr_array(X),
        "mixed": pd.DataFrame({"kind": np.array(["a", "b", "c"])[y], "x": X[:, 0], "y": X[:, 1]}),
    }[form]
    metric = "precomputed" if form == "precomputed" else "auto"
    model = UStarC(metric=metric, random_state=0).fit(data)
    assert adjusted_rand_score(y, model.labels_) > 0.95
    assert (model.predict(data) == model.labels_).all()


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:sklearn")
@pytest.mark.parametrize("projection", [None, PCA(2), np.arange(20).reshape(10, 2)])
def test_equal_rows_are_one_cluster_in_one_cell(projection):
    model = UStarC(projection).fit(np.ones((10, 3)))
    assert not model.labels_.any()
    assert not model.umatrix_.any()
    assert len(np.unique(model.embedding_, axis=0)) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"projection": "tsne"}, "an estimator with fit_transform"),
        ({"projection": PCA(3)}, "two columns, not 3"),
        ({"projection": np.eye(2)}, "X has 4 rows, but the projection 2"),
        ({"projection": np.full((4, 2), np.nan)}, "projection contains NaN"),
        ({"projection": np.full((4, 2), 5), "grid_shape": (5, 5)}, "whole numbers from 0"),
    ],
)
def test_bad_input(settings, message):
    with pytest.raises(ValueError, match=message):
        UStarC(**settings).fit(np.eye(4))
