"""What an expert allows a scorecard, and the terms that they give it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skswarm.core.data.table import Column
from skswarm.rules.constraints import Constraints, bounded_sides, monotone_restater
from skswarm.rules.dominance import WrittenTerm
from skswarm.rules.model.conditions import Condition, format_conditions
from skswarm.rules.model.scorecard import Slope
from skswarm.rules.model.scorecard_text import parse_terms


@dataclass(frozen=True)
class ScorecardConstraints(Constraints):
    terms: list[WrittenTerm]
    keeps_terms: bool
    learns_slopes: bool

    @classmethod
    def of(
        cls,
        parameters: Any,
        columns: Sequence[Column],
        n_classes: int | None,
        flags: Collection[str] = (),
    ) -> Self:
        text = parameters.initial_rules
        restated = monotone_restater(parameters, columns, flags)
        typed = [] if text is None else parse_terms(str(text), columns)
        terms = list(dict.fromkeys((restated(conditions), slope) for conditions, slope in typed))
        given = [condition for conditions, _ in terms for condition in conditions]
        return cls.from_parameters(
            parameters,
            columns,
            n_classes,
            given,
            flags,
            terms=terms,
            keeps_terms=parameters.keep_initial_rules,
            learns_slopes=parameters.slopes,
        )

    @property
    def slopes(self) -> list[Slope]:
        return [slope for _, slope in self.terms if slope is not None]

    @property
    def sloped_columns(self) -> list[Column]:
        """The columns on which the card may have a slope."""
        if self.learns_slopes:
            return [column for column in self.usable if column.kind == "numeric"]
        names = {slope.column.name for slope in self.slopes}
        return [column for column in self.usable if column.name in names]

    def forbids_learned_slope(self, column: Column, low: float, high: float) -> bool:
        return not self.learns_slopes or self.forbids_slope(column, low, high)

    def forbids_slope(self, column: Column, low: float, high: float) -> bool:
        """A slope tells apart the values on both sides of every threshold between its bounds."""
        above = Condition(column, ">", float(np.nextafter(high, -np.inf)))
        below = Condition(column, "<=", float(np.nextafter(low, np.inf)))
        return self.forbids(above) or self.forbids(below)

    def signs(self, term: WrittenTerm) -> set[int]:
        """The signs that the constraints ask of a term's points. With both, none will do."""
        conditions, slope = term
        signs = {0 if slope is None else self.monotone.get(slope.column.name, 0)}
        for condition in conditions:
            if (sign := self.monotone.get(condition.column.name)) and not condition.tests_missing:
                signs |= {sign * side for side in bounded_sides(condition)}
        return (signs | self.dominance_signs(term)) - {0}

    def dominance_signs(self, term: WrittenTerm) -> set[int]:
        """Terms that a dominance weighs together are left to ``gaps``."""
        pairs = (pair for pair in self.dominance if not pair.weighs(term))
        return {sign for pair in pairs for sign in pair.trends(term)}

    @property
    def has_gaps(self) -> bool:
        return any(len(pair.columns) == 2 for pair in self.dominance)

    def gaps(self, terms: Sequence[WrittenTerm]) -> np.ndarray:
        """``[pair of rows, 1 + term]``, where a slope's value runs from 0 to 1."""
        gaps = np.vstack([pair.gaps(terms) for pair in self.dominance])
        return np.c_[np.zeros(len(gaps)), gaps]

    def _check(self) -> None:
        super()._check()
        for slope in self.slopes:
            if slope.column not in self.usable or self.forbids_slope(
                slope.column, slope.low, slope.high
            ):
                raise ValueError(f"initial_rules uses {slope}, which is forbidden.")
        for term in self.terms:
            self._check_sharing(term[0])
            if self.hard and len(self.signs(term)) > 1:
                raise ValueError(
                    f"The starting term {format_conditions(term[0])} pulls both ways on the "
                    f"columns of {self.orders}. Change it, or set monotonic_mode='soft'."
                )
