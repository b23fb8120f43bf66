"""The dual problem of a two-class SVM, decomposed into small working sets.

Multipliers carry their row's sign, so the problem is to minimise ½ βᵀKβ − yᵀβ with Σβ = 0,
where each β lies between 0 and C·y.
"""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.models.kernel_functions import KernelFunction

LINEAR, RBF, POLY = range(3)
# A multiplier this close to a bound, as a share of its move, was meant to reach it.
SNAP = 1e-10


class Dual(NamedTuple):
    rows: np.ndarray  # positions in the table
    signs: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    beta: np.ndarray
    gradient: np.ndarray
    # Kernel rows are kept in slots, and the one that was used longest ago is overwritten.
    cache: np.ndarray
    slot_of: np.ndarray
    owner: np.ndarray
    last_use: np.ndarray

    @classmethod
    def at_zero(cls, rows: np.ndarray, signs: np.ndarray, C: float, n_slots: int) -> "Dual":
        n = len(rows)
        return cls(
            *(rows, signs, np.minimum(C * signs, 0), np.maximum(C * signs, 0), np.zeros(n), -signs),
            *(np.empty((n_slots, n)), np.full(n, -1), np.full(n_slots, -1), np.zeros(n_slots, int)),
        )

    @property
    def objective(self) -> float:
        return float((self.beta * (self.gradient - self.signs)).sum() / 2)

    @property
    def intercept(self) -> float:
        """From the multipliers strictly inside their bounds, or else the middle of its range."""
        can_rise, can_fall = self.beta < self.upper, self.beta > self.lower
        if (free := can_rise & can_fall).any():
            return -self.gradient[free].mean()
        return -(self.gradient[can_rise].min() + self.gradient[can_fall].max()) / 2


class WorkingSet(NamedTuple):
    """The problem in a few multipliers, as a function of their move from where they are."""

    members: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    gradient: np.ndarray
    hessian: np.ndarray

    @classmethod
    def empty(cls, size: int) -> "WorkingSet":
        lower, upper, gradient = np.zeros((3, size))
        return cls(np.zeros(size, int), lower, upper, gradient, np.zeros((size, size)))


@kernel
def select(dual: Dual, work: WorkingSet, vectors: np.ndarray, similarity: KernelFunction) -> float:
    """Fill the working set from the steepest feasible direction; return the KKT violation.

    Members are by turns the best multiplier to raise and the best to lower.
    """
    size = len(work.members)
    for place in range(size):
        side = 1.0 if place % 2 else -1.0
        bound = dual.lower if place % 2 else dual.upper
        chosen, steepest = -1, -np.inf
        for i in range(len(dual.beta)):
            # One that cannot move this way only fills a place that would stay empty.
            slope = side * dual.gradient[i] if dual.beta[i] != bound[i] else -1e300
            if slope > steepest:
                taken = False
                for earlier in range(place):
                    taken |= work.members[earlier] == i
                if not taken:
                    chosen, steepest = i, slope
        work.members[place] = chosen
    for a in range(size):
        i = work.members[a]
        work.lower[a], work.upper[a] = dual.lower[i] - dual.beta[i], dual.upper[i] - dual.beta[i]
        work.gradient[a] = dual.gradient[i]
        slot = _cached_row(dual, i, vectors, similarity)
        for b in range(size):
            work.hessian[a, b] = dual.cache[slot, work.members[b]]
    return work.gradient[1] - work.gradient[0] if work.lower[1] < 0 else 0.0


@kernel
def _cached_row(dual: Dual, i: int, vectors: np.ndarray, similarity: KernelFunction) -> int:
    oldest, latest = 0, 0
    for slot in range(len(dual.last_use)):
        latest = max(latest, dual.last_use[slot])
        if dual.last_use[slot] < dual.last_use[oldest]:
            oldest = slot
    if dual.slot_of[i] < 0:
        if dual.owner[oldest] >= 0:
            dual.slot_of[dual.owner[oldest]] = -1
        dual.owner[oldest], dual.slot_of[i] = i, oldest
        own = vectors[dual.rows[i]]
        for j in range(len(dual.rows)):
            other, total = vectors[dual.rows[j]], 0.0
            if similarity.kind == RBF:
                for c in range(len(own)):
                    total += (own[c] - other[c]) * (own[c] - other[c])
                total = np.exp(-similarity.gamma * total)
            else:
                for c in range(len(own)):
                    total += own[c] * other[c]
                if similarity.kind == POLY:
                    total = (similarity.gamma * total + similarity.coef0) ** similarity.degree
            dual.cache[oldest, j] = total
    dual.last_use[dual.slot_of[i]] = latest + 1
    return dual.slot_of[i]


@kernel
def reach(work: WorkingSet) -> float:
    """How far a search should look: the length over which the steepest slope levels out."""
    curvature = work.hessian[0, 0] + work.hessian[1, 1] - 2 * work.hessian[0, 1]
    width = work.upper[0] - work.lower[0]
    return min(width, 2 * (work.gradient[1] - work.gradient[0]) / max(curvature, 1e-300))


@kernel
def change(work: WorkingSet, move: np.ndarray) -> float:
    """What a move adds to the objective."""
    total = 0.0
    for a in range(len(move)):
        bend = 0.0
        for b in range(len(move)):
            bend += work.hessian[a, b] * move[b]
        total += move[a] * (work.gradient[a] + bend / 2)
    return total


@kernel
def accept(dual: Dual, work: WorkingSet, move: np.ndarray) -> None:
    for a in range(len(move)):
        i, step = work.members[a], move[a]
        if step == 0:
            continue
        dual.beta[i] += step
        if step - work.lower[a] <= SNAP * abs(step):
            dual.beta[i] = dual.lower[i]
        elif work.upper[a] - step <= SNAP * abs(step):
            dual.beta[i] = dual.upper[i]
        row = dual.cache[dual.slot_of[i]]
        for j in range(len(row)):
            dual.gradient[j] += step * row[j]
