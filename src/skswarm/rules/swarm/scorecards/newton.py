"""The weights of some terms on the sample."""

import numpy as np

from skswarm.core.jit.threads import stop_if_cancelled
from skswarm.rules.swarm.scorecards import losses

_MAX_STEPS = 30
_FRESH_HESSIAN = (0, 2, 5, 10, 20)  # the steps that compute it again, which is most of the work
_STEP_SHARES = np.array([1, 0.5, 0.1, 0.01])  # are tried in turn, until one gains
_CONVERGED = 0.02  # nats


def fit_weights(
    loss: losses.Loss, values: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The weights, scores and cost with the penalty, from a start.

    Each step is Newton's for each output apart, made conjugate to the last (Polak and Ribière).
    """
    scores, is_term = weights @ values, np.arange(len(values)) > 0
    cost = loss.cost(scores) + losses.penalty(weights[:, 1:]).sum()
    direction, last_gradient, last_gain = np.zeros_like(weights), np.zeros_like(weights), np.inf
    for count in range(_MAX_STEPS):
        stop_if_cancelled()
        residuals, curvature = loss.derivatives(scores)
        ridges = losses.ridge(weights) * is_term
        gradient = residuals @ values.T - ridges * weights
        if count in _FRESH_HESSIAN:
            grams = grams_of(values, curvature)
            inverse = np.linalg.inv(grams + (ridges[..., None] + 1e-6) * np.eye(len(values)))
            last_gain = np.inf
        step = np.einsum("kij,kj->ki", inverse, gradient)
        if (gain := np.vdot(step, gradient)) / 2 < _CONVERGED:
            break
        direction = step + max(0, np.vdot(step, gradient - last_gradient) / last_gain) * direction
        last_gradient, last_gain, change = gradient, gain, direction @ values
        along = loss.curvature_along(scores, curvature, change) + np.vdot(ridges, direction**2)
        for size in np.vdot(direction, gradient) / (along + 1e-12) * _STEP_SHARES:
            moved = weights + size * direction, scores + size * change
            if (lower := loss.cost(moved[1]) + losses.penalty(moved[0][:, 1:]).sum()) < cost:
                (weights, scores), cost = moved, lower
                break
        else:
            break
    return weights, scores, cost


def grams_of(values: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """``[output, term, term]``: the products of the values, weighted by each output's curvature."""
    grams = []
    for each in curvature:
        stop_if_cancelled()
        rooted = values * np.sqrt(each)
        grams.append(rooted @ rooted.T)  # BLAS halves the work of a symmetric product
    return np.array(grams)
