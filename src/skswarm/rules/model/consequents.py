"""Consequents: what a rule says about the rows that it decides."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.data.table import Column, Table
from skswarm.rules.formats.dialect import Code, Dialect
from skswarm.rules.formats.syntax import quote
from skswarm.rules.formats.text import format_measure, format_number, format_rows, format_value

_LEAD = 1e-6


@dataclass(frozen=True, init=False)
class ClassConsequent:
    """A probability for each class, the weighted rows of each class that the rule decided, and the
    index of the class that it predicts.

    Costs or a person may choose a class that is not the most probable, which is the default.
    """

    probabilities: tuple[float, ...]
    counts: tuple[float, ...]
    prediction: int

    terms: ClassVar[tuple[()]] = ()  # it reads no column

    def __init__(
        self,
        probabilities: tuple[float, ...],
        counts: tuple[float, ...],
        prediction: int | None = None,
    ) -> None:
        if prediction is None:
            prediction = probabilities.index(max(probabilities))
        if not 0 <= prediction < len(probabilities):
            raise ValueError(f"A rule predicts class {prediction} of {len(probabilities)}.")
        vars(self).update(probabilities=probabilities, counts=counts, prediction=int(prediction))

    @property
    def confidence(self) -> float:
        """The probability of the predicted class."""
        return self.probabilities[self.prediction]

    def weighted_confidence(self, costs: Sequence[float] | None) -> float:
        """The predicted class's share of the cost that is at stake in a row."""
        return float(self._cost_shares(costs)[self.prediction])

    def standing(self, costs: Sequence[float] | None) -> float:
        """What the rule counts for against others: its weighted confidence, or if other classes
        lead its own, a little over the mean of them all. The search for a set ranks rules so."""
        shares, pool = self._cost_shares(costs), [self.prediction]
        if shares.argmax() != self.prediction:
            for rival in np.argsort(-shares, kind="stable").tolist():
                if rival != self.prediction and shares[rival] >= shares[pool].mean():
                    pool.append(rival)
            shares[pool] = shares[pool].mean()
            shares[self.prediction] += _LEAD
            shares /= shares.sum()
        return float(shares[self.prediction])

    def _cost_shares(self, costs: Sequence[float] | None) -> np.ndarray:
        shares = np.array(self.probabilities, float)
        return shares if costs is None else shares * costs / (shares @ np.array(costs))

    @property
    def coverage(self) -> float:
        return sum(self.counts)

    @property
    def precision(self) -> float:
        """The share of the decided rows that are of the predicted class; NaN without rows."""
        return self.counts[self.prediction] / self.coverage if self.coverage else float("nan")

    def statistics(self, total: float | None = None) -> str:
        """The rule's rows, as a share of any ``total`` too."""
        return format_rows(self.coverage, total) if self.coverage else "0 rows"

    def stating(self, position: int, probability: float) -> "ClassConsequent":
        """With this probability for one class. The others share the rest as they do now."""
        others = np.array(self.probabilities, float)
        others[position] = 0
        if not others.any():
            others[np.arange(len(others)) != position] = 1
        if not others.any():  # there is only one class
            return self
        shares = others / others.sum() * (1 - probability)
        shares[position] = probability
        return ClassConsequent(tuple(shares.tolist()), self.counts, self.prediction)


@dataclass(frozen=True)
class LinearTerm:
    """A coefficient times a numeric column, where ``if_missing`` stands in for an empty cell.

    A fill value that all of a list's terms on a column share is printed once, below the rules.
    """

    column: Column
    coefficient: float
    if_missing: float

    def __post_init__(self) -> None:
        if self.column.kind != "numeric":
            raise ValueError(
                f"A formula needs numbers, but {self.column.name!r} is a {self.column.kind} column."
            )
        vars(self).update(coefficient=finite(self.coefficient), if_missing=finite(self.if_missing))

    def text(self, with_fill_value: bool) -> str:
        name = self.column.name
        name = quote(name) if "-" in name else format_value(name)  # bare, it would be a minus
        if with_fill_value:
            name = f"({name} or {format_number(self.if_missing)})"
        sign = "-" if self.coefficient < 0 else "+"
        return f"{sign} {format_number(abs(self.coefficient))} * {name}"


