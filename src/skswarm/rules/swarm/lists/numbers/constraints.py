"""What a monotone column and a kept rule ask of a list that predicts a number."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from skswarm.core.data.table import Table
from skswarm.rules.list_constraints import ListConstraints
from skswarm.rules.model.conditions import Condition, format_conditions
from skswarm.rules.model.consequents import ValueConsequent
from skswarm.rules.model.parsing import parse_value_rules

# An evaluation's work grows with the square of the columns that formulas may use.
MAX_FORMULA_COLUMNS = 16
_WAY_OUT = "Change either, or set monotonic_mode='soft'."


@dataclass(frozen=True)
class RegressionConstraints(ListConstraints):
    kept: list[ValueConsequent]
    max_terms: int  # of a formula; zero for constants

    @classmethod
    def of(cls, parameters: Any, table: Table, flags: Collection[str] = ()) -> Self:
        """The table's medians stand in for the missing cells of a written formula."""
        rules, most = parameters.initial_rules, parameters.max_terms
        most = MAX_FORMULA_COLUMNS if most is None else min(most, MAX_FORMULA_COLUMNS)
        parsed = [] if rules is None else parse_value_rules(str(rules), table)
        max_terms = most if parameters.consequent == "linear" else 0
        return cls._starting_from(
            parsed, parameters, table.columns, flags=flags, max_terms=max_terms
        )

    @property
    def untestable(self) -> list[str]:
        """Two formulas that meet at a threshold cross somewhere, so a hard constraint leaves its
        column to the formulas."""
        return list(self.monotone) if self.hard and self.max_terms else []

    def later_range(self, position: int) -> tuple[float, float]:
        """What the rule at a position may predict, if the kept rules above it are to hold."""
        floor, ceiling = -math.inf, math.inf
        above = self.antecedents[:position] if self.hard else ()
        for trends, then in zip(self._trends(above), self.kept, strict=False):
            low, high = _range(then)
            floor = max(floor, high) if -1 in trends else floor
            ceiling = min(ceiling, low) if 1 in trends else ceiling
        return floor, ceiling

    def enforced(
        self, antecedents: Sequence[Sequence[Condition]], learned: Sequence[ValueConsequent]
    ) -> list[ValueConsequent]:
        """The consequents, with the kept ones in place and hard constraints true.

        The search keeps the order on the rows that it sees; this keeps it whatever those were.
        """
        limits = self.later_range(self.n_kept)
        consequents = [*self.kept, *(_within(then, *limits) for then in learned[self.n_kept :])]
        all_trends = self._trends(antecedents if self.hard else ())
        for position in reversed(range(self.n_kept, len(all_trends))):
            if len(all_trends[position]) > 1:  # It must be as high as every later rule, and as low.
                consequents[position:] = consequents[-1:] * len(consequents[position:])
            for trend in all_trends[position]:
                consequents[position] = max(
                    consequents[position:], key=lambda c: trend * c.intercept
                )
        return consequents

    def _check(self) -> None:
        super()._check()
        if self.max_terms and (self.dominance or self.interactions):
            raise ValueError(
                "Linear rules take no constraints on dominance or interactions. Use constant "
                "rules, or a scorecard, which has slopes."
            )
        compared = {column.name for pair in self.dominance for column in pair.columns}
        for position, (antecedent, then) in enumerate(
            zip(self.antecedents, self.kept, strict=False)
        ):
            rule = format_conditions(antecedent)
            for term in then.terms:
                if term.column not in self.usable:
                    raise ValueError(
                        f"initial_rules uses {term.column.name!r}, which is forbidden."
                    )
                if self.hard and term.column.name in compared:
                    raise ValueError(
                        f"The formula of the kept rule {rule} uses {term.column.name!r}, a column "
                        f"of dominance_cst. {_WAY_OUT}"
                    )
                self._check_sharing(antecedent, [term.column])
            signs = [t.coefficient * self.monotone.get(t.column.name, 0) for t in then.terms]
            (floor, ceiling), (low, high) = self.later_range(position), _range(then)
            after = self.later_range(position + 1)
            no_room = after[0] > after[1] or after[0] == math.inf or after[1] == -math.inf
            if self.hard and (
                min(signs, default=0) < 0 or low < floor or high > ceiling or no_room
            ):
                raise ValueError(f"The kept rule {rule} goes against {self.orders}. {_WAY_OUT}")
        for antecedent in self.antecedents[self.n_kept :] if self.untestable else ():
            if any(self._trends([antecedent])):
                raise ValueError(
                    f"The starting rule {format_conditions(antecedent)} tests a column of "
                    f"monotonic_cst, which with linear rules only a kept rule may. {_WAY_OUT}"
                )


def _range(then: ValueConsequent) -> tuple[float, float]:
    low, high = then.bounds or (-math.inf, math.inf)
    value = min(max(then.intercept, low), high)
    return (low, high) if then.terms else (value, value)


def _within(then: ValueConsequent, floor: float, ceiling: float) -> ValueConsequent:
    low, high = (min(max(end, floor), ceiling) for end in _range(then))
    return ValueConsequent(low) if low == high else replace(then, bounds=(low, high))
