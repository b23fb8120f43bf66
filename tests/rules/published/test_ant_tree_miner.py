import math

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from skswarm.optimize.pheromone.sparse import SparseTrail
from skswarm.rules.model.rule_tree import RuleTree
from skswarm.rules.parts.kernels.scoring import pessimistic_errors
from skswarm.rules.published import ant_tree_miner
from skswarm.rules.published.ant_tree_miner import AntTreeMiner
from skswarm.rules.published.trees import tree_colony as colony
from skswarm.rules.published.trees.tree_colony import FORK, reinforce

# Quinlan's Saturday mornings.
WEATHER = pd.DataFrame(
    {
        "outlook": list("ssorrrossrsoor"),
        "temperature": list("hhhmcccmcmmmhm"),
        "humidity": list("hhhhnnnhnnnhnh"),
        "windy": list("ftfffttfffttft"),
    }
)
PLAY = list("nnyyynynyyyyyn")


def noisy(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 70, n_rows).astype(float),
            "debt": rng.integers(0, 40, n_rows) / 4,
            "job": rng.choice(["clerk", "cook", "nurse", "pilot"], n_rows),
            "town": rng.choice(["a", "b", "c"], n_rows),
        }
    )
    y = (X.age > 40).to_numpy(int) + ((X.job == "cook") | (X.debt > 8)).to_numpy(int)
    y = np.where(rng.random(n_rows) < 0.2, rng.integers(0, 3, n_rows), y)
    return X.mask(rng.random(X.shape) < 0.08), y


@pytest.fixture
def appeal(monkeypatch):
    """The gain ratios of the last fit."""
    found, gain_ratio = {}, ant_tree_miner.gain_ratio

    def spy(table, column, least):
        return found.setdefault(column, gain_ratio(table, column, least))

    monkeypatch.setattr(ant_tree_miner, "gain_ratio", spy)
    return found


def test_the_gain_ratios_and_the_tree_are_quinlans(appeal):
    model = AntTreeMiner(min_samples_rule=2, random_state=0).fit(WEATHER, PLAY)
    assert list(appeal.values()) == pytest.approx([0.156, 0.019, 0.152, 0.049], abs=1e-3)
    assert (len(model.rules_), model.score(WEATHER, PLAY)) == (5, 1)
    assert model.rules_[0].conditions[0].column.name == "outlook"
    # Five pure leaves, each with n (1 - 0.25 ** (1 / n)) estimated errors.
    errors = sum(n * (1 - 0.25 ** (1 / n)) for n in (2, 3, 4, 3, 2))
    assert model.history_[-1] == pytest.approx(1 - errors / 14)


def test_a_cut_pays_for_its_name_and_missing_values_are_a_branch_of_the_ratio(appeal):
    X = np.array([*range(10), np.nan, np.nan])[:, None]
    AntTreeMiner(max_iter=1).fit(X, [0] * 4 + [1] * 6 + [0, 1])
    # Five cuts leave three rows on each side.
    gain = 10 * entropy([4, 6]) - math.log(5)
    assert appeal[0] == pytest.approx(gain / (12 * entropy([4, 6, 2])))


def test_an_update_evaporates_deposits_and_clamps():
    trail, forks = SparseTrail.new(), np.zeros(2, FORK)
    forks[0]["column"], forks[0]["n_branches"], forks[1]["key"] = 1, 2, 7
    for levels in ([0.5, 0.8, 0.5], [0.25, 0.7, 0.25], [0.2, 0.65, 0.2]):
        reinforce(trail, forks, np.empty(2, np.int64), 0.3, 0.5, 0.2, 1.0)
        shares = trail.shares(np.array([0, 7]), 3)
        np.testing.assert_allclose(shares, [np.divide(levels, sum(levels)), [1 / 3] * 3])


def estimate(y):
    return pessimistic_errors(float(len(y)), float(len(y) - np.bincount(y).max()))


