import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skswarm.maps import SwarmMap
from skswarm.maps.graph import Graph, components
from skswarm.maps.items import EUCLIDEAN, Items
from skswarm.maps.swarm import swarm_map
from skswarm.maps.swarm.constrained.assignment import NoAssignmentError, Sizes, assign
from skswarm.maps.swarm.constrained.clustering import near_pairs
from skswarm.maps.swarm.layout.territories import strays

# Rows 0 to 39, 40 to 69 and 70 to 89.
X, BLOBS = make_blobs(
    [40, 30, 20], centers=[[0, 0], [20, 0], [0, 20]], shuffle=False, random_state=0
)
IRIS, SPECIES = load_iris(return_X_y=True)


def quick(n_clusters=None, **settings):
    return SwarmMap(n_clusters, max_iter=0, random_state=0, n_jobs=1, **settings)


def labelled(labels, n_rows=90, unknown=-1):
    return [labels.get(row, unknown) for row in range(n_rows)]


def test_knowing_nothing_changes_nothing():
    plain = quick().fit(X)
    told = quick().fit(X, BLOBS[::-1], partial_labels=[-1] * 90, must_link=[], cannot_link=[])
    assert np.array_equal(told.embedding_, plain.embedding_)
    assert told.labels_.tolist() == BLOBS.tolist()
    assert told.constraints_kept_ == {}


def test_four_labels_part_two_species_and_the_third_stays_a_cluster():
    known = labelled({row: SPECIES[row] for row in (55, 80, 105, 140)}, 150)
    model = SwarmMap(random_state=0).fit(IRIS, partial_labels=known)
    assert adjusted_rand_score(SPECIES, model.labels_) > 0.85
    assert model.transduction_[[0, 55, 105]].tolist() == [None, 1, 2]
    assert model.predict_classes(IRIS[[0, 55, 105]] + 0.01).tolist() == [None, 1, 2]
    assert np.array_equal(model.predict(IRIS), model.labels_)
    fitted = model.fitted_map_
    assert not len(strays(fitted.grid, fitted.labels, fitted.cells))


@pytest.mark.parametrize(
    "given",
    [
        labelled({0: "b", 45: "a"}),
        np.array(labelled({0: "b", 45: "a"})),
        labelled({0: "b", 45: "a"}, unknown=np.nan),
        pd.Series(labelled({0: "b", 45: "a"}, unknown=None), range(90, 0, -1), "string"),
        pd.Categorical(labelled({0: "b", 45: "a"}, unknown=None)),
        pl.Series(labelled({0: 7, 45: 0}, unknown=None)),
        labelled({0: True, 45: False}, unknown=None),
    ],
)
def test_labels_come_back_as_given(given):
    model = quick().fit(X, partial_labels=given)
    expected = [np.asarray(list(given), object)[row] for row in (0, 45)]
    assert model.cluster_classes_.tolist() == [*expected, None]
    assert isinstance(expected[0], type(model.cluster_classes_[0]))


def test_every_way_to_fit_takes_constraints():
    joined = np.where(BLOBS == 1, 1, 0)
    assert quick().fit_predict(X, must_link=zip([0], [80], strict=True)).tolist() == joined.tolist()
    (model := quick()).fit_transform(X, partial_labels=labelled({0: 5, 80: 5}))
    assert pickle.loads(pickle.dumps(model)).labels_.tolist() == joined.tolist()
    piped = make_pipeline(StandardScaler(), quick()).fit(X, swarmmap__must_link=[(0, 80)])
    assert piped[-1].constraints_kept_ == {"must_link": (1, 1)}


def test_one_cannot_link_halves_a_cluster():
    strip = np.random.default_rng(0).random((200, 2)) * [4, 1]
    assert quick().fit(strip).n_clusters_ == 1
    labels = quick().fit_predict(strip, cannot_link=[(strip[:, 0].argmin(), strip[:, 0].argmax())])
    assert len({*labels[strip[:, 0] < 1]}) == len({*labels[strip[:, 0] > 3]}) == 1
    assert labels.max() == 1


def test_only_soft_constraints_are_overruled():
    known = labelled({0: "a", 1: "a", 2: "a", 3: "a", 4: "b", 40: "b", 41: "b", 42: "b"})
    soft = quick(constraints="soft").fit(X, partial_labels=known, must_link=[(50, 80)])
    assert soft.labels_.tolist() == BLOBS.tolist()
    assert soft.constraints_kept_ == {"partial_labels": (7, 8), "must_link": (0, 1)}
    hard = quick().fit(X, partial_labels=known, must_link=[(50, 80)])
    assert hard.transduction_[[3, 4, 80]].tolist() == ["a", "b", "b"]


