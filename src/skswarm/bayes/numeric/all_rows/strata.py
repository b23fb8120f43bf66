"""Whether two columns go together within narrow cells of a child's other parents.

In a million rows, the little that splines miss would pass for many edges. So the covariance of two
residuals (Shah and Peters 2020) is taken again within cells, as by Mantel and Haenszel (1959).
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from skswarm.bayes.numeric.all_rows.lookup import Lookup
from skswarm.bayes.numeric.all_rows.sums import AdditiveScores
from skswarm.core.data.table import Table
from skswarm.core.partitions import Partitions

_MOST_CELLS, _ROWS_A_CELL = 2048, 64
_FAR = 3.0


class Candidate(NamedTuple):
    parent: int
    child: int
    given: tuple[int, ...]


def confirmed(
    candidates: Sequence[Candidate],
    scores: AdditiveScores,
    means: np.ndarray,
    lookup: Lookup,
    parts: Partitions[Table],
    n_copies: int,
) -> list[Candidate]:
    """Those whose covariance within cells pays for an edge. It takes one round."""
    if not candidates:
        return []
    slopes, prices = zip(*(_residuals(each, scores) for each in candidates), strict=True)
    weights = np.vstack(slopes)
    weights = np.c_[weights, -weights @ means]
    n_cells = int(np.clip(scores.n_rows // _ROWS_A_CELL, 1, _MOST_CELLS))
    sums, products = parts.total(partial(_sums, candidates, weights, lookup, n_cells))
    sizes, one, other = sums.transpose(1, 0, 2)
    overall = products[:, 0] - one.sum(axis=1) * other.sum(axis=1) / np.maximum(
        sizes.sum(axis=1), 1
    )
    within = products[:, 0] - (one * other / np.maximum(sizes, 1)).sum(axis=1)
    # What cells leave of a false covariance is taken to be no more than what they removed.
    left = abs(within) - np.maximum(abs(overall) - abs(within), 0)
    # Errors that look ordinary are taken to be no more than the wild ones, as in imputation.
    left -= [lookup.error_share(each.given) for each in candidates] * sizes.sum(axis=1)
    gains = np.maximum(left, 0) ** 2 / np.maximum(products[:, 1], 1e-300) / 2 / n_copies
    return [each for each, pays in zip(candidates, gains > prices, strict=True) if pays]


def _residuals(candidate: Candidate, scores: AdditiveScores) -> tuple[np.ndarray, float]:
    """[2, term]: the sums of each end's terms that go together most, less what the given columns
    explain of them. Also the edge's price."""
    x, y, given = candidate
    fit, covariances = scores.fit(y, [*given, x]), scores.covariances
    own = [term for term in fit.terms if term in scores.forms[x].terms]
    known = [term for z in given for term in scores.forms[z].terms]
    inverse = np.linalg.pinv(covariances[np.ix_(known, known)], 1e-7, hermitian=True)
    ends = []
    for terms in own, fit.responses:
        slopes = np.zeros((len(terms), len(covariances)))
        slopes[range(len(terms)), terms] = 1
        slopes[:, known] = -covariances[np.ix_(terms, known)] @ inverse
        variances, axes = np.linalg.eigh(slopes @ covariances @ slopes.T)
        ends.append((axes / np.sqrt(np.maximum(variances, 1e-5))).T @ slopes)
    left, _, right = np.linalg.svd(ends[0] @ covariances @ ends[1].T)
    price = scores.prices.edge + scores.prices.coefficient * (len(own) + len(fit.responses) - 1)
    return np.array([left[:, 0] @ ends[0], right[0] @ ends[1]]), price


def _sums(
    candidates: Sequence[Candidate], weights: np.ndarray, lookup: Lookup, n_cells: int, table: Table
) -> tuple[np.ndarray, np.ndarray]:
    """[candidate, 3, cell] of rows and both residuals; [candidate, 2] of products and squares."""
    sums, products = np.zeros((len(candidates), 3, n_cells)), np.zeros((len(candidates), 2))
    for places, terms in lookup.blocks(table):
        residuals = (weights @ terms.T).reshape(len(candidates), 2, -1)
        strata = {z: lookup.strata(places, z, n_cells) for z in {each.given for each in candidates}}
        for place, (each, (one, other)) in enumerate(zip(candidates, residuals, strict=True)):
            cells = strata[each.given]
            if lookup.error_share(each.given):
                # An error that looks ordinary would leave both ends a large residual.
                cells = np.where(np.maximum(abs(one), abs(other)) > _FAR, n_cells, cells)
            for row, values in enumerate([None, one, other]):
                sums[place, row] += np.bincount(cells, values, n_cells + 1)[:-1]
            product = one * other * (cells < n_cells)
            products[place] += product.sum(), product @ product
    return sums, products
