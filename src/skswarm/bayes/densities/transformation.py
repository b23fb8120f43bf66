"""Fitting a number's transformation model.

T. Hothorn, L. Möst and P. Bühlmann, "Most likely transformations", Scand. J. Statistics 45 (2018).
Here the transformation is piecewise linear, and the noise has heavy tails and a scale that may
depend on the parents. Each step of the EM algorithm is then a small convex problem.
"""

import math
from collections.abc import Sequence

import numpy as np

from skswarm.bayes.densities import student
from skswarm.bayes.densities.categories import fit_logit
from skswarm.bayes.densities.margins import Margin, ramps
from skswarm.bayes.densities.numbers import MAX_LOG_SCALE, NumberDensity
from skswarm.bayes.densities.terms import Design, Parent, Predictor, Term, Values

FREEDOMS = (10.0, 30.0)  # Under heavier tails, unusual rows stand out less.
_LEAST_ROWS = 8
_MOST_CELLS = 2**23
_N_STEPS = 6
_JITTER = 1e-11  # An exact relation gets a noise of some millionths of the column's spread.


def fit_number(
    margin: Margin,
    own: np.ndarray,
    ordinary: np.ndarray,
    parents: Sequence[Parent],
    values: Values,
    trust: np.ndarray,
) -> NumberDensity:
    """``ordinary`` holds the ordinary numbers among ``own``, spread over their cells.

    ``trust`` weighs each row in the relation with the parents, and nowhere else.
    """
    parts = margin.parts(own)
    logit = fit_logit(parts, margin.n_parts, parents, values)
    if len(ordinary) < _LEAST_ROWS or ordinary.min() == ordinary.max():
        zero = Predictor.of([Term()], np.zeros(1))
        return NumberDensity(margin, logit, margin.scores, zero, zero, FREEDOMS[-1])
    size = len(ordinary) * (1 + sum(parent.n_levels for parent in parents))
    kept = np.s_[:: math.ceil(size / _MOST_CELLS)]
    rows = np.flatnonzero(parts == 0)[kept]
    fit = _Fit(margin, ordinary[kept], Design(parents, values, rows), trust[rows])
    # The terms that are needed depend on the transformation, and it depends on them.
    for n_steps in (2, _N_STEPS):
        fit.choose_location()
        for step in range(n_steps):
            fit.maximise()
            if step == 1 and n_steps == _N_STEPS:
                fit.choose_scale()
            fit.weigh()
    fit.maximise()
    return NumberDensity(
        margin,
        logit,
        np.r_[0.0, fit.rises.cumsum()],
        Predictor.of(fit.terms, fit.coefficients),
        fit.scale_predictor(),
        fit.freedom,
    )


