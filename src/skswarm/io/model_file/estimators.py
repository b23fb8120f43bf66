"""What the files of all estimators share."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from skswarm.io.model_file.parameters import encode_parameters, new_estimator
from skswarm.io.model_file.records import Count, Positive, Record


class Estimator(Record):
    parameters: dict[str, Any]

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        """Gives the fields that several estimators' records have."""
        from sklearn.utils.validation import check_is_fitted  # rules alone open without it

        check_is_fitted(model)
        names = getattr(model, "feature_names_in_", None)
        return super().encode(
            model,
            parameters=encode_parameters(model),
            n_features=getattr(model, "n_features_in_", None),
            feature_names=names,
            named_columns=names is not None,
            search=model,
            **given,
        )

    def unfitted(self, cls: Any) -> Any:
        return new_estimator(cls, self.parameters, self.place("parameters"))


class VectorEstimator(Estimator):
    """One that may have been fitted on a matrix, which has no columns to list."""

    n_features: Positive
    feature_names: tuple[str, ...] | None

    def set_features(self, model: Any, columns: Sequence[Any] | None) -> None:
        from skswarm.core.data.vectors import MAX_SPARSE_COLUMNS  # which imports SciPy

        model.n_features_in_, names = self.n_features, self.feature_names
        if columns is not None:
            model.columns_, names = tuple(columns), tuple(column.name for column in columns)
        elif self.n_features > MAX_SPARSE_COLUMNS:
            self.fail("n_features", f"at most {MAX_SPARSE_COLUMNS:,}")
        if names is not None and len(names) != self.n_features:
            self.fail("n_features", "the number of columns")
        if self.feature_names is not None:
            if self.feature_names != names:
                self.fail("feature_names", "the name of each column")
            model.feature_names_in_ = np.array(names, dtype=object)


class Search(Record):
    n_evals: Count
    n_iter: Count
    stop_reason: str

    def restore(self, model: Any) -> None:
        for name in self.__struct_fields__:
            setattr(model, f"{name}_", getattr(self, name))
