"""Weights of rows, and the weights and costs of classes."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from skswarm.core.data.validation import check_weights
from skswarm.core.messages import suggestion
from skswarm.core.parameters import number

# Bootstrap counts average 1.6, and need no warning.
_NOTABLE_MEAN_COUNT = 3
MAX_TOTAL_COUNT = 1e11


@dataclass(frozen=True)
class WeightSums:
    """All that decides how weights are read, for the rows that have weight. It adds up."""

    n_rows: int
    total: float
    squares: float
    least: float
    are_whole: bool

    @staticmethod
    def of(weights: np.ndarray | None, n_rows: int) -> "WeightSums":
        if weights is None:
            return WeightSums(n_rows, n_rows, n_rows, 1.0, True)
        with np.errstate(over="ignore"):
            total, squares = float(weights.sum()), float(np.square(weights).sum())
        return WeightSums(n_rows, total, squares, float(weights.min()), not (weights % 1).any())

    def __add__(self, other: "WeightSums") -> "WeightSums":
        return WeightSums(
            self.n_rows + other.n_rows,
            self.total + other.total,
            self.squares + other.squares,
            min(self.least, other.least),
            self.are_whole and other.are_whole,
        )

    def are_counts(self, setting: bool | str = "auto") -> bool:
        return self.are_whole if setting == "auto" else bool(setting)

    def reading(self, setting: bool | str) -> bool:
        """As ``are_counts``, with a warning where "auto" makes much evidence of few rows."""
        are_counts = self.are_counts(setting)
        is_notable = _NOTABLE_MEAN_COUNT * self.n_rows < self.total <= MAX_TOTAL_COUNT
        if setting == "auto" and are_counts and is_notable:
            warnings.warn(
                f"The weights are whole, so they are taken as counts: {self.n_rows:,} rows stand "
                f"for {self.total:,.0f}. Set weights_are_counts=True to confirm that, or False if "
                "only their ratios matter, as with sampling weights or amounts.",
                stacklevel=2,
            )
        return are_counts

    def units(self, are_counts: bool | str = "auto") -> tuple[float, float]:
        """The factor that turns the weights into rows, and the independent rows that one is worth.

        Weights that are not counts are scaled to a mean of one. They then carry less evidence than
        as many equal rows would, by Kish's effective sample size.
        """
        if not self.are_counts(are_counts):
            return self.n_rows / self.total, self.total / self.squares * self.total / self.n_rows
        if self.total > MAX_TOTAL_COUNT:
            raise ValueError(
                f"As counts, the weights stand for {self.total:.3g} rows, and the limit is "
                f"{MAX_TOTAL_COUNT:.0e}. If they are not counts, set weights_are_counts=False."
            )
        return 1.0, 1.0


def weights_are_counts(weights: np.ndarray, setting: bool | str = "auto") -> bool:
    return _sums(weights).are_counts(setting)


def row_weights(
    sample_weight: Any, n_rows: int, are_counts: bool | str = "auto"
) -> tuple[np.ndarray, float]:
    """Weights in units of rows, and how many independent rows one unit is worth."""
    weights = check_weights(sample_weight, n_rows)
    if sample_weight is None:
        return weights, 1.0
    if (sums := _sums(weights)).are_counts(are_counts):
        return weights, sums.units(are_counts=True)[1]
    # As `units`, but from the largest: no square overflows, and equal weights become exactly one.
    weights = weights / weights.max()
    weights *= sums.n_rows / weights.sum()
    return weights, float(weights.sum() / (weights @ weights))


def fitted_weights(estimator: Any, sample_weight: Any, n_rows: int) -> tuple[np.ndarray, float]:
    """As ``row_weights`` with the estimator's setting. It records the reading that was taken."""
    estimator.__dict__.pop("weights_are_counts_", None)
    if sample_weight is not None:
        sums = _sums(check_weights(sample_weight, n_rows))
        estimator.weights_are_counts_ = sums.reading(estimator.weights_are_counts)
    return row_weights(sample_weight, n_rows, estimator.weights_are_counts)


def _sums(weights: np.ndarray) -> WeightSums:
    present = weights[weights > 0]
    return WeightSums.of(present, len(present))


def class_weights(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """A weight for each class, from None, "balanced" or a mapping."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        return totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be a dict, 'balanced' or None, not {class_weight!r}.")
    weights = _by_class(class_weight, classes, "class_weight")
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise ValueError(f"class_weight must hold finite numbers, zero or more: {class_weight!r}.")
    return weights


def class_costs(costs: Any, classes: np.ndarray) -> np.ndarray:
    """The cost of misjudging a row of each class. Costs move decisions, and no probability."""
    if costs is None:
        return np.ones(len(classes))
    if not isinstance(costs, Mapping):
        raise ValueError(f"costs must be a dict from class to cost, or None, not {costs!r}.")
    if not all(map(number(above=0).accepts, costs.values())):
        raise ValueError(f"costs must hold finite numbers above zero: {costs!r}.")
    return _by_class(costs, classes, "costs")


def _by_class(values: Mapping[Any, Any], classes: np.ndarray, parameter: str) -> np.ndarray:
    labels = classes.tolist()
    # As in scikit-learn, a key too many is fine if each class has one: a fold may lack a class.
    unknown = [key for key in values if key not in labels]
    if unknown and not all(label in values for label in labels):
        raise ValueError(
            f"{parameter} names the unknown class {unknown[0]!r}. {suggestion(unknown[0], labels)}"
        )
    return np.array([values.get(label, 1) for label in labels], np.float64)
