"""What the local search asks of a score of numbers: each family's gain over having no parents."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from skswarm.bayes.numeric.parents import parent_sets
from skswarm.bayes.numeric.terms import Form
from skswarm.bayes.search.moments import Moments, Prices
from skswarm.bayes.search.scores import MAX_CELLS

# The parents of a number share so many terms: enough for four whole curves.
MOST_TERMS = 48
# The ants see the indicators of a category's commonest states.
MOST_INDICATORS = 8
# A fit's fixed cost, in rows.
OVERHEAD_ROWS = 2000


def moments_of(
    forms: tuple[Form, ...],
    covariances: Callable[[list[int]], np.ndarray],
    n_rows: int,
    max_parents: int,
    prices: Prices,
) -> Moments:
    """For the ants' score. ``covariances`` gives those of some terms."""
    runs = [form.terms[: 1 if form.is_number else MOST_INDICATORS] for form in forms]
    return Moments(
        covariances([term for run in runs for term in run]),
        np.cumsum([0, *map(len, runs)]),
        np.array([1 if form.is_number else form.n_states for form in forms]),
        n_rows,
        max_parents,
        prices,
    )


class Scores(ABC):
    covariances: np.ndarray  # of all terms

    def __init__(
        self, forms: tuple[Form, ...], n_rows: int, prices: Prices, max_parents: int
    ) -> None:
        self.forms, self.n_rows, self.prices, self.max_parents = forms, n_rows, prices, max_parents
        self.work = 0  # in terms times rows, of which one takes about ten nanoseconds
        self._scores: dict[tuple[int, frozenset[int]], float] = {}

    @abstractmethod
    def _gain(self, child: int, parents: list[int]) -> float:
        """After the prices of its coefficients, and before those of its edges."""

    def allowance(self, n_families: int, least: int) -> int:
        """The work of so many families of three parents for each column."""
        return max(least, n_families * 4 * (self.n_rows + OVERHEAD_ROWS) * len(self.forms))

    def score(self, child: int, parents: frozenset[int]) -> float:
        if (child, parents) not in self._scores:
            self._scores[child, parents] = self._score(child, sorted(parents)) if parents else 0.0
        return self._scores[child, parents]

    def joining(self, x: int, child: int, parents: frozenset[int]) -> float:
        """The gain as x joins these parents."""
        return self.score(child, parents | {x}) - self.score(child, parents)

    def total(self, arcs: np.ndarray) -> float:
        return sum(self.score(y, parents) for y, parents in enumerate(parent_sets(arcs)))

    def gains(self, arcs: np.ndarray) -> np.ndarray:
        """[child, variable]: each family's score, and the gain if a parent leaves it."""
        gains = np.full(arcs.shape, -np.inf)
        for y, parents in enumerate(parent_sets(arcs)):
            gains[y, y] = self.score(y, parents)
            for x in parents:
                gains[y, x] = self.score(y, parents - {x}) - gains[y, y]
        return gains

    def _score(self, child: int, parents: list[int]) -> float:
        sizes = (self.forms[x].n_states for x in (*parents, child) if not self.forms[x].is_number)
        if len(parents) > self.max_parents or math.prod(sizes) > MAX_CELLS:
            return -np.inf
        return self._gain(child, parents) - self.prices.edge * len(parents)
