"""Noticing that the data runs against a constraint on order, as when its sign is reversed."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np

from skswarm.core.data.table import Table
from skswarm.rules.dominance import Dominance
from skswarm.rules.model.conditions import Condition
from skswarm.rules.training import TrainingData

# Standard errors of a rank correlation. Chance gets so far in one column of 700.
_SURE = 3.0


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
    data: TrainingData,
    classes: np.ndarray | None = None,
    stacklevel: int = 7,
    dominance: Sequence[Dominance] = (),
) -> None:
    """Each column or dominance is judged alone, by its rank correlation with the target."""
    if not (directions or dominance):
        return
    outcome, which = "the prediction", ""
    if classes is not None:
        outcome, which = f"the probability of {classes.tolist()[1]!r}", " (classes_[1])"
    compared = [column.name for pair in dominance for column in pair.columns]
    table, target, weights = data.sampled(list(dict.fromkeys([*directions, *compared])))

    def is_contrary(cells: np.ndarray, rows: np.ndarray, sign: int) -> bool:
        own = weights[rows]
        x, y = _centred_ranks(cells[rows], own), _centred_ranks(target[rows], own)
        spread = np.sqrt((own @ x**2) * (own @ y**2))
        return sign * (own @ (x * y)) * np.sqrt(own.sum() * data.reliability) < -_SURE * spread

    for name, sign in directions.items():
        if is_contrary(table.column(name)[1], ~table.missing(name), sign):
            warnings.warn(ContraryDataWarning(name, sign, outcome + which), stacklevel=stacklevel)
    for pair in dominance:
        upper, lower = _only(pair.higher, pair.lower, table), _only(pair.lower, pair.higher, table)
        if is_contrary(upper, upper | lower, 1):
            warnings.warn(
                f"The data runs against the dominance by which {outcome} is never lower with "
                f"{pair.higher} than with {pair.lower}. Is the pair reversed?",
                stacklevel=stacklevel,
            )


def _only(met: Condition, failed: Condition, table: Table) -> np.ndarray:
    is_known = ~table.missing(failed.column.name) | failed.tests_missing | met.tests_missing
    return met.holds(table) & ~failed.holds(table) & is_known


def _centred_ranks(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight below each cell, less the weight above it."""
    codes = np.unique(cells, return_inverse=True)[1]
    tied = np.bincount(codes, weights)
    below = np.cumsum(tied) - tied
    return (2 * below + tied - tied.sum())[codes]
