"""Moving thresholds to the middle of the gaps between the rows that they separate."""

from collections.abc import Sequence

import numpy as np

from skswarm.core.jit.bits import span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.index.terms import (
    ABOVE,
    AT_MOST,
    BINS,
    COLUMN,
    Antecedent,
    pack_terms,
    restrict,
)
from skswarm.rules.swarm.lists.colony.ant import Problem


def centre_thresholds(
    problem: Problem, edges: Sequence[np.ndarray], antecedents: Sequence[Antecedent], n_fixed: int
) -> list[Antecedent]:
    """Of the cuts that decide the block's rows alike, take the one with the widest margin.

    Deep in a list few rows are left, so many cuts tie, and the search keeps any one of them.
    """
    graph, bitsets, centred = problem.graph, problem.cumulative_bitsets, []
    undecided = bitsets[graph.n_bins[0] + 1].copy()
    rows, shared = undecided.copy(), (graph.first, graph.n_bins, bitsets, undecided)
    for position, antecedent in enumerate(antecedents):
        terms, packed = list(antecedent), pack_terms(antecedent)
        for index, (column, operator, _, cut, *_) in enumerate(antecedent):
            if position < n_fixed or operator not in (AT_MOST, ABOVE) or cut < 0:
                continue
            if graph.sides.size and graph.sides[:, graph.first[column]].any():
                continue  # Rows that the table lacks could then break a dominance.
            low, stop = _tied_cuts(*shared, packed, index, rows)
            allowed = graph.allowed[2 * graph.first[column] + operator :: 2][low:stop]
            if stop - low > 2 and len(ties := low + np.flatnonzero(allowed)) > 2:
                values = edges[column][ties]
                middle = ties[np.abs(values - (values[0] / 2 + values[-1] / 2)).argmin()]
                terms[index], packed[index, BINS] = (column, operator, 1, int(middle)), middle
        _cover(*shared, packed, -1, rows)
        undecided ^= rows
        centred.append(tuple(terms))
    return centred


@kernel
def _cover(
    first: np.ndarray,
    n_bins: np.ndarray,
    bitsets: np.ndarray,
    undecided: np.ndarray,
    terms: np.ndarray,
    skipped: int,
    rows: np.ndarray,
) -> None:
    """Leave in ``rows`` the undecided ones that pass all terms but one."""
    for word in span(0, len(rows)):
        rows[word] = undecided[word]
    for i in range(len(terms)):
        if i != skipped:
            column = terms[i, COLUMN]
            restrict(rows, terms[i], bitsets, first[column], n_bins[column])


@kernel
def _tied_cuts(
    first: np.ndarray,
    n_bins: np.ndarray,
    bitsets: np.ndarray,
    undecided: np.ndarray,
    terms: np.ndarray,
    index: int,
    rows: np.ndarray,
) -> tuple[int, int]:
    """The run of cuts with which a threshold's rule decides the same rows."""
    _cover(first, n_bins, bitsets, undecided, terms, index, rows)
    column = terms[index, COLUMN]
    low = high = int(terms[index, BINS])
    while low > 0 and _bin_is_empty(bitsets, first[column] + low, rows):
        low -= 1
    while high < n_bins[column] - 2 and _bin_is_empty(bitsets, first[column] + high + 1, rows):
        high += 1
    return low, high + 1


@inline_kernel
def _bin_is_empty(bitsets: np.ndarray, place: int, rows: np.ndarray) -> bool:
    found = np.uint64(0)
    for word in span(0, len(rows)):
        found |= (bitsets[place + 1, word] ^ bitsets[place, word]) & rows[word]
    return found == 0
