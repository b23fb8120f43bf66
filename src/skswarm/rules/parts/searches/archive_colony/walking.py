"""One ant's walk over the columns, for a rule or for a whole list.

A term's tag is the threshold that was drawn, in units of ``TAG_UNIT``.
"""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import popcount, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.optimize.pheromone.sparse import OTHERS, SparseTrail, first_slot
from skswarm.rules.parts.kernels.binned import BinnedTable
from skswarm.rules.parts.kernels.coverage import copy_rows, set_term, term_bounds
from skswarm.rules.parts.kernels.scoring import (
    ANY_CLASS,
    BEST_PREFIX,
    Problem,
    assess,
    majority,
    prune,
    rule_errors,
    score,
)
from skswarm.rules.parts.protocol import ListGoal
from skswarm.rules.parts.searches.archive_colony.archives import REAL, SIDE, VALUE, Archives, draw
from skswarm.rules.parts.searches.tours import (
    CURRENT,
    FIRST_TERM,
    LABEL,
    Tours,
)
from skswarm.rules.training import ClassificationData

END = -1
TAG_UNIT = 2.0**-52


class ColumnGraph(NamedTuple):
    """A vertex for each column that can divide rows. From each, an ant may also end its rule."""

    columns: np.ndarray  # [vertex]
    n_categories: np.ndarray  # [column], or REAL
    # From `first[column]`, on a scale of 0 to 1: where the next of its bins' edges becomes nearer.
    borders: np.ndarray
    visited: np.ndarray  # [column]: working space, with the number of the last walk that took it
    n_walks: np.ndarray  # one number

    @staticmethod
    def of(table: BinnedTable, data: ClassificationData) -> "ColumnGraph":
        borders = np.zeros(len(table.index.below))
        usable = np.flatnonzero(table.n_values >= 1 + table.ordered)
        for column in usable[table.ordered[usable]].tolist():
            bins, cells = table.bins[column], data.table.arrays[column]
            cells = cells[cells >= 0] if bins.column.is_categorical else cells
            # Whole differences could overflow.
            low, high, edges = np.nanmin(cells) / 2, np.nanmax(cells) / 2, bins.edges / 2
            edges, first = (edges - low) / (high - low or 1), table.index.first[column]
            borders[first : first + len(edges) - 1] = (edges[1:] + edges[:-1]) / 2
        n_categories = np.where(table.ordered, REAL, table.n_values)
        return ColumnGraph(
            usable, n_categories, borders, np.zeros_like(n_categories), np.zeros(1, np.int64)
        )


@inline_kernel
def key_of(position: int, column: int) -> int:
    """Where an ant stands in the rule at a list's position: at a column, or at END before any."""
    return (position << 32) + column + 1


@inline_kernel
def next_column(
    graph: ColumnGraph, trail: SparseTrail, key: int, n_taken: int, stream: np.ndarray
) -> int:
    """An unvisited column in proportion to its pheromone or, but for the first step, END."""
    walk, others, n_laid, laid = graph.n_walks[0], 1.0, 0, 0.0
    slot = first_slot(trail, key)
    while slot:
        edge = trail.slots[slot]
        if edge.key == key and edge.option == OTHERS:
            others = trail.levels[slot]
        elif edge.key == key and graph.visited[edge.option] != walk:
            n_laid, laid = n_laid + 1, laid + trail.levels[slot]
        slot = signed(edge.next)
    # Every option has the level `others`, and those with a slot have something on top.
    n_options, on_top = len(graph.columns) + (n_taken > 0), laid - n_laid * others
    point = uniform(stream) * (on_top + (n_options - n_taken) * others)
    slot = first_slot(trail, key) if point < on_top else 0
    while slot:
        edge = trail.slots[slot]
        if edge.key == key and edge.option != OTHERS and graph.visited[edge.option] != walk:
            point -= trail.levels[slot] - others
            if point < 0:
                return signed(edge.option)
        slot = signed(edge.next)
    while True:
        vertex = randint(stream, n_options)
        if vertex == len(graph.columns):
            return END
        if graph.visited[graph.columns[vertex]] != walk:
            return graph.columns[vertex]


