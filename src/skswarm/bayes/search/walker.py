"""Ants' walks: each makes improving moves until there is none, on one thread's buffers.

A walk takes less time than a call from Python, so one kernel takes all of a thread's walks.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skswarm.bayes.search.ant import (
    FRESH,
    INSERT_ARC,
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
from skswarm.bayes.search.family_scores import FamilyScores
from skswarm.bayes.search.graphs import PARENTS, complete, copy_graph, extend, member_of, set_dag
from skswarm.bayes.search.merging import ScoredDags
from skswarm.bayes.search.regions import unsettle
from skswarm.bayes.search.sets import as_sets, assign, clear
from skswarm.core.jit.bits import set_bit, signed
from skswarm.core.jit.compiling import inline_kernel, kernel, pasted_kernel
from skswarm.core.jit.random import uniform
from skswarm.core.progress import Monitor

_WORK_A_CALL = 50_000_000

# The steps of a route. The first three index the rules; the next three give an ant its first DAG.
BUILD, REBUILD, CLIMB, FROM_NOTHING, FROM_BEST, FROM_REGION, TO_CLASS, REPORT = range(8)
# The places of a walker's ``position``.
_WALK, _STEP, _UNDER_WAY, _IN_CLASS = range(4)
NO_LEVELS = np.zeros((0, 0, 0))
# The pheromone would lead straight back to the graph that was unsettled.
_REBUILDING = MoveRule(False, NO_LEVELS, 1.0, 0.0)
_CLIMBING = MoveRule(True, NO_LEVELS, 1.0, 1.0)


class Walks(NamedTuple):
    """Walks that do not depend on each other."""

    steps: np.ndarray  # [walk, step]; a route ends with -1
    streams: np.ndarray  # [walk, word]
    rules: tuple[MoveRule, MoveRule, MoveRule]
    best: np.ndarray  # [child, word]: the parents in the best graph
    found: ScoredDags  # a walk that has not reported has families that score minus infinity

    @staticmethod
    def of(
        routes: Sequence[Sequence[int]],
        streams: np.ndarray,
        building: MoveRule,
        best: np.ndarray,
        found: ScoredDags,
    ) -> "Walks":
        steps = np.full((len(routes), 1 + max(map(len, routes))), -1, np.int8)
        for row, route in zip(steps, routes, strict=True):
            row[: len(route)] = route
        return Walks(steps, streams, (building, _REBUILDING, _CLIMBING), best, found)


class Problem:
    """What the threads share."""

    def __init__(
        self, scores: FamilyScores, space: Space, monitor: Monitor, n_threads: int
    ) -> None:
        self.scores, self.space, self.monitor = scores, space, monitor
        self.n_variables, self.n_threads = scores.n_variables, n_threads
        self._cache = Cache.empty(self.n_variables, n_threads)

    def cache(self) -> Cache:
        # A full cache is replaced and not emptied, since another thread may be reading it.
        if self._cache.is_full:
            self._cache = Cache.empty(self.n_variables, self.n_threads)
        return self._cache

    def dags(self, count: int) -> ScoredDags:
        return ScoredDags.empty(count, self.n_variables, N_OPERATORS * self.space.over_classes)


class Walker:
    def __init__(self, problem: Problem, thread: int) -> None:
        self.problem, self.thread = problem, thread
        self.ant = Ant.empty(problem.n_variables, N_OPERATORS * problem.space.over_classes)
        self._scorer = problem.scores.scorer(problem.cache(), thread)

    def scorer(self) -> Any:
        if (cache := self.problem.cache()) is not self._scorer.cache:
            self._scorer = self._scorer._replace(cache=cache)
        return self._scorer

    def gains(self, child: int, parents: np.ndarray) -> np.ndarray:
        """``score_family``, for a mask of parents."""
        scorer = self.scorer()
        return np.array(scorer.cache.scores[find_entry(scorer, child, as_sets(parents))])

    def all_gains(self, arcs: np.ndarray) -> np.ndarray:
        """[child, variable], for a matrix [parent, child]."""
        return np.array([self.gains(y, parents) for y, parents in enumerate(arcs.T)])

    def climb(self, arcs: np.ndarray, stream: np.ndarray) -> np.ndarray:
        """From one matrix [parent, child] to another. A halted ant stops where it is."""
        space, start = self.problem.space, as_sets(arcs.T)
        route = [FROM_BEST, *[TO_CLASS] * space.over_classes, CLIMB]
        if self.problem.monitor.halted:
            return arcs
        self._follow(Walks.of([route], stream[None], _CLIMBING, start, self.problem.dags(0)), 0, 1)
        return member_of(self.ant.graph, space.allowed)

    def walk(self, walks: Walks) -> None:
        """This thread's share of the walks, or as many of them as end before a halt."""
        if not self.problem.monitor.halted:
            self._follow(walks, self.thread, self.problem.n_threads)

    def _follow(self, walks: Walks, first: int, stride: int) -> None:
        problem, position = self.problem, np.array([first, 0, 0, 0])
        while not _follow(self.ant, problem.space, self.scorer(), walks, position, stride):
            if problem.monitor.halted:
                break


