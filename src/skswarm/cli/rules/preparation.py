"""Turning each partition of a table into what a rule learner gets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from skswarm.cli.columns import with_order
from skswarm.cli.labelled import class_labels, target_numbers
from skswarm.core.data.appending import appended, remove_unused_categories
from skswarm.core.data.table import Column, Table, categorical
from skswarm.core.data.validation import check_weights
from skswarm.core.partitions.base import LayoutError, PartitionedSource, Partitions
from skswarm.evaluation.holdout import HoldOut
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.io.tables import header

_SAMPLE_ROWS = 5_000


@dataclass(frozen=True)
class Preparation:
    """Turns a partition into what the learner gets. ``labels`` is the type of any classes."""

    features: Sequence[str]
    target: str
    weight: str | None
    labels: type | None
    orders: Sequence[Column]
    counted: bool  # whether the weights are counts

    @property
    def wanted(self) -> list[str]:
        return [*self.features, self.target, *filter(None, [self.weight])]

    def __call__(self, part: tuple[str, Table]) -> tuple[str, Table]:
        name, table = part
        own = {ours: its for its, ours in header.require(self.wanted, table.names).items()}
        pairs = []
        for each in self.wanted:
            column, cells = table.column(own[each])
            if each == self.target and self.labels is None:
                column, cells = Column(each, "numeric"), target_numbers(column, cells)
            elif each == self.target:
                labels, codes = class_labels(column, cells)
                spelled = [str(v) for v in labels] if self.labels is str else labels
                column, cells = categorical(each, spelled, codes)
            pairs.append((replace(column, name=each), cells))
        if not self.features:  # A learner refuses a table without columns.
            pairs.append((Column(f"not {self.target}", "numeric"), np.full(len(table), np.nan)))
        return name, reduce(with_order, self.orders, Table.of(pairs, len(table)))


@dataclass(frozen=True)
class Prepared(PartitionedSource):
    source: PartitionedSource
    preparation: Preparation

    def partitions(self) -> Partitions[tuple[str, Table]]:
        return self.source.partitions().map(self.preparation)


@dataclass(frozen=True)
class Side(PartitionedSource):
    """The rows that are held out, or the others."""

    data: Prepared
    holdout: HoldOut
    is_test: bool

    def partitions(self) -> Partitions[tuple[str, Table]]:
        side = partial(_side, self.data.preparation, self.holdout, self.is_test)
        return self.data.partitions().map(side)


def _side(
    preparation: Preparation, holdout: HoldOut, is_test: bool, part: tuple[str, Table]
) -> tuple[str, Table]:
    name, weight = part[0], preparation.weight
    rows, weights = usable_rows(part[1], preparation.target, weight)
    counts = weights if preparation.counted and weights is not None else np.ones(len(rows))
    held = holdout.amounts(name, rows.select(preparation.features), counts)
    amounts = held if is_test else counts - held
    if preparation.counted:
        arrays = (amounts * 1.0 if n == weight else rows.column(n)[1] for n in rows.names)
        rows = replace(rows, arrays=tuple(arrays))
    return name, rows.take(amounts > 0)


def spaced_sample(data: Prepared, n_rows: int) -> Sample | ValueSample:
    """Some thousands of the ``n_rows`` rows, evenly spaced and in order."""
    preparation, step = data.preparation, -(-n_rows // _SAMPLE_ROWS)
    rows = reduce(appended, data.partitions().total(partial(_spaced, preparation, step)))
    X, (column, y) = rows.select(preparation.features), rows.column(preparation.target)
    weights = rows.column(preparation.weight)[1] if preparation.weight else None
    if preparation.labels is None:
        return ValueSample(X, y, weights, preparation.counted)
    return Sample(X, y, np.array(column.categories, object), weights, preparation.counted)


def _spaced(preparation: Preparation, step: int, part: tuple[str, Table]) -> list[Table]:
    rows = usable_rows(part[1], preparation.target, preparation.weight)[0]
    return [remove_unused_categories(rows.take(np.arange(0, len(rows), step)))] * bool(len(rows))


def usable_rows(table: Table, target: str, weight: str | None) -> tuple[Table, np.ndarray | None]:
    """The rows that have a target and a weight, and their weights."""
    kept, weights = ~table.missing(target), None
    if weight is not None:
        column, weights = table.column(weight)
        if column.kind != "numeric":
            raise LayoutError(f"The weight column {weight!r} must hold only numbers.")
        if (weights := np.where(kept, weights, 0)).any():
            check_weights(weights, len(weights))
        kept = weights > 0
    return table if kept.all() else table.take(kept), None if weights is None else weights[kept]
