"""Keeping out of a formula the terms that rest on a few rows, which moments cannot show."""

import numpy as np

from skswarm.rules.swarm.lists.numbers.objective import (
    Formula,
    Objective,
    fit,
    gram_matrix,
    upper_triangle,
)

# A term must keep this share of its coefficient without so many rows: those that favour it most.
# Stricter settings cost R² on the skewed tables of benchmarks/regression.py.
_FEW_ROWS, _LEAST_SHARE = 3, 0.1


def supported_fields(
    objective: Objective,
    moments: np.ndarray,
    sample: np.ndarray,
    mask: np.ndarray,
    likelihood_weight: float,
) -> list[int]:
    """The fields that a rule's formula may use; the first is the one.

    ``sample`` is ``[row, field]``, each row is worth ``likelihood_weight``, and ``mask`` picks the
    rule's.
    """
    allowed, rows = list(range(len(objective.signs))), sample[mask]
    ridge = objective.ridge * objective.noise / likelihood_weight
    # A tiny table keeps most of its rows, or even an exact law would fail.
    n_few = min(round(_FEW_ROWS / likelihood_weight), len(sample) // 4)
    if len(rows) <= n_few:
        return [0]
    while True:
        narrowed = objective.on_fields(allowed)
        formula = Formula.of(narrowed)
        fit(narrowed, moments_on(moments, allowed), formula)
        terms = [allowed[field] for field in formula.fields[1 : formula.size[0]]]
        if not terms or not n_few:
            return allowed
        shares = _shares_kept(rows[:, terms], rows[:, -1], ridge[terms], n_few)
        if shares.min() >= _LEAST_SHARE:
            return allowed
        allowed.remove(terms[shares.argmin()])


def moments_on(moments: np.ndarray, fields: list[int]) -> np.ndarray:
    """Those of some fields and the target."""
    kept = [*fields, -1]
    return gram_matrix(moments)[np.ix_(kept, kept)][upper_triangle(len(kept))]


def _shares_kept(X: np.ndarray, y: np.ndarray, ridge: np.ndarray, n_few: int) -> np.ndarray:
    """What is left of each coefficient without the rows that add most to it."""

    def fitted(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centred = X - X.mean(axis=0)
        inverse = np.linalg.inv(centred.T @ centred + np.diag(ridge))
        return inverse @ (centred.T @ y), inverse

    coefficients, inverse = fitted(X, y)
    centred = X - X.mean(axis=0)
    residuals, shares = y - y.mean() - centred @ coefficients, np.zeros(len(coefficients))
    for term in np.flatnonzero(coefficients):
        if len(X) - np.unique(X[:, term], return_counts=True)[1].max() <= n_few + 1:
            continue  # the column is constant but for a few rows
        # By Frisch and Waugh, a coefficient sums products of what the other terms leave.
        own = centred @ inverse[term] / inverse[term, term]
        parts = own * (residuals + coefficients[term] * own) * coefficients[term]
        others = np.argsort(parts, kind="stable")[:-n_few]
        shares[term] = fitted(X[others], y[others])[0][term] / coefficients[term]
    return shares
