"""A site's exact tables. Each person adds at most ``UNIT`` to each table, all in whole numbers."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from skswarm.pooling.plan import Plan

UNIT = 2**20  # A double adds up 2**33 of them exactly.
_BLOCK_ROWS = 2**17


class BinnedRows(NamedTuple):
    bins: np.ndarray  # [column, row]
    outcomes: np.ndarray  # a class's position, or a number's share of its range; else NaN
    persons: np.ndarray | None = None


def exact_tables(plan: Plan, parts: Iterable[BinnedRows]) -> list[np.ndarray]:
    """The tables of ``plan.shapes``. Without persons, only one part is held at a time."""
    tables = [np.zeros(shape, np.int64) for shape in plan.shapes]
    for rows, weights in _weighted(parts):
        for start in range(0, len(weights), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            found = _tables(plan, rows.bins[:, block], rows.outcomes[block], weights[block])
            for table, counts in zip(tables, found, strict=True):
                table += counts.astype(np.int64).reshape(table.shape)
    return tables


def _weighted(parts: Iterable[BinnedRows]) -> Iterator[tuple[BinnedRows, np.ndarray]]:
    """A person's rows share one unit, wherever they lie."""
    held = []
    for rows in parts:
        if rows.persons is None:
            yield rows, np.full(len(rows.outcomes), float(UNIT))
        else:
            held.append(rows)
    if held:
        bins, outcomes, persons = (np.concatenate(each, -1) for each in zip(*held, strict=True))
        _, person, n_rows = np.unique(persons, return_inverse=True, return_counts=True)
        yield BinnedRows(bins, outcomes), (UNIT // n_rows).astype(float)[person]


def _tables(
    plan: Plan, bins: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
) -> Iterator[np.ndarray]:
    target, known = plan.target, ~np.isnan(outcomes)
    unlabelled = weights[~known].sum()
    bins, outcomes, weights = bins[:, known], outcomes[known], weights[known]
    if target.classes:
        parts = [(bins[:, outcomes == k], weights[outcomes == k]) for k in range(target.n_outcomes)]
        by_target = [own for _, own in parts]
    else:
        high = np.floor(weights * outcomes)
        parts = [(bins, weights - high), (bins, high)]
        ends = np.floor(weights * (1 - outcomes) ** 2), np.floor(weights * outcomes**2)
        by_target = [ends[0], weights - ends[0] - ends[1], ends[1]]
    yield np.array([*(own.sum() for own in by_target), unlabelled])
    for place, column in enumerate(plan.columns):
        yield np.array([np.bincount(own[place], w, column.n_bins) for own, w in parts])
    sizes = [column.n_pair_bins for column in plan.columns]
    joined = [
        ([column.pair_bins[cells] for column, cells in zip(plan.columns, own, strict=True)], w)
        for own, w in parts
    ]
    for i, j in plan.pairs:
        size = sizes[i] * sizes[j]
        yield np.array([np.bincount(own[i] * sizes[j] + own[j], w, size) for own, w in joined])
