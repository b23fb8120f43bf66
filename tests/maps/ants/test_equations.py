"""Hand-worked cases. Equation numbers are those of Martens, Baesens and Fawcett (2011)."""

import math

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from skswarm.datasets import make_planted_graph
from skswarm.maps import kuntz_dissimilarity
from skswarm.maps.ants import a4c as sleeping
from skswarm.maps.ants import atta as transport
from skswarm.maps.ants import pick_drop as chances
from skswarm.maps.ants import prey as foraging
from skswarm.maps.ants import sorting as sorter
from skswarm.maps.ants.board import stress
from skswarm.maps.ants.pick_drop import PickDrop

# Item 0 touches 1, across the border, and 2. Item 3 is two cells from it, and 4 is alone.
VALUES = [0.0, 0.1, 0.3, 0.9, 0.2]
PLACES = [(0, 0), (8, 8), (0, 1), (2, 0), (5, 5)]
RULE = PickDrop(alpha=0.5, radius=1, k1=0.1, k2=0.15, counts_density=True, smooth_drop=False)


@pytest.fixture
def board(make_board):
    return make_board(VALUES, PLACES)


@pytest.mark.parametrize(
    ("changes", "tolerance", "item", "expected"),
    [
        ({}, 1.0, 0, (0.8 + 0.4) / 9),
        ({}, 2.0, 0, (0.9 + 0.7) / 9),
        ({"radius": 2}, 1.0, 0, (0.8 + 0.4 - 0.8) / 25),
        ({"alpha": 0.1}, 1.0, 0, 0),
        ({"counts_density": False}, 1.0, 0, 1 - 0.2 / 0.5),
        ({"counts_density": False}, 1.0, 4, 0),
    ],
)
def test_equation_13_and_its_topographic_term(board, changes, tolerance, item, expected):
    f = chances.fitness(board, RULE._replace(**changes), tolerance, item, *PLACES[item])
    assert f == pytest.approx(expected)


def test_a_window_wider_than_the_grid_meets_each_item_once(board):
    f = chances.fitness(board, RULE._replace(radius=7, alpha=1.0), 1.0, 0, 0, 0)
    assert f == pytest.approx((0.9 + 0.7 + 0.1 + 0.8) / 225)


def test_equations_11_and_12_and_deneubourg_s_drop():
    assert [chances.pick_probability(RULE, f) for f in (0.0, 0.1, 0.3)] == [1, 1 / 4, 1 / 16]
    assert [chances.drop_probability(RULE, f) for f in (0.0, 0.14, 0.15)] == [0, 0.28, 1]
    assert chances.drop_probability(RULE._replace(smooth_drop=True), 0.45) == pytest.approx(9 / 16)


@pytest.mark.parametrize(
    ("radius", "spreading", "alpha", "expected"),
    [
        (1, False, 0.5, 1.2 / 9),
        (2, False, 0.5, 0),  # one stranger spoils it
        (2, False, 1.0, 1.7 / 9),  # the divisor stays
        (2, True, 1.0, 1.7 / 3),
    ],
)
def test_equation_14(board, radius, spreading, alpha, expected):
    f = transport.fitness(board, transport.Stage(radius, spreading), alpha, 0, 0, 0)
    assert f == pytest.approx(expected)


def test_equations_15_and_16():
    assert [transport.pick_probability(f) for f in (0.5, 1.0, 2.0)] == [1, 1, 1 / 4]
    assert [transport.drop_probability(f) for f in (0.5, 1.0, 2.0)] == [1 / 16, 1, 1]


def test_atta_s_stages():
    stages = [transport.stage_at(step, 100, 5) for step in range(100)]
    assert [stage.radius for stage in stages] == np.repeat([1, 2, 3, 4, 5], 20).tolist()
    assert np.flatnonzero([stage.spreading for stage in stages]).tolist() == list(range(45, 55))


def test_equations_17_and_18(board):
    labels, votes, adapted = np.arange(5), np.zeros(5, np.int64), np.array([1.0, 2, 0, 0])
    state = sleeping.Sleepers(labels, votes, adapted, 1, 0.1, 0.0, False, 1)
    alpha = (0.1 + 0.3 + 0.9 + 0.2) / 4
    assert sleeping.fitness(board, state, 0, 0, 0) == pytest.approx((2 - 0.4 / alpha) / 9)
    assert sleeping.activation_probability(0.2, 0.1, 2.0) == pytest.approx(0.01 / (0.01 + 0.04))
    assert [sleeping.activation_probability(f, 0.1, 5000.0) for f in (0.0, 0.05, 0.2)] == [1, 1, 0]


@pytest.mark.parametrize(("rate", "n_types"), [(0.2, 2), (5.0, 1), (0.01, 3)])
def test_the_more_prey_the_choosier_a_forager(rate, n_types):
    assert foraging.diet(np.full(3, rate), np.array([1.0, 2.0, 10.0])) == n_types


def test_the_zero_one_rule_maximises_the_rate_of_gain():
    rng = np.random.default_rng(0)
    for _ in range(100):
        rates, handling = rng.exponential(0.2, 8), np.sort(rng.exponential(4, 8))
        gains = rates.cumsum() / (1 + (rates * handling).cumsum())
        assert foraging.diet(rates, handling) == gains.argmax() + 1


def test_a_forager_widens_its_view_and_weighs_by_nearness(board):
    state = foraging.Foragers(np.zeros((1, 2, 2)), np.ones(2), 3, 3.0, 1.0)
    expected = (0.9 / math.sqrt(2) + 0.7 + 0.1 / 2) / 3
    assert foraging.similarity(board, state, 0, 0, 0) == pytest.approx(expected)


def test_the_history_charges_a_lone_item_its_mean_dissimilarity(board):
    alone = (0.9 + 0.8 + 0.6 + 0.7) / 4, (0.2 + 0.1 + 0.1 + 0.7) / 4
    assert stress(board, 1) == pytest.approx((0.2 + 0.1 + 0.3 + sum(alone)) / 5)


@pytest.mark.parametrize(("normalize", "unit"), [("max", np.max), ("mean", np.mean)])
def test_dissimilarities_are_normalised(make_board, monkeypatch, normalize, unit):
    X = np.random.default_rng(0).random((60, 3))
    board = make_board(X, normalize=normalize)
    np.testing.assert_allclose(board.known, squareform(pdist(X) / unit(pdist(X))), rtol=1e-6)

    monkeypatch.setattr(sorter, "MOST_KNOWN", 10)
    monkeypatch.setattr(sorter, "_SAMPLE_PAIRS", 10)
    sampled = make_board(X, board.places, normalize=normalize)
    assert not len(sampled.known)
    assert sampled.unit == pytest.approx(board.unit, rel=0.1)
    assert stress(sampled, 1) == pytest.approx(stress(board, 1))


def test_kuntz_s_dissimilarity_against_sets():
    adjacency, _ = make_planted_graph(30, p_between=0.1, random_state=0)
    around = [{i, *np.flatnonzero(row)} for i, row in enumerate(adjacency)]
    expected = [[len(a ^ b) / (len(a) + len(b)) for b in around] for a in around]
    weighted_one_way_with_loops = sparse.coo_matrix(2.5 * np.triu(adjacency) + np.eye(30))
    for graph in (adjacency, weighted_one_way_with_loops):
        np.testing.assert_allclose(kuntz_dissimilarity(graph), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("graph", "message"), [(np.ones((2, 3)), "square"), (sparse.eye_array(20_001), "limit")]
)
def test_a_bad_graph_is_named(graph, message):
    with pytest.raises(ValueError, match=message):
        kuntz_dissimilarity(graph)
