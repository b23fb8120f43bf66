"""Turning each partition of a table into what a rule learner gets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from skswarm.cli.shared.tables.columns import with_order
from skswarm.cli.shared.tables.labelled import class_labels, column_weights, target_numbers
from skswarm.core.data.appending import remove_unused_categories
from skswarm.core.data.table import Category, Column, Table, categorical
from skswarm.core.partitions import PartitionedSource, Partitions
from skswarm.evaluation.aside import Roles
from skswarm.evaluation.holdout import HoldOut
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.io.tables import header

Named = tuple[str, Table]  # a partition


@dataclass(frozen=True)
class Preparation:
    """Turns a partition into what the learner gets. ``classes`` are None in a regression."""

    features: Sequence[str]
    target: str
    weight: str | None
    classes: Sequence[Category] | None
    orders: Sequence[Column]
    counted: bool  # whether the weights are counts
    roles: Roles

    @property
    def wanted(self) -> list[str]:
        return [*self.features, self.target, *filter(None, [self.weight]), *self._apart]

    @property
    def _apart(self) -> list[str]:
        return [name for name in self.roles.names if name not in self.features]

    def learnable(self, part: Named) -> Named:
        """Without the columns that only say how the rows are judged."""
        name, table = part
        return name, table.select(each for each in table.names if each not in self._apart)

    def __call__(self, part: Named) -> Named:
        name, table = part
        own = {ours: its for its, ours in header.require(self.wanted, table.names).items()}
        pairs = []
        for each in self.wanted:
            column, cells = table.column(own[each])
            if each == self.target and self.classes is None:
                column, cells = Column(each, "numeric"), target_numbers(column, cells)
            elif each == self.target and self.classes:
                labels, codes = class_labels(column, cells)
                spelled = [str(v) for v in labels] if isinstance(self.classes[0], str) else labels
                column, cells = categorical(each, spelled, codes)
            pairs.append((replace(column, name=each), cells))
        if not self.features:  # A learner refuses a table without columns.
            pairs.append((Column(f"not {self.target}", "numeric"), np.full(len(table), np.nan)))
        return name, reduce(with_order, self.orders, Table.of(pairs, len(table)))

    def usable(self, table: Table) -> tuple[Table, np.ndarray | None]:
        return usable_rows(table, self.target, self.weight, self.counted)

    def sample(self, table: Table) -> Sample | ValueSample:
        """A last class, None, stands for any that was not learned."""
        rows, weights = self.usable(table)
        column, y = rows.column(self.target)
        others = self.target, self.weight, *self._apart
        X, aside = rows.select(n for n in rows.names if n not in others), self.roles.read(rows)
        if self.classes is None:
            return ValueSample(X, y, weights, self.counted, aside=aside)
        known = {label: position for position, label in enumerate(self.classes)}
        y = np.array([known.get(label, len(known)) for label in column.categories], np.intp)[y]
        classes = np.array([*self.classes, None], object)
        return Sample(X, y, classes, weights, self.counted, aside=aside)

    def spaced(self, step: int, part: Named) -> list[Table]:
        rows = self.usable(part[1])[0]
        return [remove_unused_categories(rows.take(np.arange(0, len(rows), step)))] * bool(
            len(rows)
        )

    def side(self, holdout: HoldOut, is_test: bool, part: Named) -> Named:
        """The rows that are held out, or the others."""
        name, rows = part[0], self.usable(part[1])[0]
        amounts = holdout.sides(name, self.sample(rows))[is_test]
        if self.counted:
            arrays = (amounts * 1.0 if n == self.weight else rows.column(n)[1] for n in rows.names)
            rows = replace(rows, arrays=tuple(arrays))
        return name, rows.take(amounts > 0)


@dataclass(frozen=True)
class Mapped(PartitionedSource):
    """Files after a step, which a learner takes as it takes the files."""

    source: PartitionedSource
    step: Callable[[Named], Named]

    def partitions(self) -> Partitions[Named]:
        return self.source.partitions().map(self.step)


def usable_rows(
    table: Table, target: str, weight: str | None, counted: bool
) -> tuple[Table, np.ndarray | None]:
    """The rows that have a target and a weight, and their weights."""
    kept, weights = ~table.missing(target), None
    if weight is not None:
        weights = column_weights(table, weight, kept, counted)
        kept = weights > 0
    return table if kept.all() else table.take(kept), None if weights is None else weights[kept]
