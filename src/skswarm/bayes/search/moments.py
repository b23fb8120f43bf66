"""The degenerate Gaussian score, from one matrix of covariances.

B. Andrews, J. Ramsey and G. F. Cooper, "Learning high-dimensional directed acyclic graphs with
mixed data-types", PMLR 104 (2019). A number is one term, and a category is its indicators. All
graphs of a class score alike. A family's score is its gain over having no parents.
"""

import math
from typing import NamedTuple

import numpy as np

from skswarm.bayes.search.scores import MAX_CELLS
from skswarm.core.jit.bits import has_bit, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel

MAX_PARENTS = 24
# No term is known better than to this share of its variance, so equal columns score finitely.
LEAST_VARIANCE = 1e-6


class Prices(NamedTuple):
    """In natural logarithms."""

    coefficient: float
    edge: float

    @staticmethod
    def of(n_rows: int, edge: float) -> "Prices":
        return Prices(math.log(max(n_rows, 2)) / 2, edge)


class Moments(NamedTuple):
    covariances: np.ndarray  # [term, term]
    first: np.ndarray  # [variable + 1]: its first term
    n_states: np.ndarray  # [variable]; one for a number
    n_rows: int
    max_parents: int
    prices: Prices


class Factors(NamedTuple):
    """One thread's room for Cholesky's factors."""

    terms: np.ndarray  # the parents', and then the child's
    others: np.ndarray  # the same, without one parent
    rows: np.ndarray  # [place in terms, term]
    blocks: np.ndarray  # [2, place, place]

    @staticmethod
    def of(moments: Moments) -> "Factors":
        most = int(np.sort(np.diff(moments.first))[-moments.max_parents - 1 :].sum())
        return Factors(
            np.empty(most, np.int64),
            np.empty(most, np.int64),
            np.empty((most, len(moments.covariances))),
            np.empty((2, most, most)),
        )


NO_MOMENTS = Moments(
    np.zeros((0, 0)), np.zeros(1, np.int64), np.zeros(0, np.int64), 0, 0, Prices(0.0, 0.0)
)
NO_FACTORS = Factors.of(NO_MOMENTS)


@kernel
def score_gaussian_family(
    moments: Moments, factors: Factors, child: int, parents: np.ndarray, out: np.ndarray
) -> None:
    """As ``score_family``. The factor of the family also partials it out of all other terms."""
    first, terms, prices = moments.first, factors.terms, moments.prices
    n_parents, cells = 0, float(moments.n_states[child])
    for x in range(len(out)):
        out[x] = -np.inf
        if has_bit(parents, x):
            n_parents, cells = n_parents + 1, cells * moments.n_states[x]
    if n_parents > moments.max_parents or cells > MAX_CELLS:
        return

    width = first[child + 1] - first[child]
    given = _list_terms(first, child, parents, signed(-1), terms)
    own = _factor_rows(moments.covariances, terms, given, given + width, factors.rows)
    alone = _log_determinant(moments, terms[given : given + width], signed(0), factors.blocks[0])
    # Fisher's n - 3 keeps small tables from finding too much.
    weight = max(moments.n_rows - 3, 0) / 2
    out[child] = weight * (alone - own) - prices.coefficient * given * width
    out[child] -= prices.edge * n_parents
    for x in range(len(out)):
        size = first[x + 1] - first[x]
        price = prices.coefficient * size * width + prices.edge
        if has_bit(parents, x):
            rest = _list_terms(first, child, parents, x, factors.others)
            left = _log_determinant(
                moments, factors.others[: rest + width], rest, factors.blocks[0]
            )
            out[x] = price - weight * (left - own)
        elif (
            x != child
            and n_parents < moments.max_parents
            and cells * moments.n_states[x] <= MAX_CELLS
            and 3 * (given + size + width) <= moments.n_rows
        ):
            out[x] = weight * _explained(moments, factors, x, given, given + width) - price


@kernel
def _list_terms(
    first: np.ndarray, child: int, parents: np.ndarray, without: int, terms: np.ndarray
) -> int:
    """The parents' terms and then the child's. Gives the number of the former."""
    count = 0
    for x in range(len(first) - 1):
        if x != without and has_bit(parents, x):
            for term in range(first[x], first[x + 1]):
                terms[count] = term
                count += 1
    for term in range(first[child], first[child + 1]):
        terms[count + term - first[child]] = term
    return count


@inline_kernel
def _factor_rows(
    covariances: np.ndarray, terms: np.ndarray, given: int, count: int, rows: np.ndarray
) -> float:
    """Gives the log determinant of the terms past the ``given`` ones, given those."""
    total = 0.0
    for j in range(count):
        term, row = terms[j], rows[j]
        source = covariances[term]
        for other in span(0, len(row)):
            row[other] = source[other]
        for i in range(j):
            earlier, loading = rows[i], rows[i, term]
            for other in span(0, len(row)):
                row[other] -= loading * earlier[other]
        pivot = max(row[term], 0.0) + LEAST_VARIANCE
        scale = 1 / math.sqrt(pivot)
        for other in span(0, len(row)):
            row[other] *= scale
        if j >= given:
            total += math.log(pivot)
    return total


@inline_kernel
def _explained(moments: Moments, factors: Factors, x: int, given: int, count: int) -> float:
    """How far the child lowers the log determinant of x's terms, given the parents."""
    start, rows, blocks = moments.first[x], factors.rows, factors.blocks
    size = moments.first[x + 1] - start
    for a in range(size):
        for b in range(a + 1):
            value = moments.covariances[start + a, start + b]
            for i in range(given):
                value -= rows[i, start + a] * rows[i, start + b]
            blocks[0, a, b] = value
            for i in range(given, count):
                value -= rows[i, start + a] * rows[i, start + b]
            blocks[1, a, b] = value
    if size == 1:
        before, after = max(blocks[0, 0, 0], 0.0), max(blocks[1, 0, 0], 0.0)
        return math.log((before + LEAST_VARIANCE) / (after + LEAST_VARIANCE))
    return _eliminate(blocks[0], signed(0), size) - _eliminate(blocks[1], signed(0), size)


@kernel
def _log_determinant(moments: Moments, terms: np.ndarray, given: int, block: np.ndarray) -> float:
    for a in range(len(terms)):
        for b in range(a + 1):
            block[a, b] = moments.covariances[terms[a], terms[b]]
    return _eliminate(block, given, len(terms))


@kernel
def _eliminate(block: np.ndarray, given: int, size: int) -> float:
    """Of a lower triangle, which it spoils: the log determinant past the first ``given`` rows."""
    total = 0.0
    for j in range(size):
        pivot = max(block[j, j], 0.0) + LEAST_VARIANCE
        for a in range(j + 1, size):
            ratio = block[a, j] / pivot
            for b in range(j + 1, a + 1):
                block[a, b] -= ratio * block[b, j]
        if j >= given:
            total += math.log(pivot)
    return total
