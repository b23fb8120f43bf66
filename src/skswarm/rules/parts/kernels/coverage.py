"""Rules as kernels hold them, and the rows that they cover.

A term is a row of four int64: it passes the bins of ``COLUMN`` from ``START`` up to, but without,
``STOP``. Bin ``n_bins`` is the missing one. ``TAG`` is the search's own, such as a vertex, and
stays with its term through pruning. A rule is the first ``length`` rows of an array of terms.
A set of rows is a bitset of uint64.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import ONE, WORD, lowest_bit, popcount, span
from skswarm.core.jit.compiling import inline_kernel, kernel

COLUMN, START, STOP, TAG = range(4)


class BinIndex(NamedTuple):
    """Binned rows in class order, as in a ``Block``, with a bitset for every bin."""

    codes: np.ndarray  # [column, row]
    class_words: np.ndarray
    below: np.ndarray  # [first[column] + b]: the rows whose bin is less than b
    first: np.ndarray  # [column]
    n_bins: np.ndarray  # [column]
    row_weight: np.ndarray  # [class]: the table's rows that one row here stands for
    weight: np.ndarray  # [class]: the same times the class's weight; what a row counts for


def as_terms(terms: Iterable[Sequence[int]]) -> np.ndarray:
    """An array of terms, from a column, a start and a stop for each."""
    return np.array([(*term[:TAG], 0) for term in terms], np.int64).reshape(-1, TAG + 1)


@inline_kernel
def set_term(term: np.ndarray, column: int, start: int, stop: int, tag: int) -> None:
    term[COLUMN], term[START], term[STOP], term[TAG] = column, start, stop, tag


@inline_kernel
def copy_terms(source: np.ndarray, length: int, target: np.ndarray) -> None:
    for i in range(length):
        for field in range(TAG + 1):
            target[i, field] = source[i, field]


@inline_kernel
def copy_rows(source: np.ndarray, target: np.ndarray) -> None:
    for word in span(0, len(source)):
        target[word] = source[word]


@inline_kernel
def term_bounds(index: BinIndex, term: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two bitsets: the rows that pass a term are those in the second but not in the first."""
    first = index.first[term[COLUMN]]
    return index.below[first + term[START]], index.below[first + term[STOP]]


@inline_kernel
def narrow(index: BinIndex, term: np.ndarray, cover: np.ndarray) -> None:
    """Keep in ``cover`` the rows that pass a term."""
    low, high = term_bounds(index, term)
    for word in span(0, len(cover)):
        cover[word] &= high[word] & ~low[word]


@kernel
def cover_rule(
    index: BinIndex, rows: np.ndarray, terms: np.ndarray, length: int, cover: np.ndarray
) -> None:
    """Set ``cover`` to those of ``rows`` that pass every term."""
    copy_rows(rows, cover)
    for i in range(length):
        narrow(index, terms[i], cover)


@kernel
def count_classes(index: BinIndex, cover: np.ndarray, counts: np.ndarray) -> float:
    """Fill in what the rows of each class count for. Gives their size: the table's rows that they
    stand for, whatever the classes' weights."""
    size = 0.0
    for k in range(len(counts)):
        n_rows = 0
        for word in span(index.class_words[k], index.class_words[k + 1]):
            n_rows += popcount(cover[word])
        counts[k] = n_rows * index.weight[k]
        size += n_rows * index.row_weight[k]
    return size


@kernel
def count_bins(index: BinIndex, cover: np.ndarray, column: int, counts: np.ndarray) -> None:
    """Fill ``counts[bin, class]`` for a column's bins, the missing one too."""
    codes, first, n_bins = index.codes[column], index.first[column], index.n_bins[column]
    for k in range(len(index.weight)):
        start, stop = index.class_words[k], index.class_words[k + 1]
        n_rows = 0
        for word in span(start, stop):
            n_rows += popcount(cover[word])
        # Few bins are counted by their bitsets, and many by visiting the rows.
        if n_bins * (stop - start + 4) < 3 * n_rows:
            lower = 0
            for b in range(n_bins):
                high, upper = index.below[first + b + 1], 0
                for word in span(start, stop):
                    upper += popcount(cover[word] & high[word])
                counts[b, k], lower = upper - lower, upper
            counts[n_bins, k] = n_rows - lower
        else:
            for b in span(0, n_bins + 1):
                counts[b, k] = 0
            for word in span(start, stop):
                bits, base = cover[word], word * np.uint64(WORD)
                while bits:
                    counts[codes[base + np.uint64(lowest_bit(bits))], k] += 1
                    bits &= bits - ONE
        if index.weight[k] != 1:
            for b in span(0, n_bins + 1):
                counts[b, k] *= index.weight[k]
