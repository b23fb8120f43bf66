import numpy as np
import pytest
from scipy.stats import norm
from sklearn.datasets import make_blobs

import skswarm
from skswarm.core.grid import Grid
from skswarm.maps import SwarmMap
from skswarm.maps.graph import Graph
from skswarm.maps.items import EUCLIDEAN, Items
from skswarm.maps.swarm.layout.gaps import Gaps, _with_slopes
from skswarm.report.maps.borders import border_sentences
from skswarm.report.maps.terrain import Terrain
from skswarm.report.maps.text import map_text

CORNERS = [[0, 0], [20, 0], [0, 20], [20, 20]]


def fit(X, **settings):
    return SwarmMap(max_iter=10, random_state=0, **settings).fit(X)


def relief(model):
    """The median height on the borders, over that under the rows."""
    regions = model.fitted_map_.regions()
    border = (regions != np.roll(regions, 1, 0)) | (regions != np.roll(regions, 1, 1))
    return np.median(model.umatrix_[border]) / np.median(model.umatrix_[*model.embedding_.T])


@pytest.mark.parametrize("draw", ["random", "standard_normal"])
@pytest.mark.parametrize("n_columns", [2, 8])
def test_noise_cut_in_four_is_level_and_is_said_to_be(draw, n_columns):
    model = fit(getattr(np.random.default_rng(0), draw)((600, n_columns)), n_clusters=4)
    assert relief(model) < 1.4
    low, high = Terrain(model, 50).height_range
    assert model.umatrix_.max() < low + 0.15 * (high - low)  # all in the green tints
    assert border_sentences(model) == [
        "There is no gap between clusters 0, 1, 2 and 3: "
        "their borders are only cuts through continuous data."
    ]


def test_separate_blobs_have_ridges_whatever_their_labels():
    X = make_blobs(400, centers=CORNERS, random_state=0)[0]
    model, whole = fit(X), fit(X, n_clusters=1)
    assert relief(model) > 5
    assert border_sentences(model)[0].startswith("Every border between clusters is a gap")
    assert whole.umatrix_.max() == model.umatrix_.max()
    assert border_sentences(whole) == []


@pytest.mark.parametrize("apart", [2, 4, 5])
def test_a_ridge_is_as_high_as_the_density_falls(apart):
    X, y = make_blobs(4000, centers=[[0, 0], [apart, 0]], random_state=0)
    graph = Graph.of(Items.dense(EUCLIDEAN, X), np.random.default_rng(0))
    gaps = Gaps.of(graph, 1 * (X[:, 0] > apart / 2), np.ones(len(y)))
    fall = (norm.pdf(0) + norm.pdf(apart)) / (2 * norm.pdf(apart / 2))
    crest = gaps.heights(Grid(80, 80), np.argsort(np.argsort(X[:, 0]))).max()
    assert crest < 2 if fall < 2 else 0.6 * fall < crest < 1.3 * fall


def test_each_kind_of_border_is_named_also_in_a_saved_map(tmp_path):
    X = make_blobs(1500, centers=[[0, 0], [4.2, 0], [0, 25]], random_state=0)[0]
    model = fit(X, n_clusters=3)
    first, second = sorted(model.predict([[0, 0], [4.2, 0]]))
    skswarm.save(model, tmp_path / "map.json")
    assert (
        f"The rows thin out between clusters {first} and {second}, but leave no clear gap.\n"
        "Every other border is a gap"
    ) in map_text(skswarm.load(tmp_path / "map.json"))


def test_a_finer_cut_measures_its_new_border():
    X = make_blobs(1000, centers=[[0, 0], [4.2, 0]], random_state=0)[0]
    assert border_sentences(fit(X, n_clusters=1).recut(2))[0].startswith("The rows thin out")


def test_a_narrow_empty_strip_is_a_gap():
    X = np.random.default_rng(0).random((1000, 2))
    model = fit(X[abs(X[:, 0] - 0.5) > 0.03])
    assert border_sentences(model)[0].startswith("Every border between clusters is a gap")


def test_a_short_border_that_is_empty_by_chance_is_no_gap():
    model = fit(np.random.default_rng(2026).random((200, 2)), n_clusters=4)
    assert model.umatrix_.max() < 6


@pytest.mark.parametrize("step", [0.25, 0.5])
def test_the_steps_between_rounded_values_are_no_valleys(step):
    X = np.random.default_rng(0).normal(size=(600, 5))
    X[:, 0] = np.round(X[:, 0] / step) * step
    graph = Graph.of(Items.dense(EUCLIDEAN, X), np.random.default_rng(0))
    gaps = Gaps.of(graph, 1 * (X[:, 0] > 0), np.ones(len(X)))
    assert gaps.heights(Grid(30, 30), np.arange(len(X))).max() < 2


def test_heaps_of_equal_rows_have_gaps_between_them():
    model = fit(np.repeat(CORNERS, 20, axis=0))
    assert border_sentences(model)[0].startswith("Every border between clusters is a gap")


def test_a_stream_keeps_the_scale():
    X, model = make_blobs(600, centers=CORNERS, random_state=0)[0], SwarmMap(random_state=0)
    for batch in np.split(X, 3):
        model.partial_fit(batch)
    assert border_sentences(model)[0].startswith("Every border between clusters is a gap")


def test_slopes_are_the_highest_of_all_hills():
    grid, crests = Grid(12, 14), np.zeros((12, 14))
    crests[0, 0], crests[3, 12] = 9, 4
    apart = grid.distances(np.arange(grid.n_cells)[:, None], np.flatnonzero(crests))
    hills = ([9, 4] * np.exp(-((apart / 2) ** 2) / 2)).max(axis=1)
    np.testing.assert_allclose(_with_slopes(crests, 2).ravel(), hills, atol=1e-8)
