"""Tests for differences among methods, after Demšar (2006) and Benavoli et al. (2016)."""

import math
from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy import stats

# Beyond this, ties and zeros make SciPy use the normal approximation too.
_MOST_EXACT = 50


def friedman(ranks: np.ndarray, inflation: float = 1) -> tuple[float, float]:
    """The statistic, corrected for ties, and its p-value. ``ranks`` is [block, method].

    ``inflation`` is the factor by which dependent blocks raise a mean's variance.
    SciPy's version refuses two methods.
    """
    n_blocks, n_methods = ranks.shape
    centred = ranks - (n_methods + 1) / 2
    if not (spread := (centred**2).sum()):
        return 0.0, 1.0
    statistic = (n_methods - 1) * n_blocks**2 * (centred.mean(axis=0) ** 2).sum() / spread
    statistic /= inflation
    return float(statistic), float(stats.chi2.sf(statistic, n_methods - 1))


def signed_rank(differences: np.ndarray) -> float:
    """Wilcoxon's two-sided p-value. Zeros are ranked and then left out, as by Pratt.

    Up to 50 blocks it is exact, which SciPy's is not where there are ties.
    """
    if len(differences) > _MOST_EXACT and differences.any():
        return float(stats.wilcoxon(differences, zero_method="pratt").pvalue)
    doubled = (2 * stats.rankdata(np.abs(differences))).astype(int)  # a tie's rank may end in .5
    probabilities = np.ones(1)  # of each sum of positive ranks, if the signs were tossed
    for rank in doubled[differences != 0]:
        probabilities = (np.pad(probabilities, (0, rank)) + np.pad(probabilities, (rank, 0))) / 2
    smaller = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    return float(min(1, 2 * probabilities[: smaller + 1].sum()))


def corrected_t(differences: np.ndarray, inflation: float) -> float:
    """The two-sided p-value of Nadeau and Bengio's (2003) test, for folds that share rows.

    A failure is an infinite difference, and then only the signs are tested.
    """
    if not np.isfinite(differences).all():
        differences = np.sign(differences)
    if len(differences) < 2 or not differences.any():
        return 1.0
    if not np.ptp(differences):
        return signed_rank(differences)
    error = math.sqrt(differences.var(ddof=1) * inflation / len(differences))
    return float(2 * stats.t.sf(abs(differences.mean()) / error, len(differences) - 1))


def holm(p_values: np.ndarray) -> np.ndarray:
    """P-values that allow for the whole family of tests."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def critical_difference(n_methods: int, n_blocks: int, significance: float) -> float:
    """The gap between two mean ranks at which Nemenyi's test tells them apart."""
    q = stats.studentized_range.ppf(1 - significance, n_methods, np.inf) / math.sqrt(2)
    return float(q * math.sqrt(n_methods * (n_methods + 1) / (6 * n_blocks)))


def cliques(ordered: list[str], differ: Callable[[str, str], bool]) -> list[list[str]]:
    """The longest runs of two or more neighbours among which no two differ."""
    found, reached = [], 0
    for start in range(len(ordered)):
        stop = max(reached, start + 1)
        while stop < len(ordered) and not any(
            differ(*pair) for pair in combinations(ordered[start : stop + 1], 2)
        ):
            stop += 1
        if stop > max(reached, start + 1):
            found.append(ordered[start:stop])
        reached = stop
    return found
