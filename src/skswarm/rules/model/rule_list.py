"""The ordered list of crisp rules, in which the first rule that matches a row decides it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from skswarm.core.data.frames import Source, new_frame
from skswarm.core.data.table import Table
from skswarm.core.data.validation import encode_labels, target_name
from skswarm.core.data.weights import row_weights
from skswarm.core.messages import listing, suggestion
from skswarm.rules.formats.parsing import parse_rule_list
from skswarm.rules.formats.python import python_source
from skswarm.rules.formats.sql import case_expression
from skswarm.rules.formats.text import format_conditions, format_rule_list
from skswarm.rules.formats.value_parsing import predicts_values
from skswarm.rules.model.consequents import ClassConsequent, class_consequents, class_probabilities
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.ordered import OrderedRules
from skswarm.rules.model.ordered import Rule as Rule
from skswarm.rules.model.value_list import ValueList


@dataclass(frozen=True, init=False, repr=False, eq=False)
class RuleList(OrderedRules[ClassConsequent]):
    """An ordered list of rules. The last is the default, and has no conditions.

    Methods that take ``X`` accept a table, a frame or an array, whose columns are called ``x0``,
    ``x1`` and so on. They find the list's columns by name and ignore the others.

    Examples
    --------
    >>> rules = RuleList.parse("if x0 > 30 then good else bad")
    >>> rules.predict([[45], [20]]).tolist()
    ['good', 'bad']
    >>> print(rules.recount([[45], [50], [20]], ["good", "bad", "bad"]))
    0  IF x0 > 30 THEN good  # 2 rows (66.7%), 50.0% correct
    1  ELSE bad              # 1 row (33.3%), 100.0% correct
    """

    classes: np.ndarray

    def __init__(
        self, rules: Sequence[Rule], classes: np.ndarray, target: str | None = None
    ) -> None:
        super().__init__(rules, target)
        vars(self)["classes"] = classes = np.array(classes)
        classes.flags.writeable = False
        for rule in self:
            if {len(rule.consequent.probabilities), len(rule.consequent.counts)} != {len(classes)}:
                raise ValueError("Every rule needs a probability and a count for each class.")

    @classmethod
    def parse(cls, text: str, X: Any = None, y: Any = None, sample_weight: Any = None) -> Any:
        """Read rules as they are printed, or as a person edits or types them.

        Alone, the text's literals give each column's kind, and each rule gives its class a
        probability of one. With ``X``, columns and categories are checked against the table. With
        ``y`` too, the rules are counted on these rows, and an absent default rule predicts the
        majority of the rows that remain.

        Rules that can only be a regression's, by their formulas or by fractions beside a numeric
        ``y``, give a ``ValueList``. ``ValueList.parse`` takes any numbers as values.
        """
        if cls is RuleList and predicts_values(text, y):
            return ValueList.parse(text, X, y, sample_weight)
        if (X is None and y is not None) or (y is None and sample_weight is not None):
            raise ValueError("Counting rules needs both X and y.")
        classes = None if y is None else encode_labels(y, Source(X).n_rows)[0]
        parsed, classes, target = parse_rule_list(text, X, classes)
        if lacks_default := bool(parsed[-1][0]):
            parsed.append(((), 0))
        probabilities = np.zeros((len(parsed), len(classes)))
        probabilities[np.arange(len(parsed)), [label for _, label in parsed]] = 1
        consequents = class_consequents(probabilities, np.zeros_like(probabilities))
        rules = [Rule(rule[0], then) for rule, then in zip(parsed, consequents, strict=True)]
        uncounted = cls(rules, classes, target_name(y) or target)
        if y is None:
            if X is not None:
                matched_table(X, uncounted.columns)
            return uncounted
        return uncounted._recount(X, y, sample_weight, choose_default=lacks_default)

    def predict(self, X: Any) -> np.ndarray:
        return self._predictions()[self.apply(X)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probabilities, in the order of ``classes``."""
        return self._probabilities()[self.apply(X)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The weighted share of the rows that are predicted correctly."""
        deciding = self.apply(X)
        _, predicted, actual = self._encode(y, len(deciding))
        weights = row_weights(sample_weight, len(deciding))[0]
        return float(np.average(predicted[deciding] == actual, weights=weights))

    def recount(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """The same conditions and predictions, with the counts and probabilities of these rows."""
        return self._recount(X, y, sample_weight, choose_default=False)

    def to_frame(self) -> Any:
        """A row for each rule, as a pandas frame or, without pandas, a Polars one."""
        data = {
            "rule": np.arange(len(self)),
            "conditions": [format_conditions(rule.conditions) for rule in self],
            "prediction": self._predictions().tolist(),
            "coverage": [float(rule.consequent.coverage) for rule in self],
            "precision": [rule.consequent.precision for rule in self],
        }
        for label, shares in zip(self.classes.tolist(), self._probabilities().T, strict=True):
            data[f"probability_{label}"] = shares
        return new_frame(data)

    def to_sql(
        self, output: Literal["prediction", "rule", "probability"] = "prediction", label: Any = None
    ) -> str:
        """One ``CASE`` expression, for DuckDB and SQLite alike.

        It gives each row's prediction, the number of its rule, or the probability of ``label``.
        """
        labels = self.classes.tolist()
        if output == "probability":
            if label not in labels:
                raise ValueError(f"label={label!r} is not a class. {suggestion(label, labels)}")
            results = self._probabilities()[:, labels.index(label)]
        elif output in ("prediction", "rule") and label is None:
            results = np.arange(len(self)) if output == "rule" else self._predictions()
        else:
            raise ValueError("output must be 'prediction', 'rule', or 'probability' with a label.")
        return case_expression([rule.conditions for rule in self], results.tolist())

    def to_python(self) -> str:
        """The source of a function ``predict(row)`` on a mapping, which needs no other package."""
        return python_source([rule.conditions for rule in self], self._predictions().tolist())

    def _predictions(self) -> np.ndarray:
        return self.classes[[rule.consequent.prediction for rule in self]]

    def _probabilities(self) -> np.ndarray:
        return np.array([rule.consequent.probabilities for rule in self], np.float64)

    def _encode(self, y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The classes of the rules and of ``y``, each rule's class among them, and each row's."""
        found, codes = encode_labels(y, n_rows)
        classes = self.classes
        if isinstance(found[0], str) != isinstance(classes[0], str):
            raise ValueError(
                f"The rules predict {listing(classes.tolist())}, but the labels are of another "
                f"type: {listing(found.tolist())}."
            )
        if not set(found.tolist()) <= set(classes.tolist()):
            classes = np.union1d(classes, found)
        index = {label: position for position, label in enumerate(classes.tolist())}
        actual = np.array([index[label] for label in found.tolist()])[codes]
        predicted = np.array([index[label] for label in self._predictions().tolist()])
        return classes, predicted, actual

    def _counts(
        self, table: Table, actual: np.ndarray, weights: np.ndarray, n_classes: int
    ) -> np.ndarray:
        """Each rule's weight of each class."""
        cells = self._deciding(table) * n_classes + actual
        return np.bincount(cells, weights, len(self) * n_classes).reshape(len(self), -1)

    def _recount(self, X: Any, y: Any, sample_weight: Any, choose_default: bool) -> Self:
        table = matched_table(X, self.columns)
        classes, predicted, actual = self._encode(y, len(table))
        weights = row_weights(sample_weight, len(table))[0]
        counts = self._counts(table, actual, weights, len(classes))
        if choose_default:
            predicted[-1] = int((counts[-1] if counts[-1].any() else counts.sum(axis=0)).argmax())
        consequents = class_consequents(class_probabilities(counts), counts, predicted)
        return self._with(list(map(Rule, (rule.conditions for rule in self), consequents)), classes)

    def _with(self, rules: Sequence[Rule], classes: np.ndarray) -> Self:
        return type(self)(rules, classes, self.target)

    def __str__(self) -> str:
        return format_rule_list(self)

    def _value(self) -> tuple[Any, ...]:
        return *super()._value(), tuple(self.classes.tolist())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rules, self.classes, self.target)
