"""The ordered list of rules that predict a number."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from skswarm.core.data.frames import new_frame
from skswarm.core.data.table import Table
from skswarm.core.data.validation import target_name, target_values
from skswarm.core.data.weights import row_weights
from skswarm.rules.formats.dialect import Dialect
from skswarm.rules.formats.pmml.dialect import PmmlDialect
from skswarm.rules.formats.pmml.document import Document, Partial
from skswarm.rules.formats.pmml.lists import value_list
from skswarm.rules.model.base import SingleWinner, ValueModel
from skswarm.rules.model.consequents import ValueConsequent
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.parsing import parse_value_list
from skswarm.rules.model.policies import Answers, FirstMatch, Rule


class ValueList(ValueModel[ValueConsequent], SingleWinner[ValueConsequent]):
    """An ordered list of rules that each predict a constant or a linear formula.

    The first rule that matches a row decides it, and the last is the default. Methods take ``X``
    as those of ``RuleList`` do.

    Examples
    --------
    >>> rules = ValueList.parse("if x0 > 30 then 2 + 0.5 * x0 within [0, 25] else 10")
    >>> rules.predict([[40], [90], [20]]).tolist()
    [22.0, 25.0, 10.0]
    """

    def __init__(self, rules: Sequence[Rule[ValueConsequent]], target: str | None = None) -> None:
        super().__init__(FirstMatch(rules), target)

    @classmethod
    def parse(cls, text: str, X: Any = None, y: Any = None, sample_weight: Any = None) -> Self:
        """Read rules as they are printed, or as a person edits or types them.

        With ``X``, columns and categories are checked against the table. With ``y`` too, the
        rules are measured on these rows, and an absent default rule predicts the mean of the rows
        that remain. A term without a stand-in takes its column's median, or zero without ``X``.
        """
        if (X is None and y is not None) or (y is None and sample_weight is not None):
            raise ValueError("Counting rules needs both X and y.")
        parsed, target = parse_value_list(text, X, needs_default=y is None)
        rules = [Rule(*pair) for pair in parsed]
        default = [Rule((), ValueConsequent(0))] if rules[-1].conditions else []
        model = cls(rules + default, target_name(y) or target)
        if X is None:
            return model
        table = matched_table(X, model.columns)
        if y is None:
            return model
        values, weights = target_values(y, len(table)), row_weights(sample_weight, len(table))[0]
        if default:
            remaining = weights * (model.policy.winners(table) == len(rules))
            mean = np.average(values, weights=remaining if remaining.any() else weights)
            model = cls([*rules, Rule((), ValueConsequent(float(mean)))], model.target)
        return model.measured_on(table, values, weights)

    def predict(self, X: Any) -> np.ndarray:
        table = matched_table(self._checked(X), self.columns)
        return self._values(table, self.policy.winners(table))

    def recount(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """The same conditions and predictions, with the coverage and error on these rows."""
        table = matched_table(X, self.columns)
        weights = row_weights(sample_weight, len(table))[0]
        return self.measured_on(table, target_values(y, len(table)), weights)

    def measured_on(self, table: Table, values: np.ndarray, weights: np.ndarray | None) -> Self:
        """As ``recount``, for a learner: the data is checked, and the weights are in rows."""
        return self.with_sums(self.error_sums(table, values, weights))

    def error_sums(
        self, table: Table, values: np.ndarray, weights: np.ndarray | None
    ) -> np.ndarray:
        """For each rule, the weight of its rows and of their squared errors."""
        winners = self.policy.winners(table)
        with np.errstate(over="ignore", invalid="ignore"):
            squares = (values - self._values(table, winners)) ** 2
        if not np.isfinite(squares).all():
            row = np.isfinite(squares).argmin()
            raise ValueError(
                f"Rule {winners[row]} predicts too large a number for data row {row + 1}. "
                "Correct the row, or bound the formula with WITHIN."
            )
        coverages = np.bincount(winners, weights, len(self))
        sums = np.bincount(winners, squares if weights is None else squares * weights, len(self))
        return np.column_stack([coverages, sums])

    def with_sums(self, error_sums: np.ndarray) -> Self:
        coverages, sums = error_sums.T
        errors = np.sqrt(sums / np.where(coverages > 0, coverages, 1))
        rules = [
            Rule(rule.conditions, replace(rule.consequent, coverage=coverage, error=error))
            for rule, coverage, error in zip(self, coverages, errors, strict=True)
        ]
        return type(self)(rules, self.target)

    def to_frame(self) -> Any:
        """A row for each rule, as a pandas frame or, without pandas, a Polars one.

        ``prediction`` is the consequent as text. A formula's numbers have columns of their own.
        """
        said = [rule.consequent for rule in self]
        data: dict[str, Any] = self.policy.frame_columns() | {
            "prediction": [" ".join(then.text_parts()) for then in said],
            "coverage": [then.coverage for then in said],
            "rmse": [then.error if then.coverage else np.nan for then in said],
            "intercept": [then.intercept for then in said],
        }
        for number, then in enumerate(said):
            for term in then.terms:
                name = f"coefficient_{term.column.name}"
                data.setdefault(name, np.zeros(len(self)))[number] += term.coefficient
        if any(then.bounds for then in said):
            data["low"], data["high"] = np.array([t.bounds or (-np.inf, np.inf) for t in said]).T
        return new_frame(data)

    def to_pmml(self) -> str:
        """A PMML 4.4 document that gives each row's prediction and rule."""
        dialect, rules = PmmlDialect(self.columns), []
        for rule in self:
            then = rule.consequent
            score = then.render(dialect) if then.terms or then.bounds else then.intercept
            rules.append(Partial(rule.tests(dialect), score))
        return value_list(Document(dialect, self.target), rules)

    def answers(self) -> Answers:
        declared = self.fill_values()
        return [rule.consequent.text_parts(declared) for rule in self]

    def _results(self, dialect: Dialect) -> list[str]:
        return [rule.consequent.render(dialect) for rule in self]

    def _arguments(self) -> tuple[Any, ...]:
        return self.rules, self.target

    def _values(self, table: Table, winners: np.ndarray) -> np.ndarray:
        values = np.array([rule.consequent.intercept for rule in self])[winners]
        for number, rule in enumerate(self):
            if rule.consequent.terms or rule.consequent.bounds:
                rows = np.flatnonzero(winners == number)
                values[rows] = rule.consequent.evaluate(table, rows)
        return values
