"""Crisp conditions: one test of one column."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from skswarm.core.data.missing_codes import code_cells
from skswarm.core.data.table import Category, Column, Table, float32_twins, plain_number, to_seconds
from skswarm.core.data.validation import refuse_above
from skswarm.rules.formats.derived import DerivedColumn, sources_of
from skswarm.rules.formats.dialect import Code, Dialect
from skswarm.rules.formats.syntax import ORDERINGS
from skswarm.rules.formats.text import format_set, format_value

Operator = Literal["<", "<=", ">", ">=", "==", "!=", "in", "not in", "is missing", "is not missing"]

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
# Comparisons with ordered categories are short to write and long to run.
MAX_SPANNED_LEVELS = 5_000_000


@dataclass(frozen=True, eq=False)
class Condition:
    """A test of one column, such as ``age > 30`` or ``job in {"clerk", "cook"}``.

    A comparison with a missing value is false, also under ``!=`` and ``not in``. A category that
    training never saw is in no listed set, and has no place in an ordinal column's order.

    ``value`` is a number for a numeric column (any comparison), a ``datetime`` for a date column
    (``<`` and ``>=``), a category or a tuple of them for a categorical column (``==``, ``!=``,
    ``in``, ``not in``, and any comparison if it is ordinal), and None for a test of missingness.
    """

    column: Column
    operator: Operator
    value: Any = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition) and self._meaning() == other._meaning()

    def __hash__(self) -> int:
        return hash((self.column, self.operator, self.value))

    def _meaning(self) -> tuple[Any, ...]:
        """A nominal column's other categories change no answer, and a model file omits them."""
        column = self.column
        order = column.categories if column.kind == "ordinal" else ()
        formula = column.formula if isinstance(column, DerivedColumn) else None
        codes = [source.missing_codes for source in sources_of(column)]
        return column.name, column.kind, order, formula, codes, self.operator, self.value

    @property
    def tests_missing(self) -> bool:
        return self.operator in ("is missing", "is not missing")

    @property
    def uses_order(self) -> bool:
        """Whether this compares the levels of an ordinal column."""
        return self.column.is_categorical and self.operator in ORDERINGS

    def listed(self) -> tuple[tuple[Category, ...], bool]:
        """A test of categories as a set: its members, and whether a row must be outside it."""
        if self.operator in ("in", "not in"):
            return self.value, self.operator == "not in"
        if self.operator in ("==", "!="):
            return (self.value,), self.operator == "!="
        levels, compare = self.column.categories, COMPARISONS[self.operator]
        rank = levels.index(self.value)
        return tuple(level for i, level in enumerate(levels) if compare(i, rank)), False

    def holds(self, table: Table) -> np.ndarray:
        """The rows that pass. The table's column of this name is of a kind that fits."""
        found, cells = table.column(self.column.name)
        if self.tests_missing:
            return table.missing(found.name) == (self.operator == "is missing")
        if self.column.is_categorical:
            members, outside = self.listed()
            wanted = set(members)
            passes = [(category in wanted) != outside for category in found.categories]
            return np.array([*passes, False])[cells]
        threshold = to_seconds(self.value) if isinstance(self.value, datetime) else self.value
        passed = COMPARISONS[self.operator](cells, threshold)
        return passed & ~np.isnan(cells) if self.operator == "!=" else passed

    def render(self, dialect: Dialect[Code]) -> Code:
        """The same test in another language."""
        column = self.column
        if self.tests_missing:
            return dialect.is_missing(column, self.operator == "is not missing")
        if column.kind == "numeric":
            return dialect.compare_number(column, self.operator, float(self.value))
        if column.kind == "date":
            return dialect.compare_date(column, self.operator, self.value)
        # As ``matched_table`` reads cells: a missing code is no member, and a float32 twin is one.
        members, outside = self.listed()
        codes = code_cells(column.missing_codes)
        listed = dict.fromkeys(member for member in members if member not in codes)
        twins = [twin for twin, category in _twins(column).items() if category in listed]
        return dialect.is_among(column, [*listed, *twins], outside)

    def __str__(self) -> str:
        name, operator, value = format_value(self.column.name), self.operator, self.value
        if self.tests_missing:
            return f"{name} {operator}"
        if operator in ("in", "not in"):
            return f"{name} {operator} {format_set(value)}"
        if self.column.kind == "numeric":
            value = plain_number(float(value))
        return f"{name} {'=' if operator == '==' else operator} {format_value(value)}"


@lru_cache(maxsize=64)  # an export asks once for each condition
def _twins(column: Column) -> dict[Category, Category]:
    return float32_twins(column.categories)


def format_conditions(conditions: Iterable[Condition]) -> str:
    return " AND ".join(map(str, conditions))


def spanned_levels(conditions: Iterable[Condition]) -> int:
    """Prediction, SQL and Python each turn ``size >= small`` into the set of its levels."""
    return sum(len(test.column.categories) for test in conditions if test.uses_order)


def check_spanned(n_levels: int) -> None:
    what = "ordered levels or more, counting a column's once for each comparison with it"
    refuse_above(n_levels, MAX_SPANNED_LEVELS, what, "Use numbers for so fine an order.")
