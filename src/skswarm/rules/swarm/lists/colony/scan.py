"""The heuristic: every term of a column, ranked from one histogram of the rows' gains."""

import numpy as np

from skswarm.core.jit.bits import signed, span
from skswarm.core.jit.compiling import inline_kernel
from skswarm.rules.index.terms import (
    ABOVE,
    AT_MOST,
    BINS,
    IN,
    MAX_SET_SIZE,
    MISSING,
    NOT_IN,
    PRESENT,
    SIZE,
    Graph,
    set_term,
    vertex_of,
)
from skswarm.rules.swarm.lists.colony.ant import Ant, Problem
from skswarm.rules.swarm.lists.colony.gains import PER_NAT


@inline_kernel
def best_term(
    problem: Problem, ant: Ant, n_rows: int, column: int, seed_row: int, term: np.ndarray
) -> float:
    """Write the column's best term for the gathered rows, and return its gain less its price.

    The term keeps ``seed_row``, unless that is -1.
    """
    graph, codes, n_bins = problem.graph, problem.codes[column], problem.graph.n_bins[column]
    histogram, total = ant.histogram[: n_bins + 1], 0
    for code in span(0, n_bins + 1):
        histogram[code] = 0
    for i in span(0, n_rows):
        histogram[codes[ant.rows[i]]] += ant.gains[i]
        total += ant.gains[i]
    missing, present = histogram[n_bins], total - histogram[n_bins]
    seed = signed(codes[seed_row]) if seed_row >= 0 else -1

    # A term scores the gain of the rows that it keeps, and must beat keeping them all.
    best, vertex = total, vertex_of(graph, column, MISSING, n_bins)
    if missing > best and graph.allowed[vertex] and (seed < 0 or seed == n_bins):
        best = missing
        set_term(term, column, MISSING, n_bins)
    if seed != n_bins:
        if present > best and graph.allowed[vertex + 1]:
            best = present
            set_term(term, column, PRESENT, n_bins)
        if graph.ordered[column]:
            best = _best_cut(graph, histogram, column, seed, present, best, term)
        else:
            for operator in range(IN, NOT_IN + 1):
                best = _best_set(graph, histogram, column, operator, seed, present, best, term)
    return (best - total) / PER_NAT - graph.price[column] if best > total else -np.inf


@inline_kernel
def _best_cut(
    graph: Graph,
    histogram: np.ndarray,
    column: int,
    seed: int,
    present: int,
    best: int,
    term: np.ndarray,
) -> int:
    allowed = graph.allowed[vertex_of(graph, column, AT_MOST, 0) :]
    lower, chosen = 0, -1
    for cut in range(len(histogram) - 2):
        lower += histogram[cut]
        if max(lower, present - lower) > best:
            if lower > best and seed <= cut and allowed[2 * cut + AT_MOST]:
                best, chosen = lower, 2 * cut + AT_MOST
            if present - lower > best and not 0 <= seed <= cut and allowed[2 * cut + ABOVE]:
                best, chosen = present - lower, 2 * cut + ABOVE
    if chosen >= 0:
        set_term(term, column, chosen % 2, chosen // 2)
    return best


@inline_kernel
def _best_set(
    graph: Graph,
    histogram: np.ndarray,
    column: int,
    operator: int,
    seed: int,
    present: int,
    best: int,
    term: np.ndarray,
) -> int:
    """List the categories that gain, or those that lose, where each is worth its price."""
    allowed = graph.allowed[vertex_of(graph, column, operator, 0) :]
    n_bins, sign = len(histogram) - 1, 1 if operator == IN else -1
    lead = -1  # the member that the term's own price pays for
    for code in range(n_bins):
        fits = seed < 0 or (code == seed) == (operator == IN)
        if (
            fits
            and allowed[2 * code]
            and (lead < 0 or sign * (histogram[code] - histogram[lead]) > 0)
        ):
            lead = code
    if lead < 0:
        return best

    price = bar = int(graph.member_price[column] * PER_NAT)
    while True:
        size, score = 0, price + (0 if operator == IN else present)
        for code in range(n_bins):
            if code == lead or (
                sign * histogram[code] > bar and code != seed and allowed[2 * code]
            ):
                size += 1
                score += sign * histogram[code] - price
        if size <= MAX_SET_SIZE:
            break
        bar += bar // 4 + PER_NAT // 8
    if score <= best:
        return best
    set_term(term, column, operator, lead)
    term[SIZE] = 0
    for code in range(n_bins):
        if code == lead or (sign * histogram[code] > bar and code != seed and allowed[2 * code]):
            term[BINS + term[SIZE]] = code
            term[SIZE] += 1
    return score
