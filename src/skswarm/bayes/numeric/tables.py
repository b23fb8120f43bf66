"""A category's dependence on other categories, from their counts [cell of parents, state]."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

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
    expected = _main_effects(counts.reshape(*shape, -1)).reshape(counts.shape)
    gain = log_likelihood(counts, expected) - least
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


def _main_effects(counts: np.ndarray) -> np.ndarray:
    """Iterative proportional fitting, to each parent's table with the child and to the cells."""
    parents = range(counts.ndim - 1)
    summed = [(len(parents),), *(tuple(x for x in parents if x != kept) for kept in parents)]
    margins = [counts.sum(axis=axes, keepdims=True) for axes in summed]
    expected = np.ones(counts.shape)
    for _ in range(_ROUNDS):
        for axes, margin in zip(summed, margins, strict=True):
            expected *= margin / np.maximum(expected.sum(axis=axes, keepdims=True), 1e-300)
    return expected