@inline_kernel
def _draw_term(
    problem: Problem,
    graph: ColumnGraph,
    archives: Archives,
    position: int,
    column: int,
    stream: np.ndarray,
    term: np.ndarray,
) -> None:
    key, n_categories = key_of(position, column), graph.n_categories[column]
    value = draw(archives, key, signed(VALUE), n_categories, stream)
    start, stop = signed(value), signed(value) + 1
    if n_categories == REAL:
        first, n_bins = problem.rows.first[column], problem.rows.n_bins[column]
        edge, n_edges = 0, n_bins - 1
        while n_edges > 1:
            half = n_edges // 2
            edge += half * (graph.borders[first + edge + half - 1] < value)
            n_edges -= half
        is_above = draw(archives, key, signed(SIDE), signed(2), stream) > 0
        start, stop = (edge + 1, n_bins) if is_above else (0, edge + 1)
    set_term(term, column, start, stop, signed(value / TAG_UNIT))


@inline_kernel
def _narrow(problem: Problem, term: np.ndarray, source: np.ndarray, target: np.ndarray) -> float:
    """Put the rows of ``source`` that pass in ``target`` and count them, in one pass."""
    rows, size = problem.rows, 0.0
    low, high = term_bounds(rows, term)
    for k in span(0, len(problem.counts)):
        n_rows = 0
        for word in span(rows.class_words[k], rows.class_words[k + np.uint64(1)]):
            target[word] = passing = source[word] & high[word] & ~low[word]
            n_rows += popcount(passing)
        problem.counts[k] = n_rows * rows.weight[k]
        size += n_rows * rows.row_weight[k]
    return size


@kernel
def walk(
    problem: Problem,
    goal: ListGoal,
    whole_list: bool,
    graph: ColumnGraph,
    trail: SparseTrail,
    archives: Archives,
    stream: np.ndarray,
    tours: Tours,
    covers: np.ndarray,
    counts: np.ndarray,
) -> float:
    """Fill the current tour, and give its score. A rule scores its quality, or -inf without
    terms. A list scores minus its errors, and uses up the problem's remaining rows.

    ``covers``, two bitsets, and ``counts`` are working space.
    """
    remaining, totals, rows = problem.remaining, problem.totals, problem.rows
    # The best beginning is known once the walk ends, so that pruner needs no pass of its own.
    on_the_way = problem.pruner == BEST_PREFIX
    tour, rules = tours.terms[CURRENT], tours.rules[CURRENT]
    n_rules = n_used = signed(0)
    errors, quality = 0.0, -math.inf
    while n_rules < goal.max_rules:
        terms, column, n_taken, length = tour[n_used:], signed(END), signed(0), signed(0)
        kept, label, quality, last, best = signed(0), signed(0), -math.inf, 0, 0
        graph.n_walks[0] += 1
        while length < problem.max_length:
            column = next_column(graph, trail, key_of(n_rules, column), n_taken, stream)
            if column == END:
                break
            graph.visited[column], n_taken = graph.n_walks[0], n_taken + 1
            _draw_term(problem, graph, archives, n_rules, column, stream, terms[length])
            spare = (last + 1) % 2 if last == best else last
            size = _narrow(
                problem, terms[length], covers[last] if length else remaining, covers[spare]
            )
            if size < problem.min_size and length:
                break
            if size >= problem.min_size:
                length, last = length + 1, spare
                guess = (
                    problem.label
                    if problem.label >= 0
                    else majority(problem.counts, problem.barred)
                )
                found = score(problem.pruning, problem.counts, totals, guess, length)
                if found > quality:
                    kept, label, quality, best = length, guess, found, last
                    copy_rows(problem.counts, counts)
        if not length:
            break
        cover = covers[best]
        if not on_the_way or problem.pruning != problem.quality:
            kept = prune(problem, terms, length, problem.label)
            quality, label, _ = assess(problem, terms, kept, problem.label)
            cover = problem.work[0]
            copy_rows(problem.counts, counts)
        rules[n_rules, LABEL], rules[n_rules + 1, FIRST_TERM] = label, n_used + kept
        n_rules, n_used = n_rules + 1, n_used + kept
        if not whole_list:
            break

        errors += rule_errors(counts, label, goal.pessimistic)
        size, n_classes = 0.0, 0
        for k in span(0, len(totals)):
            n_rows = 0
            for word in span(rows.class_words[k], rows.class_words[k + np.uint64(1)]):
                remaining[word] ^= cover[word]
                n_rows += popcount(remaining[word])
            totals[k] = n_rows * rows.weight[k]
            size, n_classes = size + n_rows * rows.row_weight[k], n_classes + (n_rows > 0)
        if size <= goal.max_uncovered or n_classes < 2:
            break
    tours.n_rules[CURRENT] = n_rules
    if not whole_list:
        return quality
    return -errors - rule_errors(totals, majority(totals, signed(ANY_CLASS)), goal.pessimistic)
