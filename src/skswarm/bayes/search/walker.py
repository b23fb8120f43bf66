"""One thread's ant, with its way to the shared scores."""

from typing import NamedTuple

import numpy as np

from skswarm.bayes.search.ant import N_OPERATORS, Ant, Manner, Space, set_out
from skswarm.bayes.search.cache import Cache, Scorer, find_entry
from skswarm.bayes.search.rows import Rows
from skswarm.bayes.search.scores import CountBuffers, Scoring
from skswarm.bayes.search.sets import as_sets
from skswarm.bayes.search.walking import walk
from skswarm.core.progress import Monitor


class Place(NamedTuple):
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

    def walk(self, space: Space, start: Place, manners: list[Manner], stream: np.ndarray) -> Place:
        """Walk in each manner in turn. If the search is halted, the ant stops where it is."""
        ant = self.ant
        ant.graph[:], ant.gained[0], ant.made[:], ant.stream[:] = *start, False, stream
        for manner in manners:
            set_out(ant.lacks, ant.jitter, ant.stream)
            while not self.problem.monitor.halted:
                if walk(ant, space, manner, self.scorer()):
                    break
        stream[:] = ant.stream
        return Place(ant.graph.copy(), float(ant.gained[0]))
