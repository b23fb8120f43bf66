"""ESOM on Dask frames, against the fit in memory."""

import pickle
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score

import skswarm
from skswarm.distributed import checkpoint
from skswarm.maps import ESOM
from skswarm.report import plot_landscape
from skswarm.report.maps.text import map_text

new = partial(ESOM, (14, 20), max_iter=8, random_state=0, n_jobs=1)


def blobs(n_rows):
    """Sorted by group, so that no partition is like another."""
    rng = np.random.default_rng(0)
    groups = np.sort(rng.choice(3, n_rows, p=[0.2, 0.5, 0.3]))
    rows = rng.normal(size=(n_rows, 3)) + 14 * np.eye(3)[groups]
    return pd.DataFrame(rows, np.arange(n_rows) * 2, ["a", "b", "c"]), groups


@pytest.mark.parametrize("scale", [None, "standard", "range"])
def test_a_small_table_gives_the_map_that_it_gives_in_memory(scale):
    table = blobs(900)[0].assign(same=0.1, blank=np.nan, word="one")
    table["a"] += 1e6
    table.iloc[180:400, 1] = np.nan  # all of one partition
    frame = dd.from_pandas(table, 5).map_partitions(lambda part: part[part.index >= 360])
    local, spread = new(scale=scale).fit(table[180:]), new(scale=scale).fit(frame)
    assert spread.space_.spreads == pytest.approx(local.space_.spreads, rel=1e-9)
    np.testing.assert_allclose(spread.codebook_, local.codebook_, rtol=0, atol=1e-6)
    assert spread.history_ == pytest.approx(local.history_)
    assert np.array_equal(spread.predict(frame).compute(), local.labels_)
    assert np.array_equal(spread.transform(frame).compute(), local.embedding_)
    assert map_text(spread) == map_text(local)


def test_every_row_counts_though_the_rounds_do_not_grow(rounds):
    sizes = []
    for n_rows in 15_000, 60_000:
        table, groups = blobs(n_rows)
        rounds.clear()
        model = new().fit(dd.from_pandas(table, 3))
        sizes.append(rounds[1:])  # the survey has its own bound
    assert sizes[1] == pytest.approx(sizes[0], rel=0.05)
    labels = model.predict(table)
    assert adjusted_rand_score(groups, labels) > 0.99
    assert np.bincount(labels).tolist() == sorted(np.bincount(labels), reverse=True)
    hits = np.bincount(model.grid_.cells(model.transform(table)), minlength=280)
    assert np.array_equal(model.hits_.ravel(), hits)
    assert model.history_[-1] == pytest.approx(new().fit(table).history_[-1], rel=0.05)
    flat = new(sigma_start=1e9, sigma_end=1e9, max_iter=1).fit(dd.from_pandas(table, 3))
    assert flat.codebook_[0, 0] == pytest.approx(table.mean().to_numpy(), rel=1e-9)


def test_answers_are_lazy_and_the_model_holds_no_rows(tmp_path, rounds):
    table = blobs(5000)[0]
    frame, model = dd.from_pandas(table, 3), new().fit(table[::50])
    labels, places = model.fit_predict(frame), new().fit_transform(frame)
    assert isinstance(labels, dd.Series)
    assert list(places.columns) == ["grid_row", "grid_column"]
    assert labels.compute().to_dict() == dict(zip(table.index, model.predict(table), strict=True))
    assert (
        model.predict(frame.assign(id="x")[["c", "id", "a", "b"]])
        .compute()
        .equals(labels.compute())
    )
    with pytest.raises(ValueError, match="lacks the training columns 'b'"):
        model.transform(frame.drop(columns="b"))

    pickled = pickle.dumps(model)
    assert len(pickled) < 25_000
    assert b"dask." not in pickled
    skswarm.save(model, tmp_path / "map.json")
    for each in model, pickle.loads(pickled), skswarm.load(tmp_path / "map.json"):
        assert np.array_equal(each.transform(table), places.compute())
        assert "in 5,000 rows" in map_text(each)
        with pytest.raises(AttributeError, match=r"no labels_.*predict\(X\)"):
            _ = each.labels_
    ax = plot_landscape(each, ax=Figure().add_subplot())
    assert len(ax.collections[-1].get_offsets()) == np.count_nonzero(model.hits_)
    assert len(model.fit(table[::50]).labels_) == 100
    assert not hasattr(model, "hits_")


@pytest.mark.filterwarnings("error")
def test_a_frame_made_from_an_array_gives_a_map_of_arrays():
    rows = blobs(200)[0].to_numpy()
    model = new().fit(frame := dd.from_array(rows, 70))
    assert np.array_equal(model.predict(rows), model.predict(frame).compute())


def test_a_checkpoint_resumes_a_map(tmp_path, rounds):
    frame = dd.from_pandas(blobs(500)[0], 2)
    expected = new().fit(frame).codebook_
    with checkpoint(tmp_path):
        new(callback=lambda progress: progress.iteration == 5).fit(frame)
        rounds.clear()
        assert np.array_equal(new().fit(frame).codebook_, expected)
    assert len(rounds) == 1 + 3 + 1  # the survey, the other epochs and the hits


def test_what_a_map_cannot_take_is_refused_early(loans, rounds):
    with pytest.raises(ValueError, match="at most 500 units a side"):
        ESOM((501, 2)).fit(dd.from_pandas(loans(50), 2))
    assert not rounds
    with pytest.raises(ValueError, match="dense table of numbers"):
        new().fit(dd.from_pandas(loans(50), 2))
