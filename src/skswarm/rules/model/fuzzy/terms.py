"""Linguistic terms, and the conditions that are made of them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from skswarm.core.data.table import Column, Table
from skswarm.rules.model.conditions import Condition

# Degrees are whole ten-thousandths, so a tie is the same tie in NumPy, SQL and Python.
FULL = 10_000
DEGREE = np.int16
# Lifts an exact half clear of the rounding errors below it.
NUDGE = 1e-6
MAX_TERMS = 15
MAX_PEAK = 1e300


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


def degrees_of(condition: Any, table: Table) -> np.ndarray:
    """How far each row meets a condition, from 0 to ``FULL``. A crisp one is all or nothing."""
    if isinstance(condition, Condition):
        return condition.holds(table) * DEGREE(FULL)
    return condition.degrees(table)
