"""The set of fuzzy rules, in which the rule that matches a row best decides it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skswarm.core.data.table import Table
from skswarm.rules.model.contest import ContestedRules, python_module
from skswarm.rules.model.fuzzy import exports
from skswarm.rules.model.fuzzy.terms import DEGREE, FULL, FuzzyCondition, Partition, degrees_of
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.rule_list import Rule


class FuzzyRuleSet(ContestedRules):
    """Rules that match a row to a degree: that of their weakest condition, to four decimals.

    The rule that matches best decides the row, and of equals the first. The last rule is the
    default, for the rows that every other matches to a degree of zero. Conditions on numbers are
    fuzzy, and the others crisp. The methods are those of ``RuleList``, but for ``parse``.
    """

    partitions: tuple[Partition, ...]

    def __init__(
        self, rules: Sequence[Rule], classes: np.ndarray, target: str | None = None
    ) -> None:
        super().__init__(rules, classes, target)
        partitions: dict[str, Partition] = {}
        tests: list[Any] = [test for rule in self for test in rule.conditions]
        for each in (test.partition for test in tests if isinstance(test, FuzzyCondition)):
            if partitions.setdefault(each.column.name, each) != each:
                raise ValueError(f"The rules disagree on the terms of {each.column.name!r}.")
        vars(self)["partitions"] = tuple(partitions.values())

    def degrees(self, X: Any) -> np.ndarray:
        """How far each row matches each rule but the default, from 0 to 1."""
        table = matched_table(X, self.columns)
        degrees = [_match(rule, table) / FULL for rule in self.rules[:-1]]
        return np.reshape(degrees, (len(self) - 1, len(table))).T

    def _deciding(self, table: Table) -> np.ndarray:
        deciding, best = np.full(len(table), len(self) - 1), np.zeros(len(table), DEGREE)
        for number, rule in enumerate(self.rules[:-1]):
            degrees = _match(rule, table)
            deciding[degrees > best] = number
            np.maximum(best, degrees, out=best)
        return deciding

    def to_frame(self) -> Any:
        """A row for each rule, as a pandas frame or, without pandas, a Polars one."""
        return self._frame(conditions=[exports.format_conditions(r.conditions) for r in self])

    def _sql(self, results: Sequence[Any]) -> str:
        return exports.sql(self, results)

    def _python(self, results: Sequence[Any]) -> str:
        return python_module(exports.python_body(self, results), exports.DEGREE_SOURCE)

    def __str__(self) -> str:
        return exports.text(self)


def _match(rule: Rule, table: Table) -> np.ndarray:
    return np.minimum.reduce([degrees_of(test, table) for test in rule.conditions])
