"""The plain models that a rule model is held against, at a cost that is bounded on any table.

The linear ones choose their penalty by its evidence (MacKay, 1992) rather than by inner folds. That
takes a few warm refits, and gives a table of counts the model of its expansion.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches

from skswarm.core.data.table import Column, Table
from skswarm.core.data.vectors import column_numbers
from skswarm.evaluation.sample import Sample, ValueSample

# Each bound keeps a fit to a few seconds. Past them, it learns from a sample of the rows.
_MOST_CELLS = 4_000_000
_MOST_OUTPUTS = 300_000  # rows × classes
_MOST_PRODUCTS = 50_000_000  # rows × features × classes
_MOST_TREE_CELLS = 500_000
_FEWEST_ROWS = 200
_MOST_INDICATORS = 500  # or two for each column
# Past these there is no baseline, as scoring it keeps each row's probability of each class.
_MOST_CLASSES, _MOST_SCORED = 128, 30_000_000
_PENALTY_ROUNDS, _MOST_STEPS = 4, 40
_PENALTIES = 1e-3, 1e9
_TREE_LEAVES = 100


def baselines(
    model: Any, sample: Sample | ValueSample, n_scored: int, with_tree: bool
) -> dict[str, Any]:
    """The ``baseline`` and any ``rival`` for the estimate of a model on at most so many rows."""
    n_classes = len(sample.classes) if isinstance(sample, Sample) else 1
    if n_classes > _MOST_CLASSES or n_scored * n_classes > _MOST_SCORED:
        return {}
    terms = isinstance(sample, Sample), sample.weights_are_counts, getattr(model, "costs", None)
    with_tree &= len(sample.X.columns) * _FEWEST_ROWS <= _MOST_TREE_CELLS
    rival = {"rival": TreeBaseline(*terms)} if with_tree else {}
    return {"baseline": LinearBaseline(*terms), **rival}


def rows_to_learn_from(n_features: int) -> int:
    return max(_FEWEST_ROWS, _MOST_CELLS // max(n_features, 1))


@dataclass(frozen=True, eq=False)
class _Features:
    """Standardised numbers, flags of empty cells, and indicators of the commonest categories.

    An empty cell counts as the mean, and a number beyond those of training as the nearest of them.
    """

    numbers: list[Column]
    low: np.ndarray
    high: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    flagged: np.ndarray
    indicated: list[tuple[Column, np.ndarray]]

    @staticmethod
    def of(X: Table, weights: np.ndarray) -> "_Features":
        numbers = [column for column in X.columns if column.kind != "nominal"]
        cells = _numbers(X, numbers)
        empty = np.isnan(cells)
        totals = np.maximum(weights @ ~empty, np.finfo(float).tiny)
        means = weights @ np.where(empty, 0, cells) / totals
        cells = np.where(empty, means, cells)
        low, high = cells.min(axis=0), cells.max(axis=0)
        spreads = np.sqrt(weights @ (cells - means) ** 2 / totals)
        spreads[(low == high) | (spreads == 0)] = 1

        nominal = [X.column(column.name) for column in X.columns if column.kind == "nominal"]
        counts = [np.bincount(codes + 1, weights) for _, codes in nominal]  # missing comes first
        ranked = np.sort(np.concatenate([[0], *counts]))[::-1]
        cut = ranked[min(max(_MOST_INDICATORS, 2 * len(nominal)), len(ranked) - 1)]
        indicated = [
            (column, np.flatnonzero(own > cut) - 1)
            for (column, _), own in zip(nominal, counts, strict=True)
        ]
        return _Features(numbers, low, high, means, spreads, empty.any(axis=0), indicated)

    def __len__(self) -> int:
        n_indicators = sum(len(codes) for _, codes in self.indicated)
        return len(self.numbers) + int(self.flagged.sum()) + n_indicators

    def __call__(self, X: Table) -> np.ndarray:
        cells = _numbers(X, self.numbers)
        empty = np.isnan(cells)
        scaled = (cells.clip(self.low, self.high) - self.means) / self.spreads
        indicators = (
            np.nan_to_num(column_numbers(X, column), nan=-1)[:, None] == codes
            for column, codes in self.indicated
        )
        return np.hstack([np.where(empty, 0, scaled), empty[:, self.flagged], *indicators])


def _numbers(X: Table, columns: list[Column]) -> np.ndarray:
    return np.array([column_numbers(X, c) for c in columns]).reshape(len(columns), len(X)).T


class _Baseline(BaseEstimator):
    """Takes a ``Table``. ``costs`` move the decisions, as those of a rule learner do."""

    _most_cells = _MOST_CELLS

    def __init__(
        self,
        of_classes: bool = True,
        weights_are_counts: bool = False,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        self.of_classes, self.weights_are_counts, self.costs = of_classes, weights_are_counts, costs

    def fit(self, X: Table, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        if not (kept := weights > 0).all():
            X, y, weights = X.take(kept), y[kept], weights[kept]
        if not self.weights_are_counts:
            weights = weights / weights.max()
            weights = weights * weights.sum() / (weights @ weights)  # Kish's effective rows
        strata = np.zeros(len(X), np.intp)
        if self.of_classes:
            self.classes_, y = np.unique(y, return_inverse=True)
            strata = y

        rows, amounts = _sampled(strata, weights, self._most_rows(len(X.columns), strata))
        self._features = _Features.of(X.take(rows), amounts)
        rows, amounts = _sampled(strata, weights, self._most_rows(len(self._features), strata))
        self._learn(self._features(X.take(rows)), y[rows], amounts)
        return self

    def predict(self, X: Table) -> np.ndarray:
        if not self.of_classes:
            return self._in_blocks(X)
        costs = [(self.costs or {}).get(label, 1.0) for label in self.classes_.tolist()]
        return self.classes_[(self._in_blocks(X) * costs).argmax(axis=1)]

    def predict_proba(self, X: Table) -> np.ndarray:
        return self._in_blocks(X)

    def _most_rows(self, n_features: int, strata: np.ndarray) -> int:
        n_features, n_outputs = max(n_features, 1), int(strata.max()) + 1
        cells = min(self._most_cells, _MOST_PRODUCTS // n_outputs)
        return max(_FEWEST_ROWS, n_outputs, min(cells // n_features, _MOST_OUTPUTS // n_outputs))

    def _in_blocks(self, X: Table) -> np.ndarray:
        blocks = gen_batches(len(X), rows_to_learn_from(len(self._features)))
        return np.concatenate([self._outputs(self._features(X.take(rows))) for rows in blocks])

    def _learn(self, features: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        raise NotImplementedError

    def _outputs(self, features: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class LinearBaseline(_Baseline):
    """Logistic regression for classes, and ridge regression for numbers."""

    def _learn(self, features: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        centre = weights @ features / weights.sum()
        features -= centre
        squares, axes = _principal_axes(features * np.sqrt(weights)[:, None])
        solve = _logistic if self.of_classes else _ridge
        intercept, along_axes = solve(features @ axes, squares, y, weights)
        self.coef_ = axes @ along_axes
        self.intercept_ = intercept - centre @ self.coef_

    def _outputs(self, features: np.ndarray) -> np.ndarray:
        sums = features @ self.coef_ + self.intercept_
        return softmax(sums, axis=1) if self.of_classes else sums


class TreeBaseline(_Baseline):
    """A small decision tree. It tells what a rule list could do, with no kernel to compile."""

    _most_cells = _MOST_TREE_CELLS

    def _learn(self, features: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor  # slow to import

        kind = DecisionTreeClassifier if self.of_classes else DecisionTreeRegressor
        self._tree = kind(max_leaf_nodes=_TREE_LEAVES, random_state=0).fit(features, y, weights)

    def _outputs(self, features: np.ndarray) -> np.ndarray:
        return (self._tree.predict_proba if self.of_classes else self._tree.predict)(features)


def _sampled(strata: np.ndarray, weights: np.ndarray, most: int) -> tuple[Any, np.ndarray]:
    """At most so many rows, with weights that keep the classes' shares. Rare classes stay whole."""
    if len(strata) <= most:
        return slice(None), weights
    sizes = np.bincount(strata)
    ascending = np.sort(sizes)
    each = ((most - ascending.cumsum() + ascending) // np.arange(len(sizes), 0, -1)).max()
    rng = np.random.default_rng(0)
    members = np.split(np.argsort(strata, kind="stable"), sizes.cumsum()[:-1])
    rows = np.sort(np.concatenate([rng.permutation(own)[:each] for own in members]))
    restored = np.bincount(strata, weights) / np.bincount(strata[rows], weights[rows])
    return rows, weights[rows] * restored[strata[rows]] * each / sizes.max()


def _principal_axes(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sums of squares along the axes, and the axes. A penalty on squares is the same there."""
    is_wide = features.shape[1] > len(features)
    squares, axes = np.linalg.eigh(features @ features.T if is_wide else features.T @ features)
    kept = squares > 1e-9 * squares.max(initial=1)
    squares, axes = squares[kept], axes[:, kept]
    return squares, features.T @ axes / np.sqrt(squares) if is_wide else axes


def _ridge(
    features: np.ndarray, squares: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    mean = float(np.average(y, weights=weights))
    products, total = (weights * (y - mean)) @ features, weights @ (y - mean) ** 2
    penalties = np.geomspace(*_PENALTIES, 49)[:, None]
    left = np.maximum(total - (products**2 / (squares + penalties)).sum(axis=1), 1e-300)
    misfit = (weights.sum() - 1) * np.log(left) + np.log1p(squares / penalties).sum(axis=1)
    return mean, products / (squares + penalties[misfit.argmin()])


def _logistic(
    features: np.ndarray, squares: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By SciPy, as scikit-learn's solvers warn at a limit on steps, which no thread can silence."""
    shares = np.bincount(y, weights) / weights.sum()
    design = np.vstack([np.ones(len(y)), features.T])
    squares, actual = np.r_[weights.sum(), squares], np.arange(len(shares))[:, None] == y
    is_penalised = np.arange(len(squares)) > 0
    coefficients, penalty = np.outer(np.log(shares), ~is_penalised), 1.0
    rates = np.broadcast_to(shares[:, None], actual.shape)

    def loss(scaled: np.ndarray, scales: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        tried = scaled.reshape(scales.shape) / scales
        rates, pull = softmax(tried @ design, axis=0), penalty * is_penalised * tried
        misfit = -weights @ np.log(np.maximum(rates[y, np.arange(len(y))], 1e-300))
        gradient = (rates - actual) * weights @ design.T + pull
        return misfit + (pull * tried).sum() / 2, (gradient / scales).ravel()

    for done in range(_PENALTY_ROUNDS if len(shares) > 1 and len(squares) > 1 else 0):
        # A class's scores count only against the others', which leaves one class no freedom.
        free = 1 - 1 / len(shares)
        curvature = np.outer(rates * (1 - rates) @ weights / weights.sum() / free, squares)
        if done:
            determined = free * (curvature / (curvature + penalty))[:, 1:].sum()
            size = max((coefficients[:, 1:] ** 2).sum(), 1e-300)
            penalty = float(np.clip(determined / size, *_PENALTIES))
        scales = np.sqrt(curvature + penalty)
        start, options = (coefficients * scales).ravel(), {"maxiter": _MOST_STEPS, "ftol": 1e-6}
        found = minimize(loss, start, (scales, penalty), "L-BFGS-B", jac=True, options=options)
        coefficients = found.x.reshape(scales.shape) / scales
        rates = softmax(coefficients @ design, axis=0)
    return coefficients[:, 0], coefficients[:, 1:].T
