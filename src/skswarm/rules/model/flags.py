"""Flags: columns of zeros and ones, which searches cut at a threshold and rules test by value."""

from collections.abc import Collection

import numpy as np

from skswarm.core.data.table import Table
from skswarm.rules.model.conditions import COMPARISONS, Condition

_FIRST_CELLS = 64  # rule out nearly every other column


def are_zero_or_one(numbers: np.ndarray) -> bool:
    """Missing cells do not count."""
    parts = numbers[:_FIRST_CELLS], numbers
    return all(((part == 0) | (part == 1) | np.isnan(part)).all() for part in parts)


def flag_names(table: Table) -> frozenset[str]:
    pairs = zip(table.columns, table.arrays, strict=True)
    return frozenset(c.name for c, cells in pairs if c.kind == "numeric" and are_zero_or_one(cells))


def by_value(condition: Condition, flags: Collection[str]) -> Condition:
    """``female <= 0`` as ``female = 0``. Any condition that divides no flag stays as it is."""
    value = _passing_value(condition, flags)
    return condition if value is None else Condition(condition.column, "==", value)


def by_threshold(condition: Condition, flags: Collection[str]) -> Condition:
    """``female = 1`` as ``female > 0``. Any other kind of condition stays as it is."""
    value = _passing_value(condition, flags) if condition.operator in ("==", "!=") else None
    return condition if value is None else Condition(condition.column, ">" if value else "<=", 0)


def _passing_value(condition: Condition, flags: Collection[str]) -> int | None:
    if condition.column.name not in flags or condition.tests_missing:
        return None
    zero, one = (COMPARISONS[condition.operator](value, condition.value) for value in (0, 1))
    return None if zero == one else int(one)
