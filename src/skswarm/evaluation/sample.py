"""Rows with a target: what a learner is fitted on, or scored on."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from skswarm.core.data.duplicates import find_copies
from skswarm.core.data.table import Table
from skswarm.core.data.weights import row_weights, weights_are_counts
from skswarm.evaluation.aside import NOTHING_ASIDE, Aside


class _Rows:
    """A table, each row's ``y``, and positive weights if it has any.

    ``weights_are_counts`` says that a weight stands for so many observations, which narrows the
    intervals. Otherwise weights are relative. ``n_copies`` is the number of rows that are one
    observation with each row, if any were copied. No model learns from what is ``aside``.
    """

    X: Table
    y: np.ndarray
    weights: np.ndarray | None
    weights_are_counts: bool
    n_copies: np.ndarray | None
    aside: Aside

    def __len__(self) -> int:
        return len(self.y)

    @property
    def counts(self) -> np.ndarray | None:
        """How many rows each stands for, if the weights say so."""
        return self.weights if self.weights_are_counts else None

    @property
    def n_rows(self) -> int:
        return len(self) if self.counts is None else round(self.counts.sum())

    @property
    def weights_in_rows(self) -> np.ndarray | None:
        """Weights that any reader takes as they are meant: relative ones have a mean of one."""
        if self.weights is None:
            return None
        return row_weights(self.weights, len(self), self.weights_are_counts)[0]

    @property
    def variances(self) -> np.ndarray:
        """Each row's weight, times that of the independent observation that it is part of."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        variances = weights if self.weights_are_counts else weights**2
        return variances if self.n_copies is None else variances * self.n_copies

    def reading_weights(self, as_counts: bool | str = "auto") -> Self:
        """The same rows, with their weights taken as a learner with this setting takes them."""
        if self.weights is None:
            return self
        return self._with(weights_are_counts=weights_are_counts(self.weights, as_counts))

    def take(self, rows: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        n_copies = None if self.n_copies is None else self.n_copies[rows]
        X, aside = self.X.take(rows), self.aside.take(rows)
        return self._with(X=X, y=self.y[rows], weights=weights, n_copies=n_copies, aside=aside)

    def part(self, amounts: np.ndarray) -> Self:
        """So much of each row's count or, without counts, the rows with any amount."""
        whole = self if self.counts is None else self._with(weights=amounts.astype(float))
        return whole.take(amounts > 0)

    def with_copies(self) -> Self:
        """The same rows, knowing which of them repeat beyond what chance explains."""
        copies = find_copies(self.X, self.y, self.counts)
        return self._with(n_copies=None if copies is None else copies.n_copies)

    def _with(self: Any, **changes: Any) -> Any:
        return replace(self, **changes)


@dataclass(frozen=True, eq=False)
class Sample(_Rows):
    """Labelled rows: ``y`` is each row's index into ``classes``."""

    X: Table
    y: np.ndarray
    classes: np.ndarray
    weights: np.ndarray | None = None
    weights_are_counts: bool = False
    n_copies: np.ndarray | None = None
    aside: Aside = NOTHING_ASIDE

    @property
    def labels(self) -> np.ndarray:
        return self.classes[self.y]

    @property
    def class_totals(self) -> np.ndarray:
        return np.bincount(self.y, self.weights, len(self.classes))


@dataclass(frozen=True, eq=False)
class ValueSample(_Rows):
    """Rows whose ``y`` is a number to predict."""

    X: Table
    y: np.ndarray
    weights: np.ndarray | None = None
    weights_are_counts: bool = False
    n_copies: np.ndarray | None = None
    aside: Aside = NOTHING_ASIDE

    @property
    def labels(self) -> np.ndarray:
        """What a learner takes as its target."""
        return self.y

    @property
    def mean(self) -> float:
        return float(np.average(self.y, weights=self.weights))
