"""The colony's kernel: its choices, its pheromone, its memo and when it stops."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare, entropy

from skswarm import optimize
from skswarm.optimize import Choice, MaxMin, Multiplicative
from skswarm.rules import AntMiner, AntMiner3, CAntMiner, CAntMinerPB, RuleMiner, parts
from skswarm.rules.parts.kernels.scoring import pessimistic_errors
from skswarm.rules.parts.searches.term_graph import memo
from skswarm.rules.parts.searches.term_graph import term_colony as colony
from skswarm.rules.parts.searches.term_graph.term_colony import TermColony

GREEDY = Choice(beta=1.0, greediness=1.0)
# The one term that is pure, a = p, has a quality of 20/30 × 30/30.
CELLS = {("p", "u", 0): 10, ("p", "v", 0): 10, ("q", "u", 0): 8, ("q", "v", 0): 2}
CELLS |= {("q", "u", 1): 12, ("q", "v", 1): 18}
SMALL = pd.DataFrame(Counter(CELLS).elements(), columns=["a", "b", "y"])


def levels_after(run_of, n_iter, pheromone):
    """The level of a = p, and then of the three other terms."""
    search = parts.AntColony(1, n_iter, None, choice=GREEDY)
    run = run_of(SMALL[["a", "b"]], SMALL["y"], search=search, pheromone=pheromone)
    ants = TermColony(run, False, False, [])
    rule = ants.find_rule(run.problem(run.training))
    assert [(c.column.name, c.value) for c in run.table.conditions(rule.terms)] == [("a", "p")]
    assert rule.quality == pytest.approx(2 / 3)
    levels = ants.trails.in_use()[-1].tolist()
    return [levels.pop(rule.terms[0, 3]), *levels]


@pytest.mark.parametrize(
    ("pheromone", "n_iter", "used", "unused"),
    [
        (Multiplicative(), 1, 5 / 14, 3 / 14),  # 1 + Q = 5/3, then all over their sum
        (Multiplicative(), 2, 25 / 52, 9 / 52),
        (Multiplicative(0.1, saturate=True), 1, 13 / 43, 10 / 43),  # 0.9 + Q / (1 + Q) = 1.3
        (MaxMin(0.1, 0.5, None, patience=None, initial=5), 1, 4.5 + 2 / 3, 4.5),
        (MaxMin(0.1, 0.5, None, patience=None, initial=50), 1, 20 / 3, 20 / 3),  # at most Q / 0.1
        # Five steps with 2.5 options each give the lower bound.
        (MaxMin(0.5, 0.5, None, patience=None), 30, 4 / 3, 4 / 3 * (2**0.2 - 1) / 1.5),
    ],
)
def test_a_pheromone_update(run_of, pheromone, n_iter, used, unused):
    assert levels_after(run_of, n_iter, pheromone) == pytest.approx([used, *[unused] * 3])


@pytest.mark.parametrize("learner", [CAntMiner(), AntMiner3(), CAntMinerPB(max_iter=30)], ids=repr)
def test_the_compiled_policies_do_as_those_of_optimize(mixed_table, learner):
    X, y = mixed_table(0)
    miner = learner.to_miner().set_params(random_state=0, max_rules=5)
    compiled = miner.fit(X, y).rules_, miner.history_, miner.pheromone_
    subclass = type("InPython", (type(miner.pheromone),), {})
    miner.set_params(pheromone=subclass(**vars(miner.pheromone))).fit(X, y)
    assert miner.rules_ == compiled[0]
    assert miner.history_ == pytest.approx(compiled[1])
    assert miner.pheromone_ == pytest.approx(compiled[2])


POLICIES = "AntSystem Elitist ColonySystem AntQ MaxMin MovingMean BestWorst PopulationBased"


@pytest.mark.parametrize("policy", [*POLICIES.split(), "HyperCube"])
def test_every_policy_of_optimize_steers_the_colony(policy):
    miner = RuleMiner(search=parts.AntColony(20, 3), pheromone=getattr(optimize, policy)())
    miner.set_params(heuristic=parts.NoHeuristic(), max_rule_length=1)
    X = pd.DataFrame(np.random.default_rng(0).choice([*"pq"], (200, 3)), columns=[*"abc"])
    assert miner.set_params(random_state=0).fit(X, X["b"]).score(X, X["b"]) == 1
    assert miner.pheromone_[0].argmax() == 1


def plain_odds(X, y, terms, beta, covered, path=()):
    """The chance of each path, with Ant-Miner's choice written out."""
    options = {}
    for column, value in terms:
        passing = (X[column] == value).to_numpy()
        if 10 <= (covered & passing).sum() < covered.sum() and len(set(y[covered])) > 1:
            heuristic_value = np.log2(3) - entropy(np.bincount(y[passing]), base=2)
            options[column, value] = heuristic_value**beta, covered & passing
    total, odds = sum(heuristic_value for heuristic_value, _ in options.values()), {}
    for term, (heuristic_value, rows) in options.items():
        for rule, chance in plain_odds(X, y, terms, beta, rows, (*path, term)).items():
            odds[rule] = chance * heuristic_value / total
    return odds or {path: 1.0}


