"""The statistics of candidate lists that add up over a table's blocks."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.core.jit.bits import ONE, WORD, lowest_bit, popcount, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.distributed.binning import AnyBlocks
from skswarm.rules.index.counting import Batch, decide, term_covers
from skswarm.rules.swarm.lists.numbers.scales import Scales


def rule_moments(
    blocks: AnyBlocks, n_bins: np.ndarray, scales: Scales, columns: list[int], batch: Batch
) -> np.ndarray:
    """The weighted moments of the rows that each rule of the batch decides."""
    return blocks.total(partial(_block_moments, n_bins, scales, columns, batch))


def _block_moments(
    n_bins: np.ndarray, scales: Scales, columns: list[int], batch: Batch, block: Block
) -> np.ndarray:
    return _moments_and_rows(n_bins, scales, columns, batch, block)[0]


def block_histograms(
    n_bins: np.ndarray, scales: Scales, edges: np.ndarray, batch: Batch, block: Block
) -> np.ndarray:
    """For each rule of the batch's first list, its rows' weight between each two target edges."""
    weights, masks = block.rows_of(0)[1], decided_rows(n_bins, scales, batch, block)
    cells = np.searchsorted(edges, block.numbers[-1, : len(weights)])
    return np.array([np.bincount(cells, weights * mask, len(edges) + 1) for mask in masks])


def decided_rows(
    n_bins: np.ndarray, scales: Scales, batch: Batch, block: Block
) -> Iterator[np.ndarray]:
    """For each rule of the batch's first list, a mask of its rows."""
    n_rows = len(block.rows_of(0)[1])
    for rows in _moments_and_rows(n_bins, scales, [], batch, block)[1]:
        yield np.unpackbits(rows.view(np.uint8), count=n_rows, bitorder="little").view(bool)


def _moments_and_rows(
    n_bins: np.ndarray, scales: Scales, columns: list[int], batch: Batch, block: Block
) -> tuple[np.ndarray, np.ndarray]:
    rows = np.ascontiguousarray(scales.fields(block, columns).T)
    covers, n_fields = term_covers(block, n_bins, batch), rows.shape[1]
    moments = np.zeros((len(batch.rule_starts) - 1, n_fields * (n_fields + 1) // 2))
    first_list = np.zeros((batch.list_starts[1], covers.shape[1]), np.uint64)
    _sum_batch(batch, covers, rows, block.rows_of(0)[1], first_list, moments)
    return moments, first_list


@kernel
def _sum_batch(
    batch: Batch,
    covers: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    first_list: np.ndarray,
    moments: np.ndarray,
) -> None:
    """A batch's lists are near copies, so a rule starts from the like rule of the first list, and
    reads only the rows that set the two apart. ``first_list`` gets the rows of that list's rules.
    """
    decided = covers[-3]
    for index in range(len(batch.list_starts) - 1):
        for rule in range(batch.list_starts[index], batch.list_starts[index + 1]):
            decide(batch, covers, rule, rule == batch.list_starts[index])
            like = _nearest(first_list, decided, rule - batch.list_starts[index]) if index else -1
            for k in range(moments.shape[1] if like >= 0 else 0):
                moments[rule, k] = moments[like, k]
            for word in range(len(decided)):
                bits = decided[word] ^ first_list[like, word] if like >= 0 else decided[word]
                while bits:
                    bit = lowest_bit(bits)
                    sign = 1.0 if decided[word] >> np.uint64(bit) & ONE else -1.0
                    row = word * WORD + bit
                    _add_row(moments[rule], rows[row], sign * weights[row])
                    bits &= bits - ONE
                if index == 0:
                    first_list[rule, word] = decided[word]


@inline_kernel
def _nearest(first_list: np.ndarray, decided: np.ndarray, position: int) -> int:
    """The rule near a position whose rows differ least from these, or -1 if none saves work."""
    nearest, most = -1, 0
    for rule in range(max(0, position - 1), min(len(first_list), position + 2)):
        saved = 0
        for word in span(0, len(decided)):
            saved += popcount(decided[word]) - popcount(decided[word] ^ first_list[rule, word])
        if saved > most:
            nearest, most = rule, saved
    return nearest


@inline_kernel
def _add_row(moments: np.ndarray, fields: np.ndarray, weight: float) -> None:
    start = 0
    for one in range(len(fields)):
        scaled = weight * fields[one]
        for other in span(one, len(fields)):
            moments[np.uint64(start) + other] += scaled * fields[other]
        start += len(fields) - one - 1
