"""What a subset of columns is worth, and how a search's points stand for subsets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import cross_val_score

from skswarm.core.data.validation import refuse_above
from skswarm.models.proximal import penalised, with_ones

Folds = list[tuple[np.ndarray, np.ndarray]]

MAX_GRAM_CELLS = 50_000_000
# Without a floor, columns would be bought to turn a negligible error into half of one.
ERROR_FLOOR = 0.01


class ProximalLoss:
    """The logarithm of a linear proximal SVM's cross-validated squared error.

    Each fold's sums of products are formed once, so a subset's cost does not depend on the rows.
    """

    def __init__(self, vectors: np.ndarray, targets: np.ndarray, folds: Folds) -> None:
        refuse_above(
            vectors.shape[1],
            int((MAX_GRAM_CELLS / len(folds)) ** 0.5),
            f"candidate coordinates for {len(folds)} folds",
            "Lower max_candidates or cv.",
        )
        design = with_ones(vectors)
        self._grams = np.empty((2, len(folds), design.shape[1], design.shape[1]))
        self._moments = np.empty((2, len(folds), design.shape[1], targets.shape[1]))
        for fold, sides in enumerate(folds):
            for side, rows in enumerate(sides):
                part = design[rows]
                self._grams[side, fold] = part.T @ part
                self._moments[side, fold] = part.T @ targets[rows]
        penalised(self._grams[0], C=1.0)
        self._cells = sum(targets[test].size for _, test in folds)
        self._floor = ERROR_FLOOR * targets.var(axis=0).mean() or 1.0

    def __call__(self, coordinates: np.ndarray) -> float:
        used = np.append(coordinates, -1)
        train, test = self._grams[:, :, used[:, None], used]
        train_moments, test_moments = self._moments[:, :, used]
        weights = np.linalg.solve(train, train_moments)
        error = 1 + (weights * (test @ weights - 2 * test_moments)).sum() / self._cells
        return float(np.log(max(error, 0) + self._floor))


@dataclass(frozen=True)
class EstimatorLoss:
    """Minus any estimator's cross-validated score."""

    estimator: Any
    scoring: Any
    vectors: np.ndarray
    y: np.ndarray
    folds: Folds

    def __call__(self, coordinates: np.ndarray) -> float:
        X = self.vectors[:, coordinates]
        scores = cross_val_score(
            self.estimator, X, self.y, scoring=self.scoring, cv=self.folds, error_score="raise"
        )
        return -float(scores.mean())


def decode(points: np.ndarray, size: int | None) -> np.ndarray:
    """A mask for each point: its keys above a half, or its ``size`` highest. Ties go in order."""
    masks = points > 0.5 if size is None else np.zeros(points.shape, bool)
    highest = np.argsort(-points, axis=1, kind="stable")[:, : size or 1]
    np.put_along_axis(masks, highest, True, axis=1)
    return masks


def starting_points(
    count: int, n_columns: int, size: int | None, binary: bool, rng: np.random.Generator
) -> np.ndarray:
    """Small subsets that favour the first columns: the first point strictly, the last hardly."""
    noise = np.linspace(0, 3, count)[:, None] * rng.gumbel(size=(count, n_columns))
    ranks = np.argsort(np.argsort(np.log1p(np.arange(n_columns)) - noise, axis=1), axis=1)
    sizes = size or np.ceil(rng.random((count, 1)) * min(n_columns, 3 * n_columns**0.5))
    bits = ranks < sizes
    return bits.astype(float) if binary else (bits + rng.random(bits.shape)) / 2
