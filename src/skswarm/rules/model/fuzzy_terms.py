"""Linguistic terms, and the conditions that are made of them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from skswarm.core.data.table import Column, Table
from skswarm.rules.formats.python import PythonDialect
from skswarm.rules.formats.sql.dialect import SqlDialect
from skswarm.rules.formats.text import format_number, format_value
from skswarm.rules.model.conditions import Condition

# Degrees are whole ten-thousandths, so a tie is the same tie in NumPy, SQL and Python.
FULL = 10_000
DEGREE = np.int16
# Lifts an exact half clear of the rounding errors below it.
NUDGE = 1e-6
MAX_TERMS = 15
MAX_PEAK = 1e300
DEGREE_SOURCE = f'''\
def _degree(value, peaks, terms, negated=False):
    """How far a cell is one of the terms, in ten-thousandths. Each term is full at its peak."""
    number = _number(value)
    if number != number:
        return 0
    number = min(max(number, peaks[0]), peaks[-1])
    lower = sum(peak < number for peak in peaks[1:-1])
    share = (number - peaks[lower]) / (peaks[lower + 1] - peaks[lower])
    rise = int(share * {FULL} + {NUDGE} + 0.5)
    degree = max({FULL} - rise if lower in terms else 0, rise if lower + 1 in terms else 0)
    return {FULL} - degree if negated else degree'''


@dataclass(frozen=True)
class Partition:
    """A numeric column's terms.

    Each holds fully at its peak, and fades in a straight line to nothing at the peaks beside it.
    The first and the last hold fully beyond their peaks. A value's degrees therefore sum to one.
    """

    column: Column
    names: tuple[str, ...]
    peaks: tuple[float, ...]

    def __post_init__(self) -> None:
        names, peaks, whose = self.names, self.peaks, f"The terms of {self.column.name!r}"
        if self.column.kind != "numeric":
            raise ValueError(f"{whose} need a numeric column, but it is {self.column.kind}.")
        if not 2 <= len(names) == len(peaks) <= MAX_TERMS:
            raise ValueError(f"{whose} must be from 2 to {MAX_TERMS}, each with one peak.")
        if not all(isinstance(n, str) and n for n in names) or len(set(names)) < len(names):
            raise ValueError(f"{whose} need distinct names, as text.")
        if not all(abs(p) <= MAX_PEAK for p in peaks) or any(a >= b for a, b in pairwise(peaks)):
            raise ValueError(f"{whose} need distinct peaks that ascend, within ±{MAX_PEAK}.")

    def locate(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lower of the two terms that share each value, and the degree of the upper one."""
        peaks = np.array(self.peaks)
        held = np.clip(np.nan_to_num(cells), peaks[0], peaks[-1])
        lower = np.searchsorted(peaks[1:-1], held)
        share = (held - peaks[lower]) / np.diff(peaks)[lower]
        return lower, np.floor(share * FULL + NUDGE + 0.5).astype(DEGREE)

    def __str__(self) -> str:
        places = ["up to", *["at"] * (len(self.peaks) - 2), "from"]
        terms = zip(
            map(format_value, self.names), places, map(format_number, self.peaks), strict=True
        )
        return f"TERMS {format_value(self.column.name)}: {', '.join(map(' '.join, terms))}"


@dataclass(frozen=True)
class FuzzyCondition:
    """Such as ``age is young``, ``age is (young or old)`` or ``age is not young``.

    OR takes the highest degree, and NOT takes it from one. A missing value has a degree of zero,
    also under NOT.
    """

    partition: Partition
    terms: tuple[int, ...]
    negated: bool = False

    uses_order: ClassVar = False

    def __post_init__(self) -> None:
        known = set(self.terms).intersection(range(len(self.partition.names)))
        if not self.terms or list(self.terms) != sorted(known):
            raise ValueError(f"A condition on {self.column.name!r} must list its terms in order.")

    @property
    def column(self) -> Column:
        return self.partition.column

    def degrees(self, table: Table) -> np.ndarray:
        cells = table.column(self.column.name)[1]
        lower, rise = self.partition.locate(cells)
        listed = np.isin(np.arange(len(self.partition.names)), self.terms)
        degrees = np.maximum(listed[lower] * (FULL - rise), listed[lower + 1] * rise)
        return (FULL - degrees if self.negated else degrees) * ~np.isnan(cells)

    def sql(self, dialect: SqlDialect) -> str:
        peaks = self.partition.peaks
        cell = dialect.as_number(self.column, peaks)
        listed = [term in self.terms for term in range(len(peaks))]
        pieces = [str(FULL * listed[0])]
        for (low, high), (falls, rises) in zip(pairwise(peaks), pairwise(listed), strict=True):
            share = f"({cell} - {dialect.double(low)}) / {dialect.double(high - low)}"
            rise = dialect.whole(f"{share} * {FULL} + {dialect.double(NUDGE)}")
            either = f"{FULL // 2} + ABS({rise} - {FULL // 2})"
            pieces.append([["0", rise], [f"{FULL} - {rise}", either]][falls][rises])
        pieces.append(str(FULL * listed[-1]))
        tests = [*(f"<= {dialect.double(peak)}" for peak in peaks), "IS NOT NULL"]
        branches = [
            f"WHEN {cell} {where} THEN {piece}"
            for where, piece, after in zip(tests, pieces, [*pieces[1:], None], strict=True)
            if piece != after
        ]
        degree = f"CASE {' '.join(branches)} END"
        return f"COALESCE({f'{FULL} - ' * self.negated}{degree}, 0)"

    def python(self, dialect: PythonDialect) -> str:
        cell, peaks = dialect.cell(self.column), list(self.partition.peaks)
        return f"_degree({cell}, {peaks}, {list(self.terms)}{', negated=True' * self.negated})"

    def __str__(self) -> str:
        terms = " or ".join(format_value(self.partition.names[term]) for term in self.terms)
        terms = f"({terms})" if len(self.terms) > 1 else terms
        return f"{format_value(self.column.name)} is {'not ' * self.negated}{terms}"


@dataclass(frozen=True)
class _AllOrNothing:
    """A crisp condition among fuzzy ones."""

    condition: Condition

    def degrees(self, table: Table) -> np.ndarray:
        return self.condition.holds(table) * DEGREE(FULL)

    def sql(self, dialect: SqlDialect) -> str:
        return f"CASE WHEN {self.condition.render(dialect)} THEN {FULL} ELSE 0 END"

    def python(self, dialect: PythonDialect) -> str:
        return f"{FULL} if {self.condition.render(dialect)} else 0"


def graded(condition: Condition | FuzzyCondition) -> FuzzyCondition | _AllOrNothing:
    """Any condition as one that holds to a degree, from 0 to ``FULL``."""
    return _AllOrNothing(condition) if isinstance(condition, Condition) else condition


def degrees_of(condition: Any, table: Table) -> np.ndarray:
    return graded(condition).degrees(table)
