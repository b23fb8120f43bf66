"""A hill climb on the scores of rows that are elsewhere, in few rounds.

An ant climbs as far as the scores in its cache take it. A family that is not there offers no move,
but leaves an entry. One round then fills in all such entries, and the ant goes on.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from skswarm.bayes.search.colony import space_of
from skswarm.bayes.search.constraints import Constraints
from skswarm.bayes.search.family_scores import DiscreteScores
from skswarm.bayes.search.rows import distinct_rows
from skswarm.bayes.search.scores import MAX_CELLS, CountBuffers, Scoring, table_score
from skswarm.bayes.search.walker import Problem, Walker
from skswarm.core.jit.random import spawn_streams
from skswarm.core.progress import Monitor

MAX_CLIMBS = 50

# For each tuple of variables, the table of their counts.
Count = Callable[[Iterable[tuple[int, ...]]], Iterator[np.ndarray]]
Family = tuple[int, list[int]]  # a child and its parents


class HillClimber:
    def __init__(self, count: Count, n_states: list[int], scoring: Scoring) -> None:
        self.count, self.n_states, self.scoring = count, n_states, scoring
        self._no_rows = distinct_rows(np.zeros((1, len(n_states)), np.uint8), n_states)
        self._tally = CountBuffers.of(self._no_rows)

    def climb(
        self,
        arcs: np.ndarray,
        constraints: Constraints,
        over_classes: bool,
        monitor: Monitor,
        seed: np.random.SeedSequence,
    ) -> np.ndarray:
        """From this graph or, if that scores better, from the initial one."""
        if constraints.initial is not None:
            arcs = max(arcs, constraints.initial, key=lambda each: np.trace(self.gains(each)))
        space = space_of(constraints, over_classes, self.scoring.n_rows)
        # With no room for a parent, the ant's own scoring finds no move.
        no_moves = DiscreteScores(self._no_rows, self.scoring._replace(max_parents=0))
        problem = Problem(no_moves, space, monitor, 1)
        walker, (stream,) = Walker(problem, 0), spawn_streams(seed, 1)
        cache, n_filled = problem.cache(), 0
        for _ in range(MAX_CLIMBS):
            arcs = walker.climb(arcs, stream)
            if problem.cache() is not cache:  # the last one was full
                cache, n_filled = problem.cache(), 0
                continue
            new = range(n_filled, n_filled := int(cache.n_claimed[0]))
            if not new or monitor.halted:
                break
            masks = np.unpackbits(cache.parents[new].view(np.uint8), axis=1, bitorder="little")
            families = _families(cache.children[new].tolist(), masks)
            cache.scores[new] = self._scores(families, constraints.allowed | constraints.allowed.T)
        return arcs

    def gains(self, arcs: np.ndarray) -> np.ndarray:
        """[child, variable]: each family's score, and the gain if a parent leaves it."""
        return self._scores(_families(range(len(arcs)), arcs.T), np.zeros_like(arcs))

    def _scores(self, families: Sequence[Family], joinable: np.ndarray) -> np.ndarray:
        """``score_family`` for each, though only ``joinable[x, child]`` are tried as parents."""
        scores = np.full((len(families), len(self.n_states)), -np.inf)
        possible = [
            (out, child, parents, self._candidates(child, parents, joinable[:, child]))
            for out, (child, parents) in zip(scores, families, strict=True)
            if len(parents) <= self.scoring.max_parents and self._size(child, parents) <= MAX_CELLS
        ]
        tables = self.count(
            (*added, *parents, child)
            for _, child, parents, candidates in possible
            for added in [(), *zip(candidates)]
        )
        for out, child, parents, candidates in possible:
            table = next(tables)
            out[child] = self._score(table)
            for axis, x in enumerate(parents):
                out[x] = self._score(table.sum(axis=axis)) - out[child]
            for x in candidates:
                out[x] = self._score(next(tables)) - out[child]
        return scores

    def _candidates(self, child: int, parents: list[int], joinable: np.ndarray) -> list[int]:
        if len(parents) == self.scoring.max_parents or self.n_states[child] == 1:
            return []
        room = MAX_CELLS // self._size(child, parents)
        others = (x for x in np.flatnonzero(joinable).tolist() if x != child and x not in parents)
        return [x for x in others if 1 < self.n_states[x] <= room]

    def _size(self, child: int, parents: list[int]) -> int:
        return math.prod(self.n_states[x] for x in (*parents, child))

    def _score(self, table: np.ndarray) -> float:
        return table_score(self.scoring, self._tally, table.ravel(), table.size, table.shape[-1])


def _families(children: Iterable[int], masks: np.ndarray) -> list[Family]:
    return [(y, np.flatnonzero(mask).tolist()) for y, mask in zip(children, masks, strict=True)]
