"""Inputs and uses that trip mining tools, tried on a model of each family.

The rule classifiers meet most of them in ``rules/test_battery.py``.
"""

import json
import logging
import multiprocessing
import os
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import skswarm
from skswarm.bayes import ACOB
from skswarm.cli import main
from skswarm.cluster import PSOClustering
from skswarm.maps import ESOM, SwarmMap
from skswarm.metrics import quantization_error
from skswarm.optimize import minimize, solve_tsp
from skswarm.report.maps.text import map_text
from skswarm.report.networks.text import network_text
from skswarm.rules import AssociationRuleMiner, RuleList, SwarmRuleClassifier, SwarmRuleRegressor

QUICK = {"max_iter": 3, "random_state": 0, "n_jobs": 1}
FAMILIES = {
    "classifier": SwarmRuleClassifier(n_ants=2, **QUICK),
    "regressor": SwarmRuleRegressor(n_ants=2, **QUICK),
    "associations": AssociationRuleMiner(**QUICK),
    "map": SwarmMap(**QUICK),
    "clusterer": PSOClustering(n_clusters=2, **QUICK),
    "network": ACOB(**QUICK),
}
PREDICTING = [family for family in FAMILIES if family != "associations"]
every_family = pytest.mark.parametrize("family", FAMILIES)
every_predictor = pytest.mark.parametrize("family", PREDICTING)

# Two groups of 60 rows, which each column tells apart.
SIDE = np.arange(120) % 2
X = pd.DataFrame(
    {
        "2nd pay=net": (10 * SIDE + np.random.default_rng(0).normal(size=120)).round(2),
        "select from": np.where(SIDE, "cook", "clerk"),
        "owner": SIDE == 1,
    }
)
PAY, JOB, OWNER = X.columns


def fit(family, X, **parameters):
    model = clone(FAMILIES[family]).set_params(**parameters)
    return model.fit(X, SIDE) if family in ("classifier", "regressor") else model.fit(X)


@cache
def fitted(family):
    return fit(family, X)


def answers(model, X):
    return (model.score_samples(X) if isinstance(model, ACOB) else model.predict(X)).tolist()


def learned(model, X=X):
    """What a model says, in a form that can be compared."""
    if isinstance(model, AssociationRuleMiner):
        return str(model.rules_)
    return answers(model, X), np.asarray(getattr(model, "embedding_", 0)).tolist()


def tells_the_sides_apart(model, X):
    if isinstance(model, ACOB):
        return len(model.edges_) > 0
    if isinstance(model, AssociationRuleMiner):
        return len(model.rules_) > 0
    found = np.round(answers(model, X))
    return not set(found[SIDE == 0]) & set(found[SIDE == 1])


def command(capsys, *words):
    with pytest.raises(SystemExit) as exit:
        main(list(map(str, words)))
    out, err = capsys.readouterr()
    assert not exit.value.code, err
    return out, err


@pytest.mark.parametrize("name", ["2nd pay=net", 'from "x" import y'])
@pytest.mark.parametrize("family", ["classifier", "regressor"])
def test_awkward_column_names_are_data_in_every_export(family, name):
    table = pd.DataFrame({name: SIDE * 5.0})
    rules = fit(family, table).rules_
    exec(rules.to_python(), scope := {})
    assert [column.name for column in rules.columns] == [name]
    assert type(rules).parse(str(rules)).predict(table).tolist() == SIDE.tolist()
    assert list(map(scope["predict"], table.to_dict("records"))) == SIDE.tolist()
    with duckdb.connect() as database:
        found = database.register("t", table).sql(f"SELECT {rules.to_sql()} FROM t").fetchall()
    assert [value for (value,) in found] == SIDE.tolist()


def test_every_printout_uses_the_frame_s_names():
    for text in (
        str(fitted("associations").rules_),
        map_text(fitted("map")),
        network_text(fitted("network")),
        fitted("network").to_dot(),
    ):
        assert PAY in text
        assert "x0" not in text


@every_predictor
def test_an_estimator_refuses_reordered_absent_and_extra_columns(family):
    for other, message in (
        (X[X.columns[::-1]], "same order"),
        (X.drop(columns=JOB), JOB),
        (X.assign(spare=1), "spare"),
    ):
        with pytest.raises(ValueError, match=message):
            answers(fitted(family), other)


