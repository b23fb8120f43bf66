"""A cover as a list of its words that have rows. A few terms into a rule, hardly any do."""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import popcount, span
from skswarm.core.jit.compiling import inline_kernel
from skswarm.rules.parts.kernels.coverage import BinIndex, term_bounds


class Cover(NamedTuple):
    words: np.ndarray  # ascending
    bits: np.ndarray  # of each of those words
    ends: np.ndarray  # class k has the entries from ends[k] to ends[k + 1]

    @staticmethod
    def room_for(rows: BinIndex) -> "Cover":
        words, bits = np.empty((2, rows.class_words[-1]), np.uint64)
        return Cover(words, bits, np.zeros_like(rows.class_words))


@inline_kernel
def gather(rows: BinIndex, bitset: np.ndarray, cover: Cover) -> None:
    n = np.uint64(0)
    for k in range(len(rows.weight)):
        for word in span(rows.class_words[k], rows.class_words[k + 1]):
            cover.words[n], cover.bits[n] = word, bitset[word]
            n += np.uint64(bitset[word] != 0)
        cover.ends[k + 1] = n


@inline_kernel
def restrict(rows: BinIndex, term: np.ndarray, cover: Cover) -> None:
    low, high = term_bounds(rows, term)
    n, start = np.uint64(0), 0
    for k in range(len(rows.weight)):
        stop = cover.ends[k + 1]
        for i in span(start, stop):
            word = cover.words[i]
            bits = cover.bits[i] & high[word] & ~low[word]
            cover.words[n], cover.bits[n] = word, bits
            n += np.uint64(bits != 0)
        cover.ends[k + 1], start = n, stop


@inline_kernel
def try_term(rows: BinIndex, term: np.ndarray, cover: Cover, label: int) -> tuple[float, int]:
    """The size of the rows that would pass, and their number of classes.

    The size is 0 if the term changes nothing, or leaves no row of a fixed class.
    """
    low, high = term_bounds(rows, term)
    size, n_present, lost = 0.0, 0, np.uint64(0)
    for k in range(len(rows.weight)):
        n_rows = 0
        for i in span(cover.ends[k], cover.ends[k + 1]):
            word = cover.words[i]
            passing = high[word] & ~low[word]
            n_rows += popcount(cover.bits[i] & passing)
            lost |= cover.bits[i] & ~passing
        if k == label and n_rows == 0:
            return 0.0, 0
        size += n_rows * rows.row_weight[k]
        n_present += n_rows > 0
    return size if lost else 0.0, n_present
