"""FRANTIC's equations, its kernels against plain twins, and the learner."""

import doctest
import itertools

import numpy as np
import pandas as pd
import pytest

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import Column
from skswarm.rules import FuzzyAntMiner
from skswarm.rules.published import fuzzy_ant_miner
from skswarm.rules.published.fuzzy import fuzzy_colony as colony_module
from skswarm.rules.published.fuzzy import kernels, strategies
from skswarm.rules.published.fuzzy.fuzzy_colony import (
    FuzzyColony,
    FuzzySample,
    subsethood,
    visiting_orders,
)
from skswarm.rules.published.fuzzy.vocabulary import fit_partition, vocabulary

WARMTH = {"x0": {"cold": 0, "mild": 10, "hot": 20}}


def mixed(n_rows=120, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=n_rows), "b": rng.normal(size=n_rows)})
    X["c"] = rng.choice(list("pqrs"), n_rows)
    y = np.where(X["c"].isin(["p", "q"]), 2, X["a"] > 0)
    return X.mask(rng.random(X.shape) < 0.05), y


def problem_of(X, y, weights=None, given=None, negation=False):
    table, y = as_table(X), np.asarray(y)
    weights = np.ones(len(y)) if weights is None else weights
    terms = vocabulary(table, weights, 3, given or {}, negation, True)
    rng = np.random.default_rng(0)
    return FuzzySample.of(table, y, weights, np.ones(y.max() + 1), terms, 0.5, rng)


def test_heuristic_quality_and_pheromone_by_hand():
    problem = problem_of([[0], [4], [12], [2], [20]], [0, 0, 0, 1, 1], given=WARMTH)
    colony = FuzzyColony(problem, 0, 2, 0.6, np.random.default_rng(0))
    assert colony.heuristic == pytest.approx([1.6 / 3, 1.2 / 3, 0.2 / 3])
    # "cold" covers two of the class's three rows, and one of the other two.
    assert colony.quality(problem.graph.degrees[0]) == pytest.approx(2 / 3 * 1 / 2)
    colony.reinforce(np.array([True, False, False]), 0.5)
    assert colony.trail.levels == pytest.approx([1.5 / 3.5, 1 / 3.5, 1 / 3.5])
    assert subsethood(np.int16([[10_000, 2_000]]), np.array([1, 3])) == pytest.approx([0.4])


def test_terms_are_visited_as_by_repeated_roulette():
    orders = visiting_orders(np.array([1.0, 0, 2, 5]), 40_000, np.random.default_rng(0))
    assert set(orders.ravel()) == {0, 2, 3}
    assert np.mean(orders[:, 0] == 3) == pytest.approx(5 / 8, abs=0.015)
    assert np.mean((orders == [3, 0, 2]).all(axis=1)) == pytest.approx(5 / 8 / 3, abs=0.015)


def plain_match(graph, terms):
    by_column = [[t for t in terms if graph.columns[t] == c] for c in set(graph.columns[terms])]
    return np.min([graph.degrees[each].max(axis=0) for each in by_column], axis=0)


def plain_rule(colony, order):
    graph, kept = colony.problem.graph, []

    def covered(terms):
        return colony.remaining @ (plain_match(graph, terms)[colony.rows] >= graph.threshold)

    for term in order:
        fellows = [t for t in kept if graph.columns[t] == graph.columns[term]]
        if not fellows:
            kept += [term] * bool(covered([*kept, term]) >= colony.least)
        elif len(fellows) < graph.room[[*fellows, term]].min():
            kept += [term] * bool(covered([*kept, term]) > covered(kept))
    return sorted(kept)


@pytest.mark.parametrize("label", range(3))
def test_ants_against_a_plain_twin(label):
    problem = problem_of(*mixed(), np.arange(1, 121) / 7, negation=True)
    colony = FuzzyColony(problem, label, 30, 0.3, np.random.default_rng(1))
    orders = visiting_orders(colony.trail.levels * colony.heuristic, 30, np.random.default_rng(1))
    chosen, matches = colony.build(map)
    rules = [plain_rule(colony, order) for order in orders]
    assert [np.flatnonzero(mask).tolist() for mask in chosen] == rules
    assert any(len(set(problem.graph.columns[rule])) < len(rule) for rule in rules)
    assert np.array_equal(matches, [plain_match(problem.graph, rule) for rule in rules])
    expected = problem.weights @ (matches[0] >= 5000)
    assert kernels.covered_weight(matches[0], problem.weights, 5000) == expected


@pytest.mark.parametrize("limit", [1024, 1])
def test_the_best_combination_against_brute_force(limit, monkeypatch):
    monkeypatch.setattr(strategies, "MAX_COMBINATIONS", limit)
    rng = np.random.default_rng(0)
    matches = rng.choice(np.int16([0, 1, 5000, 10_000]), (3, 4, 60))
    labels, weighted_counts = rng.integers(3, size=60), rng.integers(1, 9, 60)

    def correct(ants):
        degrees = matches[range(3), ants]
        return weighted_counts @ ((degrees.argmax(axis=0) == labels) & degrees.any(axis=0))

    ants, found, _ = strategies.best_combination(
        list(matches), np.int32(3 - labels), weighted_counts
    )
    rivals = itertools.product(range(4), repeat=3)
    if limit == 1:  # no single colony can do better
        rivals = (rival for rival in rivals if np.not_equal(rival, ants).sum() <= 1)
    assert found == correct(ants) == max(map(correct, rivals))


