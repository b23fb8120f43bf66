"""Dividing a node's rows by a column, once: all later trees find the result in a cache.

A node stands for the rows at the end of one path from the root, and a split for one way to divide
them. Nothing else in the search reads rows. Missing values go down a split's heaviest branch.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from skswarm.core.jit.bits import ONE, WORD, lowest_bit, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.optimize.pheromone.sparse import chain_of, enlarged
from skswarm.rules.parts.kernels.binned import BinnedTable
from skswarm.rules.parts.kernels.scoring import pessimistic_errors
from skswarm.rules.parts.kernels.splitting import TIE, side_minimum, split, x_log_x_table

BEST_CUT = -1
# Why a split, and so a tree, could not be made yet.
FULL, BUDGET_SPENT = -1, -2

_LABEL_SHIFT = 32

NODE = np.dtype(
    [
        ("key", np.int64),  # of the edge into it: the depth, and the parent's column and condition
        ("count", np.float64),
        ("errors", np.float64),  # as a leaf
        ("estimate", np.float64),  # the same, by C4.5's pessimistic estimate
        ("start", np.int32),  # its rows are a stretch of `order`, while its ancestors are arranged
        ("stop", np.int32),
        ("made_by", np.int32),  # a split
        ("branch", np.int32),  # a category's bin, or else 0 up to the cut and 1 above it
        ("arranged_by", np.int32),  # the split in whose order its stretch is, or 0
        ("depth", np.int32),
    ]
)
SPLIT = np.dtype(
    [
        (name, np.int32)
        for name in ("node", "column", "asked", "cut", "first", "n_branches", "heaviest", "next")
    ]
)
_USE = np.dtype([("nodes", np.int64), ("splits", np.int64), ("patience", np.int64)])


class Rows(NamedTuple):
    codes: np.ndarray  # [column, position]
    n_values: np.ndarray  # [column]: any later bin counts as missing
    ordered: np.ndarray  # [column]
    weight: np.ndarray  # [class]
    least: float  # what two branches of a split must each count
    x_log_x: np.ndarray

    @staticmethod
    def of(table: BinnedTable, least: float) -> "Rows":
        index = table.index
        return Rows(
            index.codes, table.n_values, table.ordered, index.weight, least, x_log_x_table()
        )


class Cache(NamedTuple):
    """Node 0 is the root, and split 0 stands for none. Each thread has a cache of its own."""

    nodes: np.ndarray
    splits: np.ndarray
    heads: np.ndarray  # [hash]: the first split of a chain
    use: np.ndarray  # one record: the nodes and splits in use, and the budget of work left
    order: np.ndarray  # each row's position and, above that, its class
    # Working space:
    spare: np.ndarray  # [2, row]
    histogram: np.ndarray  # [bin, class], all zero between calls
    occupied: np.ndarray  # a bitset of bins, likewise
    running: np.ndarray  # [place, class]: the counts below each occupied bin
    places: np.ndarray  # [3, place]: its bin, the rows below it, and where branches stop

    @staticmethod
    def new(table: BinnedTable, capacity: int) -> "Cache":
        positions = table.positions(table.everyone)
        labels = table.labels(positions)
        counts, nodes = table.counts(table.everyone), np.zeros(capacity, NODE)
        count, errors = counts.sum(), counts.sum() - counts.max()
        nodes[0] = 0, count, errors, pessimistic_errors(count, errors), 0, len(positions), *[0] * 4
        n_places = table.n_values.max() + 3
        return Cache(
            nodes,
            np.zeros(capacity, SPLIT),
            np.zeros(2 ** (capacity - 1).bit_length(), np.int32),
            np.ones(1, _USE),
            positions | labels << _LABEL_SHIFT,
            np.zeros((2, len(positions)), np.int64),
            np.zeros((n_places, table.n_classes), np.int32),
            np.zeros(n_places // WORD + 1, np.uint64),
            np.zeros((n_places, table.n_classes)),
            np.zeros((3, n_places), np.int64),
        )

    def doubled(self) -> "Cache":
        length = 2 * len(self.nodes)
        return self._replace(
            nodes=enlarged(self.nodes, length), splits=enlarged(self.splits, length)
        )


@inline_kernel
def forget(cache: Cache) -> None:
    for chain in span(0, len(cache.heads)):
        cache.heads[chain] = 0
    cache.use[0].nodes = cache.use[0].splits = 1
    cache.nodes[0].arranged_by = 0


@inline_kernel
def split_of(rows: Rows, cache: Cache, node: int, column: int, cut: int) -> int:
    """A node's split at the top of bin ``cut``, or by every category; or FULL or BUDGET_SPENT.

    With ``BEST_CUT``, the cut is that of least entropy, and the split has no branches unless two
    of them count enough.
    """
    chain = chain_of((node << 32) + (column << 16) + cut, len(cache.heads))
    found = signed(cache.heads[chain])
    while found:
        known = cache.splits[found]
        if known.node == node and known.column == column and known.asked == cut:
            return found
        found = signed(known.next)
    return _add_split(rows, cache, node, column, cut, chain)


@kernel
def _add_split(rows: Rows, cache: Cache, node: int, column: int, cut: int, chain: int) -> int:
    use, parent, running = cache.use[0], cache.nodes[node], cache.running
    if max(use.nodes + len(running), use.splits) >= len(cache.nodes):
        return FULL
    if use.patience < 0:
        return BUDGET_SPENT
    _arrange(rows, cache, node)
    n_places = _tabulate(rows, cache, node, column)
    use.patience -= parent.stop - parent.start + (n_places + 4) * 4 * len(rows.weight)
    bins, stops, n_branches = cache.places[0], cache.places[2], 0
    made = cache.splits[use.splits]
    made.node, made.column, made.asked, made.cut = node, column, cut, 0
    made.next, cache.heads[chain] = cache.heads[chain], use.splits

    if not rows.ordered[column]:
        n_enough = 0
        for place in range(n_places):
            stops[place] = place + 1
            n_enough += _count(running, place, place + 1) >= rows.least
        if n_enough >= 2 or (cut != BEST_CUT and n_places >= 2):
            n_branches = n_places
    elif cut != BEST_CUT:
        stops[0], stops[1], made.cut = 0, n_places, cut
        for place in range(n_places):
            stops[0] += bins[place] <= cut
        if 0 < stops[0] < n_places:
            n_branches = 2
    elif n_places >= 2:
        least = side_minimum(rows.least, _count(running, 0, n_places), len(rows.weight))
        always, never = n_places > 0, n_places < 0  # constants would be compiled for anew
        if split(running, n_places, least, always, never, rows.x_log_x, stops) == 2:
            n_branches, made.cut = 2, (bins[stops[0] - 1] + bins[stops[0]] - 1) // 2

    made.first, made.n_branches = use.nodes, n_branches
    _add_children(rows, cache, n_places)
    use.nodes += n_branches
    use.splits += 1
    return use.splits - 1


@inline_kernel
def _count(running: np.ndarray, start: int, stop: int) -> float:
    count = 0.0
    for k in span(0, running.shape[1]):
        count += running[np.uint64(stop), k] - running[np.uint64(start), k]
    return count


@inline_kernel
def _arrange(rows: Rows, cache: Cache, node: int) -> None:
    """Gather a node's rows in its stretch, by sorting those of the ancestors that need it."""
    order, path, sorted_rows, cursors = cache.order, cache.spare[0], cache.spare[1], cache.places[0]
    depth = cache.nodes[node].depth
    for step in range(depth - 1, -1, -1):
        path[step] = cache.nodes[node].made_by
        node = signed(cache.splits[path[step]].node)
    for step in range(depth):
        by = cache.splits[path[step]]
        parent = cache.nodes[by.node]
        if parent.arranged_by == path[step]:
            continue
        parent.arranged_by = path[step]
        for i in range(by.first, by.first + by.n_branches):
            child = cache.nodes[i]
            cursors[child.branch], child.arranged_by = child.start, 0
        codes, n_values = rows.codes[by.column], rows.n_values[by.column]
        ordered, cut = rows.ordered[by.column], by.cut
        heaviest = signed(cache.nodes[by.first + by.heaviest].branch)
        for i in span(parent.start, parent.stop):
            code = signed(codes[np.uint32(order[i])])
            branch = np.uint64(
                heaviest if code >= n_values else signed(code > cut) if ordered else code
            )
            sorted_rows[np.uint64(cursors[branch])] = order[i]
            cursors[branch] += 1
        for i in span(parent.start, parent.stop):
            order[i] = sorted_rows[i]
        cache.use[0].patience -= parent.stop - parent.start


