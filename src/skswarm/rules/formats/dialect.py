"""What a language must be able to say for rules to be exported to it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Protocol, TypeVar

from skswarm.core.data.table import Category, Column

Code = TypeVar("Code", covariant=True)  # source text, or an XML element
Term = tuple[float, Column, float]  # a coefficient, its column, and the value for an empty cell


class Dialect(Protocol[Code]):
    """Each method gives code. Only ``is_missing`` can be true of a missing cell."""

    def literal(self, value: Any) -> Code: ...

    def is_missing(self, column: Column, negated: bool) -> Code: ...

    def is_among(self, column: Column, members: Sequence[Category], negated: bool) -> Code: ...

    def compare_number(self, column: Column, operator: str, value: float) -> Code: ...

    def compare_date(self, column: Column, operator: str, value: datetime) -> Code: ...

    def formula(
        self, intercept: float, terms: Sequence[Term], bounds: tuple[float, float] | None
    ) -> Code:
        """A sum in doubles, from left to right, that is then held within any bounds."""

    def slope(self, column: Column, low: float, high: float, unit: float) -> Code:
        """``(cell - low) / unit`` in doubles, with the cell held in the bounds; 0 if missing."""
