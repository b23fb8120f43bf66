"""The round before a fit across partitions: which columns are of use, and what the target holds."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from skswarm.cli.labelled import check_counts, class_labels, target_numbers, weight_flag
from skswarm.cli.rules.preparation import usable_rows
from skswarm.core.data.table import Category, Table
from skswarm.core.partitions.base import LayoutError, Partitions
from skswarm.core.partitions.schema import Summary
from skswarm.evaluation.profiles import Profile
from skswarm.io.tables import header


@dataclass(frozen=True)
class ColumnStats:
    profiles: dict[str, Profile]
    target: Summary
    weighted: Summary
    sums: np.ndarray  # usable rows, their weight, the target's sum, and rows of weight 0

    @staticmethod
    def of(
        parts: Partitions[tuple[str, Table]], target: str, weight: str | None, counted: bool
    ) -> "ColumnStats":
        return parts.total(partial(_sums, target, weight, counted))

    def __add__(self, other: "ColumnStats") -> "ColumnStats":
        return ColumnStats(
            {name: profile + other.profiles[name] for name, profile in self.profiles.items()},
            self.target + other.target,
            self.weighted + other.weighted,
            self.sums + other.sums,
        )

    def reasons(self, weights_are_counts: bool) -> dict[str, str | None]:
        """For each column, why it is of no use."""
        mean_count = self.sums[1] / self.sums[0] if weights_are_counts else 1.0
        return {name: profile.reason(name, mean_count) for name, profile in self.profiles.items()}

    @property
    def mean(self) -> float:
        return float(self.sums[2] / self.sums[1])

    @property
    def n_weightless(self) -> int:
        return int(self.sums[3])

    def class_totals(self) -> dict[Category, float]:
        """In an estimator's order, which takes neither fractions nor mixed types as classes."""
        totals, values = Counter[Category](), self.weighted.values
        if values is None:
            totals = self.weighted.categories
        else:
            labels, codes = class_labels(self.target.column, values.low)
            for code, weight in zip(codes, values.weight.tolist(), strict=True):
                totals[labels[code]] += weight
        if {type(label) for label in totals} not in ({int}, {bool}):
            totals = sum((Counter({str(label): n}) for label, n in totals.items()), Counter())
        return {label: totals[label] for label in sorted(totals)}


def _sums(target: str, weight: str | None, counted: bool, part: tuple[str, Table]) -> ColumnStats:
    name, table = part
    target = _found(target, table, "--target")
    weight = weight and _found(weight, table, weight_flag(counted))
    rows, weights = usable_rows(table.select(filter(None, [target, weight])), target, weight)
    if counted and weight and weights is not None:
        check_counts(weights, weight)
    column, cells = rows.column(target)
    try:
        numbers = target_numbers(column, cells)
    except ValueError:
        numbers = np.zeros(len(cells))
    every = np.ones(len(cells)) if weights is None else weights
    summary = Summary.of(name, column, cells, None)
    n_weightless = (~table.missing(target)).sum() - len(cells)
    return ColumnStats(
        {n: Profile.of(*table.column(n)) for n in table.names},
        summary,
        summary if weights is None else Summary.of(name, column, cells, weights),
        np.array([len(cells), every.sum(), every @ numbers, n_weightless]),
    )


def _found(typed: str, table: Table, flag: str) -> str:
    try:
        [name] = header.require([typed], table.names)
    except ValueError as error:
        raise LayoutError(f"{flag}: {error}") from None
    return name
