"""K2, BDeu and BIC. One pass over the rows scores a family and all that are a parent away from it.

Each score is a sum of one term for each cell of a family's table, less one for each configuration
of its parents.
"""

import math
from typing import NamedTuple

import numpy as np

from skswarm.bayes.search.lanes import LANES, add_rows
from skswarm.bayes.search.rows import Rows
from skswarm.bayes.search.sets import assign, clear, following
from skswarm.bayes.search.terms import BIC, SMALL, Terms, find_table, make_room, term
from skswarm.core.jit.bits import has_bit, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel

SCORINGS = ("k2", "bdeu", "bic")
MAX_CELLS = 2**16


class Scoring(NamedTuple):
    kind: int
    equivalent_sample_size: float
    n_rows: int
    max_parents: int
    edge_cost: float = 0.0  # what `score_family` takes off for each parent


class CountBuffers(NamedTuple):
    """One thread's room for counting."""

    cells: np.ndarray  # [row]
    order: np.ndarray  # the rows, sorted by cell
    ends: np.ndarray  # [cell], into order
    table: np.ndarray  # [cell]; the child's state varies fastest
    merged: np.ndarray  # the table without one parent
    by_state: np.ndarray  # [4, state]: in this cell, in this configuration, not yet counted, room
    candidates: np.ndarray
    sums: np.ndarray  # [state]: of its terms so far
    term_tables: np.ndarray  # [2, state]: for a cell, and for a configuration
    terms: Terms

    @staticmethod
    def of(rows: Rows) -> "CountBuffers":
        n_rows = len(rows.copies)
        return CountBuffers(
            np.empty(n_rows, np.uint16),
            np.empty(n_rows, np.uint32),
            np.empty(MAX_CELLS, np.uint32),
            np.empty(MAX_CELLS, np.int64),
            np.empty(MAX_CELLS, np.int64),
            np.zeros((4, len(rows.totals) + LANES), np.int64),
            np.empty(len(rows.codes), np.int64),
            np.empty(len(rows.totals)),
            np.empty((2, len(rows.totals)), np.uint32),
            Terms.empty(),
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
            without = table_score(scoring, buffers, buffers.merged, size // width, r)
            out[x] = without - out[child] + scoring.edge_cost
            stride *= width
        elif x != child and min(r, width) > 1 and size * width <= MAX_CELLS:
            out[x] = -_penalty(scoring, size * width, r) - out[child] - scoring.edge_cost
            buffers.candidates[n_candidates] = x
            n_candidates += 1
    out[child] -= n_parents * scoring.edge_cost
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
    first, ends, sums, q = rows.first, buffers.ends, buffers.sums, size // r
    by_state, n_states = buffers.by_state, len(sums)
    in_cell, in_configuration = by_state[0][:n_states], by_state[1][:n_states]
    rest = by_state[2][:n_states]
    for_cell, for_configuration = buffers.term_tables[0], buffers.term_tables[1]
    make_room(buffers.terms)
    # The states of other variables are summed too, by any table, and their sums are not read.
    any_table = _terms_of(scoring, buffers, size, signed(1))
    for state in span(0, len(rest)):
        for_cell[state] = for_configuration[state] = any_table
        rest[state], sums[state] = rows.totals[state], 0.0
    for x in candidates:
        width = first[x + 1] - first[x]
        of_cells = _terms_of(scoring, buffers, size * width, signed(1))
        of_configurations = _terms_of(scoring, buffers, q * width, r)
        for state in span(first[x], first[x + 1]):
            for_cell[state], for_configuration[state] = of_cells, of_configurations
    # The fullest cell comes last, and takes what the others have left.
    fullest = _sort_by_cell(buffers, size)
    for j in range(q):
        offset, total = (fullest // r + 1 + j) % q * r, signed(0)
        for k in range(r):
            cell = offset + (fullest + 1 + k) % r
            count = buffers.table[cell]
            if not count:
                continue
            if not total:
                clear(in_configuration)
            total += count
            if cell == fullest:
                assign(in_cell, rest)
            else:
                start = signed(ends[cell - 1]) if cell else 0
                _count_states(rows, buffers.order[start : ends[cell]], count, buffers)
            for state in span(0, len(rest)):
                in_configuration[state] += in_cell[state]
                rest[state] -= in_cell[state]
            _add_terms(scoring, buffers, for_cell, in_cell, count, 1.0)
        if total:
            _add_terms(scoring, buffers, for_configuration, in_configuration, total, -1.0)
    for x in candidates:
        for state in span(first[x], first[x + 1]):
            out[x] += sums[state]


@inline_kernel
def _add_terms(
    scoring: Scoring,
    buffers: CountBuffers,
    tables: np.ndarray,
    counts: np.ndarray,
    most: int,
    sign: float,
) -> None:
    sums, terms, values = buffers.sums, buffers.terms, buffers.terms.values
    if most < SMALL:
        for state in span(0, len(sums)):
            sums[state] += sign * values[tables[state], np.uint64(counts[state])]
    else:
        for state in span(0, len(sums)):
            sums[state] += sign * term(terms, scoring.kind, signed(tables[state]), counts[state])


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
def _count_states(rows: Rows, members: np.ndarray, total: int, buffers: CountBuffers) -> None:
    counts = buffers.by_state[0][: len(rows.totals)]
    marks, starts, first, running = rows.marks, rows.starts, rows.first, buffers.by_state[3]
    clear(counts)
    if len(rows.lanes):
        add_rows(rows.lanes, members, buffers.by_state[0])
        return
    for row in members:
        copies = rows.copies[row]
        for mark in span(starts[row], starts[row + np.uint64(1)]):
            counts[marks[mark]] += copies
    # One long loop, as the processor cannot predict the ends of a short one for each variable.
    marked = 0
    for state in span(0, len(counts)):
        marked += counts[state]
        running[state] = marked
    before = 0
    for x in span(0, len(rows.commonest)):
        marked = running[np.uint64(first[x + np.uint64(1)] - 1)]
        counts[np.uint64(rows.commonest[x])], before = total - (marked - before), marked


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
    make_room(buffers.terms)
    of_cells = _terms_of(scoring, buffers, size, signed(1))
    of_configurations, score = _terms_of(scoring, buffers, size // r, r), 0.0
    for offset in range(0, size, r):
        total = signed(0)
        for count in table[offset : offset + r]:
            total += count
            score += term(buffers.terms, scoring.kind, of_cells, count)
        score -= term(buffers.terms, scoring.kind, of_configurations, total)
    return score - _penalty(scoring, size, r)


@inline_kernel
def _penalty(scoring: Scoring, size: int, r: int) -> float:
    return math.log(scoring.n_rows) / 2 * (size - size // r) if scoring.kind == BIC else 0.0


@inline_kernel
def _terms_of(scoring: Scoring, buffers: CountBuffers, n_groups: int, cells_a_group: int) -> int:
    return find_table(
        buffers.terms, scoring.kind, scoring.equivalent_sample_size, n_groups, cells_a_group
    )
