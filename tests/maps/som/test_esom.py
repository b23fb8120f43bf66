import doctest
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from skswarm.core.grid import Grid
from skswarm.core.progress import Monitor
from skswarm.datasets import make_fcps
from skswarm.maps import ESOM, u_matrix
from skswarm.maps.som import esom
from skswarm.maps.som.batch import BLOCK_ROWS, Matcher, Training, block_statistics, train
from skswarm.metrics import quantization_error, topographic_error

GEOMETRIES = [(True, False), (False, False), (True, True), (False, True)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def small(**settings):
    return ESOM(**{"grid_shape": (16, 22), "random_state": 0, **settings})


def slow_epoch(rows, codebook, grid, sigma):
    """Equation 2 of Herrmann and Ultsch, a row and a unit at a time."""
    best = [np.nansum((codebook - row) ** 2, axis=1).argmin() for row in rows]
    updated = np.empty_like(codebook)
    for unit in range(grid.n_cells):
        h = np.exp(-(grid.distances(np.array(best), unit) ** 2) / (2 * sigma**2))
        updated[unit] = h @ np.nan_to_num(rows) / (h @ ~np.isnan(rows))
    return updated


@parametrize_with_checks([ESOM((12, 16), max_iter=8, n_jobs=1)])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_the_docstring_s_example():
    result = doctest.testmod(esom)
    assert result.attempted
    assert not result.failed


def test_an_epoch_by_hand():
    # 0 and 2 choose the first unit and 10 the second. At this width, a neighbour counts half.
    rows, units = np.array([[0.0], [2], [10]]), np.array([[1.0], [8]])
    monitor, sigma = Monitor(1, None, None, 0), (2 * np.log(2)) ** -0.5
    trained = train(Training.of(rows, map), units, Grid(1, 2, toroidal=False), [sigma], monitor)
    assert trained.ravel() == pytest.approx([(2 + 5) / 2.5, (1 + 10) / 2])
    assert monitor.history == pytest.approx([4 / 3])


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(("toroidal", "hexagonal"), GEOMETRIES)
def test_training_matches_its_slow_twin(rng, toroidal, hexagonal, missing):
    grid, sigmas = Grid(6, 9, toroidal, hexagonal), [2, 1.2, 0.7]
    rows, start = rng.normal(size=(80, 5)), rng.normal(size=(grid.n_cells, 5))
    rows[rng.random(rows.shape) < missing] = np.nan
    expected = start
    for sigma in sigmas:
        expected = slow_epoch(rows, expected, grid, sigma)
    trained = train(Training.of(rows, map), start, grid, sigmas, Monitor(3, None, None, 0))
    assert trained == pytest.approx(expected)


def test_statistics_add_up_over_blocks_with_and_without_gaps(rng):
    rows, matcher = rng.normal(size=(300, 4)), Matcher.of(rng.normal(size=(20, 4)))
    rows[200::3, 1] = np.nan
    whole = block_statistics(matcher, rows)
    added = block_statistics(matcher, rows[:130]).plus(block_statistics(matcher, rows[130:]))
    for part, expected in zip(added, whole, strict=True):
        assert part == pytest.approx(expected)
    assert whole.counts.sum(axis=0).tolist() == [300, 266, 300, 300]


@pytest.mark.parametrize("n_far", [20, 100, 200])
def test_best_matches_stay_exact_in_a_group_far_from_the_rest(rng, n_far):
    units = rng.normal(size=(200, 3))
    units[:n_far] += 1e5
    rows = units + rng.normal(size=units.shape)
    assert (Matcher.of(units).best(rows, None) == cdist(rows, units).argmin(axis=1)).all()


@pytest.mark.parametrize(("toroidal", "hexagonal"), GEOMETRIES)
def test_one_geometry_serves_training_errors_and_landscape(rng, toroidal, hexagonal):
    X, geometry = rng.random((400, 2)), {"toroidal": toroidal, "hexagonal": hexagonal}
    model = small(**geometry).fit(X)
    units = model.codebook_.reshape(-1, 2)
    assert (model.grid_.cells(model.embedding_) == cdist(X, units).argmin(axis=1)).all()
    assert model.umatrix_ == pytest.approx(u_matrix(model.codebook_, **geometry))
    assert quantization_error(X, model.codebook_) < 0.05
    # A square can lie flat on a plane, but must fold on a toroid.
    assert topographic_error(X, model.codebook_, **geometry) < (0.5 if toroidal else 0.1)


def test_one_seed_gives_one_map_at_any_n_jobs():
    X, _ = make_blobs(2 * BLOCK_ROWS + 7, 8, random_state=0)
    one, three = (small(n_jobs=n_jobs, max_iter=5).fit(X) for n_jobs in (1, 3))
    for name in ("codebook_", "embedding_", "labels_", "history_"):
        assert np.array_equal(getattr(one, name), getattr(three, name))
    assert not np.array_equal(small(random_state=1, max_iter=5).fit(X).codebook_, one.codebook_)


@pytest.mark.parametrize("name", ["hepta", "twodiamonds", "golfball"])
def test_clusters_are_found_and_hold_new_rows(name):
    (X, y), (new, truth) = (make_fcps(name, 600, seed) for seed in (0, 1))
    model = ESOM(random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.9
    assert adjusted_rand_score(truth, model.predict(new)) > 0.9
    assert (model.predict(X) == model.labels_).all()
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()


def test_a_map_that_folds_through_one_gaussian_finds_one_cluster(rng):
    assert ESOM(random_state=0).fit(rng.normal(size=(5000, 4))).n_clusters_ == 1


def test_rounded_values_are_not_clusters(rng):
    assert ESOM(random_state=0).fit(rng.normal(0, 3, (1500, 2)).round()).n_clusters_ == 1


@pytest.mark.parametrize(("factor", "shift"), [(1e-100, 0), (1e100, 0), (1, 1e8)])
def test_the_data_s_unit_and_origin_do_not_matter(factor, shift):
    X, y = make_blobs(200, 8, random_state=0)
    assert adjusted_rand_score(y, small().fit_predict(X * factor + shift)) == 1


def test_missing_values_and_useless_columns(rng):
    X, y = make_blobs(300, 8, random_state=0)
    X[rng.random(X.shape) < 0.15] = np.nan
    wider = np.column_stack([np.full(300, 7), X, np.full(300, np.nan)])
    model, plain = (small(scale="standard").fit(rows) for rows in (wider, X))
    assert adjusted_rand_score(y, model.labels_) > 0.98
    assert np.isnan(model.codebook_[..., [0, -1]]).all()
    assert np.array_equal(model.codebook_[..., 1:-1], plain.codebook_)
    # The codebook is in the columns' own units.
    assert plain.codebook_.mean(axis=(0, 1)) == pytest.approx(np.nanmean(X, axis=0), abs=1.5)
    X[0] = np.nan
    assert adjusted_rand_score(y[1:], small().fit_predict(X)[1:]) > 0.98


@pytest.mark.parametrize("n_distinct", [1, 2, 3, 4, 7])
def test_copies_share_a_cell_and_a_cluster(rng, n_distinct):
    which = np.arange(90) % n_distinct
    model = small().fit(rng.normal(size=(n_distinct, 9))[which])
    assert np.isfinite(model.umatrix_).all()
    assert (model.embedding_ == model.embedding_[which]).all()
    assert adjusted_rand_score(which, model.labels_) == 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (2, 2)])
