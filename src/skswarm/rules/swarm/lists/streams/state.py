"""What a colony carries from one batch to the next, and when it searches again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from skswarm.core.data.table import Column, Table
from skswarm.rules.list_constraints import ClassListConstraints
from skswarm.rules.model.base import Rule
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import class_consequents
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.swarm.lists.colony.ant import Limits
from skswarm.rules.swarm.lists.colony.condition_pheromone import ConditionPheromone
from skswarm.rules.swarm.lists.streams.drift import (
    is_worse_than,
    of_counted_rows,
    rows_since_change,
)
from skswarm.rules.swarm.lists.streams.memory import Memory

# The colony searches again when this share of the memory is new to it.
_STALE = 0.2
# With fewer tested rows, the list's own counts say what error rate to expect.
_ROWS_TO_COMPARE = 100
# The mistakes that the training error is taken to hide, for each condition and rule.
_OPTIMISM = 3


@dataclass(frozen=True, eq=False)
class Stream:
    memory: Memory
    seed: int
    n_rows: int = 0  # seen in all
    n_unsearched: int = 0
    # A list that `fit` learned stands until the memory has so many rows, or the list fails.
    n_inherited: int = 0
    # Whether the list was wrong about each row before it learned from it, since the last drift.
    mistakes: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    pheromone: tuple[ConditionPheromone, ...] = ()
    n_drifts: int = 0

    @staticmethod
    def new(
        columns: Sequence[Column], classes: np.ndarray, seed: np.random.SeedSequence
    ) -> "Stream":
        return Stream(Memory.empty(columns, classes), int(seed.generate_state(1)[0]))

    @staticmethod
    def inheriting(
        rules: RuleList, columns: Sequence[Column], seed: np.random.SeedSequence
    ) -> "Stream":
        n_rows = int(sum(rule.consequent.coverage for rule in rules))
        return replace(Stream.new(columns, rules.classes, seed), n_inherited=n_rows)

    @property
    def is_due(self) -> bool:
        return not self.n_inherited and self.n_unsearched >= _STALE * len(self.memory)

    def after(self, batch: Memory, rules: RuleList | None, memory_size: int) -> "Stream":
        """Test the list on a batch, remember the batch, and forget what a drift has outdated."""
        tested = [condition for rule in rules or () for condition in rule.conditions]
        memory, mistakes = self.memory.followed_by(batch, tested), self.mistakes
        if rules is not None:
            wrong = rules.predict(batch.table) != batch.classes[batch.labels]
            wrong = of_counted_rows(wrong, batch.weights, [self.seed, self.n_rows])
            mistakes = np.concatenate([mistakes, wrong])[-memory_size:].copy()
        n_valid = rows_since_change(mistakes)
        is_untested = self.n_inherited or len(self.mistakes) < _ROWS_TO_COMPARE
        if n_valid is None and is_untested and rules is not None:
            n_valid = len(mistakes) if is_worse_than(mistakes, _expected_error(rules)) else None
        memory = memory.last(n_valid or memory_size).remove_unused_categories(tested)
        stands = n_valid is None and len(memory) < min(self.n_inherited, memory_size)
        return replace(
            self,
            memory=memory,
            n_rows=self.n_rows + len(batch),
            n_unsearched=len(memory) if n_valid else self.n_unsearched + len(batch),
            n_inherited=self.n_inherited if stands else 0,
            mistakes=mistakes[:0] if n_valid else mistakes,
            pheromone=tuple(_carried(self.pheromone, self.memory.classes, memory)),
            n_drifts=self.n_drifts + bool(n_valid),
        )


def resuming(
    constraints: ClassListConstraints, limits: Limits, rules: RuleList, table: Table
) -> ClassListConstraints:
    """Start from the present list, as far as the constraints allow: they may have been changed."""
    start = constraints.antecedents[: limits.n_fixed]
    for rule in rules[:-1]:
        if not {condition.column.name for condition in rule.conditions} <= {*table.names}:
            continue  # its formula was withdrawn
        antecedent = tuple(_rebound(condition, table) for condition in rule.conditions)
        if (
            antecedent not in start
            and len(start) + 1 < limits.max_rules
            and len(antecedent) <= limits.max_rule_length
            and sum(map(len, start)) + len(antecedent) <= limits.max_conditions
            and not constraints.keeps_apart(condition.column for condition in antecedent)
            and all(
                c.column in constraints.usable and not constraints.forbids(c) for c in antecedent
            )
        ):
            start.append(antecedent)
    return replace(constraints, antecedents=start, given=list(chain(*start)))


def with_classes(rules: RuleList, classes: np.ndarray) -> RuleList:
    """The same list, which knows of more classes and does not predict them yet."""
    shares, counts = np.zeros((2, len(rules), len(classes)))
    known = np.searchsorted(classes, rules.classes)
    shares[:, known] = [rule.consequent.probabilities for rule in rules]
    counts[:, known] = [rule.consequent.counts for rule in rules]
    predictions = known[[rule.consequent.prediction for rule in rules]]
    pairs = zip(rules, class_consequents(shares, counts, predictions), strict=True)
    return RuleList([Rule(rule.conditions, then) for rule, then in pairs], classes, rules.target)


def _rebound(condition: Condition, table: Table) -> Condition:
    """The same test, of the column as the table now has it."""
    return replace(condition, column=table.column(condition.column.name)[0])


def _carried(
    pheromone: Sequence[ConditionPheromone], classes: np.ndarray, memory: Memory
) -> Iterator[ConditionPheromone]:
    """The entries that still mean something, by the memory's classes and columns."""
    labels = np.searchsorted(memory.classes, classes).tolist()
    for label, condition, level in pheromone:
        now = memory.table.column(condition.column.name)[0]
        named = (
            condition.listed()[0] if now.kind == "nominal" and not condition.tests_missing else ()
        )
        if now.kind == condition.column.kind and all(value in now.categories for value in named):
            yield ConditionPheromone(labels[label], replace(condition, column=now), level)


def _expected_error(rules: RuleList) -> float:
    """The training error, allowing for the luck of the conditions and rules that were chosen."""
    thens = [rule.consequent for rule in rules]
    right = sum(then.counts[then.prediction] for then in thens)
    right = max(0.0, right - _OPTIMISM * (rules.n_conditions + len(rules)))
    return 1 - right / max(sum(then.coverage for then in thens), 1e-300)