class _Fit:
    def __init__(
        self, margin: Margin, numbers: np.ndarray, design: Design, trust: np.ndarray
    ) -> None:
        self.design, self.trust, self.ramps = design, trust, ramps(numbers, margin.knots)
        n, self.rises = len(numbers), np.diff(margin.scores)
        counts = np.bincount(margin.segments(numbers), minlength=len(self.rises))
        self.counts = np.maximum(counts, 0.5)
        # What a piece would rise if the column were made normal or were left alone, at most.
        self.usual = np.maximum(self.rises, np.diff(margin.knots) / margin.spread)
        self.weights, self.log_scales, self.freedom = np.ones(n), np.zeros(n), FREEDOMS[-1]
        self.scale_terms, self.scale_means = [Term()], np.zeros(0)
        self.scale_columns, self.scale_coefficients = np.zeros((n, 0)), np.zeros(0)

    def choose_location(self) -> None:
        self.terms = self.design.selected(
            (self.ramps @ self.rises)[:, None], self.weights * self.trust
        )
        self.columns = np.hstack([self.design.matrix(self.terms), self.ramps])

    def choose_scale(self) -> None:
        design, sizes = self.design, np.log(self.residuals**2 + 0.05)[:, None]
        offered = [*design.main_effects("score")[1:], *design.curves("4")]
        self.scale_terms = design.extended([Term()], offered, sizes, self.trust)
        columns = design.matrix(self.scale_terms)[:, 1:]
        self.scale_means = columns.mean(axis=0)
        self.scale_columns = columns - self.scale_means
        self.scale_coefficients = np.zeros(len(self.scale_means))

    def maximise(self) -> None:
        """The transformation and the location, given the rows' weights."""
        width = self.columns.shape[1] - len(self.rises)
        weighted = self.columns * np.sqrt(self.weights)[:, None]
        products = weighted.T @ weighted
        # Priors on the scale of the transformed column keep single rows from being fitted exactly.
        size = max(float((self.ramps @ self.rises).std()), 1.0)
        ridge = _JITTER * products.diagonal()
        ridge[1:width] += 1 / size**2
        products += np.diag(ridge)
        doubted = weighted[self.trust < 1] * np.sqrt(1 - self.trust[self.trust < 1, None])
        trusted = products[:width] - doubted[:, :width].T @ doubted
        slopes = np.linalg.solve(trusted[:, :width], trusted[:, width:])
        to_residuals = np.vstack([-slopes, np.eye(len(self.rises))])
        unexplained = to_residuals.T @ products @ to_residuals
        self.rises = _rises(unexplained, self.counts, 1 / (4 * size * self.usual), self.rises)
        self.coefficients = slopes @ self.rises
        self.residuals = self.columns @ np.r_[-self.coefficients, self.rises]

    def weigh(self) -> None:
        """The noise's scale and tails, and from them each row's weight."""
        X, freedom = self.scale_columns, self.freedom
        if X.size:
            information = 2 * freedom / (freedom + 3) * X.T @ X + np.eye(X.shape[1])
            for _ in range(2):  # Fisher's scoring, under a standard normal prior
                squares = (self.residuals * np.exp(-self.log_scales)) ** 2
                slope = X.T @ ((freedom + 1) * squares / (freedom + squares) - 1)
                change = np.linalg.solve(information, slope - self.scale_coefficients)
                self.scale_coefficients += change / max(1.0, np.abs(X @ change).max())
                self.log_scales = np.clip(
                    X @ self.scale_coefficients, -MAX_LOG_SCALE, MAX_LOG_SCALE
                )
        standard = self.residuals * np.exp(-self.log_scales)
        _, self.freedom, scale = max(_best_scale(standard, each) for each in FREEDOMS)
        shares = (self.freedom + 1) / (self.freedom + (standard / scale) ** 2)
        self.weights = shares * np.exp(-2 * self.log_scales)

    def scale_predictor(self) -> Predictor:
        own = self.scale_coefficients
        return Predictor.of(self.scale_terms, np.r_[-self.scale_means @ own, own])


def _best_scale(residuals: np.ndarray, freedom: float) -> tuple[float, float, float]:
    """The mean log-likelihood at about the best scale, the degrees of freedom, and that scale."""
    squares, variance = residuals**2, (freedom - 1.5) / freedom
    for _ in range(3):
        shares = 1 / (freedom + squares / variance)
        variance = max(float(shares @ squares / shares.sum()), 1e-12)
    scale = math.sqrt(variance)
    fit = float(student.log_density(residuals / scale, freedom).mean()) - math.log(scale)
    return fit, freedom, scale


def _rises(
    quadratic: np.ndarray, counts: np.ndarray, linear: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """Minimise r'Qr / 2 + linear'r - counts' log r, by Newton's method."""

    def loss(rises: np.ndarray) -> float:
        return float(rises @ (quadratic @ rises / 2 + linear) - counts @ np.log(rises))

    rises = start * math.sqrt(counts.sum() / (start @ quadratic @ start))
    for _ in range(40):
        gradient = rises * (quadratic @ rises + linear) - counts
        change = np.linalg.solve(quadratic * np.outer(rises, rises) + np.diag(counts), -gradient)
        if (promised := -gradient @ change) < 1e-3:
            break
        length, before = 0.9 / max(0.9, -change.min()), loss(rises)
        while (
            length > 1e-6 and loss(rises * (1 + length * change)) > before - length * promised / 4
        ):
            length /= 2
        rises = rises * (1 + length * change)
    return np.asarray(rises)
