"""Weights under a dominance of two columns, which no one term's sign can secure.

``gaps`` is ``[pair of rows, 1 + term]``, and no pair's ``gaps @ weights`` may be below zero.
"""

import numpy as np
from scipy.optimize import nnls

_NOISE = 1e-11  # of the arithmetic, in log-odds or in the target's spread
_MAX_MOVES = 100


def is_broken(gaps: np.ndarray, weights: np.ndarray) -> bool:
    return bool((gaps @ weights < -_NOISE).any())


def projected(
    gaps: np.ndarray, weights: np.ndarray, hessian: np.ndarray
) -> tuple[np.ndarray, float]:
    """The likeliest weights that keep every gap, and the nats that they lose.

    The dual of that quadratic programme is a non-negative least squares problem.
    """
    root = np.linalg.cholesky(hessian)
    pushes = np.linalg.solve(root, gaps.T)
    step = pushes @ nnls(pushes, -root.T @ weights)[0]
    return weights + np.linalg.solve(root.T, step), float(step @ step / 2)


def mended(
    gaps: np.ndarray, whole: np.ndarray, exact: np.ndarray, hessian: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    """Rounded weights that keep every gap. Each move of one step is the cheapest for what it mends.

    Weights of zero always would do.
    """
    weighed = gaps.any(axis=0)
    moves = np.vstack([np.eye(len(whole))[weighed], -np.eye(len(whole))[weighed]])
    for _ in range(_MAX_MOVES):
        if not is_broken(gaps, whole):
            break
        tried = np.vstack([whole, whole + moves[(signs * (whole + moves) >= 0).all(axis=1)]])
        shortfalls = np.maximum(-tried @ gaps.T, 0).sum(axis=1)
        costs = np.einsum("ij,jk,ik->i", tried - exact, hessian, tried - exact)
        if not len(better := np.flatnonzero(shortfalls < shortfalls[0] - _NOISE)):
            break
        prices = (costs[better] - costs[0]) / (shortfalls[0] - shortfalls[better])
        whole = tried[better[prices.argmin()]]
    whole = np.where(weighed & is_broken(gaps, whole), 0.0, whole)
    whole[0] = np.rint(exact[0] - hessian[0, 1:] @ (whole - exact)[1:] / hessian[0, 0])
    return whole
