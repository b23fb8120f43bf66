import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from skswarm.core.jit.random import spawn_streams
from skswarm.optimize.pheromone.sparse import SparseTrail
from skswarm.rules import RuleMiner
from skswarm.rules.parts.covering.strategies import WholeList
from skswarm.rules.parts.kernels.scoring import pessimistic_errors
from skswarm.rules.parts.measures.pruners import GreedyPruner
from skswarm.rules.parts.searches.archive_colony.archives import REAL, Archives, admit, draw
from skswarm.rules.parts.searches.archive_colony.iterating import learn
from skswarm.rules.parts.searches.archive_colony.search import ArchiveColony
from skswarm.rules.parts.searches.archive_colony.walking import (
    END,
    ColumnGraph,
    key_of,
    next_column,
)
from skswarm.rules.parts.searches.tours import (
    BEST,
    FIRST_TERM,
    LEADER,
    Tours,
)
from skswarm.rules.published.ant_miner_ma import AntMinerMA

N_DRAWS = 4000
NOISE = 4 * math.sqrt(0.25 / N_DRAWS)  # four standard errors of a share


def stream():
    return spawn_streams(np.random.SeedSequence(0), 1)[0]


def draws(entries, n_categories, q):
    """From an archive of four, which is offered these pairs of an entry and its quality."""
    archives, source = Archives.new(4, q, 0.5), stream()
    for entry, quality in entries:
        admit(archives, 1, 0, n_categories, float(entry), quality)
    return np.array([draw(archives, 1, 0, n_categories, source) for _ in range(N_DRAWS)])


def test_draws_are_uniform_until_the_archive_is_full():
    entries = [(0, 0.9)] * 3
    assert np.bincount(draws(entries, 4, 0.1).astype(int)) / N_DRAWS == pytest.approx(
        [0.25] * 4, abs=NOISE
    )
    assert np.mean(draws(entries, REAL, 0.1) < 0.3) == pytest.approx(0.3, abs=NOISE)


def test_a_threshold_is_normal_around_its_guide():
    # The worst entry drops out. The best is 0.1, 0.1 and 0.4 from the others.
    found = draws([(0.0, 0.1), (0.4, 0.5), (0.5, 0.9), (0.6, 0.4), (0.9, 0.3)], REAL, 0.01)
    assert (found.mean(), found.std()) == pytest.approx((0.5, 0.5 * 0.6 / 3), abs=0.007)


@pytest.mark.parametrize("n_categories", [2, 4])
def test_a_category_weighs_its_best_rank_over_its_users_plus_q_over_the_unused(n_categories):
    q, ranks = 0.3, norm(0, 0.3 * 4).pdf(range(4))
    weights = np.array([ranks[1], ranks[0] / 3, 0, 0])[:n_categories]
    weights += q / 2 if n_categories == 4 else 0
    found = draws([(1, 0.9), (0, 0.8), (1, 0.7), (1, 0.6)], n_categories, q).astype(int)
    assert np.bincount(found) / N_DRAWS == pytest.approx(weights / weights.sum(), abs=NOISE)


def test_ants_choose_columns_in_proportion_to_a_max_min_trail():
    counts = np.full(3, 2)
    graph = ColumnGraph(
        np.arange(3), counts, np.zeros(1), np.zeros(3, np.int64), np.ones(1, np.int64)
    )
    trail, archives, source = SparseTrail.new(), Archives.new(4, 0.1, 0.5), stream()
    tours = Tours.room_for(1, 2)
    tours.terms[LEADER], tours.rules[LEADER, 1, FIRST_TERM] = [[2, 0, 1, 0], [0, 0, 1, 0]], 2
    tours.n_rules[LEADER], tours.quality[[LEADER, BEST]] = 1, (0.6, 0.8)
    # The top is 0.8 / 0.5. The tour's edges go 1.6, 1.4, 1.3, and the others halve to the bottom.
    for _ in range(3):
        learn(graph, trail, archives, tours, 0.5, np.empty(3, np.int64))
    p = 0.05 ** (1 / 5)
    low = 1.6 * (1 - p) / (1.5 * p)
    # Evaporation stops at the bottom before the deposit.
    laid = low + 0.6

    def shares(column, n_taken):
        key = key_of(0, column)
        found = [next_column(graph, trail, key, n_taken, source) for _ in range(N_DRAWS)]
        return np.array([found.count(option) for option in (0, 1, 2, END)]) / N_DRAWS

    total = laid + 2 * low
    assert trail.shares(np.array([key_of(0, END)]), 3)[0] * total == pytest.approx([low, low, laid])
    assert shares(END, 0) == pytest.approx(np.array([low, low, laid, 0]) / total, abs=NOISE)
    graph.visited[2] = 1
    assert shares(2, 1) == pytest.approx(np.array([laid, low, 0, low]) / total, abs=NOISE)


def loans(seed, noise=0.1):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 70, 300).astype(float),
            "debt": rng.integers(0, 40, 300) / 4,
            "job": rng.choice(["clerk", "cook", "nurse"], 300),
        }
    )
    y = ((X.age > 35) & (X.job == "cook")).to_numpy() ^ (rng.random(300) < noise)
    return X.mask(rng.random(X.shape) < noise), y


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("pruner", [None, GreedyPruner()])
def test_a_lists_quality_is_that_of_the_printed_list(seed, pruner):
    X, y = loans(seed)
    miner = AntMinerMA(whole_list=True, n_ants=10, max_iter=40, random_state=seed).to_miner()
    rules = miner.set_params(pruner=pruner).fit(X, y).rules_
    deciding, wrong = rules.apply(X), rules.predict(X) != y
    sizes, errors = np.bincount(deciding) * 1.0, np.bincount(deciding, wrong)
    assert miner.history_[-1] == pytest.approx(
        1 - sum(map(pessimistic_errors, sizes, errors)) / 300
    )
    assert sizes[:-1].min() >= 10


@pytest.mark.parametrize("seed", range(3))
def test_a_rules_quality_is_that_of_the_printed_rule(seed):
    X, y = loans(seed)
    miner = AntMinerMA(n_ants=10, max_iter=40, random_state=seed).to_miner()
    miner.set_params(strategy=type(miner.strategy)(), max_rules=2).fit(X, y)
    covered, positive = (
        miner.apply(X) == 0,
        y == miner.classes_[miner.rules_[0].consequent.prediction],
    )
    assert miner.history_[-1] == pytest.approx(
        covered[positive].mean() * (~covered)[~positive].mean()
    )


@pytest.mark.parametrize("whole_list", [False, True])
def test_a_mixed_concept_is_found_and_a_seed_repeats(whole_list):
    X, y = loans(0, noise=0)
    model = AntMinerMA(whole_list=whole_list, random_state=0)
    rules = model.fit(X, y).rules_
    assert model.score(*loans(1, noise=0)) > 0.95
    assert model.pheromone_.shape == (len(rules) - 1, 3)
    assert model.fit(X, y).rules_ == rules


def test_unordered_whole_lists_are_refused():
    with pytest.raises(ValueError, match="its whole lists are ordered"):
        RuleMiner(strategy=WholeList(ordered=False), search=ArchiveColony()).fit(*loans(0))
