"""The unordered set of crisp rules, in which the most confident matching rule decides a row."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from skswarm.core.data.table import Table
from skswarm.rules.formats.text import format_rule_set
from skswarm.rules.model.rule_list import Rule, RuleList


class RuleSet(RuleList):
    """Unordered rules: of those that match a row, the most confident decides it.

    A rule's confidence is the probability that it gives its own class, and its counts are of all
    the rows that it matches. The last rule is the default, for the rows that no other matches.
    With ``costs``, one for each class, confidences are weighted by them before they are compared.
    A rule whose class trails others ranks as if it shared their confidence evenly.

    The set keeps its rules from the most to the least confident, and equals in the order given.
    That order numbers them, and lets the text, SQL and Python take the first match. ``recount``
    renews the confidences, and so may change which rule decides a row.

    Examples
    --------
    >>> X, y = [[10], [20], [30], [40], [50]], ["low", "low", "high", "high", "high"]
    >>> rules = RuleSet.parse("if x0 < 35 then low if x0 > 25 then high else low", X, y)
    >>> rules.predict([[20], [30]]).tolist()
    ['low', 'high']
    """

    costs: tuple[float, ...] | None

    def __init__(
        self,
        rules: Sequence[Rule],
        classes: np.ndarray,
        target: str | None = None,
        costs: Sequence[float] | np.ndarray | None = None,
    ) -> None:
        super().__init__(rules, classes, target)
        if costs is not None and (len(costs) != len(classes) or not min(costs) > 0):
            raise ValueError("Every class needs a cost above zero.")
        vars(self)["costs"] = None if costs is None else tuple(map(float, costs))
        *others, default = self.rules
        others.sort(key=lambda rule: -rule.consequent.standing(self.costs))
        super().__init__([*others, default], classes, target)

    def _with(self, rules: Sequence[Rule], classes: np.ndarray) -> Self:
        known = dict(zip(self.classes.tolist(), self.costs or (), strict=False))
        costs = [known.get(label, 1.0) for label in classes.tolist()] if known else None
        return type(self)(rules, classes, self.target, costs)

    def _counts(
        self, table: Table, actual: np.ndarray, weights: np.ndarray, n_classes: int
    ) -> np.ndarray:
        unmatched, counts = np.ones(len(table), bool), []
        for rule in self.rules[:-1]:
            matched = np.logical_and.reduce([test.holds(table) for test in rule.conditions])
            unmatched &= ~matched
            counts.append(np.bincount(actual[matched], weights[matched], n_classes))
        counts.append(np.bincount(actual[unmatched], weights[unmatched], n_classes))
        return np.array(counts, np.float64)

    def __str__(self) -> str:
        return format_rule_set(self, self.costs)

    def _value(self) -> tuple[Any, ...]:
        return *super()._value(), self.costs

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rules, self.classes, self.target, self.costs)
