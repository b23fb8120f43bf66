import doctest
import itertools
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from skswarm.optimize import Beam, Colony, ColonySystem, MaxMin, solve_tsp
from skswarm.optimize.colonies import construction, tsp
from skswarm.optimize.colonies.methods import METHODS

every_method = pytest.mark.parametrize("method", METHODS)


def scattered(n, seed=0):
    cities = np.random.default_rng(seed).random((n, 2))
    return cdist(cities, cities)


def one_way(n, seed=0):
    return np.random.default_rng(seed).uniform(1, 10, (n, n)) * (1 - np.eye(n))


def checked(d, *method, rng=0, **settings):
    result = solve_tsp(d, *method, rng=rng, **settings)
    assert result.x[0] == 0
    assert sorted(result.x) == list(range(len(d)))
    assert result.fun == pytest.approx(d[result.x, np.roll(result.x, -1)].sum())
    assert result.pheromone.shape == d.shape
    assert np.isfinite(result.pheromone).all()
    return result


def shortest(d):
    tours = np.array([(0, *rest) for rest in itertools.permutations(range(1, len(d)))])
    return d[tours, np.roll(tours, -1, axis=1)].sum(axis=1).min()


@every_method
@pytest.mark.parametrize("make", [scattered, one_way])
def test_small_problems_are_solved_exactly(method, make):
    for n in range(1, 8):
        d = make(n, seed=n)
        assert checked(d, method, max_evals=500).fun == pytest.approx(shortest(d))


@every_method
def test_the_trail_comes_to_mark_the_best_tour(method):
    d = scattered(30)
    result = checked(d, method, local_search=None, n_candidates=6, max_evals=5000)
    assert result.fun < 1.2 * checked(d, max_evals=200).fun
    if method not in ("best-worst", "beam"):  # these may just have restarted
        on_tour = result.pheromone[result.x, np.roll(result.x, -1)]
        assert on_tour.mean() > 2 * np.median(result.pheromone)


def test_the_defaults_find_the_known_tour_of_a_grid():
    cities = np.random.default_rng(0).permutation(list(np.ndindex(12, 12)))
    assert checked(cdist(cities, cities)).fun == pytest.approx(144)


def test_a_planted_one_way_ring_is_found_in_its_direction():
    d, ring = one_way(60) + 1, np.random.default_rng(1).permutation(60)
    d[ring, np.roll(ring, -1)] = 1
    d[ring, np.roll(ring, -7)] = 1.5
    d[ring[::6], np.roll(ring, 1)[::6]] = 0.9
    assert checked(d).x.tolist() == np.roll(ring, -ring.argmin()).tolist()


@every_method
@pytest.mark.parametrize("local_search", [None, "2-opt"])
def test_one_seed_gives_one_result_on_any_number_of_threads(method, local_search):
    settings = {"local_search": local_search, "n_ants": 60, "max_evals": 200}
    one, three = (checked(scattered(200), method, n_jobs=n, **settings) for n in (1, 3))
    assert one.nfev == three.nfev == 200
    assert np.array_equal(one.x, three.x)
    assert np.array_equal(one.pheromone, three.pheromone)


def test_seeds_differ():
    runs = [checked(scattered(50), local_search=None, max_evals=99, rng=seed) for seed in (0, 1)]
    assert not np.array_equal(runs[0].pheromone, runs[1].pheromone)


@every_method
@pytest.mark.parametrize("local_search", [None, "3-opt"])
def test_cities_may_share_a_place(method, local_search):
    places = np.random.default_rng(0).permutation(np.repeat(np.arange(3), 25))
    d = np.array([[0.0, 3, 4], [3, 0, 5], [4, 5, 0]])[np.ix_(places, places)]
    assert checked(d, method, local_search=local_search, max_evals=200).fun == 12
    nowhere = checked(np.zeros((9, 9)), method, local_search=local_search)
    assert (nowhere.fun, nowhere.nfev, nowhere.message) == (0, 1, "No solution can be better.")


@pytest.mark.parametrize("scale", [2.0**-200, 2.0**200])
def test_units_do_not_matter(scale):
    d, settings = scattered(30), {"local_search": None, "max_evals": 1000}
    assert np.array_equal(checked(d * scale, **settings).x, checked(d, **settings).x)


