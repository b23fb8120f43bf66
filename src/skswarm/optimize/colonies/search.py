"""The loop that every colony runs, whatever its problem."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import ClassVar, Protocol

import numpy as np
from scipy.optimize import OptimizeResult

from skswarm.core.jit.threads import Map, thread_map
from skswarm.core.parameters import SEARCH_PARAMETERS, optional, whole
from skswarm.core.progress import Monitor
from skswarm.optimize.pheromone import PheromonePolicy, Solution, Trail
from skswarm.optimize.settings import Settings
from skswarm.optimize.stopping import MESSAGES, Callback, asks_to_stop


@dataclass(frozen=True)
class Budget(Settings):
    """How long a search goes on, and who hears of it."""

    max_evals: int | None
    max_time: float | None
    callback: Callback | None
    n_jobs: int | None

    _allowed: ClassVar = {
        "max_evals": optional(whole(1)),
        **{name: SEARCH_PARAMETERS[name] for name in ("max_time", "callback", "n_jobs")},
    }


class Ants(Protocol):
    """A colony's ants, at work on one problem."""

    n_ants: int
    shape: int | tuple[int, ...]
    lower_bound: float
    n_options: float

    def scout(self) -> Solution:
        """A solution by the heuristic alone."""

    def present(self, solution: Solution) -> np.ndarray:
        """A solution as the user gets it, in an array of their own."""

    def send(
        self, trail: Trail, budget: int, halted: Callable[[], bool], spread: Map
    ) -> list[Solution]:
        """An iteration's solutions: one for each evaluation, and ``budget`` at most."""


def search(
    ants: Ants,
    policy: PheromonePolicy,
    budget: Budget,
    default_evals: int,
    seed: np.random.SeedSequence,
) -> OptimizeResult:
    def new_trail(reference: Solution) -> Trail:
        return Trail(
            policy,
            ants.shape,
            quality=reference.quality or 1.0,
            n_ants=ants.n_ants,
            n_steps=len(reference.components),
            n_options=ants.n_options,
            lower_bound=ants.lower_bound,
            rng=seed,
        )

    best = ants.scout()
    trail = new_trail(best)
    timed = None if budget.max_evals else budget.max_time
    max_evals = sys.maxsize if timed else int(budget.max_evals or default_evals)
    # A beam's iterations differ in their evaluations, so only those are counted against the budget.
    monitor = Monitor(sys.maxsize, budget.max_time, callback=None, verbose=0)
    monitor.n_evals = 1
    reason = _stop_reason(monitor, max_evals, best.cost <= ants.lower_bound)
    with thread_map(budget.n_jobs) as spread, monitor.interruptible():
        while reason is None:
            found = ants.send(trail, max_evals - monitor.n_evals, lambda: monitor.halted, spread)
            leader = min(found, key=attrgetter("cost"), default=best)
            if leader.cost < best.cost:
                if best.cost == math.inf:  # only now is the scale of the deposits known
                    trail = new_trail(leader)
                best = leader
            monitor.record(best.cost, len(found))
            if best.cost > ants.lower_bound:
                spent = monitor.seconds / timed if timed else monitor.n_evals / max_evals
                trail.learn(found, min(spent, 1))
            reason = _stop_reason(monitor, max_evals, best.cost <= ants.lower_bound)
            if budget.callback and asks_to_stop(
                budget.callback, ants.present(best), best.cost, monitor
            ):
                reason = "callback"
    success = best.cost < math.inf
    return OptimizeResult(
        x=ants.present(best),
        fun=best.cost,
        success=success,
        message=MESSAGES[reason] if success else "No solution with a finite cost was found.",
        nfev=monitor.n_evals,
        nit=monitor.n_iter,
        history=monitor.history,
        pheromone=trail.levels,
    )


def _stop_reason(monitor: Monitor, max_evals: int, optimal: bool) -> str | None:
    if optimal:
        return "optimal"
    return "max_evals" if monitor.n_evals >= max_evals else monitor.stop_reason