def test_tiny_and_thin_grids(rng, shape):
    model = ESOM(shape, toroidal=False, hexagonal=True).fit(rng.random((40, 2)))
    assert np.isfinite(model.codebook_).all()
    assert model.umatrix_.shape == shape


def test_memory_is_far_below_rows_by_units(rng):
    X = rng.random((20_000, 8))
    small().fit(X[:20])  # compiles
    tracemalloc.start()
    ESOM(max_iter=1, n_jobs=1).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 4000 / 2


def test_a_callback_or_the_clock_stops_training(rng):
    X = rng.random((50, 2))
    model = small(callback=lambda progress: progress.iteration == 3).fit(X)
    assert (model.stop_reason_, model.n_iter_, model.n_evals_) == ("callback", 3, 150)
    assert small(max_time=1e-9).fit(X).stop_reason_ == "max_time"


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({"grid_shape": (501, 2)}, np.eye(3), "at most 500 units a side"),
        ({"grid_shape": (5, 6), "hexagonal": True}, np.eye(3), "even number of rows"),
        ({"sigma_start": 1, "sigma_end": 2}, np.eye(3), "must not exceed sigma_start"),
        ({"max_iter": 0}, np.eye(3), "max_iter must be"),
        ({}, sparse.eye_array(3), "SwarmMap and UStarC take those"),
        ({}, pd.DataFrame({"colour": ["red", "blue"]}), "SwarmMap and UStarC take those"),
    ],
)
def test_bad_input(settings, X, message):
    with pytest.raises(ValueError, match=message):
        ESOM(**settings).fit(X)
