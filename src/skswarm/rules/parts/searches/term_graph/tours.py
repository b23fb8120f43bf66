"""What an ant brings home: one rule, a list or a set. It grows by a rule at a time."""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed, span
from skswarm.core.jit.compiling import inner_inline_kernel, kernel
from skswarm.rules.parts.kernels.coverage import (
    TAG,
    copy_rows,
    copy_terms,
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

# The tour that is being built, the iteration's best, and the best so far.
CURRENT, LEADER, BEST = range(3)
FIRST_TERM, LABEL, MEASURE = range(3)


class Tours(NamedTuple):
    terms: np.ndarray  # [tour, term, field]
    rules: np.ndarray  # [tour, rule, field]; the entry after the last rule ends its terms
    n_rules: np.ndarray  # [tour]
    quality: np.ndarray  # [tour]; minus infinity for none

    @staticmethod
    def room_for(max_rules: int, max_length: int) -> "Tours":
        return Tours(
            np.empty((3, max_rules * max_length, TAG + 1), np.int64),
            np.zeros((3, max_rules + 1, MEASURE + 1), np.int64),
            np.zeros(3, np.int64),
            np.full(3, -np.inf),
        )


@inner_inline_kernel
def n_terms(tours: Tours, tour: int) -> int:
    return tours.rules[tour, tours.n_rules[tour], FIRST_TERM]


@inner_inline_kernel
def terms_of(tours: Tours, tour: int, rule: int) -> slice:
    return slice(tours.rules[tour, rule, FIRST_TERM], tours.rules[tour, rule + 1, FIRST_TERM])


@inner_inline_kernel
def promote(tours: Tours, tour: int) -> int:
    """Let a tour replace the next one if it is better: in quality, then with fewer rules, then
    with fewer terms. Gives 1 if it is, 0 if they tie, and -1 otherwise."""
    rival = tour + 1
    mine = tours.quality[tour], -tours.n_rules[tour], -n_terms(tours, tour)
    theirs = tours.quality[rival], -tours.n_rules[rival], -n_terms(tours, rival)
    if mine <= theirs:
        return 0 if mine == theirs else -1
    copy_terms(tours.terms[tour], n_terms(tours, tour), tours.terms[rival])
    for rule in range(tours.n_rules[tour] + 1):
        for field in range(MEASURE + 1):
            tours.rules[rival, rule, field] = tours.rules[tour, rule, field]
    tours.n_rules[rival], tours.quality[rival] = tours.n_rules[tour], tours.quality[tour]
    return 1


@inner_inline_kernel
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


@inner_inline_kernel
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


@inner_inline_kernel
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
