"""Stand-ins for a column's conditions, as are the surrogate splits of Breiman et al. (1984)."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from skswarm.rules.index.terms import (
    ABOVE,
    AT_MOST,
    COLUMN,
    OPERATOR,
    Antecedent,
    Term,
    restrict,
    term_of,
)
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.tour import in_order

# Conditions are compared on evenly spaced words of rows: about so many for all, and a few for each.
_MAX_WORDS, _LEAST_WORDS_EACH = 2**16, 4
_LEAST_CORRELATION = 0.5


def with_surrogates(problem: Problem, rules: Sequence[Antecedent], column: int) -> list[Antecedent]:
    """Each condition on the column gives way to the allowed one that is most like it, or goes."""
    graph, bitsets = problem.graph, problem.cumulative_bitsets
    n_words = max(_LEAST_WORDS_EACH, _MAX_WORDS // len(bitsets))
    bitsets = np.ascontiguousarray(bitsets[:, :: -(-bitsets.shape[1] // n_words)])
    # The rows of each even vertex: up to its bin, or in it. Its opposite has about the others.
    owners, everyone = graph.column_of[:-1], bitsets[graph.n_bins[0] + 1]
    is_cut = graph.ordered[owners] & (np.arange(len(owners)) < (graph.first + graph.n_bins)[owners])
    covers = np.where(is_cut[:, None], bitsets[1:], bitsets[1:] ^ bitsets[:-1])
    n_rows = _count(everyone)
    shares = _count(covers) / max(1, n_rows)

    @cache
    def surrogate(term: Term) -> Term | None:
        rows = everyone.copy()
        restrict(rows, np.array(term, np.int32), bitsets, graph.first[column], graph.n_bins[column])
        share, both = (_count(each) / max(1, n_rows) for each in (rows, covers & rows))
        spread = np.sqrt(share * (1 - share) * shares * (1 - shares) + 1e-12)
        correlations = np.outer((both - share * shares) / spread, [1, -1]).ravel()
        vertex = int(np.argmax(correlations * graph.allowed[:-2]))
        is_like = graph.allowed[vertex] and correlations[vertex] > _LEAST_CORRELATION
        return term_of(graph, vertex) if is_like else None

    found = []
    for rule in rules:
        terms = [term for term in rule if term[COLUMN] != column]
        for new in (surrogate(term) for term in rule if term[COLUMN] == column):
            if new and all(_may_join(new, term) for term in terms):
                terms.append(new)
        found.append(rule if tuple(terms) == rule else in_order(terms))
    return [rule for rule in found if rule]


def _may_join(one: Term, other: Term) -> bool:
    """A rule has one term on a column, or the two ends of an interval."""
    return one[COLUMN] != other[COLUMN] or {one[OPERATOR], other[OPERATOR]} == {AT_MOST, ABOVE}


def _count(bitsets: np.ndarray) -> np.ndarray:
    return np.bitwise_count(bitsets).sum(axis=-1)
