"""A support vector machine whose dual problem is solved by a particle swarm."""

import warnings
from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skswarm.core.data.validation import refuse_above
from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import number, optional, whole
from skswarm.core.search import leave_record
from skswarm.models.base import SwarmClassifier, documented, in_blocks, workers
from skswarm.models.dual import Dual
from skswarm.models.kernel_functions import SVM_PARAMETERS, KernelFunction, fit_gamma
from skswarm.models.machines import Machine
from skswarm.optimize.training import CONTINUOUS_OPTIMIZER, TRAINING_PARAMETERS, sized

MAX_PAIR_ROWS = 100_000
MAX_CLASSES = 300
MAX_MULTIPLIERS = 10_000_000
CACHE_CELLS = 2**25
N_PARTICLES = 10


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PSOSVC(SwarmClassifier):
    """A support vector machine, trained by linear PSO on a few multipliers at a time.

    From Paquet and Engelbrecht (2003), "Training support vector machines with particle swarms".
    The steepest feasible direction picks a working set, and the converging linear PSO improves it,
    until the KKT conditions hold. Particles start feasible. Each pull has one random factor for
    all dimensions, and a step that would leave the box is shrunk whole, so they stay feasible.

    Departures: the swarm flies 30 iterations on each working set. The best particle's random move
    trades between two multipliers, so that it can follow a face of the box, and its length adapts.
    Each pair of classes has a machine, and they vote. Columns are standardised.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the errors. A lower one gives a smoother model.
    kernel : {"rbf", "linear", "poly"}, default="rbf"
    {kernel_parameters}
    tol : float, default=1e-3
        The largest violation of the KKT conditions that is left, as in libsvm.
    working_set_size : int, default=4
    optimizer : str or optimiser, default=None
        None is the linear PSO. Any continuous one of ``skswarm.optimize``'s can search the working
        set's feasible moves instead, far more slowly.
    n_particles : int, default=None
        None is 10, or the optimiser's own number.
    max_iter : int, default=10000
        An iteration is 100 working sets for each pair of classes.
    max_time : float, default=None
        Seconds after which the search ends.
    scale : {"standard", "range"} or None, default="standard"
    {categorical_features}
    random_state : int, RandomState or Generator, default=None
    n_jobs : int, default=-1
        Threads, which share out the pairs of classes; -1 is all cores.
    {progress}

    Attributes
    ----------
    {encoding}
    support_ : ndarray of shape (n_support,)
        The support vectors' training rows, class by class.
    support_vectors_ : ndarray of shape (n_support, n_coordinates)
        Those rows, encoded.
    n_support_ : ndarray of shape (n_classes,)
    multipliers_ : ndarray of shape (n_support, n_classes)
        Each one's α, from 0 to C, in the machine that sets its class against another.
    intercept_ : ndarray of shape (n_classes, n_classes)
        The bias in favour of the row's class, against the column's.
    gamma_ : float
    history_ : ndarray
        ½ αᵀQα − Σα, summed over the machines, at the end of each iteration.
    n_iter_, n_evals_ : int
    stop_reason_ : {"converged", "max_iter", "max_time", "callback"}
    """

    C: float = 1.0
    kernel: str = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1.0
    tol: float = 1e-3
    working_set_size: int = 4
    max_iter: int = 10_000

    _PARAMETERS: ClassVar = {
        **TRAINING_PARAMETERS,
        **SVM_PARAMETERS,
        "optimizer": optional(CONTINUOUS_OPTIMIZER),
        "tol": number(above=0),
        "working_set_size": whole(2, 64),
    }

    def decision_function(self, X: Any) -> np.ndarray:
        """Of two classes, the margin for the second. Of more, votes, with margins to break ties."""
        return self._decisions(X)

    def _learn(self, vectors: np.ndarray, labels: np.ndarray) -> None:
        monitor = self._monitor()
        n_classes = len(self.classes_)
        refuse_above(n_classes, MAX_CLASSES, "classes")
        advice = "Take a sample, or use ProximalSVC."
        largest = np.sort(np.bincount(labels))[-2:].sum()
        refuse_above(largest, MAX_PAIR_ROWS, "rows in the two largest classes", advice)
        refuse_above(len(labels) * (n_classes - 1), MAX_MULTIPLIERS, "multipliers", advice)
        self.gamma_ = fit_gamma(self, vectors)
        machines = self._machines(vectors, labels)

        objectives, active = dict.fromkeys(machines.values(), 0.0), list(machines.values())

        def advance(machine: Machine) -> int:
            if monitor.halted and machine is not active[0]:
                return 0
            n_evals = machine.advance(monitor)
            objectives[machine] = machine.dual.objective
            return n_evals

        with workers(self.n_jobs if n_classes > 2 else 1, monitor) as map_:
            while active and not monitor.stop_reason:
                n_evals = sum(map_(advance, active))
                monitor.record(sum(objectives.values()), n_evals)
                active = [machine for machine in active if not machine.converged]
        if not active:
            monitor.stop_reason = "converged"
        elif monitor.stop_reason == "max_iter":
            warnings.warn(
                f"The KKT conditions do not hold after {self.max_iter} iterations. "
                "Scale the columns, lower C or raise max_iter.",
                ConvergenceWarning,
                stacklevel=4,
            )
        leave_record(self, monitor)
        self._keep(machines, vectors, labels)

    def _machines(self, vectors: np.ndarray, labels: np.ndarray) -> dict[tuple[int, int], Machine]:
        n_classes = len(self.classes_)
        members = [np.flatnonzero(labels == label) for label in range(n_classes)]
        pairs = list(combinations(range(n_classes), 2))
        seeds = root_seed(self.random_state).spawn(len(pairs))
        n_slots = CACHE_CELLS // (len(labels) * max(1, n_classes - 1))
        searcher = (
            int(self.n_particles or N_PARTICLES)
            if self.optimizer is None
            else sized(self.optimizer, self.n_particles)
        )
        similarity, machines = KernelFunction.of(self), {}
        for (first, second), seed in zip(pairs, seeds, strict=True):
            rows = np.append(members[first], members[second])
            size = min(int(self.working_set_size), len(rows))
            signs = np.where(labels[rows] == second, 1.0, -1.0)
            dual = Dual.at_zero(rows, signs, float(self.C), min(max(n_slots, size), len(rows)))
            machines[first, second] = Machine(
                dual, vectors, similarity, size, float(self.tol), seed, searcher
            )
        return machines

    def _keep(
        self, machines: dict[tuple[int, int], Machine], vectors: np.ndarray, labels: np.ndarray
    ) -> None:
        n_classes = len(self.classes_)
        multipliers = np.zeros((len(labels), n_classes))
        self.intercept_ = np.zeros((n_classes, n_classes))
        for (first, second), machine in machines.items():
            dual = machine.dual
            multipliers[dual.rows, np.where(dual.signs > 0, first, second)] = np.abs(dual.beta)
            self.intercept_[second, first] = dual.intercept
        self.intercept_ -= self.intercept_.T
        support = np.flatnonzero(multipliers.any(axis=1))
        self.support_ = support = support[np.argsort(labels[support], kind="stable")]
        self.support_vectors_, self.multipliers_ = vectors[support], multipliers[support]
        self.n_support_ = np.bincount(labels[support], minlength=n_classes)

    def _scores(self, vectors: np.ndarray) -> np.ndarray:
        return in_blocks(self._votes, vectors, len(self.support_vectors_) + self.intercept_.size)

    def _votes(self, vectors: np.ndarray) -> np.ndarray:
        similarities = KernelFunction.of(self).between(vectors, self.support_vectors_)
        ends = np.cumsum(self.n_support_)[:-1]
        parts = np.split(similarities, ends, axis=1), np.split(self.multipliers_, ends)
        pulls = np.stack(list(map(np.matmul, *parts)), axis=1)
        margins = pulls - pulls.transpose(0, 2, 1) + self.intercept_
        totals = margins.sum(axis=2)
        if len(self.classes_) == 2:
            return totals
        return (margins > 0).sum(axis=2) + totals / (3 * (np.abs(totals) + 1))
