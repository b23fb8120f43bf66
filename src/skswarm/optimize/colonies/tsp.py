"""The travelling salesman's problem."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult
from scipy.sparse import issparse
from scipy.spatial.distance import squareform

from skswarm.core.jit.interrupts import reliable_interrupts
from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import check_parameters, one_of, whole
from skswarm.optimize.colonies.graph import build_graph
from skswarm.optimize.colonies.methods import Method, resolve
from skswarm.optimize.colonies.search import Budget, search
from skswarm.optimize.colonies.tour_ants import TourAnts
from skswarm.optimize.stopping import MESSAGES, Callback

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
    budget = Budget(max_evals, max_time, callback, n_jobs)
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
    result = search(ants, colony.policy, budget, default_evals, trail_seed)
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


MAX_CITIES = 5_000
_LONGEST = 1e100


def check_distances(distances: Any) -> np.ndarray:
    """A float64 copy with a zero diagonal, or an error that says what is wrong."""
    matrix = _square(distances)
    try:
        if matrix.dtype.kind not in "biufO":
            raise TypeError(f"its type is {matrix.dtype}")
        matrix = matrix.astype(np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"distances must hold real numbers: {error}.") from None
    if np.ma.is_masked(distances):
        matrix[distances.mask] = np.nan
    np.fill_diagonal(matrix, 0)

    if not 0 <= matrix.min() <= matrix.max() <= _LONGEST:
        i, j = divmod(int(np.argmin((matrix >= 0) & (matrix <= _LONGEST))), len(matrix))
        advice = " Give a road that does not exist a large, finite length."
        raise ValueError(
            f"distances[{i}, {j}] is {matrix[i, j]}, but a distance must be from 0 to {_LONGEST}."
            + ("" if matrix[i, j] < 0 else advice)
        )
    if len(matrix) > 2 and matrix.any():
        for side, half in ("below", matrix), ("above", matrix.T):
            if not any(row[:i].any() for i, row in enumerate(half)):
                raise ValueError(
                    f"distances is all zero {side} its diagonal. If it is half of a symmetric "
                    "matrix, pass distances + distances.T."
                )
    return matrix


def is_symmetric(matrix: np.ndarray) -> bool:
    """Whether both ways agree, but for rounding such as single precision leaves."""
    return all(
        np.allclose(matrix[i : i + 128], matrix[:, i : i + 128].T, rtol=1e-6, atol=0)
        for i in range(0, len(matrix), 128)
    )


def _square(distances: Any) -> np.ndarray:
    if issparse(distances):
        raise ValueError("distances must be dense: a sparse matrix leaves most distances out.")
    try:
        matrix = np.asarray(distances)
    except ValueError:
        raise ValueError("distances must be square, but its rows differ in length.") from None
    if matrix.size == 0:
        raise ValueError("distances is empty.")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        advice = {
            1: " Expand condensed distances with scipy.spatial.distance.squareform.",
            2: " For coordinates X, pass scipy.spatial.distance.cdist(X, X).",
        }
        raise ValueError(
            f"distances must be a square matrix, but its shape is {matrix.shape}."
            + advice.get(matrix.ndim, "")
        )
    if len(matrix) > MAX_CITIES:
        raise ValueError(f"distances has {len(matrix):,} cities, and the limit is {MAX_CITIES:,}.")
    return matrix
