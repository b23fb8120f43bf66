"""Minimising a function between bounds, in SciPy's manner."""

import math
import sys
import time
from collections.abc import Callable
from numbers import Real
from types import SimpleNamespace
from typing import Any

from scipy.optimize import OptimizeResult

from skswarm.core.jit.interrupts import reliable_interrupts
from skswarm.core.parameters import (
    FROM_ZERO,
    SEARCH_PARAMETERS,
    Allowed,
    check_parameters,
    optional,
    whole,
)
from skswarm.optimize.continuous.search import Optimizer
from skswarm.optimize.methods import optimizer
from skswarm.optimize.objectives import batched
from skswarm.optimize.stopping import MESSAGES, Callback, asks_to_stop

_ALLOWED = {
    "fun": Allowed("a function", callable),
    "max_time": SEARCH_PARAMETERS["max_time"],
    "callback": SEARCH_PARAMETERS["callback"],
    "target": optional(Allowed("a number", lambda v: isinstance(v, Real) and not math.isnan(v))),
    "patience": optional(whole(1)),
    "tol": FROM_ZERO,
}


@reliable_interrupts()
def minimize(
    fun: Callable[..., Any],
    bounds: Any,
    method: str | Optimizer = "default",
    *,
    args: tuple = (),
    x0: Any = None,
    max_evals: int | None = None,
    max_time: float | None = None,
    target: float | None = None,
    patience: int | None = None,
    tol: float = 0.0,
    vectorized: bool = False,
    callback: Callback | None = None,
    rng: Any = None,
) -> OptimizeResult:
    """Find the lowest value of a function inside a box, without gradients.

    Parameters
    ----------
    fun
        ``fun(x, *args)`` gives a number; NaN counts as worst. A function compiled with
        ``numba.njit`` is called from compiled code.
    bounds
        A finite (lower, upper) pair for each variable, or ``scipy.optimize.Bounds``.
    method
        An optimiser, or a name: "default", "pso", "binary", "ldpso", "lipso", "cpso", "fips",
        "hpso-tvac", "ahpso", "clpso", "chaotic", "frankenstein", "acor", "touring", "gsa", "gso".
    args
        Further arguments for ``fun``.
    x0
        A point, or several as rows, where the first members of the population start.
    max_evals
        The budget, which the methods plan by. The default is 3,000 for each variable, but at least
        10,000 and at most 1,000,000.
    max_time
        Seconds after which no iteration starts. Given without ``max_evals``, it is the budget.
    target
        Stop at a value this low.
    patience, tol
        Stop when this many iterations together have gained no more than ``tol``.
    vectorized
        Whether ``fun`` takes many points, one a row, and gives a value for each. SciPy's
        ``differential_evolution`` passes them as columns.
    callback
        Gets an ``OptimizeResult`` with ``x``, ``fun``, ``nfev`` and ``nit`` after each iteration.
        It stops the search by returning True or raising ``StopIteration``.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    OptimizeResult
        With ``x``, ``fun``, ``nfev``, ``nit``, ``message``, and ``history``: the best value after
        each iteration. ``success`` says that some point had a value below infinity; no method here
        can prove that a point is the minimum.

    Examples
    --------
    >>> result = minimize(lambda x: (x[0] - 1) ** 2 + abs(x[1] + 2), [(-5, 5)] * 2, rng=0)
    >>> result.x.round(4)
    array([ 1., -2.])
    """
    check_parameters(SimpleNamespace(**locals()), _ALLOWED)
    evaluate = batched(fun, args if isinstance(args, tuple) else (args,), vectorized)
    search = optimizer(method).start(bounds, max_evals, x0, rng)
    timed = max_time if max_evals is None else None
    if timed:
        search.max_evals = sys.maxsize
    started, level, flat = time.perf_counter(), math.inf, 0
    message = None
    while not (message or search.done):
        search.tell(evaluate(search.ask()))
        if patience:
            level, flat = (
                (search.best_value, 0) if search.best_value < level - tol else (level, flat + 1)
            )
        if timed:
            search.progress = min((time.perf_counter() - started) / timed, 1.0)
        if callback and asks_to_stop(callback, search.best_x.copy(), search.best_value, search):
            message = MESSAGES["callback"]
        elif target is not None and search.best_value <= target:
            message = "The target is reached."
        elif flat == patience:
            message = f"The last {patience} iterations gained no more than {tol:g}."
        elif max_time is not None and time.perf_counter() - started >= max_time:
            message = MESSAGES["max_time"]
    result = search.result()
    if message and result.success:
        result.message = message
    return result
