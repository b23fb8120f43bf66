"""Dominance: a row that meets one condition is never judged lower than one that meets another.

The two rows are equal in all other columns. Where the conditions test two columns, each row meets
its own and fails the other, by a value that is not missing.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from skswarm.core.data.table import Column, to_seconds
from skswarm.rules.model.conditions import COMPARISONS, Condition
from skswarm.rules.model.flags import by_threshold
from skswarm.rules.model.parsing import parse_conditions
from skswarm.rules.model.scorecard import Slope

# A term as people write it: conditions, or else a slope.
WrittenTerm = tuple[tuple[Condition, ...], Slope | None]
_UNNAMED = object()  # stands for every category that no condition names


@dataclass(frozen=True)
class Dominance:
    """The upper row meets ``higher``, and the lower row meets ``lower``."""

    higher: Condition
    lower: Condition

    @property
    def columns(self) -> list[Column]:
        return list({c.column.name: c.column for c in (self.higher, self.lower)}.values())

    def cells(
        self, column: Column, conditions: Iterable[Condition] = (), numbers: Iterable[float] = ()
    ) -> list[Any]:
        """One of each kind of cell that these conditions and the pair tell apart, and those at
        and beside ``numbers``. The first, None, is a missing one."""
        tests = [
            condition
            for condition in (self.higher, self.lower, *conditions)
            if condition.column.name == column.name and not condition.tests_missing
        ]
        if column.kind == "ordinal":
            return [None, *column.categories]
        if column.kind == "nominal":
            return [None, _UNNAMED, *dict.fromkeys(v for c in tests for v in c.listed()[0])]
        points = np.array([0.0, *numbers, *map(_threshold, tests)])
        return [None, *np.r_[np.nextafter(points, -np.inf), points, np.nextafter(points, np.inf)]]

    def sides(self, column: Column, cells: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """Which of these cells the upper row may have, and which the lower."""
        upper, lower = (
            _passing(own, cells) if own.column.name == column.name else _failing(other, cells)
            for own, other in ((self.higher, self.lower), (self.lower, self.higher))
        )
        return upper, lower

    def trends(self, term: WrittenTerm) -> set[int]:
        """1 if a term can be more on the upper row than on the lower, and -1 if it can be less."""
        if not self._names & _names_in(term):
            return set()
        (upper_least, upper_most), (lower_least, lower_most) = self._ranges(term)
        return {1 * (upper_most > lower_least), -1 * (upper_least < lower_most)} - {0}

    def is_settled_by(self, conditions: tuple[Condition, ...]) -> bool:
        """Whether one of the two rows always passes a rule, so that no later rule sees both."""
        if not _names_in((conditions, None)) <= self._names:
            return False
        return any(least == 1 for least, _ in self._ranges((conditions, None)))

    def weighs(self, term: WrittenTerm) -> bool:
        """Whether a card's term is on one of two columns, and so is set against the other's."""
        names = _names_in(term)
        return len(self._names) == 2 and len(names) == 1 and names <= self._names

    def gaps(self, terms: Sequence[WrittenTerm]) -> np.ndarray:
        """``[pair of rows, term]``: the upper row's value less the lower's, for the terms that it
        weighs. Between the pairs that are listed, a sum of terms is linear."""
        gaps = np.zeros((1, len(terms)))
        for column in self.columns:
            own = [i for i, term in enumerate(terms) if _names_in(term) == {column.name}]
            if own and self.weighs(terms[own[0]]):
                values = self._values(column, [terms[index] for index in own])
                upper, lower = (np.unique(side, axis=0) for side in values)
                part = np.zeros((len(upper) * len(lower), len(terms)))
                part[:, own] = (upper[:, None] - lower).reshape(-1, len(own))
                gaps = (gaps[:, None] + np.unique(part, axis=0)).reshape(-1, len(terms))
        return gaps

    @property
    def _names(self) -> set[str]:
        return {self.higher.column.name, self.lower.column.name}

    def _ranges(self, term: WrittenTerm) -> list[list[float]]:
        """A term's least and greatest value on the upper row, and on the lower."""
        sides = (self._values(column, [term]) for column in self.columns)
        return np.prod([[(s.min(), s.max()) for s in both] for both in sides], axis=0).tolist()

    def _values(self, column: Column, terms: Sequence[WrittenTerm]) -> list[np.ndarray]:
        """``[cell, term]`` of the upper row and of the lower, as far as this column decides."""
        slopes = [slope for _, slope in terms if slope and slope.column.name == column.name]
        bounds = [bound for slope in slopes for bound in (slope.low, slope.high)]
        cells = self.cells(column, (c for conditions, _ in terms for c in conditions), bounds)
        values = np.ones((len(cells), len(terms)))
        for value, (conditions, slope) in zip(values.T, terms, strict=True):
            if slope and slope.column.name == column.name:
                value[:] = np.interp([slope.low, *cells[1:]], [slope.low, slope.high], [0, 1])
            for condition in conditions:
                if condition.column.name == column.name:
                    value *= _passing(condition, cells)
        return [values[side] for side in self.sides(column, cells)]


def read_dominance(
    pairs: Any, columns: Sequence[Column], flags: Collection[str]
) -> list[Dominance]:
    """``dominance_cst``. A flag is tested by a threshold, so that any new number has a side."""
    found = []
    for pair in () if pairs is None else pairs:
        if isinstance(pair, str) or not isinstance(pair, Sequence | np.ndarray) or len(pair) != 2:
            raise ValueError(
                "dominance_cst must list pairs of conditions, the higher first, such as "
                f"[('job = temporary', 'job = permanent')], but it holds {pair!r}."
            )
        dominance = Dominance(*(by_threshold(_condition(text, columns), flags) for text in pair))
        named = f"The dominance of {str(pair[0])!r} and {str(pair[1])!r} has no meaning"
        for column in dominance.columns:
            upper, lower = dominance.sides(column, dominance.cells(column))
            if (upper & lower).any():
                raise ValueError(f"{named}, as one value of {column.name!r} can meet both.")
            if not (upper.any() and lower.any()):
                raise ValueError(
                    f"{named}, as a condition holds for every value of {column.name!r} or for none."
                )
        found.append(dominance)
    return list(dict.fromkeys(found))


def _condition(text: Any, columns: Sequence[Column]) -> Condition:
    try:
        conditions = parse_conditions(str(text), columns)
    except ValueError as error:
        raise ValueError(f"Cannot read {text!r} as a condition of a dominance. {error}") from None
    if len(conditions) != 1:
        raise ValueError(f"Each side of a dominance must be one condition, unlike {text!r}.")
    return conditions[0]


def _names_in(term: WrittenTerm) -> set[str]:
    conditions, slope = term
    return {slope.column.name} if slope else {condition.column.name for condition in conditions}


def _threshold(condition: Condition) -> float:
    value = condition.value
    return to_seconds(value) if isinstance(value, datetime) else float(value)


def _passing(condition: Condition, cells: Sequence[Any]) -> np.ndarray:
    if condition.tests_missing:
        return np.array([(cell is None) == (condition.operator == "is missing") for cell in cells])
    if condition.column.is_categorical:
        listed, outside = condition.listed()
        members = set(listed)
        return np.array([cell is not None and (cell in members) != outside for cell in cells])
    compare, threshold = COMPARISONS[condition.operator], _threshold(condition)
    return np.array([cell is not None and compare(cell, threshold) for cell in cells], bool)


def _failing(condition: Condition, cells: Sequence[Any]) -> np.ndarray:
    is_known = np.array([cell is not None or condition.tests_missing for cell in cells])
    return is_known & ~_passing(condition, cells)
