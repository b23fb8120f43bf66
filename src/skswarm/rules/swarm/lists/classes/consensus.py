"""Choosing among the colony's lists.

On a small table many lists fit about equally well, and the cheapest is partly the luckiest. Their
average predicts better than any one, so the list that is returned is the one nearest to that
average, on rows that are like the table's but new.
"""

from collections.abc import Sequence

import numpy as np

from skswarm.core.data.binning import BIN
from skswarm.core.data.blocks import PADDING
from skswarm.core.jit.bits import ONE, WORD, lowest_bit, signed, span
from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.random import randint, spawn_streams, uniform
from skswarm.rules.index.terms import COLUMN, Graph, index_rows, restrict
from skswarm.rules.swarm.lists.classes.ant import Problem
from skswarm.rules.swarm.lists.colony.tour import Tour

_N_NEW_ROWS = 32 * WORD
_MAX_CANDIDATES = 96
# Lists within so many nats of the best take part. On a large table few others are.
_NEAR = 50.0
# Errors against the average decide; these shares of the log loss and of the objective temper them.
_CODE_SHARE, _TRAINING_SHARE = 0.1, 0.15


def near_best(tours: Sequence[Tour]) -> list[Tour]:
    """The best list, then the latest of those that cost little more."""
    best = min(tours, key=lambda tour: tour.cost)
    near = [tour for tour in tours if tour is not best and tour.cost <= best.cost + _NEAR]
    return [best, *near[-_MAX_CANDIDATES:]]


def most_typical(problem: Problem, near: Sequence[Tour], seed: np.random.SeedSequence) -> Tour:
    graph, objective = problem.graph, problem.objective
    if len(near) < 4:
        return near[0]

    rows = np.flatnonzero(problem.codes[0] != PADDING)
    starts = np.searchsorted(rows, problem.class_words * WORD)
    labels = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    new_rows = np.empty((len(problem.codes), _N_NEW_ROWS), BIN)
    new_labels = np.empty(_N_NEW_ROWS, np.int64)
    by_row = np.ascontiguousarray(problem.codes[:, rows].T)
    _breed(graph, by_row, labels, starts, spawn_streams(seed, 1)[0], new_rows, new_labels)

    deciding = deciding_rules(graph, new_rows, near)
    rates, average = [], np.zeros((_N_NEW_ROWS, len(starts) - 1))
    for tour, rules in zip(near, deciding, strict=True):
        smoothed = tour.counts * objective.evidence + objective.prior
        rates.append(smoothed / smoothed.sum(axis=1, keepdims=True))
        average += rates[-1][rules]
    average *= (objective.evidence[new_labels] * len(rows) / _N_NEW_ROWS / len(near))[:, None]

    def expected_cost(tour: Tour, rate: np.ndarray, rules: np.ndarray) -> float:
        weighted_counts = objective.error_cost / objective.evidence
        wrong = np.arange(len(weighted_counts)) != (rate * weighted_counts).argmax(axis=1)[:, None]
        losses = wrong * weighted_counts - _CODE_SHARE * np.log(rate)
        return np.einsum("ij,ij", losses[rules], average) + _TRAINING_SHARE * tour.cost

    return near[int(np.argmin(list(map(expected_cost, near, rates, deciding))))]


def deciding_rules(graph: Graph, codes: np.ndarray, tours: Sequence[Tour]) -> np.ndarray:
    """For each list, the position of the rule that decides each row. The rows fill whole words."""
    index = np.zeros((len(graph.column_of), codes.shape[1] // WORD), np.uint64)
    index_rows(codes, graph.first, graph.n_bins, index)
    deciding = np.empty((len(tours), codes.shape[1]), np.int64)
    scratch = np.empty((2, index.shape[1]), np.uint64)
    for tour, rules in zip(tours, deciding, strict=True):
        _decide(graph, index, tour.terms, tour.lengths, scratch, rules)
    return deciding


@kernel
def _breed(
    graph: Graph,
    rows: np.ndarray,
    labels: np.ndarray,
    class_starts: np.ndarray,
    stream: np.ndarray,
    new_rows: np.ndarray,
    new_labels: np.ndarray,
) -> None:
    """Each new row takes its cells from a row and from a near one of the same class."""
    for new in range(len(new_labels)):
        row = partner = randint(stream, len(rows))
        start, stop = class_starts[labels[row]], class_starts[labels[row] + 1]
        nearest = np.inf
        for _ in range(min(32, 1 + (stop - start) // 5)):
            other, distance = start + randint(stream, stop - start), 0.0
            for column in span(0, rows.shape[1]):
                gap = abs(signed(rows[row, column]) - signed(rows[other, column]))
                distance += gap / graph.n_bins[column] if graph.ordered[column] else gap > 0
            if 0 < distance < nearest:
                partner, nearest = other, distance
        for column in range(rows.shape[1]):
            new_rows[column, new] = rows[row if uniform(stream) < 0.5 else partner, column]
        new_labels[new] = labels[row]


@kernel
def _decide(
    graph: Graph,
    index: np.ndarray,
    terms: np.ndarray,
    lengths: np.ndarray,
    scratch: np.ndarray,
    deciding: np.ndarray,
) -> None:
    """The position of the rule that decides each indexed row."""
    undecided, cover = scratch[0], scratch[1]
    for word in span(0, len(cover)):
        undecided[word] = ~np.uint64(0)
    for position in range(len(lengths) + 1):
        for word in span(0, len(cover)):
            cover[word] = undecided[word]
        for i in range(lengths[position] if position < len(lengths) else 0):
            column = terms[position, i, COLUMN]
            restrict(cover, terms[position, i], index, graph.first[column], graph.n_bins[column])
        for at in range(len(cover)):
            bits = cover[at]
            undecided[at] ^= bits
            while bits:
                deciding[at * WORD + lowest_bit(bits)] = position
                bits &= bits - ONE
