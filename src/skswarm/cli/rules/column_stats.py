"""The round before a fit across partitions: which columns are of use, and what the target holds."""

from collections import Counter
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from skswarm.cli.rules.preparation import usable_rows
from skswarm.cli.shared.tables.labelled import (
    class_labels,
    estimator_labels,
    target_and_weight,
    target_numbers,
)
from skswarm.core.data.table import Category, Table
from skswarm.core.partitions import LayoutError
from skswarm.distributed.schema import Summary
from skswarm.evaluation.screening import Profile


@dataclass(frozen=True)
class ColumnStats:
    profiles: dict[str, Profile]
    target: Summary
    weighted: Summary
    n_rows: int  # that have a target and a weight
    n_weightless: int
    total_weight: float
    target_sum: float

    @staticmethod
    def of(
        path: Path, target: str, weight: str | None, counted: bool, part: tuple[str, Table]
    ) -> "ColumnStats":
        name, table = part
        try:
            target, weight = target_and_weight(path, table.names, target, weight, counted)
        except ValueError as error:  # It is no fault of this partition.
            raise LayoutError(str(error)) from None
        labelled, own = ~table.missing(target), table.select(filter(None, [target, weight]))
        rows, weights = usable_rows(own, target, weight, counted)
        counts = np.where(labelled, table.column(weight)[1], 0) if counted and weight else None
        column, cells = rows.column(target)
        try:
            numbers = target_numbers(column, cells)
        except ValueError:
            numbers = np.zeros(len(cells))
        every = np.ones(len(cells)) if weights is None else weights
        summary = Summary.of(name, column, cells, None)
        return ColumnStats(
            {n: Profile.of(*table.column(n), counts, hashed=True) for n in table.names},
            summary,
            summary if weights is None else Summary.of(name, column, cells, weights),
            len(cells),
            int(labelled.sum()) - len(cells),
            every.sum(),
            every @ numbers,
        )

    def __add__(self, other: "ColumnStats") -> "ColumnStats":
        return ColumnStats(
            {name: profile + other.profiles[name] for name, profile in self.profiles.items()},
            *(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)[1:]),
        )

    def class_totals(self) -> dict[Category, float]:
        """The classes as an estimator has them, with their weights."""
        labels, weights = list(self.weighted.categories), list(self.weighted.categories.values())
        if (values := self.weighted.values) is not None:
            distinct, codes = class_labels(self.target.column, values.low)
            labels, weights = [distinct[code] for code in codes], values.weight.tolist()
        totals = Counter[Category]()
        for label, weight in zip(estimator_labels(labels), weights, strict=True):
            totals[label] += weight
        return {label: totals[label] for label in sorted(totals)}
