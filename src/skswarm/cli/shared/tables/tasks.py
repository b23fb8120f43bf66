"""Whether a target holds classes, or numbers to predict."""

from typing import Literal

import numpy as np

from skswarm.cli.shared.console import note
from skswarm.core.data.table import Column
from skswarm.report.wording import count

Task = Literal["classification", "regression"]

# More distinct numbers than this look like a measurement; fewer may be grades.
_MOST_GRADES = 20
_FEWEST_ROWS_PER_CLASS = 4
_MOST_SCATTERED_CODES = 100
_FEWEST_STEPS_OF_A_SCALE = 5
# Of the logarithms of neighbouring values' frequencies. Shuffled codes give about zero.
_SMOOTH_CORRELATION = 0.7
_PEAK_TO_TAIL = 10


def choose_task(
    column: Column,
    cells: np.ndarray,
    implied: tuple[Task, str] | None,
    counts: np.ndarray | None = None,
) -> Task:
    """The task when --task names none. ``implied`` is one that an option needs, and that option.

    A note tells of each choice that a user might have made otherwise.
    """
    if column.is_categorical:
        return task_of_values(column, np.zeros(0), np.zeros(0), implied)
    counts = np.ones(len(cells)) if counts is None else counts
    known = ~np.isnan(cells) & (counts > 0)
    values, which = np.unique(cells[known], return_inverse=True)
    return task_of_values(column, values, np.bincount(which, counts[known]).astype(int), implied)


def task_of_values(
    column: Column, values: np.ndarray, rows: np.ndarray, implied: tuple[Task, str] | None
) -> Task:
    """As ``choose_task``, from the distinct numbers and their rows."""
    if implied is not None and implied[0] == "regression":
        return "regression"
    if column.is_categorical:
        return "classification"
    has = f"has {count(len(values), 'distinct value')} in {count(rows.sum(), 'row')}"
    if _is_continuous(values, rows):
        if column.kind == "date" or implied is not None:
            cause = "rules predict no dates" if implied is None else f"{implied[1]} is for classes"
            raise ValueError(
                f"The target {column.name!r} looks continuous: it {has}, and {cause}. "
                "If each value is a class, pass --task classification."
            )
    elif implied is not None or column.kind == "date" or not _is_quantity(values, rows):
        may_be_scale = implied is None and column.kind == "numeric"
        if len(values) > _MOST_GRADES or (may_be_scale and len(values) >= _FEWEST_STEPS_OF_A_SCALE):
            note(
                f"Each of the {len(values):,} values of {column.name!r} is taken as a class."
                + (" To predict it as a number, pass --task regression." if may_be_scale else "")
            )
        return "classification"
    note(
        f"The target {column.name!r} {has}, so this is a regression. "
        "If each value is a class, pass --task classification."
    )
    return "regression"


def _is_continuous(values: np.ndarray, rows: np.ndarray) -> bool:
    many, thin = len(values) > _MOST_GRADES, len(values) * _FEWEST_ROWS_PER_CLASS > rows.sum()
    return many + int(thin) + bool((values % 1).any()) >= 2


def _is_quantity(values: np.ndarray, rows: np.ndarray) -> bool:
    """Whether whole numbers that often repeat are prices or counts, rather than codes."""
    if len(values) <= _MOST_GRADES:
        return False
    is_numbering = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    if len(values) > _MOST_SCATTERED_CODES and not is_numbering:
        return True
    # A count's frequencies rise and fall by degrees; a code's say nothing of the next one's.
    heights = np.log(rows) - np.log(rows).mean()
    is_smooth = heights[1:] @ heights[:-1] > _SMOOTH_CORRELATION * (heights @ heights)
    return bool(is_smooth and rows.max() >= _PEAK_TO_TAIL * rows.min())
