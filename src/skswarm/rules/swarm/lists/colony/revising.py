"""One ant that revises finished lists: it shortens them, or searches on under other terms."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import numpy as np

from skswarm.core.progress import Monitor
from skswarm.rules.index.terms import Antecedent, pack_terms
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.colony import COLD, ObjectiveKernels, send
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.colony.trail import TrailSnapshot

# A list of more rules loses only whole ones: that takes a third of the trials, where they are dear.
_MANY_RULES = 10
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
        self._packed = partial(_packed, self._shape)
        self._losses: dict[_Removal, float] = {}

    def cost(self, rules: Sequence[Antecedent]) -> float:
        """The rules become the ant's list."""
        # One join, since threads wait for each other in Python, and a fit has a thousand of these.
        cells = bytearray().join(map(self._packed, rules))
        terms = np.frombuffer(cells, np.int32).reshape(len(rules), *self._shape)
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
            shorter = _after(rules, removal, removals[removal])
            if removal in costs:
                rules, cost, costs = shorter, costs[removal], {}
                removals = dict(_removals(rules, n_fixed))
            else:
                costs[removal] = self.cost(shorter)
                losses[removal] = (costs[removal] - cost) / (len(rule) - len(rest))
        return rules

    def pruned(self, rules: list[Antecedent]) -> list[Antecedent]:
        """Remove rules and conditions, the worst first, while that lowers the cost."""
        n_fixed = self._problem.limits.n_fixed
        for by_rules in True, False:
            while not self._monitor.halted:
                cost, before = self.cost(rules), rules
                removals = _removals(rules, n_fixed, by_rules)
                costs = {each: self.cost(_after(rules, each, place)) for each, place in removals}
                for removal in sorted((r for r in costs if costs[r] < cost), key=costs.__getitem__):
                    if removal[0] in rules[n_fixed:]:
                        shorter = _after(rules, removal, rules.index(removal[0], n_fixed))
                        if (lower := self.cost(shorter)) < cost:
                            rules, cost = shorter, lower
                if rules is before:
                    break
        return rules


@lru_cache(maxsize=1024)  # The revisers of one fit share most of their rules.
def _packed(shape: tuple[int, ...], rule: Antecedent) -> bytes:
    row, terms = np.zeros(shape, np.int32), pack_terms(rule)
    row[: len(rule), : terms.shape[1]] = terms
    return row.tobytes()


def _after(rules: list[Antecedent], removal: _Removal, position: int) -> list[Antecedent]:
    return [*rules[:position], *([removal[1]] if removal[1] else []), *rules[position + 1 :]]


def _removals(
    rules: Sequence[Antecedent], n_fixed: int, by_rules: bool | None = None
) -> Iterator[tuple[_Removal, int]]:
    by_rules = len(rules) - n_fixed > _MANY_RULES if by_rules is None else by_rules
    for position, rule in list(enumerate(rules))[n_fixed:]:
        yield (rule, ()), position
        for index in range(0 if by_rules else len(rule)):
            yield (rule, (*rule[:index], *rule[index + 1 :])), position
