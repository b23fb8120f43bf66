"""The product or ratio of two numbers, which no sum of their curves can stand in for."""

import numpy as np


def interaction(
    numbers: np.ndarray, zeros: np.ndarray, residuals: np.ndarray, price: float
) -> np.ndarray | None:
    """The terms of the one that explains most of the residuals, if it may pay its price.

    ``numbers`` are standardised, as [number, row]. A divisor has its true zero in ``zeros``.
    """
    count, divisors = len(numbers), np.flatnonzero(~np.isnan(zeros))
    reciprocals = 1 / (numbers[divisors] - zeros[divisors, None])
    reciprocals -= reciprocals.mean(axis=1, keepdims=True)
    reciprocals /= reciprocals.std(axis=1, keepdims=True) + np.float32(1e-30)
    factors, own = np.vstack([numbers, reciprocals]), residuals.astype(np.float32)
    spreads = np.square(numbers) @ np.square(factors).T - (numbers @ factors.T) ** 2 / len(own)
    explained = np.square((numbers * own) @ factors.T) / np.maximum(spreads, 1e-6)
    explained[range(count), range(count)] = explained[
        divisors, count + np.arange(len(divisors))
    ] = 0
    one, other = np.unravel_index(explained.argmax(), explained.shape)
    if explained[one, other] <= 4 * price * max(own.var(), 1e-6):
        return None
    product = numbers[one] * factors[other]
    return np.array([product, factors[other]] if other >= count else [product])
