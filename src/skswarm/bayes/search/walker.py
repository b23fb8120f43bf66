"""An ant's walk: it makes improving moves until there is none, on one thread's buffers."""

from typing import NamedTuple

import numpy as np

from skswarm.bayes.search.ant import (
    FRESH,
    N_OPERATORS,
    NO_GAINS,
    NO_MOVES,
    Ant,
    MoveRule,
    Space,
    draw_move,
    reinstate,
    set_out,
    suspend,
)
from skswarm.bayes.search.cache import Cache, Scorer, find_entry
from skswarm.bayes.search.class_moves import list_class_moves, make_class_move
from skswarm.bayes.search.dag_moves import list_dag_moves, make_dag_move
from skswarm.bayes.search.graphs import PARENTS
from skswarm.bayes.search.rows import Rows
from skswarm.bayes.search.scores import CountBuffers, Scoring
from skswarm.bayes.search.sets import as_sets, assign
from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import uniform
from skswarm.core.progress import Monitor

_WORK_A_CALL = 50_000_000


class ScoredGraph(NamedTuple):
    """A graph, and its score less that of the graph of the required edges."""

    graph: np.ndarray
    gained: float


class Problem:
    """What the threads share."""

    def __init__(
        self, rows: Rows, scoring: Scoring, space: Space, monitor: Monitor, n_threads: int
    ) -> None:
        self.rows, self.scoring, self.space, self.monitor = rows, scoring, space, monitor
        self.n_variables, self.n_threads = len(rows.codes), n_threads
        self._cache = Cache.empty(self.n_variables, n_threads)

    def cache(self) -> Cache:
        # A full cache is replaced and not emptied, since another thread may be reading it.
        if self._cache.is_full:
            self._cache = Cache.empty(self.n_variables, self.n_threads)
        return self._cache


class Walker:
    def __init__(self, problem: Problem, thread: int) -> None:
        self.problem, self.thread = problem, thread
        self.ant = Ant.empty(problem.n_variables, N_OPERATORS if problem.space.over_classes else 0)
        self._tally, self._work = CountBuffers.of(problem.rows), np.zeros(1, np.int64)

    def scorer(self) -> Scorer:
        problem = self.problem
        return Scorer(
            problem.rows, problem.scoring, problem.cache(), self._tally, self.thread, self._work
        )

    def gains(self, child: int, parents: np.ndarray) -> np.ndarray:
        """``score_family``, for a mask of parents."""
        scorer = self.scorer()
        return scorer.cache.scores[find_entry(scorer, child, as_sets(parents))].copy()

    def change(self, before: np.ndarray, after: np.ndarray) -> float:
        """The score gained between two DAGs, given as matrices [parent, child]."""
        changed = np.flatnonzero((before != after).any(axis=0)).tolist()
        return sum(self.gains(y, after[:, y])[y] - self.gains(y, before[:, y])[y] for y in changed)

    def walk(
        self, space: Space, start: ScoredGraph, rules: list[MoveRule], stream: np.ndarray
    ) -> ScoredGraph:
        """Walk by each rule in turn. If the search is halted, the ant stops where it is."""
        ant = self.ant
        ant.graph[:], ant.gained[0], ant.made[:], ant.stream[:] = *start, False, stream
        for rule in rules:
            set_out(ant.lacks, ant.jitter, ant.stream)
            while not self.problem.monitor.halted:
                if walk(ant, space, rule, self.scorer()):
                    break
        stream[:] = ant.stream
        return ScoredGraph(ant.graph.copy(), float(ant.gained[0]))


@kernel
def walk(ant: Ant, space: Space, rule: MoveRule, scorer: Scorer) -> bool:
    """Whether the walk has ended. If not, its graph is valid, and another call goes on with it."""
    n = len(ant.lacks)
    scorer.work[0] = 0
    while _catch_up(ant, space, rule, scorer):
        greedy = rule.climbs or uniform(ant.stream) < rule.greediness
        while True:
            y, place = draw_move(ant, greedy)
            if y < 0:
                return True
            x, operator = place % n, signed(ant.operators[y, place])
            if space.over_classes:
                if make_class_move(ant, space, operator, x, y):
                    ant.made[operator, x, y] = True
                    break
            elif make_dag_move(ant, operator, x, y):
                break
            suspend(ant, y, place)
        ant.gained[0] += ant.changes[y, place]
        # While arcs are only added, a cycle stays a cycle.
        if space.over_classes or rule.climbs:
            reinstate(ant)
    return False


@inline_kernel
def _catch_up(ant: Ant, space: Space, rule: MoveRule, scorer: Scorer) -> bool:
    """Bring the list of moves up to date, unless it is time to return."""
    n = len(ant.lacks)
    for y in range(n):
        if ant.lacks[y] == NO_GAINS:
            assign(ant.gains[y], scorer.cache.scores[find_entry(scorer, y, ant.graph[PARENTS, y])])
            ant.lacks[y] = NO_MOVES
            if scorer.work[0] > _WORK_A_CALL:
                return False
    for y in range(n):
        if ant.lacks[y] == NO_MOVES:
            if space.over_classes:
                list_class_moves(ant, space, rule, scorer, y)
            else:
                list_dag_moves(ant, space, rule, y)
            ant.lacks[y] = FRESH
            scorer.work[0] += 200 * n
            if scorer.work[0] > _WORK_A_CALL:
                return False
    return True
