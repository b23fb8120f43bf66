"""A network with one hidden layer, as a function of one flat vector of weights."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skswarm.models.base import row_blocks

# Curvature is estimated from this many rows, while the loss and its gradient use them all.
CURVATURE_ROWS = 2048
# Conjugate-gradient steps for one Levenberg–Marquardt system.
SOLVER_STEPS = 10
# How often a step is shortened before it is given up.
RETRIES = 6
MAX_WEIGHT = 10.0


class Step(NamedTuple):
    loss: float
    weights: np.ndarray
    damping: float  # the one that worked


class Network:
    """Cross-entropy on fixed rows, plus ``alpha / 2`` times the squared weights.

    Hidden units are ReLU and outputs are softmax. Arrays have a column for each row of the table,
    and each layer's last input is a constant 1, whose weights are the biases.
    """

    def __init__(
        self, vectors: np.ndarray, labels: np.ndarray, n_hidden: int, n_classes: int, alpha: float
    ) -> None:
        self.n_rows, n_inputs = vectors.shape
        self._shapes = (n_hidden, n_inputs + 1), (n_classes, n_hidden + 1)
        self.n_weights = n_hidden * (n_inputs + 1) + n_classes * (n_hidden + 1)
        self.alpha = alpha
        self._vectors, self._labels = vectors, labels
        self._blocks = [self._block(rows) for rows in row_blocks(self.n_rows, 64 * n_hidden)]
        # The rows come shuffled, so the first ones are a sample.
        self._sample = self._block(slice(CURVATURE_ROWS))[0]

    def on(self, rows: np.ndarray) -> "Network":
        (n_hidden, _), (n_classes, _) = self._shapes
        return Network(self._vectors[rows], self._labels[rows], n_hidden, n_classes, self.alpha)

    def layers(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, second = self._shapes
        split = first[0] * first[1]
        return weights[:split].reshape(first), weights[split:].reshape(second)

    def starts(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Small weights, which give every unit an input of about the same size."""
        limits = [np.full(rows * fan_in, fan_in**-0.5) for rows, fan_in in self._shapes]
        return rng.uniform(-1, 1, (count, self.n_weights)) * np.concatenate(limits)

    def cross_entropy(self, weights: np.ndarray) -> float:
        total = 0.0
        for inputs, own in self._blocks:
            logits = self._forward(weights, inputs)[1]
            total += np.log(np.exp(logits).sum(axis=0)).sum() - logits.take(own).sum()
        return total

    def loss(self, weights: np.ndarray) -> float:
        return self.cross_entropy(weights) + self.alpha / 2 * (weights @ weights)

    def loss_and_gradient(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = self.alpha / 2 * (weights @ weights), self.alpha * weights
        for inputs, own in self._blocks:
            hidden, logits = self._forward(weights, inputs)
            errors = np.exp(logits)
            totals = errors.sum(axis=0)
            loss += np.log(totals).sum() - logits.take(own).sum()
            errors /= totals
            errors.reshape(-1)[own] -= 1
            gradient += self._backward(weights, inputs, hidden, np.sign(hidden[:-1]), errors)
        return loss, gradient

    def curvature(self, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Multiplication by the Gauss–Newton matrix, which is never formed."""
        inputs, second = self._sample, self.layers(weights)[1][:, :-1]
        hidden, logits = self._forward(weights, inputs)
        slopes, probabilities = np.sign(hidden[:-1]), np.exp(logits)
        probabilities /= probabilities.sum(axis=0)
        rows_each = self.n_rows / inputs.shape[1]

        def times(direction: np.ndarray) -> np.ndarray:
            inner, outer = self.layers(direction)
            shifts = probabilities * (outer @ hidden + second @ (slopes * (inner @ inputs)))
            shifts -= probabilities * shifts.sum(axis=0)
            product = self._backward(weights, inputs, hidden, slopes, shifts)
            return rows_each * product + self.alpha * direction

        return times

    def _block(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """Inputs, and the flat position of each row's own class among the outputs."""
        labels = self._labels[rows]
        inputs = np.ones((self._shapes[0][1], len(labels)))
        inputs[:-1] = self._vectors[rows].T
        return inputs, labels * len(labels) + np.arange(len(labels))

    def _forward(self, weights: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, second = self.layers(weights)
        hidden = np.ones((len(first) + 1, inputs.shape[1]))
        np.maximum(first @ inputs, 0, out=hidden[:-1])
        logits = second @ hidden
        return hidden, logits - logits.max(axis=0)

    def _backward(
        self,
        weights: np.ndarray,
        inputs: np.ndarray,
        hidden: np.ndarray,
        slopes: np.ndarray,
        errors: np.ndarray,
    ) -> np.ndarray:
        blame = slopes * (self.layers(weights)[1][:, :-1].T @ errors)
        return np.concatenate([(blame @ inputs.T).ravel(), (errors @ hidden.T).ravel()])


def backpropagate(network: Network, weights: np.ndarray, damping: float) -> Step:
    """One step down the gradient, at a learning rate of 1 / damping."""
    loss, gradient = network.loss_and_gradient(weights)
    return _first_gain(network, Step(loss, weights, damping), lambda mu: gradient / mu)


def levenberg_marquardt(
    network: Network, weights: np.ndarray, damping: float, solver_steps: int = SOLVER_STEPS
) -> Step:
    """One step of −(G + damping·I)⁻¹ gradient, where G is the Gauss–Newton matrix."""
    loss, gradient = network.loss_and_gradient(weights)
    with np.errstate(all="ignore"):  # unscaled columns can overflow; such a step is not taken
        basis, tridiagonal = _lanczos(network.curvature(weights), gradient, solver_steps)
        projected, identity = basis @ gradient, np.eye(len(basis))
        return _first_gain(
            network,
            Step(loss, weights, damping),
            lambda mu: np.linalg.solve(tridiagonal + mu * identity, projected) @ basis,
        )


def _lanczos(
    times: Callable[[np.ndarray], np.ndarray], start: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """An orthonormal basis of a Krylov space, and the matrix within it.

    Solving there gives the answer of conjugate gradients, for every damping at the price of one.
    """
    basis, images = np.zeros((2, size, len(start)))
    vector, least = start, 0.0
    for i in range(size):
        if not least < (length := np.sqrt(vector @ vector)) < np.inf:
            break
        basis[i] = vector / length
        images[i] = times(basis[i])
        vector = images[i] - (basis @ images[i]) @ basis
        vector -= (basis @ vector) @ basis
        least = 1e-10 * np.sqrt(images[i] @ images[i])
    matrix = basis @ images.T
    # As in any Gram matrix, a damping that is rounded away must not leave this singular.
    return basis, matrix + 1e-14 * np.trace(matrix) * np.eye(size)


def _first_gain(network: Network, start: Step, descent: Callable[[float], np.ndarray]) -> Step:
    """Raise the damping until the loss falls."""
    damping = start.damping
    for _ in range(RETRIES):
        moved = np.clip(start.weights - descent(damping), -MAX_WEIGHT, MAX_WEIGHT)
        if (loss := network.loss(moved)) < start.loss:
            return Step(loss, moved, damping)
        damping *= 4
    return start._replace(damping=damping)


def relaxed(damping: float) -> float:
    """The damping to try next."""
    return min(max(damping / 3, 1e-6), 1e12)
