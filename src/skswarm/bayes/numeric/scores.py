"""The two scores of a table with numbers: a quick one for the ants, and the full one after them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from skswarm.bayes.numeric.all_rows.search import AllRows, on_all_rows
from skswarm.bayes.numeric.base import MOST_INDICATORS, moments_of
from skswarm.bayes.numeric.evidence import ScoredRows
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
    all_rows: AllRows | None = None  # if the terms are a sample's, and some edge is weak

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
        critical = chdtri(np.maximum(np.arange(MOST_INDICATORS**2 + 1), 1), 0.02 / n**2)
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
        terms, prices = self.terms, Prices.of(self.n_rows, self.edge_price)
        return moments_of(
            terms.forms,
            lambda some: covariances(terms.values[some]),
            self.n_rows,
            self.max_parents,
            prices,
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
        rest = (None, None) if self.all_rows is None else self.all_rows.halves(rng)
        return (
            replace(self, terms=one, all_rows=rest[0]),
            replace(self, terms=other, all_rows=rest[1]),
        )

    def refined(self, arcs: np.ndarray, constraints: Constraints, monitor: Monitor) -> np.ndarray:
        if monitor.halted or (self.is_linear and self.all_rows is None):
            return arcs
        families = self._families()
        if self.barred is not None:
            arcs = arcs & ~self.barred
            constraints = constraints._replace(allowed=constraints.allowed & ~self.barred)
        if not self.is_linear:
            arcs = Refiner(families, constraints, monitor).refined(arcs, QUICK)
        if self.all_rows is not None:
            arcs = self.all_rows.refined(families, arcs, constraints, QUICK, monitor)[0]
        return arcs

    def concluded(
        self, ants: Outcome, evidence: ScoredRows, constraints: Constraints, monitor: Monitor
    ) -> tuple[Outcome, "NumericScores"]:
        """The ants' outcome under the full score, and the scores that resamples need."""
        families, barred = self._families(), np.zeros_like(ants.arcs)
        starts = [ants.arcs] if constraints.initial is None else [ants.arcs, constraints.initial]
        start = max(starts, key=families.total)
        arcs = Refiner(families, constraints, monitor).refined(start, THOROUGH)
        lead = abs(families.total(arcs) - np.trace(ants.gains))
        # A few lines in a thousand are bent by chance, which gains little.
        if all(form.is_number for form in self.terms.forms) and lead < 5 + self.n_variables / 4:
            scores = replace(self, terms=self.terms.leading(), is_linear=True)
        else:
            arcs, barred = self._tested(families, evidence.is_drawn, arcs, constraints, monitor)
            arcs = max([arcs, *starts[1:]], key=families.total)
            scores = replace(self, barred=(barred := barred & ~(arcs | arcs.T)))
        if evidence.parts is None or monitor.halted:
            gains = families.gains(arcs) * (evidence.n_rows / self.n_rows)
        else:
            narrower = constraints._replace(allowed=constraints.allowed & ~barred)
            arcs, combined, all_rows = on_all_rows(
                evidence, families, arcs, narrower, scores.is_linear, monitor
            )
            gains = combined.gains(arcs)
            scores = replace(scores, all_rows=all_rows if all_rows.weak.any() else None)
        if monitor.out_of_time:
            monitor.stop_reason = "max_time"
        return Outcome(arcs, gains, ants.levels), scores

    def _tested(
        self,
        families: Families,
        is_drawn: np.ndarray,
        arcs: np.ndarray,
        constraints: Constraints,
        monitor: Monitor,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The graph without its needless edges, and their pairs, which are not joined again."""
        test, barred = PermutationTest(families, is_drawn, monitor), np.zeros_like(arcs)
        for n_left in reversed(range(_MOST_TESTS)):
            needless = test.needless(arcs, constraints.required)
            arcs, barred = arcs & ~needless, barred | needless | needless.T
            if not needless.any() or not n_left:
                break
            ends = (needless | needless.T).any(axis=0)
            near = np.flatnonzero(ends | (arcs | arcs.T)[ends].any(axis=0)).tolist()
            narrower = constraints._replace(allowed=constraints.allowed & (arcs | arcs.T))
            arcs = Refiner(families, narrower, monitor).refined(arcs, MENDING, near)
        return arcs, barred

    def _families(self) -> Families:
        prices = self.moments.prices
        return Families(self.terms, prices, self.equivalent_sample_size, self.max_parents)
