"""Integrals over the unit cube, one for each row, by adaptive importance sampling.

The draws are fixed Sobol' points, so a row's answer depends on no seed and on no other row.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri, softmax
from scipy.stats.qmc import Sobol

_MAX_ROUNDS = 12
_MOST_ADAPTED = 100  # dimensions, past which the draws could not settle a covariance
_PLAIN = 8  # One draw in so many stays unadapted, which bounds the weights.


def log_integrals(
    log_integrand: Callable[[np.ndarray, np.ndarray], np.ndarray],
    n_rows: int,
    n_dimensions: int,
    n_draws: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's logarithm, and the effective number of draws behind it.

    ``log_integrand(rows, uniforms)`` takes [row, draw, dimension], and gives [row, draw]. A row
    whose weights are uneven draws again, from a normal distribution that is fitted to them.
    """
    points, rows = _points(n_dimensions, n_draws), np.arange(n_rows)
    normals, corrections = points[None], np.zeros((n_rows, n_draws))
    results, sizes = np.zeros(n_rows), np.zeros(n_rows)
    for _ in range(_MAX_ROUNDS if n_dimensions <= _MOST_ADAPTED else 1):
        logs = log_integrand(rows, np.clip(ndtr(normals), 1e-16, 1 - 1e-16)) + corrections
        peaks = logs.max(axis=1)
        weights = np.exp(logs - peaks[:, None])
        effective = _effective(weights)
        is_better = effective > sizes[rows]
        results[rows[is_better]] = (peaks + np.log(weights.mean(axis=1)))[is_better]
        sizes[rows[is_better]] = effective[is_better]
        again = sizes[rows] < np.where(is_better, n_draws / 3, n_draws / 16)
        if not again.any() or n_dimensions > _MOST_ADAPTED:
            break
        normals = np.broadcast_to(normals, (len(rows), *points.shape))
        rows, (normals, corrections) = rows[again], _adapted(normals[again], logs[again], points)
    return results, sizes


@lru_cache(8)
def _points(n_dimensions: int, n_draws: int) -> np.ndarray:
    return np.asarray(ndtri(np.maximum(Sobol(n_dimensions, seed=0).random(n_draws), 1e-12)))


def _effective(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1))


def _adapted(
    normals: np.ndarray, logs: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The next draws, and the logarithm of their standard density over their true one."""
    (n_draws, n_dimensions), weights = points.shape, softmax(logs, axis=1)
    for power in 0.6 ** np.arange(1, 16):  # Too few draws would give too narrow a distribution.
        if not (few := _effective(weights) < n_draws / 12).any():
            break
        weights[few] = softmax(power * logs[few], axis=1)
    means = weights[:, None] @ normals
    centred = normals - means
    covariances = (centred * weights[..., None]).transpose(0, 2, 1) @ centred
    widening = 1 + 1 / math.sqrt(n_dimensions)
    roots = np.linalg.cholesky(widening * covariances + 1e-12 * np.eye(n_dimensions))
    normals = means + points @ roots.transpose(0, 2, 1)
    normals[:, : n_draws // _PLAIN] = points[: n_draws // _PLAIN]
    standard = (normals - means) @ np.linalg.inv(roots).transpose(0, 2, 1)
    volumes = np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
    ratios = ((normals**2).sum(axis=2) - (standard**2).sum(axis=2)) / 2 - volumes
    return normals, -np.logaddexp(math.log(1 / _PLAIN), math.log(1 - 1 / _PLAIN) + ratios)
