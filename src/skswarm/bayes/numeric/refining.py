"""A local search under the full score, which asks for few families, since each takes a fit.

A move turns some edges round, and the columns at their ends choose their parents afresh.
"""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from skswarm.bayes.numeric.families import Families, parent_sets
from skswarm.bayes.numeric.screening import Screen
from skswarm.bayes.search.constraints import Constraints
from skswarm.core.progress import Monitor

# Equivalent graphs differ by less, through the rounding of sums.
_TOLERANCE = 1e-3
# The further parents that are scored before a column gives up: in a move, and by itself.
_FEW_TRIES, _MANY_TRIES = 2, 8

Parents = list[frozenset[int]]


class Refiner:
    def __init__(self, families: Families, constraints: Constraints, monitor: Monitor) -> None:
        self.families, self.screen, self.monitor = families, Screen(families), monitor
        self.allowed, self.required = (
            parent_sets(constraints.allowed),
            parent_sets(constraints.required),
        )
        self.parents: Parents = []
        self.children: list[set[int]] = []
        self._replaced: dict[int, frozenset[int]] = {}

    def refined(self, arcs: np.ndarray) -> np.ndarray:
        """A graph that scores at least as well. Both are [parent, child]."""
        self.parents = parent_sets(arcs)
        self.children = [set(each) for each in parent_sets(arcs.T)]
        unsettled = set(range(len(arcs)))
        while unsettled and not self.monitor.halted:
            changed: set[int] = set()
            for step in self._reconsider, self._move:
                for y in sorted(unsettled):
                    if not self.monitor.halted:
                        changed |= step(y)
            unsettled = changed.union(*(self.parents[y] | self.children[y] for y in changed))
        result = np.zeros_like(arcs)
        for y, parents in enumerate(self.parents):
            result[list(parents), y] = True
        return result

    def _reconsider(self, y: int) -> set[int]:
        self._choose(y, _MANY_TRIES, self.screen.partners[y])
        return self._settle()

    def _move(self, y: int) -> set[int]:
        """Gives the columns whose edges changed."""
        changed = set()
        for x in sorted({*self.children[y], *self.screen.partners[y]}):
            if x in self._descendants(y):
                changed |= self._lower(y, self.children[y] & self._ancestors(x), {x})
        if len(self.children[y]) > 1:
            changed |= self._lower(y, set(self.children[y]), set())
        if len(self.parents[y]) > 1:
            changed |= self._raise(y)
        return changed

    def _lower(self, y: int, children: set[int], wanted: set[int]) -> set[int]:
        """Put y below these children, as Lam, Andrews and Ramsey's tuck (2022) does."""
        if any(y in self.required[x] for x in children):
            return set()
        for x in children:
            self._set(x, self.parents[x] - {y})
        joining = (children | wanted) & self.allowed[y] - self._descendants(y)
        self._set(y, self.parents[y] | joining)
        for x in y, *sorted(children):
            self._choose(x, _FEW_TRIES)
        return self._settle()

    def _raise(self, y: int) -> set[int]:
        """Put y above its parents."""
        parents = self.parents[y] - self.required[y]
        self._set(y, self.required[y])
        for x in sorted(parents - self._ancestors(y)):
            self._set(x, self.parents[x] | {y} & self.allowed[x])
        for x in *sorted(parents), y:
            self._choose(x, _FEW_TRIES)
        return self._settle()

    def _choose(self, y: int, n_tries: int, also: Iterable[int] = ()) -> None:
        """Add and drop parents of y while that gains."""
        parents, score = self.parents[y], self.families.score
        offered = self.allowed[y] - self._descendants(y)
        while not self.monitor.halted:
            least, others = score(y, parents) + _TOLERANCE, offered - parents
            screened = (x for x in self.screen.candidates(y, parents) if x in others)
            joining = [*islice(screened, n_tries), *(x for x in also if x in others)]
            trials = [parents | {x} for x in joining]
            trials += [parents - {x} for x in sorted(parents - self.required[y])]
            if (better := next((t for t in trials if score(y, t) > least), None)) is None:
                break
            parents = better
        self._set(y, parents)

    def _set(self, y: int, parents: frozenset[int]) -> None:
        self._replaced.setdefault(y, self.parents[y])
        for x in parents ^ self.parents[y]:
            self.children[x] ^= {y}
        self.parents[y] = parents

    def _settle(self) -> set[int]:
        """Keep the changes since the last call if they gain, and otherwise take them back."""
        score, replaced = self.families.score, dict(self._replaced)
        gain = sum(score(y, self.parents[y]) - score(y, old) for y, old in replaced.items())
        changed = set()
        for y, old in replaced.items():
            if not gain > _TOLERANCE:
                self._set(y, old)
            elif old != self.parents[y]:
                changed |= {y} | old ^ self.parents[y]
        self._replaced.clear()
        return changed

    def _descendants(self, y: int) -> set[int]:
        return _reached(y, self.children)

    def _ancestors(self, y: int) -> set[int]:
        return _reached(y, self.parents)


def _reached(start: int, following: Parents | list[set[int]]) -> set[int]:
    """With the start itself."""
    reached, front = {start}, {start}
    while front:
        front = set().union(*(following[x] for x in front)) - reached
        reached |= front
    return reached
