"""What lists of classes and lists of numbers share: the first rule that matches a row decides."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar, overload

import numpy as np

from skswarm.core.data.table import Column, Table
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.matching import matched_table

Consequent = TypeVar("Consequent")


@dataclass(frozen=True)
class Rule(Generic[Consequent]):
    """Conditions that a row must all pass, and what the rule then says about it."""

    conditions: tuple[Condition, ...]
    consequent: Consequent


@dataclass(frozen=True, init=False, repr=False, eq=False)
class OrderedRules(Generic[Consequent]):
    """Rules in order. The last is the default, and has no conditions."""

    rules: tuple[Rule[Consequent], ...]
    target: str | None
    columns: tuple[Column, ...]

    def __init__(self, rules: Sequence[Rule[Consequent]], target: str | None = None) -> None:
        rules = tuple(rules)
        if not rules or rules[-1].conditions or not all(rule.conditions for rule in rules[:-1]):
            raise ValueError("The last rule, and no other, must be a default without conditions.")
        columns: dict[str, Column] = {}
        for column in (column for rule in rules for column in self._columns_of(rule)):
            if columns.setdefault(column.name, column) != column:
                raise ValueError(f"The rules disagree on what column {column.name!r} holds.")
        vars(self).update(rules=rules, target=target, columns=(*columns.values(),))

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) for rule in self.rules)

    def apply(self, X: Any) -> np.ndarray:
        """The number of the rule that decides each row."""
        return self._deciding(matched_table(X, self.columns))

    def _columns_of(self, rule: Rule[Consequent]) -> Iterable[Column]:
        return (condition.column for condition in rule.conditions)

    def _for_target(self, target: str) -> Self:
        named = copy(self)
        vars(named)["target"] = target
        return named

    def _deciding(self, table: Table) -> np.ndarray:
        deciding = np.zeros(len(table), np.intp)
        undecided = np.ones(len(table), bool)
        for rule in self.rules[:-1]:
            covered = undecided.copy()
            for condition in rule.conditions:
                covered &= condition.holds(table)
            undecided ^= covered
            deciding += undecided
        return deciding

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule[Consequent]]:
        return iter(self.rules)

    @overload
    def __getitem__(self, index: int) -> Rule[Consequent]: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Rule[Consequent], ...]: ...
    def __getitem__(self, index: int | slice) -> Rule[Consequent] | tuple[Rule[Consequent], ...]:
        return self.rules[index]

    def __str__(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self)

    def _value(self) -> tuple[Any, ...]:
        return type(self), self.rules, self.target

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, OrderedRules):
            return NotImplemented
        return self._value() == other._value()

    def __hash__(self) -> int:
        return hash(self._value())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rules, self.target)
