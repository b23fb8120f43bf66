"""Derived columns, such as ``debt / income``: their formulas, and how any language computes them.

Some databases fail where a double overflows or underflows, and cannot be asked to give NULL. So a
formula has a limit on its cells, within which no step can do either.
"""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeVar

from skswarm.core.data.table import Column
from skswarm.rules.formats.syntax import RESERVED_WORDS, quote
from skswarm.rules.formats.text import format_number, format_value

# Stored models rely on these powers of ten. A formula has the first that is safe for it.
_LIMITS = (150, 100, 75, 50, 30, 20)
_WIDEST = 300  # doubles reach about 308
_DAYS = (-5, 7)  # from a second to 10,000 years
_CANCELLED = 16  # a sum that is not zero is at least the last digit of its smaller part
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}

Code = TypeVar("Code")


@dataclass(frozen=True)
class Days:
    end: Column
    start: Column


@dataclass(frozen=True)
class Operation:
    operator: str
    left: "Expression"
    right: "Expression"


Expression = Operation | Days | Column | float


class Arithmetic(Protocol[Code]):
    """Doubles, of which a missing one makes every later step missing."""

    def literal(self, value: float) -> Code: ...

    def operand(self, column: Column, limit: float) -> Code:
        """A cell. It is missing if its size is above the limit, and zero if below 1 / limit."""

    def days(self, end: Column, start: Column) -> Code:
        """The days between two dates, each without any fraction of a second."""

    def operation(self, operator: str, left: Code, right: Code) -> Code:
        """One of + - * /. Division by zero gives a missing value."""


@dataclass(frozen=True)
class DerivedColumn(Column):
    """A numeric column that a model computes from others, its ``sources``."""

    expression: Expression = 0.0

    __hash__ = Column.__hash__

    @property
    def formula(self) -> str:
        return _text(self.expression)

    @property
    def sources(self) -> tuple[Column, ...]:
        return tuple(dict.fromkeys(_sources(self.expression)))

    @property
    def declaration(self) -> str:
        return f"DERIVE {format_value(self.name)} = {self.formula}"

    def computed(self, arithmetic: Arithmetic[Code]) -> Code:
        limit = cell_limit(self.expression)
        assert limit is not None

        def value(part: Expression) -> Code:
            if isinstance(part, Operation):
                return arithmetic.operation(part.operator, value(part.left), value(part.right))
            if isinstance(part, Days):
                return arithmetic.days(part.end, part.start)
            if isinstance(part, Column):
                return arithmetic.operand(part, limit)
            return arithmetic.literal(part)

        return value(self.expression)


def derived_among(columns: Iterable[Column]) -> list[DerivedColumn]:
    return [column for column in columns if isinstance(column, DerivedColumn)]


def sources_of(column: Column) -> tuple[Column, ...]:
    """What a table must hold for this column: its sources, or else itself."""
    return column.sources if isinstance(column, DerivedColumn) else (column,)


def source_columns(columns: Iterable[Column]) -> tuple[Column, ...]:
    return tuple({each.name: each for column in columns for each in sources_of(column)}.values())


def cell_limit(expression: Expression) -> float | None:
    """None if no limit would leave room for ordinary numbers."""
    safe = (power for power in _LIMITS if math.isfinite(_powers(expression, power)[1]))
    return next((float(f"1e{power}") for power in safe), None)


def _powers(part: Expression, limit: int) -> tuple[float, float]:
    """The powers of ten between which a result lies unless it is zero; infinite if too wide."""
    if isinstance(part, Days):
        return _DAYS
    if isinstance(part, Column):
        return -limit, limit
    if isinstance(part, Operation):
        (a, b), (c, d) = _powers(part.left, limit), _powers(part.right, limit)
        of_sum = min(a, c) - _CANCELLED, max(b, d) + 1
        low, high = {"*": (a + c, b + d), "/": (a - d, b - c)}.get(part.operator, of_sum)
    else:
        low = high = math.log10(abs(part) or 1)
    return (low, high) if max(-low, high) <= _WIDEST else (-math.inf, math.inf)


def _sources(part: Expression) -> Iterator[Column]:
    if isinstance(part, Operation):
        yield from (*_sources(part.left), *_sources(part.right))
    elif isinstance(part, Days):
        yield from (part.end, part.start)
    elif isinstance(part, Column):
        yield part


def _text(part: Expression, least: int = 0) -> str:
    """Parentheses keep the order of the steps, on which the last digit depends."""
    if isinstance(part, Operation):
        own = _PRECEDENCE[part.operator]
        text = f"{_text(part.left, own)} {part.operator} {_text(part.right, own + 1)}"
        return f"({text})" if own < least else text
    if isinstance(part, Days):
        return f"days({_text(part.end)} - {_text(part.start)})"
    if isinstance(part, Column):
        is_bare = re.fullmatch(r"[^\W\d]\w*", part.name) and part.name.lower() not in RESERVED_WORDS
        return part.name if is_bare else quote(part.name)
    return format_number(part)