@every_predictor
def test_the_command_matches_columns_by_name_and_ignores_extra_ones(family, tmp_path, capsys):
    skswarm.save(fitted(family), model := tmp_path / "model.json")
    X[X.columns[::-1]].assign(spare="x").to_csv(data := tmp_path / "new.csv", index=False)
    command(capsys, "predict", model, data, "-o", tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv").filter(regex="^(prediction|cluster|log_likelihood)$")
    assert out.iloc[:, 0].tolist() == pytest.approx(answers(fitted(family), X))


@pytest.mark.parametrize("states", [["no", "yes"], [-5, 40], [False, True]])
def test_a_network_s_states_and_a_map_s_labels_come_back_as_given(states):
    labels = np.array(states, object)[SIDE].tolist()
    network = fit("network", X.assign(label=labels))
    guided = clone(FAMILIES["map"]).fit(X, partial_labels=labels[:4] + [None] * 116)
    for found in (list(network.states_["label"]), guided.predict_classes(X[:2]).tolist()):
        assert [(type(v), v) for v in found] == [(type(v), v) for v in states]


def test_a_fold_without_the_rare_class_and_a_rule_without_rows_have_probabilities():
    y = np.where(np.arange(120) == 0, "rare", "usual")
    lone = clone(FAMILIES["classifier"]).fit(X[1:], y[1:])
    assert (len(lone.rules_), lone.predict_proba(X[:1]).tolist()) == (1, [[1.0]])
    rules = RuleList.parse(f'IF "{PAY}" > 99 THEN rare IF owner = true THEN rare ELSE usual', X, y)
    for model in rules, clone(lone).fit(X, y):
        chances = model.predict_proba(pd.concat([X, X[:1].assign(**{PAY: 100.0})]))
        np.testing.assert_allclose(chances.sum(axis=1), 1)
        assert chances[-1, 0] < 0.05  # one row in 120 is rare, whatever a rule predicts


def test_a_row_of_weight_zero_is_absent_from_a_regression_and_its_score():
    weights = np.where(np.arange(120) < 100, 1.0, 0.0)
    y = np.where(weights > 0, SIDE, 1000.0)
    model = clone(FAMILIES["regressor"]).fit(X, y, weights)
    assert model.rules_ == clone(model).fit(X[:100], y[:100]).rules_
    assert model.score(X, y, weights) == pytest.approx(1)


@every_family
def test_booleans_text_and_declared_codes_are_categories(family):
    table = X[[JOB, OWNER]].assign(code=30 - 23 * SIDE)
    model = fit(family, table, categorical_features=["code"])
    assert [(column.kind, column.categories) for column in model.columns_] == [
        ("nominal", ("clerk", "cook")),
        ("nominal", (False, True)),
        ("nominal", (7, 30)),
    ]
    assert tells_the_sides_apart(model, table)


def test_an_unseen_category_is_in_no_set_and_a_network_names_it():
    new = X[:2].assign(**{JOB: "pilot"})
    rules = RuleList.parse(f'IF "{JOB}" in {{cook, clerk}} THEN seen ELSE unseen', X)
    assert rules.predict(new).tolist() == ["unseen", "unseen"]
    assert answers(fitted("clusterer"), new) == answers(fitted("clusterer"), X[:2])
    assert len(answers(fitted("map"), new)) == 2
    with pytest.raises(ValueError, match=f"(?s)(?=.*{JOB})(?=.*pilot)"):
        answers(fitted("network"), new)


@every_family
def test_nan_none_and_blank_are_one_missing_value(family):
    def with_gaps(gap):
        cells = X[JOB].astype(object)
        return X.assign(**{JOB: cells.where(np.arange(120) % 7 > 0, gap)})

    first, *others = (learned(fit(family, t), t) for t in map(with_gaps, (np.nan, None, "", pd.NA)))
    assert others == [first] * 3


def test_a_number_beyond_every_bin_is_unlikely_and_predicts_as_the_outermost():
    rows = X.iloc[[X[PAY].argmin(), X[PAY].argmax()]]
    far = rows.assign(**{PAY: [-1e30, 1e30]})
    network = fitted("network")
    assert max(answers(network, far)) < min(answers(network, rows)) - 100
    assert np.array_equal(network.conditional(far, JOB), network.conditional(rows, JOB))
    assert fit("classifier", X[[PAY]]).predict(far[[PAY]]).tolist() == [0, 1]


@every_family
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_constant_and_empty_columns_do_no_harm(family):
    table = pd.concat([pd.DataFrame({"same": 1.0, "empty": np.nan}, X.index), X], axis=1)
    model = fit(family, table)
    assert list(model.feature_names_in_) == list(table)
    if family == "network":
        assert {name for edge in model.edges_ for name in edge} == set(X)
    elif family == "associations":
        assert len(model.rules_) == len(fitted(family).rules_)
        assert not {"same", "empty"} & set(str(model.rules_).split())
    else:
        assert learned(model, table) == learned(fitted(family))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_identical_rows_give_one_cluster_and_finite_scores():
    same = X.iloc[[0] * 120]
    assert set(fit("map", same).labels_) == {0}
    assert np.isfinite(fit("network", same).score_)
    assert fit("classifier", same).predict_proba(same[:1]).tolist() == [[0.5, 0.5]]
    assert fit("regressor", same).predict(same[:1]).tolist() == [0.5]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_distances_near_zero_have_real_roots():
    # Here |a|² - 2ab + |b|² rounds to either side of zero.
    rows = 1e4 + 1e-9 * np.random.default_rng(0).random((60, 3))
    assert 0 <= quantization_error(rows, rows.reshape(6, 10, 3)) < 1e-8
    for model in (clone(FAMILIES["map"]), ESOM(grid_shape=(4, 5), **QUICK)):
        assert np.isfinite(model.fit(rows).umatrix_).all()
    assert np.isfinite(clone(FAMILIES["clusterer"]).fit(rows).history_).all()


def test_placing_many_rows_never_holds_rows_by_units():
    rows = np.random.default_rng(0).random((20_000, 4))
    model = ESOM(grid_shape=(40, 50), **{**QUICK, "max_iter": 1}).fit(rows[:200])
    tracemalloc.start()
    model.predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) * 40 * 50 / 2


