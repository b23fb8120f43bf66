"""What a scorecard's scores cost, in nats, and the prior that keeps its weights modest."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit, log_softmax, softmax

# A Student prior on each weight, tuned on the field tables. Under a normal one, it would pay to
# split a strong effect between several terms.
_PRIOR_SHAPE, _PRIOR_SCALE = 1.5, 0.4
# A regression that leaves this share of the variance has nothing more to find.
_LEAST_VARIANCE = 1e-4
_FAR = 2.5  # standard deviations
# What one class gains, another loses. That raises the curvature by a factor between 1 and 2.
_RIVALRY = 1.5


def penalty(weights: np.ndarray) -> np.ndarray:
    return _PRIOR_SHAPE * np.log1p(weights**2 / (2 * _PRIOR_SCALE))


def ridge(weights: np.ndarray) -> np.ndarray:
    """For each weight, the ridge that touches the penalty there, and lies above it elsewhere."""
    return _PRIOR_SHAPE / (_PRIOR_SCALE + weights**2 / 2)


class Loss(ABC):
    """Scores are ``[output, row]``, as the targets are. Weights are in independent rows."""

    def __init__(self, targets: np.ndarray, weights: np.ndarray) -> None:
        self.targets, self.weights = targets, weights

    @abstractmethod
    def intercepts(self) -> np.ndarray: ...

    @abstractmethod
    def cost(self, scores: np.ndarray) -> float: ...

    @abstractmethod
    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each score's negative gradient and curvature."""

    def curvature_along(
        self, scores: np.ndarray, curvature: np.ndarray, change: np.ndarray
    ) -> float:
        return float(np.vdot(curvature, change**2))

    def least_curvature(self, curvature: np.ndarray, row_weights: np.ndarray) -> float:
        """What a row of the table adds to the curvature, where that does not depend on the row."""
        return 0.0

    @property
    def information(self) -> float:
        """The most nats that terms could save."""
        return self.cost(np.broadcast_to(self.intercepts()[:, None], self.targets.shape))


class LogisticLoss(Loss):
    """For two classes, with one output."""

    def intercepts(self) -> np.ndarray:
        return np.log(self.targets @ self.weights / ((1 - self.targets) @ self.weights))

    def cost(self, scores: np.ndarray) -> float:
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return float((softplus - self.targets * scores)[0] @ self.weights)

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rates = expit(scores)
        return (self.targets - rates) * self.weights, rates * (1 - rates) * self.weights


class SoftmaxLoss(Loss):
    """For several classes. The search takes each output's curvature apart from the others'."""

    def intercepts(self) -> np.ndarray:
        return np.log(self.targets @ self.weights / self.weights.sum())

    @property
    def information(self) -> float:
        """Discounted, as several classes need more terms and each term already costs more."""
        return super().information / (len(self.targets) - 1) ** 0.5

    def cost(self, scores: np.ndarray) -> float:
        return -float((self.targets * log_softmax(scores, axis=0)).sum(axis=0) @ self.weights)

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rates = softmax(scores, axis=0)
        curvature = _RIVALRY * rates * (1 - rates) * self.weights
        return (self.targets - rates) * self.weights, curvature

    def curvature_along(
        self, scores: np.ndarray, curvature: np.ndarray, change: np.ndarray
    ) -> float:
        moved = softmax(scores, axis=0) * change
        return float(((moved * change).sum(axis=0) - moved.sum(axis=0) ** 2) @ self.weights)


class HuberLoss(Loss):
    """For a standardised number. Far errors count only linearly, so that no outlier earns a term.

    The errors' variance is estimated along with the weights.
    """

    def intercepts(self) -> np.ndarray:
        return self.targets @ self.weights / self.weights.sum()

    def cost(self, scores: np.ndarray) -> float:
        return float(self.weights.sum() / 2 * np.log(self._parts(scores)[2]))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors, shares, variance = self._parts(scores)
        curvature = shares * self.weights / variance
        return errors * curvature, curvature

    def least_curvature(self, curvature: np.ndarray, row_weights: np.ndarray) -> float:
        return float(curvature.sum() / row_weights.sum())

    @property
    def information(self) -> float:
        """The nats that terms save if they explain 86% of the variance: one a row."""
        return float(self.weights.sum())

    def variance(self, scores: np.ndarray) -> float:
        return self._mean((self.targets - scores) ** 2)

    def _parts(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The errors, the share of each that pulls on the weights, and twice the mean loss."""
        errors, far = self.targets - scores, _FAR * self.variance(scores) ** 0.5
        shares = far / np.maximum(np.abs(errors), far)
        return errors, shares, self._mean(errors**2 * shares * (2 - shares))

    def _mean(self, squares: np.ndarray) -> float:
        return float(squares[0] @ self.weights / self.weights.sum()) + _LEAST_VARIANCE
