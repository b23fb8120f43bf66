"""Fuzzy rule sets."""

from typing import Any, Self

from msgspec import field

from skswarm.io.model_file.arrays import Listed
from skswarm.io.model_file.codecs.rules import (
    ClassModelRecord,
    ClassRule,
    ConditionRecord,
    rules_of,
)
from skswarm.io.model_file.columns import ColumnRecord, Columns
from skswarm.io.model_file.records import Record
from skswarm.rules.model.fuzzy_terms import FuzzyCondition, Partition


class _Terms(Record):
    column: str
    names: tuple[str, ...]
    peaks: tuple[float, ...]


class _FuzzyColumns(Columns):
    def __init__(self, records: tuple[ColumnRecord, ...], terms: tuple[_Terms, ...]) -> None:
        super().__init__(records)
        self.partitions: dict[str, Partition] = {}
        for each in terms:
            if each.column in self.partitions or each.column not in self:
                each.fail("column", "one of the columns, once")
            self.partitions[each.column] = Partition(self[each.column], each.names, each.peaks)


class _Condition(ConditionRecord):
    @classmethod
    def encode(cls, condition: Any, /, **given: Any) -> Self:
        if not isinstance(condition, FuzzyCondition):
            return super().encode(condition)
        names = tuple(condition.partition.names[term] for term in condition.terms)
        return cls(condition.column.name, "is not" if condition.negated else "is", names)

    def decode(self, columns: Any) -> Any:
        if self.operator not in ("is", "is not"):
            return super().decode(columns)
        partition = columns.partitions.get(self.column) or self.fail("column", "one with terms")
        if not set() < (listed := set(self.listed())) <= set(partition.names):
            self.fail("value", "one or more of its column's terms")
        terms = tuple(i for i, name in enumerate(partition.names) if name in listed)
        return FuzzyCondition(partition, terms, self.operator == "is not")


class _Rule(ClassRule):
    conditions: tuple[_Condition, ...] = field(name="if")


class FuzzyRules(ClassModelRecord):
    classes: Listed
    columns: tuple[ColumnRecord, ...]
    partitions: tuple[_Terms, ...] = field(name="terms")
    rules: tuple[_Rule, ...]

    def arguments(self) -> tuple[Any, ...]:
        columns = _FuzzyColumns(self.columns, self.partitions)
        return rules_of(self.rules, columns), self.classes.classes(), self.target
