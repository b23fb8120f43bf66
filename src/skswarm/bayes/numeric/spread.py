"""Noise whose spread depends on the parents: a regression of its logarithm (Harvey 1976)."""

import math

import numpy as np

from skswarm.bayes.numeric.regression import CURVE_PRICE, select_terms

# In mean deviations. A larger residual counts as this, so that long tails decide nothing.
_LARGEST = 6.0
_MOST_LOG_SCALE = 3.0
_STEPS = 3


class Spread:
    """``terms`` are the parents', as [term, row], in runs that begin at ``starts``."""

    def __init__(
        self, terms: np.ndarray, covariances: np.ndarray, starts: np.ndarray, price: float
    ) -> None:
        self.terms, self.covariances, self.starts, self.price = terms, covariances, starts, price

    def select(self, residuals: np.ndarray) -> tuple[float, np.ndarray]:
        """Each parent's terms that go with the residuals' sizes, and roughly what they gain."""
        sizes, count = _excess(np.abs(residuals, dtype=np.float32)), len(self.terms)
        products = np.empty((count + 1, count + 1))
        products[:-1, :-1] = self.covariances
        products[-1, :-1] = products[:-1, -1] = self.terms @ sizes / len(sizes)
        products[-1, -1] = before = max(float(sizes @ sizes) / len(sizes), 1e-9)
        kept, none = np.zeros((2, len(self.starts) - 1), np.int64)
        weight, room = len(sizes) / 2, np.empty_like(products)
        select_terms(products, self.starts, none, weight, self.price, room, kept)
        return weight * math.log(before / max(products[-1, -1], 1e-9)) - self._cost(kept), kept

    def fit(self, residuals: np.ndarray, kept: np.ndarray) -> tuple[float, np.ndarray]:
        """The gain after its price, and the residuals at an even spread. By Fisher's scoring."""
        places = np.concatenate([*map(np.arange, self.starts, self.starts[:-1] + kept)])
        terms, sizes = self.terms[places], np.abs(residuals, dtype=np.float32)
        inverse = np.linalg.inv(
            self.covariances[places[:, None], places] + 1e-5 * np.eye(len(terms))
        )
        slopes, factors = np.zeros(len(terms)), np.ones(len(sizes), np.float32)
        for _ in range(_STEPS):
            slopes += inverse @ (terms @ _excess(sizes * factors)) / len(sizes)
            logs = slopes.astype(np.float32) @ terms
            logs = np.clip(logs - logs.mean(), -_MOST_LOG_SCALE, _MOST_LOG_SCALE)
            factors = np.exp(logs.mean() - logs)
        even = residuals * factors
        even -= even.mean()
        ratio = (residuals @ residuals + 1e-12) / (even @ even + 1e-12)
        return len(sizes) / 2 * math.log(ratio) - self._cost(kept), even

    def _cost(self, kept: np.ndarray) -> float:
        return float(self.price * kept.sum() + CURVE_PRICE * np.count_nonzero(kept))


def _excess(sizes: np.ndarray) -> np.ndarray:
    ratios = np.minimum(sizes / (sizes.mean() + np.float32(1e-20)), np.float32(_LARGEST))
    return np.asarray(ratios - ratios.mean())
