"""One ant that revises finished lists: it shortens them, or searches on under other terms."""

from collections.abc import Iterator, Sequence

import numpy as np

from skswarm.core.progress import Monitor
from skswarm.rules.index.terms import Antecedent, pack_terms
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.colony import COLD, ObjectiveKernels, send
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.colony.trail import TrailSnapshot

# A rule, and what is left of it. A rule of which nothing is left goes.
_Removal = tuple[Antecedent, Antecedent]


class Reviser:
    def __init__(
        self,
        kernels: ObjectiveKernels,
        problem: Problem,
        snapshot: TrailSnapshot,
        stream: np.ndarray,
        monitor: Monitor,
    ) -> None:
        self._kernels, self._problem, self._monitor = kernels, problem, monitor
        self._snapshot, self._shape = snapshot, snapshot.terms.shape[1:]
        self._ant = kernels.new_ant(problem, self._shape, stream)
        self._packed: dict[Antecedent, np.ndarray] = {}
        self._losses: dict[_Removal, float] = {}

    def cost(self, rules: Sequence[Antecedent]) -> float:
        """The rules become the ant's list."""
        terms = np.zeros((len(rules), *self._shape), np.int32)
        for row, rule in zip(terms, rules, strict=True):
            if (packed := self._packed.get(rule)) is None:
                packed = self._packed[rule] = pack_terms(rule)
            row[: len(rule), : packed.shape[1]] = packed
        lengths = np.array(list(map(len, rules)), np.int64)
        self._kernels.load(self._problem, self._ant, terms, lengths)
        return self._kernels.list_cost(self._problem.objective, self._ant)

    def tour(self, rules: Sequence[Antecedent]) -> Tour:
        cost = self.cost(rules)
        return Tour.of(self._ant, cost)

    def walked(self, rules: Sequence[Antecedent], n_evals: int, max_conditions: int) -> Tour:
        """The better of a list and the end of a cold walk from it."""
        kernels, limits = self._kernels, self._problem.limits
        limits = limits._replace(max_conditions=min(max_conditions, limits.max_conditions))
        problem, start = self._problem._replace(limits=limits), self.tour(rules)
        end = send(kernels, problem, self._snapshot, n_evals, COLD, self._monitor, self._ant)
        return min(start, end, key=lambda tour: tour.cost)

    def shortened(self, rules: list[Antecedent], max_conditions: int) -> list[Antecedent] | None:
        """Remove the condition, or the rule, that saves least for its size, until the list fits.

        Losses seldom change much, so only the least is measured again, as in Minoux's lazy greedy
        method. Gives None if time runs out.
        """
        losses, n_fixed = self._losses, self._problem.limits.n_fixed
        cost, costs = self.cost(rules), dict[_Removal, float]()
        removals = dict(_removals(rules, n_fixed))
        while sum(map(len, rules)) > max_conditions:
            if self._monitor.halted:
                return None
            rule, rest = removal = min(removals, key=lambda each: losses.get(each, -np.inf))
            position = removals[removal]
            shorter = [*rules[:position], *([rest] if rest else []), *rules[position + 1 :]]
            if removal in costs:
                rules, cost, costs = shorter, costs[removal], {}
                removals = dict(_removals(rules, n_fixed))
            else:
                costs[removal] = self.cost(shorter)
                losses[removal] = (costs[removal] - cost) / (len(rule) - len(rest))
        return rules


def _removals(rules: Sequence[Antecedent], n_fixed: int) -> Iterator[tuple[_Removal, int]]:
    for position, rule in list(enumerate(rules))[n_fixed:]:
        yield (rule, ()), position
        for index in range(len(rule)):
            yield (rule, (*rule[:index], *rule[index + 1 :])), position