def first_ants(run, n):
    """The rules of ants that walk on level pheromone, each with an empty memo."""
    find, problem = run.parts.search.start(run), run.problem(run.training)
    return [run.table.conditions(find(problem).terms) for _ in range(n)]


@pytest.mark.parametrize("beta", [0.5, 1.0])
def test_ants_draw_terms_with_the_paper_s_odds(run_of, mixed_table, beta):
    X, y = mixed_table(0, 110)
    X = X.assign(a=(X["a"] // 11).astype(str).astype("category"))[["a", "c", "d"]]
    search = parts.AntColony(1, 1, choice=Choice(beta=beta))
    run = run_of(X, y, search=search, pruner=parts.NoPruner())
    terms = [(column, value) for column in X for value in X[column].unique()]
    odds = plain_odds(X, y, terms, beta, np.ones(len(y), bool))
    odds = {path: chance for path, chance in odds.items() if chance > 1e-12}
    seen = Counter(tuple((c.column.name, c.value) for c in rule) for rule in first_ants(run, 4000))
    assert set(seen) <= set(odds)
    assert chisquare([seen[p] for p in odds], 4000 * np.array([*odds.values()])).pvalue > 1e-5


def test_cutting_columns_on_demand_leaves_the_odds_as_they_are(run_of):
    # Each column has one cut. Their purer sides are 100%, 90% and 75% pure.
    y, flips = np.arange(80) >= 40, [0, 4, 10]
    X = np.column_stack([y ^ (np.arange(80) % 40 < n) for n in flips]).astype(float)
    arguments = {"discretizer": parts.EntropyCuts(), "pruner": parts.NoPruner()}
    run = run_of(X, y, search=parts.AntColony(1, 1), max_rule_length=1, **arguments)
    seen = Counter(rule[0].column.name for rule in first_ants(run, 4000))
    heuristics = np.array([1 - entropy([n, 40 - n], base=2) for n in flips])
    expected = 4000 * heuristics / heuristics.sum()
    assert chisquare([seen["x0"], seen["x1"], seen["x2"]], expected).pvalue > 1e-5


@pytest.mark.parametrize("ordered", [True, False])
def test_pausing_changes_nothing(mixed_table, monkeypatch, ordered):
    model = CAntMinerPB(ordered=ordered, max_iter=20, random_state=0)
    X, y = mixed_table(0)
    rules, history = model.fit(X, y).rules_, model.history_
    monkeypatch.setattr(colony, "_WORK_PER_CALL", 1)
    assert model.fit(X, y).rules_ == rules
    assert np.array_equal(model.history_, history)


def test_forgetting_changes_nothing(mixed_table, monkeypatch):
    # A memo saves random draws, so only greedy ants can walk the same paths without it.
    search = parts.AntColony(2, 5, choice=GREEDY)
    miner = CAntMinerPB(random_state=0).to_miner().set_params(search=search)
    X, y = mixed_table(0)
    rules = miner.fit(X, y).rules_
    monkeypatch.setattr(memo, "_MAX_NODES", 1)
    assert miner.fit(X, y).rules_ == rules
    assert len(rules) > 3


@pytest.mark.parametrize(
    ("search", "n_iter"),
    [
        (parts.AntColony(patience=10, convergence="repeats"), 10),
        (parts.AntColony(patience=10), 12),  # a gain, then more than ten ties
        (parts.AntColony(patience=10, n_restarts=1), 23),
        (parts.AntColony(patience=None, max_iter=37), 37),
    ],
)
def test_when_a_search_ends(search, n_iter):
    miner = RuleMiner(search=replace(search, n_ants=3, choice=GREEDY), max_rules=2)
    miner.fit(SMALL[["a", "b"]], SMALL["y"])
    assert (miner.n_iter_, miner.n_evals_) == (n_iter, 3 * n_iter)
    assert miner.stop_reason_ == ("converged" if search.patience else "max_iter")


@pytest.mark.parametrize("seed", range(4))
def test_a_list_s_quality_is_that_of_the_model(mixed_table, seed):
    X, y = mixed_table(seed)
    model = CAntMinerPB(max_iter=10, random_state=seed).fit(X, y)
    deciding, wrong = model.apply(X), model.predict(X) != y
    counts = zip(np.bincount(deciding).astype(float), np.bincount(deciding, wrong), strict=True)
    errors = sum(pessimistic_errors(*pair) for pair in counts)
    assert model.history_[-1] == pytest.approx(1 - errors / len(y))


@pytest.mark.parametrize("seed", range(4))
def test_a_set_s_quality_is_the_accuracy_of_the_model(mixed_table, seed):
    X, y = mixed_table(seed)
    model = CAntMinerPB(ordered=False, max_iter=10, random_state=seed).fit(X, y)
    assert model.history_[-1] == pytest.approx(model.score(X, y))


def test_only_a_term_of_its_own_passes_missing_values():
    x = np.tile([1.0, 2.0, np.nan], 30)
    miner = AntMiner(n_ants=20, random_state=0).to_miner()
    assert "is missing" not in str(miner.fit(x[:, None], np.isnan(x)).rules_)
    y = np.isnan(x) | (np.arange(90) % 9 == 0)
    miner.set_params(graph=parts.TermGraph(missing_terms=True), quality=parts.Laplace())
    assert "0  IF x0 is missing THEN" in str(miner.fit(x[:, None], y).rules_)
