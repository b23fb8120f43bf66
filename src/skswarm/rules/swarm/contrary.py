"""Noticing that the data runs against a monotone constraint, as when its sign is reversed."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.partitions.schema import Piece
from skswarm.core.partitions.table import PartitionedTable, piece_rng
from skswarm.rules.training import ClassificationData, PartitionedClassificationData, RegressionData

# Standard errors of a rank correlation. Chance gets so far in one column of 700.
_SURE = 3.0
_ROWS_FROM_WORKERS = 100_000


class ContraryDataWarning(UserWarning):
    """The target moves against a column's ``sign``, which is that of ``monotonic_cst``."""

    def __init__(self, column: str, sign: int, outcome: str) -> None:
        super().__init__(column, sign, outcome)
        self.column, self.sign, self.outcome = column, sign, outcome

    def __str__(self) -> str:
        return (
            f"The data runs against monotonic_cst: {self.sign:+d} for {self.column!r} says that "
            f"{against(self.sign, self.outcome)} Is the sign reversed?"
        )


def against(sign: int, outcome: str) -> str:
    verb = "lowers" if sign > 0 else "raises"
    return f"a higher value never {verb} {outcome}. The data shows the opposite."


def warn_of_contrary_data(
    directions: Mapping[str, int],
    data: ClassificationData | RegressionData | PartitionedClassificationData | PartitionedTable,
    classes: np.ndarray | None = None,
    stacklevel: int = 7,
) -> None:
    """Each column is judged alone, by its rank correlation with the target."""
    if not directions:
        return
    outcome = "the prediction"
    if classes is not None:
        outcome = f"the probability of {classes.tolist()[1]!r} (classes_[1])"
    weights, target, *columns = _rows(data, list(directions))
    for (name, sign), cells in zip(directions.items(), columns, strict=True):
        present = ~np.isnan(cells)
        own = weights[present]
        x, y = _centred_ranks(cells[present], own), _centred_ranks(target[present], own)
        spread = np.sqrt((own @ x**2) * (own @ y**2))
        if sign * (own @ (x * y)) * np.sqrt(own.sum() * data.reliability) < -_SURE * spread:
            warnings.warn(ContraryDataWarning(name, sign, outcome), stacklevel=stacklevel)


def _rows(data: Any, names: list[str]) -> np.ndarray:
    """The weights, the target and these columns, as ``[field, row]``."""
    if isinstance(data, ClassificationData | RegressionData):
        target = data.labels if isinstance(data, ClassificationData) else data.values
        return _stacked(data.table, names, target, data.weights)
    table = data if isinstance(data, PartitionedTable) else data.table
    return np.hstack(table.pieces.total(partial(_drawn, names, _ROWS_FROM_WORKERS / len(table))))


def _drawn(names: list[str], share: float, piece: Piece) -> list[np.ndarray]:
    rows = piece_rng(piece.name, np.zeros(1, int)).random(len(piece.table)) < share
    return [_stacked(piece.table, names, piece.cells, piece.weights)[:, rows]]


def _stacked(
    table: Table, names: list[str], target: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    columns = [np.where(table.missing(name), np.nan, table.column(name)[1]) for name in names]
    return np.array([np.ones(len(table)) if weights is None else weights, target, *columns])


def _centred_ranks(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight below each cell, less the weight above it."""
    codes = np.unique(cells, return_inverse=True)[1]
    tied = np.bincount(codes, weights)
    below = np.cumsum(tied) - tied
    return (2 * below + tied - tied.sum())[codes]
