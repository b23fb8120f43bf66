"""Models in which one rule decides a row, and gives it that rule's class and probabilities."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from skswarm.core.data.frames import new_frame
from skswarm.core.data.weights import row_weights
from skswarm.rules.formats.dialect import Dialect
from skswarm.rules.formats.sql import SqlDialect
from skswarm.rules.formats.text import format_value
from skswarm.rules.model.base import ClassModel, Outputs, SingleWinner
from skswarm.rules.model.consequents import ClassConsequent, class_consequents, class_probabilities
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.policies import Answers, Rule, WinnerPolicy


class ClassRules(ClassModel[ClassConsequent], SingleWinner[ClassConsequent]):
    """Rules that each predict a class. A subclass says which ``_policy`` picks a row's rule."""

    policy: WinnerPolicy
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

    @abstractmethod
    def _policy(self, rules: Sequence[Rule]) -> WinnerPolicy: ...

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
        return self._with(list(map(Rule, (rule.conditions for rule in self), consequents)), classes)

    def _with(self, rules: Sequence[Rule], classes: np.ndarray) -> Self:
        return type(self)(rules, classes, self.target)

    def _arguments(self) -> tuple[Any, ...]:
        return self.rules, self.classes, self.target
