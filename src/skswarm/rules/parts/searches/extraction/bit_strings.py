"""TACO-miner's strings: a bit for each bin, read as OR within a column and AND across columns."""

import numpy as np
from scipy import sparse

from skswarm.core.data.binning import BIN
from skswarm.core.data.table import MISSING_CODE, Table
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.matching import matched_table
from skswarm.rules.parts.kernels.binned import BinnedTable
from skswarm.rules.parts.kernels.coverage import COLUMN


class StringCode:
    """The bins that have a bit. A category with too few rows for a rule has none."""

    def __init__(self, table: BinnedTable, rows: np.ndarray, min_size: float) -> None:
        self.binning = table.bins
        self.bins: dict[int, np.ndarray] = {}
        for column, n_values in enumerate(table.n_values.tolist()):
            counts = table.bin_counts(rows, column, by_size=True)
            bins = np.flatnonzero(table.ordered[column] | (counts[:n_values].sum(1) >= min_size))
            if len(bins) > 1:
                self.bins[column] = bins
        self.first = np.cumsum([0, *map(len, self.bins.values())])
        self.size = int(self.first[-1])

    def inputs(self, codes: np.ndarray) -> sparse.csr_array:
        """Rows as strings, from their bins by ``[column, row]``. A missing cell sets no bit."""
        bits = np.empty((codes.shape[1], len(self.bins)), np.int32)
        for j, (column, bins) in enumerate(self.bins.items()):
            bit_of = np.full(self.binning[column].n_bins + 1, -1)
            bit_of[bins] = self.first[j] + np.arange(len(bins))
            bits[:, j] = bit_of[codes[column]]
        present = bits >= 0
        parts = np.ones(present.sum()), bits[present], np.append(0, present.sum(axis=1).cumsum())
        return sparse.csr_array(parts, shape=(len(bits), self.size))

    def read(self, table: Table) -> sparse.csr_array:
        """New rows as strings. An unseen category sets no bit."""
        codes = np.zeros((len(self.binning), len(table)), BIN)
        used = matched_table(table, [self.binning[column].column for column in self.bins])
        for column, found, cells in zip(self.bins, used.columns, used.arrays, strict=True):
            binning = self.binning[column]
            if found.is_categorical:
                known = {value: code for code, value in enumerate(binning.column.categories)}
                recode = [known.get(value, MISSING_CODE) for value in found.categories]
                cells = np.array([*recode, MISSING_CODE])[cells]
            codes[column] = binning.encode(cells)
        return self.inputs(codes)

    def boxes(self, table: BinnedTable, strings: np.ndarray) -> tuple["SetTable", np.ndarray]:
        """A table that can cover the strings, and ``[string, column]`` a term of it for each.

        A column whose bits are all alike gets an empty run. An ordered one gets its longest run
        of set bits, as a rule cannot join intervals with OR.
        """
        sets: list[tuple[int, np.ndarray]] = []
        boxes = np.zeros((len(strings), len(self.bins), 3), np.int64)
        for j, (column, bins) in enumerate(self.bins.items()):
            bits = strings[:, self.first[j] : self.first[j + 1]]
            mixed = bits.any(axis=1) & ~bits.all(axis=1)
            if table.ordered[column]:
                term = np.broadcast_arrays(column, *longest_runs(bits[mixed]))
            else:
                distinct, which = np.unique(bits[mixed], axis=0, return_inverse=True)
                term = np.broadcast_arrays(len(table.bins) + len(sets) + which.ravel(), 0, 1)
                sets += [(column, bins[members]) for members in distinct]
            boxes[mixed, j] = np.column_stack(term)
        return SetTable(table, sets), boxes


def longest_runs(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and stop of the first longest run of set bits in each row."""
    ends = np.arange(1, bits.shape[1] + 1)
    lengths = ends - np.maximum.accumulate(np.where(bits, 0, ends), axis=1)
    stops = lengths.argmax(axis=1) + 1
    return stops - lengths.max(axis=1), stops


class SetTable(BinnedTable):
    """A table with one more column for each set of categories, whose bin 0 is the set's rows."""

    def __init__(self, table: BinnedTable, sets: list[tuple[int, np.ndarray]]) -> None:
        vars(self).update(vars(table))
        self._sets, index = sets, table.index
        below = np.zeros((len(sets), 2, len(table.everyone)), np.uint64)
        for bitsets, (column, bins) in zip(below, sets, strict=True):
            places = index.first[column] + bins
            bitsets[1] = np.bitwise_xor.reduce(index.below[places + 1] ^ index.below[places])
        self.index = index._replace(
            below=np.concatenate([index.below, below.reshape(-1, len(table.everyone))]),
            first=np.append(index.first, len(index.below) + 2 * np.arange(len(sets))),
            n_bins=np.append(index.n_bins, np.full(len(sets), 2)),
        )

    def conditions(self, terms: np.ndarray) -> tuple[Condition, ...]:
        is_set = terms[:, COLUMN] >= len(self.bins)
        sets = [self._sets[column - len(self.bins)] for column in terms[is_set, COLUMN]]
        among = [self.among(column, bins.tolist()) for column, bins in sets]
        return *among, *super().conditions(terms[~is_set])
