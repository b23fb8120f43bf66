"""What the colony reads from a finished tour: its hash, its pheromone and its errors as a set."""

import numpy as np

from skswarm.core.jit.bits import signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.parts.kernels.coverage import (
    TAG,
    copy_rows,
    count_classes,
    cover_rule,
)
from skswarm.rules.parts.kernels.scoring import ANY_CLASS, Problem, majority, rule_errors
from skswarm.rules.parts.searches.term_graph.memo import term_key
from skswarm.rules.parts.searches.term_graph.trails import (
    MEASURE_SOURCE,
    START_SOURCE,
    Trails,
    component,
    source_after,
)
from skswarm.rules.parts.searches.tours import (
    CURRENT,
    LABEL,
    MEASURE,
    Tours,
    terms_of,
)


@inline_kernel
def tour_key(tours: Tours, tour: int) -> int:
    """A hash that does not depend on the order of a rule's terms."""
    key = np.uint64(0)
    for rule in range(tours.n_rules[tour]):
        terms = tours.terms[tour][terms_of(tours, tour, rule)]
        for i in range(len(terms)):
            key += term_key(terms[i]) * np.uint64(2 * rule + 1)
    return signed(key)


@kernel
def list_components(tours: Tours, tour: int, trails: Trails, components: np.ndarray) -> int:
    """Write the levels that a tour's pruned rules lie on, and give their number."""
    n = 0
    for rule in range(tours.n_rules[tour]):
        terms, source = tours.terms[tour][terms_of(tours, tour, rule)], signed(START_SOURCE)
        for i in range(len(terms)):
            components[n] = component(trails, rule, source, terms[i, TAG])
            n += components[n] >= 0
            source = source_after(trails, terms[i, TAG])
        measure = tours.rules[tour, rule, MEASURE]
        if measure >= 0:
            components[n] = component(trails, rule, signed(MEASURE_SOURCE), measure)
            n += components[n] >= 0
    return n


@inline_kernel
def set_errors(
    problem: Problem, tours: Tours, everyone: np.ndarray, pessimistic: bool, confidence: np.ndarray
) -> float:
    """The errors of the current tour as a ``RuleSet``, whose default is the largest class."""
    rows, counts, n_rules = problem.rows, problem.counts, tours.n_rules[CURRENT]
    cover, undecided = problem.work[0], problem.work[1]
    for rule in range(n_rules):
        terms = tours.terms[CURRENT][terms_of(tours, signed(CURRENT), rule)]
        cover_rule(rows, everyone, terms, len(terms), cover)
        count_classes(rows, cover, counts)
        confidence[rule] = _confidence(counts, tours.rules[CURRENT, rule, LABEL], rows.weight)
    copy_rows(everyone, undecided)
    errors = 0.0
    for _ in range(n_rules):
        rule = majority(confidence[:n_rules], signed(ANY_CLASS))
        confidence[rule] = -1
        terms = tours.terms[CURRENT][terms_of(tours, signed(CURRENT), rule)]
        cover_rule(rows, undecided, terms, len(terms), cover)
        count_classes(rows, cover, counts)
        errors += rule_errors(counts, tours.rules[CURRENT, rule, LABEL], pessimistic)
        for word in span(0, len(cover)):
            undecided[word] ^= cover[word]
    count_classes(rows, everyone, counts)
    default = majority(counts, signed(ANY_CLASS))
    count_classes(rows, undecided, counts)
    return errors + rule_errors(counts, default, pessimistic)


@inline_kernel
def _confidence(counts: np.ndarray, label: int, weight: np.ndarray) -> float:
    """Laplace's estimate, with a class pooled with those that lead it, as in ``standing``."""
    total, own = 0.0, counts[label]
    for k in range(len(counts)):
        total += counts[k] + (weight[k] > 0)
    while True:
        pooled, n_pooled = counts[label], 1
        for k in range(len(counts)):
            if counts[k] > own:
                pooled, n_pooled = pooled + counts[k], n_pooled + 1
        if pooled / n_pooled <= own:
            return (own + 1) / total
        own = pooled / n_pooled
