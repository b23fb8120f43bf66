"""Blank and wild cells are drawn from what the rest of their row says.

Filling in the mean would leave false edges: where a parent is blank, its own parent stands in.
"""

import math

import numpy as np

# Enough for a chain of correlations of 0.99 with a third of its cells blank.
_SWEEPS = 12
_MOST_PREDICTORS = 12
_SQUARE_LIMIT = 16.0
# In median deviations: 3.7 standard ones.
_CONTRADICTION = 5.5


def are_explained(signs: np.ndarray, numbers: np.ndarray, indicators: np.ndarray) -> bool:
    """Whether outliers on these sides go with other cells of their rows, and so are no errors.

    The other columns are standardised, and given as [term, outlier].
    """
    # A number is held against its spread in these rows, since errors often strike whole rows.
    spreads = np.maximum(np.square(numbers).sum(axis=1), len(signs))
    evidence = np.r_[(numbers @ signs) ** 2 / spreads, (indicators @ signs) ** 2 / len(signs)]
    return bool(evidence.max(initial=0) > 2 * math.log(len(evidence) + 1) + 6)


def impute(
    numbers: np.ndarray, n_errors: np.ndarray, indicators: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Chained stochastic regressions on a few other columns or their squares.

    All are standardised, and given as [term, row]. Blanks are NaN. A column in which
    ``n_errors`` were wild has more that look ordinary, so up to as many are drawn again if their
    rows contradict them.
    """
    blank, count = np.isnan(numbers), len(numbers)
    if not blank.any():
        return numbers
    design = np.vstack([numbers, numbers, indicators])
    lacking = np.flatnonzero(blank.any(axis=1)).tolist()
    for x in lacking:
        design[x, blank[x]] = rng.choice(numbers[x, ~blank[x]], blank[x].sum())
    design[count : 2 * count] = np.minimum(design[:count] ** 2, _SQUARE_LIMIT)
    price = math.log(numbers.shape[1]) + 2 * math.log(len(design))
    for sweep in range(_SWEEPS):
        if sweep % 4 == 0:
            covariances = np.cov(design)
            chosen = {
                x: _predictors(covariances, x, count + x, price / len(blank.T)) for x in lacking
            }
        for x in lacking:
            terms = np.vstack([np.ones(len(blank.T)), design[chosen[x]]])
            known, seen = terms[:, ~blank[x]], numbers[x, ~blank[x]]
            slopes = np.linalg.lstsq(known @ known.T, known @ seen)[0]
            residuals = seen - slopes @ known
            if n_errors[x] and sweep == _SWEEPS // 4:
                # If the row asks for an odder value than the cell has, the error is in another.
                sizes = abs(residuals) * (abs(seen - residuals) < abs(seen))
                worst = np.argsort(-sizes)[: n_errors[x]]
                worst = worst[sizes[worst] > _CONTRADICTION * np.median(abs(residuals))]
                blank[x, np.flatnonzero(~blank[x])[worst]] = True
                residuals = np.delete(residuals, worst)
            noise = rng.choice(residuals, blank[x].sum())
            drawn = np.clip(slopes @ terms[:, blank[x]] + noise, seen.min(), seen.max())
            design[x, blank[x]] = drawn
            design[count + x, blank[x]] = np.minimum(drawn**2, _SQUARE_LIMIT)
    return design[:count]


def _predictors(covariances: np.ndarray, target: int, barred: int, least: float) -> list[int]:
    """Forward selection, while a term explains this share of what is left."""
    variances, shared = covariances.diagonal().copy(), covariances[target].copy()
    rows = np.zeros((0, len(shared)))
    chosen: list[int] = []
    while len(chosen) < _MOST_PREDICTORS and variances[target] > 1e-9:
        shares = shared**2 / np.maximum(variances, 1e-9) / variances[target]
        shares[[target, barred]] = 0
        if shares[best := int(shares.argmax())] < least:
            break
        row = (covariances[best] - rows[:, best] @ rows) / math.sqrt(max(variances[best], 1e-9))
        variances, shared = variances - row**2, shared - row[target] * row
        rows = np.vstack([rows, row])
        chosen.append(best)
    return chosen
