"""Rows that are copies of one another, as a join or oversampling leaves them.

A copy is no new evidence. But equal rows also arise by chance, wherever columns have few values or
depend on one another, and those are evidence. Two things set copies apart: every row repeats in
multiples of one number, or rows repeat that are far too particular to be drawn twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.data.hashing import row_hashes
from skswarm.core.data.table import Table

# Chance gives so many counts a common factor once in 65,000 tables.
_FEWEST_DISTINCT = 16
# How far the chance of a row may be understated, through dependence that its runs of cells miss.
_MARGIN = 10
# A row that chance would repeat more often than this is never taken for a copy.
_MOST_EXPECTED = 0.25
# Fewer copies than this share of the rows, and of each class, move no estimate by much.
_LEAST_SHARE = 0.1
# Tuned on the benchmark tables, and on noisy draws from a few prototypes.
_LEAD_OVER_NEAR = 10
_FEWEST_SHARING = 3
_MAX_COLUMNS = 64
_SAMPLE_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Copies:
    """For each row: the first of its copies, or itself, and how many rows count as one with it."""

    original: np.ndarray
    n_copies: np.ndarray

    @property
    def originals(self) -> np.ndarray:
        """The rows that are no copy of an earlier one."""
        return np.flatnonzero(self.original == np.arange(len(self.original)))


def find_copies(
    table: Table,
    labels: np.ndarray | None = None,
    counts: np.ndarray | None = None,
    share: float = 1.0,
) -> Copies | None:
    """The rows that repeat beyond what chance explains, or None if there are next to none.

    Copies agree in every cell and in their label. With whole ``counts``, ``n_copies`` is what the
    table with each row repeated so often would give. The order of the rows does not matter.
    ``share`` is the part of a larger table's distinct rows that these are, each with its repeats.
    """
    arrays, classes = list(table.arrays), None
    if labels is not None:
        labels = np.asarray(labels)
        if labels.dtype.kind != "f":
            labels = classes = np.unique(labels, return_inverse=True)[1]
        arrays.append(labels)
    weights = np.ones(len(table), np.int64) if counts is None else np.asarray(counts, np.int64)
    rows = np.flatnonzero(weights)
    hashes = row_hashes(arrays, len(table))[rows]
    if weights.max(initial=0) <= 1 and np.diff(np.sort(hashes)).all():
        return None
    _, firsts, group = np.unique(hashes, return_index=True, return_inverse=True)
    firsts, sizes = rows[firsts], np.bincount(group, weights[rows]).astype(np.int64)
    if len(sizes) < _FEWEST_DISTINCT:
        return None
    classes = np.zeros(len(sizes), np.intp) if classes is None else classes[firsts]
    per_original = _copies_per_original(arrays, firsts, sizes, classes, share)
    if per_original.max() == 1:
        return None

    # Equal rows are dealt out in order, so many to each original.
    order = np.argsort(group, kind="stable")
    rows, group = rows[order], group[order]
    before = np.cumsum(weights[rows]) - weights[rows] - (np.cumsum(sizes) - sizes)[group]
    is_first = np.diff(group, prepend=-1) > 0
    is_first |= np.diff(before // per_original[group], prepend=-1) > 0
    original, n_copies = np.arange(len(table)), np.ones(len(table), np.int64)
    original[rows], n_copies[rows] = rows[is_first][np.cumsum(is_first) - 1], per_original[group]
    return Copies(original, n_copies)


def _copies_per_original(
    arrays: Sequence[np.ndarray],
    firsts: np.ndarray,
    sizes: np.ndarray,
    classes: np.ndarray,
    share: float,
) -> np.ndarray:
    """For each distinct row, how many of its repeats are worth one row."""

    def matter(repeats: np.ndarray) -> bool:
        return bool((np.bincount(classes, repeats) > np.maximum(least, 2)).any())

    least, ones = _LEAST_SHARE * np.bincount(classes, sizes), np.ones_like(sizes)
    if not matter(sizes - 1):
        return ones
    # Distinct rows are in the order of their hashes, so the first ones are a random sample.
    columns = _telling_columns(arrays, firsts[:_SAMPLE_ROWS])
    factor = int(np.gcd.reduce(sizes))
    sizes = sizes // factor
    if sizes.max() == 1:
        return ones if _is_design(columns, firsts, share) else ones * factor
    sample = [cells[firsts[:_SAMPLE_ROWS]] for cells in columns]
    is_copied = _beyond_chance(sample, sizes[:_SAMPLE_ROWS], sizes.sum() / share)
    n_found = (sizes[:_SAMPLE_ROWS] - 1)[is_copied].sum()
    if not n_found or n_found < _LEAD_OVER_NEAR * _near_repeats(sample, sizes[:_SAMPLE_ROWS]):
        return ones * factor
    if len(sizes) > _SAMPLE_ROWS:
        is_copied = _beyond_chance([cells[firsts] for cells in columns], sizes, sizes.sum() / share)
    if not matter(is_copied * (sizes - 1) * factor):
        return ones * factor
    return np.where(is_copied, sizes, 1) * factor


def _near_repeats(columns: Sequence[np.ndarray], sizes: np.ndarray) -> float:
    """The distinct rows that would pass for copies without a quarter of the columns, on average.

    Dependence that makes rows equal makes others nearly equal. Copying does not.
    """
    found = []
    for part in range(min(4, len(columns)) if len(columns) > 1 else 0):
        rest = [cells for position, cells in enumerate(columns) if position % 4 != part]
        hashes = row_hashes(rest, len(sizes))
        _, firsts, n_alike = np.unique(hashes, return_index=True, return_counts=True)
        is_copied = _beyond_chance([cells[firsts] for cells in rest], n_alike, len(sizes))
        found.append((n_alike - 1)[is_copied].sum())
    return float(np.mean(found or 0))


def _is_design(columns: Sequence[np.ndarray], rows: np.ndarray, share: float) -> bool:
    """Whether the rows fill so much of their grid that a random draw would have met some twice.

    If they are equally common even so, they are the replicates of a planned experiment.
    """
    log_cells = sum(np.log(len(np.unique(cells[rows]))) for cells in columns)
    return bool(log_cells <= np.log(4 * len(rows) / share))


def _telling_columns(arrays: Sequence[np.ndarray], rows: np.ndarray) -> list[np.ndarray]:
    """The most varied columns, but none that another settles, as a town settles its county."""

    def agreement(cells: np.ndarray) -> int:
        return int(np.square(np.unique(cells[rows], return_counts=True)[1]).sum())

    arrays = sorted(arrays, key=agreement)[:_MAX_COLUMNS]
    codes = np.array([np.unique(cells[rows], return_inverse=True)[1] for cells in arrays])
    is_kept = np.ones(len(arrays), bool)
    for position, own in enumerate(codes):
        firsts = np.unique(own, return_index=True)[1]
        # A column whose values hardly repeat settles every other, and that shows nothing.
        if is_kept[position] and len(firsts) <= 0.75 * len(rows):
            later = codes[position + 1 :]
            is_kept[position + 1 :] &= (later[:, firsts[own]] != later).any(axis=1)
    columns, run, n_alike = [], np.zeros(len(rows), np.intp), len(rows) * (len(rows) - 1) / 2
    for position in np.flatnonzero(is_kept).tolist():
        columns.append(arrays[position])
        run = np.unique(run * len(rows) + codes[position], return_inverse=True)[1]
        n_alike *= (agreement(arrays[position]) / len(rows) - 1) / (len(rows) - 1)
        # These tell all rows apart, though many pairs should agree on them. So they settle the
        # others, as its parts settle a total.
        if run.max() == len(rows) - 1 and n_alike > _MARGIN:
            break
    return columns


def _chances(columns: Sequence[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    """The chance that a new row equals each distinct row.

    A row is cut into runs of cells, each as long as a few other distinct rows share it. Within a
    run the chance is counted, whatever the dependence, and the runs are taken as independent.
    """
    shares, chances = sizes / sizes.sum(), np.ones(len(sizes))
    codes = [np.unique(cells, return_inverse=True)[1] for cells in columns]
    starts = np.zeros(len(sizes), np.intp)
    for start in range(len(codes)):
        waiting = np.flatnonzero(starts == start)
        rows, run = np.arange(len(sizes)), np.zeros(len(sizes), np.intp)
        is_open, run_chances = starts == start, np.ones(len(sizes))
        for end in range(start, len(codes) if len(waiting) else 0):
            run = np.unique(run * len(sizes) + codes[end][rows], return_inverse=True)[1]
            if end > start:
                is_open[rows[np.bincount(run)[run] < _FEWEST_SHARING]] = False
            growing = is_open[rows]
            run_chances[rows[growing]] = np.bincount(run, shares[rows])[run[growing]]
            starts[rows[growing]] = end + 1
            is_needed = (np.bincount(run, growing) > 0)[run]
            rows, run = rows[is_needed], run[is_needed]
            if not len(rows):
                break
        chances *= run_chances
    return chances


def _beyond_chance(columns: Sequence[np.ndarray], sizes: np.ndarray, n_rows: float) -> np.ndarray:
    """The rows that repeat far more than expected, if they are far more than chance would give."""
    expected = _chances(columns, sizes) * n_rows
    is_rare = expected < _MOST_EXPECTED
    is_copied = is_rare & (sizes - 1 > _MARGIN * expected)
    by_chance = expected[expected < 1 / _MARGIN].sum()
    return is_copied & ((sizes - 1)[is_copied].sum() > _MARGIN * by_chance + 2)
