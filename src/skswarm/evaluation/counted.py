"""Measures of finished rules from sums, which add up over partitions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skswarm.core.data.table import Table
from skswarm.evaluation.measures import GroupedCounts
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.value_list import ValueList


def class_sums(
    rules: RuleList, n_classes: int, X: Table, y: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """By rule and class, the rows and then any weights and their squares.

    ``y`` indexes the table's classes, and one more stands for all others.
    """
    shape = len(rules), n_classes + 1
    cells = rules.apply(X) * shape[1] + y
    powers = [None] if weights is None else [None, weights, weights**2]
    sums = [np.bincount(cells, power, shape[0] * shape[1]) for power in powers]
    return np.array(sums, float).reshape(-1, *shape)


def tally_of(
    rules: RuleList, classes: list[Any], sums: np.ndarray, weights_are_counts: bool
) -> GroupedCounts:
    """It has a column for the other classes only if they have rows."""
    sums = sums if sums[0, :, -1].any() else sums[..., :-1]
    rows, weights, squares = sums if len(sums) > 1 else [sums[0]] * 3
    probabilities = np.zeros(rows.shape)
    known = np.array([classes.index(label) for label in rules.classes.tolist()])
    probabilities[:, known] = [rule.consequent.probabilities for rule in rules]
    variances = (weights if weights_are_counts else squares).sum(axis=1)
    n_rows = (weights if weights_are_counts else rows).sum(axis=1)
    predictions = known[[rule.consequent.prediction for rule in rules]]
    return GroupedCounts(probabilities, weights, n_rows, variances, predictions)


def error_sums(
    rules: ValueList, baseline: float, X: Table, y: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """The rows, and then weighted sums for ``Errors``."""
    errors, offsets = y - rules.predict(X), y - baseline
    weights = np.ones(len(y)) if weights is None else weights
    terms = errors**2, abs(errors), offsets**2, abs(offsets), offsets
    return np.array([len(y), weights.sum(), *(weights @ term for term in terms)])


@dataclass(frozen=True)
class Errors:
    """A regression's measures, as ``Residuals`` names them. R² has no interval here."""

    n_rows: int
    rmse: float
    mae: float
    baseline_rmse: float
    baseline_mae: float
    r2: float | None

    @staticmethod
    def of(sums: np.ndarray, weights_are_counts: bool) -> "Errors":
        square, error, plain_square, plain_error, offset = (sums[2:] / sums[1]).tolist()
        variance = plain_square - offset**2
        r2 = 1 - square / variance if variance > 1e-12 * plain_square else None
        return Errors(
            round(sums[1 if weights_are_counts else 0]),
            square**0.5,
            error,
            plain_square**0.5,
            plain_error,
            r2,
        )


@dataclass(frozen=True)
class CountedRows:
    """What a study needs of its sample, when the rows are elsewhere."""

    n_rows: int
    weights: str | None  # the name of their column
    weights_are_counts: bool
    tally: GroupedCounts | None = None

    def __len__(self) -> int:
        return self.n_rows

    @property
    def class_totals(self) -> np.ndarray:
        return np.zeros(0) if self.tally is None else self.tally.counts.sum(axis=0)