def test_a_written_rule_s_fault_is_pointed_at_and_every_interval_is_read():
    with pytest.raises(ValueError, match=r"Line 2, character 4: .*'ownr'.*Did you mean 'owner'"):
        RuleList.parse("IF owner = true THEN a\nIF ownr = true THEN a ELSE b", X)
    for test in ("in (-inf, 5]", "in (-inf, 5)", "in [-99, 5)", "<= 5"):
        rules = RuleList.parse(f'IF "{PAY}" {test} THEN 0 ELSE 1', X)
        assert RuleList.parse(str(rules), X).predict(X).tolist() == SIDE.tolist()


@every_family
def test_a_refit_keeps_no_state_and_changes_no_input(family):
    table, model = X.copy(), fit(family, pd.DataFrame({"a": SIDE * 2.5, "b": SIDE[::-1] * 1.5}))
    model.fit(table, SIDE) if family in ("classifier", "regressor") else model.fit(table)
    assert learned(model) == learned(fitted(family))
    assert model.get_params() == FAMILIES[family].get_params()
    assert table.equals(X)


def everything(n_jobs):
    """The result of each family and each optimiser."""
    distances = np.abs(np.subtract.outer(X[PAY].to_numpy()[:12], X[PAY].to_numpy()[:12]))
    return [
        *(learned(fit(family, X, n_jobs=n_jobs)) for family in FAMILIES),
        minimize(lambda x: x @ x, [(-1, 1)] * 2, max_evals=100, rng=0).x.tolist(),
        solve_tsp(distances, max_evals=30, rng=0, n_jobs=n_jobs).x.tolist(),
    ]


@cache
def on_one_thread():
    return everything(1)


def test_one_seed_gives_one_result_under_any_hash_seed_and_leaves_no_trace(tmp_path):
    program = (
        "import logging, pickle, runpy, sys\n"
        f"result = runpy.run_path({__file__!r})['everything'](n_jobs=3)\n"
        "sys.stdout.buffer.write(pickle.dumps((result, logging.root.handlers, logging.root.level)))"
    )
    here = on_one_thread()  # first, so that the other process finds the kernels cached
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    out = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment)
    assert pickle.loads(out) == (here, [], logging.WARNING)
    assert list(tmp_path.iterdir()) == []


@every_predictor
def test_a_saved_model_is_versioned_text_and_keeps_integer_categories(family, tmp_path):
    table = pd.DataFrame({"code": 30 - 23 * SIDE, "coin": np.arange(120) // 2 % 2 * 1.5})
    model = fit(family, table, categorical_features=["code"])
    skswarm.save(model, path := tmp_path / "model.json")
    assert json.loads(path.read_text())["format_version"] >= 1
    loaded = skswarm.load(path)
    assert answers(loaded, table) == answers(model, table)
    [code] = [column for column in loaded.columns_ if column.name == "code"]
    assert [(type(value), value) for value in code.categories] == [(int, 7), (int, 30)]


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_every_family_fits_from_threads_and_after_a_fork():
    expected = on_one_thread()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(everything, [2, 2])) == [expected] * 2
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(everything(n_jobs=2)), daemon=True)
    child.start()
    assert results.get(timeout=120) == expected
    child.join()


def test_a_variable_without_edges_stays_in_the_network():
    table = X.assign(coin=np.arange(120) // 2 % 2 == 0)
    network = fit("network", table)
    assert not any("coin" in edge for edge in network.edges_)
    assert network.states_["coin"] == (False, True)
    assert "coin" in network.to_dot()
    assert "coin" in network.to_bif()


def test_a_search_that_ends_before_its_cap_says_why(capsys):
    for family in FAMILIES:
        model = fit(family, X, max_iter=10_000, verbose=1, callback=lambda at: at.iteration == 2)
        assert (model.n_iter_, model.stop_reason_) == (2, "callback")
        assert capsys.readouterr().err.endswith("stopped by callback\n")
    result = minimize(lambda x: 1.0, [(-1, 1)], max_evals=100_000, patience=3, rng=0)
    assert result.nfev < 100_000
    assert "last 3 iterations" in result.message