@pytest.mark.parametrize(
    ("known", "message"),
    [
        (
            {"must_link": [(9, 5), (1, 5), (2, 3)], "cannot_link": [(9, 1)]},
            "row 1 cannot link to row 9, but row 1 must link to row 5, which must link to row 9",
        ),
        (
            {"partial_labels": labelled({0: "a", 3: "a", 8: "b"}), "must_link": [(3, 8)]},
            "row 3 is labelled 'a' and row 8 is labelled 'b', but row 3 must link to row 8",
        ),
        (
            {"partial_labels": labelled({2: 1, 4: 1}), "cannot_link": [(2, 4)]},
            "but row 2 has the same label as row 4",
        ),
        ({"cannot_link": [(88, 89)]}, "but row 88 has the same values as row 89"),
        ({"cannot_link": [(4, 4)]}, "row 4 cannot link to itself"),
        (
            {"must_link": list(itertools.pairwise(range(31))), "cannot_link": [(0, 30)]},
            "row 12, and so on for 18 more to row 30",
        ),
    ],
)
def test_a_contradiction_names_its_chain(known, message):
    twins = X[[*range(89), 88]]
    with pytest.raises(ValueError, match=message):
        quick().fit(twins, **known)
    with pytest.warns(UserWarning, match=message):
        quick(constraints="soft").fit(twins, **known)


@pytest.mark.parametrize(
    ("settings", "known", "message"),
    [
        ({}, {"partial_labels": [1, 2]}, "each of the 90 rows"),
        ({}, {"partial_labels": labelled({3: np.inf})}, "row 3 has inf"),
        ({}, {"must_link": [(0, 90)]}, "names row 90, but the rows are 0 to 89"),
        ({}, {"cannot_link": [(0, -1)]}, "names row -1"),
        ({}, {"must_link": [(0, 1.5)]}, "whole numbers"),
        ({}, {"must_link": [(0, 1), (2,)]}, "pairs of row positions"),
        ({"max_size_ratio": 0.5}, {}, "from 1 up"),
        ({"n_clusters": 1}, {"partial_labels": labelled({0: 0, 1: 1})}, "2 different labels"),
        ({"n_clusters": 2, "min_separation": 99}, {}, "room for only 1"),
        ({"min_separation": 5}, {"cannot_link": [(0, 1)]}, "row 0 is within min_separation of"),
        ({"min_separation": 5, "max_size_ratio": 1.5}, {}, "up to 40 of them"),
        (
            {"n_clusters": 2},
            {"cannot_link": [(0, 40), (40, 70), (0, 70)]},
            "There is no way .* row 0 and row 40; row 0 and row 70; row 40 and row 70",
        ),
    ],
)
def test_what_cannot_be_done_is_explained(settings, known, message):
    with pytest.raises(ValueError, match=message):
        quick(**settings).fit(X, **known)


@pytest.mark.parametrize("seed", range(30))
def test_hard_constraints_hold_whenever_brute_force_finds_a_way(seed):
    rng = np.random.default_rng(seed)
    points, n_clusters = rng.normal(size=(8, 2)), int(rng.integers(2, 4))
    must, cannot = (np.array([rng.choice(8, 2, False) for _ in range(n)]) for n in (1, 5))
    known, ratio = np.r_[rng.integers(-1, 2, 3), [-1] * 5], [None, 1, 2][seed % 3]
    rows = np.flatnonzero(known >= 0)

    def hold(labels):
        sizes = (labels[:, :, None] == np.arange(n_clusters)).sum(axis=1)
        least, most = sizes.min(axis=1), sizes.max(axis=1)
        together = labels[:, rows, None] == labels[:, None, rows]
        return (
            (labels[:, must[:, 0]] == labels[:, must[:, 1]]).all(axis=1)
            & (labels[:, cannot[:, 0]] != labels[:, cannot[:, 1]]).all(axis=1)
            & (together == (known[rows, None] == known[rows])).all(axis=(1, 2))
            & (least > 0)
            & (most <= np.maximum((ratio or 8) * least, least + 1))
        )

    model = quick(n_clusters, max_size_ratio=ratio)
    given = {"partial_labels": known, "must_link": must, "cannot_link": cannot}
    if hold(np.array(list(itertools.product(range(n_clusters), repeat=8)))).any():
        labels = model.fit_predict(points, **given)
        # An outlier has no constraint, so it may stand in any cluster.
        assert hold(labels.clip(0)[None])[0]
    else:
        with pytest.raises(ValueError, match=r"contradict|no way"):
            model.fit(points, **given)


