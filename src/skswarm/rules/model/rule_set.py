"""The unordered set of crisp rules, in which the most confident matching rule decides a row."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from skswarm.core.data.table import Table
from skswarm.rules.model.consequents import ClassConsequent
from skswarm.rules.model.policies import Answers, FirstMatch, Rule, check_default
from skswarm.rules.model.rule_list import RuleList


class MostConfident(FirstMatch):
    """The first match, once the rules are sorted by confidence."""

    name = "An unordered set"
    reading = (
        "A row may meet several rules, and the most confident of them decides it, with any costs "
        "weighed in. They are shown from the most to the least confident, and the last takes the "
        "rows that meet no other."
    )
    joint = "IF"

    def __init__(self, rules: Sequence[Rule], costs: tuple[float, ...] | None) -> None:
        check_default(rules)
        *others, default = rules
        others.sort(key=lambda rule: -rule.consequent.standing(costs))
        super().__init__([*others, default])
        self._costs = costs

    def class_counts(
        self, table: Table, labels: np.ndarray, weights: np.ndarray, n_classes: int
    ) -> np.ndarray:
        unmatched, counts = np.ones(len(table), bool), []
        for rule in self.rules:
            matched = rule.holds(table) if rule.conditions else unmatched
            counts.append(np.bincount(labels[matched], weights[matched], n_classes))
            unmatched &= ~matched
        return np.array(counts, np.float64)

    def lines(self, answers: Answers, comments: Sequence[str]) -> list[str]:
        heading = "# Unordered rules: of those that match a row, the most confident decides."
        return [heading, *super().lines(answers, comments)]

    def comments(self) -> list[str]:
        if not any(rule.consequent.coverage for rule in self.rules):
            return [""] * len(self.rules)
        *others, default = (rule.consequent for rule in self.rules)
        name = "confidence" if self._costs is None else "cost-weighted confidence"
        return [
            *(f"{name} {t.weighted_confidence(self._costs):.3f}; {t.statistics()}" for t in others),
            default.statistics(),
        ]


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
        if costs is not None and (len(costs) != len(classes) or not min(costs) > 0):
            raise ValueError("Every class needs a cost above zero.")
        vars(self)["costs"] = None if costs is None else tuple(map(float, costs))
        super().__init__(rules, classes, target)

    def _policy(self, rules: Sequence[Rule]) -> MostConfident:
        return MostConfident(rules, self.costs)

    def _with(self, rules: Sequence[Rule], classes: np.ndarray) -> Self:
        known = dict(zip(self.classes.tolist(), self.costs or (), strict=False))
        costs = [known.get(label, 1.0) for label in classes.tolist()] if known else None
        return type(self)(rules, classes, self.target, costs)

    def _with_consequents(self, consequents: Sequence[ClassConsequent]) -> Self:
        """Text holds no costs, so its probabilities are dropped if they would change its order."""
        stated = super()._with_consequents(consequents)
        is_same = all(a.conditions is b.conditions for a, b in zip(self, stated, strict=True))
        return stated if is_same or self._is_counted else self

    def _arguments(self) -> tuple[Any, ...]:
        return *super()._arguments(), self.costs
