"""What a language must be able to say for rules to be exported to it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Protocol

from skswarm.core.data.table import Category, Column

Term = tuple[float, Column, float]  # a coefficient, its column, and the value for an empty cell


class Dialect(Protocol):
    """Each method gives source text. Only ``is_missing`` can be true of a missing cell."""

    def literal(self, value: Any) -> str: ...

    def is_missing(self, column: Column, negated: bool) -> str: ...

    def is_among(self, column: Column, members: Sequence[Category], negated: bool) -> str: ...

    def compare_number(self, column: Column, operator: str, value: float) -> str: ...

    def compare_date(self, column: Column, operator: str, value: datetime) -> str: ...

    def formula(
        self, intercept: float, terms: Sequence[Term], bounds: tuple[float, float] | None
    ) -> str:
        """A sum in doubles, from left to right, that is then held within any bounds."""

    def slope(self, column: Column, low: float, high: float, unit: float) -> str:
        """``(cell - low) / unit`` in doubles, with the cell held in the bounds; 0 if missing."""
