"""Multinomial logistic regression by Newton's method. Its steps are sums over the rows."""

import numpy as np

# Enough to keep a threshold's slope finite, and too little to matter otherwise.
_RIDGE = 1e-4
_TOLERANCE = 0.1
_MAX_STEPS = 24
# With more coefficients, a step leaves out the curvature between states.
_MOST_COUPLED = 128
_CURVATURE_ROWS = 1024


def fit_logistic(
    terms: np.ndarray, states: np.ndarray, offsets: np.ndarray, start: np.ndarray | None = None
) -> tuple[float, np.ndarray]:
    """The greatest log-likelihood, and its slopes [state, term].

    ``terms`` are [term, row]. ``offsets`` are log odds [state, row or 1] against the first state,
    which has no row in them or in the slopes. ``start`` has slopes for the first terms.
    """
    chosen = (states == np.arange(1, len(offsets) + 1)[:, None]).astype(np.float32)

    def evaluate(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        odds = slopes.astype(np.float32) @ terms
        odds += offsets
        top = odds.max(axis=0, initial=0)
        fit = np.einsum("ij,ij->j", odds, chosen) - top
        odds -= top
        # Subnormal numbers are slow.
        np.exp(np.maximum(odds, -30, out=odds), out=odds)
        total = odds.sum(axis=0) + np.exp(-np.minimum(top, 30))
        odds /= total
        fit -= np.log(total)
        return fit.sum(dtype=np.float64) - _RIDGE / 2 * np.vdot(slopes, slopes), odds

    slopes = np.zeros((len(offsets), len(terms)))
    if start is not None:
        slopes[:, : start.shape[1]] = start
    best, chances = evaluate(slopes)
    for _ in range(_MAX_STEPS):
        gradient = (chosen - chances) @ terms.T - _RIDGE * slopes
        step = _step(terms, chances, gradient)
        if 0 <= (promised := np.vdot(step, gradient) / 2) < _TOLERANCE * len(offsets):
            return float(best + promised), slopes
        # Where a state is rare, the curvature says little about how far to go.
        step *= min(1, (1.5 + abs(slopes).max()) / abs(step).max())
        for share in 1.0, 0.4, 0.1, 0.01, 0.001:
            value, trial = evaluate(slopes + share * step)
            if value > best:
                best, chances, slopes = value, trial, slopes + share * step
                break
        else:
            break
    return float(best), slopes


def _step(terms: np.ndarray, chances: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    n_states, n_terms = gradient.shape
    spreads, shares, floor = chances * (1 - chances), np.float32(1), 0.0
    if terms.shape[1] > 2 * _CURVATURE_ROWS:
        # Rows are drawn by their part in the curvature. They may miss all of a rare state's.
        floor = spreads @ np.square(terms).T / 2
        weights = spreads.sum(axis=0) + np.float32(1e-12)
        ends = weights.cumsum(dtype=np.float64)
        stride = ends[-1] / _CURVATURE_ROWS
        rows = ends.searchsorted((np.arange(_CURVATURE_ROWS) + 0.5) * stride)
        terms, chances, spreads = (each.take(rows, axis=1) for each in (terms, chances, spreads))
        shares = np.float32(stride) / weights[rows]
    terms = terms * np.sqrt(shares)
    blocks = (spreads[:, None] * terms).reshape(gradient.size, -1) @ terms.T
    blocks = blocks.astype(np.float64).reshape(n_states, n_terms, n_terms)
    # Single precision leaves about a hundred-thousandth of the curvature uncertain.
    diagonals = np.einsum("ijj->ij", blocks)
    diagonals[:] = np.maximum(diagonals * (1 + 1e-5), floor) + _RIDGE
    if n_states == 1 or gradient.size > _MOST_COUPLED:
        return np.linalg.solve(blocks, gradient[..., None])[..., 0]
    weighted = (chances[:, None] * terms).reshape(gradient.size, -1)
    curvature = -(weighted @ weighted.T).astype(np.float64).reshape(gradient.shape * 2)
    curvature[range(n_states), :, range(n_states)] = blocks
    step = np.linalg.solve(curvature.reshape(gradient.size, -1), gradient.ravel())
    return step.reshape(gradient.shape)
