"""K2, BDeu and BIC. One pass over the rows scores a family and all that are a parent away from it.

Each score is a sum of one term for each cell of a family's table, less one for each configuration
of its parents.
"""

import math
from typing import NamedTuple

import numpy as np

from skswarm.bayes.search.rows import Rows
from skswarm.bayes.search.sets import assign, clear, following
from skswarm.core.jit.bits import has_bit, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel

SCORINGS = ("k2", "bdeu", "bic")
K2, BDEU, BIC = range(3)
MAX_CELLS = 2**16
_MEMO_BITS = 14


class Scoring(NamedTuple):
    kind: int
    equivalent_sample_size: float
    n_rows: int
    max_parents: int


class CountBuffers(NamedTuple):
    """One thread's room for counting."""

    cells: np.ndarray  # [row]
    order: np.ndarray  # the rows, sorted by cell
    ends: np.ndarray  # [cell], into order
    table: np.ndarray  # [cell]; the child's state varies fastest
    merged: np.ndarray  # the table without one parent
    by_state: np.ndarray  # [3, state]: in this cell, in this configuration, not yet counted
    candidates: np.ndarray
    memo_keys: np.ndarray
    memo_values: np.ndarray

    @staticmethod
    def of(rows: Rows) -> "CountBuffers":
        n_rows = len(rows.copies)
        return CountBuffers(
            np.empty(n_rows, np.uint16),
            np.empty(n_rows, np.uint32),
            np.empty(MAX_CELLS, np.uint32),
            np.empty(MAX_CELLS, np.int64),
            np.empty(MAX_CELLS, np.int64),
            np.empty((3, len(rows.totals)), np.int64),
            np.empty(len(rows.codes), np.int64),
            np.zeros(2**_MEMO_BITS, np.int64),
            np.zeros(2**_MEMO_BITS),
        )


