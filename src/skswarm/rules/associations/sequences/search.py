"""The colony: ants walk the tree of antecedents, and the chosen rules lay the trail."""

from collections.abc import Iterable
from itertools import chain, permutations

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.optimize import MaxMin
from skswarm.rules.associations.sequences.archive import Archive, Events, Find, finds_of
from skswarm.rules.associations.sequences.counting import LogIndex
from skswarm.rules.associations.sequences.scan import BOUND, HEURISTIC, Ant, Problem, new_ant, scan

_TOURS = 4  # of each ant in an iteration
# A lower bound of 0.1 or 0.5 kept ants from new events, and found fewer rules of five events.
_BOUNDS = 0.75, 1.0
# So many chosen rules keep an event's trail at its upper bound.
_SATURATION = 2


class Colony:
    """A prefix is scanned once. Ants take no branch that is used up, or too rare to matter."""

    def __init__(
        self,
        index: LogIndex,
        problem: Problem,
        archive: Archive,
        *,
        n_ants: int,
        monitor: Monitor,
        map_: Map,
    ) -> None:
        self.trail = np.full(len(index.first) - 2, _BOUNDS[1])
        self._index, self._problem, self._archive = index, problem, archive
        self._ants = [new_ant(index) for _ in range(n_ants)]
        self._monitor, self._map = monitor, map_
        self._depth = len(problem.needed) - 1  # of the longest prefix
        # By prefix: [HEURISTIC | BOUND, next event], or None for one that no event may prolong.
        self._branches: dict[Events, np.ndarray | None] = {}
        self._n_evals = 0

    def run(self, policy: MaxMin, n_cases: int, random: np.random.Generator) -> None:
        monitor, n_tours = self._monitor, _TOURS * len(self._ants)
        while monitor.stop_reason is None:
            self._scan([()])
            prefixes: list[Events] = [()] * n_tours
            for _ in range(self._depth):
                prefixes = [step for p in prefixes if (step := self._step(p, random)) is not None]
                self._scan(prefixes)
            self._scan(self._neighbours()[:n_tours])

            chosen = self._archive.chosen
            events = np.array([event for find in chosen for event in find.rule[:-1]], np.int64)
            policy.update(self.trail, events, policy.evaporation / _SATURATION, _BOUNDS)
            total = sum(find.gain for find in chosen) / n_cases
            monitor.record(total, self._n_evals - monitor.n_evals, not self._weights(()).any())

    def _weights(self, prefix: Events) -> np.ndarray:
        if (branches := self._branches.get(prefix)) is None:
            return np.zeros(0)
        return self.trail * branches[HEURISTIC] ** 2 * (branches[BOUND] >= self._archive.floor)

    def _step(self, prefix: Events, random: np.random.Generator) -> Events | None:
        """Draw a next event. Branches that turn out to be used up are closed on the way."""
        weights, branches = self._weights(prefix), self._branches.get(prefix)
        while branches is not None and weights.any():
            totals = np.cumsum(weights)
            event = int(np.searchsorted(totals, random.random() * totals[-1], "right"))
            step = (*prefix, event)
            is_open = step not in self._branches or self._weights(step).any()
            if not is_open or len(step) == self._depth:
                weights[event] = branches[HEURISTIC, event] = 0
            if is_open:
                return step
        return None

    def _neighbours(self) -> list[Events]:
        """Local search: new prefixes from a chosen rule's events, in any order."""
        rules = (find.rule for find in self._archive.chosen)
        near = (p for rule in rules for n in range(self._depth) for p in permutations(rule, n + 1))
        return [prefix for prefix in dict.fromkeys(near) if prefix not in self._branches]

    def _scan(self, prefixes: Iterable[Events]) -> None:
        new = [prefix for prefix in dict.fromkeys(prefixes) if prefix not in self._branches]
        if not new:
            return
        n_ants, floor = len(self._ants), self._archive.floor
        shares = [(ant, new[n::n_ants], floor) for n, ant in enumerate(self._ants[: len(new)])]
        with self._monitor.interruptible():
            scans = list(chain(*self._map(lambda share: self._send(*share), shares)))
        for prefix, branches, _ in scans:
            self._branches[prefix] = branches if len(prefix) < self._depth else None
            self._n_evals += int(np.count_nonzero(branches[HEURISTIC])) * len(self._problem.goals)
        if finds := [find for *_, found in scans for find in found]:
            self._archive.add(finds, lambda: self._monitor.halted)

    def _send(
        self, ant: Ant, prefixes: list[Events], floor: float
    ) -> list[tuple[Events, np.ndarray, list[Find]]]:
        scans = []
        for prefix in prefixes:
            if prefix and self._monitor.halted:
                break
            branches = np.zeros((2, len(self.trail)))
            n = scan(self._index, self._problem, ant, np.array([*prefix, 0]), floor, branches)
            scans.append((prefix, branches, finds_of(prefix, ant.found[:n])))
        return scans
