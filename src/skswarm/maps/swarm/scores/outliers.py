"""How unusual a row is: its distance to the nearest few of a sample of the training rows.

The score is the root mean square of those distances, so its square is a sum over the columns.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from skswarm.core.data.table import Column, Table
from skswarm.core.data.vectors import LEAST_SPREAD, MAX_VALUE, column_numbers
from skswarm.core.jit.threads import Map
from skswarm.maps.items import COSINE, Items
from skswarm.maps.neighbours import nearest

N_REFERENCES = 256
N_REASONS, NO_REASON = 3, -1
# On the benchmark's tuning tables, shares from 3% to 10% do equally well, and 25% does worse.
_NEIGHBOUR_SHARE, _LEAST_NEIGHBOURS = 0.04, 5
# A column is named if it adds at least this share of what the leading one adds, and if so much
# of that is the row's distance from its neighbours' mean: for a category, if so many differ.
_LEAST_PART, _ONE_SIDED = 0.25, 2 / 3
_BLOCK_CELLS = 2**20


class Unusual(NamedTuple):
    scores: np.ndarray  # [row]
    reasons: np.ndarray  # [row, rank]: positions among the scorer's columns, then NO_REASON


@dataclass(frozen=True, eq=False)
class TableScorer:
    """For a table's cells as they were given, whatever the map made of them."""

    columns: tuple[Column, ...]  # the ordered ones first
    centres: np.ndarray  # [ordered column]
    spreads: np.ndarray  # [ordered column]
    costs: tuple[np.ndarray, ...]  # [nominal column][category, and last an unseen one]
    references: np.ndarray  # [reference, column]: numbers, ranks and codes, or NaN
    usual: np.ndarray  # [column]: what it adds for most rows, and so for a blank
    unit: float = 1.0

    @staticmethod
    def of(table: Table, rng: np.random.Generator) -> "TableScorer | None":
        """None if no column tells rows apart."""
        cells = {column: column_numbers(table, column) for column in table.columns}
        known = {column: own[~np.isnan(own)] for column, own in cells.items()}
        columns = [column for column in cells if _is_telling(column, known[column])]
        if not columns:
            return None
        ordered = [column for column in columns if column.kind != "nominal"]
        nominal = [column for column in columns if column.kind == "nominal"]
        sample = rng.permutation(len(table))[:N_REFERENCES]
        centres, spreads = np.reshape([_moments(known[c]) for c in ordered], (-1, 2)).T
        costs = tuple(_costs(column, known[column]) for column in nominal)
        references = np.column_stack([cells[column][sample] for column in ordered + nominal])
        scorer = TableScorer(
            (*ordered, *nominal), centres, spreads, costs, references, np.zeros(len(columns))
        )
        parts = scorer._parts(references)[0]
        usual = np.ma.median(np.ma.masked_invalid(parts), axis=0).filled(0)
        totals = np.where(np.isnan(parts), usual, parts).sum(axis=1)
        return replace(scorer, usual=usual, unit=_unit(np.sqrt(totals)))

    def score(self, table: Table, map_: Map = map) -> Unusual:
        cells = [column_numbers(table, column) for column in self.columns]

        def score_block(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            parts, is_apart = self._parts(np.column_stack([own[rows] for own in cells]))
            totals = np.where(np.isnan(parts), self.usual, parts).sum(axis=1)
            return np.sqrt(totals) / self.unit, _leading(
                sparse.csr_array(np.where(is_apart, parts, 0))
            )

        size = max(64, _BLOCK_CELLS // max(self.references.shape))
        blocks = map_(score_block, gen_batches(len(table), size))
        return Unusual(*map(np.concatenate, zip(*blocks, strict=True)))

    def alike(self, table: Table) -> np.ndarray:
        """``[row, neighbour, column]``: the cells with which a few rows are compared."""
        cells = np.column_stack([column_numbers(table, column) for column in self.columns])
        return self.references[self._neighbours(cells)]

    def _parts(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """``[row, column]``: the mean squared difference from the neighbours, or NaN for a blank;
        and whether the row stands apart from them there, and not among them.
        """
        (numbers, codes), (theirs, their_codes) = self._split(cells), self._complete()
        neighbours, steps = self._neighbours(cells), np.sqrt(self._mismatch_costs(codes))
        sums, squares = np.zeros((2, *cells.shape))
        for rank in neighbours.T:
            apart = np.hstack([numbers - theirs[rank], steps * (codes != their_codes[rank])])
            sums += apart
            squares += apart**2
        means, parts = sums / neighbours.shape[1], squares / neighbours.shape[1]
        return np.where(np.isnan(cells), np.nan, parts), means**2 > _ONE_SIDED * parts

    def _neighbours(self, cells: np.ndarray) -> np.ndarray:
        """Over the columns in which the row has a value."""
        (numbers, codes), (theirs, their_codes) = self._split(cells), self._complete()
        # A row's own squares are the same for every reference, so they are left out.
        apart = np.hstack([np.nan_to_num(numbers), ~np.isnan(numbers)]) @ np.vstack(
            [-2 * theirs.T, theirs.T**2]
        )
        for own, costs, others in zip(
            codes.T, self._mismatch_costs(codes).T, their_codes.T, strict=True
        ):
            kinds, first, kind = np.unique(own, return_index=True, return_inverse=True)
            apart += (costs[first, None] * (kinds[:, None] != others))[kind]
        count = _n_nearest(len(theirs))
        found = np.argpartition(apart, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(apart, found, 1).argsort(axis=1, kind="stable")
        return np.take_along_axis(found, order, 1)[:, 1:]  # The nearest may be the row itself.

    def _split(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        numbers, codes = np.hsplit(cells, [len(self.centres)])
        return ((numbers - self.centres) / self.spreads).clip(-MAX_VALUE, MAX_VALUE), codes

    def _complete(self) -> tuple[np.ndarray, np.ndarray]:
        """The references, with means and modes for blanks, which would vouch for any value."""
        numbers, codes = self._split(self.references)
        modes = [costs.argmin() for costs in self.costs]
        return np.nan_to_num(numbers), np.where(np.isnan(codes), modes, codes)

    def _mismatch_costs(self, codes: np.ndarray) -> np.ndarray:
        found = np.zeros(codes.shape)
        for position, costs in enumerate(self.costs):
            known = ~np.isnan(codes[:, position])
            found[known, position] = costs[codes[known, position].clip(-1).astype(int)]
        return found


@dataclass(frozen=True, eq=False)
class ItemScorer:
    """For rows that are known by a map's dissimilarity. Only sparse vectors have reasons."""

    references: np.ndarray  # positions among the map's items
    unit: float = 1.0

    @staticmethod
    def of(items: Items, counts: np.ndarray, rng: np.random.Generator) -> "ItemScorer":
        """An item stands for ``counts`` rows."""
        sample = rng.permutation(np.repeat(np.arange(items.n_items), counts))[:N_REFERENCES]
        return ItemScorer(sample, _unit(ItemScorer(sample).score(items.take(sample), items).scores))

    def score(self, rows: Items, items: Items, map_: Map = map) -> Unusual:
        references = items.take(self.references)
        count = _n_nearest(references.n_items)
        indices, distances = (
            found[:, count > 1 :] for found in nearest(rows, references, count, map_)
        )
        # The cosine dissimilarity is half of a squared distance already.
        lengths = np.sqrt(distances) if items.kind == COSINE else distances
        reasons = np.full((rows.n_items, N_REASONS), NO_REASON)
        if rows.is_sparse and rows.values.shape[1]:
            own, theirs = rows.matrix(), references.matrix()
            for block in gen_batches(rows.n_items, N_REFERENCES):
                reasons[block] = _leading(_sparse_parts(own[block], theirs, indices[block]))
        return Unusual(np.hypot.reduce(lengths, axis=1) / self.unit, reasons)


def _is_telling(column: Column, cells: np.ndarray) -> bool:
    """Not a constant, nor names or remarks, in which nearly every row differs from every other."""
    if not len(cells) or not np.ptp(cells):
        return False
    return column.kind != "nominal" or len(np.unique(cells)) <= max(len(cells) / 2, 2)


def _moments(cells: np.ndarray) -> tuple[float, float]:
    """The mean and deviation with wild cells pulled in, so that one does not hide the next."""
    low = np.quantile(cells, 0.025, method="higher")
    high = np.quantile(cells, 0.975, method="lower")
    if low < high:
        cells = cells.clip(low - 2 * (high - low), high + 2 * (high - low))
    return cells.mean(), max(cells.std(), LEAST_SPREAD)


def _costs(column: Column, codes: np.ndarray) -> np.ndarray:
    """A mismatch costs 1, plus the squared z-score of a number that is as rare as the category."""
    counts = np.bincount(codes.astype(int), minlength=len(column.categories) + 1).clip(0.5)
    return 1 + 2 * np.log(counts.max() / counts)


def _n_nearest(n_references: int) -> int:
    return min(n_references, 1 + max(_LEAST_NEIGHBOURS, round(_NEIGHBOUR_SHARE * n_references)))


def _unit(scores: np.ndarray) -> float:
    return max(float(np.median(scores[scores > 0])), LEAST_SPREAD) if scores.any() else 1.0


def _sparse_parts(
    rows: sparse.csr_array, references: sparse.csr_array, neighbours: np.ndarray
) -> sparse.csr_array:
    n_rows, count = neighbours.shape
    mean = sparse.csr_array(
        (np.full(neighbours.size, 1 / count), neighbours.ravel(), np.arange(n_rows + 1) * count),
        (n_rows, references.shape[0]),
    )
    return rows * rows - 2 * rows * (mean @ references) + mean @ (references * references)


def _leading(parts: sparse.csr_array) -> np.ndarray:
    """``[row, rank]``: the columns that add most."""
    entries = parts.tocoo()
    most = np.zeros(parts.shape[0])
    np.maximum.at(most, entries.row, entries.data)
    kept = np.flatnonzero(entries.data > np.maximum(_LEAST_PART * most[entries.row], 1e-12))
    kept = kept[np.lexsort((entries.col[kept], -entries.data[kept], entries.row[kept]))]
    rows, columns = entries.row[kept], entries.col[kept]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    found, is_named = np.full((parts.shape[0], N_REASONS), NO_REASON), ranks < N_REASONS
    found[rows[is_named], ranks[is_named]] = columns[is_named]
    return found
