"""The classifiers and regressors that learn rules."""

from typing import Any, Self

import numpy as np

from skswarm.io.model_file.codecs.rules import decode_rules, encode_rules
from skswarm.io.model_file.columns import ColumnRecord, Columns, without_categories
from skswarm.io.model_file.estimators import Estimator, Search


class RuleLearner(Estimator):
    columns: tuple[ColumnRecord, ...]
    named_columns: bool
    rules: Any
    search: Search
    fidelity: float | None = None
    rule_stability: tuple[float, ...] | None = None

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        # The categories that the rules need are with the rules.
        columns = map(without_categories, getattr(model, "columns_", ()))
        record = super().encode(model, columns=columns)
        record.rules = encode_rules(record.rules)
        return record

    def decode_rules(self) -> Any:
        return decode_rules(self.rules, self.place("rules"))

    def decode(self, cls: type) -> Any:
        from sklearn.base import is_classifier  # here, so that the rules alone open without it

        model = self.unfitted(cls)
        model.rules_ = self.decode_rules()
        if is_classifier(model) != hasattr(model.rules_, "classes"):
            raise ValueError(f"a {cls.__name__} cannot hold a {type(model.rules_).__name__}")
        if is_classifier(model):
            model.classes_ = model.rules_.classes.copy()
        columns = Columns(self.columns) or self.fail("columns", "one column or more")
        for used in model.rules_.source_columns:
            if used.name not in columns or columns[used.name].kind != used.kind:
                raise ValueError(f"the rules use an unlisted {used.kind} column {used.name!r}")
            columns[used.name] = used
        model.columns_, model.n_features_in_ = tuple(columns.values()), len(columns)
        if self.named_columns:
            model.feature_names_in_ = np.array(list(columns), dtype=object)
        self.search.restore(model)
        if self.fidelity is not None or hasattr(model, "teacher"):
            model.fidelity_ = self.fidelity
        if (shares := self.rule_stability) is not None:
            if len(shares) != len(model.rules_) or not all(0 <= share <= 1 for share in shares):
                self.fail("rule_stability", "a share from 0 to 1 for each rule")
            model.rule_stability_ = np.array(shares)
        return model
