"""cAnt-Miner's dynamic cuts: a column's best interval among the rows that a partial rule covers."""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import ONE, WORD, lowest_bit, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.parts.kernels.coverage import BinIndex
from skswarm.rules.parts.kernels.splitting import TIE, describe, side_minimum, split, x_log_x_table
from skswarm.rules.parts.searches.term_graph.sparse_cover import Cover


class Cutter(NamedTuple):
    """Working space. A place is a bin with rows, or a run of such bins that are all of one class,
    inside which no cut is tried."""

    histogram: np.ndarray  # [bin, class]; all zero between calls
    seen: np.ndarray  # a bitset of the bins with rows; likewise
    running: np.ndarray  # [place, class]
    edges: np.ndarray  # [place]: its first bin
    stops: np.ndarray
    table: np.ndarray
    recursive: bool

    @staticmethod
    def room_for(rows: BinIndex, recursive: bool) -> "Cutter":
        n_bins = int(rows.n_bins.max()) + 2
        shape = n_bins, len(rows.weight)
        edges, stops = np.empty((2, n_bins), np.int64)
        seen = np.zeros(n_bins // WORD + 1, np.uint64)
        histogram = np.zeros(shape, np.int32)
        return Cutter(histogram, seen, np.empty(shape), edges, stops, x_log_x_table(), recursive)


@kernel
def cut_column(
    rows: BinIndex,
    cover: Cover,
    column: int,
    label: int,
    min_size: float,
    cutter: Cutter,
    counts: np.ndarray,
) -> tuple[int, int]:
    """The run of bins to use, or an empty one, and in ``counts`` its class counts.

    This is the purest interval or, for a fixed class, the side with the best Laplace estimate.
    """
    n_places, running = _tally(rows, cover, column, cutter), cutter.running
    total = 0.0
    for k in range(len(counts)):
        total += running[n_places, k]
    least = side_minimum(min_size, total, len(counts))
    if n_places < 2 or total < 2 * least:
        return 0, 0
    if label < 0:
        start, stop = _purest(cutter, n_places, least)
    else:
        start, stop = _surest(running, n_places, least, total, label)
    for k in range(len(counts)):
        counts[k] = running[stop, k] - running[start, k]
    return cutter.edges[start], cutter.edges[stop]


@inline_kernel
def _tally(rows: BinIndex, cover: Cover, column: int, cutter: Cutter) -> int:
    """Fill ``running`` and ``edges``, and give the number of places."""
    histogram, seen, running, edges = cutter.histogram, cutter.seen, cutter.running, cutter.edges
    codes, n_bins, n_classes = rows.codes[column], rows.n_bins[column], len(rows.weight)
    for k in span(0, n_classes):
        running[0, k] = 0
        for i in span(cover.ends[k], cover.ends[k + ONE]):
            bits, base = cover.bits[i], cover.words[i] * np.uint64(WORD)
            while bits:
                code = np.uint64(codes[base + np.uint64(lowest_bit(bits))])
                histogram[code, k] += 1
                seen[code // np.uint64(WORD)] |= ONE << code % np.uint64(WORD)
                bits &= bits - ONE
        histogram[n_bins, k] = 0
    seen[n_bins // WORD] &= ~(ONE << np.uint64(n_bins % WORD))

    n_places, last_bin, last_class = 0, 0, -1
    for word in range(n_bins // WORD + 1):
        bits, seen[word] = seen[word], 0
        while bits:
            b = word * WORD + lowest_bit(bits)
            bits &= bits - ONE
            cells, n_present, only = histogram[np.uint64(b)], 0, 0
            for c in range(n_classes):
                n_present += cells[c] > 0
                only += c * (cells[c] > 0)
            only = only if n_present == 1 else -1
            source = running[np.uint64(n_places)]
            edges[np.uint64(n_places)] = (last_bin + b + 1) // 2  # midway through empty bins
            n_places += only < 0 or only != last_class
            target = running[np.uint64(n_places)]
            for c in range(n_classes):
                target[c], cells[c] = source[c] + cells[c] * rows.weight[c], 0
            last_bin, last_class = b, only
    edges[0], edges[n_places] = 0, n_bins
    return n_places


@inline_kernel
def _purest(cutter: Cutter, n_places: int, least: float) -> tuple[int, int]:
    running, stops, table = cutter.running, cutter.stops, cutter.table
    n_intervals = split(running, n_places, least, least > 0, cutter.recursive, table, stops)
    chosen, lowest, largest, start = (0, 0), np.inf, 0.0, signed(0)
    for i in range(n_intervals if n_intervals > 1 else 0):
        total, nats, _ = describe(running, start, stops[i], table)
        entropy = nats / total
        if entropy < lowest - TIE or (entropy < lowest + TIE and total > largest):
            chosen, lowest, largest = (start, stops[i]), entropy, total
        start = stops[i]
    return chosen


@inline_kernel
def _surest(
    running: np.ndarray, n_places: int, least: float, total: float, label: int
) -> tuple[int, int]:
    start = stop = 0
    best, largest, n_classes = 0.0, 0.0, running.shape[1]
    for place in range(1, n_places):
        below = 0.0
        for k in range(n_classes):
            below += running[place, k]
        if not least <= below <= total - least:
            continue
        for low, high, size in (signed(0), place, below), (place, n_places, total - below):
            own = running[high, label] - running[low, label]
            merit = (own + 1) / (size + n_classes)
            if own > 0 and (merit > best or (merit == best and size > largest)):
                start, stop, best, largest = low, high, merit, size
    return start, stop
