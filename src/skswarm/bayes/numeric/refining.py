"""A local search under the full score, which asks for few families, since each takes a fit.

A move turns some edges round, and the columns at their ends choose their parents afresh.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from skswarm.bayes.numeric.base import Scores
from skswarm.bayes.numeric.parents import parent_sets, reached
from skswarm.bayes.numeric.screening import Screen
from skswarm.bayes.search.constraints import Constraints
from skswarm.core.progress import Monitor

# Equivalent graphs differ by less, through the rounding of sums.
_TOLERANCE = 1e-3
# In a move, a column gives up after so many parents that it could neither add nor drop.
_FEW_TRIES = 2

Parents = list[frozenset[int]]


class Effort(NamedTuple):
    """Moves end after a fixed amount of work, since in a dense table small gains go on."""

    n_tries: int  # the further parents that a column may try in vain
    n_families: int  # of three parents, for each column; generated networks need about 100
    least_work: int
    tidies: bool  # whether the columns choose their parents once more when the work is spent


THOROUGH, QUICK = Effort(8, 300, 300_000_000, True), Effort(2, 25, 5_000_000, False)
MENDING = Effort(2, 40, 40_000_000, True)


class Refiner:
    def __init__(self, families: Scores, constraints: Constraints, monitor: Monitor) -> None:
        self.families, self.screen, self.monitor = families, Screen(families), monitor
        self.allowed, self.required = (
            parent_sets(constraints.allowed),
            parent_sets(constraints.required),
        )
        self.parents: Parents = []
        self.children: list[set[int]] = []
        self._replaced: dict[int, frozenset[int]] = {}

    def refined(
        self, arcs: np.ndarray, effort: Effort, columns: Iterable[int] | None = None
    ) -> np.ndarray:
        """A graph that scores at least as well. Both are [parent, child]. The moves begin at these
        columns, or at all."""
        self.parents = parent_sets(arcs)
        self.children = [set(each) for each in parent_sets(arcs.T)]
        allowance = self.families.allowance(effort.n_families, effort.least_work)
        unsettled, limit = set(range(len(arcs)) if columns is None else columns), None
        while unsettled and not self.monitor.halted:
            changed: set[int] = set()
            for y in sorted(unsettled):
                also = [*self.screen.partners[y], *self._behind_categories(y)]
                self._choose(y, effort.n_tries, also[: effort.n_tries], None)
                changed |= self._settle()
            limit = limit or self.families.work + allowance
            if self.families.work > limit:
                break
            for y in sorted(unsettled):
                if not self.monitor.halted and self.families.work <= limit:
                    changed |= self._move(y)
            if self.families.work > limit and not effort.tidies:
                break
            unsettled = changed.union(*(self.parents[y] | self.children[y] for y in changed))
        result = np.zeros_like(arcs)
        for y, parents in enumerate(self.parents):
            result[list(parents), y] = True
        return result

    def _behind_categories(self, y: int) -> list[int]:
        """The numbers beside y's categories. Covariances miss a slope that differs by category."""
        forms = self.families.forms
        near = (
            self.parents[x] | self.children[x] for x in self.parents[y] if not forms[x].is_number
        )
        return sorted(x for x in set().union(*near) if forms[x].is_number and forms[y].is_number)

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
            self._choose(x)
        return self._settle()

    def _raise(self, y: int) -> set[int]:
        """Put y above its parents."""
        parents = self.parents[y] - self.required[y]
        self._set(y, self.required[y])
        for x in sorted(parents - self._ancestors(y)):
            self._set(x, self.parents[x] | {y} & self.allowed[x])
        for x in *sorted(parents), y:
            self._choose(x)
        return self._settle()

    def _choose(
        self,
        y: int,
        n_tries: int = _FEW_TRIES,
        also: Sequence[int] = (),
        n_drops: int | None = _FEW_TRIES,
    ) -> None:
        """Drop and add parents of y while that gains. Each column has one chance of each."""
        parents, score = self.parents[y], self.families.score
        offered, staying = set(self.allowed[y] - self._descendants(y)), set(self.required[y])
        n_failures, also = 0, list(also)
        while not self.monitor.halted:
            least = score(y, parents) + _TOLERANCE
            joining = (x for x in self.screen.candidates(y, parents) if x in offered)
            x = next(joining, None) if n_failures < n_tries else None
            if x is None:
                x = next((x for x in also if x in offered and x not in parents), None)
            if x is not None:
                offered.remove(x)
                if score(y, parents | {x}) > least:
                    parents |= {x}
                else:
                    n_failures += 1
                continue
            for x in self.screen.weakest(y, parents)[:n_drops]:
                if x not in staying and score(y, parents - {x}) > least:
                    parents -= {x}
                    offered.discard(x)
                    break
                staying.add(x)
            else:
                break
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
        return reached(y, self.children)

    def _ancestors(self, y: int) -> set[int]:
        return reached(y, self.parents)