@inline_kernel
def _tabulate(rows: Rows, cache: Cache, node: int, column: int) -> int:
    """Fill ``running`` and ``places`` for the node's occupied bins, and give their number. The
    class counts of its missing values follow them in ``running``."""
    histogram, occupied, running = cache.histogram, cache.occupied, cache.running
    codes, n_values = rows.codes[column], np.uint64(rows.n_values[column])
    for i in span(cache.nodes[node].start, cache.nodes[node].stop):
        row = np.uint64(cache.order[i])
        code = min(np.uint64(codes[np.uint32(row)]), n_values)
        histogram[code, row >> np.uint64(_LABEL_SHIFT)] += 1
        occupied[code >> np.uint64(6)] |= ONE << (code & np.uint64(WORD - 1))
    n_places = n_rows = 0
    for word in range(signed(n_values) // WORD + 1):
        bits, occupied[word] = occupied[word], 0
        while bits:
            code = np.uint64(word * WORD + lowest_bit(bits))
            bits &= bits - ONE
            if code < n_values:
                here, above = np.uint64(n_places), np.uint64(n_places + 1)
                for k in span(0, len(rows.weight)):
                    running[above, k] = running[here, k] + histogram[code, k] * rows.weight[k]
                    n_rows += histogram[code, k]
                    histogram[code, k] = 0
                cache.places[0, here], cache.places[1, above] = code, n_rows
                n_places += 1
    for k in span(0, len(rows.weight)):
        running[n_places + 1, k] = histogram[n_values, k] * rows.weight[k]
        histogram[n_values, k] = 0
    return n_places


@inline_kernel
def _add_children(rows: Rows, cache: Cache, n_places: int) -> None:
    """Describe the branches of the split that is being made."""
    made, running = cache.splits[cache.use[0].splits], cache.running
    parent, ordered = cache.nodes[made.node], rows.ordered[made.column]
    bins, rows_below, stops = cache.places[0], cache.places[1], cache.places[2]
    start, most = 0, -1.0
    for i in range(made.n_branches):
        count = _count(running, start, stops[i])
        if count > most:
            made.heaviest, most = i, count
        start = stops[i]
    start, row = 0, signed(parent.start)
    for i in range(made.n_branches):
        child, stop, takes_missing = cache.nodes[made.first + i], stops[i], i == made.heaviest
        count = largest = 0.0
        for k in range(running.shape[1]):
            share = running[stop, k] - running[start, k] + takes_missing * running[n_places + 1, k]
            count, largest = count + share, max(largest, share)
        child.count, child.errors = count, count - largest
        child.estimate = pessimistic_errors(count, count - largest)
        child.start = row
        row += rows_below[stop] - rows_below[start]
        row += takes_missing * (parent.stop - parent.start - rows_below[n_places])
        child.stop, child.branch = row, i if ordered else bins[i]
        child.made_by, child.arranged_by, child.depth = cache.use[0].splits, 0, parent.depth + 1
        child.key = (child.depth << 40) + (made.column << 20) + 2 * made.cut + child.branch
        start = stop


def gain_ratio(table: BinnedTable, column: int, least: float) -> float:
    """On the whole table; 0 unless there is a gain, and two branches count ``least`` each."""
    counts = table.bin_counts(table.everyone, column)
    branches, missing = counts[: table.n_values[column]], counts[table.n_values[column] :].sum()
    known, price = branches.sum(), 0.0
    if table.ordered[column]:
        least = side_minimum(least, known, table.n_classes)
        running = np.zeros((len(branches) + 1, table.n_classes))
        np.cumsum(branches, axis=0, out=running[1:])
        stops = np.empty(len(branches), np.int64)
        if split(running, len(branches), least, True, False, x_log_x_table(), stops) < 2:
            return 0.0
        below = np.unique(running.sum(axis=1))
        # Naming the cut, among those that were possible, is paid for (Quinlan 1996).
        n_cuts = int(np.count_nonzero((below >= least) & (known - below >= least)))
        price = math.log(max(n_cuts, 1))
        branches = np.array([running[stops[0]], running[-1] - running[stops[0]]])
    sizes = branches.sum(axis=1)
    if np.count_nonzero(sizes >= least) < 2:
        return 0.0
    gain = _nats(branches.sum(axis=0)) - _nats(branches) - price
    return gain / _nats(np.append(sizes, missing)) if gain > TIE * known else 0.0


def _nats(counts: np.ndarray) -> float:
    """Each row's count times its entropy, summed."""
    totals = counts.sum(axis=-1)
    return float(xlogy(totals, totals).sum() - xlogy(counts, counts).sum())
