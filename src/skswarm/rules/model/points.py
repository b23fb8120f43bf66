"""Points as a rule's consequent, and the policy that adds them up."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from skswarm.core.data.table import Column, Table, to_seconds
from skswarm.rules.formats.dialect import Code, Dialect
from skswarm.rules.formats.python import PythonDialect
from skswarm.rules.formats.sql.dialect import SqlDialect
from skswarm.rules.formats.syntax import ORDERINGS
from skswarm.rules.formats.text import (
    card_lines,
    commented,
    format_number,
    format_rows,
    format_value,
)
from skswarm.rules.model.consequents import finite
from skswarm.rules.model.policies import Answers, Policy, Rule


@dataclass(frozen=True)
class Slope:
    """How many of ``unit`` a number lies above ``low``, pro rata, counted up to ``high``.

    A missing cell counts as ``low``, and so earns nothing.
    """

    column: Column
    low: float
    high: float
    unit: float

    def __post_init__(self) -> None:
        if self.column.kind != "numeric":
            raise ValueError(
                f"A slope needs numbers, but {self.column.name!r} is a {self.column.kind} column."
            )
        vars(self).update(low=finite(self.low), high=finite(self.high), unit=finite(self.unit))
        if not self.low < self.high:
            raise ValueError("A slope runs from a lower number to a higher one.")
        if not self.unit > 0:
            raise ValueError("A slope's unit must be above zero.")

    @property
    def n_units(self) -> float:
        """The value at ``high`` and beyond."""
        return (self.high - self.low) / self.unit

    def evaluate(self, table: Table) -> np.ndarray:
        cells = table.column(self.column.name)[1]
        return (np.fmin(np.fmax(cells, self.low), self.high) - self.low) / self.unit

    def render(self, dialect: Dialect[Code]) -> Code:
        return dialect.slope(self.column, self.low, self.high, self.unit)

    def __str__(self) -> str:
        unit, low, high = map(format_number, (self.unit, self.low, self.high))
        return f"{format_value(self.column.name)}, for each {unit} from {low} to {high}"


@dataclass(frozen=True)
class Points:
    """What a term adds to each total: once, or for each unit of a ``slope``.

    Two classes and a regression have one total, and otherwise each class has its own.
    ``coverage`` is the weight of the rows that pass the conditions, or lie above the slope's foot.
    ``average`` is how many units of a slope those counted rows have on average, over all of them.
    """

    points: tuple[float, ...]
    slope: Slope | None = None
    coverage: float = 0.0
    average: float | None = None

    def __post_init__(self) -> None:
        points = tuple(finite(number) + 0.0 for number in self.points)  # never -0.0
        vars(self).update(points=points, coverage=finite(self.coverage))
        if self.average is not None:  # Its last digits depend on the order of the rows.
            vars(self)["average"] = float(f"{finite(self.average):.10g}")

    @property
    def terms(self) -> tuple[Slope, ...]:
        return () if self.slope is None else (self.slope,)

    @property
    def most(self) -> tuple[float, ...]:
        """The points of a row that earns all of them."""
        return tuple(n * (self.slope.n_units if self.slope else 1) for n in self.points)

    def render(self, dialect: Dialect, position: int) -> str:
        """What a row that passes adds to the total at this position."""
        number = self.points[position]
        # Every language holds a small integer exactly, and adds it to a double as a double.
        text = dialect.literal(int(number) if number % 1 == 0 and abs(number) < 2**31 else number)
        return text if self.slope is None else f"{text} * {self.slope.render(dialect)}"

    def statistics(self, total: float | None = None) -> str:
        return format_rows(self.coverage, total)


class Sum(Policy):
    """A start, and terms that each add their points to it.

    Each column's terms are kept together, and the columns with the most points come first. Any
    order of the same terms thus gives the same model, which adds them alike in every language.
    """

    name = "A scorecard"
    reading = "Begin with the start, and add the points of every line that holds for the row."

    def __init__(self, rules: Sequence[Rule[Points]]) -> None:
        if not rules or rules[0].conditions or rules[0].consequent.slope:
            raise ValueError("The first rule must be the start, without conditions or a slope.")
        start, *terms = rules
        if any(bool(term.conditions) == bool(term.consequent.slope) for term in terms):
            raise ValueError("Every rule but the start needs either conditions or a slope.")
        super().__init__([start, *_in_order(terms)])

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) or 1 for rule in self.rules[1:])

    def earned(self, rule: Rule[Points], table: Table) -> np.ndarray:
        """How many times each row earns a rule's points."""
        slope = rule.consequent.slope
        return rule.holds(table) if slope is None else slope.evaluate(table)

    def totals(self, table: Table) -> np.ndarray:
        """An array of totals by rows. Terms are added one by one, as the exports add them."""
        totals = np.zeros((len(self.rules[0].consequent.points), len(table)))
        for rule in self.rules:
            times = self.earned(rule, table)
            for total, points in zip(totals, rule.consequent.points, strict=True):
                if points:
                    total += points * times
        return totals

    def averages(self) -> list[float] | None:
        """How many times the average counted row earns each term's points, if that is known."""
        start, *terms = (rule.consequent for rule in self.rules)
        if not start.coverage or any(term.slope and term.average is None for term in terms):
            return None
        return [t.coverage / start.coverage if t.average is None else t.average for t in terms]

    def bounds(self) -> tuple[float, float]:
        """No row has a total outside these, though none may reach them."""
        start, *terms = (rule.consequent.most for rule in self.rules)
        low = min(start) + sum(min(0, *most) for most in terms)
        return low, max(start) + sum(max(0, *most) for most in terms)

    def antecedents(self) -> list[list[str]]:
        parts = (rule.conditions or rule.consequent.terms or ["start"] for rule in self.rules)
        return [list(map(str, each)) for each in parts]

    def comments(self) -> list[str]:
        start, *terms = (rule.consequent for rule in self.rules)
        if not start.coverage:
            return [""] * len(self.rules)
        return [start.statistics(), *(term.statistics(start.coverage) for term in terms)]

    def lines(
        self, answers: Answers, comments: Sequence[str], heading: Sequence[str] = ()
    ) -> list[str]:
        """The terms and their points, under any ``heading`` of classes."""
        tests = self.antecedents()
        if heading:
            tests, answers, comments = [["CLASSES"], *tests], [heading, *answers], ["", *comments]
        return commented(card_lines(tests, answers), comments, aligned=False)

    def sql(self, dialect: SqlDialect, results: Sequence[str]) -> str:
        return dialect.total([rule.tests(dialect) for rule in self.rules], results)

    def python(
        self, dialect: PythonDialect, results: Sequence[str], nested: bool = False
    ) -> list[str]:
        """Statements that leave the sum in ``total``."""
        return dialect.total([rule.tests(dialect) for rule in self.rules], results)


def _in_order(terms: Sequence[Rule[Points]]) -> list[Rule[Points]]:
    """A term of several columns stands with those of its first."""
    groups = defaultdict(list)
    for term in sorted(terms, key=_place_in_column):
        groups[(term.conditions or term.consequent.terms)[0].column.name].append(term)
    sizes = {
        name: sum(max(map(abs, term.consequent.most), default=0) for term in group)
        for name, group in groups.items()
    }
    return [term for name in sorted(groups, key=lambda n: (-sizes[n], n)) for term in groups[name]]


def _place_in_column(term: Rule[Points]) -> tuple[Any, ...]:
    """Slopes, rising thresholds, other tests, missing cells, and then terms with other columns."""
    if slope := term.consequent.slope:
        return 0, slope.low, slope.high, slope.unit, term.consequent.points
    first = term.conditions[0]
    threshold = math.inf
    if first.uses_order:
        threshold = first.column.categories.index(first.value)
    elif first.operator in ORDERINGS:
        threshold = to_seconds(first.value) if isinstance(first.value, datetime) else first.value
    n_columns = len({condition.column.name for condition in term.conditions})
    texts = list(map(str, term.conditions))
    return n_columns, threshold, first.tests_missing, texts, term.consequent.points
