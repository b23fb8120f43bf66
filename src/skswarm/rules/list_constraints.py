"""What an expert asks of an ordered list: starting rules, and an order that keeps it monotone."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from skswarm.core.data.table import Column
from skswarm.rules.constraints import Constraints, bounded_sides, monotone_restater
from skswarm.rules.model.conditions import Condition, format_conditions
from skswarm.rules.model.parsing import parse_rules


@dataclass(frozen=True)
class ListConstraints(Constraints):
    antecedents: list[tuple[Condition, ...]]  # of the starting rules
    kept: list[Any]  # what each of them predicts, if they are kept

    @classmethod
    def _starting_from(
        cls,
        rules: Iterable[tuple[tuple[Condition, ...], Any]],
        parameters: Any,
        columns: Sequence[Column],
        n_classes: int | None = None,
        flags: Collection[str] = (),
        **fields: Any,
    ) -> Self:
        """A default rule among them is left out: that one is always learned."""
        start = [rule for rule in rules if rule[0]]
        restated = monotone_restater(parameters, columns, flags)
        antecedents = [restated(conditions) for conditions, _ in start]
        kept = [then for _, then in start] if parameters.keep_initial_rules else []
        given = chain(*antecedents)
        return cls.from_parameters(
            parameters,
            columns,
            n_classes,
            given,
            flags,
            antecedents=antecedents,
            kept=kept,
            **fields,
        )

    @property
    def n_kept(self) -> int:
        return len(self.kept)

    def _trends(self, antecedents: Iterable[Sequence[Condition]]) -> list[set[int]]:
        """For each rule of a list, 1 if it gains rows that change so as to favour a higher result,
        and -1 if it loses some."""
        found, unsettled = [], self.dominance
        for antecedent in map(tuple, antecedents):
            trends = {trend for pair in unsettled for trend in pair.trends((antecedent, None))}
            for condition in antecedent:
                sign = self.monotone.get(condition.column.name)
                if sign and condition.value is not None:
                    trends |= {sign * side for side in bounded_sides(condition)}
            found.append(trends)
            unsettled = [pair for pair in unsettled if not pair.is_settled_by(antecedent)]
        return found

    def _check(self) -> None:
        super()._check()
        for antecedent, trends in zip(
            self.antecedents, self._trends(self.antecedents), strict=True
        ):
            self._check_sharing(antecedent)
            if self.hard and len(trends) > 1:
                raise ValueError(
                    f"The starting rule {format_conditions(antecedent)} pulls both ways on the "
                    f"columns of {self.orders}. Change it, or set monotonic_mode='soft'."
                )


class ClassListConstraints(ListConstraints):
    """A kept rule predicts the index of a class."""

    @classmethod
    def of(
        cls,
        parameters: Any,
        columns: Sequence[Column],
        classes: np.ndarray,
        flags: Collection[str] = (),
    ) -> Self:
        rules = parameters.initial_rules
        starts = rules is not None and len(classes) > 1  # one class gets the default rule alone
        parsed = parse_rules(str(rules), columns, classes.tolist()) if starts else []
        return cls._starting_from(parsed, parameters, columns, len(classes), flags)

    def rate_bounds(self, class_weight: np.ndarray) -> tuple[float, float]:
        """The second class's rates that later rules may have, if kept ones are to hold."""
        even = float(class_weight[0] / class_weight.sum())
        kept = zip(self._trends(self.antecedents), self.kept, strict=False)
        pulls = {(trend, label) for trends, label in kept for trend in trends}
        return even if (-1, 1) in pulls else 0.0, even if (1, 0) in pulls else 1.0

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
        predictions[: self.n_kept] = self.kept
        if not (self.hard and self.orders):
            return probabilities, predictions
        for position, trends in reversed(list(enumerate(self._trends(antecedents)))):
            if len(trends) > 1:  # It must be as high as every later rule, and as low.
                probabilities[position:] = probabilities[-1]
                predictions[position:] = predictions[-1]
            for trend in trends:
                rest = probabilities[position:]
                probabilities[position] = rest[(trend * rest[:, 1]).argmax()]
                predictions[position] = trend * (trend * predictions[position:]).max()
        for position, label in enumerate(self.kept):
            if predictions[position] != label:
                raise ValueError(
                    f"The class of the kept rule {format_conditions(antecedents[position])} goes "
                    f"against {self.orders}. Change either, or set monotonic_mode='soft'."
                )
        return probabilities, predictions
