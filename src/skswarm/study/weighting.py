"""Giving a data set's counts or relative weights to any estimator, and to the score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from skswarm.core.data.validation import check_weights, refuse_above
from skswarm.core.data.weights import row_weights
from skswarm.core.messages import suggestion
from skswarm.study.adapting import last_step, our_estimators

MAX_REPEATED_ROWS = 5_000_000


@dataclass(frozen=True, eq=False)
class Weighting:
    """A side of a fold picks rows or, with ``counts``, says how much of each count it has."""

    counts: Any = None
    weights: Any = None

    @staticmethod
    def by_name(
        names: Sequence[str], counts: Mapping[str, Any], weights: Mapping[str, Any]
    ) -> dict[str, "Weighting"]:
        for parameter, given in ("counts", counts), ("weights", weights):
            if not isinstance(given, Mapping):
                raise ValueError(f"{parameter} must be a dict, under the data sets' names.")
            for name in given.keys() - set(names):
                raise ValueError(f"{parameter}: no data set is {name!r}. {suggestion(name, names)}")
        return {name: Weighting(counts.get(name), weights.get(name)) for name in names}

    def checked(self, n_rows: int, task: str) -> "Weighting":
        if self.weights is not None:
            if self.counts is not None:
                raise ValueError("Give counts or weights, not both.")
            if task == "clustering":
                raise ValueError("Clustering takes counts, but no relative weights.")
            return Weighting(weights=row_weights(self.weights, n_rows, are_counts=False)[0])
        if self.counts is None:
            return self
        counts = check_weights(self.counts, n_rows)
        if (counts % 1).any() or not counts.all():
            raise ValueError("Counts must be whole numbers, one or more.")
        return Weighting(counts=row_weights(counts, n_rows, are_counts=True)[0])

    def n_rows(self, side: np.ndarray) -> int:
        return int(side.sum()) if self.counts is not None or side.dtype == bool else len(side)

    def repeated(self, n_rows: int) -> np.ndarray:
        """Each row's number, as often as it counts."""
        return np.arange(n_rows) if self.counts is None else self._repeated(self.counts)

    def for_scoring(self, side: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The rows, and the scorer's keywords."""
        if self.counts is not None:
            return side > 0, {"sample_weight": side[side > 0].astype(float)}
        return side, {} if self.weights is None else {"sample_weight": self.weights[side]}

    def for_fitting(self, model: Any, side: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The rows, and the keywords of ``fit``. Our learners are told how to read them."""
        if self.counts is not None and not hasattr(model, "weights_are_counts"):
            # Elsewhere a weight is no repeat: a least size of leaves, for one, counts rows.
            return self._repeated(side), {}
        rows, keywords = self.for_scoring(side)
        if not keywords:
            return rows, keywords
        if not has_fit_parameter(last_step(model), "sample_weight"):
            raise ValueError("It takes no weights.")
        for learner in our_estimators(model):
            if hasattr(learner, "weights_are_counts"):
                learner.set_params(weights_are_counts=self.counts is not None)
        return rows, {_weight_keyword(model): keywords["sample_weight"]}

    def _repeated(self, side: np.ndarray) -> np.ndarray:
        advice = "Only our rule learners take more."
        refuse_above(int(self.counts.sum()), MAX_REPEATED_ROWS, "counted rows", advice)
        return np.repeat(np.arange(len(side)), side.astype(np.intp))


def _weight_keyword(model: Any) -> str:
    if isinstance(model, Pipeline):
        return f"{model.steps[-1][0]}__{_weight_keyword(model[-1])}"
    return "sample_weight"
