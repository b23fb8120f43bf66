"""The two scores of a table with numbers: a quick one for the ants, and the full one after them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from skswarm.bayes.numeric.families import Families
from skswarm.bayes.numeric.permutation import PermutationTest
from skswarm.bayes.numeric.refining import MENDING, QUICK, THOROUGH, Refiner
from skswarm.bayes.numeric.terms import Terms, covariances
from skswarm.bayes.search.cache import Cache, Scorer
from skswarm.bayes.search.colony import Outcome
from skswarm.bayes.search.constraints import Constraints
from skswarm.bayes.search.moments import Factors, Moments, Prices
from skswarm.bayes.search.rows import distinct_rows
from skswarm.bayes.search.scores import CountBuffers, Scoring
from skswarm.core.progress import Monitor

# The ants see the indicators of a category's commonest states.
_MOST_INDICATORS = 8
# With BIC's, it lets chance add an edge between four columns of 1,000 rows once in 300 times.
_LEAST_EDGE_PRICE = 2.0
# A round takes at most one needless edge from a family.
_MOST_TESTS = 6


@dataclass(frozen=True)
class NumericScores:
    terms: Terms
    equivalent_sample_size: float
    max_parents: int
    edge_price: float
    is_linear: bool = False  # whether the full score is known to add nothing to the ants'
    barred: np.ndarray | None = None  # the pairs whose edges the whole table showed to be needless

    @staticmethod
    def of(terms: Terms, equivalent_sample_size: float, max_parents: int) -> "NumericScores":
        """An edge's price is the log odds against a pair of columns being joined.

        Plain BIC adds a share of all pairs by chance. Each column that clearly goes with another
        stands for half an edge, so the price is highest in a table of noise.
        """
        moments = NumericScores(terms, equivalent_sample_size, max_parents, 0.0).moments
        n, widths = len(terms.forms), np.diff(moments.first)
        owns = np.repeat(np.eye(n), widths, axis=1)
        squares = terms.n_rows * owns @ np.square(moments.covariances) @ owns.T
        np.fill_diagonal(squares, 0)
        critical = chdtri(np.maximum(np.arange(_MOST_INDICATORS**2 + 1), 1), 0.02 / n**2)
        n_joined = (squares > critical[np.outer(widths, widths)]).any(axis=1).sum()
        price = max(math.log(n * n / max(n_joined, 1)), _LEAST_EDGE_PRICE)
        return NumericScores(terms, equivalent_sample_size, max_parents, price)

    @property
    def n_variables(self) -> int:
        return len(self.terms.forms)

    @property
    def n_rows(self) -> int:
        return self.terms.n_rows

    @property
    def cost(self) -> int:
        return 1000 + 40 * len(self.moments.covariances)

    @cached_property
    def moments(self) -> Moments:
        forms = self.terms.forms
        runs = [form.terms[: 1 if form.is_number else _MOST_INDICATORS] for form in forms]
        return Moments(
            covariances(self.terms.values[[term for run in runs for term in run]]),
            np.cumsum([0, *map(len, runs)]),
            np.array([1 if form.is_number else form.n_states for form in forms]),
            self.n_rows,
            self.max_parents,
            Prices(math.log(max(self.n_rows, 2)) / 2, self.edge_price),
        )

    def scorer(self, cache: Cache, thread: int) -> Scorer:
        no_rows, work = distinct_rows(np.zeros((1, 1), np.uint8), [1]), np.zeros(1, np.int64)
        unused, moments = Scoring(0, 1.0, 1, 0), self.moments
        return Scorer(
            no_rows,
            unused,
            cache,
            CountBuffers.of(no_rows),
            thread,
            work,
            moments,
            Factors.of(moments),
        )

    def halves(self, rng: np.random.Generator) -> tuple["NumericScores", "NumericScores"]:
        order, middle = rng.permutation(self.n_rows), self.n_rows // 2
        one, other = (self.terms.take(np.sort(rows)) for rows in (order[:middle], order[middle:]))
        return replace(self, terms=one), replace(self, terms=other)

    def refined(self, arcs: np.ndarray, constraints: Constraints, monitor: Monitor) -> np.ndarray:
        if self.is_linear or monitor.halted:
            return arcs
        if self.barred is not None:
            arcs = arcs & ~self.barred
            constraints = constraints._replace(allowed=constraints.allowed & ~self.barred)
        return Refiner(self._families(), self.moments, constraints, monitor).refined(arcs, QUICK)

    def concluded(
        self, ants: Outcome, constraints: Constraints, monitor: Monitor
    ) -> tuple[Outcome, "NumericScores"]:
        """The ants' outcome under the full score, and the scores that resamples need."""
        families = self._families()
        starts = [ants.arcs] if constraints.initial is None else [ants.arcs, constraints.initial]
        start = max(starts, key=families.total)
        arcs = Refiner(families, self.moments, constraints, monitor).refined(start, THOROUGH)
        lead = abs(families.total(arcs) - np.trace(ants.gains))
        # A few lines in a thousand are bent by chance, which gains little.
        if all(form.is_number for form in self.terms.forms) and lead < 5 + self.n_variables / 4:
            scores = replace(self, terms=self.terms.leading(), is_linear=True)
        else:
            arcs, barred = self._tested(families, arcs, constraints, monitor)
            arcs = max([arcs, *starts[1:]], key=families.total)
            scores = replace(self, barred=barred & ~(arcs | arcs.T))
        if monitor.out_of_time:
            monitor.stop_reason = "max_time"
        return Outcome(arcs, families.gains(arcs), ants.levels), scores

    def _tested(
        self, families: Families, arcs: np.ndarray, constraints: Constraints, monitor: Monitor
    ) -> tuple[np.ndarray, np.ndarray]:
        """The graph without its needless edges, and their pairs, which are not joined again."""
        test, barred = PermutationTest(families, monitor), np.zeros_like(arcs)
        for n_left in reversed(range(_MOST_TESTS)):
            needless = test.needless(arcs, constraints.required)
            arcs, barred = arcs & ~needless, barred | needless | needless.T
            if not needless.any() or not n_left:
                break
            ends = (needless | needless.T).any(axis=0)
            near = np.flatnonzero(ends | (arcs | arcs.T)[ends].any(axis=0)).tolist()
            narrower = constraints._replace(allowed=constraints.allowed & (arcs | arcs.T))
            arcs = Refiner(families, self.moments, narrower, monitor).refined(arcs, MENDING, near)
        return arcs, barred

    def _families(self) -> Families:
        prices = self.moments.prices
        return Families(self.terms, prices, self.equivalent_sample_size, self.max_parents)