@kernel
def score_family(
    rows: Rows,
    scoring: Scoring,
    buffers: CountBuffers,
    child: int,
    parents: np.ndarray,
    out: np.ndarray,
) -> None:
    """``out[child]`` becomes the family's score, and ``out[x]`` the gain if x joins or leaves the
    parents. A family past the limit on parents or on cells scores minus infinity."""
    first = rows.first
    r = first[child + 1] - first[child]
    for x in range(len(out)):
        out[x] = -np.inf
    size, n_parents = r, 0
    x = following(parents, -1)
    while x >= 0:
        size, n_parents = size * (first[x + 1] - first[x]), n_parents + 1
        if size > MAX_CELLS or n_parents > scoring.max_parents:
            return
        x = following(parents, x)

    _count_cells(rows, buffers, child, parents, size)
    out[child] = table_score(scoring, buffers, buffers.table, size, r)
    stride, n_candidates = r, 0
    for x in range(len(out)):
        width = first[x + 1] - first[x]
        if has_bit(parents, x):
            _sum_out(buffers.table, size, stride, width, buffers.merged)
            out[x] = table_score(scoring, buffers, buffers.merged, size // width, r) - out[child]
            stride *= width
        elif x != child and min(r, width) > 1 and size * width <= MAX_CELLS:
            out[x] = -_penalty(scoring, size * width, r) - out[child]
            buffers.candidates[n_candidates] = x
            n_candidates += 1
    if n_parents == scoring.max_parents:
        for x in buffers.candidates[:n_candidates]:
            out[x] = -np.inf
    elif n_candidates:
        _add_candidates_terms(
            rows, scoring, buffers, buffers.candidates[:n_candidates], size, r, out
        )


@kernel
def _count_cells(
    rows: Rows, buffers: CountBuffers, child: int, parents: np.ndarray, size: int
) -> None:
    cells, table, ends, copies = buffers.cells, buffers.table, buffers.ends, rows.copies
    assign(cells, rows.codes[child])
    stride = rows.first[child + 1] - rows.first[child]
    x = following(parents, -1)
    while x >= 0:
        codes, step = rows.codes[x], np.uint16(stride)
        for row in span(0, len(cells)):
            cells[row] += step * codes[row]
        stride *= rows.first[x + 1] - rows.first[x]
        x = following(parents, x)
    clear(table[:size])
    clear(ends[:size])
    for row in span(0, len(cells)):
        table[cells[row]] += copies[row]
        ends[cells[row]] += 1


@kernel
def _add_candidates_terms(
    rows: Rows,
    scoring: Scoring,
    buffers: CountBuffers,
    candidates: np.ndarray,
    size: int,
    r: int,
    out: np.ndarray,
) -> None:
    """Take the cells one at a time, so that memory does not grow with the table."""
    first, ends = rows.first, buffers.ends
    in_cell, in_configuration, rest = buffers.by_state[0], buffers.by_state[1], buffers.by_state[2]
    assign(rest, rows.totals)
    # The fullest cell comes last, and takes what the others have left.
    fullest, q = _sort_by_cell(buffers, size), size // r
    for j in range(q):
        offset, occupied = (fullest // r + 1 + j) % q * r, False
        for k in range(r):
            cell = offset + (fullest + 1 + k) % r
            if not buffers.table[cell]:
                continue
            if not occupied:
                clear(in_configuration)
                occupied = True
            if cell == fullest:
                assign(in_cell, rest)
            else:
                start = signed(ends[cell - 1]) if cell else 0
                _count_states(rows, buffers.order[start : ends[cell]], buffers.table[cell], in_cell)
            for state in span(0, len(rest)):
                in_configuration[state] += in_cell[state]
                rest[state] -= in_cell[state]
            for x in candidates:
                prior = _prior(scoring, size * (first[x + 1] - first[x]), signed(1))
                out[x] += _terms(scoring, buffers, prior, in_cell[first[x] : first[x + 1]])
        if occupied:
            for x in candidates:
                prior = _prior(scoring, q * (first[x + 1] - first[x]), r)
                out[x] -= _terms(scoring, buffers, prior, in_configuration[first[x] : first[x + 1]])


@inline_kernel
def _sort_by_cell(buffers: CountBuffers, size: int) -> int:
    """Turn ``ends`` from sizes into ends, and give the cell with most rows."""
    cells, ends, order = buffers.cells, buffers.ends, buffers.order
    fullest, most, start = 0, 0, 0
    for cell in range(size):
        n_rows = signed(ends[cell])
        if n_rows > most:
            fullest, most = cell, n_rows
        ends[cell] = start
        start += n_rows
    for row in span(0, len(cells)):
        place = ends[cells[row]]
        order[place] = row
        ends[cells[row]] = place + 1
    return fullest


@inline_kernel
def _count_states(rows: Rows, members: np.ndarray, total: int, counts: np.ndarray) -> None:
    marks, starts, first = rows.marks, rows.starts, rows.first
    clear(counts)
    for row in members:
        copies = rows.copies[row]
        for mark in span(starts[row], starts[row + np.uint64(1)]):
            counts[marks[mark]] += copies
    for x in span(0, len(rows.commonest)):
        marked = 0
        for state in span(first[x], first[x + np.uint64(1)]):
            marked += counts[state]
        counts[rows.commonest[x]] = total - marked


@inline_kernel
def _sum_out(table: np.ndarray, size: int, stride: int, width: int, merged: np.ndarray) -> None:
    clear(merged[: size // width])
    for block in range(size // stride):
        source, target = table[block * stride :], merged[block // width * stride :]
        for i in span(0, stride):
            target[i] += source[i]


@kernel
def table_score(
    scoring: Scoring, buffers: CountBuffers, table: np.ndarray, size: int, r: int
) -> float:
    score = _terms(scoring, buffers, _prior(scoring, size, signed(1)), table[:size])
    prior = _prior(scoring, size // r, r)
    for offset in range(0, size, r):
        total = 0
        for count in table[offset : offset + r]:
            total += count
        score -= _term(scoring, buffers, prior, total)
    return score - _penalty(scoring, size, r)


@inline_kernel
def _penalty(scoring: Scoring, size: int, r: int) -> float:
    return math.log(scoring.n_rows) / 2 * (size - size // r) if scoring.kind == BIC else 0.0


@inline_kernel
def _prior(scoring: Scoring, n_groups: int, cells_a_group: int) -> int:
    """The whole number that fixes a group of cells' prior count, for ``_term``."""
    if scoring.kind == BDEU:
        return n_groups
    return cells_a_group if scoring.kind == K2 else 1


@inline_kernel
def _terms(scoring: Scoring, buffers: CountBuffers, prior: int, counts: np.ndarray) -> float:
    total = 0.0
    for i in span(0, len(counts)):
        total += _term(scoring, buffers, prior, counts[i])
    return total


@inline_kernel
def _term(scoring: Scoring, buffers: CountBuffers, prior: int, count: int) -> float:
    """Most counts are small and recur, so their terms are remembered."""
    key = (prior << 40) + count
    slot = np.uint64((prior * 2_654_435_761 >> 8) + count) & np.uint64(2**_MEMO_BITS - 1)
    if buffers.memo_keys[slot] != key:
        buffers.memo_keys[slot], buffers.memo_values[slot] = key, _new_term(scoring, prior, count)
    return float(buffers.memo_values[slot])


@kernel
def _new_term(scoring: Scoring, prior: int, count: int) -> float:
    if scoring.kind == BIC:
        return count * math.log(max(count, 1))
    alpha = scoring.equivalent_sample_size / prior if scoring.kind == BDEU else float(prior)
    return math.lgamma(alpha + count) - math.lgamma(alpha)
