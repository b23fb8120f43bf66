"""ACOB and ACOE on Dask frames, against the fit in memory."""

import pickle
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from skswarm.bayes import ACOB, ACOE, contingency
from skswarm.bayes.search import cache
from skswarm.distributed import checkpoint
from skswarm.io.model_file.document import dumps

QUICK = {"max_iter": 5, "random_state": 0, "n_jobs": 1}
new = partial(ACOB, **QUICK)


def faint(n_rows):
    """A chain of strong edges, and a child of its ends that a small sample takes for noise."""
    rng = np.random.default_rng(0)
    columns = {"a": rng.integers(3, size=n_rows)}
    for parent, child in "ab", "bc", "cd", "de":
        noise = rng.integers(3, size=n_rows)
        columns[child] = np.where(rng.random(n_rows) < 0.6, columns[parent], noise)
    columns["f"] = rng.random(n_rows) < 0.3 + 0.05 * columns["a"] + 0.05 * columns["e"]
    return pd.DataFrame(columns)


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(contingency, "MAX_ROWS", 200)


@pytest.mark.parametrize(("kind", "scoring"), [(ACOB, "auto"), (ACOE, "bdeu")])
def test_few_distinct_rows_give_the_model_that_they_give_in_memory(kind, scoring, loans):
    table = loans(1200).sort_values(["risk", "job"], ignore_index=True)
    table["grade"] = pd.Categorical.from_codes(table.age % 2, ["lo", "hi"], ordered=True)
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.age, "D")
    table["few"], table["code"], table["blank"] = table.age % 3.0, table.age % 20, np.nan
    table["name"] = (table.index // 4).astype(str)
    table.loc[240:500, ["debt", "few", "job"]] = np.nan
    frame = dd.from_pandas(table, 5).map_partitions(lambda part: part[part.index >= 240])
    local, spread = (
        kind(categorical_features=["code"], scoring=scoring, n_resamples=2, **QUICK).fit(each)
        for each in (table[240:], frame)
    )
    assert dumps(spread) == dumps(local)
    assert np.array_equal(spread.history_, local.history_)
    assert spread.score(frame) == pytest.approx(local.score(table[240:]))


@pytest.mark.parametrize(
    "make",
    [
        new,
        partial(new, scoring="k2", forbidden_edges=[("a", "f"), ("f", None)]),
        partial(new, max_parents=1, required_edges=[("e", "b")]),
        partial(ACOE, scoring="bic", **QUICK),
        partial(ACOE, forbidden_edges=[("e", "f"), ("f", None)], **QUICK),
    ],
)
def test_a_sample_s_graph_is_improved_and_scored_on_all_rows(make, small_sample, monkeypatch):
    monkeypatch.setattr(contingency, "_COUNTS_A_ROUND", 1000)
    table = faint(30_000)
    model = make().fit(dd.from_pandas(table, 3))
    assert model.history_[-1] > -2000
    assert any("f" in edge for edge in model.edges_)
    assert set(model.required_edges or ()) <= set(model.edges_)
    assert not set(model.forbidden_edges or ()) & set(model.edges_)
    assert max(map(len, model.parents_.values())) <= (model.max_parents or 9)
    # In memory, a last hill climb from this graph finds nothing to change.
    local = make(initial_edges=model.edges_, max_iter=0).fit(table)
    assert model.score_ == pytest.approx(local.score_, abs=1e-6)
    local = new(scoring=model.scoring, required_edges=model.edges_, max_iter=0).set_params(
        forbidden_edges=[(x, y) for x in table for y in table if (x, y) not in model.edges_]
    )
    assert model.strengths_ == pytest.approx(local.fit(table).strengths_)
    assert all(np.array_equal(model.tables_[name], local.tables_[name]) for name in table)


def test_an_initial_graph_is_not_lost_to_a_sample(small_sample):
    table = faint(30_000)
    table["g"] = (table.a + table.d + (table.index % 100 > 36) * table.index) % 3
    table["g"] = np.where(table.index % 10, np.random.default_rng(1).permutation(table.g), table.g)
    best = new(required_edges=[("a", "g"), ("d", "g")]).fit(table)
    model = new(initial_edges=best.edges_).fit(dd.from_pandas(table, 2))
    assert model.score_ >= best.score_ - 1e-6


def test_a_full_cache_leaves_the_score_exact(small_sample, monkeypatch):
    table = faint(5000)
    monkeypatch.setattr(cache, "_MAX_ENTRIES", 8)
    model = new().fit(dd.from_pandas(table, 2))
    local = new(initial_edges=model.edges_, max_iter=0).fit(table)
    assert model.score_ == pytest.approx(local.score_)


def test_rounds_do_not_grow_and_a_checkpoint_replays_them(small_sample, rounds, tmp_path):
    for n_rows in 5000, 100_000:
        rounds.clear()
        with checkpoint(tmp_path):
            model = new().fit(frame := dd.from_pandas(faint(n_rows), 2))
        assert 4 < len(rounds) < 15
        assert max(rounds) < 12_000
    rounds.clear()
    with checkpoint(tmp_path):
        assert dumps(new().fit(frame)) == dumps(model)
    assert len(rounds) == 1
    pickled = pickle.dumps(model)
    assert len(pickled) < 8000
    assert b"dask." not in pickled


def test_answers_are_lazy(loans):
    table = loans(600).set_index(np.arange(600) * 2)
    frame = dd.from_pandas(table, 3)
    model = new().fit(frame)
    logs = model.score_samples(frame.assign(extra=1)[["extra", *table.columns[::-1]]])
    assert logs.compute().to_dict() == dict(
        zip(table.index, model.score_samples(table), strict=True)
    )
    chances = model.conditional(frame.drop(columns="risk"), "risk")
    assert tuple(chances.columns) == model.states_["risk"]
    assert np.array_equal(chances.compute(), model.conditional(table, "risk"))
    with pytest.raises(ValueError, match="lacks the training columns 'age'"):
        model.conditional(frame.drop(columns="age"), "risk")
    unseen = model.score_samples(frame.assign(job="king"))
    with pytest.raises(ValueError, match="has the state 'king'"):
        unseen.compute()
