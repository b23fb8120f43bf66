"""The travelling salesman's problem."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult
from scipy.spatial.distance import squareform

from skswarm.core.jit.interrupts import reliable_interrupts
from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import check_parameters, one_of, whole
from skswarm.optimize.colonies.colony import Method, resolve
from skswarm.optimize.colonies.distances import check_distances, is_symmetric
from skswarm.optimize.colonies.graph import build_graph
from skswarm.optimize.colonies.search import MESSAGES, Callback, Run, search
from skswarm.optimize.colonies.tour_ants import TourAnts

_ALLOWED = {"local_search": one_of("3-opt", "2-opt", None), "n_candidates": whole(1)}


@reliable_interrupts()
def solve_tsp(
    distances: ArrayLike,
    method: Method = "mmas",
    *,
    local_search: str | None = "3-opt",
    n_ants: int | None = None,
    n_candidates: int = 20,
    max_evals: int | None = None,
    max_time: float | None = None,
    callback: Callback | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
) -> OptimizeResult:
    """Find a short round trip through every city, with an ant colony.

    Parameters
    ----------
    distances : array-like of shape (n, n)
        ``distances[i, j]`` is the way from city i to city j: finite, and from 0 up. It need not
        be symmetric, and its diagonal is ignored. The limit is 5,000 cities.
    method : str, PheromonePolicy or Colony
        "mmas", "as", "elitist", "acs", "ant-q", "ants", "best-worst", "p-aco" or "beam"; or a
        colony of your own parts.
    local_search : {"3-opt", "2-opt", None}
        What improves each ant's tour. 3-opt includes the 2-opt and Or-opt moves. 2-opt needs
        symmetric distances.
    n_ants : int, optional
        Overrides the method's own number.
    n_candidates : int
        An ant chooses among so many nearest cities. When all are visited, it takes the heaviest
        of the rest.
    max_evals : int, optional
        The number of tours to build. The default is 100 a city and at most 25,000, or ten times
        as many without local search.
    max_time : float, optional
        Seconds of search, after setting up. Given without ``max_evals``, it is the budget.
    callback : callable, optional
        Gets an ``OptimizeResult`` with ``x``, ``fun``, ``nfev`` and ``nit`` after each iteration.
        It stops the search by returning True or raising ``StopIteration``.
    rng : int or numpy.random.Generator, optional
        One seed gives one result at any ``n_jobs``, unless time is the budget or runs out.
    n_jobs : int, optional
        The number of threads.

    Returns
    -------
    scipy.optimize.OptimizeResult
        ``x`` lists the cities in order, from city 0, and ``fun`` is the length, the way back
        included. ``nfev`` counts tours and ``nit`` iterations; ``history`` has the best length
        after each. ``pheromone`` is the final trail, of shape (n, n).

    Examples
    --------
    >>> distances = [[0, 1, 9, 2], [1, 0, 3, 9], [9, 3, 0, 1], [2, 9, 1, 0]]
    >>> solve_tsp(distances, rng=0).fun
    7.0
    """
    run = Run(max_evals, max_time, callback, n_jobs)
    settings = SimpleNamespace(local_search=local_search, n_candidates=n_candidates)
    check_parameters(settings, _ALLOWED)
    matrix = check_distances(distances)
    n, improved = len(matrix), local_search is not None
    default_ants = 25 if improved else min(n, 1024)
    colony = resolve(method, n_ants, local_search=improved, default_ants=default_ants)
    symmetric = is_symmetric(matrix)
    if local_search == "2-opt" and not symmetric:
        raise ValueError(
            "distances is not symmetric, so 2-opt cannot reverse a part of a tour. "
            "Use local_search='3-opt'."
        )
    ant_seed, trail_seed = root_seed(np.random.default_rng(rng)).spawn(2)
    if n <= 3:
        return _enumerate(matrix)

    # Local search could go in circles if the two ways differed even by rounding.
    graph = build_graph((matrix + matrix.T) / 2 if symmetric else matrix, symmetric, n_candidates)
    ants = TourAnts(graph, colony, local_search, ant_seed)
    default_evals = min(100 * n, 25_000) * (1 if improved else 10)
    result = search(ants, colony.policy, run, default_evals, trail_seed)
    if not symmetric:
        np.fill_diagonal(result.pheromone, 0)
        return result
    result.fun = _length(matrix, result.x)
    result.pheromone = squareform(result.pheromone)
    return result


def _length(matrix: np.ndarray, tour: np.ndarray) -> float:
    return float(matrix[tour, np.roll(tour, -1)].cumsum()[-1])


def _enumerate(matrix: np.ndarray) -> OptimizeResult:
    """Up to three cities have one tour, which can be taken in two directions."""
    forward = np.arange(len(matrix))
    tour = min(forward, np.roll(forward[::-1], 1), key=lambda tour: _length(matrix, tour))
    return OptimizeResult(
        x=tour,
        fun=_length(matrix, tour),
        success=True,
        message=MESSAGES["optimal"],
        nfev=1,
        nit=0,
        history=np.empty(0),
        pheromone=np.zeros_like(matrix),
    )
