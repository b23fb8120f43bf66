"""Association rules, and their miner."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from msgspec import Meta, field

from skswarm.core.data.table import Category
from skswarm.io.model_file.codecs.rules import ConditionRecord
from skswarm.io.model_file.columns import ColumnRecord, Columns, needed_columns
from skswarm.io.model_file.estimators import Estimator, Search
from skswarm.io.model_file.records import Positive, Record
from skswarm.rules.associations.model import Association, AssociationRules, Item

# An item of a basket, or conditions on one column of a table.
_Item = Category | tuple[ConditionRecord, ...]


class _Rule(Record):
    antecedent: Annotated[tuple[_Item, ...], Meta(min_length=1)] = field(name="if")
    consequent: _Item = field(name="then")
    n_antecedent: Positive
    n_consequent: Positive
    n_both: Positive
    p_value: float

    @classmethod
    def encode(cls, rule: Any, /, **given: Any) -> Self:
        def item(value: Item) -> Any:
            return list(map(ConditionRecord.encode, value)) if isinstance(value, tuple) else value

        antecedent, consequent = map(item, rule.antecedent), item(rule.consequent)
        return super().encode(rule, antecedent=antecedent, consequent=consequent)

    def decode(self, n_rows: int, columns: Columns | None) -> Association:
        def item(key: str, value: Any) -> Item:
            if columns is None:
                return self.fail(key, "of baskets") if isinstance(value, tuple) else value
            if not isinstance(value, tuple) or len({test.column for test in value}) != 1:
                self.fail(key, "of conditions, with one column to an item")
            return tuple(test.decode(columns) for test in value)

        left, right, both = self.n_antecedent, self.n_consequent, self.n_both
        if both > min(left, right) or left * right >= both * n_rows:
            self.fail("n_both", "at most the other counts, and more than chance would give")
        sides = tuple(item("if", each) for each in self.antecedent), item("then", self.consequent)
        return Association(*sides, n_rows, left, right, both, self.p_value)


class Associations(Record):
    of_baskets: bool
    n_rows: Annotated[int, Meta(ge=1, le=2**53)]
    significance: float | None
    columns: tuple[ColumnRecord, ...]
    rules: tuple[_Rule, ...]
    rank_by: Literal["leverage", "lift"] = "leverage"

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        items = (each for rule in model for each in (*rule.antecedent, rule.consequent))
        conditions = (test for each in items if isinstance(each, tuple) for test in each)
        return super().encode(model, columns=needed_columns(model.columns, conditions), rules=model)

    def decode(self, cls: type[AssociationRules]) -> AssociationRules:
        columns = None if self.of_baskets else Columns(self.columns)
        rules = tuple(rule.decode(self.n_rows, columns) for rule in self.rules)
        return cls(rules, self.n_rows, self.of_baskets, self.significance, self.rank_by)


class Miner(Estimator):
    rules: Associations
    n_candidates: tuple[float, ...]
    critical_values: tuple[float, ...]
    search: Search

    def decode_rules(self) -> AssociationRules:
        return self.rules.decode(AssociationRules)

    def decode(self, cls: type) -> Any:
        model = self.unfitted(cls)
        model.rules_ = self.decode_rules()
        model.n_candidates_ = np.array(self.n_candidates)
        model.critical_values_ = np.array(self.critical_values)
        self.search.restore(model)
        return model
