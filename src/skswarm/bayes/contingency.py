"""A partitioned table as distinct rows of states, which the workers hold and count."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from skswarm.bayes.search.rows import merge_copies
from skswarm.bayes.variables import Variable, training_codes, variable_of
from skswarm.core.data.duplicates import find_copies
from skswarm.core.data.table import Column, Table
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.partitions import Partitions
from skswarm.distributed.schema import Piece
from skswarm.distributed.table import PartitionedTable, piece_rng

# The coordinator gets at most so many distinct rows, and so many cells of them.
MAX_ROWS, _MAX_ROW_CELLS = 2**18, 2**25
_COUNTS_A_ROUND = 2**21
# Half of what the fewest copies that `find_copies` reports would give.
_REPEATS_OF_RARE_ROWS = 1.05

Axes = tuple[int, ...]


@dataclass(frozen=True)
class Contingency:
    """Distinct rows with their counts. Past ``most`` rows it keeps none, in any order of adding."""

    codes: np.ndarray  # [row, variable]
    copies: np.ndarray
    most: float = math.inf

    @property
    def overflowed(self) -> bool:
        return self.most < 0

    def within(self, most: float) -> "Contingency":
        if len(self.copies) <= most:
            return Contingency(self.codes, self.copies, most)
        return Contingency(self.codes[:0], self.copies[:0], -1)

    def without_copies(self) -> "Contingency":
        """Rows that repeat beyond chance count once."""
        # Chance repeats typical rows and copying any, which spares most tables the slow test.
        logs = sum(np.log(np.bincount(each) + 1)[each] for each in self.codes.T)
        if self.copies[logs <= np.quantile(logs, 0.2)].mean() < _REPEATS_OF_RARE_ROWS:
            return self
        columns = (Column(str(x), "numeric") for x in range(self.codes.shape[1]))
        table = Table(tuple(columns), tuple(self.codes.T), len(self.codes))
        found = find_copies(table, None, self.copies)
        return self if found is None else Contingency(self.codes, self.copies // found.n_copies)

    def __add__(self, other: "Contingency") -> "Contingency":
        if self.overflowed or other.overflowed:
            return self.within(-1)
        codes, copies = np.vstack([self.codes, other.codes]), np.append(self.copies, other.copies)
        return Contingency(*merge_copies(codes, copies)).within(self.most)


@dataclass(frozen=True)
class PartitionedStates:
    variables: tuple[Variable, ...]
    n_states: list[int]
    n_rows: int
    parts: Partitions[tuple[str, Contingency]]

    @staticmethod
    def of(data: PartitionedTable, n_bins: int) -> "PartitionedStates":
        variables = []
        for column in data.columns:
            summary = data.summary(column)
            counts: np.ndarray | ValueCounts = summary.values or ValueCounts.of(np.zeros(0))
            if column.is_categorical:
                counts = np.array([summary.categories[value] for value in column.categories])
            variables.append(variable_of(column, counts, len(data), n_bins))
        # A variable remembers its states, so a checkpoint must see it with them from the start.
        n_states = [len(variable.states) for variable in variables]
        parts = data.pieces.map(partial(_contingency, variables)).held()
        return PartitionedStates(tuple(variables), n_states, len(data), parts)

    def gathered(self, seed: np.random.SeedSequence) -> Contingency:
        """The whole table if it has few distinct rows, and otherwise a sample."""
        most = min(MAX_ROWS, _MAX_ROW_CELLS // len(self.variables))
        whole = self.parts.total(partial(_within, most))
        if not whole.overflowed:
            return whole
        return self.parts.total(partial(_drawn, most / self.n_rows, seed.generate_state(2)))

    def count(self, tables: Iterable[Axes]) -> Iterator[np.ndarray]:
        """Each table's counts in all rows, in rounds of bounded size.

        Tables are quickest to count if those that differ only in their first axis are together.
        """
        for batch, shapes in _batches(tables, self.n_states):
            counts = self.parts.total(partial(_counts, batch, self.n_states))
            ends = np.cumsum(list(map(math.prod, shapes)))
            yield from map(np.reshape, np.split(counts, ends[:-1]), shapes)


def _batches(tables: Iterable[Axes], n_states: list[int]) -> Iterator[tuple[list, list]]:
    batch, shapes, size = [], [], 0
    for axes in tables:
        batch.append(axes)
        shapes.append([n_states[x] for x in axes])
        size += math.prod(shapes[-1])
        if size >= _COUNTS_A_ROUND:
            yield batch, shapes
            batch, shapes, size = [], [], 0
    if batch:
        yield batch, shapes


def _contingency(variables: Sequence[Variable], piece: Piece) -> tuple[str, Contingency]:
    codes = [training_codes(each, *piece.table.column(each.name)) for each in variables]
    distinct, copies = merge_copies(np.column_stack(codes))
    return piece.name, Contingency(np.asfortranarray(distinct), copies)


def _within(most: int, part: tuple[str, Contingency]) -> Contingency:
    return part[1].within(most)


def _drawn(share: float, seed: np.ndarray, part: tuple[str, Contingency]) -> Contingency:
    name, table = part
    copies = piece_rng(name, seed).binomial(table.copies, share)
    return Contingency(table.codes[copies > 0], copies[copies > 0])


def _counts(tables: list[Axes], n_states: list[int], part: tuple[str, Contingency]) -> np.ndarray:
    codes, copies = part[1].codes.T, part[1].copies.astype(np.float64)

    @lru_cache(1)
    def cells_of(axes: Axes) -> tuple[np.ndarray, int]:
        cells, size = np.zeros(len(copies), np.intp), 1
        for x in axes:
            cells, size = cells * n_states[x] + codes[x], size * n_states[x]
        return cells, size

    counts = []
    for axes in tables:
        cells, size = cells_of(axes[1:])
        cells = cells + np.multiply(codes[axes[0]], size, dtype=np.intp)
        counts.append(np.bincount(cells, copies, size * n_states[axes[0]]))
    return np.concatenate(counts).astype(np.int64)
