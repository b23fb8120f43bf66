"""The sequence rules that a colony has found, and the choice of a varied few."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from skswarm.rules.associations.sequences.chance import OrderTest
from skswarm.rules.associations.sequences.counting import LogIndex, cases_with, ends_of

Events = tuple[int, ...]

# A new rule can push several similar ones out of the choice, which lets weaker ones in.
_RESERVE = 0.9
_LEAST_GAIN = 1e-9


@dataclass
class Find:
    """``rule`` ends in its consequent. ``passes`` is None until the costly tests are run."""

    rule: Events
    gain: float
    p_value: float
    passes: bool | None = None


class Archive:
    def __init__(
        self,
        index: LogIndex,
        starts: np.ndarray,
        test: OrderTest | None,
        *,
        critical: np.ndarray,
        min_cases: int,
        max_rules: int,
        max_overlap: float,
    ) -> None:
        self.chosen: list[Find] = []
        self._finds: list[Find] = []
        self._index, self._starts, self._test, self._critical = index, starts, test, critical
        self._min_cases, self._max_rules, self._max_overlap = min_cases, max_rules, max_overlap
        self._alike: dict[tuple[Events, Events], bool] = {}

    @property
    def floor(self) -> float:
        """The least gain that could still earn a rule a place."""
        if len(self.chosen) < self._max_rules:
            return _LEAST_GAIN
        return self.chosen[-1].gain * (_RESERVE if self._max_overlap < 1 else 1)

    def add(self, finds: Iterable[Find], halted: Callable[[], bool]) -> None:
        """Once ``halted``, no more is tested than it takes to fill the places once."""
        self._finds += finds
        self._finds.sort(key=lambda find: (-find.gain, len(find.rule), find.rule))
        chosen: list[Find] = []
        n_tested = 0
        for find in self._finds:
            if find.passes is None and n_tested >= self._max_rules and halted():
                continue
            n_tested += find.passes is None
            if find.passes is False or any(self._repeats(find.rule, c.rule) for c in chosen):
                continue
            if find.passes is None:
                find.passes = self._passes(find)
            if find.passes:
                chosen.append(find)
                if len(chosen) == self._max_rules:
                    break
        self.chosen = chosen

    def _passes(self, find: Find) -> bool:
        rule, least = find.rule, self._min_cases
        if least > 1 and cases_with(self._index, self._starts, rule).sum() < least:
            return False
        if self._test is not None:
            if self._test.has_filler(rule, self._critical[0]):
                return False
            find.p_value = max(find.p_value, self._test.p_value(rule))
        return bool(find.p_value <= self._critical[len(rule) - 2])

    def _repeats(self, rule: Events, kept: Events) -> bool:
        """Whether both foretell much the same events. A rule that sharpens another is news."""
        if rule[-1] != kept[-1] or self._max_overlap >= 1:
            return False
        if (rule, kept) not in self._alike:
            rest = iter(rule)
            is_alike = not all(event in rest for event in kept)
            if is_alike:
                mine, theirs = ends_of(self._index, rule), ends_of(self._index, kept)
                shared = len(np.intersect1d(mine, theirs, assume_unique=True))
                is_alike = shared > self._max_overlap * (len(mine) + len(theirs) - shared)
            self._alike[rule, kept] = is_alike
        return self._alike[rule, kept]


def finds_of(prefix: Events, found: np.ndarray) -> list[Find]:
    """The rows that a scan left."""
    return [
        Find((*prefix, int(event), int(goal)), gain, math.exp(-strength))
        for event, goal, gain, strength in found.tolist()
    ]
