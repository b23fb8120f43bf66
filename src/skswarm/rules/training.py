"""The training data as a rule learner gets it: checked, weighted, and without weightless rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.special import xlogy

from skswarm.core.data.duplicates import find_copies
from skswarm.core.data.table import Table
from skswarm.core.partitions.table import PartitionedTable
from skswarm.rules.model.consequents import class_probabilities

# Past this, more rows buy a surer list rather than a longer one, which nobody would read.
_MAX_INFORMATION = 40_000
# The prices were tuned on real tables, which have up to 1.5 copies of a row, and allow for those.
_LEAST_COPIES = 2


class ClassMix:
    """All that the objective needs to know of a table.

    A search weighs errors by ``class_weight``, which is the user's times the ``costs``.
    """

    class_totals: np.ndarray
    class_weight: np.ndarray
    reliability: float  # independent rows per unit of weight
    costs: np.ndarray | None

    def without_costs(self, weights: np.ndarray) -> np.ndarray:
        return weights if self.costs is None else weights / self.costs

    def probabilities(self, counts: np.ndarray) -> np.ndarray:
        """What rules with these counts state: their rates, unless the user weighted the classes."""
        return class_probabilities(counts, self.without_costs(self.class_weight))

    def decisions(self, counts: np.ndarray) -> np.ndarray:
        """The class that costs least, for each of the rules with these counts."""
        return class_probabilities(counts, self.class_weight).argmax(axis=1)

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
class ClassificationData(ClassMix):
    """A table's rows that have weight, with their classes."""

    table: Table
    labels: np.ndarray
    weights: np.ndarray | None
    class_weight: np.ndarray
    reliability: float
    costs: np.ndarray | None = field(default=None, kw_only=True)

    @cached_property
    def class_totals(self) -> np.ndarray:  # type: ignore[override]
        return np.bincount(self.labels, self.weights, len(self.class_weight)).astype(np.float64)


@dataclass(frozen=True)
class Totals(ClassMix):
    class_totals: np.ndarray
    class_weight: np.ndarray
    reliability: float
    costs: np.ndarray | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class PartitionedClassificationData(Totals):
    table: PartitionedTable


@dataclass(frozen=True)
class RegressionData:
    """A table's rows that have weight, with the numbers to predict, which may all be equal."""

    table: Table
    values: np.ndarray
    weights: np.ndarray | None
    reliability: float  # independent rows per unit of weight


Rows = TypeVar("Rows", ClassificationData, RegressionData)


def allowing_for_copies(data: Rows) -> Rows:
    """The same rows, in which copies, as a join or oversampling leaves them, are no evidence."""
    target = data.labels if isinstance(data, ClassificationData) else data.values
    weights = data.weights
    are_counts = weights is not None and data.reliability == 1 and not (weights % 1).any()
    counts = weights if are_counts else None
    copies = find_copies(data.table, target, counts)
    # Kish's design effect, for clusters whose rows are all alike.
    effect = 1.0 if copies is None else float(np.average(copies.n_copies, weights=weights))
    # Rows that fill the grid of their columns are replicates, however many labels they have.
    if effect < _LEAST_COPIES or find_copies(data.table, None, counts) is None:
        return data
    return replace(data, reliability=data.reliability / effect)
