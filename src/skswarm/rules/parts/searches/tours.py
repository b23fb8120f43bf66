"""What an ant brings home: one rule, a list or a set. It grows by a rule at a time."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import inline_kernel
from skswarm.rules.parts.kernels.coverage import TAG, copy_terms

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

    def listed(self, tour: int) -> list[tuple[np.ndarray, int]]:
        """A copy of each rule's terms, and its class."""
        rules = pairwise(self.rules[tour, : self.n_rules[tour] + 1].tolist())
        return [(self.terms[tour, start:stop].copy(), k) for (start, k, _), (stop, _, _) in rules]


@inline_kernel
def n_terms(tours: Tours, tour: int) -> int:
    return tours.rules[tour, tours.n_rules[tour], FIRST_TERM]


@inline_kernel
def terms_of(tours: Tours, tour: int, rule: int) -> slice:
    return slice(tours.rules[tour, rule, FIRST_TERM], tours.rules[tour, rule + 1, FIRST_TERM])


@inline_kernel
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
