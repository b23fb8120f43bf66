"""The term that a count adds to a discrete score. Most counts are small, and are looked up."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.bayes.search.sets import clear
from skswarm.core.jit.compiling import inline_kernel, kernel

K2, BDEU, BIC = range(3)  # in the order of SCORINGS
SMALL = 512
# A family needs two tables for each width of a variable, which is less than half of these.
_N_TABLES = 1024
_HALF_LOG_TAU = math.log(math.tau) / 2


class Terms(NamedTuple):
    """One thread's tables, for the priors that it has met."""

    priors: np.ndarray  # [table], hashed; zero for none
    n_used: np.ndarray  # [1]
    values: np.ndarray  # [table, count]
    alphas: np.ndarray  # [table, 2]: the prior count, and the logarithm of its gamma function

    @staticmethod
    def empty() -> "Terms":
        return Terms(
            np.zeros(_N_TABLES, np.int64),
            np.zeros(1, np.int64),
            np.empty((_N_TABLES, SMALL)),
            np.empty((_N_TABLES, 2)),
        )


@inline_kernel
def make_room(terms: Terms) -> None:
    """After this, the tables that one family asks for all stay."""
    if terms.n_used[0] > _N_TABLES // 2:
        clear(terms.priors)
        terms.n_used[0] = 0


@kernel
def find_table(terms: Terms, kind: int, sample_size: float, n_groups: int, n_cells: int) -> int:
    """The table for the counts of ``n_groups`` groups, each of ``n_cells`` of a family's cells."""
    prior = n_groups if kind == BDEU else n_cells if kind == K2 else 1
    table = (prior * 2_654_435_761 >> 16) & (_N_TABLES - 1)
    while terms.priors[table]:
        if terms.priors[table] == prior:
            return table
        table = (table + 1) & (_N_TABLES - 1)
    alpha, values = sample_size / prior if kind == BDEU else float(prior), terms.values[table]
    terms.priors[table], values[0] = prior, 0.0
    terms.alphas[table, 0], terms.alphas[table, 1] = alpha, math.lgamma(alpha)
    terms.n_used[0] += 1
    for count in range(1, SMALL):
        if kind == BIC:
            values[count] = count * math.log(count)
        else:
            values[count] = values[count - 1] + math.log(alpha + (count - 1))
    return table


@inline_kernel
def term(terms: Terms, kind: int, table: int, count: int) -> float:
    if count < SMALL:
        return float(terms.values[np.uint64(table), np.uint64(count)])
    if kind == BIC:
        return count * math.log(count)
    # Stirling's series, whose next term is below the rounding from SMALL on.
    x = terms.alphas[table, 0] + count
    tail = (1 / 12 - 1 / (360 * x * x)) / x
    return float((x - 0.5) * math.log(x) - x + _HALF_LOG_TAU + tail - terms.alphas[table, 1])
