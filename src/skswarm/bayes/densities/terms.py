"""Sums of functions of a column's parents, and the choice of those functions."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from scipy.special import ndtri

from skswarm.bayes.densities.margins import Margin, ramps

Values = Mapping[int, np.ndarray]
"""For each variable, arrays that broadcast: real values if it has a margin, and else states."""
Shape = Literal["value", "square", "cube", "score", "knots", "4", "12", "36"]
"""A power of the standardised value, its normal score, or ramps between knots or quantiles."""

_POWERS = {"value": 1, "square": 2, "cube": 3}
_MOST_COEFFICIENTS = 256
_MOST_PAIRED = 8
_TOLL = 5  # coefficients that a term pays for besides its own, so that a few rows buy none


@dataclass(frozen=True, eq=False)
class Parent:
    """Its levels are its states or, if it has a margin, its parts."""

    position: int
    n_levels: int
    margin: Margin | None

    def levels(self, values: Values) -> np.ndarray:
        own = values[self.position]
        return own if self.margin is None else self.margin.parts(own)

    def curve(self, shape: Shape, values: Values) -> np.ndarray:
        """Functions on a last axis. Powers go on a little beyond the training range."""
        assert self.margin is not None
        margin, knots = self.margin, self.margin.knots
        median = margin.quantiles(np.zeros(()))
        own = values[self.position]
        own = np.where(np.isnan(own), median, own)
        if shape in _POWERS:
            reach = (knots[-1] - knots[0]) / 4
            standard = (np.clip(own, knots[0] - reach, knots[-1] + reach) - median) / margin.spread
            return np.asarray(math.prod([standard[..., None]] * _POWERS[shape]))
        if shape == "score":
            return np.asarray(np.interp(own, knots, margin.scores))[..., None]
        if shape != "knots":
            knots = np.unique(margin.quantiles(ndtri(np.linspace(0, 1, int(shape) + 1))))
        return ramps(own, knots)


@dataclass(frozen=True)
class Term:
    """A product of curves, with its own coefficients for each combination of the groups' levels."""

    groups: tuple[Parent, ...] = ()
    curves: tuple[tuple[Parent, Shape], ...] = ()

    @property
    def n_groups(self) -> int:
        return math.prod(parent.n_levels for parent in self.groups)

    @property
    def width(self) -> int:
        nowhere = {parent.position: np.zeros(0) for parent, _ in self.curves}
        return self.n_groups * self._product(nowhere).shape[-1]

    def columns(self, values: Values, n_rows: int) -> np.ndarray:
        product = self._product(values)
        columns = np.zeros((n_rows, self.n_groups, product.shape[-1]))
        columns[np.arange(n_rows) if self.groups else slice(None), self._group(values)] = product
        return columns.reshape(n_rows, -1)

    def times(self, coefficients: np.ndarray, values: Values) -> np.ndarray:
        """``columns`` times [column, output], without a column for each group."""
        product = self._product(values)
        own = coefficients.reshape(self.n_groups, product.shape[-1], -1)[self._group(values)]
        if product.shape[-1] == 1:
            return np.asarray(product * own[..., 0, :])
        return np.asarray(np.einsum("...c,...co->...o", product, own))

    def _group(self, values: Values) -> np.ndarray | int:
        group: np.ndarray | int = 0
        for parent in self.groups:
            group = group * parent.n_levels + parent.levels(values).astype(np.intp)
        return group

    def _product(self, values: Values) -> np.ndarray:
        curves = (parent.curve(shape, values) for parent, shape in self.curves)
        return math.prod(curves, start=np.ones(1))


@dataclass(frozen=True, eq=False)
class Predictor:
    """A sum of terms. Each has coefficients of shape [column, output]."""

    terms: tuple[Term, ...]
    coefficients: tuple[np.ndarray, ...]

    @staticmethod
    def of(terms: Sequence[Term], stacked: np.ndarray) -> "Predictor":
        ends = np.cumsum([term.width for term in terms])
        return Predictor(tuple(terms), tuple(np.split(stacked.reshape(ends[-1], -1), ends[:-1])))

    def __call__(self, values: Values) -> np.ndarray:
        pairs = zip(self.terms, self.coefficients, strict=True)
        return np.asarray(sum(term.times(own, values) for term, own in pairs))


