"""The training data as a rule learner gets it: checked, weighted, and without weightless rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from skswarm.core.partitions.table import PartitionedTable
from skswarm.core.table import Table

# Past this, more rows buy a surer list rather than a longer one, which nobody would read.
_MAX_INFORMATION = 40_000


class ClassMix:
    """All that the objective needs to know of a table."""

    class_totals: np.ndarray
    class_weight: np.ndarray
    reliability: float  # independent rows per unit of weight

    @cached_property
    def evidence(self) -> float:
        """What a unit of weight counts for in the objective."""
        return min(self.reliability, _MAX_INFORMATION / max(1.0, self._code_length))

    @property
    def information(self) -> float:
        """The nats that the labels cost without any rule: the most that rules could save."""
        return self.evidence * self._code_length

    @property
    def _code_length(self) -> float:
        totals = self.class_totals
        return float(-xlogy(totals, totals / totals.sum()).sum())


@dataclass(frozen=True)
class Labelled(ClassMix):
    """A table's rows that have weight, with their classes."""

    table: Table
    labels: np.ndarray
    weights: np.ndarray | None
    class_weight: np.ndarray
    reliability: float

    @cached_property
    def class_totals(self) -> np.ndarray:  # type: ignore[override]
        return np.bincount(self.labels, self.weights, len(self.class_weight)).astype(np.float64)


@dataclass(frozen=True)
class Totals(ClassMix):
    class_totals: np.ndarray
    class_weight: np.ndarray
    reliability: float


@dataclass(frozen=True)
class PartitionedLabelled(Totals):
    table: PartitionedTable


@dataclass(frozen=True)
class Measured:
    """A table's rows that have weight, with the numbers to predict, which may all be equal."""

    table: Table
    values: np.ndarray
    weights: np.ndarray | None
    reliability: float  # independent rows per unit of weight
