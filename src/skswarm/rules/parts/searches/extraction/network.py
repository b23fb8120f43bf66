"""The network that TACO-miner reads: sigmoid units on one input for each bin."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from skswarm.core.data.table import Table
from skswarm.rules.parts.searches.extraction.bit_strings import StringCode

_DECAY = 0.05
_MAX_ITER = 100
_LOT = 2**14  # rows whose activations are held at once


class Network(NamedTuple):
    """One hidden layer, and an output for each class. A layer's last row is its bias."""

    hidden: np.ndarray
    output: np.ndarray

    def activations(self, inputs: Any) -> np.ndarray:
        return expit(inputs @ self.hidden[:-1] + self.hidden[-1])

    def logits(self, inputs: Any) -> np.ndarray:
        return self.activations(inputs) @ self.output[:-1] + self.output[-1]


class TableNetwork(NamedTuple):
    """A network, with the code that turns a table into its inputs."""

    code: StringCode
    network: Network

    def labels(self, table: Table) -> np.ndarray:
        """The index of each row's class."""
        lots = (table.take(slice(start, start + _LOT)) for start in range(0, len(table), _LOT))
        return np.concatenate([self.network.logits(self.code.read(t)).argmax(axis=1) for t in lots])


def loss_and_gradient(
    network: Network, inputs: Any, labels: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """Every output's cross-entropy, summed by the rows' weights, plus weight decay."""
    active, rows = network.activations(inputs), np.arange(len(labels))
    logits = active @ network.output[:-1] + network.output[-1]
    loss = weights @ (np.logaddexp(0, logits).sum(axis=1) - logits[rows, labels])
    errors = expit(logits)
    errors[rows, labels] -= 1
    errors *= weights[:, None]
    blame = errors @ network.output[:-1].T * active * (1 - active)
    slopes = inputs.T @ blame, blame.sum(axis=0), active.T @ errors, errors.sum(axis=0)
    flat = np.concatenate([layer.ravel() for layer in network])
    gradient = np.concatenate([slope.ravel() for slope in slopes])
    return loss + _DECAY / 2 * flat @ flat, gradient + _DECAY * flat


def train_network(
    inputs: Any,
    labels: np.ndarray,
    weights: np.ndarray,
    shape: tuple[int, int],
    rng: np.random.Generator,
    halted: Callable[[], bool],
) -> Network:
    """``shape`` is the number of hidden units and of classes."""
    n_hidden, n_classes = shape
    middle = (inputs.shape[1] + 1) * n_hidden

    def network(flat: np.ndarray) -> Network:
        return Network(flat[:middle].reshape(-1, n_hidden), flat[middle:].reshape(-1, n_classes))

    def watch(_: np.ndarray) -> None:
        if halted():
            raise StopIteration

    result = minimize(
        lambda flat: loss_and_gradient(network(flat), inputs, labels, weights),
        rng.normal(0, 0.5, middle + (n_hidden + 1) * n_classes),
        method="L-BFGS-B",
        jac=True,
        callback=watch,
        options={"maxiter": _MAX_ITER},
    )
    return network(result.x)
