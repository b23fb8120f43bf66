"""The latest rows of a stream."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skswarm.core.data.appending import appended, remove_unused_categories, retyped
from skswarm.core.data.table import Category, Column, Table, blank_cells
from skswarm.core.data.validation import check_weights, encode_labels
from skswarm.core.messages import listing
from skswarm.rules.formats.derived import source_columns
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.matching import matched_table

MAX_MEMORY = 1_000_000


@dataclass(frozen=True, eq=False)
class Memory:
    """Rows in their order of arrival."""

    table: Table
    classes: np.ndarray
    labels: np.ndarray  # indices into the classes
    weights: np.ndarray

    @staticmethod
    def of(table: Table, y: Any, announced: Any, sample_weight: Any) -> "Memory":
        """A batch's rows that have weight."""
        weights = check_weights(sample_weight, len(table))
        batch = Memory(table, *encode_labels(y, len(table)), weights).take(np.flatnonzero(weights))
        if announced is None:
            return batch
        # Repeated, since scikit-learn takes labels that are all different for a regression's.
        return batch.among(encode_labels(np.repeat(announced, 3), 3 * len(announced))[0])

    @staticmethod
    def empty(columns: Sequence[Column], classes: np.ndarray) -> "Memory":
        pairs = [(column, blank_cells(column, 0)) for column in columns]
        return Memory(Table.of(pairs, 0), classes, np.zeros(0, np.intp), np.zeros(0))

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: np.ndarray) -> "Memory":
        return Memory(self.table.take(rows), self.classes, self.labels[rows], self.weights[rows])

    def last(self, n_rows: int) -> "Memory":
        # Indices copy, where a slice would keep the older rows alive.
        return self.take(np.arange(max(0, len(self) - n_rows), len(self)))

    def among(self, classes: np.ndarray) -> "Memory":
        """The same rows, with these classes too."""
        if isinstance(classes[0], str) != isinstance(self.classes[0], str):
            raise ValueError(
                f"The classes {listing(self.classes.tolist())} and {listing(classes.tolist())} "
                "are of different types."
            )
        if set(classes.tolist()) <= set(self.classes.tolist()):
            return self
        joint = np.union1d(self.classes, classes)
        return replace(
            self, classes=joint, labels=np.searchsorted(joint, self.classes)[self.labels]
        )

    def followed_by(self, batch: "Memory", tested: Sequence[Condition]) -> "Memory":
        """With a batch's rows. ``tested`` are the conditions that the list has."""
        old = self.among(batch.classes)
        in_use = {column.name for column in source_columns(test.column for test in tested)}
        filled = [c for c in batch.table.columns if not batch.table.missing(c.name).all()]
        table = retyped(old.table, [c for c in filled if len(old) and c.name not in in_use])
        return Memory(
            appended(table, matched_table(batch.table, table.columns)),
            old.classes,
            np.concatenate([old.labels, np.searchsorted(old.classes, batch.classes)[batch.labels]]),
            np.concatenate([old.weights, batch.weights]),
        )

    def remove_unused_categories(self, tested: Sequence[Condition]) -> "Memory":
        """Those that the list's conditions name stay."""
        named: dict[str, set[Category]] = defaultdict(set)
        for condition in tested:
            if condition.column.is_categorical and not condition.tests_missing:
                named[condition.column.name].update(condition.listed()[0])
        return replace(self, table=remove_unused_categories(self.table, named))
