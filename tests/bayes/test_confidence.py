"""Convergence, the merging of graphs, and the confidence of edges."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln

import skswarm
from skswarm.bayes import ACOB, ACOE
from skswarm.bayes.search.ant import Ant
from skswarm.bayes.search.family_scores import DiscreteScores
from skswarm.bayes.search.merging import ScoredDags, merge
from skswarm.bayes.search.rows import distinct_rows
from skswarm.bayes.search.scores import CountBuffers, Scoring, table_score
from skswarm.bayes.search.sets import as_masks, as_sets
from skswarm.bayes.search.terms import K2

both = pytest.mark.parametrize("kind", [ACOB, ACOE])


@both
def test_a_small_search_converges_and_resamples_change_no_model(lawn, kind):
    model, plain = (kind(n_resamples=n, random_state=0).fit(lawn) for n in (20, 0))
    assert (model.stop_reason_, model.n_iter_ < 25) == ("converged", True)
    assert model.history_[-20:] == pytest.approx(model.score_, abs=1e-6)
    assert (model.strengths_, model.n_evals_) == (plain.strengths_, plain.n_evals_)
    assert model.edge_confidence_ == dict.fromkeys(model.edges_, 1.0)
    assert model.direction_confidence_["rain", "wet"] == 1
    assert model.direction_confidence_["wet", "rain"] == 0
    assert not hasattr(plain, "edge_confidence_")
    endless = kind(patience=None, max_iter=30, n_resamples=0).fit(lawn)
    assert (endless.stop_reason_, endless.n_iter_) == ("max_iter", 30)


def test_no_resample_directs_the_edge_of_a_pair(lawn):
    model = ACOB(n_resamples=3, random_state=0).fit(lawn[["wet", "slippery"]])
    assert list(model.edge_confidence_.values()) == [1]
    assert list(model.direction_confidence_.values()) == [0, 0]


def test_edges_of_luck_are_not_sure():
    X = pd.DataFrame(np.random.default_rng(0).integers(2, size=(150, 30))).add_prefix("v")
    model = ACOB(scoring="bdeu", random_state=0).fit(X)
    assert len(model.edges_) > 3
    assert max(model.edge_confidence_.values()) < 0.6


def test_two_equal_columns_share_the_confidence_of_a_link(lawn):
    X = lawn[["wet", "slippery"]].assign(damp=lawn.wet)
    start = [("wet", "damp"), ("wet", "slippery")]
    model = ACOB(initial_edges=start, forbidden_edges=[("slippery", None)], n_resamples=60)
    shares = model.set_params(random_state=0).fit(X).edge_confidence_
    assert [0.25 < share < 0.75 for edge, share in shares.items() if "slippery" in edge] == [True]


def test_a_fit_that_is_cut_short_has_no_confidence(lawn, monkeypatch):
    assert not hasattr(ACOB(callback=lambda progress: True).fit(lawn), "edge_confidence_")
    halves = DiscreteScores.halves

    def late(scores, rng):
        monkeypatch.setattr("skswarm.core.progress.Monitor.seconds", 1e9)
        return halves(scores, rng)

    monkeypatch.setattr(DiscreteScores, "halves", late)
    model = ACOB(max_time=1e6).fit(lawn)
    assert (model.stop_reason_, len(model.edges_)) == ("max_time", 3)
    assert not hasattr(model, "edge_confidence_")


def test_the_confidence_is_saved_and_is_optional(draw_table, tmp_path):
    model = ACOB(random_state=0).fit(draw_table((2, 3) * 4, 200, 0))
    skswarm.save(model, path := tmp_path / "model.json")
    assert len(set(model.edge_confidence_.values())) > 1
    assert skswarm.load(path).edge_confidence_ == model.edge_confidence_
    assert skswarm.load(path).direction_confidence_ == model.direction_confidence_
    text = path.read_text()
    path.write_text(text.replace('"confidence"', '"other"', 1))
    with pytest.raises(ValueError, match="confidence"):
        skswarm.load(path)
    older = json.loads(text, object_hook=lambda d: {k: d[k] for k in d if k != "confidence"})
    path.write_text(json.dumps(older))
    assert skswarm.load(path).strengths_ == model.strengths_
    assert not hasattr(skswarm.load(path), "edge_confidence_")


def test_halves_share_no_row_and_count_as_their_own_tables():
    codes = np.random.default_rng(0).integers(3, size=(300, 5)).astype(np.uint8)
    whole = DiscreteScores(distinct_rows(codes, [3] * 5), Scoring(K2, 1.0, 300, 5))
    halves = whole.halves(np.random.default_rng(0))
    tables = [np.repeat(half.rows.codes.T, half.rows.copies, axis=0) for half in halves]
    assert sorted(np.vstack(tables).tolist()) == sorted(codes.tolist())
    for half, table in zip(halves, tables, strict=True):
        assert 120 < half.n_rows == len(table)
        assert np.array_equal(half.rows.totals, distinct_rows(table, [3] * 5).totals)


def test_terms_stay_right_when_their_tables_are_replaced():
    buffers = CountBuffers.of(distinct_rows(np.zeros((1, 1), np.uint8), [1]))
    for r in range(2, 1200):
        table = np.resize([0, 511, 512, 3, 10**7], r)
        expected = gammaln(table + 1).sum() - gammaln(table.sum() + r) + gammaln(r)
        found = table_score(Scoring(K2, 1.0, 1, 1), buffers, table, r, r)
        assert found == pytest.approx(expected, rel=1e-11, abs=1e-9)


def merged(own, theirs, own_scores, their_scores, in_parts=True):
    n = len(own_scores)
    best, found = ScoredDags.empty(1, n, 0), ScoredDags.empty(1, n, 0)
    for dags, edges, scores in (best, own, own_scores), (found, theirs, their_scores):
        arcs = nx.to_numpy_array(nx.compose(nx.empty_graph(n, nx.DiGraph), nx.DiGraph(edges)))
        dags.parents[0], dags.families[0] = as_sets(arcs.T > 0), scores
    merge(best, found, 0.0, in_parts, Ant.empty(n, 0))
    return set(map(tuple, np.argwhere(as_masks(best.parents[0], n).T).tolist()))


def test_the_best_graph_takes_the_better_parts_of_a_worse_one():
    own, theirs = [(0, 1), (2, 3)], [(1, 0), (3, 2)]
    assert merged(own, theirs, [0, 5, 0, 9], [6, 0, 1, 0]) == {(1, 0), (2, 3)}
    assert merged(own, theirs, [0, 5, 0, 9], [6, 0, 1, 0], in_parts=False) == set(own)
    # 2 -> 0 gains, but would close a cycle.
    chain = [(0, 1), (1, 2)]
    assert merged(chain, [(0, 1), (2, 0)], [0, 5, 9], [6, 5, 0]) == set(chain)
    assert merged(chain, [(0, 1), (2, 0)], [0, 5, 1], [6, 5, 0]) == {(0, 1), (2, 0)}
