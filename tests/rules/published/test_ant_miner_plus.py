import numpy as np
import pandas as pd
import pytest

from skswarm.rules import AntMinerPlus, RuleMiner, parts
from skswarm.rules.parts.searches.acyclic_graph.layers import Layers, weigh


def small(**parameters):
    return AntMinerPlus(**{"n_ants": 100, "random_state": 0, **parameters})


def test_an_edge_weighs_pheromone_and_heuristic_by_the_ant_s_own_exponents():
    # Layers: α, β, one class, and the lower and the upper bounds of a column with three bins.
    none = [-1] * 4
    bounds = [none, [0, 1, 3, 8], [0, 2, 3, 9], none, [0, 0, 1, 11], [0, 0, 2, 12]]
    heuristics = np.array([[0] * 7 + [0.5, 0.6, 0.9, 0.5, 0.2, 0.3]])
    first_vertex, first_edge = np.array([0, 3, 6, 7, 10, 13]), np.array([0, 3, 12, 15, 18, 27])
    terms = np.array([none] * 7 + bounds)
    layers = Layers(first_vertex, first_edge, terms, np.array([1]), heuristics, heuristics < 0)
    trail, weights = np.arange(27.0), np.empty(3)
    path = np.array([1, 2, 0, 1, 0])  # α = 2, β = 3, and from bin 1 up

    weigh(layers, trail, path, 1, weights)
    assert weights.tolist() == [6, 7, 8]
    weigh(layers, trail, path, 3, weights)
    assert weights == pytest.approx([15**2 * 0.5**3, 16**2 * 0.6**3, 17**2 * 0.9**3])
    weigh(layers, trail, path, 4, weights)
    assert weights == pytest.approx([21**2 * 0.5**3, 0, 23**2 * 0.3**3])


def test_quality_is_confidence_plus_coverage():
    X, y = [["p"]] * 20 + [["q"]] * 80, [1] * 15 + [0] * 85
    model = small(default_class="majority", n_ants=10).fit(X, y)
    assert model.history_[0] == pytest.approx(15 / 20 + 15 / 100)


def test_coverage_is_capped_only_for_the_larger_class():
    X, y = [["p"]] * 60 + [["q"]] * 40, [0] * 80 + [1] * 20
    quality, search = parts.ConfidenceCappedCoverage(), parts.AntColony(20, 2)
    for rule_class, expected in ("largest", 1 + 0.6 * 20 / 80), ("minority", 0.5 + 0.2):
        miner = RuleMiner(strategy=parts.SequentialCovering(rule_class), quality=quality)
        miner.set_params(search=search, heuristic=parts.NoHeuristic(), random_state=0)
        assert miner.fit(X, y).history_[0] == pytest.approx(expected)


def test_an_interval_of_an_ordinal_column_is_one_rule():
    levels = ["none", "low", "mid", "high", "top"]
    X = pd.DataFrame({"grade": pd.Categorical(levels * 40, levels, ordered=True)})
    y = X.grade.isin(["low", "mid"])
    model = small(default_class="majority").fit(X, y)
    assert (len(model.rules_), model.score(X, y)) == (2, 1)


def test_only_the_best_default_describes_the_majority():
    X = pd.DataFrame(np.random.default_rng(0).choice([*"pqrs"], (240, 2), p=[0.8, 0.1, 0.05, 0.05]))
    y = (X == "p").all(axis=1)
    best, paper = (small(default_class=kind).fit(X, y) for kind in ("best", "majority"))
    assert (len(best.rules_), best.score(X, y)) == (2, 1)
    assert paper.predict([["new", "new"]]).tolist() == [True]
    assert len(paper.rules_) > 2


def test_early_stopping_keeps_noise_out():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice([*"pqr"], (900, 6)))
    y = (X[0] == "p") ^ (rng.random(900) < 0.1)
    stopped, full = (small(early_stopping=stop).fit(X, y) for stop in (True, False))
    assert 3 * len(stopped.rules_) < len(full.rules_)
    assert stopped.score(X, X[0] == "p") > 0.97


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("seed", range(4))
def test_a_hard_constraint_holds_for_every_row(seed, sign):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(12, size=(240, 2)), columns=["income", "age"])
    y = (X.income // 3 % 2 == 1) ^ (X.age > 8)
    model = small(monotonic_cst={"income": sign}, discretizer=parts.EqualWidth(4), max_iter=20)
    grid = pd.DataFrame(np.ndindex(12, 12), columns=X.columns)
    chances = model.fit(X, y).predict_proba(grid)[:, 1].reshape(12, 12)
    assert (sign * np.diff(chances, axis=0) >= -1e-12).all()
    assert "income" in str(model.rules_)


def test_a_soft_constraint_gives_way_to_strong_evidence():
    X = pd.DataFrame({"income": np.arange(200)})
    hard, soft = (
        small(monotonic_cst={"income": 1}, monotonic_mode=mode).fit(X, X.income < 80)
        for mode in ("hard", "soft")
    )
    assert (hard.score(X, X.income < 80), soft.score(X, X.income < 80)) == (0.6, 1)
