"""What a search asks of a table: the scores of its families, and those of halves of its rows."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from skswarm.bayes.search.cache import Cache, Scorer
from skswarm.bayes.search.constraints import Constraints
from skswarm.bayes.search.rows import Rows, recounted
from skswarm.bayes.search.scores import CountBuffers, Scoring
from skswarm.core.progress import Monitor

# Where a column is certain given its parents, BDeu gains a little from any further parent, and
# would do so in every half. So an edge of a half must beat odds of 20 to 1.
_EDGE_COST = 3.0


class FamilyScores(Protocol):
    @property
    def n_variables(self) -> int: ...

    @property
    def n_rows(self) -> int: ...

    @property
    def cost(self) -> int:
        """Roughly the nanoseconds that it takes to score a family and its neighbours."""

    def scorer(self, cache: Cache, thread: int) -> Any:
        """What ``find_entry`` takes, with buffers of its own: a named tuple that has ``cache``
        and ``work``."""

    def halves(self, rng: np.random.Generator) -> tuple["FamilyScores", "FamilyScores"]:
        """The scores of two random halves that share no row."""

    def refined(self, arcs: np.ndarray, constraints: Constraints, monitor: Monitor) -> np.ndarray:
        """The ants' graph, improved by any finer score that is too slow for them."""


@dataclass(frozen=True)
class DiscreteScores:
    rows: Rows
    scoring: Scoring

    @property
    def n_variables(self) -> int:
        return len(self.rows.codes)

    @property
    def n_rows(self) -> int:
        return self.scoring.n_rows

    @property
    def cost(self) -> int:
        return len(self.rows.marks) + 8 * len(self.rows.copies) + 200 * len(self.rows.totals)

    def scorer(self, cache: Cache, thread: int) -> Scorer:
        buffers, work = CountBuffers.of(self.rows), np.zeros(1, np.int64)
        return Scorer(self.rows, self.scoring, cache, buffers, thread, work)

    def halves(self, rng: np.random.Generator) -> tuple["DiscreteScores", "DiscreteScores"]:
        drawn = rng.binomial(self.rows.copies, 0.5)
        return self._part(drawn), self._part(self.rows.copies - drawn)

    def refined(self, arcs: np.ndarray, constraints: Constraints, monitor: Monitor) -> np.ndarray:
        return arcs

    def _part(self, copies: np.ndarray) -> "DiscreteScores":
        scoring = self.scoring._replace(n_rows=max(int(copies.sum()), 1), edge_cost=_EDGE_COST)
        return DiscreteScores(recounted(self.rows, copies), scoring)
