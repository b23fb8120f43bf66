"""Whether the columns together tell of the target, though none may be sure alone."""

import numpy as np
from scipy.special import chdtrc

from skswarm.core.jit.threads import Map
from skswarm.rules.index.terms import Antecedent, term_of
from skswarm.rules.swarm.scorecards.design import Design
from skswarm.rules.swarm.scorecards.problem import Card, Problem
from skswarm.rules.swarm.scorecards.slopes import slope_term

# These bound the time, which grows with the square of the terms.
_MAX_TERMS, _MAX_CATEGORIES = 500, 8
# A term of less curvature, as of a few rows of the rarer class, is far from normal.
_LEAST_CURVATURE = 2.0


def global_p_value(problem: Problem, card: Card, map_: Map) -> float:
    """Goeman's global score test of a bare card, on terms that are chosen without the target.

    Its statistic is the sum of their squared scores, with Satterthwaite's degrees of freedom.
    """
    terms = [term for term in _plain_terms(problem) if problem.facts(term).price < np.inf]
    design = Design.of(problem.basis, problem.block, terms[:_MAX_TERMS])
    derivatives = problem.loss.derivatives(card.scores)
    gram, squares, gradient, _ = design.products(len(design.covers), *derivatives, map_).centred()
    inverse = np.where(squares > _LEAST_CURVATURE, 1 / np.maximum(squares, _LEAST_CURVATURE), 0)
    if not (mean := np.count_nonzero(inverse)):
        return 1.0
    scale = np.einsum("kij,ki,kj->", gram**2, inverse, inverse) / mean
    return float(chdtrc(mean / scale, np.vdot(gradient**2, inverse) / scale))


def _plain_terms(problem: Problem) -> list[Antecedent]:
    """For each column, a slope over its range, its middle threshold, or some categories."""
    graph, terms = problem.graph, list[Antecedent]()
    for column, (first, n_bins) in enumerate(zip(graph.first, graph.n_bins, strict=True)):
        knots = problem.basis.knots.get(column)
        if knots is not None and len(knots.values) > 1:
            terms.append(slope_term(column, 0, len(knots.values) - 1))
        elif graph.ordered[column]:
            terms.append((term_of(graph, 2 * (first + max(0, n_bins // 2 - 1))),))
        else:
            bins = range(1, min(n_bins - 1, _MAX_CATEGORIES))
            terms += [(term_of(graph, 2 * (first + each)),) for each in bins]
    return terms
