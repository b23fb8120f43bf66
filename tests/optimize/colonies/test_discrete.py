import itertools
import runpy
from pathlib import Path

import numpy as np
import pytest

from skswarm.optimize import AntQ, Choice, Colony, ColonySystem, DiscreteProblem, solve_discrete
from skswarm.optimize.colonies.methods import METHODS

EXAMPLES = Path(__file__).parents[3] / "examples"


class Menu(DiscreteProblem):
    """One of the dishes in each course."""

    def __init__(self, prices):
        self.prices = np.array(prices, float)
        self.shape, self.costs = self.prices.shape, []

    def options(self, path):
        courses, dishes = self.shape
        return range(len(path) * dishes, min(len(path) + 1, courses) * dishes)

    def cost(self, path):
        self.costs.append(self.prices.flat[list(path)].sum())
        return self.costs[-1]


def menu(prices=((1, 2, 3), (4, 5, 6)), **overrides):
    problem = Menu(prices)
    vars(problem).update(overrides)
    return problem


@pytest.mark.parametrize("method", METHODS)
def test_every_colony_solves_a_small_problem_within_its_budget(method):
    problem = Menu([[3, 1], [1, 2], [5, 2]])
    result = solve_discrete(problem, method, max_evals=600, rng=0)
    assert (result.x.tolist(), result.fun, result.success) == ([1, 2, 5], 4, True)
    assert result.nfev == len(problem.costs) == 600
    assert result.pheromone.shape == (3, 2)


def test_pheromone_alone_leads_the_ants():
    problem = Menu(2 - np.eye(4)[np.random.default_rng(0).integers(4, size=10)])
    solve_discrete(problem, "elitist", max_evals=1000, rng=0)
    # Paths cost from 10 to 20, and 17.5 by chance.
    assert np.mean(problem.costs[-100:]) < 15 < np.mean(problem.costs[:25])


def test_reaching_the_lower_bound_ends_the_search():
    problem = menu([[-1, -2], [-4, -3]], lower_bound=-6)
    result = solve_discrete(problem, rng=0)
    assert (result.fun, result.message) == (-6, "No solution can be better.")
    assert result.nfev < 1000


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        # From 1/6, Ant-Q's steps go halfway to 0.5 × 1/6 and to 0, and its reward halfway to 2/3.
        (AntQ(0.5, discount=0.5, reward=2), [19 / 48, 3 / 8]),
        (ColonySystem(0.5, local_evaporation=0.5), [1 / 4, 1 / 4]),
    ],
)
def test_steps_wear_the_trail(policy, expected):
    result = solve_discrete(Menu([[1], [2]]), Colony(policy, n_ants=1), max_evals=2)
    assert result.pheromone.ravel() == pytest.approx(expected)


def test_the_heuristic_and_local_search_are_used():
    guided = menu(heuristic=lambda path, options: options % 3 == 2)
    assert solve_discrete(guided, max_evals=50, rng=0).x.tolist() == [2, 5]
    added = Colony(ColonySystem(), Choice(trail_share=0.99))
    assert solve_discrete(guided, added, max_evals=300, rng=0).fun < 9
    assert solve_discrete(menu(improve=lambda path: [1, 4]), max_evals=9, rng=0).fun == 7


def test_a_beam_follows_a_bound_and_samples_without_one():
    prices = np.random.default_rng(0).uniform(1, 2, (12, 3))

    def first_iteration(sign):
        problem = menu(prices, bound=lambda path: sign and sign * prices.flat[list(path)].sum())
        method = Colony(METHODS["beam"].policy, n_ants=4, beam=METHODS["beam"].beam)
        solve_discrete(problem, method, callback=lambda state: True, rng=0)
        return problem.costs[1:]

    assert max(first_iteration(1)) < prices.mean(axis=1).sum() < min(first_iteration(-1))
    assert len(first_iteration(1)) == 4 < len(first_iteration(None))


def test_dead_ends_count_as_worst():
    problem = menu([[np.nan, 2, np.inf], [np.nan, np.nan, 3]], heuristic=lambda p, o: [1.1, 1, 1])
    assert solve_discrete(problem, max_evals=300, rng=0).fun == 5
    assert not solve_discrete(menu(cost=lambda path: np.nan), max_evals=60).success


@pytest.mark.parametrize("method", ["mmas", "acs", "beam"])
def test_threads_change_nothing(method):
    problem = Menu(np.random.default_rng(0).random((5, 4)))
    one, two = (solve_discrete(problem, method, max_evals=150, rng=1, n_jobs=n) for n in (1, 2))
    assert np.array_equal(one.pheromone, two.pheromone)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"shape": None}, "problem.shape"),
        ({"options": lambda path: [6]}, "options must give .* from 0 to 5"),
        ({"options": lambda path: [0.5]}, "options must give"),
        ({"options": lambda path: None}, "options must give"),
        ({"improve": lambda path: [-1]}, "improve must give"),
        ({"heuristic": lambda path, options: [1, -1, 1]}, "heuristic must give"),
        ({"heuristic": lambda path, options: [1]}, "each of the 3 options"),
        ({"cost": lambda path: -3}, "below problem.lower_bound"),
        ({"lower_bound": -np.inf}, "must be finite"),
    ],
)
def test_a_problem_s_mistake_is_named(override, message):
    with pytest.raises(ValueError, match=message):
        solve_discrete(menu(**override))


def test_a_path_that_never_ends_is_named(monkeypatch):
    monkeypatch.setattr("skswarm.optimize.colonies.discrete.MAX_STEPS", 50)
    with pytest.raises(ValueError, match="not ended a path in 50 steps"):
        solve_discrete(menu(options=lambda path: [0]))


def test_a_problem_s_exception_is_passed_on():
    with pytest.raises(ZeroDivisionError):
        solve_discrete(menu(cost=lambda path: 1 / 0))


def figures(example, capsys):
    names = runpy.run_path(str(EXAMPLES / example), run_name="__main__")
    return names, [float(line.split(": ")[1]) for line in capsys.readouterr().out.splitlines()]


def test_the_example_of_a_variant_runs(capsys):
    _, (plain, *ranked) = figures("colony_variant.py", capsys)
    assert len(ranked) == 2
    assert max(ranked) < 1.05 * plain


def test_the_example_of_a_problem_comes_close_to_brute_force(capsys):
    names, (by_due_date, found) = figures("colony_own_problem.py", capsys)
    problem, orders = names["PROBLEM"], np.array(list(itertools.permutations(range(8))))
    late = np.maximum(problem.hours[orders].cumsum(axis=1) - problem.due[orders], 0)
    least = (late * problem.penalty[orders]).sum(axis=1).min()
    assert least <= found < (least + by_due_date) / 2
