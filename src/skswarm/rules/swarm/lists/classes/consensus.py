"""The class list that errs least against the average of the colony's lists, on new rows."""

from collections.abc import Sequence

import numpy as np

from skswarm.core.data.binning import BIN
from skswarm.core.data.blocks import PADDING
from skswarm.core.jit.bits import WORD, signed, span
from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.random import randint, spawn_streams, uniform
from skswarm.rules.index.terms import Graph
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.consensus import (
    N_NEW_ROWS,
    N_PARTNERS,
    TRAINING_SHARE,
    deciding_rules,
)
from skswarm.rules.swarm.lists.colony.tour import Tour

# Errors against the average decide; this share of the log loss tempers them.
_CODE_SHARE = 0.1


def most_typical(problem: Problem, near: Sequence[Tour], seed: np.random.SeedSequence) -> Tour:
    graph, objective = problem.graph, problem.objective
    weight = objective.likelihood_weight
    rows = np.flatnonzero(problem.codes[0] != PADDING)
    starts = np.searchsorted(rows, problem.class_words * WORD)
    labels = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    new_rows = np.empty((len(problem.codes), N_NEW_ROWS), BIN)
    new_labels = np.empty(N_NEW_ROWS, np.int64)
    by_row = np.ascontiguousarray(problem.codes[:, rows].T)
    _synthetic_rows(graph, by_row, labels, starts, spawn_streams(seed, 1)[0], new_rows, new_labels)

    deciding = deciding_rules(graph, new_rows, near)
    rates, average = [], np.zeros((N_NEW_ROWS, len(starts) - 1))
    for tour, rules in zip(near, deciding, strict=True):
        smoothed = tour.counts * weight + objective.prior
        rates.append(smoothed / smoothed.sum(axis=1, keepdims=True))
        average += rates[-1][rules]
    average *= (weight[new_labels] * len(rows) / N_NEW_ROWS / len(near))[:, None]
    error_cost = objective.error_cost / weight

    def expected_cost(tour: Tour, rate: np.ndarray, rules: np.ndarray) -> float:
        wrong = np.arange(len(error_cost)) != (rate * error_cost).argmax(axis=1)[:, None]
        losses = wrong * error_cost - _CODE_SHARE * np.log(rate)
        return np.einsum("ij,ij", losses[rules], average) + TRAINING_SHARE * tour.cost

    return near[int(np.argmin(list(map(expected_cost, near, rates, deciding))))]


@kernel
def _synthetic_rows(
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
        for _ in range(min(N_PARTNERS, 1 + (stop - start) // 5)):
            other, distance = start + randint(stream, stop - start), 0.0
            for column in span(0, rows.shape[1]):
                gap = abs(signed(rows[row, column]) - signed(rows[other, column]))
                distance += gap / graph.n_bins[column] if graph.ordered[column] else gap > 0
            if 0 < distance < nearest:
                partner, nearest = other, distance
        for column in range(rows.shape[1]):
            new_rows[column, new] = rows[row if uniform(stream) < 0.5 else partner, column]
        new_labels[new] = labels[row]
