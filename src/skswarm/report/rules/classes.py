"""The parts of a report that judge any classifier: its errors, ranking and calibration."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skswarm.evaluation.measures import GroupedCounts, Roc
from skswarm.report.rules import plots

_LARGEST_MATRIX = 26
_CLASSES_IN_SHORT_MATRIX = 12
_LISTED_MISTAKES = 10


class Confusion(NamedTuple):
    """A matrix that fits a page. Past ``labels``, a last row and column may pool other classes."""

    labels: list[Any]
    cells: list[list[float]]
    n_pooled: int
    mistakes: list[tuple[Any, Any, float]]


class ClassLine(NamedTuple):
    label: Any
    weight: float
    recall: float
    precision: float | None
    roc: Roc | None


class Curves(NamedTuple):
    """Plots of some classes, each against the rest. One class alone gets the KS plot too."""

    labels: list[Any]
    rocs: list[Roc]
    roc: str
    ks: str | None
    calibration: str


def confusion(tally: GroupedCounts, classes: Sequence[Any]) -> Confusion:
    matrix = tally.confusion
    if len(classes) <= _LARGEST_MATRIX:
        return Confusion(list(classes), matrix.tolist(), 0, [])
    order = _commonest_first(tally)
    starts = np.arange(_CLASSES_IN_SHORT_MATRIX + 1)
    pooled = np.add.reduceat(np.add.reduceat(matrix[np.ix_(order, order)], starts), starts, axis=1)
    wrong = [(true, said) for true, said in np.argwhere(matrix).tolist() if true != said]
    worst = sorted(wrong, key=lambda cell: -matrix[cell])[:_LISTED_MISTAKES]
    return Confusion(
        [classes[label] for label in order[:_CLASSES_IN_SHORT_MATRIX]],
        pooled.tolist(),
        len(classes) - _CLASSES_IN_SHORT_MATRIX,
        [(classes[true], classes[said], matrix[true, said]) for true, said in worst],
    )


def class_lines(tally: GroupedCounts, classes: Sequence[Any]) -> list[ClassLine]:
    """Each class that has rows, the commonest first."""
    matrix = tally.confusion
    right, true, said = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    return [
        ClassLine(
            classes[k],
            true[k],
            right[k] / true[k],
            right[k] / said[k] if said[k] else None,
            tally.roc(k),
        )
        for k in _commonest_first(tally)
        if true[k]
    ]


def curves(tally: GroupedCounts, classes: Sequence[Any], positive: int | None) -> Curves | None:
    """The plots of the positive class, or else of the commonest."""
    wanted = _commonest_first(tally)[: len(plots.COLOURS)] if positive is None else [positive]
    rocs = {label: roc for label in wanted if (roc := tally.roc(label)) is not None}
    if not rocs:
        return None
    bins = [tally.calibration(label) for label in rocs]
    return Curves(
        [classes[label] for label in rocs],
        list(rocs.values()),
        plots.roc_plot(list(rocs.values())),
        None if positive is None else plots.ks_plot(rocs[positive]),
        plots.calibration_plot(bins),
    )


def _commonest_first(tally: GroupedCounts) -> list[int]:
    return np.argsort(-tally.class_shares, kind="stable").tolist()
