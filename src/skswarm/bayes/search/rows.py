"""A table of states, laid out for counting."""

from typing import NamedTuple

import numpy as np

from skswarm.bayes.search.lanes import as_lanes
from skswarm.core.jit.compiling import kernel


class Rows(NamedTuple):
    """Each distinct row once. The states of all variables are numbered in one run.

    A row is also a list of marks: its states, but for those that are their variable's commonest.
    Those are counted by subtraction, which saves most of the work on skewed data.
    """

    codes: np.ndarray  # [variable, row]
    copies: np.ndarray  # [row]
    starts: np.ndarray  # [row + 1], into marks
    marks: np.ndarray
    first: np.ndarray  # [variable + 1]: the number of its first state
    commonest: np.ndarray  # [variable]
    totals: np.ndarray  # [state]
    lanes: np.ndarray  # from `as_lanes`


def merge_copies(
    codes: np.ndarray, copies: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in order, and their counts. Each given row stands for its ``copies``."""
    whole = np.ascontiguousarray(codes).view(f"V{codes.shape[1]}").ravel()
    if copies is None:
        distinct, copies = np.unique(whole, return_counts=True)
    else:
        distinct, inverse = np.unique(whole, return_inverse=True)
        copies = np.bincount(inverse, copies).astype(np.int64)
    return distinct.view(np.uint8).reshape(len(distinct), codes.shape[1]), copies


def distinct_rows(codes: np.ndarray, n_states: list[int], copies: np.ndarray | None = None) -> Rows:
    """``codes`` is a ``uint8`` for each row and variable."""
    codes, copies = merge_copies(codes, copies)
    totals = [np.bincount(c, copies, size) for c, size in zip(codes.T, n_states, strict=True)]
    commonest = np.array([each.argmax() for each in totals], np.uint8)
    lengths = np.count_nonzero(codes != commonest, axis=1)
    # With rows of one length together, the processor predicts where each row's loop ends.
    order = np.argsort(lengths, kind="stable")
    first = np.cumsum([0, *n_states])
    by_variable, copies = np.ascontiguousarray(codes[order].T), copies[order].astype(np.int64)
    rows = Rows(
        by_variable,
        copies,
        np.append(0, np.cumsum(lengths[order])).astype(np.uint64),
        np.empty(lengths.sum(), np.uint32),
        first,
        first[:-1] + commonest,
        np.concatenate(totals).astype(np.int64),
        as_lanes(by_variable, copies, first, lengths.sum()),
    )
    _mark(codes[order], first, rows.commonest, rows.marks)
    return rows


def recounted(rows: Rows, copies: np.ndarray) -> Rows:
    """The same rows in other numbers. They need no sorting or marking again."""
    kept, lengths = copies > 0, np.diff(rows.starts).astype(np.intp)
    marks, copies = rows.marks[np.repeat(kept, lengths)], copies[kept]
    totals = np.bincount(marks, np.repeat(copies, lengths[kept]), len(rows.totals)).astype(np.int64)
    totals[rows.commonest] = copies.sum() - np.add.reduceat(totals, rows.first[:-1])
    codes = np.ascontiguousarray(rows.codes[:, kept])
    return rows._replace(
        codes=codes,
        lanes=as_lanes(codes, copies, rows.first, len(marks)),
        copies=copies,
        starts=np.append(0, np.cumsum(lengths[kept])).astype(np.uint64),
        marks=marks,
        totals=totals,
    )


@kernel
def _mark(codes: np.ndarray, first: np.ndarray, commonest: np.ndarray, marks: np.ndarray) -> None:
    n_marks = 0
    for row in range(len(codes)):
        for variable in range(len(commonest)):
            state = first[variable] + codes[row, variable]
            if state != commonest[variable]:
                marks[n_marks] = state
                n_marks += 1
