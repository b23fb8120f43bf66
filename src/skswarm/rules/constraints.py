"""What an expert knows before the data is seen: directions, taboos and starting rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skswarm.core.data.frames import column_position, column_positions
from skswarm.core.data.table import Column
from skswarm.rules.formats.parsing import parse_conditions, parse_rules
from skswarm.rules.formats.text import format_condition, format_conditions
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.rule_list import RuleList

_UPPER_BOUNDS, _LOWER_BOUNDS = ("<", "<="), (">", ">=")


@dataclass(frozen=True)
class Constraints:
    """An estimator's domain-knowledge parameters, checked against a table and each other."""

    usable: list[Column]
    monotone: dict[str, int]
    hard: bool
    forbidden: list[Condition]
    antecedents: list[tuple[Condition, ...]]  # of the starting rules
    fixed_labels: list[int]  # the class of each starting rule, if they are kept

    @staticmethod
    def of(parameters: Any, columns: Sequence[Column], classes: np.ndarray) -> "Constraints":
        start = _starting_rules(parameters.initial_rules, columns, classes)
        return Constraints._checked(
            parameters,
            columns,
            monotone=_class_directions(parameters.monotonic_cst, columns, len(classes)),
            antecedents=[conditions for conditions, _ in start],
            fixed_labels=[label for _, label in start] if parameters.keep_initial_rules else [],
        )

    @classmethod
    def _checked(cls, parameters: Any, columns: Sequence[Column], **fields: Any) -> Self:
        names = [column.name for column in columns]
        banned = column_positions(parameters.forbidden_columns, names, "forbidden_columns")
        constraints = cls(
            usable=[column for position, column in enumerate(columns) if position not in banned],
            hard=parameters.monotonic_mode == "hard",
            forbidden=_forbidden_conditions(parameters.forbidden_conditions, columns),
            **fields,
        )
        constraints._check_starting_rules()
        return constraints

    @property
    def n_kept(self) -> int:
        return len(self.fixed_labels)

    @property
    def untestable(self) -> list[str]:
        """The usable columns whose values no learned condition may test."""
        return []

    @property
    def given(self) -> list[Condition]:
        return [condition for antecedent in self.antecedents for condition in antecedent]

    def rate_bounds(self, class_weight: np.ndarray) -> tuple[float, float]:
        """The second class's rates that later rules may have, if kept ones are to hold."""
        even = float(class_weight[0] / class_weight.sum())
        kept = zip(self.antecedents, self.fixed_labels, strict=False)
        pulls = {(trend, label) for rule, label in kept for trend in self._trends(rule)}
        return even if (-1, 1) in pulls else 0.0, even if (1, 0) in pulls else 1.0

    def forbids(self, condition: Condition) -> bool:
        return any(_falls_under(condition, taboo) for taboo in self.forbidden)

    def enforce(
        self,
        antecedents: Sequence[Sequence[Condition]],
        probabilities: np.ndarray,
        predictions: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities and predictions, with kept rules' classes and hard constraints true.

        The search keeps the order on the rows that it sees; this keeps it whatever those were.
        """
        probabilities, predictions = probabilities.copy(), predictions.copy()
        predictions[: self.n_kept] = self.fixed_labels
        if not (self.hard and self.monotone):
            return probabilities, predictions
        for position in reversed(range(len(antecedents))):
            for trend in self._trends(antecedents[position]):
                rest = probabilities[position:]
                probabilities[position] = rest[(trend * rest[:, 1]).argmax()]
                predictions[position] = trend * (trend * predictions[position:]).max()
        for position, label in enumerate(self.fixed_labels):
            if predictions[position] != label:
                raise ValueError(
                    f"The class of the kept rule {format_conditions(antecedents[position])} goes "
                    "against monotonic_cst. Change either, or set monotonic_mode='soft'."
                )
        return probabilities, predictions

    def _trends(self, antecedent: Iterable[Condition]) -> set[int]:
        """1 if a rule gains rows as a monotone column favours a higher result; -1 if it loses."""
        trends = set()
        for condition in antecedent:
            if (sign := self.monotone.get(condition.column.name)) and condition.value is not None:
                trends |= {sign * side for side in _bounded_sides(condition)}
        return trends

    def _check_starting_rules(self) -> None:
        for condition in self.given:
            if condition.column not in self.usable or self.forbids(condition):
                raise ValueError(
                    f"initial_rules uses {format_condition(condition)}, which is forbidden."
                )
        for antecedent in self.antecedents:
            if self.hard and len(self._trends(antecedent)) > 1:
                raise ValueError(
                    f"The starting rule {format_conditions(antecedent)} pulls both ways on the "
                    "columns of monotonic_cst. Change it, or set monotonic_mode='soft'."
                )


def _bounded_sides(condition: Condition) -> set[int]:
    """1 if a condition on an ordered column shuts out low values, -1 if high ones."""
    if condition.column.kind == "ordinal":
        members, outside = condition.listed()
        passes = [(level in members) != outside for level in condition.column.categories]
        return set(np.diff(np.array(passes, int)).tolist()) - {0}
    operator = condition.operator
    return {1} if operator in _LOWER_BOUNDS else {-1} if operator in _UPPER_BOUNDS else {1, -1}


def _falls_under(condition: Condition, taboo: Condition) -> bool:
    """Whether a condition picks out only forbidden values, or any forbidden category."""
    if condition.column.name != taboo.column.name:
        return False
    if condition.value is None or taboo.value is None:
        return condition.operator == taboo.operator
    if condition.column.is_categorical:
        passing, banned = _passing(condition), _passing(taboo)
        if condition.column.kind == "ordinal":
            return passing <= banned
        (members, outside), (named, taboo_outside) = condition.listed(), taboo.listed()
        names_one = not {*members}.isdisjoint(named)
        if taboo_outside:
            return passing <= banned or (outside and names_one)
        return names_one or bool(passing & banned)
    for side, sign in ((_LOWER_BOUNDS, 1), (_UPPER_BOUNDS, -1)):
        if taboo.operator in side and condition.operator in (*side, "=="):
            return condition.value >= taboo.value if sign > 0 else condition.value <= taboo.value
    return condition == taboo


def _passing(condition: Condition) -> set[Any]:
    members, outside = condition.listed()
    return set(condition.column.categories) - set(members) if outside else set(members)


def monotone_directions(constraints: Any, columns: Sequence[Column]) -> dict[str, int]:
    """The sign of each column that ``monotonic_cst`` constrains."""
    if constraints is None:
        return {}
    names = [column.name for column in columns]
    if not hasattr(constraints, "items"):  # a pandas Series is read by its labels too
        if len(constraints) != len(names):
            raise ValueError(
                f"monotonic_cst has {len(constraints)} entries for {len(names)} columns."
            )
        constraints = dict(zip(names, constraints, strict=True))
    directions = {}
    for key, sign in constraints.items():
        column = columns[column_position(key, names, "monotonic_cst")]
        if sign not in (-1, 0, 1):
            raise ValueError(f"monotonic_cst must be -1, 0 or 1, but is {sign!r} for {key!r}.")
        if sign and column.kind == "nominal":
            raise ValueError(
                f"Column {column.name!r} cannot be monotone, as its categories have no order. "
                "Give it as numbers or as an ordered categorical, or with --ordinal in a command."
            )
        if sign:
            directions[column.name] = int(sign)
    return directions


def _class_directions(
    constraints: Any, columns: Sequence[Column], n_classes: int
) -> dict[str, int]:
    directions = monotone_directions(constraints, columns)
    if directions and n_classes > 2:
        raise ValueError(f"Monotone constraints need two classes, but there are {n_classes}.")
    return directions if n_classes == 2 else {}


def _forbidden_conditions(texts: Any, columns: Sequence[Column]) -> list[Condition]:
    forbidden: list[Condition] = []
    for text in () if texts is None else [texts] if isinstance(texts, str) else texts:
        conditions = parse_conditions(str(text), columns)
        if len(conditions) != 1:
            raise ValueError(
                f"Each of forbidden_conditions must be one condition, unlike {text!r}."
            )
        [condition] = conditions
        if condition.operator in ("==", "!=") and not condition.column.is_categorical:
            raise ValueError(
                f"Forbidding {text!r} would have no effect, as rules test this column with "
                "thresholds. Forbid a bound, or declare the column in categorical_features."
            )
        forbidden.append(condition)
    return forbidden


def _starting_rules(
    rules: RuleList | str | None, columns: Sequence[Column], classes: np.ndarray
) -> list[tuple[tuple[Condition, ...], int]]:
    """Without any default rule: that one is always learned."""
    if rules is None or len(classes) == 1:  # a fold of one class gets the default rule alone
        return []
    parsed = parse_rules(str(rules), columns, classes.tolist())
    return [rule for rule in parsed if rule[0]]
