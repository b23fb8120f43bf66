"""The classifiers and regressors that learn rules.

scikit-learn is imported where it is used, so that their rules alone open without it.
"""

from typing import Any, Self

import numpy as np

from skswarm.io.model_file.codecs.rules import decode_rules, encode_rules
from skswarm.io.model_file.columns import ColumnRecord, Columns, encode_columns, without_categories
from skswarm.io.model_file.estimators import Estimator, Search
from skswarm.io.model_file.parameters import encode_parameters


class RuleLearner(Estimator):
    columns: tuple[ColumnRecord, ...]
    named_columns: bool
    rules: Any
    search: Search
    fidelity: float | None = None

    @classmethod
    def encode(cls, model: Any) -> Self:
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(model)
        return cls(
            encode_parameters(model),
            # The categories that the rules need are with the rules.
            encode_columns(map(without_categories, model.columns_)),
            hasattr(model, "feature_names_in_"),
            encode_rules(model.rules_),
            Search.of(model),
            getattr(model, "fidelity_", None),
        )

    def decode_rules(self) -> Any:
        return decode_rules(self.rules, self.place("rules"))

    def decode(self, cls: type) -> Any:
        from sklearn.base import is_classifier

        model = self.unfitted(cls)
        model.rules_ = self.decode_rules()
        if is_classifier(model) != hasattr(model.rules_, "classes"):
            raise ValueError(f"a {cls.__name__} cannot hold a {type(model.rules_).__name__}")
        if is_classifier(model):
            model.classes_ = model.rules_.classes.copy()
        columns = Columns(self.columns) or self.fail("columns", "one column or more")
        for used in model.rules_.columns:
            if used.name not in columns or columns[used.name].kind != used.kind:
                raise ValueError(f"the rules use an unlisted {used.kind} column {used.name!r}")
            columns[used.name] = used
        model.columns_, model.n_features_in_ = tuple(columns.values()), len(columns)
        if self.named_columns:
            model.feature_names_in_ = np.array(list(columns), dtype=object)
        self.search.restore(model)
        if self.fidelity is not None:
            model.fidelity_ = self.fidelity
        return model
