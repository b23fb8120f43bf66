"""Least squares from sums of products: on a few terms of each parent, and within cells."""

import math

import numpy as np

from skswarm.bayes.search.moments import LEAST_VARIANCE
from skswarm.core.jit.bits import signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel

# Beyond its coefficients, so that chance bends about one line in a thousand.
CURVE_PRICE = 2.0
# A cell's variance is drawn towards the common one with the weight of so many rows.
_PRIOR_ROWS = 2.0


@kernel
def select_terms(
    products: np.ndarray,
    starts: np.ndarray,
    fewest: np.ndarray,
    weight: float,
    price: float,
    room: np.ndarray,
    kept: np.ndarray,
) -> None:
    """Fit all terms, and then cut each parent's back to the number that BIC prefers.

    ``products`` are the covariances of the parents' terms, whose runs begin at ``starts``, and
    then of the responses. It is swept: a response's row ends as its slopes and residual variance.
    """
    n_terms, size = starts[-1], len(products)
    n_responses = size - n_terms
    for term in range(n_terms):
        if products[term, term] > LEAST_VARIANCE:
            _sweep(products, size, term)
        else:
            _forget(products, size, term)
    for parent in range(len(fewest)):
        start, extra = starts[parent] + fewest[parent], starts[parent + 1] - starts[parent]
        extra -= fewest[parent]
        # The trial needs only this parent's terms and the responses, which come first in it.
        for a in range(n_responses + extra):
            row = products[n_terms + a if a < n_responses else start + a - n_responses]
            for b in range(n_responses + extra):
                room[a, b] = row[n_terms + b if b < n_responses else start + b - n_responses]
        best, least = 0, np.inf
        for count in range(extra, -1, -1):
            cost = price * count * n_responses + CURVE_PRICE * (count > 0)
            for response in range(n_responses):
                cost += weight * math.log(max(room[response, response], LEAST_VARIANCE))
            if cost <= least:
                best, least = count, cost
            if count:
                _drop(room, n_responses + count, n_responses + count - 1)
        kept[parent] = fewest[parent] + best
        for term in range(start + best, start + extra):
            _drop(products, size, term)


@kernel
def _sweep(matrix: np.ndarray, size: int, term: int) -> None:
    """Goodnight's operator, in its symmetric form."""
    own, pivot = matrix[term], matrix[term, term]
    for a in range(size):
        if a != term and own[a] != 0:
            row, ratio = matrix[a], own[a] / pivot
            for b in span(0, size):
                row[b] -= ratio * own[b]
            row[term] = ratio
    for b in span(0, size):
        own[b] /= pivot
    own[term] = -1 / pivot


@inline_kernel
def _forget(matrix: np.ndarray, size: int, term: int) -> None:
    for other in range(size):
        matrix[term, other] = matrix[other, term] = 0.0


@kernel
def _drop(matrix: np.ndarray, size: int, term: int) -> None:
    """Take a swept term out of the regression."""
    if matrix[term, term] != 0:
        _sweep(matrix, size, term)
        _forget(matrix, size, term)


@kernel
def subtract_fit(
    values: np.ndarray, response: int, terms: np.ndarray, slopes: np.ndarray, residuals: np.ndarray
) -> None:
    own = values[response]
    for row in span(0, len(residuals)):
        residuals[row] = own[row]
    for place in range(len(terms)):
        if slopes[place] != 0:
            own, slope = values[terms[place]], slopes[place]
            for row in span(0, len(residuals)):
                residuals[row] -= slope * own[row]


@kernel
def fit_cells(
    values: np.ndarray,
    lines: np.ndarray,
    cells: np.ndarray,
    n_indicators: int,
    price: float,
    sums: np.ndarray,
    residuals: np.ndarray,
) -> float:
    """What an additive fit gains if cells of its categories get their own variances, intercepts
    or slopes on the ``lines``, after their prices. The centred residuals become that fit's.

    ``sums`` is zeros [3, cell, term, term], for a constant, the lines and the residual.
    """
    n_rows, last = len(residuals), len(lines) + 1
    _add_products(values, lines, cells, residuals, sums[0])
    n_cells, before = 0, 0.0
    for cell in range(sums.shape[1]):
        n_cells += sums[0, cell, 0, 0] > 0
        before += sums[0, cell, last, last]
        for a in range(last + 1):
            for b in range(last + 1):
                sums[0, cell, a, b] = sums[0, cell, max(a, b), min(a, b)]
                sums[1, cell, a, b] = sums[2, cell, a, b] = sums[0, cell, a, b]
        for level in range(1, 3):
            for term in range(1 if level == 1 else last):
                if sums[level, cell, term, term] > LEAST_VARIANCE * sums[0, cell, 0, 0]:
                    _sweep(sums[level, cell], last + 1, signed(term))
                else:
                    _forget(sums[level, cell], last + 1, signed(term))

    best, chosen, has_variances, pooled = 0.0, 0, False, 1.0
    for level in range(3):
        count = (level > 0) * max(n_cells - 1 - n_indicators, 0)
        count += (level > 1) * (n_cells - 1) * len(lines)
        if 4 * count > n_rows:
            break
        after = max(sums[level, :, last, last].sum() / n_rows, LEAST_VARIANCE)
        gain = n_rows / 2 * math.log(max(before / n_rows, LEAST_VARIANCE) / after) - price * count
        if gain > best:
            best, chosen, has_variances = gain, level, False
        gain += n_rows / 2 - price * (n_cells - 1)
        for cell in range(sums.shape[1]):
            size, left = sums[0, cell, 0, 0], sums[level, cell, last, last]
            variance = _variance(size, left, after, level, last)
            gain -= (
                size * math.log(variance / after) + max(left, LEAST_VARIANCE * size) / variance
            ) / 2
        if gain > best:
            best, chosen, has_variances, pooled = gain, level, True, after
    if best == 0:
        return 0.0

    fits = sums[chosen, :, last]
    for cell in range(len(fits)):
        variance = _variance(sums[0, cell, 0, 0], fits[cell, last], pooled, chosen, last)
        fits[cell, last] = math.sqrt(pooled / variance) if has_variances else 1.0
    for term in range(0 if chosen == 0 else 1 if chosen == 1 else last):
        for row in span(0, n_rows):
            residuals[row] -= fits[cells[row], term] * (
                values[lines[term - 1], row] if term else 1.0
            )
    for row in span(0, n_rows):
        residuals[row] *= fits[cells[row], last]
    return best


@inline_kernel
def _variance(size: float, left: float, pooled: float, level: int, n_terms: int) -> float:
    free = max(size - (n_terms if level == 2 else level), 0.0)
    return max((left + _PRIOR_ROWS * pooled) / (free + _PRIOR_ROWS), LEAST_VARIANCE)


@inline_kernel
def _add_products(
    values: np.ndarray,
    lines: np.ndarray,
    cells: np.ndarray,
    residuals: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Each cell's lower triangle."""
    last = len(lines) + 1
    for row in span(0, len(residuals)):
        own, residual = sums[cells[row]], residuals[row]
        own[0, 0] += 1
        own[last, 0] += residual
        own[last, last] += residual * residual
        for a in span(0, len(lines)):
            value, place = np.float64(values[np.uint64(lines[a]), row]), a + np.uint64(1)
            own[place, 0] += value
            own[last, place] += value * residual
            for b in span(0, place):
                own[place, b + np.uint64(1)] += value * values[np.uint64(lines[b]), row]
