"""Running an optimiser for an estimator, by the parameters that all estimators share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skswarm.core.jit.random import root_seed
from skswarm.core.messages import listing
from skswarm.core.parameters import SEARCH_PARAMETERS, Allowed, optional, whole
from skswarm.core.progress import Monitor
from skswarm.core.search import leave_record
from skswarm.optimize.continuous.search import Optimizer, Search
from skswarm.optimize.methods import METHODS, optimizer

# Points, one a row, and the member behind each; to their values, or to values and moved points.
Objective = Callable[[np.ndarray, np.ndarray], np.ndarray | tuple[np.ndarray, np.ndarray]]

# For a method that would size itself by the budget, which here follows from its size.
_N_PARTICLES = 40


def _optimizers(what: str, suits: Callable[[Optimizer], bool]) -> Allowed:
    def accepts(value: Any) -> bool:
        found = METHODS.get(value.lower()) if isinstance(value, str) else value
        return isinstance(found, Optimizer) and suits(found)

    names = list(filter(accepts, METHODS))
    return Allowed(f"{what}: an object, or one of {listing(names, most=len(names))}", accepts)


ANY_OPTIMIZER = _optimizers("an optimiser", lambda _: True)
CONTINUOUS_OPTIMIZER = _optimizers("an optimiser of real numbers", lambda m: not m.is_binary)
TRAINING_PARAMETERS = {
    **{name: SEARCH_PARAMETERS[name] for name in ("max_time", "callback", "n_jobs")},
    "n_particles": optional(SEARCH_PARAMETERS["n_particles"]),
    "max_iter": whole(1),
}


def sized(method: str | Optimizer, n_particles: int | None) -> Optimizer:
    """The optimiser, with a population of a fixed size."""
    found = optimizer(method, n_particles)
    return found if getattr(found, found._size_field) else optimizer(found, _N_PARTICLES)


def first_round(method: Optimizer) -> int:
    """How many points a search starts from. An archive has more than its colony has ants."""
    return method.start([(0, 1)], max_evals=1, rng=0).n_members


def budget(method: Optimizer, n_iter: int) -> int:
    """The evaluations in ``n_iter`` iterations of a sized optimiser."""
    return first_round(method) + max(n_iter - 1, 0) * getattr(method, method._size_field)


def train(
    estimator: Any,
    method: str | Optimizer,
    bounds: Any,
    objective: Objective,
    x0: np.ndarray | None = None,
    *,
    monitor: Monitor | None = None,
    rng: np.random.Generator | None = None,
) -> Search:
    """Minimise ``objective``, and leave the record of the search on the estimator.

    An iteration is one evaluation for each member, however a method splits that into rounds. Rows
    of ``x0`` beyond the population are dropped. A caller that works before the search passes its
    own ``monitor`` and ``rng``; otherwise they come from the estimator's parameters.
    """
    if monitor is None:
        monitor = Monitor(
            estimator.max_iter, estimator.max_time, estimator.callback, estimator.verbose
        )
    method = sized(method, estimator.n_particles)
    due = first_round(method)
    search = method.start(
        bounds,
        max_evals=budget(method, monitor.max_iter),
        x0=None if x0 is None else np.atleast_2d(x0)[:due],
        rng=np.random.default_rng(root_seed(estimator.random_state)) if rng is None else rng,
    )
    with monitor.interruptible():
        while not (search.n_evals and monitor.stop_reason):
            before = search.n_evals
            while search.n_evals < due:
                points = search.ask()
                answer = objective(points, search.members)
                search.tell(*answer) if isinstance(answer, tuple) else search.tell(answer)
            monitor.record(search.best_value, search.n_evals - before)
            due += getattr(method, method._size_field)
    leave_record(estimator, monitor)
    return search
