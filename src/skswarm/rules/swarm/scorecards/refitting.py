"""The chosen terms' weights on all rows, from sums that add up over the table's blocks."""

from collections.abc import Sequence
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from skswarm.core.data.blocks import Block
from skswarm.distributed.binning import AnyBlocks
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.swarm.scorecards import losses
from skswarm.rules.swarm.scorecards.design import Basis, Design
from skswarm.rules.swarm.scorecards.gaps import is_broken, projected
from skswarm.rules.swarm.scorecards.newton import grams_of
from skswarm.rules.swarm.scorecards.problem import Card, Problem
from skswarm.rules.swarm.scorecards.responses import Response, row_weights

_MAX_ROUNDS = 60  # passes over the table
# In standard errors of the weights.
_CONVERGED = 0.05


class Sums(NamedTuple):
    cost: float
    gradient: np.ndarray  # [output, 1 + term]
    hessian: np.ndarray  # [output, 1 + term, 1 + term]; empty unless it was asked for
    coverage: np.ndarray  # [1 + term]: the weight of the rows on which a term is not zero
    totals: np.ndarray  # [1 + term]: the weighted sum of a term's values

    def __add__(self, other: "Sums") -> "Sums":  # type: ignore[override]
        return Sums(*map(add, self, other))


class Fit(NamedTuple):
    weights: np.ndarray  # [output, 1 + term]
    hessian: np.ndarray  # with the ridge
    coverage: np.ndarray  # [1 + term]
    signs: np.ndarray  # [1 + term]: those that the weights must keep, or 0
    means: np.ndarray | None = None  # [1 + term]: of the terms' values
    gaps: np.ndarray | None = None  # those that the weights must keep, for values from 0 to 1

    def for_values(self, values: np.ndarray) -> "Fit":
        """With each weight for that value of its term, in place of 1."""
        hessian = self.hessian / values / values[:, None]
        means = None if self.means is None else self.means / values
        return self._replace(weights=self.weights * values, hessian=hessian, means=means)


def fit_table(
    blocks: AnyBlocks, problem: Problem, response: Response, card: Card, reliability: float
) -> tuple[list[Antecedent], Fit]:
    """The terms and their fit. One whose sign breaks a hard constraint goes or, if it is kept, is
    held at zero."""
    terms, weights, held = list(card.terms), card.weights, list[int]()
    is_hard = problem.vocabulary.constraints.hard
    while True:
        weights, sums = _refit(blocks, problem.basis, response, terms, weights, held, reliability)
        signs = np.array([0, *(problem.facts(term).sign * is_hard for term in terms)])
        if (gaps := problem.gaps(terms)) is not None:
            scaled = gaps * Design.of(problem.basis, problem.block, terms).highest_values
            if is_broken(scaled, weights[0]):
                start, fixed, loss = _closed(scaled, weights[0], sums.hessian[0], signs, held)
                if is_hard or loss < problem.violation_cost:
                    weights, sums = _refit(
                        blocks, problem.basis, response, terms, start, fixed, reliability
                    )
                else:
                    gaps = None
        if not len(wrong := np.flatnonzero(signs * weights[0] < 0)):
            means = sums.totals / sums.totals[0]
            return terms, Fit(weights, sums.hessian, sums.coverage, signs, means, gaps)
        if wrong[0] <= problem.n_kept:
            held.append(wrong[0])
        else:
            del terms[wrong[0] - 1]
        # Its weight may have been large, and the others are then no start.
        weights = np.c_[problem.loss.intercepts(), np.zeros((len(weights), len(terms)))]
        free = np.delete(np.arange(1 + len(terms)), held)
        weights[:, free] = problem.card_of([terms[index - 1] for index in free[1:]]).weights


def _closed(
    gaps: np.ndarray, weights: np.ndarray, hessian: np.ndarray, signs: np.ndarray, held: list[int]
) -> tuple[np.ndarray, list[int], float]:
    """Weights that keep the gaps, those of them that must then stay as they are, and the loss."""
    weighed = np.count_nonzero(gaps, axis=0) > 0
    moved, loss = projected(np.vstack([gaps, np.diag(signs)[weighed]]), weights, hessian)
    moved[weighed & (signs * moved < 0)] = 0  # by a rounding error
    moved[[index for index in held if not weighed[index]]] = 0
    return moved[None], sorted({*held, *np.flatnonzero(weighed).tolist()}), loss


def _refit(
    blocks: AnyBlocks,
    basis: Basis,
    response: Response,
    terms: Sequence[Antecedent],
    start: np.ndarray,
    held: list[int],
    reliability: float,
) -> tuple[np.ndarray, Sums]:
    """The best weights, of which those ``held`` stay as they are; and the sums at the start.

    It is L-BFGS, in coordinates where each output's curvature at the start is the identity.
    """
    ridges = losses.ridge(start) * (np.arange(1 + len(terms)) > 0)

    def sums(weights: np.ndarray, with_hessian: bool) -> Sums:
        statistic = partial(_block_sums, basis, response, terms, weights, with_hessian)
        cost, gradient, hessian, *counts = blocks.total(statistic)
        if with_hessian:
            # The small amounts keep it positive definite, whatever the rounding.
            diagonal = ridges + 1e-9 + 1e-10 * reliability * hessian.diagonal(axis1=1, axis2=2)
            hessian = reliability * hessian + diagonal[..., None] * np.eye(1 + len(terms))
        cost = reliability * cost + (ridges * weights**2).sum() / 2
        return Sums(cost, reliability * gradient - ridges * weights, hessian, *counts)

    first = sums(start, with_hessian=True)
    free, whitening = np.delete(np.arange(1 + len(terms)), held), np.zeros_like(first.hessian)
    among_free = np.s_[:, free[:, None], free]
    whitening[among_free] = np.linalg.inv(np.linalg.cholesky(first.hessian[among_free]))

    def weights_at(point: np.ndarray) -> np.ndarray:
        return start + np.einsum("kij,ki->kj", whitening, point.reshape(start.shape))

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        found = sums(weights_at(point), with_hessian=False) if point.any() else first
        return found.cost - first.cost, -np.einsum("kij,kj->ki", whitening, found.gradient).ravel()

    options = {"gtol": _CONVERGED, "ftol": 1e-9, "maxfun": _MAX_ROUNDS}
    best = minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options)
    return weights_at(best.x), first


def _block_sums(
    basis: Basis,
    response: Response,
    terms: Sequence[Antecedent],
    weights: np.ndarray,
    with_hessian: bool,
    block: Block,
) -> Sums:
    values, rows = Design.of(basis, block, terms).values(), row_weights(block)
    costs, gradient, curvature = response.row_losses(block, weights @ values)
    hessian = coverage = totals = np.zeros(0)
    if with_hessian:
        hessian = grams_of(values, curvature * rows)
        coverage = np.array([rows @ (each > 0) for each in values])
        totals = values @ rows
    return Sums(float(costs @ rows), (gradient * rows) @ values.T, hessian, coverage, totals)
