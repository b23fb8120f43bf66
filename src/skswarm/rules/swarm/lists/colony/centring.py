"""Moving thresholds to the middle of the gaps between the rows that they separate."""

from collections.abc import Sequence

import numpy as np

from skswarm.rules.index.terms import ABOVE, AT_MOST, Antecedent, Term, restrict
from skswarm.rules.swarm.lists.colony.ant import Problem


def centre_thresholds(
    problem: Problem, edges: Sequence[np.ndarray], antecedents: Sequence[Antecedent], n_fixed: int
) -> list[Antecedent]:
    """Of the cuts that decide the block's rows alike, take the one with the widest margin.

    Deep in a list few rows are left, so many cuts tie, and the search keeps any one of them.
    """
    graph = problem.graph

    def cover(rows: np.ndarray, terms: Sequence[Term]) -> np.ndarray:
        rows = rows.copy()
        for term in terms:
            first, n_bins = graph.first[term[0]], graph.n_bins[term[0]]
            restrict(rows, np.array(term, np.int32), problem.cumulative_bitsets, first, n_bins)
        return rows

    undecided, centred = problem.cumulative_bitsets[graph.n_bins[0] + 1], []
    for position, antecedent in enumerate(antecedents):
        terms = list(antecedent)
        for index, (column, operator, _, cut, *_) in enumerate(antecedent):
            first, n_cuts = graph.first[column], graph.n_bins[column] - 1
            if position < n_fixed or operator not in (AT_MOST, ABOVE) or cut < 0:
                continue
            rows = cover(undecided, terms[:index] + terms[index + 1 :])
            passing = np.bitwise_count(
                problem.cumulative_bitsets[first + 1 : first + 1 + n_cuts] & rows
            ).sum(1)
            allowed = graph.allowed[2 * first + operator :: 2][:n_cuts]
            ties = np.flatnonzero((passing == passing[cut]) & allowed)
            if len(ties) > 2:
                values = edges[column][ties]
                middle = ties[np.abs(values - (values[0] / 2 + values[-1] / 2)).argmin()]
                terms[index] = (column, operator, 1, int(middle))
        undecided = undecided & ~cover(undecided, terms)
        centred.append(tuple(terms))
    return centred