def slow_tree(x, y):
    """C4.5 on one column of numbers. A tree is None, or a cut with the trees below and above."""
    least, cuts = max(3, min(0.1 * len(y) / 2, 25)), {}
    for cut in np.unique(x):
        sides = y[x <= cut], y[x > cut]
        if min(map(len, sides)) >= least:
            cuts[cut] = round(sum(len(side) * entropy(np.bincount(side)) for side in sides), 8)
    if not cuts or min(cuts.values()) >= round(len(y) * entropy(np.bincount(y)), 8):
        return None
    cut = min(cuts, key=cuts.get)
    tree = cut, *(slow_tree(x[side], y[side]) for side in (x <= cut, x > cut))
    errors = sum(len(leaf) - np.bincount(leaf).max() for leaf in leaves(tree, x, y))
    return tree if errors < len(y) - np.bincount(y).max() else None


def leaves(tree, x, y):
    if tree is None:
        return [y]
    low = x <= tree[0]
    return leaves(tree[1], x[low], y[low]) + leaves(tree[2], x[~low], y[~low])


def slow_pruned(tree, x, y):
    if tree is None:
        return None
    low = x <= tree[0]
    tree = tree[0], slow_pruned(tree[1], x[low], y[low]), slow_pruned(tree[2], x[~low], y[~low])
    heaviest = tree[1] if 2 * low.sum() >= len(y) else tree[2]
    kept, raised = (sum(map(estimate, leaves(each, x, y))) for each in (tree, heaviest))
    if estimate(y) <= min(kept, raised) + 0.1:
        return None
    return slow_pruned(heaviest, x, y) if raised <= kept + 0.1 else tree


@pytest.mark.parametrize("seed", range(6))
def test_with_one_column_an_ant_grows_and_prunes_as_a_slow_c45(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 40, 200)
    y = ((x > 25) | (x // 4 == 2)) ^ (rng.random(200) < 0.25)
    expected = leaves(slow_pruned(slow_tree(x, y * 1), x, y * 1), x, y * 1)
    model = AntTreeMiner(n_ants=1, max_iter=1).fit(x[:, None], y)
    found = sorted(rule.consequent.counts for rule in model.rules_)
    assert found == sorted(tuple(np.bincount(leaf, minlength=2)) for leaf in expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_printed_tree_is_the_tree_that_was_scored_and_every_export_agrees(seed):
    X, y = noisy(seed)
    model = AntTreeMiner(max_iter=20, random_state=seed).fit(X, y)
    tree, leaf = model.rules_, model.apply(X)
    errors = sum(estimate(y[leaf == number]) for number in range(len(tree)))
    assert model.history_[-1] == pytest.approx(1 - errors / len(y))

    unseen = noisy(seed + 10)[0].replace({"pilot": "diver"})
    expected = model.predict(unseen).tolist()
    assert RuleTree.parse(str(tree)).predict(unseen).tolist() == expected
    assert [
        label for (label,) in duckdb.from_df(unseen).select(tree.to_sql()).fetchall()
    ] == expected
    exec(tree.to_python(), scope := {})
    assert list(map(scope["predict"], unseen.to_dict("records"))) == expected


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        (colony, "_MOST_NODES", 16),
        (colony, "_WORK_PER_CALL", 2000),
        (ant_tree_miner, "_LEAST_ROWS_FOR_THREADS", 0),
    ],
)
def test_a_small_cache_pauses_and_threads_change_nothing(monkeypatch, module, name, value):
    model = AntTreeMiner(max_iter=15, random_state=0, n_jobs=2).fit(*noisy(0))
    rules, history = model.rules_, model.history_
    monkeypatch.setattr(module, name, value)
    assert model.fit(*noisy(0)).rules_ == rules
    np.testing.assert_array_equal(model.history_, history)


def test_the_search_restarts_once_before_it_ends():
    model = AntTreeMiner(patience=4).fit(np.arange(40)[:, None], np.arange(40) < 10)
    assert (model.n_iter_, model.n_evals_, model.stop_reason_) == (11, 55, "converged")


def test_pheromone_gathers_on_the_columns_of_the_best_tree():
    X = pd.concat([WEATHER] * 3)
    model = AntTreeMiner(max_iter=100, patience=None, random_state=0).fit(X, PLAY * 3)
    assert model.pheromone_[0].argmax() == 0
    assert sorted(model.pheromone_[1:].argmax(axis=1)) == [2, 3]
