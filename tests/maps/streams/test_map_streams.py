import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone

from skswarm.core.grid import Grid
from skswarm.io.model_file.document import dumps
from skswarm.maps import EmergentACC, SwarmMap
from skswarm.maps.items import EUCLIDEAN, Items
from skswarm.maps.streams.batch import Batch
from skswarm.maps.swarm.incremental import next_neighbours

CENTRES = 30.0 * np.eye(4)


def blobs(sizes, seed, shift=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return CENTRES[y] + shift + np.random.default_rng(seed).normal(size=(len(y), 4))


def swarm(**settings):
    return SwarmMap(max_iter=10, random_state=0, n_jobs=1, **settings)


def ants(**settings):
    # Without ants, a short run leaves each blob in one piece.
    settings = {"max_iter": 10, "use_ants": False, "grid_shape": (32, 32), **settings}
    return EmergentACC(random_state=0, n_jobs=1, **settings)


both = pytest.mark.parametrize("new", [swarm, ants])


@both
def test_the_first_batch_is_a_fit_and_fit_starts_afresh(new):
    X = blobs([40, 30], 0)
    model, fitted = new().partial_fit(X), new().fit(X)
    assert np.array_equal(model.embedding_, fitted.embedding_)
    model.partial_fit(blobs([5, 5, 20], 1)).fit(X)
    assert np.array_equal(model.embedding_, fitted.embedding_)
    assert (model.n_batches_, model.n_remembered_) == (1, 70)


@both
def test_a_new_cluster_gets_the_next_number_and_old_rows_stay(new):
    X, batch = blobs([120, 90], 0), blobs([3, 3, 20], 1)
    model = new().fit(X)
    labels, cells, count = model.labels_, model.grid_.cells(model.embedding_), model.n_clusters_
    model.partial_fit(batch)
    assert model.labels_[6:].tolist() == [count] * 20
    assert (model.new_clusters_.tolist(), model.vanished_clusters_.tolist()) == ([count], [])
    assert np.array_equal(model.predict(X), labels)
    assert np.array_equal(model.predict(batch), model.labels_)
    assert np.array_equal(model.transform(batch), model.embedding_)
    assert len(np.unique(model.fitted_map_.cells)) == 236
    assert np.median(model.grid_.distances(cells, model.grid_.cells(model.transform(X)))) <= 1


@pytest.mark.parametrize("new", [swarm, ants, lambda: ants(use_ants=True)])
def test_only_the_new_rows_are_sorted(new):
    X = blobs([120, 90], 0)
    model = new().fit(X)
    before, batch = model.embedding_, blobs([5, 5], 1)
    unsorted = pickle.loads(pickle.dumps(model)).set_params(max_iter=0).partial_fit(batch)
    assert (model.partial_fit(batch).transform(X) == before).all(axis=1).mean() > 0.75
    assert not np.array_equal(model.embedding_, unsorted.embedding_)


@both
def test_clusters_move_and_fade_and_no_number_returns(new):
    model = new(memory_size=100).fit(blobs([60, 40], 0))
    vanished = []
    for step in range(1, 7):
        model.partial_fit(blobs([0, 25], step, shift=step))
        vanished += model.vanished_clusters_.tolist()
        assert np.bincount(model.labels_ + 1).argmax() - 1 == 1
    assert 0 in vanished
    assert model.partial_fit(blobs([25], 9)).labels_.min() >= 2


def test_a_batch_that_replaces_the_memory_keeps_the_numbers():
    model = swarm(memory_size=100).fit(blobs([60, 40], 0))
    assert model.partial_fit(blobs([60, 140], 1)).labels_.tolist() == [0] * 60 + [1] * 140
    assert model.fitted_map_.items.n_items == model.n_remembered_ == 100


def test_a_cluster_that_comes_row_by_row_is_found():
    model = swarm().fit(blobs([60, 40], 0))
    labels = [model.partial_fit(row[None]).labels_[0] for row in blobs([0, 0, 8], 1)]
    assert labels == [-1] * 5 + [2] * 3


def test_the_number_of_clusters_is_held():
    model = swarm(n_clusters=2).fit(blobs([90, 60], 0)).partial_fit(blobs([0, 0, 20], 1))
    assert model.n_clusters_ == 2


@both
def test_a_stream_may_begin_with_one_row_and_meet_new_categories(new):
    model = new()
    model.partial_fit(pd.DataFrame({"kilos": [4.0], "pet": ["cat"], "coat": [None]}))
    model.partial_fit(pd.DataFrame({"kilos": [4.0], "pet": ["cat"], "coat": [None]}))
    model.partial_fit(pd.DataFrame({"kilos": [None], "pet": [None], "coat": [None]}))
    for pet, kilos, coat in (("dog", 30, "short"), ("ape", 60, "long")):
        rows = pd.DataFrame({"kilos": kilos + np.arange(30) / 30, "pet": pet, "coat": coat})
        model.partial_fit(rows)
    assert [column.name for column in model.space_.columns] == ["kilos", "pet", "coat"]
    assert model.columns_[1].categories == ("ape", "cat", "dog")
    assert model.predict(rows.assign(pet="dog", coat="short", kilos=30.5))[0] not in model.labels_


def test_a_new_level_needs_a_place_in_the_order():
    def sizes(values, levels):
        return pd.DataFrame({"size": pd.Categorical(values, levels, ordered=True)})

    model = swarm().fit(sizes(["S", "L"], ["S", "L"]))
    with pytest.raises(ValueError, match=r"order of .*'M'.* is not known"):
        model.partial_fit(pd.DataFrame({"size": ["M"]}))
    model.partial_fit(sizes(["M"], ["S", "M", "L"]))
    small, large, medium = model.fitted_map_.items.values.ravel()
    assert small < medium == pytest.approx((small + large) / 2)


def test_sparse_vectors_stream():
    model = swarm().fit(sparse.csr_array(blobs([60, 40], 0)))
    model.partial_fit(sparse.csr_array(blobs([2, 2, 15], 1)))
    assert model.labels_.tolist() == [0, 0, 1, 1] + [2] * 15


@both
def test_memory_is_flat_though_every_batch_has_new_categories(new):
    model, sizes = new(memory_size=80), []
    for step in range(10):
        rows = pd.DataFrame(blobs([20, 20], step)).assign(tag=[f"{step}-{i}" for i in range(40)])
        sizes.append(len(pickle.dumps(model.partial_fit(rows.rename(columns=str)))))
    assert max(sizes[4:]) < 1.02 * sizes[3]


def interrupt(progress):
    raise KeyboardInterrupt


@both
def test_a_bad_batch_changes_nothing(new):
    X = pd.DataFrame(blobs([40, 30], 0), columns=list("abcd"))
    model = new(grid_shape=(14, 14)).fit(X)
    before = dumps(model, stream_state=True)
    for batch, message in (
        (X[:0], "no rows"),
        (X[["a", "b"]], "feature names"),
        (X.assign(b="text"), "'b' was numeric in training"),
        (X.assign(c=np.inf), "infinit"),
        (pd.concat([X + 1, X + 2]), "smaller memory_size"),
    ):
        with pytest.raises(ValueError, match=message):
            model.partial_fit(batch)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(callback=interrupt).partial_fit(X[:5] + 1)
    assert dumps(model.set_params(callback=None), stream_state=True) == before

    unfitted = clone(model)
    with pytest.raises(ValueError, match="too small"):
        unfitted.partial_fit(pd.concat([X, X + 1, X + 2]))
    assert vars(unfitted) == vars(clone(model))


def test_dissimilarities_are_refused():
    with pytest.raises(ValueError, match="needs the rows themselves"):
        swarm(metric="precomputed").partial_fit(1 - np.eye(3))


def test_constraints_are_refused_and_never_dropped():
    X = blobs([20, 20], 0)
    model = swarm().fit(X, must_link=[(0, 39)])
    with pytest.raises(ValueError, match="cannot keep constraints, and this map has must_link"):
        model.partial_fit(X)
    with pytest.raises(ValueError, match="this map has max_size_ratio"):
        swarm(max_size_ratio=2).partial_fit(X)
    model.set_params(memory_size=20).fit(X).partial_fit(blobs([0, 0, 20], 1))
    assert (model.labels_[0], model.n_clusters_, model.transduction_[0]) == (2, 1, None)


def test_blank_rows_push_no_row_out():
    model = swarm(memory_size=40).fit(blobs([20, 20], 0)).partial_fit(np.full((50, 4), np.nan))
    assert (model.n_clusters_, model.n_remembered_, set(model.labels_)) == (2, 40, {-1})


def turnover_of(labels, n_old, items=None, origins=None):
    origins = np.arange(n_old) if origins is None else origins
    labels, ones = np.array(labels), np.ones(len(labels), int)
    return Batch(items, ones, origins, Grid(9, 9), ones, labels, 7, False)


def test_the_larger_part_of_a_split_or_a_merger_has_the_number():
    batch = turnover_of([3, 3, 3, 5, 6, 6, -1, 3, 3, 3], n_old=7)
    groups = np.array([0, 1, 1, 2, 2, 2, 3, 0, 0, 0])
    assert batch.numbers(groups).tolist() == [7, 3, 6, 8]


def test_updated_neighbours_agree_with_brute_force():
    points = np.random.default_rng(0).random((440, 3))
    before = np.argsort(cdist(points[:400], points[:400]))[:, 1:31]
    now = points[40:]
    batch = turnover_of([0] * 360 + [-1] * 40, 360, Items.dense(EUCLIDEAN, now), np.r_[40:400])
    found, exact = next_neighbours(batch, before), np.argsort(cdist(now, now))[:, 1:31]
    assert np.array_equal(found.indices[360:], exact[360:])
    assert (found.indices[:, :15] == exact[:, :15]).mean() > 0.99
    assert np.allclose(found.distances, np.take_along_axis(cdist(now, now), found.indices, 1))