def test_cannot_links_open_as_many_clusters_as_they_need():
    model = quick().fit(X, cannot_link=list(itertools.combinations(range(6), 2)))
    assert len({*model.labels_[:6]} - {-1}) == 6


def test_rows_that_would_not_be_sorted_keep_their_constraints(monkeypatch):
    monkeypatch.setattr(swarm_map, "MAX_ITEMS", 30)
    gappy = np.vstack([X, [np.nan, np.nan], [X[0, 0], np.nan], [500, 500]])
    known = labelled({0: "a", 40: "b", 70: "c", 90: "c", 91: "b", 92: "a"}, 93)
    model = quick(max_size_ratio=1).fit(gappy, partial_labels=known)
    assert model.transduction_[[0, 40, 70, 90, 91, 92]].tolist() == list("abccba")
    assert np.bincount(model.labels_).tolist() == [31, 31, 31]
    with pytest.raises(ValueError, match="at most 30 distinct rows, not 90"):
        quick().fit(X, partial_labels=BLOBS)


def test_balance_moves_the_rows_nearest_to_the_small_cluster():
    line = np.r_[np.linspace(0, 7, 70), np.linspace(9, 12, 30)][:, None]
    labels = quick(2, max_size_ratio=1.5).fit_predict(line)
    assert labels.tolist() == [0] * 60 + [1] * 40


def test_separation_joins_only_the_clusters_that_are_too_near():
    moved = X + np.array([[0, 0], [0, 0], [0, 20]])[BLOBS]
    gap = cdist(X[:40], X[40:70]).min()
    assert quick(min_separation=gap * 0.99).fit_predict(moved).tolist() == BLOBS.tolist()
    assert quick(min_separation=gap * 1.01).fit_predict(moved).tolist() == [0] * 70 + [1] * 20


@pytest.mark.parametrize("separation", [0.1, 0.5, 3, 8])
def test_near_pairs_chain_as_all_pairs_would(separation):
    points = make_blobs(400, centers=8, cluster_std=0.3, random_state=1)[0]
    graph = Graph.of(Items.dense(EUCLIDEAN, points), np.random.default_rng(0))
    expected = connected_components(cdist(points, points) < separation)[1]
    assert np.array_equal(components(400, near_pairs(graph, separation)), expected)


@pytest.mark.parametrize("seed", range(10))
def test_the_assignment_is_as_cheap_as_brute_force(seed):
    rng = np.random.default_rng(seed)
    costs, weights = rng.random((7, 3)), rng.integers(1, 4, 7)
    cannot = np.array([rng.choice(7, 2, False) for _ in range(6)])
    every = np.array(list(itertools.product(range(3), repeat=7)))
    totals = weights @ (every[:, :, None] == np.arange(3))
    allowed = every[
        (every[:, cannot[:, 0]] != every[:, cannot[:, 1]]).all(axis=1)
        & ((totals >= 4) & (totals <= 5)).all(axis=1)
    ]
    if not len(allowed):
        with pytest.raises(NoAssignmentError):
            assign(costs, cannot, Sizes(weights, 4, 5))
        return
    found = assign(costs, cannot, Sizes(weights, 4, 5))
    assert found.tolist() in allowed.tolist()
    assert costs[range(7), found].sum() <= 1.03 * costs[range(7), allowed].sum(axis=1).min()


@pytest.mark.parametrize("sizes", [None, Sizes(np.ones(300, int), 70, 80)])
def test_many_cannot_links_are_kept_or_given_up_in_bounded_time(sizes):
    rng = np.random.default_rng(0)
    costs, pairs = rng.random((300, 4)), rng.integers(300, size=(900, 2))
    cannot = pairs[np.not_equal(*(pairs % 4).T)]  # so that there is a way
    found = assign(costs, cannot, sizes)
    assert np.not_equal(*found[cannot.T]).all()
    assert sizes is None or 70 <= min(np.bincount(found)) <= max(np.bincount(found)) <= 80
    with pytest.raises(NoAssignmentError):
        assign(costs, np.vstack([cannot, list(itertools.combinations(range(5), 2))]), sizes)
