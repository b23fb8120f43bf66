"""The rule learners whose search is a particle swarm."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from skswarm.rules import PSOACO, PSOACO2, ChaoticPSOMiner, PSOMiner
from skswarm.rules.parts.searches.particles.hybrid import OFF, SeedTrails, ValueTrails
from skswarm.rules.parts.searches.particles.swarm_search import BitCode, RealCode

N_VALUES, ORDERED = np.array([4, 10]), np.array([False, True])


def runs(code, points):
    starts, stops = code.boxes(np.array(points, float))
    return [list(map(range, *row)) for row in zip(starts, stops, strict=True)]


def test_real_coordinates_name_a_value_a_centre_and_radius_or_nothing():
    points = [[0.06, 0.055, 0.4], [0.1, 0.001, 0.3], [0.0, 0.7, 1.0]]
    assert runs(RealCode(N_VALUES, ORDERED, 0.1), points) == [
        [range(2, 3), range(3, 8)],
        [range(0), range(2)],
        [range(1), range(0)],
    ]


def test_bits_name_a_value_two_ends_or_nothing():
    numbers = [*(0, 1, 1), *(1, 1, 1, 0), *(0, 0, 1, 1)]  # 6 of 4 values; 7 and 12 of 10
    found = runs(BitCode(N_VALUES, ORDERED), [[0, 0, *numbers], [1, 0, *numbers]])
    assert found == [[range(2, 3), range(2, 8)], [range(0), range(2, 8)]]


def test_pso_aco_reinforces_its_own_best_and_its_leader_s():
    trails = ValueTrails([np.ones(3)], 2, np.zeros(8, np.uint64))
    assert trails.levels[0] == pytest.approx([0.1, 0.45, 0.45])
    trails.learn(np.array([[OFF], [1]]), np.array([0.2, 0.5]))
    levels = np.array([[0.1 * 1.2, 0.45, 0.45 * 1.5], [0.1, 0.45, 0.45 * 1.5**2]])
    assert trails.levels == pytest.approx(levels / levels.sum(axis=1, keepdims=True))


def test_pso_aco2_deposits_on_the_state_that_the_leader_has():
    trails = SeedTrails(np.array([[0, 0, 0, 1], [0, 0, 0, 0]]), np.random.default_rng(0))
    trails.on[:] = 0.5
    trails.learn(np.array([[0, 0, OFF, OFF], [0, OFF, 0, 0]]), np.array([0.25, 0.75]))
    # In the last column the leader's value is one that this particle's seed cannot offer.
    assert trails.on[0] == pytest.approx([0.6, 0.4, 0.6, 0.4])


@pytest.mark.parametrize(("n_rows", "quality"), [(12, 13 / 15), (9, 0.1 * 10 / 12)])
def test_pso_aco2_s_quality(n_rows, quality):
    X, y = [["p"]] * n_rows + [["q"]] * 30, [0] * n_rows + [1] * 30
    model = PSOACO2(max_iter=3, min_samples_rule=1, max_uncovered=0, random_state=0).fit(X, y)
    assert model.history_[2] == pytest.approx(quality)


SOUSA = [PSOMiner(optimizer=name, threshold=0.5) for name in ("cpso", "ldpso", "binary")]


@pytest.mark.parametrize("learner", [*SOUSA, PSOACO(), PSOACO2()], ids=repr)
def test_a_category_and_an_interval_are_found_together(learner):
    X = pd.DataFrame([*product("pq", range(20), "uv")] * 6, columns=["kind", "size", "noise"])
    y = (X.kind == "p") & X["size"].between(5, 14)
    model = learner.set_params(class_weight={True: 4}, n_particles=100, random_state=0).fit(X, y)
    assert model.score(X, y) == 1
    assert "noise" not in str(model.rules_)


def test_the_pareto_front_is_that_of_brute_force():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice([*"pq"], (600, 4)), columns=[*"abcd"])
    y = rng.random(600) < 0.1 + (X == "p").to_numpy() @ [0.4, 0.25, 0.15, 0]
    front = pd.DataFrame(ChaoticPSOMiner(random_state=0).fit(X, y).pareto_front_)
    for label in False, True:
        best = np.zeros(5)
        for values in product(["p", "q", None], repeat=4):
            terms = {name: value for name, value in zip(X, values, strict=True) if value}
            covered = (X[list(terms)] == pd.Series(terms)).all(axis=1)
            if terms and covered.sum() >= 10:
                accuracy = ((y[covered] == label).sum() - 0.5) / covered.sum()
                best[len(terms)] = max(best[len(terms)], accuracy)
        expected = [(best[n], 1 - n / 4) for n in range(1, 5) if best[n] > best[:n].max()]
        found = front[front.prediction == label][["accuracy", "comprehensibility"]]
        assert found.to_numpy() == pytest.approx(np.array(expected))
        assert len(expected) > 2
