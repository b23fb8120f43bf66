"""The distribution of a column's states: a table, or a logistic regression on real values."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize
from scipy.special import softmax

from skswarm.bayes.densities.terms import Design, Parent, Predictor, Term, Values

# Past so many rows the standard normal prior widens, since a threshold needs a steep slope.
_FEW_ROWS = 500
_LEAST_ROWS, _MOST_CELLS = 2**11, 2**17
_NEVER = -1e4


@dataclass(frozen=True, eq=False)
class CountTable:
    parents: tuple[int, ...]
    probabilities: np.ndarray

    n_uniforms = 1

    @cached_property
    def _logs(self) -> np.ndarray:
        return np.log(self.probabilities)

    def log_density(self, own: np.ndarray, values: Values) -> np.ndarray:
        return np.asarray(self._logs[(*(values[x] for x in self.parents), own)])

    def draw(self, uniforms: np.ndarray, values: Values) -> np.ndarray:
        return pick(self.probabilities[tuple(values[x] for x in self.parents)], uniforms[..., 0])


@dataclass(frozen=True, eq=False)
class Logit:
    """A multinomial logistic regression. A share ``floor`` is spread evenly over the outcomes."""

    predictor: Predictor
    floor: float

    n_uniforms = 1

    def probabilities(self, values: Values, smoothed: bool = True) -> np.ndarray:
        own, floor = softmax(self.predictor(values), axis=-1), self.floor * smoothed
        return np.asarray((1 - floor) * own + floor / own.shape[-1])

    def log_density(self, own: np.ndarray, values: Values) -> np.ndarray:
        return np.log(chosen(self.probabilities(values), own))

    def draw(self, uniforms: np.ndarray, values: Values) -> np.ndarray:
        return pick(self.probabilities(values), uniforms[..., 0])


def chosen(probabilities: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    shape = np.broadcast_shapes(probabilities.shape[:-1], outcomes.shape)
    every = np.broadcast_to(probabilities, (*shape, probabilities.shape[-1]))
    return np.take_along_axis(every, np.broadcast_to(outcomes, shape)[..., None], -1)[..., 0]


def pick(probabilities: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    return np.asarray((probabilities.cumsum(axis=-1)[..., :-1] <= uniforms[..., None]).sum(axis=-1))


def fit_logit(
    outcomes: np.ndarray, n_outcomes: int, parents: Sequence[Parent], values: Values
) -> Logit:
    """Linear in the parents' values or in their normal scores, or else curved: the best by BIC."""
    seen, outcomes, counts = np.unique(outcomes, return_inverse=True, return_counts=True)
    cells_a_row = max(len(seen), sum(parent.n_levels for parent in parents) // 8)
    rows = _thinned(outcomes, counts, max(_MOST_CELLS // cells_a_row, _LEAST_ROWS))
    design, marks = Design(parents, values, rows), np.eye(len(seen))[outcomes[rows]]
    if len(seen) > 1 and parents:
        curved = design.selected(marks, np.ones(len(rows)))
        offers = design.main_effects("value"), design.main_effects("score"), curved
        distinct = dict.fromkeys(map(tuple, offers))
        fits = {terms: _regression(design.matrix(terms), marks) for terms in distinct}
        terms = min(fits, key=lambda terms: fits[terms][0])
        fitted = fits[terms][1]
    else:
        terms, fitted = (Term(),), np.log(marks.mean(axis=0))[None]
    fitted[0] += np.log(counts / marks.sum(axis=0))  # Thinning an outcome moves only its intercept.
    coefficients = np.zeros((len(fitted), n_outcomes))
    coefficients[0] = _NEVER
    coefficients[:, seen] = fitted
    return Logit(Predictor.of(terms, coefficients), 1 / (len(outcomes) + 1))


def _thinned(outcomes: np.ndarray, counts: np.ndarray, most: int) -> np.ndarray:
    """At most so many rows, with all those of the rare outcomes."""
    cap = bisect(range(1, counts.max() + 1), most, key=lambda cap: np.minimum(counts, cap).sum())
    rows = [np.flatnonzero(outcomes == k) for k in range(len(counts))]
    return np.concatenate(
        [own[np.linspace(0, len(own) - 1, min(len(own), cap), dtype=int)] for own in rows]
    )


def _regression(X: np.ndarray, marks: np.ndarray) -> tuple[float, np.ndarray]:
    """The BIC, and the coefficients of greatest posterior density. Column 0 is the intercept."""
    (n, width), n_outcomes = X.shape, marks.shape[1]
    precisions = np.r_[1e-6, np.full(width - 1, min(_FEW_ROWS / n, 1.0))]
    # In these coordinates the problem is round, and L-BFGS needs few steps.
    curvature = X.T @ X / (2 * n_outcomes)
    root = np.linalg.cholesky(curvature + np.diag(precisions + 1e-10 * curvature.diagonal()))
    back = solve_triangular(root, np.eye(width), lower=True).T
    X, observed = np.ascontiguousarray(X.T), X.T @ marks

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = back @ flat.reshape(width, n_outcomes)
        odds, pull = coefficients.T @ X, precisions[:, None] * coefficients
        odds -= (peaks := odds.max(axis=0))
        totals = np.exp(odds, out=odds).sum(axis=0)
        gradient = back.T @ ((X / totals) @ odds.T - observed + pull)
        value = np.vdot(pull / 2 - observed, coefficients) + (peaks + np.log(totals)).sum()
        return float(value), gradient.ravel()

    start = np.outer(root[0], np.log(marks.mean(axis=0))).ravel()
    options = {"maxiter": 100, "gtol": 0.03, "ftol": 1e-6}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    penalty = width * (n_outcomes - 1) * math.log(n) / 2
    return found.fun + penalty, back @ found.x.reshape(width, n_outcomes)
