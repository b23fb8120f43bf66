import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

import skswarm
from skswarm.evaluation.collective import estimate_with_links
from skswarm.evaluation.sample import Sample
from skswarm.report import write_report
from skswarm.rules import CollectiveClassifier, SwarmRuleClassifier, SwarmScorecardClassifier
from skswarm.rules.collective.inference import Inference
from skswarm.rules.collective.network import Network

NAMES = np.array(["a", "b", "c"], object)


def quick(**parameters):
    card = SwarmScorecardClassifier(n_ants=0, n_resamples=0, random_state=0, n_jobs=1)
    return CollectiveClassifier(card, **parameters)


def planted(n_classes=2, shift=0, known=0.5, n_rows=300, n_words=0, links_per_row=3):
    """Nine links in ten run to a row whose class is ``shift`` further on."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    starts = np.repeat(np.arange(n_rows), links_per_row)
    ends = rng.integers(n_rows // n_classes, size=len(starts)) * n_classes
    ends += (y[starts] + shift + (rng.random(len(starts)) < 0.1)) % n_classes
    X = pd.DataFrame({"x": y + 3 * rng.normal(size=n_rows), "job": rng.choice(NAMES, n_rows)})
    if n_words:
        X = rng.random((n_rows, n_words)) < 0.04 + 0.1 * (np.arange(n_words) % 3 == y[:, None])
        X = sparse.csr_array(X.astype(float))
    return X, NAMES[y], np.where(rng.random(n_rows) < known, NAMES[y], None), np.c_[starts, ends]


@parametrize_with_checks([quick()])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_the_columns_of_neighbours_by_hand():
    links = [(0, 1, 3), (0, 2, 1), (3, 0, 4), (0, 0, 9), (2, 4, 2)]
    model = quick(directed=True).fit(
        None, ["stay", "left", "stay", "stay", None, None], links=links
    )
    found = model.link_columns_
    assert found.iloc[0, :5].to_dict() == {
        "weight of links out": 4,
        "weight of links in": 4,
        "% of neighbours: left": 37.5,
        "% of links out: left": 75,
        "% of links in: left": 0,
    }
    assert found["% two links away: left"][4] == 0  # only row 0 is
    assert found.iloc[5, 2:].isna().all()


def test_the_ants_shares_are_those_of_the_closed_form():
    _, _, y, pairs = planted(n_rows=30)
    codes = np.array([{"a": 0, "b": 1, None: -1}[label] for label in y])
    network = Network.of(pairs, 30, directed=False)
    links = network.both.toarray()
    step = links / np.sqrt(np.outer(links.sum(0), links.sum(0)))
    ants = np.linalg.solve(np.eye(30) - 0.9 * step, codes[:, None] == [0, 1])
    found = Inference(None, np.array([0.3, 0.7]), None, 100).inferred(network, codes, None)
    np.testing.assert_allclose(found, ants / ants.sum(1, keepdims=True), atol=1e-4)


@pytest.mark.parametrize(
    "table", [{"known": 0.15, "n_words": 120}, {"shift": 1}, {"known": 1}], ids=str
)
def test_a_label_reaches_the_columns_of_others_but_never_its_own(table):
    X, _, y, pairs = planted(3, n_rows=150, **table)
    pairs = np.r_[pairs, np.c_[0:150, 0:150]]
    before = quick(directed=True).fit(X, y, links=pairs).link_columns_
    for row in np.flatnonzero(pd.notna(y))[:3]:
        flipped = y.copy()
        flipped[row] = "a" if y[row] != "a" else "b"
        after = quick(directed=True).fit(X, flipped, links=pairs).link_columns_
        assert after.iloc[[row]].equals(before.iloc[[row]])
        assert not after.equals(before)


@pytest.mark.parametrize(("n_classes", "shift"), [(2, 0), (2, 1), (3, 0), (3, 1)])
def test_it_learns_whether_linked_rows_are_alike(n_classes, shift):
    X, truth, y, pairs = planted(n_classes, shift, links_per_row=4)
    model = quick(directed=True).fit(X, y, links=pairs)
    known = pd.notna(y)
    assert (model.transduction_ == truth)[~known].mean() > 0.85
    assert (model.transduction_ == truth)[known].all()
    assert (model.predict(X, y, links=pairs) == model.transduction_)[~known].all()
    assert (model.predict(X) == model.predict(X, links=pairs)).all()
    assert (model.predict(X) == model.transduction_)[~known].all()


@pytest.mark.parametrize("shift", [0, 1])
def test_ants_reach_rows_without_a_known_neighbour(shift):
    _, truth, y, pairs = planted(shift=shift, known=0.1, n_rows=1200, links_per_row=2)
    walked, direct = (quick(max_steps=n).fit(None, y, links=pairs).transduction_ for n in (None, 1))
    assert (walked == truth).mean() > (direct == truth).mean() + 0.1


def test_rules_on_labels_refuse_a_network_without_any():
    _, _, y, pairs = planted()
    with pytest.raises(ValueError, match="no row has one"):
        quick().fit(None, y, links=pairs).predict(None, [None] * len(y), links=pairs)


def test_few_labels_teach_many_sparse_words():
    X, truth, y, pairs = planted(3, known=0.1, n_words=150, n_rows=600, links_per_row=1)
    model = quick().fit(X, y, links=pairs)
    assert (model.transduction_ == truth).mean() > 0.85
    assert model.local_.n_conditions <= 60


@pytest.mark.parametrize(
    "constraint",
    [{}, {"forbidden_columns": ["x"]}, {"monotonic_cst": {"x": -1}}],
    ids=str,
)
def test_a_constrained_column_does_not_come_back_through_the_local_model(constraint):
    X, truth, y, pairs = planted()
    model = quick()
    model.estimator.set_params(**constraint)
    found = [
        model.fit(X.assign(x=x), y, links=pairs).link_columns_
        for x in (X.x - 5 * (truth == "b"), X.x[::-1].to_numpy())
    ]
    assert found[0].equals(found[1]) == bool(constraint)


def test_shuffled_labels_are_estimated_at_chance():
    X, truth, _, pairs = planted(n_rows=400)
    y = np.random.default_rng(1).permutation(truth)
    model = quick().fit(X, y, links=pairs)
    sample = Sample(*model._fitted_rows(), model.classes_)
    found = estimate_with_links(model, sample, Network.of(pairs, 400, directed=False))[0]
    assert found.scores.accuracy.low < 0.5


def test_every_spelling_of_the_links_gives_one_result():
    X, _, y, pairs = planted(n_rows=60)
    ids = np.array([f"r{row}" for row in range(60)])
    matrix = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(60, 60)) > 0
    expected = quick().fit(X, y, links=pairs).link_columns_
    for given in (
        {"links": [*map(tuple, pairs), *map(tuple, pairs[:50, ::-1])]},
        {"links": matrix},
        {"links": pd.DataFrame(ids[pairs]), "ids": ids},
    ):
        assert quick().fit(X, y, **given).link_columns_.equals(expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"links": [(0, 3), (-1, 1)]}, "does not have: -1, 3"),
        ({"links": np.array([[0, 1.5]])}, "does not have: 1.5"),
        ({"links": [("p", "q")]}, "give those as ids"),
        ({"links": [("p", "z")], "ids": ["p", "q", "r"]}, "ids lacks: 'z'"),
        ({"links": [("p", "q")], "ids": ["p", "q", "q"]}, "share these ids: 'q'"),
        ({"links": [(0, 1, 1), (0, 2, -1)]}, "link 2 has -1"),
        ({"links": [0, 1]}, "a line for each link"),
    ],
)
def test_bad_links_are_named(given, message):
    with pytest.raises(ValueError, match=message):
        quick().fit([[1], [2], [3]], ["a", "b", None], **given)


@pytest.mark.parametrize("table", [{"shift": 1}, {"n_words": 120, "known": 0.2}], ids=str)
def test_a_file_holds_the_model_and_no_row(tmp_path, table):
    X, _, y, pairs = planted(3, **table)
    model = quick().fit(X, y, links=pairs)
    skswarm.save(model, path := tmp_path / "model.json")
    loaded = skswarm.load(path)
    expected = model.predict_proba(X, y, links=pairs)
    np.testing.assert_array_equal(loaded.predict_proba(X, y, links=pairs), expected)
    assert not hasattr(loaded, "transduction_")
    assert longest_list(json.loads(path.read_text())) < len(y) / 2
    with pytest.raises(ValueError, match="needs the rows' links"):
        loaded.predict(X)


def longest_list(data):
    if isinstance(data, dict):
        return max(map(longest_list, data.values()), default=0)
    return max([len(data), *map(longest_list, data)]) if isinstance(data, list) else 0


def test_a_list_s_report_tells_its_own_rows_from_others(tmp_path):
    X, _, y, pairs = planted()
    listed = SwarmRuleClassifier(n_ants=2, max_iter=2, n_resamples=0, teacher=None)
    model = CollectiveClassifier(listed, random_state=0, n_jobs=1).fit(X, y, links=pairs)
    write_report(model, X, y, links=pairs, path=(path := tmp_path / "page.html"))
    assert "A vote of the neighbours, on the same rows" in path.read_text()
    write_report(model, X, y, links=pairs[::2], path=path)
    assert "none is known to be unseen" in path.read_text()
