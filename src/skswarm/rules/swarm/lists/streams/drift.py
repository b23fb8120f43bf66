"""Telling from a list's mistakes on new rows that the concept has changed."""

import numpy as np
from scipy.special import xlogy

# In nats. A steady error rate reaches this about once in a million rows.
_LEAST_LOG_RATIO = 12.0
# A rise of less than this is left to the test of rows against earlier rows.
_MARGIN = 0.05


def rows_since_change(mistakes: np.ndarray) -> int | None:
    """How many of the last rows follow a rise of the error rate, if there was one.

    The point of change is the likeliest one, and the test is the ratio of likelihoods.
    """
    n, total = len(mistakes), float(mistakes.sum())
    if n < 2:
        return None
    before, early = np.arange(1, n), np.cumsum(mistakes[:-1], dtype=np.float64)
    log_ratio = (
        _log_likelihood(early, before)
        + _log_likelihood(total - early, n - before)
        - _log_likelihood(total, n)
    )
    log_ratio[early / before >= total / n] = 0
    return int(n - before[log_ratio.argmax()]) if log_ratio.max() > _LEAST_LOG_RATIO else None


def is_worse_than(mistakes: np.ndarray, expected: float) -> bool:
    """Whether a list makes clearly more mistakes than its training rows promised."""
    n, total, rate = len(mistakes), float(mistakes.sum()), min(expected + _MARGIN, 1.0)
    promised = xlogy(total, rate) + xlogy(n - total, 1 - rate)
    return bool(total > rate * n and _log_likelihood(total, n) - promised > _LEAST_LOG_RATIO)


def _log_likelihood(errors: np.ndarray | float, n: np.ndarray | int) -> np.ndarray:
    return xlogy(errors, errors / n) + xlogy(n - errors, 1 - errors / n)


def of_counted_rows(mistakes: np.ndarray, weights: np.ndarray, seed: list[int]) -> np.ndarray:
    """For a table of counts: as many mistakes, of the rows that it stands for, in no order."""
    if not np.ptp(weights) or (weights % 1).any():
        return mistakes
    ends = np.cumsum(weights)
    evenly = (np.arange(len(weights)) + 0.5) * ends[-1] / len(weights)
    return np.random.default_rng(seed).permutation(mistakes[np.searchsorted(ends, evenly)])
