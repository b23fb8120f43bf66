"""Training the machine for one pair of classes, a few working sets at a time."""

from typing import Any

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.random import spawn_streams
from skswarm.core.progress import Monitor
from skswarm.models.dual import Dual, WorkingSet, accept, change, reach, select
from skswarm.models.kernel_functions import KernelFunction
from skswarm.models.linear_swarm import FLIGHTS, LinearSwarm, descend
from skswarm.optimize.training import budget

SETS_PER_ITERATION = 100
# A kernel call covers at most about this many products, so that Ctrl-C is felt.
CALL_WORK = 2**27


class Machine:
    """A dual problem, whose working sets the linear swarm solves."""

    def __init__(
        self,
        dual: Dual,
        vectors: np.ndarray,
        similarity: KernelFunction,
        size: int,
        tol: float,
        seed: np.random.SeedSequence,
        searcher: Any,
    ) -> None:
        """``searcher`` is the linear swarm's number of particles, or another optimiser."""
        self.dual, self.converged = dual, False
        self._vectors, self._similarity, self._tol = vectors, similarity, tol
        self._work = WorkingSet.empty(size)
        if isinstance(searcher, int):
            self._swarm = LinearSwarm.empty(searcher, size, spawn_streams(seed, 1)[0])
            self._solve = self._fly
            work = size * (len(dual.rows) * vectors.shape[1] + FLIGHTS * searcher * size)
            self._sets_per_call = max(1, CALL_WORK // work)
        else:
            self._method, self._rng = searcher, np.random.default_rng(seed)
            self._budget = budget(searcher, FLIGHTS)
            self._solve, self._sets_per_call = self._search, 1

    def advance(self, monitor: Monitor) -> int:
        """Do one iteration's working sets, and return the evaluations that they took."""
        n_evals = 0
        for done in range(0, SETS_PER_ITERATION, self._sets_per_call):
            if self.converged or (done and monitor.halted):
                break
            n_evals += self._solve(min(self._sets_per_call, SETS_PER_ITERATION - done))
        return n_evals

    def _fly(self, n_sets: int) -> int:
        solved = descend(
            self.dual, self._work, self._swarm, self._vectors, self._similarity, self._tol, n_sets
        )
        self.converged = solved < n_sets
        return solved * (FLIGHTS + 1) * len(self._swarm.positions)

    def _search(self, n_sets: int) -> int:
        """Another optimiser searches a box, each of whose points stands for a feasible move."""
        work = self._work
        if select(self.dual, work, self._vectors, self._similarity) <= self._tol:
            self.converged = True
            return 0
        size, radius = len(work.members), reach(work)
        search = self._method.start(
            np.tile([-1.0, 1.0], (size, 1)),
            max_evals=self._budget,
            x0=np.zeros((1, size)),
            rng=self._rng,
        )
        while not search.done:
            search.tell(_feasible(work, radius * search.ask())[1])
        moves, values = _feasible(work, radius * search.best_x[None])
        if values[0] < 0:
            accept(self.dual, work, moves[0])
        return search.n_evals


def _feasible(work: WorkingSet, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    moves, values = np.ascontiguousarray(points), np.empty(len(points))
    balance(work, moves, values)
    return moves, values


@kernel
def balance(work: WorkingSet, moves: np.ndarray, values: np.ndarray) -> None:
    """Clip each move to the box, shrink its rises or its falls until they cancel, and score it."""
    for m in range(len(moves)):
        move, rise, fall = moves[m], 0.0, 0.0
        for a in range(len(move)):
            move[a] = min(max(move[a], work.lower[a]), work.upper[a])
            rise += max(move[a], 0.0)
            fall -= min(move[a], 0.0)
        for a in range(len(move)):
            if move[a] != 0:
                move[a] *= min(rise, fall) / (rise if move[a] > 0 else fall)
        values[m] = change(work, move)