@pytest.mark.parametrize(
    ("cells", "peaks"),
    [
        (np.arange(600) * 1.003, (100, 300, 500)),
        ([0, 1, 1, np.nan], (0, 1)),
        ([0] * 900 + list(range(1, 101)), (0, 25, 75)),
        ([-1.7e308, 5e-324, 1.7e308], (-5e299, 0, 5e299)),
    ],
)
def test_peaks_are_short_and_spread(cells, peaks):
    found = fit_partition(Column("x", "numeric"), np.array(cells, float), np.ones(len(cells)), 3)
    assert found.peaks == pytest.approx(peaks, rel=0.1)
    assert all(float(f"{peak:.2g}") == peak for peak in found.peaks)


@pytest.mark.parametrize(
    ("settings", "conditions"),
    [
        ({"negation": True}, ["x0 is mild", "x0 is not mild"]),
        (
            {"negation": False, "disjunction": True, "min_samples_rule": 0.4},
            ["x0 is mild", "x0 is (cold or hot)"],
        ),
        (
            {"negation": False, "strategy": "iterative", "min_samples_rule": 0.4},
            ["x0 is mild", "x0 is cold", "x0 is hot"],
        ),
    ],
)
def test_three_ways_to_describe_both_ends(settings, conditions):
    X, y = [[0]] * 5 + [[10]] * 4 + [[20]] * 4, ["out"] * 5 + ["in"] * 4 + ["out"] * 4
    model = FuzzyAntMiner(terms=WARMTH, max_iter=10, random_state=0, **settings).fit(X, y)
    assert list(model.rules_.to_frame()["conditions"]) == [*conditions, ""]
    assert model.predict([[-3], [4], [6], [14], [16]]).tolist() == ["out", "out", "in", "in", "out"]


def test_the_history_is_the_accuracy_of_the_executed_rules():
    X, y = mixed()
    model = FuzzyAntMiner(max_iter=10, disjunction=True, random_state=0).fit(X, y)
    is_matched = model.apply(X) < len(model.rules_) - 1
    assert model.history_[-1] == pytest.approx(np.mean((model.predict(X) == y) & is_matched))
    assert model.n_evals_ == 10 * 10**3
    assert model.pheromone_.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("strategy", ["simultaneous", "iterative"])
def test_pruning_shortens_rules_and_loses_no_training_row(strategy):
    X, y = mixed()
    X = X.assign(**{f"noise{i}": np.random.default_rng(i).random(len(X)) for i in range(8)})
    model = FuzzyAntMiner(strategy=strategy, min_samples_rule=0.3, max_iter=5, random_state=0)
    whole, short = (model.set_params(prune=prune).fit(X, y).rules_ for prune in (False, True))
    right = [np.sum((r.predict(X) == y) & (r.apply(X) < len(r) - 1)) for r in (whole, short)]
    assert short.n_conditions < whole.n_conditions
    assert right[1] >= right[0]


@pytest.mark.parametrize("strategy", ["simultaneous", "iterative"])
def test_threads_change_nothing_and_weights_are_repeats(strategy, monkeypatch):
    monkeypatch.setattr(colony_module, "_THREADED_CELLS", 0)
    X, y = mixed()
    times = np.random.default_rng(0).integers(1, 4, len(y))
    model = FuzzyAntMiner(strategy=strategy, max_iter=4, random_state=0)
    weighted = model.set_params(n_jobs=1).fit(X, y, times).rules_
    repeated = model.set_params(n_jobs=3).fit(X.loc[X.index.repeat(times)], y.repeat(times)).rules_
    assert weighted == repeated


@pytest.mark.parametrize("strategy", ["simultaneous", "iterative"])
@pytest.mark.parametrize("stop", [{"max_time": 1e-9}, {"callback": lambda progress: True}])
def test_a_stopped_search_has_a_rule_for_each_class(strategy, stop):
    model = FuzzyAntMiner(strategy=strategy, random_state=0, **stop).fit(*mixed())
    assert (model.n_iter_, model.stop_reason_, len(model.rules_)) == (1, *stop, 4)


def test_a_sample_keeps_rare_classes_and_every_class_s_weight(monkeypatch):
    monkeypatch.setattr(colony_module, "_MAX_ROWS", 600)
    problem = problem_of(np.arange(5000.0)[:, None], [0] * 4990 + [1] * 10)
    assert problem.starts[1] + 10 == problem.starts[2] <= 600
    totals = np.add.reduceat(problem.weights, problem.starts[:-1]) / problem.unit
    assert totals == pytest.approx([4990, 10])


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"aa": {"low": 0, "high": 1}}, "Did you mean 'a'"),
        ({"c": {"low": 0, "high": 1}}, "need a numeric column"),
        ({"a": {"low": 0}}, "from 2 to 15"),
        ({"a": {"low": 0, "high": 0}}, "distinct peaks"),
        ({"a": {"low": 0, "high": np.nan}}, "distinct peaks"),
        ({"a": [0, 1]}, "its terms' peaks"),
    ],
)
def test_bad_terms(terms, message):
    with pytest.raises(ValueError, match=message):
        FuzzyAntMiner(terms=terms).fit(*mixed())


def test_the_docstring_s_example():
    result = doctest.testmod(fuzzy_ant_miner)
    assert result.attempted
    assert not result.failed
