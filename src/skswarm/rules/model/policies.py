"""Rules, and the policies that turn those that hold for a row into an output."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from skswarm.core.data.table import Column, Table
from skswarm.rules.formats.derived import derived_among, sources_of
from skswarm.rules.formats.dialect import Code, Dialect
from skswarm.rules.formats.python import PythonDialect
from skswarm.rules.formats.sql.dialect import SqlDialect
from skswarm.rules.formats.text import commented, order_line, rule_lines
from skswarm.rules.model.conditions import Condition

Consequent = TypeVar("Consequent")
Answers = Sequence[Sequence[str]]  # what each rule says, in parts between which a line may break
Clauses = list[tuple[str, str]]  # a word such as "if", and what follows it


@dataclass(frozen=True)
class Rule(Generic[Consequent]):
    """Conditions that a row must all pass, and what the rule then says about it.

    A consequent has the ``terms`` of its formula, a ``coverage`` and ``statistics``.
    """

    conditions: tuple[Condition, ...]
    consequent: Consequent

    def holds(self, table: Table, among: np.ndarray | None = None) -> np.ndarray:
        """The rows that pass, of all or of those in the mask ``among``."""
        passed = np.ones(len(table), bool) if among is None else among.copy()
        for condition in self.conditions:
            passed &= condition.holds(table)
        return passed

    def tests(self, dialect: Dialect[Code]) -> list[Code]:
        return [condition.render(dialect) for condition in self.conditions]


class Policy(ABC):
    """Some rules, and how they combine: in words, in rule text, in SQL and in Python.

    ``name`` and ``reading`` introduce the model in a report. That shows its text too, unless
    ``rules_tell_all`` one by one.
    """

    name: ClassVar[str]
    reading: ClassVar[str]
    rules_tell_all: ClassVar[bool] = False
    remark: ClassVar[str] = ""  # is printed where the layout does not show the policy
    joint: ClassVar[str] = "IF"  # begins each printed rule but the first

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules: tuple[Rule[Any], ...] = tuple(rules)
        columns: dict[str, Column] = {}
        for rule in self.rules:
            for part in (*rule.conditions, *rule.consequent.terms):
                for column in (*sources_of(part.column), part.column):
                    if columns.setdefault(name := column.name, column) != column:
                        raise ValueError(f"The rules disagree on what column {name!r} holds.")
        self.columns = tuple(columns.values())

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) for rule in self.rules)

    @abstractmethod
    def lines(self, answers: Answers, comments: Sequence[str]) -> list[str]:
        """The rules as they are printed, each with its comment."""

    @abstractmethod
    def sql(self, dialect: SqlDialect, results: Sequence[str]) -> str:
        """An expression for the output, given one for each rule's result."""

    @abstractmethod
    def python(
        self, dialect: PythonDialect, results: Sequence[str], nested: bool = False
    ) -> list[str]:
        """The body of a function of ``row``. A vote has others ``nested`` in it."""

    def declarations(self) -> list[str]:
        """The lines that define what the conditions rely on."""
        ranked = {c.column.name for rule in self.rules for c in rule.conditions if c.uses_order}
        orders = [order_line(column) for column in self.columns if column.name in ranked]
        return orders + self.derivations()

    def derivations(self) -> list[str]:
        return [column.declaration for column in derived_among(self.columns)]

    def antecedents(self) -> list[list[str]]:
        """Each rule's tests, in words."""
        return [list(map(str, rule.conditions)) for rule in self.rules]

    def clauses(self) -> list[Clauses]:
        """What a report shows before each rule's answer."""
        return [
            [("and" if position else "if", test) for position, test in enumerate(tests)]
            for tests in self.antecedents()
        ]

    def frame_columns(self) -> dict[str, Any]:
        """What a frame of the rules says of each, besides its consequent."""
        conditions = list(map(" AND ".join, self.antecedents()))
        return {"rule": np.arange(len(self.rules)), "conditions": conditions}

    def comments(self) -> list[str]:
        """Each rule's statistics, if the rules were counted."""
        total = sum(rule.consequent.coverage for rule in self.rules)
        return [rule.consequent.statistics(total) if total else "" for rule in self.rules]

    def numbered(self, answers: Answers, first: int = 0, digits: int = 0) -> Answers:
        """Each rule's lines, numbered from ``first`` in a margin of so many ``digits``."""
        digits = digits or len(str(len(self.rules) - 1))
        blocks = []
        for n, (rule, answer) in enumerate(zip(self.rules, answers, strict=True)):
            keyword, tests = self.joint if n else "IF", list(map(str, rule.conditions))
            blocks.append(rule_lines(f"{first + n:>{digits}}", keyword, tests, answer))
        return blocks


class WinnerPolicy(Policy):
    """A policy under which one rule decides each row."""

    all_can_win: ClassVar[bool] = True

    @abstractmethod
    def winners(self, table: Table) -> np.ndarray:
        """The number of the rule that decides each row."""

    def class_counts(
        self, table: Table, labels: np.ndarray, weights: np.ndarray, n_classes: int
    ) -> np.ndarray:
        """The weight of each class among the rows that each rule answers for."""
        cells = self.winners(table) * n_classes + labels
        return np.bincount(cells, weights, len(self.rules) * n_classes).reshape(-1, n_classes)


class FirstMatch(WinnerPolicy):
    """Rules in order. The last is the default, and has no conditions."""

    name = "A list"
    reading = "Read from the top: the first rule that a row meets decides it."
    rules_tell_all = True
    joint = "ELSE IF"

    def __init__(self, rules: Sequence[Rule]) -> None:
        check_default(rules)
        super().__init__(rules)

    def winners(self, table: Table) -> np.ndarray:
        winners, undecided = np.zeros(len(table), np.intp), np.ones(len(table), bool)
        for rule in self.rules[:-1]:
            undecided ^= rule.holds(table, undecided)
            winners += undecided
        return winners

    def lines(self, answers: Answers, comments: Sequence[str]) -> list[str]:
        return [*commented(self.numbered(answers), comments), *self.declarations()]

    def sql(self, dialect: SqlDialect, results: Sequence[str]) -> str:
        return dialect.first_match([rule.tests(dialect) for rule in self.rules], results)

    def python(
        self, dialect: PythonDialect, results: Sequence[str], nested: bool = False
    ) -> list[str]:
        return dialect.first_match([rule.tests(dialect) for rule in self.rules], results, nested)


def check_default(rules: Sequence[Rule]) -> None:
    if not rules or rules[-1].conditions or not all(rule.conditions for rule in rules[:-1]):
        raise ValueError("The last rule, and no other, must be a default without conditions.")
