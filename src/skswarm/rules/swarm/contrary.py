"""Noticing that the data runs against a monotone constraint, as when its sign is reversed."""

import warnings
from collections.abc import Mapping

import numpy as np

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
) -> None:
    """Each column is judged alone, by its rank correlation with the target."""
    if not directions:
        return
    outcome = "the prediction"
    if classes is not None:
        outcome = f"the probability of {classes.tolist()[1]!r} (classes_[1])"
    table, target, weights = data.sampled(list(directions))
    for name, sign in directions.items():
        cells, present = table.column(name)[1], ~table.missing(name)
        own = weights[present]
        x, y = _centred_ranks(cells[present], own), _centred_ranks(target[present], own)
        spread = np.sqrt((own @ x**2) * (own @ y**2))
        if sign * (own @ (x * y)) * np.sqrt(own.sum() * data.reliability) < -_SURE * spread:
            warnings.warn(ContraryDataWarning(name, sign, outcome), stacklevel=stacklevel)


def _centred_ranks(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight below each cell, less the weight above it."""
    codes = np.unique(cells, return_inverse=True)[1]
    tied = np.bincount(codes, weights)
    below = np.cumsum(tied) - tied
    return (2 * below + tied - tied.sum())[codes]