class Design:
    """The training rows of one family, as the columns of any terms. Strong parents come first."""

    def __init__(self, parents: Sequence[Parent], values: Values, rows: np.ndarray) -> None:
        self.n_rows = len(rows)
        self._values = {parent.position: values[parent.position][rows] for parent in parents}
        self._grouping = [parent for parent in parents if parent.n_levels > 1]
        self._numbers = [parent for parent in parents if parent.margin is not None]

    def matrix(self, terms: Iterable[Term]) -> np.ndarray:
        return np.hstack([term.columns(self._values, self.n_rows) for term in terms])

    def main_effects(self, shape: Shape) -> list[Term]:
        """The intercept, and then each parent's levels and one curve."""
        return [Term(), *(Term((parent,)) for parent in self._grouping), *self.curves(shape)]

    def curves(self, *shapes: Shape) -> list[Term]:
        return [Term((), ((parent, shape),)) for shape in shapes for parent in self._numbers]

    def selected(self, target: np.ndarray, weights: np.ndarray) -> list[Term]:
        """The linear terms, and the curves and interactions that help to predict the target."""
        linear = self.main_effects("value")
        simple = [*self.curves("score", "square"), *self._interactions(), *self.curves("cube", "4")]
        terms = self.extended(linear, simple, target, weights)
        bent = {parent for term in terms[len(linear) :] for parent, _ in term.curves}
        if len(terms) == len(linear):
            return terms
        # What the first terms explained may have hidden the others.
        fine = [term for term in self.curves("12", "knots", "36") if term.curves[0][0] in bent]
        return self.extended(terms, [t for t in simple + fine if t not in terms], target, weights)

    def extended(
        self, terms: list[Term], offered: Iterable[Term], target: np.ndarray, weights: np.ndarray
    ) -> list[Term]:
        """With each offered term that improves the BIC of a least-squares fit to [row, output]."""
        n, roots, terms = self.n_rows, np.sqrt(weights)[:, None], list(terms)
        basis = _orthonormal(self.matrix(terms) * roots, np.zeros((n, 0)))
        residuals = target * roots
        floor = 1e-12 * (residuals**2).sum(axis=0) + 1e-300
        residuals = residuals - basis @ (basis.T @ residuals)
        for term in offered:
            if basis.shape[1] + term.n_groups > min(_MOST_COEFFICIENTS, n / 5):
                continue
            new = _orthonormal(self.matrix([term]) * roots, basis)
            fitted, left = new.T @ residuals, np.einsum("ij,ij->j", residuals, residuals) + floor
            explained = np.minimum((fitted**2).sum(axis=0) / left, 1 - 1e-12)
            gain = -n * np.log1p(-explained).sum()
            if fitted.size and gain > (fitted.size + _TOLL) * math.log(n):
                terms.append(term)
                basis, residuals = np.hstack([basis, new]), residuals - new @ fitted
        return terms

    def _interactions(self) -> Iterator[Term]:
        grouping, numbers = self._grouping[:_MOST_PAIRED], self._numbers[:_MOST_PAIRED]
        states = tuple(parent for parent in grouping if parent.margin is None)
        yield from map(Term, combinations(grouping, 2))
        if len(states) > 2:
            yield Term(states)
        for groups in [*((parent,) for parent in grouping), *[states] * (len(states) > 1)]:
            for number in numbers:
                if number not in groups:
                    yield Term(groups, ((number, "value"),))
                    yield Term(groups, ((number, "square"),))
        for one, other in combinations(numbers, 2):
            yield Term((), ((one, "value"), (other, "value")))


def _orthonormal(columns: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """A basis of what the columns add to an orthonormal one."""
    columns = columns / (np.sqrt(np.einsum("ij,ij->j", columns, columns)) + 1e-300)
    columns -= basis @ (basis.T @ columns)
    sizes, axes = np.linalg.eigh(columns.T @ columns)
    return np.asarray(columns @ (axes[:, sizes > 1e-9] / np.sqrt(sizes[sizes > 1e-9])))
