"""The archive colony as a search part."""

import sys
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skswarm.core.parameters import number, whole
from skswarm.optimize.pheromone.sparse import SparseTrail
from skswarm.rules.parts.covering.strategies import WholeList, default_class
from skswarm.rules.parts.discretizers import FineBins
from skswarm.rules.parts.kernels.coverage import COLUMN
from skswarm.rules.parts.kernels.scoring import Problem
from skswarm.rules.parts.measures.pruners import PrefixPruner
from skswarm.rules.parts.protocol import (
    ONE_RULE,
    Finder,
    ListGoal,
    Parts,
    RuleSearch,
    Run,
    ScoredRule,
    SearchResult,
)
from skswarm.rules.parts.searches.archive_colony.archives import Archives
from skswarm.rules.parts.searches.archive_colony.iterating import (
    SLOTS_PER_TERM,
    ColonyState,
    advance,
)
from skswarm.rules.parts.searches.archive_colony.walking import END, ColumnGraph, key_of
from skswarm.rules.parts.searches.tours import (
    BEST,
    LEADER,
    Tours,
)


@dataclass(frozen=True)
class ArchiveColony(RuleSearch):
    """Ants choose columns by a MAX-MIN trail, and draw each column's condition from an archive of
    those that good rules had, as in Ant-MinerMA. It finds single rules, or whole ordered lists.

    Parameters
    ----------
    n_ants : int
    max_iter : int
        The most iterations of one search.
    patience : int or None
        A search has converged once more iterations than this have tied with its best. A search for
        lists then levels its trail, and goes on until that happens again.
    evaporation : float
        The share of the trail that is lost in each iteration.
    archive_size, q, xi
        As for :class:`skswarm.optimize.ContinuousACO`. ``q`` is also the weight that the categories
        which an archive lacks have between them.
    """

    unused: ClassVar = ("graph", "heuristic", "pheromone")
    has_pheromone: ClassVar = True

    n_ants: int = 60
    max_iter: int = 1500
    patience: int | None = 10
    evaporation: float = 0.1
    archive_size: int = 20
    q: float = 0.05099
    xi: float = 0.6795

    _allowed: ClassVar = {
        "archive_size": whole(2, 500),
        "q": number(above=0),
        "xi": number(above=0),
    }

    def defaults(self) -> dict[str, Any]:
        return {"pruner": PrefixPruner(), "discretizer": FineBins()}

    def check(self, parts: Parts) -> None:
        if isinstance(parts.strategy, WholeList) and not parts.strategy.ordered:
            raise self.misfit(parts.strategy, "its whole lists are ordered")

    def builds_lists(self, parts: Parts) -> bool:
        return True

    def start(self, run: Run) -> Finder:
        graph, streams = ColumnGraph.of(run.table, run.data), run.streams(int(self.n_ants))
        return lambda problem: next(iter(_Search(self, run, problem, graph, streams).rules()), None)

    def find_list(self, run: Run, goal: ListGoal) -> SearchResult:
        graph, streams = ColumnGraph.of(run.table, run.data), run.streams(int(self.n_ants))
        goal = goal._replace(max_uncovered=float(goal.max_uncovered))
        rules = _Search(self, run, run.problem(run.training), graph, streams, goal).rules()
        return SearchResult(rules, default_class(run, rules))


class _Search:
    def __init__(
        self,
        settings: ArchiveColony,
        run: Run,
        problem: Problem,
        graph: ColumnGraph,
        streams: np.ndarray,
        goal: ListGoal = ONE_RULE,
    ) -> None:
        whole_list = goal is not ONE_RULE
        self.monitor, self.max_iter = run.monitor, int(settings.max_iter)
        self.problem, self.goal, self.graph = problem, goal, graph
        self.trail, self.may_restart = SparseTrail.new(), whole_list
        self.archives = Archives.new(
            int(settings.archive_size), float(settings.q), float(settings.xi)
        )
        self.colony = ColonyState(
            streams,
            float(settings.evaporation),
            int(min(settings.patience or sys.maxsize, sys.maxsize)),
            whole_list,
            tours=Tours.room_for(goal.max_rules, problem.max_length),
            progress=np.zeros(2, np.int64),
            rows=problem.remaining.copy(),
            totals=problem.totals.copy(),
            covers=np.empty((2, len(problem.remaining)), np.uint64),
            counts=np.empty_like(problem.totals),
            slots=np.empty(goal.max_rules * problem.max_length, np.int64),
        )

    def rules(self) -> list[ScoredRule]:
        if not len(self.graph.columns):
            return []
        self.monitor.iterate(self._advance, self.max_iter)
        quality, rules = float(self.colony.tours.quality[BEST]), []
        for position, (terms, label) in enumerate(self.colony.tours.listed(BEST)):
            keys = np.array([key_of(position, source) for source in (END, *terms[:-1, COLUMN])])
            shares = self.trail.shares(keys, len(self.graph.visited)).mean(axis=0)
            rules.append(ScoredRule(terms, label, quality, shares))
        return rules

    def _advance(self, bests: np.ndarray) -> tuple[int, int, bool]:
        colony = self.colony
        if colony.progress[0] == len(colony.streams):
            room = SLOTS_PER_TERM * sum(len(terms) for terms, _ in colony.tours.listed(LEADER))
            self.trail, self.archives = self.trail.with_room(room), self.archives.with_room(room)
        n_iter, n_evals, converged = advance(
            self.problem, self.goal, self.graph, self.trail, self.archives, colony, bests
        )
        if converged and self.may_restart:
            self.trail, self.may_restart, converged = SparseTrail.new(), False, False
            colony.progress[1] = 0
        return n_iter, n_evals, converged
