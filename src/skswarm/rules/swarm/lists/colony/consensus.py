"""Choosing among the colony's lists.

On a small table many lists fit about equally well, and the cheapest is partly the luckiest. Their
average predicts better than any one, so the list that is returned is the one nearest to that
average, on rows that are like the table's but new.
"""

from collections.abc import Sequence

import numpy as np

from skswarm.core.jit.bits import ONE, WORD, lowest_bit, span
from skswarm.core.jit.compiling import kernel
from skswarm.rules.index.terms import COLUMN, Graph, bitsets_of, restrict
from skswarm.rules.swarm.lists.colony.tour import Tour

N_NEW_ROWS = 32 * WORD
# A new row lies between a row and the nearest of so many others.
N_PARTNERS = 32
# The distance from the average decides; this share of the objective tempers it.
TRAINING_SHARE = 0.15
# Fewer lists have no average worth the name.
LEAST_CANDIDATES = 4
_MAX_CANDIDATES = 96
# Lists within so many nats of the best take part. On a large table few others are.
_NEAR = 50.0


def near_best(tours: Sequence[Tour]) -> list[Tour]:
    """The best list, then the latest of those that cost little more."""
    best = min(tours, key=lambda tour: tour.cost)
    near = [tour for tour in tours if tour is not best and tour.cost <= best.cost + _NEAR]
    return [best, *near[-_MAX_CANDIDATES:]]


def deciding_rules(graph: Graph, codes: np.ndarray, tours: Sequence[Tour]) -> np.ndarray:
    """For each list, the position of the rule that decides each row. The rows fill whole words."""
    index = bitsets_of(graph, codes)
    return np.array([deciding_rule(graph, index, tour.terms, tour.lengths) for tour in tours])


def deciding_rule(
    graph: Graph, index: np.ndarray, terms: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """The same for one list, on rows that have their cumulative bitsets."""
    deciding = np.empty(index.shape[1] * WORD, np.int64)
    _decide(graph, index, terms, lengths, np.empty((2, index.shape[1]), np.uint64), deciding)
    return deciding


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
