"""Comparing optimisers over problems."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

import joblib

from skswarm.core.parameters import check_parameters, whole
from skswarm.evaluation.estimates import Progress
from skswarm.optimize import minimize, optimizer
from skswarm.study.comparison import Comparison
from skswarm.study.estimators import STUDY_PARAMETERS, fold_seed
from skswarm.study.trials import Folder, Job, Stopwatch, run_jobs
from skswarm.study.variants import by_name

Problem = tuple[Callable[..., float], Any] | tuple[Callable[..., float], Any, tuple]


def compare_optimizers(
    methods: Mapping[str, Any] | Iterable[Any],
    problems: Mapping[str, Problem],
    *,
    max_evals: int,
    n_repeats: int = 11,
    target: float | None = None,
    checkpoint: Folder = None,
    progress: Progress | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
) -> Comparison:
    """Minimise every problem with every method, from the same seeds and with the same budget.

    Parameters
    ----------
    methods : list or dict
        Optimisers or their names, as for ``minimize``. Another library's is a function
        ``(fun, bounds, **options)`` that gives an ``OptimizeResult`` with ``fun`` and ``nfev``.
        The options are ``minimize``'s ``args``, ``max_evals``, ``target`` and ``rng``.
    problems : dict
        ``(fun, bounds)`` or ``(fun, bounds, args)`` under each name.
    max_evals : int
    n_repeats : int, default=11
    target : float, optional
        Values this low or lower tie, and end a run.
    checkpoint, progress, random_state, n_jobs
        As for :func:`compare`.
    """
    required = {"max_evals": whole(1), "n_repeats": whole(1, 10_000)}
    check_parameters(SimpleNamespace(**locals()), STUDY_PARAMETERS | required)
    solvers = {name: m if callable(m) else optimizer(m) for name, m in by_name(methods).items()}
    if not isinstance(problems, Mapping) or not problems:
        raise ValueError('problems must be a dict of at least one, such as {"f": (f, bounds)}.')
    known_as = {name: _digest(problem[0]) for name, problem in problems.items()}
    jobs = []
    for repeat in range(n_repeats):
        for name, (fun, bounds, *args) in problems.items():
            terms = bounds, args[0] if args else (), max_evals, target
            seed = fold_seed(random_state, repeat)
            for who, solver in solvers.items():
                run = partial(_trial, solver, fun, *terms, seed)
                jobs.append(
                    Job(who, str(name), repeat, run, (solver, name, known_as[name], terms, seed))
                )
    return Comparison(run_jobs(jobs, n_jobs, checkpoint, progress), "optimization", "lowest value")


def _digest(fun: Any) -> str | None:
    """A function's name and bound arguments. A lambda has only its problem's name."""
    try:
        return str(joblib.hash(getattr(fun, "py_func", fun)))  # Numba's pickles never repeat.
    except (pickle.PicklingError, AttributeError, TypeError):
        return None


def _trial(
    solver: Any, fun: Any, bounds: Any, args: tuple, max_evals: int, target: float | None, seed: int
) -> dict[str, Any]:
    solve = solver if callable(solver) else partial(minimize, method=solver)
    with Stopwatch().running() as watch:
        result = solve(fun, bounds, args=args, max_evals=max_evals, target=target, rng=seed)
    if result.nfev > max_evals:
        warnings.warn(f"It spent more than the budget of {max_evals:,} evaluations.", stacklevel=1)
    lowest = float(result.fun if target is None else max(result.fun, target))
    return {"score": lowest, "seconds": watch.seconds, "n_evals": float(result.nfev)}
