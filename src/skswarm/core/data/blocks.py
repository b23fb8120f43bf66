"""Fixed blocks of binned rows, whose statistics add up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple, TypeVar

import numpy as np

from skswarm.core.data.binning import BIN, BLOCK_ROWS, Bins
from skswarm.core.data.table import Table
from skswarm.core.jit.bits import WORD
from skswarm.core.jit.threads import Map

PADDING = np.iinfo(BIN).max

Statistic = TypeVar("Statistic")


class Block(NamedTuple):
    """Binned rows, sorted by class. Each class is padded to whole words of 64 rows, so the
    popcount of a stretch of a bitset is a class count."""

    codes: np.ndarray  # [column, row]; PADDING where there is no row
    class_words: np.ndarray  # class k has the words from class_words[k] to class_words[k + 1]
    weights: np.ndarray  # [row], or empty when every row weighs one
    numbers: np.ndarray  # [field, row]: raw cells for a search that needs them, or no fields

    @staticmethod
    def of(
        codes: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        weights: np.ndarray | None = None,
        numbers: np.ndarray | None = None,
    ) -> "Block":
        """Lay out rows that are already in class order."""
        sizes = np.bincount(labels, minlength=n_classes)
        class_words = np.concatenate([[0], np.cumsum(-(-sizes // WORD))])
        padded = np.full((len(codes), class_words[-1] * WORD), PADDING, BIN)
        padded_weights = np.zeros(0 if weights is None else padded.shape[1])
        padded_numbers = np.zeros((0 if numbers is None else len(numbers), padded.shape[1]))
        for size, stop, word in zip(sizes, np.cumsum(sizes), class_words, strict=False):
            source, place = slice(stop - size, stop), slice(word * WORD, word * WORD + size)
            padded[:, place] = codes[:, source]
            if weights is not None:
                padded_weights[place] = weights[source]
            if numbers is not None:
                padded_numbers[:, place] = numbers[:, source]
        return Block(padded, class_words, padded_weights, padded_numbers)

    def stretch(self, label: int) -> slice:
        """Where one class's rows are, without their padding."""
        start, stop = self.class_words[label : label + 2] * WORD
        return slice(start, start + np.count_nonzero(self.codes[0, start:stop] != PADDING))

    def rows_of(self, label: int) -> tuple[np.ndarray, np.ndarray]:
        """The codes and weights of one class's rows."""
        rows = self.stretch(label)
        codes = self.codes[:, rows]
        return codes, self.weights[rows] if len(self.weights) else np.ones(codes.shape[1])


@dataclass(frozen=True)
class Blocks:
    """A labelled table in blocks. A search sees it only through ``total``, or as a sample."""

    blocks: Sequence[Block]
    class_totals: np.ndarray
    map: Map

    @staticmethod
    def of(
        table: Table,
        bins: Sequence[Bins],
        labels: np.ndarray,
        n_classes: int,
        weights: np.ndarray | None,
        map_: Map,
        numbers: Sequence[np.ndarray] = (),
    ) -> "Blocks":
        def build(start: int) -> Block:
            rows = slice(start, start + BLOCK_ROWS)
            order = np.argsort(labels[rows], kind="stable")
            codes = [b.encode(table.column(b.column.name)[1][rows])[order] for b in bins]
            block_weights = None if weights is None else weights[rows][order]
            raw = np.array([cells[rows][order] for cells in numbers]) if numbers else None
            return Block.of(np.array(codes), labels[rows], n_classes, block_weights, raw)

        blocks = list(map_(build, range(0, len(table), BLOCK_ROWS)))
        return Blocks(blocks, np.bincount(labels, weights, n_classes).astype(np.float64), map_)

    def total(self, statistic: Callable[[Block], Statistic]) -> Statistic:
        """Sum a statistic over the blocks in their order, whichever threads compute it."""
        return reduce(add, self.map(statistic, self.blocks))