@dataclass(frozen=True)
class ValueConsequent:
    """A constant, or a linear formula whose result is held within ``bounds``.

    ``coverage`` is the weight of the rows that the rule decided, and ``error`` its root mean
    squared error on them. Every digit is printed, so a learner rounds what it wants to be read.
    """

    intercept: float
    terms: tuple[LinearTerm, ...] = ()
    bounds: tuple[float, float] | None = None
    coverage: float = 0.0
    error: float = 0.0

    def __post_init__(self) -> None:
        for name in ("intercept", "coverage", "error"):
            vars(self)[name] = finite(getattr(self, name))
        vars(self)["terms"] = tuple(self.terms)
        if self.bounds is not None:
            low, high = vars(self)["bounds"] = tuple(map(finite, self.bounds))
            if low > high:
                raise ValueError(f"The lower bound comes first, but the bounds are {self.bounds}.")

    def evaluate(self, table: Table, rows: np.ndarray | None = None) -> np.ndarray:
        """The prediction for each row, or for those at the indices ``rows``."""
        values = np.full(len(table) if rows is None else len(rows), self.intercept)
        # Term by term, as the exported SQL and Python add them: the results then match to the bit.
        for term in self.terms:
            cells = table.column(term.column.name)[1]
            cells = cells if rows is None else cells[rows]
            values += term.coefficient * np.where(np.isnan(cells), term.if_missing, cells)
        return values if self.bounds is None else values.clip(*self.bounds)

    def render(self, dialect: Dialect[Code]) -> Code:
        terms = [(term.coefficient, term.column, term.if_missing) for term in self.terms]
        return dialect.formula(self.intercept, terms, self.bounds)

    def text_parts(self, declared: Collection[str] = ()) -> list[str]:
        """The intercept, terms and bounds. A term shows its fill value unless ``declared``."""
        parts = [format_number(self.intercept)]
        parts += [term.text(term.column.name not in declared) for term in self.terms]
        if self.bounds is not None:
            parts.append(f"WITHIN [{', '.join(map(format_number, self.bounds))}]")
        return parts

    def statistics(self, total: float | None = None) -> str:
        if not self.coverage:
            return "0 rows"
        return f"{format_rows(self.coverage, total)}, RMSE {format_measure(self.error)}"


def finite(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError(f"The numbers in a rule must be finite, but one is {number}.")
    return float(number)


def class_of_interest(
    totals: np.ndarray, costs: Sequence[float] | np.ndarray | None = None
) -> int | None:
    """The costlier of two classes or else the rarer, which is the second if they are even."""
    if len(totals) != 2:
        return None
    if costs is not None and costs[0] != costs[1]:
        return int(costs[1] > costs[0])
    return int(totals[1] <= totals[0]) if totals.any() else None


def class_probabilities(counts: np.ndarray, class_weight: np.ndarray | float = 1.0) -> np.ndarray:
    """Each rule's class rates, smoothed by one row of the overall class mix, then weighted."""
    totals = counts.sum(axis=0)
    prior = totals / totals.sum() if totals.any() else np.full(len(totals), 1 / len(totals))
    weighted = (counts + prior) * class_weight
    return weighted / weighted.sum(axis=1, keepdims=True)


def class_consequents(
    probabilities: np.ndarray,
    counts: np.ndarray,
    predictions: Sequence[int] | np.ndarray | None = None,
) -> list[ClassConsequent]:
    chosen = probabilities.argmax(axis=1) if predictions is None else predictions
    return [
        ClassConsequent(tuple(shares), tuple(rows), label)
        for shares, rows, label in zip(probabilities.tolist(), counts.tolist(), chosen, strict=True)
    ]
