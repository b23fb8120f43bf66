"""The set of fuzzy rules, in which the rule that matches a row best decides it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skswarm.core.data.table import Table
from skswarm.rules.formats.python import PythonDialect
from skswarm.rules.formats.sql.dialect import SqlDialect
from skswarm.rules.formats.text import commented
from skswarm.rules.model.class_rules import ClassRules
from skswarm.rules.model.fuzzy_terms import (
    DEGREE,
    DEGREE_SOURCE,
    FULL,
    FuzzyCondition,
    Partition,
    degrees_of,
    graded,
)
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.policies import Answers, Rule, WinnerPolicy, check_default


class BestMatch(WinnerPolicy):
    """The rule whose weakest condition holds best. The last is the default."""

    name = "A fuzzy set"
    reading = (
        "A row matches each rule to a degree, that of the rule's weakest condition, and the best "
        "match decides it. The last rule takes the rows that match no other at all."
    )
    remark = "the best match decides, and of equals the first. AND takes the lowest degree."

    def __init__(self, rules: Sequence[Rule]) -> None:
        check_default(rules)
        super().__init__(rules)
        partitions: dict[str, Partition] = {}
        tests: list[Any] = [test for rule in rules for test in rule.conditions]
        for each in (test.partition for test in tests if isinstance(test, FuzzyCondition)):
            if partitions.setdefault(each.column.name, each) != each:
                raise ValueError(f"The rules disagree on the terms of {each.column.name!r}.")
        self.partitions = tuple(partitions.values())

    def winners(self, table: Table) -> np.ndarray:
        winners, best = np.full(len(table), len(self.rules) - 1), np.zeros(len(table), DEGREE)
        for number, rule in enumerate(self.rules[:-1]):
            degrees = _match(rule, table)
            winners[degrees > best] = number
            np.maximum(best, degrees, out=best)
        return winners

    def lines(self, answers: Answers, comments: Sequence[str]) -> list[str]:
        rules = commented(self.numbered(answers), comments, aligned=False)
        return [f"# Fuzzy rules: {self.remark}", *rules, *self.declarations()]

    def declarations(self) -> list[str]:
        lines = super().declarations()
        if self.partitions:
            lines.append(
                "# A term is 1 at its peak, and falls in a straight line to 0 at the next."
            )
        return [*lines, *map(str, self.partitions)]

    def sql(self, dialect: SqlDialect, results: Sequence[str]) -> str:
        degrees = [[graded(t).sql(dialect) for t in rule.conditions] for rule in self.rules[:-1]]
        return dialect.best_match(degrees, results)

    def python(
        self, dialect: PythonDialect, results: Sequence[str], nested: bool = False
    ) -> list[str]:
        dialect.define(DEGREE_SOURCE)
        lines = ["    matches = ["]
        for rule in self.rules[:-1]:
            degrees = [f"            {graded(test).python(dialect)}," for test in rule.conditions]
            lines += ["        min([", *degrees, "        ]),"]
        return [
            *lines,
            "        0.5,  # the default beats only a degree of zero",
            "    ]",
            f"    results = [{', '.join(results)}]",
            "    return results[matches.index(max(matches))]",
        ]


class FuzzyRuleSet(ClassRules):
    """Rules that match a row to a degree: that of their weakest condition, to four decimals.

    The rule that matches best decides the row, and of equals the first. The last rule is the
    default, for the rows that every other matches to a degree of zero. Conditions on numbers are
    fuzzy, and the others crisp. The methods are those of ``RuleList``, but for ``parse``.
    """

    policy: BestMatch

    def _policy(self, rules: Sequence[Rule]) -> BestMatch:
        return BestMatch(rules)

    @property
    def partitions(self) -> tuple[Partition, ...]:
        return self.policy.partitions

    def degrees(self, X: Any) -> np.ndarray:
        """How far each row matches each rule but the default, from 0 to 1."""
        table = matched_table(X, self.columns)
        degrees = [_match(rule, table) / FULL for rule in self.rules[:-1]]
        return np.reshape(degrees, (len(self) - 1, len(table))).T


def _match(rule: Rule, table: Table) -> np.ndarray:
    return np.minimum.reduce([degrees_of(test, table) for test in rule.conditions])
