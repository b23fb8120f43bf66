"""The training data as a rule learner gets it: checked, weighted, and without weightless rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.special import xlogy

from skswarm.core.data.duplicates import find_copies
from skswarm.core.data.table import Column, Table
from skswarm.core.partitions import InMemory, Partitions
from skswarm.distributed.schema import Piece
from skswarm.distributed.table import PartitionedTable, drawn_rows
from skswarm.rules.formats.derived import source_columns
from skswarm.rules.model.consequents import class_probabilities
from skswarm.rules.model.flags import are_zero_or_one, flag_names

# Past this, more rows buy a surer list rather than a longer one, which nobody would read.
_MAX_INFORMATION = 40_000
# The prices were tuned on real tables, which have up to 1.5 copies of a row, and allow for those.
_LEAST_COPIES = 2
_ROWS_FROM_WORKERS = 100_000


class TrainingData:
    """Rows that have weight, in memory or on workers. ``pieces`` reaches them in either place.

    Only a learner with ``_TAKES_PARTITIONS`` gets ``partitioned`` rows. ``table`` is then one row,
    of the columns' medians, and the other arrays are empty.
    """

    table: Table
    weights: np.ndarray | None
    reliability: float  # independent rows per unit of weight
    partitioned: PartitionedTable | None

    @property
    def target(self) -> tuple[Column, np.ndarray]:
        raise NotImplementedError

    @property
    def pieces(self) -> Partitions[Piece]:
        if self.partitioned is not None:
            return self.partitioned.pieces
        return InMemory(Piece("", self.table, self.target, self.weights))

    @property
    def n_rows(self) -> int:
        return len(self.table if self.partitioned is None else self.partitioned)

    @property
    def total_weight(self) -> float:
        if self.partitioned is not None:
            return self.partitioned.total_weight
        return float(len(self.table) if self.weights is None else self.weights.sum())

    @cached_property
    def flags(self) -> frozenset[str]:
        """The names of the numeric columns that hold only zeros and ones."""
        if self.partitioned is None:
            return flag_names(self.table)
        counted = {c.name: self.partitioned.summary(c).values for c in self.table.columns}
        return frozenset(
            column.name
            for column in self.table.columns
            if column.kind == "numeric"
            and ((each := counted[column.name]) is None or are_zero_or_one(each.high))
        )

    @cached_property
    def copy_effect(self) -> float:
        """The design effect of copied rows, or 1 if they are few."""
        return _copy_effect(self)

    def sampled(self, names: Sequence[str]) -> tuple[Table, np.ndarray, np.ndarray]:
        """These columns, the target and the weights: all rows in memory, or some from workers."""
        share = 1.0 if self.partitioned is None else _ROWS_FROM_WORKERS / self.n_rows
        return drawn_rows(self.pieces, self.table.select(names).columns, share, 0)


@dataclass(frozen=True)
class ClassificationData(TrainingData):
    """A search weighs errors by ``class_weight``, which is the user's times the ``costs``."""

    table: Table
    labels: np.ndarray
    weights: np.ndarray | None
    class_weight: np.ndarray
    reliability: float
    partitioned: PartitionedTable | None = field(default=None, kw_only=True)
    costs: np.ndarray | None = field(default=None, kw_only=True)

    @property
    def target(self) -> tuple[Column, np.ndarray]:
        return Column("", "nominal", tuple(range(len(self.class_weight)))), self.labels

    @cached_property
    def class_totals(self) -> np.ndarray:
        if self.partitioned is not None:
            return self.partitioned.class_totals * (self.class_weight > 0)
        return np.bincount(self.labels, self.weights, len(self.class_weight)).astype(np.float64)

    @property
    def total_weight(self) -> float:
        return float(self.class_totals.sum())

    def without_costs(self, weights: np.ndarray) -> np.ndarray:
        return weights if self.costs is None else weights / self.costs

    def probabilities(self, counts: np.ndarray) -> np.ndarray:
        """What rules with these counts state: their rates, unless the user weighted the classes."""
        return class_probabilities(counts, self.without_costs(self.class_weight))

    def decisions(self, counts: np.ndarray) -> np.ndarray:
        """The class that costs least, for each of the rules with these counts."""
        return class_probabilities(counts, self.class_weight).argmax(axis=1)

    @cached_property
    def likelihood_weight(self) -> float:
        """What a unit of weight counts for in the objective."""
        return min(self.reliability, _MAX_INFORMATION / max(1.0, self._code_length))

    @property
    def information(self) -> float:
        """The nats that the labels cost without any rule: the most that rules could save."""
        return self.likelihood_weight * self._code_length

    @property
    def _code_length(self) -> float:
        totals = self.class_totals
        return float(-xlogy(totals, totals / totals.sum()).sum())


@dataclass(frozen=True)
class RegressionData(TrainingData):
    """``values`` are the numbers to predict, which may all be equal."""

    table: Table
    values: np.ndarray
    weights: np.ndarray | None
    reliability: float
    partitioned: PartitionedTable | None = field(default=None, kw_only=True)

    @property
    def target(self) -> tuple[Column, np.ndarray]:
        return Column("", "numeric"), self.values


Data = TypeVar("Data", bound=ClassificationData | RegressionData)


def allowing_for_copies(data: Data) -> Data:
    """The same rows, in which copies, as a join or oversampling leaves them, are no evidence."""
    effect = data.copy_effect
    return data if effect == 1 else replace(data, reliability=data.reliability / effect)


def _copy_effect(data: TrainingData) -> float:
    if data.partitioned is None:
        table, target, weights, share = data.table, data.target[1], data.weights, 1.0
        are_counts = weights is not None and data.reliability == 1 and not (weights % 1).any()
        counts = weights if are_counts else None
    elif data.partitioned.mean_repeats > (1 + _LEAST_COPIES) / 2:  # Otherwise a round is saved.
        table, target, weights, counts, share = data.partitioned.distinct_rows()
    else:
        return 1.0
    table = table.select(column.name for column in source_columns(table.columns))
    copies = find_copies(table, target, counts, share)
    # Kish's design effect, for clusters whose rows are all alike.
    effect = 1.0 if copies is None else float(np.average(copies.n_copies, weights=weights))
    # Rows that fill the grid of their columns are replicates, however many labels they have.
    if effect < _LEAST_COPIES or find_copies(table, None, counts, share) is None:
        return 1.0
    return effect