def test_matrices_are_taken_as_users_have_them():
    d = np.round(scattered(20) * 1000)
    expected, before = checked(d, max_evals=50), d.copy()
    blanked = np.where(np.eye(20), np.nan, d)
    for given in d.tolist(), d.astype(np.uint16), pd.DataFrame(d), blanked, np.asfortranarray(d):
        assert solve_tsp(given, "MMAS", max_evals=50, rng=0).fun == expected.fun
    assert np.array_equal(d, before)
    checked(d + np.triu(d) * 1e-9, local_search="2-opt", max_evals=50)


def with_entry(value):
    d = scattered(5)
    d[1, 3] = value
    return d


@pytest.mark.parametrize(
    ("distances", "message"),
    [
        (np.ones((5, 2)), r"square matrix.*\(5, 2\).*cdist"),
        (np.ones(6), "squareform"),
        ([[0, 1], [1]], "rows differ"),
        ([], "empty"),
        ([["a", "b"], ["c", "d"]], "real numbers"),
        (np.ones((4, 4), complex), "real numbers"),
        (csr_array(scattered(5)), "dense"),
        (with_entry(np.nan), r"distances\[1, 3\] is nan"),
        (with_entry(np.inf), r"distances\[1, 3\] is inf.*large, finite"),
        (with_entry(-1), r"distances\[1, 3\] is -1"),
        (np.ma.masked_equal(with_entry(7), 7), r"distances\[1, 3\] is nan"),
        (np.triu(scattered(5)), "all zero below"),
        (np.tril(scattered(5)), "all zero above"),
        (np.broadcast_to(1.0, (5001, 5001)), "5,001 cities, and the limit is 5,000"),
    ],
)
def test_a_malformed_matrix_is_named(distances, message):
    with pytest.raises(ValueError, match=message):
        solve_tsp(distances)


@pytest.mark.parametrize(
    "setting",
    [
        {"method": "bees"},
        {"method": MaxMin},
        {"local_search": "4-opt"},
        {"n_ants": 0},
        {"n_candidates": 0},
        {"max_evals": 0},
        {"max_time": -1},
        {"callback": 3},
        {"n_jobs": 0},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        solve_tsp(scattered(3), **setting)


def test_parts_that_do_not_fit_are_named():
    with pytest.raises(ValueError, match="not symmetric"):
        solve_tsp(one_way(6), local_search="2-opt")
    with pytest.raises(ValueError, match="a beam cannot"):
        Colony(ColonySystem(), beam=Beam())


def test_a_callback_follows_and_stops_the_search():
    seen = []
    result = checked(scattered(40), callback=lambda state: seen.append(state) or state.nit == 3)
    assert [state.nfev for state in seen] == [26, 51, 76]
    assert [state.fun for state in seen] == result.history.tolist()
    assert np.array_equal(seen[-1].x, result.x)
    assert "callback" in result.message
    assert checked(scattered(40), callback=lambda state: next(iter([]))).nit == 1


@pytest.mark.parametrize("method", ["mmas", "acs", "beam"])
def test_time_cuts_an_iteration_short(method):
    result = checked(scattered(40), method, n_ants=1024, max_time=1e-9)
    assert (result.nfev, result.message) == (1, "The time is up.")


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_is_felt_in_the_middle_of_an_iteration(n_jobs, monkeypatch):
    build, sizes, count = construction.build_tours, [], itertools.count()

    def interrupting(graph, snapshot, walks, streams):
        sizes.append(len(streams))
        if next(count) == 2:  # the scout comes first
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        build(graph, snapshot, walks, streams)

    solve_tsp(scattered(150), max_evals=2)  # Ctrl-C has to wait while Numba compiles
    monkeypatch.setattr(construction, "build_tours", interrupting)
    with pytest.raises(KeyboardInterrupt):
        solve_tsp(scattered(150), n_ants=1024, max_evals=5000, n_jobs=n_jobs)
    assert sum(sizes[2:]) < 512


def test_the_docstring_s_example():
    assert doctest.testmod(tsp)[:2] == (0, 2)