@kernel
def _follow(
    ant: Ant, space: Space, scorer: Scorer, walks: Walks, position: np.ndarray, stride: int
) -> bool:
    """Whether all walks have ended. If not, another call goes on from ``position``."""
    scorer.work[0] = 0
    while position[_WALK] < len(walks.steps):
        k, in_class = position[_WALK], position[_IN_CLASS] != 0
        step = signed(walks.steps[k, position[_STEP]])
        if step < 0:
            assign(walks.streams[k], ant.stream)
            clear(position)
            position[_WALK] = k + stride
            continue
        if step <= CLIMB:
            if not position[_UNDER_WAY]:
                set_out(ant)
            position[_UNDER_WAY] = 1
            if not _walk(ant, space, in_class, walks.rules[step], scorer):
                return False
            position[_UNDER_WAY] = 0
        elif step == TO_CLASS:
            extend(ant.graph, ant.anything, ant.dag, ant.order, ant.room)
            complete(ant.dag, ant.order, ant.graph)
            position[_IN_CLASS] = 1
        elif step == REPORT:
            _report(ant, space, in_class, scorer, walks.found, k)
        else:
            assign(ant.stream, walks.streams[k])
            for operator in range(len(ant.made)):
                for x in range(len(ant.lacks)):
                    clear(ant.made[operator, x])
            if step == FROM_REGION:
                unsettle(ant, space, scorer, walks.best)
            else:
                set_dag(ant.graph, walks.best if step == FROM_BEST else space.required)
        position[_STEP] += 1
    return True


@pasted_kernel
def _report(
    ant: Ant, space: Space, in_class: bool, scorer: Scorer, found: ScoredDags, k: int
) -> None:
    parents = found.parents[k]
    if in_class:
        extend(ant.graph, space.allowed, parents, ant.order, ant.room)
        copy_graph(found.made[k], ant.made)
    for y in range(len(parents)):
        if not in_class:
            assign(parents[y], ant.graph[PARENTS, y])
        found.families[k, y] = scorer.cache.scores[find_entry(scorer, y, parents[y]), y]


@kernel
def _walk(ant: Ant, space: Space, in_class: bool, rule: MoveRule, scorer: Scorer) -> bool:
    """Whether no move is left. If one is, the graph is valid, and another call goes on with it."""
    n = len(ant.lacks)
    while _catch_up(ant, space, in_class, rule, scorer):
        if ant.reinstates[0]:
            reinstate(ant)
        greedy = rule.climbs or uniform(ant.stream) < rule.greediness
        while True:
            y, place = draw_move(ant, greedy)
            if y < 0:
                return True
            x, operator = place % n, signed(ant.operators[y, place])
            if in_class:
                if make_class_move(ant, space, operator, x, y):
                    set_bit(ant.made[operator, x], y)
                    break
            elif make_dag_move(ant, operator, x, y):
                break
            suspend(ant, y, place)
        # While arcs are only added, a cycle stays a cycle.
        ant.reinstates[0] = in_class or operator != INSERT_ARC
    return False


@inline_kernel
def _catch_up(ant: Ant, space: Space, in_class: bool, rule: MoveRule, scorer: Scorer) -> bool:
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
            if in_class:
                list_class_moves(ant, space, rule, scorer, y)
            else:
                list_dag_moves(ant, space, rule, y)
            ant.lacks[y] = FRESH
            scorer.work[0] += 50 * n
            if scorer.work[0] > _WORK_A_CALL:
                return False
    return True
