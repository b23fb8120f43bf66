"""Building fuzzy rules, and judging them alone or together.

Degrees and weights are whole numbers, so sums are exact in any order.
"""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import span
from skswarm.core.jit.compiling import inline_kernel, kernel

# A key is a degree above a rule's rank, so the highest key is the best match, the first of equals.
RANK_BITS = 16


class FuzzyGraph(NamedTuple):
    degrees: np.ndarray  # int16, terms × rows; the rows are sorted by class
    columns: np.ndarray  # each term's column; it ascends
    room: np.ndarray  # as Term.room
    threshold: int  # the degree from which a rule covers a row


@kernel
def build_rule(
    graph: FuzzyGraph,
    start: int,
    weights: np.ndarray,
    least: float,
    order: np.ndarray,
    chosen: np.ndarray,
    room: np.ndarray,
    passes: np.ndarray,
    failures: np.ndarray,
) -> None:
    """Mark in ``chosen`` the terms that an ant keeps as it visits them in ``order``.

    ``weights`` are of one class's rows, from row ``start``. A column's first term is kept if the
    rule still covers a weight of ``least``, and a further one if it then covers more. The last
    three arrays are scratch: by column, by column and row, and by row.
    """
    rows, threshold = span(0, len(weights)), np.int16(graph.threshold)
    for row in rows:
        failures[row] = 0
    for column in range(len(room)):
        room[column] = -1
    for term in order:
        column = graph.columns[term]
        degrees, passed = graph.degrees[term, start:], passes[column]
        covered = 0
        if room[column] < 0:
            for row in rows:
                covered += weights[row] * ((failures[row] == 0) & (degrees[row] >= threshold))
            if covered >= least:
                chosen[term], room[column] = True, graph.room[term] - 1
                for row in rows:
                    passed[row] = degrees[row] >= threshold
                    failures[row] += degrees[row] < threshold
        elif room[column] > 0 and graph.room[term] > 1:
            for row in rows:
                gained = (passed[row] == 0) & (degrees[row] >= threshold)
                covered += weights[row] * (gained & (failures[row] == 1))
            if covered > 0:
                chosen[term], room[column] = True, room[column] - 1
                for row in rows:
                    gained = (passed[row] == 0) & (degrees[row] >= threshold)
                    passed[row] |= gained
                    failures[row] -= gained


@kernel
def match_rule(
    graph: FuzzyGraph, chosen: np.ndarray, match: np.ndarray, either: np.ndarray
) -> None:
    """The least, over columns, of each one's highest degree. An empty rule matches nothing."""
    rows, terms, is_first = span(0, len(match)), len(chosen), True
    for row in rows:
        match[row] = either[row] = 0
    is_open = False
    for term in range(terms):
        if chosen[term]:
            degrees, is_open = graph.degrees[term], True
            for row in rows:
                either[row] = max(either[row], degrees[row])
        if is_open and (term + 1 == terms or graph.columns[term + 1] != graph.columns[term]):
            for row in rows:
                match[row] = either[row] if is_first else min(match[row], either[row])
                either[row] = 0
            is_first = is_open = False


@kernel
def covered_weight(match: np.ndarray, weights: np.ndarray, threshold: int) -> int:
    total = 0
    for row in span(0, len(match)):
        total += weights[row] * (match[row] >= threshold)
    return total


@inline_kernel
def _key(degree: int, rank: int) -> np.int32:
    return np.int32((degree << RANK_BITS) | rank)


@kernel
def enter(keys: np.ndarray, match: np.ndarray, rank: int, out: np.ndarray) -> None:
    """Let one more rule compete for each row. A higher ``rank`` wins a tie."""
    for row in span(0, len(keys)):
        out[row] = max(keys[row], _key(match[row], rank))


@kernel
def score_last(
    keys: np.ndarray,
    matches: np.ndarray,
    rank: int,
    ranks: np.ndarray,
    weights: np.ndarray,
    correct: np.ndarray,
) -> None:
    """For each ant's rule as the last to compete: the weight of the rows that their class wins."""
    mask = np.int32((1 << RANK_BITS) - 1)
    for ant in range(len(matches)):
        total, match = 0, matches[ant]
        for row in span(0, len(keys)):
            key = max(keys[row], _key(match[row], rank))
            total += weights[row] * ((key > mask) & (key & mask == ranks[row]))
        correct[ant] = total
