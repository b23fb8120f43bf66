"""Fisher's exact test, at levels that allow for every rule that the search could have found."""

import math
from itertools import combinations

import numpy as np
from scipy.stats import hypergeom

from skswarm.core.jit.compiling import inline_kernel, kernel


def count_rules(n_items: np.ndarray, n_held: int | None, max_len: int) -> np.ndarray:
    """How many rules there are of 2, 3, … ``max_len`` items, each from its own column.

    ``n_items`` counts each column's items. ``n_held`` counts the consequents, if they are held to
    a further column.
    """
    # The sets of k items are the coefficient of x^k in the product of (1 + n x) over the columns.
    sets = np.ones(1)
    for size, repeats in zip(*np.unique(n_items, return_counts=True), strict=True):
        factor = [math.comb(int(repeats), k) * float(size) ** k for k in range(max_len + 1)]
        sets = np.convolve(sets, factor)[: max_len + 1]
    sets = np.pad(sets, (0, max_len + 1 - len(sets)))
    return sets[2:] * np.arange(2, max_len + 1) if n_held is None else sets[1:-1] * n_held


def critical_values(n_rules: np.ndarray, alpha: float | None) -> np.ndarray:
    """Layered critical values: each length gets an equal share of ``alpha``, to divide among its
    rules. Without a test, every p-value passes."""
    if alpha is None:
        return np.ones(len(n_rules))
    return alpha / (max(1, np.count_nonzero(n_rules)) * np.maximum(n_rules, 1))


def largest_p_value(antecedent: list[np.ndarray], consequent: np.ndarray) -> float:
    """Test a rule, given as masks, against each shorter one. Infinite if one is as confident."""

    def counts(masks: tuple[np.ndarray, ...]) -> tuple[int, int]:
        rows = np.ones(len(consequent), bool)
        for mask in masks:
            rows &= mask
        return int(np.count_nonzero(rows)), int(np.count_nonzero(rows & consequent))

    size, hits = counts(tuple(antecedent))
    shorter = [counts(s) for n in range(len(antecedent)) for s in combinations(antecedent, n)]
    if any(hits * n <= size * k for n, k in shorter):
        return math.inf
    return float(hypergeom.sf(hits - 1, *zip(*shorter, strict=True), size).max())


@inline_kernel
def log_chance(log_factorial: np.ndarray, n: int, k: int, size: int, hits: int) -> float:
    """The chance that ``size`` of ``n`` rows hold exactly ``hits`` of the ``k`` marked ones."""
    f = log_factorial
    margins = f[k] + f[n - k] + f[size] + f[n - size] - f[n]
    return margins - f[hits] - f[k - hits] - f[size - hits] - f[n - k - size + hits]


@kernel
def stands_out(
    log_factorial: np.ndarray, n: int, k: int, size: int, hits: int, log_critical: float
) -> bool:
    """Whether ``hits`` is more than its share, and so many or more are rare enough by chance."""
    if hits * n <= size * k:
        return False
    if log_critical >= 0:
        return True
    first = log_chance(log_factorial, n, k, size, hits)
    if first > log_critical:
        return False
    room, total, term = math.exp(min(log_critical - first, 30.0)), 1.0, 1.0
    while total <= room:
        ratio = (k - hits) * (size - hits) / ((hits + 1) * (n - k - size + hits + 1))
        # The ratios fall, so a geometric series bounds the rest of the tail.
        if ratio < 1 and total + term * ratio / (1 - ratio) <= room:
            return True
        term *= ratio
        total += term
        hits += 1
    return False
