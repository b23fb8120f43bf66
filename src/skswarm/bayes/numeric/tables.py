"""A category's dependence on other categories, from their counts [cell of parents, state]."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from skswarm.core.jit.compiling import kernel

_ROUNDS = 12


class TableFit(NamedTuple):
    gain: float  # over no parents, after its price
    expected: np.ndarray  # the counts that it fits


def fit_table(counts: np.ndarray, shape: list[int], prior: float, price: float) -> TableFit:
    """BDeu of the whole table or, if that is better, BIC of the parents' odds multiplied.

    ``shape`` has the parents' numbers of states, from the one that varies slowest.
    """
    totals = counts.sum(axis=0, keepdims=True)
    whole = TableFit(_bdeu(counts, prior) - _bdeu(totals, prior), counts)
    if len(shape) < 2:
        return whole
    least = log_likelihood(totals, totals) + price * (sum(shape) - len(shape)) * (totals.size - 1)
    if log_likelihood(counts, counts) - least <= whole.gain:
        return whole
    cells, expected = np.flatnonzero(counts.any(axis=1)), np.zeros(counts.shape)
    states, fitted = np.array(np.unravel_index(cells, shape)), np.ones((len(cells), totals.size))
    _fit_main_effects(counts[cells], states, np.empty((2, max(shape), totals.size)), fitted)
    expected[cells] = fitted
    gain = log_likelihood(counts[cells], fitted) - least
    return TableFit(gain, expected) if gain > whole.gain else whole


def log_likelihood(counts: np.ndarray, expected: np.ndarray) -> float:
    chances = expected / np.maximum(expected.sum(axis=1, keepdims=True), 1e-300)
    return float(counts[counts > 0] @ np.log(chances[counts > 0]))


def _bdeu(counts: np.ndarray, prior: float) -> float:
    total = 0.0
    for own, sign in (counts, 1), (counts.sum(axis=1), -1):
        each = prior / own.size
        total += sign * float((gammaln(own[own > 0] + each) - gammaln(each)).sum())
    return total


@kernel
def _fit_main_effects(
    counts: np.ndarray, states: np.ndarray, sums: np.ndarray, expected: np.ndarray
) -> None:
    """Iterative proportional fitting, to the cells and to each parent's table with the child.

    ``states`` are the parents' in each cell, as [parent, cell]. ``sums`` is room for
    [2, parent's state, child's state], and ``expected`` starts as ones.
    """
    n_cells, n_states = counts.shape
    for _ in range(_ROUNDS):
        for cell in range(n_cells):
            seen, fitted = 0.0, 1e-300
            for y in range(n_states):
                seen, fitted = seen + counts[cell, y], fitted + expected[cell, y]
            for y in range(n_states):
                expected[cell, y] *= seen / fitted
        for parent in range(len(states)):
            sums[:] = 0.0
            for cell in range(n_cells):
                for y in range(n_states):
                    sums[0, states[parent, cell], y] += counts[cell, y]
                    sums[1, states[parent, cell], y] += expected[cell, y]
            for cell in range(n_cells):
                x = states[parent, cell]
                for y in range(n_states):
                    expected[cell, y] *= sums[0, x, y] / max(sums[1, x, y], 1e-300)
