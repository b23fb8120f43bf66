"""What every rule learner shares: reading the data, its limits, and predicting."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.table import Table
from skswarm.core.data.validation import (
    encode_labels,
    prediction_table,
    refuse_above,
    target_name,
    target_values,
    training_table,
)
from skswarm.core.data.weights import class_costs, class_weights, fitted_weights
from skswarm.core.fitting import unfitted_on_failure
from skswarm.core.messages import suggestion
from skswarm.core.parameters import SEARCH_PARAMETERS, Allowed, check_parameters, number, one_of
from skswarm.core.progress import Monitor
from skswarm.distributed.frames import Task
from skswarm.distributed.predictions import by_partition, computed_together
from skswarm.distributed.schema import Piece
from skswarm.distributed.table import PartitionedTable, is_partitioned
from skswarm.rules.derivation import extended
from skswarm.rules.fit_profiles import profiled
from skswarm.rules.model.class_rules import ClassRules
from skswarm.rules.model.consequents import class_of_interest
from skswarm.rules.model.gross_changes import warn_of_gross_changes
from skswarm.rules.model.notebook import ShowsRules
from skswarm.rules.model.path import other_models, restate_others
from skswarm.rules.model.reasons import N_REASONS, reason_names
from skswarm.rules.model.value_list import ValueList
from skswarm.rules.training import ClassificationData, RegressionData

MAX_RULES = 500
MAX_CLASSES = 2_000
MAX_COLUMNS = 50_000

AnyTable = Table | PartitionedTable

_SHARED_PARAMETERS = {
    **SEARCH_PARAMETERS,
    "min_samples_rule": number(above=0),
    "weights_are_counts": one_of("auto", True, False),
}


class BaseRuleLearner(ShowsRules, BaseEstimator):
    """A learner defines ``_learn``, and has ``weights_are_counts``, ``categorical_features``,
    ``max_time``, ``callback`` and ``verbose`` among its parameters.

    Parameters with the shared names are checked here, and those in ``_PARAMETERS`` as it says.
    """

    _PARAMETERS: ClassVar[Mapping[str, Allowed]] = {}
    _TAKES_PARTITIONS: ClassVar[bool] = False
    _HAS_WINNERS: ClassVar[bool] = True  # whether one rule decides each row

    @unfitted_on_failure
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the rules from an array, or a pandas or Polars frame, as it comes."""
        self._check_parameters()
        monitor = self._monitor()
        table: AnyTable
        if self._TAKES_PARTITIONS and is_partitioned(X):
            task: Task = "classes" if is_classifier(self) else "values"
            table = PartitionedTable.read(self, X, y, sample_weight, task)
        else:
            table = training_table(self, X, self.categorical_features)
        refuse_above(len(table.columns), MAX_COLUMNS, "columns")
        self.rules_ = self._fit_rules(extended(self, table), y, sample_weight, monitor)
        self._note_search(monitor)
        return self

    def predict(self, X: Any) -> Any:
        """An array or, for a Dask frame, a lazy series."""
        if is_partitioned(X):
            dtype = self.classes_.dtype if is_classifier(self) else np.dtype(float)
            return self._lazily(X, "predict", "prediction", object if dtype.kind == "U" else dtype)
        table = self._checked_table(X)
        return self.rules_.predict(table)

    @available_if(lambda self: self._HAS_WINNERS)
    def apply(self, X: Any) -> Any:
        """The number of the rule that decides each row, as ``rules_`` prints and indexes it."""
        if is_partitioned(X):
            return self._lazily(X, "apply", "rule", np.intp)
        table = self._table(X)
        return self.rules_.apply(table)

    def explain(self, X: Any, n_reasons: int = N_REASONS) -> Any:
        """Each row's reasons in words, as a frame of ``reason_1`` and so on. See ``rules_``."""
        return self._explain(X, n_reasons)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy or, for numbers, R²."""
        predicted = self.predict(X)
        if is_partitioned(X):
            predicted, y, sample_weight = computed_together(X, predicted, y, sample_weight)
        measure = accuracy_score if is_classifier(self) else r2_score
        return float(measure(y, predicted, sample_weight=sample_weight))

    def to_sql(
        self, output: str = "prediction", label: Any = None, *, dialect: str | None = None
    ) -> str:
        """``rules_`` as one SQL expression. The arguments are those of ``rules_.to_sql``."""
        check_is_fitted(self, "rules_")
        return self.rules_.to_sql(output, label, dialect=dialect)

    def to_pmml(self) -> str:
        """``rules_`` as a PMML 4.4 document, if they are a list, a set, a tree or a scorecard."""
        check_is_fitted(self, "rules_")
        return self.rules_.to_pmml()

    def _fit_rules(self, table: AnyTable, y: Any, sample_weight: Any, monitor: Monitor) -> Any:
        raise NotImplementedError

    def _explain(self, X: Any, n_reasons: int, **options: Any) -> Any:
        names = reason_names(n_reasons)
        if is_partitioned(X):
            return self._lazily(X, "explain", names, object, n_reasons=n_reasons, **options)
        table = self._table(X)
        return self.rules_._explained(table, n_reasons, **options).frame(X)

    def _lazily(self, X: Any, method: str, labels: Any, dtype: Any, **arguments: Any) -> Any:
        """The workers get the rules alone, which a later fit cannot change."""
        check_is_fitted(self, "rules_")
        needed = [column.name for column in self.columns_]
        return by_partition(
            X, needed, partial(getattr(self.rules_, method), **arguments), labels, dtype
        )

    def _note_search(self, monitor: Monitor) -> None:
        self.history_, self.n_iter_ = monitor.history, monitor.n_iter
        self.n_evals_, self.stop_reason_ = int(monitor.n_evals), monitor.stop_reason or "converged"

    def _check_parameters(self) -> None:
        shared = {name: rule for name, rule in _SHARED_PARAMETERS.items() if hasattr(self, name)}
        check_parameters(self, {**shared, **self._PARAMETERS})

    def _monitor(self) -> Monitor:
        return Monitor(self.max_iter, self.max_time, self.callback, self.verbose)

    def _table(self, X: Any) -> Table:
        check_is_fitted(self, "rules_")
        return prediction_table(self, X)

    def _checked_table(self, X: Any) -> Table:
        table = self._table(X)
        warn_of_gross_changes(self.rules_.profile, self.rules_.columns, table, stacklevel=3)
        return table

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BaseRuleClassifier(ClassifierMixin, BaseRuleLearner):
    """A learner of classes, which also has the parameters ``costs`` and ``class_weight``."""

    score = BaseRuleLearner.score

    def predict_proba(self, X: Any) -> Any:
        """Each row's class probabilities, in the order of ``classes_``."""
        if is_partitioned(X):
            check_is_fitted(self, "rules_")
            return self._lazily(X, "predict_proba", self.classes_.tolist(), float)
        table = self._checked_table(X)
        return self.rules_.predict_proba(table)

    def _learn(
        self, data: ClassificationData, classes: np.ndarray, target: str | None, monitor: Monitor
    ) -> Any:
        """The model, for ``rules_``. ``data`` has only rows with weight; a class may have none."""
        raise NotImplementedError

    def _fit_rules(self, table: AnyTable, y: Any, sample_weight: Any, monitor: Monitor) -> Any:
        if isinstance(table, PartitionedTable):
            classes = table.classes
            class_weight, costs = self._error_weights(classes, table.class_totals)
            rows, no_labels = table.of_classes(class_weight > 0), np.zeros(0, np.intp)
            data = ClassificationData(
                rows.medians(),
                no_labels,
                None,
                class_weight,
                rows.reliability,
                partitioned=rows,
                costs=costs,
            )
        else:
            classes, labels = encode_labels(y, len(table))
            data = self._weighted(table, classes, labels, sample_weight)
        positive = self._positive_class(classes, data)
        rules = self._learn(data, classes, _target_name(y), monitor)
        self.classes_ = classes
        if isinstance(rules, ClassRules):
            restate_others(self, lambda other: other.with_positive(positive))
            rules = rules.with_positive(positive)
        return profiled(self, rules, data)

    def _positive_class(self, classes: np.ndarray, data: ClassificationData) -> Any:
        """Of two classes, the one whose probability rules print."""
        labels, chosen = classes.tolist(), getattr(self, "pos_label", None)
        if chosen is None:
            position = class_of_interest(data.class_totals, data.costs)
            return None if position is None else labels[position]
        if chosen not in labels and len(labels) > 1:
            raise ValueError(f"pos_label={chosen!r} is not a class. {suggestion(chosen, labels)}")
        return chosen

    def _weighted(
        self, table: Table, classes: np.ndarray, labels: np.ndarray, sample_weight: Any
    ) -> ClassificationData:
        weights, reliability = fitted_weights(self, sample_weight, len(table))
        totals = np.bincount(labels, weights, len(classes))
        class_weight, costs = self._error_weights(classes, totals)
        if not (counted := (weights > 0) & (class_weight[labels] > 0)).all():
            table, labels, weights = table.take(counted), labels[counted], weights[counted]
        uneven = None if np.all(weights == 1) else weights
        return ClassificationData(table, labels, uneven, class_weight, reliability, costs=costs)

    def _error_weights(
        self, classes: np.ndarray, totals: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """What an error on each class weighs in the search, and the costs within that."""
        refuse_above(len(classes), MAX_CLASSES, "classes")
        costs = class_costs(self.costs, classes)
        weights = class_weights(self.class_weight, classes, totals) * costs
        if not weights[totals > 0].any():
            raise ValueError("class_weight is zero for every class that has rows.")
        return weights, None if self.costs is None else costs


class BaseRuleRegressor(RegressorMixin, BaseRuleLearner):
    """A learner of numbers."""

    score = BaseRuleLearner.score

    def _learn(self, data: RegressionData, target: str | None, monitor: Monitor) -> Any:
        """The model, for ``rules_``. A list's coverage and errors are filled in afterwards."""
        raise NotImplementedError

    def _fit_rules(self, table: AnyTable, y: Any, sample_weight: Any, monitor: Monitor) -> Any:
        if isinstance(table, PartitionedTable):
            data = RegressionData(
                table.medians(), np.zeros(0), None, table.reliability, partitioned=table
            )
        else:
            values = target_values(y, len(table))
            weights, reliability = fitted_weights(self, sample_weight, len(table))
            if not (counted := weights > 0).all():
                table, values, weights = table.take(counted), values[counted], weights[counted]
            data = RegressionData(
                table, values, None if np.all(weights == 1) else weights, reliability
            )
        rules = self._learn(data, _target_name(y), monitor)
        if not self._HAS_WINNERS:
            return profiled(self, rules, data)
        # A pass of its own: a search's moments cannot give the errors of a bounded formula.
        lists = list(dict.fromkeys([rules, *other_models(self)]))
        sums = data.pieces.total(partial(_error_sums, lists))
        each = np.split(sums, np.cumsum(list(map(len, lists)))[:-1])
        measured = dict(zip(lists, map(ValueList.with_sums, lists, each), strict=True))
        restate_others(self, measured.__getitem__)
        return profiled(self, measured[rules], data)


def _error_sums(lists: list[ValueList], piece: Piece) -> np.ndarray:
    return np.vstack([rules.error_sums(piece.table, piece.cells, piece.weights) for rules in lists])


def _target_name(y: Any) -> str | None:
    """With partitions, ``y`` may be the name itself."""
    return y if isinstance(y, str) else target_name(y)


def as_rows(amount: float, total_weight: float) -> float:
    """A number of rows, given as such or, below one, as a share of the table."""
    return float(amount * total_weight if amount < 1 else amount)
