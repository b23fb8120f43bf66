"""The distribution of a network's column given its parents, where a table does not give it."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

from skswarm.bayes.densities.categories import Logit
from skswarm.bayes.densities.margins import LARGEST, MAX_KNOTS, MAX_POINT_MASSES, Margin
from skswarm.bayes.densities.numbers import NumberDensity
from skswarm.bayes.densities.terms import Parent, Predictor, Shape, Term
from skswarm.bayes.variables import Variable
from skswarm.io.model_file.arrays import Packed
from skswarm.io.model_file.records import Record

_LARGEST_COEFFICIENT = 1e50

_Knots = Annotated[tuple[float, ...], Meta(min_length=2, max_length=MAX_KNOTS)]


class _Curve(Record):
    parent: int
    shape: Shape


class _Term(Record):
    """It names a parent by its place among the variables."""

    coefficients: Packed
    groups: tuple[int, ...] = ()
    curves: Annotated[tuple[_Curve, ...], Meta(max_length=2)] = ()

    def term(self, parents: Mapping[int, Parent]) -> Term:
        if not set(self.groups) <= set(parents):
            self.fail("groups", "parents of the variable")
        for curve in self.curves:
            if curve.parent not in parents or parents[curve.parent].margin is None:
                curve.fail("parent", "a parent that has numbers")
            if len(self.curves) > 1 and curve.shape != "value":
                curve.fail("shape", "'value' in a product")
        curves = tuple((parents[curve.parent], curve.shape) for curve in self.curves)
        return Term(tuple(parents[x] for x in self.groups), curves)


class _Predictor(Record):
    terms: Annotated[tuple[_Term, ...], Meta(min_length=1)]

    @classmethod
    def encode(cls, predictor: Any, /, **given: Any) -> Self:
        records = (
            _Term(
                Packed.encode(coefficients),
                tuple(parent.position for parent in term.groups),
                tuple(_Curve(parent.position, shape) for parent, shape in term.curves),
            )
            for term, coefficients in zip(predictor.terms, predictor.coefficients, strict=True)
        )
        return cls(tuple(records))

    def decode(self, parents: Mapping[int, Parent], n_outputs: int) -> Predictor:
        terms = tuple(record.term(parents) for record in self.terms)
        coefficients = (
            record.coefficients.floats((term.width, n_outputs), _LARGEST_COEFFICIENT)
            for record, term in zip(self.terms, terms, strict=True)
        )
        return Predictor(terms, tuple(coefficients))


class LogitRecord(Record):
    predictor: _Predictor
    floor: Annotated[float, Meta(gt=0, le=1)]

    def decode(self, parents: Mapping[int, Parent], n_outcomes: int) -> Logit:
        return Logit(self.predictor.decode(parents, n_outcomes), self.floor)


class NumberRecord(Record):
    step: Annotated[float, Meta(ge=0, le=LARGEST)]
    point_masses: Annotated[tuple[float, ...], Meta(max_length=MAX_POINT_MASSES)]
    knots: _Knots
    scores: _Knots
    heights: _Knots
    freedom: Annotated[float, Meta(ge=1, le=30)]
    parts: LogitRecord
    location: _Predictor
    log_scale: _Predictor

    @classmethod
    def encode(cls, density: Any, /, **given: Any) -> Self:
        return super().encode(density, **vars(density.margin))

    def margin(self, variable: Variable) -> Margin:
        masses, knots, scores = map(self._ascending, ("point_masses", "knots", "scores"))
        if not len(knots) == len(scores) == len(self.heights):
            self.fail("knots", "as many as the scores and the heights")
        is_date = variable.column.kind == "date"
        return Margin(self.step, masses, knots, scores, variable.has_missing, is_date)

    def decode(self, parents: Mapping[int, Parent], margin: Margin) -> NumberDensity:
        return NumberDensity(
            margin,
            self.parts.decode(parents, margin.n_parts),
            self._ascending("heights"),
            self.location.decode(parents, 1),
            self.log_scale.decode(parents, 1),
            self.freedom,
        )

    def _ascending(self, key: str) -> np.ndarray:
        numbers = np.array(getattr(self, key), float)
        if (np.abs(numbers) > 2 * LARGEST).any() or (np.diff(numbers) <= 0).any():
            self.fail(key, f"in ascending order, and at most {2 * LARGEST:g} in size")
        return numbers
