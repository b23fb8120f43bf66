"""The archive colony as a search part."""

import math
import sys
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skswarm.core.parameters import SEARCH_PARAMETERS, check_parameters, number, optional, whole
from skswarm.rules.parts.archive_colony.archives import Archives
from skswarm.rules.parts.archive_colony.iterating import (
    BEST,
    LEADER,
    RESULT,
    SLOTS_PER_ROW,
    Colony,
    advance,
)
from skswarm.rules.parts.archive_colony.walking import END, Graph, key_of
from skswarm.rules.parts.coverage import COLUMN, START, TAG
from skswarm.rules.parts.discretizers import FineBins
from skswarm.rules.parts.judging import Problem
from skswarm.rules.parts.protocol import Finder, Found, ListGoal, Mined, Parts, RuleSearch
from skswarm.rules.parts.pruners import PrefixPruner
from skswarm.rules.parts.run import Run
from skswarm.rules.parts.sparse_trail import SparseTrail
from skswarm.rules.parts.strategies import WholeList, default_class

_ONE_RULE = ListGoal(0.0, 1, False, True)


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

    def __post_init__(self) -> None:
        shared = {name: SEARCH_PARAMETERS[name] for name in ("n_ants", "max_iter", "evaporation")}
        check_parameters(self, shared | {"patience": optional(whole(1, 2**62))})
        positive = number(above=0)
        check_parameters(self, {"archive_size": whole(2, 500), "q": positive, "xi": positive})

    def defaults(self) -> dict[str, Any]:
        return {"pruner": PrefixPruner(), "discretizer": FineBins()}

    def check(self, parts: Parts) -> None:
        if isinstance(parts.strategy, WholeList) and not parts.strategy.ordered:
            raise self.misfit(parts.strategy, "its whole lists are ordered")

    def builds_lists(self, parts: Parts) -> bool:
        return True

    def start(self, run: Run) -> Finder:
        graph, streams = Graph.of(run.table, run.data), run.streams(int(self.n_ants))

        def find(problem: Problem) -> Found | None:
            rules = _Search(self, run, problem, _ONE_RULE, graph, streams, False).best_rules()
            return rules[0] if rules else None

        return find

    def find_list(self, run: Run, goal: ListGoal) -> Mined:
        graph, streams = Graph.of(run.table, run.data), run.streams(int(self.n_ants))
        goal = goal._replace(max_uncovered=float(goal.max_uncovered))
        rules = _Search(
            self, run, run.problem(run.training), goal, graph, streams, True
        ).best_rules()
        return Mined(rules, default_class(run, rules))


class _Search:
    def __init__(
        self,
        settings: ArchiveColony,
        run: Run,
        problem: Problem,
        goal: ListGoal,
        graph: Graph,
        streams: np.ndarray,
        whole_list: bool,
    ) -> None:
        self.monitor, self.max_iter = run.monitor, int(settings.max_iter)
        self.problem, self.goal, self.graph = problem, goal, graph
        self.trail, self.may_restart = SparseTrail.new(), whole_list
        self.archives = Archives.new(
            int(settings.archive_size), float(settings.q), float(settings.xi)
        )
        self.colony = Colony(
            streams,
            float(settings.evaporation),
            int(settings.patience or sys.maxsize),
            whole_list,
            tours=np.empty((3, goal.max_rules * (problem.max_length + 1), TAG + 1), np.int64),
            results=np.array([(-math.inf, 0, 0)] * 3, RESULT),
            progress=np.zeros(2, np.int64),
            rows=problem.remaining.copy(),
            totals=problem.totals.copy(),
            covers=np.empty((2, len(problem.remaining)), np.uint64),
            counts=np.empty_like(problem.totals),
        )

    def best_rules(self) -> list[Found]:
        if not len(self.graph.columns):
            return []
        self.monitor.iterate(self._advance, self.max_iter)
        quality, _, n_rows = self.colony.results[BEST].tolist()
        tour, rules, start = self.colony.tours[BEST, :n_rows].copy(), [], 0
        for position, stop in enumerate(np.flatnonzero(tour[:, COLUMN] == END).tolist()):
            terms, label, start = tour[start:stop], int(tour[stop, START]), stop + 1
            keys = np.array([key_of(position, source) for source in (END, *terms[:-1, COLUMN])])
            shares = self.trail.shares(keys, len(self.graph.visited)).mean(axis=0)
            rules.append(Found(terms, label, quality, shares))
        return rules

    def _advance(self, bests: np.ndarray) -> tuple[int, int, bool]:
        colony = self.colony
        if colony.progress[0] == len(colony.streams):
            room = SLOTS_PER_ROW * colony.results[LEADER]["n_rows"]
            self.trail, self.archives = self.trail.with_room(room), self.archives.with_room(room)
        n_iter, n_evals, converged = advance(
            self.problem, self.goal, self.graph, self.trail, self.archives, colony, bests
        )
        if converged and self.may_restart:
            self.trail, self.may_restart, converged = SparseTrail.new(), False, False
            colony.progress[1] = 0
        return n_iter, n_evals, converged
