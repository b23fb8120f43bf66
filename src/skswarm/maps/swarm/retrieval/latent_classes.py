"""A mixture of independent normals and categories (Lazarsfeld and Henry 1968), fitted by EM."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

# Each class's variances are this far from its own to the pooled ones. Free ones split a skewed
# group into a tight and a loose one; tuned on the 14 tables of benchmarks/segments.py.
_POOLING = 0.7
# In units of a coordinate's own variance, so that a rating's commonest value is no class.
_LEAST_VARIANCE, _LEAST_VARIANCE_OF_RATINGS = 1e-4, 0.02
# EM would never give a class a category that its first rows lack, so those start with some doubt.
_DOUBT = 0.15
_MAX_STEPS, _TOLERANCE = 30, 3e-4
_RATING_VALUES = 12


class Classes(NamedTuple):
    shares: np.ndarray  # [class]
    means: np.ndarray  # [class, number]
    variances: np.ndarray
    rates: np.ndarray  # [class, category]


class Rows:
    """Coordinates with blanks. Those of one ``source``, or with two values, are categories."""

    def __init__(self, values: np.ndarray, sources: np.ndarray) -> None:
        numbers, categories = [np.zeros((len(values), 0))], []
        floors = []
        for source in np.unique(sources):
            block = values[:, sources == source]
            distinct = np.unique(block[~np.isnan(block)])
            if block.shape[1] > 1 or len(distinct) == 2:
                held, blank = block == distinct[-1:], np.isnan(block[:, 0])
                categories.append(np.c_[held, ~held.any(axis=1) & ~blank])
            elif len(distinct) > 2:
                numbers.append((block - np.nanmean(block)) / np.nanstd(block))
                is_rating = len(distinct) <= _RATING_VALUES
                floors.append(_LEAST_VARIANCE_OF_RATINGS if is_rating else _LEAST_VARIANCE)
        categories = [block[:, block.any(axis=0)] for block in categories]
        self.floors, cells = np.array(floors), np.hstack(numbers)
        self.sizes = np.array([block.shape[1] for block in categories], np.intp)
        self.has_steps = bool(categories) or _LEAST_VARIANCE_OF_RATINGS in floors
        filled = np.nan_to_num(cells)
        # All that EM needs of a row, so that each of its steps is one product.
        self.statistics = np.hstack([~np.isnan(cells), filled, filled**2, *categories]).astype(
            float
        )

    def n_parameters(self, n_classes: int) -> float:
        per_class = 1 + (2 - _POOLING) * len(self.floors) + np.sum(self.sizes - 1)
        return float(n_classes * per_class)

    def log_densities(self, classes: Classes, rows: np.ndarray | slice) -> np.ndarray:
        """[row, class], with each class's share."""
        shares, means, variances, rates = classes
        constant = -(means**2 / variances + np.log(variances)) / 2
        factors = np.hstack([constant, means / variances, -0.5 / variances, np.log(rates)])
        return self.statistics[rows] @ factors.T + np.log(shares)

    def fit(
        self, labels: np.ndarray, rows: np.ndarray, weights: np.ndarray
    ) -> tuple[Classes, float]:
        """The classes that EM reaches from the labels of these rows, and their log-likelihood."""
        sample = self.statistics[rows]
        held, last = np.eye(labels.max() + 1)[labels], -np.inf
        held += _DOUBT * (held.mean(axis=0) - held)
        for _ in range(_MAX_STEPS):
            classes = self._classes(held * weights[:, None], sample)
            densities = self.log_densities(classes, rows)
            totals = logsumexp(densities, axis=1, keepdims=True)
            held, likelihood = np.exp(densities - totals), float(weights @ totals[:, 0])
            if likelihood - last < _TOLERANCE * weights.sum():
                break
            last = likelihood
        return classes, likelihood

    def _classes(self, held: np.ndarray, statistics: np.ndarray) -> Classes:
        n_numbers = len(self.floors)
        counts, sums, squares, seen = np.split(held.T @ statistics, n_numbers * np.r_[1:4], axis=1)
        counts = counts + 1e-9
        means = sums / counts
        scatter = np.maximum(squares - counts * means**2, 0)
        pooled = scatter.sum(axis=0) / counts.sum(axis=0)
        variances = (1 - _POOLING) * (scatter + pooled) / (counts + 1) + _POOLING * pooled
        seen = seen + seen.sum(axis=0) / held.sum() + 1e-9  # one row of the whole table's mix
        if len(self.sizes):
            totals = np.add.reduceat(seen, np.cumsum(self.sizes) - self.sizes, axis=1)
            seen = seen / np.repeat(totals, self.sizes, axis=1)
        shares = held.sum(axis=0) / held.sum() + 1e-12
        return Classes(shares, means, variances + self.floors, seen)
