"""A table as the rule searches see it, and the way back from terms to conditions."""

from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from skswarm.core.data.binning import Bins, fit_bins
from skswarm.core.data.blocks import Blocks
from skswarm.core.data.table import Column
from skswarm.core.jit.bits import WORD
from skswarm.core.jit.threads import Map
from skswarm.rules.index.binning import MAX_BINS, sample_for
from skswarm.rules.index.terms import ABOVE, AT_MOST, IN, index_rows
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.conditions import Condition
from skswarm.rules.parts.kernels.coverage import BinIndex, count_bins, count_classes, cover_rule
from skswarm.rules.training import ClassificationData


def merged_runs(terms: np.ndarray) -> dict[int, tuple[int, int]]:
    """For each column of a rule, the run of bins that passes all its terms."""
    runs: dict[int, tuple[int, int]] = {}
    for column, start, stop, _ in terms.tolist():
        low, high = runs.get(column, (start, stop))
        runs[column] = max(low, start), min(high, stop)
    return runs


def scaled_weights(class_weight: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Class weights that shift the counts between classes, and leave their sum alone."""
    class_weight = class_weight / class_weight.max()
    return class_weight * (totals.sum() / (totals @ class_weight))


class BinnedTable:
    """The rows as unweighted bitsets, in an order that does not depend on the table's.

    Whole weights become repeated rows. Other weights, and a table of more than 65,536 rows or
    256 MB of bitsets, give a sample in proportion to the weights.
    """

    def __init__(
        self,
        data: ClassificationData,
        discretize: Callable[[Column, np.ndarray, ClassificationData], Bins],
        seed: np.random.SeedSequence,
        map_: Map,
    ) -> None:
        def fit(column: Column, cells: np.ndarray) -> Bins:
            if column.is_categorical:
                return fit_bins(column, cells, data.weights, MAX_BINS)
            return discretize(column, cells, data)

        table, n_classes = data.table, len(data.class_weight)
        self.bins = list(map_(lambda p: fit(*p), zip(table.columns, table.arrays, strict=True)))
        self._vocabulary = Vocabulary(self.bins, flags=data.flags)
        blocks = Blocks.of(table, self.bins, data.labels, n_classes, data.weights, map_)
        sample = sample_for(self._vocabulary, blocks, seed)
        block, totals = sample.block, data.class_totals
        n_bins = np.array([bins.n_bins for bins in self.bins], np.int64)
        first = np.cumsum(n_bins + 2) - (n_bins + 2)
        below = np.zeros(((n_bins + 2).sum(), block.class_words[-1]), np.uint64)
        index_rows(block.codes, first, n_bins, below)
        self.class_weight = scaled_weights(data.class_weight, totals)
        weight = sample.row_weight * self.class_weight
        self.index = BinIndex(
            block.codes, block.class_words, below, first, n_bins, sample.row_weight, weight
        )
        self.n_classes = n_classes
        self.everyone = below[n_bins[0] + 1].copy()
        self.ordered = np.array([column.kind != "nominal" for column in table.columns])
        # The bins that a term may name. A nominal column's last is only for its rarest categories.
        self.n_values = n_bins - ~self.ordered

    def cover(self, terms: np.ndarray, rows: np.ndarray) -> np.ndarray:
        cover = np.empty_like(rows)
        cover_rule(self.index, rows, terms, len(terms), cover)
        return cover

    def counts(self, rows: np.ndarray) -> np.ndarray:
        counts = np.empty(self.n_classes)
        count_classes(self.index, rows, counts)
        return counts

    def bin_counts(self, rows: np.ndarray, column: int, by_size: bool = False) -> np.ndarray:
        """``[bin, class]``, with the missing bin last. ``by_size`` leaves class weights out."""
        index = self.index._replace(weight=self.index.row_weight) if by_size else self.index
        counts = np.empty((index.n_bins[column] + 1, self.n_classes))
        count_bins(index, rows, column, counts)
        return counts

    def size(self, rows: np.ndarray) -> float:
        return count_classes(self.index, rows, np.empty(self.n_classes))

    def of_class(self, label: int, rows: np.ndarray) -> np.ndarray:
        words, kept = slice(*self.index.class_words[label : label + 2]), np.zeros_like(rows)
        kept[words] = rows[words]
        return kept

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """Where a bitset's rows are in ``index.codes``."""
        return np.flatnonzero(np.unpackbits(rows.astype("<u8").view(np.uint8), bitorder="little"))

    def labels(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.index.class_words * WORD, positions, "right") - 1

    def bitset(self, positions: np.ndarray) -> np.ndarray:
        chosen = np.zeros(self.index.codes.shape[1], bool)
        chosen[positions] = True
        return np.packbits(chosen, bitorder="little").view("<u8").astype(np.uint64)

    def keep_thresholds(self, names: Collection[str]) -> None:
        """Test these columns by their order, even if they are flags."""
        self._vocabulary.flags -= set(names)

    def conditions(self, terms: np.ndarray) -> tuple[Condition, ...]:
        """A rule in the table's units. Terms on one column merge."""
        runs = merged_runs(terms)
        return tuple(c for column, run in runs.items() for c in self._run(column, *run))

    def among(self, column: int, members: Collection[int]) -> Condition:
        """The condition for any set of a nominal column's bins."""
        return self._vocabulary.condition((column, IN, len(members), *sorted(members)))

    def _run(self, position: int, start: int, stop: int) -> Iterable[Condition]:
        bins = self.bins[position]
        column = bins.column
        if start == bins.n_bins:
            return [Condition(column, "is missing")]
        if (start, stop) == (0, bins.n_bins):
            return [Condition(column, "is not missing")]
        if column.kind == "nominal":
            return [self.among(position, range(start, stop))]
        if column.kind == "ordinal":
            ranks: Sequence[float] = [-1, *bins.edges, len(column.categories) - 1]
            if ranks[stop] - ranks[start] == 1:
                return [Condition(column, "==", column.categories[int(ranks[stop])])]
        sides = [(ABOVE, start - 1)] * (start > 0) + [(AT_MOST, stop - 1)] * (stop < bins.n_bins)
        return [self._vocabulary.condition((position, side, 1, edge)) for side, edge in sides]
