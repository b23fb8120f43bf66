"""Models in which one rule decides a row, and gives it that rule's class and probabilities."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from skswarm.core.data.frames import new_frame
from skswarm.core.data.weights import row_weights
from skswarm.rules.formats.chances import format_chance
from skswarm.rules.formats.dialect import Dialect
from skswarm.rules.formats.sql.dialect import SqlDialect
from skswarm.rules.formats.text import format_set, format_value
from skswarm.rules.model.base import ClassModel, Outputs, SingleWinner
from skswarm.rules.model.consequents import (
    ClassConsequent,
    class_consequents,
    class_of_interest,
    class_probabilities,
)
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.policies import Answers, Rule, WinnerPolicy


class ClassRules(ClassModel[ClassConsequent], SingleWinner[ClassConsequent]):
    """Rules that each predict a class. A subclass says which ``_policy`` picks a row's rule.

    Of two classes, every rule prints its probability of one, ``pos_label``: by default the rarer.
    Of more, each prints that of the class that it predicts.
    """

    policy: WinnerPolicy
    _positive: int | None
    _predictions: np.ndarray
    _probabilities: np.ndarray

    def __init__(
        self, rules: Sequence[Rule], classes: np.ndarray, target: str | None = None
    ) -> None:
        super().__init__(self._policy(rules), classes, target)
        for rule in self:
            if {len(rule.consequent.probabilities), len(rule.consequent.counts)} != {len(classes)}:
                raise ValueError("Every rule needs a probability and a count for each class.")
        predictions = np.array([rule.consequent.prediction for rule in self])
        probabilities = np.array([rule.consequent.probabilities for rule in self], np.float64)
        predictions.flags.writeable = probabilities.flags.writeable = False
        vars(self).update(_predictions=predictions, _probabilities=probabilities)
        vars(self)["_positive"] = self.rarer_class

    @abstractmethod
    def _policy(self, rules: Sequence[Rule]) -> WinnerPolicy: ...

    @property
    def rarer_class(self) -> int | None:
        """Its position, if there are two classes and the rules were counted."""
        return class_of_interest(np.sum([rule.consequent.counts for rule in self], axis=0))

    @property
    def pos_label(self) -> Any:
        """The class whose probability every rule prints, or None if each prints its own class's."""
        return None if self._positive is None else self.classes.tolist()[self._positive]

    def with_positive(self, label: Any) -> Self:
        """The same rules, which print their probabilities of this class if it is one of two."""
        if label is None or len(self.classes) != 2:
            return self
        chosen = copy(self)
        vars(chosen)["_positive"] = self._position(label)
        return chosen

    def with_rules(self, rules: Sequence[Rule]) -> Self:
        return super().with_rules(rules).with_positive(self.pos_label)

    def stated_classes(self) -> list[int]:
        """For each rule, the position of the class whose probability it prints."""
        if self._positive is None:
            return self._predictions.tolist()
        return [self._positive] * len(self)

    def level_comments(self) -> list[str]:
        """For rules that vote in a hierarchy, where no one class matters most."""
        chances = self._chances(self._predictions.tolist())
        pairs = zip(self, chances, strict=True)
        return [f"{rule.consequent.statistics()}, {chance}" for rule, chance in pairs]

    def labels(self) -> list[Any]:
        """The class that each rule predicts."""
        return self.classes[self._predictions].tolist()

    def outputs(self, X: Any) -> Outputs:
        return Outputs(self.apply(X), self._predictions, self._probabilities)

    def recount(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """The same conditions and predictions, with the counts and probabilities of these rows."""
        return self._recount(X, y, sample_weight, choose_default=False)

    def to_frame(self) -> Any:
        """A row for each rule, as a pandas frame or, without pandas, a Polars one."""
        data = self.policy.frame_columns() | {
            "prediction": self.labels(),
            "coverage": [float(rule.consequent.coverage) for rule in self],
            "precision": [rule.consequent.precision for rule in self],
        }
        for label, shares in zip(self.classes.tolist(), self._probabilities.T, strict=True):
            data[f"probability_{label}"] = shares
        return new_frame(data | self._other_columns())

    def answers(self) -> Answers:
        return [[format_value(label)] for label in self.labels()]

    def plain_answers(self) -> Answers:
        return [[str(label)] for label in self.labels()]

    @property
    def _is_counted(self) -> bool:
        return any(rule.consequent.coverage for rule in self)

    @property
    def _prints_chances(self) -> bool:
        """Rules that were only typed are sure of their classes, which says nothing."""
        return self._is_counted or any(rule.consequent.confidence < 1 for rule in self)

    def _chances(self, positions: Sequence[int]) -> list[str]:
        labels = self.classes.tolist()
        return [
            format_chance(
                labels[k], then.probabilities[k], then.counts[k] if then.coverage else None
            )
            for then, k in zip((rule.consequent for rule in self), positions, strict=True)
        ]

    def _comments(self) -> list[str]:
        if not self._prints_chances:
            return super()._comments()
        pairs = zip(super()._comments(), self._chances(self.stated_classes()), strict=True)
        return [f"{rows}, {chance}" if rows else chance for rows, chance in pairs]

    def __str__(self) -> str:
        """The text must tell one class from two, and two from more, to be read back."""
        named = {*self._predictions.tolist(), *self.stated_classes() * self._is_counted}
        if not self._prints_chances or len(named) >= min(len(self.classes), 3):
            return super().__str__()
        return f"{super().__str__()}\nCLASSES {format_set(self.classes.tolist())}"

    def _outcomes(self) -> list[str]:
        names = self._class_names()
        return [names[position] for position in self._predictions]

    def _other_columns(self) -> dict[str, Any]:
        return {}

    def _results(self, dialect: Dialect) -> list[str]:
        return list(map(dialect.literal, self.labels()))

    def _probability_sql(self, dialect: SqlDialect, position: int) -> str:
        shares = self._probabilities[:, position].tolist()
        return self.policy.sql(dialect, list(map(dialect.literal, shares)))

    def _recount(self, X: Any, y: Any, sample_weight: Any, choose_default: bool) -> Self:
        table = matched_table(X, self.columns)
        classes, own, actual = self._encode(y, len(table))
        weights = row_weights(sample_weight, len(table))[0]
        counts = self.policy.class_counts(table, actual, weights, len(classes))
        predicted = own[self._predictions]
        if choose_default:
            predicted[-1] = int((counts[-1] if counts[-1].any() else counts.sum(axis=0)).argmax())
        consequents = class_consequents(class_probabilities(counts), counts, predicted)
        rules = list(map(Rule, (rule.conditions for rule in self), consequents))
        return self._with(rules, classes).with_positive(self.pos_label)

    def _with(self, rules: Sequence[Rule], classes: np.ndarray) -> Self:
        return type(self)(rules, classes, self.target)

    def _arguments(self) -> tuple[Any, ...]:
        return self.rules, self.classes, self.target

    def _value(self) -> tuple[Any, ...]:
        return *super()._value(), self._positive

    def __reduce__(self) -> tuple[Any, ...]:
        *made, state = super().__reduce__()
        return *made, state | {"_positive": self._positive}
