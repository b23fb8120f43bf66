"""The heuristic: each column's best condition among a rule's rows, from one histogram."""

from typing import NamedTuple

import numpy as np

from skswarm.core.data.blocks import PADDING
from skswarm.core.jit.bits import span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.index.terms import (
    ABOVE,
    AT_MOST,
    BINS,
    COLUMN,
    IN,
    MAX_SET_SIZE,
    MISSING,
    OPERATOR,
    SIZE,
    Graph,
    passes,
    set_term,
)


class Workspace(NamedTuple):
    """One thread's arrays."""

    rows: np.ndarray  # those that pass the rule so far
    derivatives: np.ndarray  # [one of them, 2]
    histogram: np.ndarray  # [bin, 2]
    flags: np.ndarray  # [bin]
    members: np.ndarray  # a set that grows
    best: np.ndarray  # [column, field of a term]
    gains: np.ndarray  # [column]

    @staticmethod
    def of(graph: Graph, n_rows: int, width: int) -> "Workspace":
        n_columns, n_bins = len(graph.n_bins), graph.n_bins.max() + 1
        return Workspace(
            np.empty(n_rows, np.uint32),
            np.empty((n_rows, 2)),
            np.empty((n_bins, 2)),
            np.empty(n_bins, np.uint8),
            np.empty(MAX_SET_SIZE, np.int32),
            np.zeros((n_columns, width), np.int32),
            np.empty(n_columns),
        )


@kernel
def scan(
    graph: Graph,
    codes: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    ridge: float,
    rule: np.ndarray,
    columns: np.ndarray,
    work: Workspace,
) -> None:
    """For each of ``columns``, the condition that best divides the rule's rows, and its gain less
    its price."""
    n_rows = 0
    for row in range(codes.shape[1]):
        work.rows[n_rows] = row
        n_rows += codes[0, row] != PADDING
    for index in range(len(rule)):
        column, n_before, n_rows = rule[index, COLUMN], n_rows, 0
        for code in range(graph.n_bins[column] + 1):
            work.flags[code] = passes(rule[index], code, graph.n_bins[column])
        for i in span(0, n_before):
            work.rows[n_rows] = work.rows[i]
            n_rows += work.flags[codes[column, work.rows[i]]]
    total, weight = 0.0, 0.0
    for i in span(0, n_rows):
        work.derivatives[i, 0] = gradient[work.rows[i]]
        work.derivatives[i, 1] = curvature[work.rows[i]]
        total, weight = total + work.derivatives[i, 0], weight + work.derivatives[i, 1]

    histogram = work.histogram
    for column in columns:
        cells = codes[column]
        for code in range(graph.n_bins[column] + 1):
            histogram[code, 0] = histogram[code, 1] = 0.0
        for i in span(0, n_rows):
            code = cells[work.rows[i]]
            histogram[code, 0] += work.derivatives[i, 0]
            histogram[code, 1] += work.derivatives[i, 1]
        work.gains[column] = _best_condition(graph, column, total, weight, ridge, work)


@inline_kernel
def _gain(part: float, part_weight: float, total: float, weight: float, ridge: float) -> float:
    """What a weight of its own for a part of the rows saves, in nats."""
    spread = part_weight * (1 - part_weight / (weight + 1e-12))
    return (part - total * part_weight / (weight + 1e-12)) ** 2 / (2 * (max(spread, 0.0) + ridge))


@kernel
def _best_condition(
    graph: Graph, column: int, total: float, weight: float, ridge: float, work: Workspace
) -> float:
    histogram, best, n_bins = work.histogram, work.best[column], graph.n_bins[column]
    allowed, most = graph.allowed[2 * graph.first[column] :], -np.inf
    if allowed[2 * n_bins] or allowed[2 * n_bins + 1]:
        most = _gain(histogram[n_bins, 0], histogram[n_bins, 1], total, weight, ridge)
        set_term(best, column, MISSING, n_bins)
    if graph.ordered[column]:
        low, low_weight = 0.0, 0.0
        for cut in range(n_bins - 1):
            low, low_weight = low + histogram[cut, 0], low_weight + histogram[cut, 1]
            for side in range(ABOVE + 1):
                part = low if side == AT_MOST else total - low - histogram[n_bins, 0]
                size = low_weight if side == AT_MOST else weight - low_weight - histogram[n_bins, 1]
                gain = _gain(part, size, total, weight, ridge) - graph.price[column]
                if gain > most and allowed[2 * cut + side]:
                    most = gain
                    set_term(best, column, side, cut)
        return most

    # A set grows by the category that helps it most, of those that pull in one direction.
    for direction in range(-1, 2, 2):
        part, size = 0.0, 0.0
        for code in range(n_bins):
            work.flags[code] = allowed[2 * code] or allowed[2 * code + 1]
        for n_members in range(min(MAX_SET_SIZE, max(1, (n_bins - 1) // 2))):
            chosen, gain = -1, -np.inf
            for code in range(n_bins - 1):
                own, own_size = histogram[code, 0], histogram[code, 1]
                if work.flags[code] and direction * (own * weight - total * own_size) > 0:
                    joint = _gain(part + own, size + own_size, total, weight, ridge)
                    if joint > gain:
                        chosen, gain = code, joint
            if chosen < 0:
                break
            part, size = part + histogram[chosen, 0], size + histogram[chosen, 1]
            work.flags[chosen], work.members[n_members] = 0, chosen
            gain -= graph.price[column] + n_members * graph.member_price[column]
            if gain > most:
                most, best[COLUMN], best[OPERATOR], best[SIZE] = gain, column, IN, n_members + 1
                for member in range(n_members + 1):
                    best[BINS + member] = work.members[member]
    return most
