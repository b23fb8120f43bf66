"""The rows that a table with numbers is scored on: no copies, and a sample of a long table.

They are chosen and ordered by their hashes, so neither their order nor their partitions matter.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from skswarm.bayes.numeric.terms import Terms, terms_of
from skswarm.bayes.variables import Variable, training_codes
from skswarm.core.data.duplicates import find_copies
from skswarm.core.data.table import Column, Table
from skswarm.core.partitions import InMemory, Partitions
from skswarm.distributed.distinct_rows import DistinctRows
from skswarm.distributed.schema import Piece
from skswarm.distributed.table import PartitionedTable

# A table keeps about so many cells, but at least so many rows, which show a correlation of 0.04.
_CELLS, MIN_ROWS = 2**18, 2**14
# With fewer repeats than this for each distinct row, a sample of those is like one of all rows.
_FEW_REPEATS = 1.02


def is_number(variable: Variable) -> bool:
    return not variable.column.is_categorical and len(set(variable.bounds)) > 1


@dataclass(frozen=True)
class ScoredRows:
    terms: Terms
    cells: Sequence[np.ndarray]  # from which the terms were made
    is_drawn: np.ndarray  # [column, row]: the cells that were imputed
    n_rows: int  # of the whole table, where copies count once
    parts: Partitions[Table] | None  # all rows, if they say more than the sample
    n_copies: int  # of each of those

    @staticmethod
    def of(
        data: Table | PartitionedTable, variables: Sequence[Variable], seed: np.random.SeedSequence
    ) -> "ScoredRows":
        limit, rng = max(MIN_ROWS, _CELLS // len(variables)), np.random.default_rng(0)
        read: Callable[[Table], Table] = partial(_cells, variables)
        parts: Partitions[Table] = (
            InMemory(data) if isinstance(data, Table) else data.pieces.map(_table)
        ).map(read)
        rows = parts.total(partial(_distinct, limit))
        counts, n_copies = rows.repeats.astype(np.int64), np.ones(1, int)
        table = Table(tuple(map(_column, variables)), tuple(rows.arrays), len(counts))
        if (copies := find_copies(table, None, counts, rows.share)) is not None:
            counts, n_copies = counts // copies.n_copies, copies.n_copies
        n_rows = round(len(data) * counts.sum() / rows.repeats.sum())
        if rows.share < 1 and counts.mean() > _FEW_REPEATS:
            if isinstance(data, Table):
                cells = read(data.take(rng.choice(len(data), limit, replace=False))).arrays
            else:
                cells = read(data.sample(limit, seed)).arrays
        else:
            if counts.sum() > limit:
                counts = rng.binomial(counts, limit / counts.sum())
            cells = tuple(np.repeat(each, counts) for each in table.arrays)
        # Rows that were copied unevenly, as by oversampling, go together in ways of their own.
        says_more = n_rows > limit and not np.ptp(n_copies)
        terms, is_drawn = terms_of(cells)
        return ScoredRows(
            terms, cells, is_drawn, n_rows, parts if says_more else None, int(n_copies[0])
        )


def _table(piece: Piece) -> Table:
    return piece.table


def _column(variable: Variable) -> Column:
    if is_number(variable):
        return Column(variable.name, "numeric")
    return Column(variable.name, "nominal", tuple(range(len(variable.states))))


def _cells(variables: Sequence[Variable], table: Table) -> Table:
    """Numbers as they are, and states for all else. So an identifier sets no copy apart."""

    def cells(variable: Variable) -> np.ndarray:
        column, own = table.column(variable.name)
        return (
            own + 0.0
            if is_number(variable)
            else training_codes(variable, column, own).astype(np.int32)
        )

    return Table.of([(_column(each), cells(each)) for each in variables], len(table))


def _distinct(limit: int, table: Table) -> DistinctRows:
    no_target = Column("", "numeric"), np.full(len(table), np.nan)
    return DistinctRows.of(table, no_target, None, limit, table.arrays)
