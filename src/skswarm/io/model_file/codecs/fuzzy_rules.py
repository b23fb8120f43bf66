"""Fuzzy rule sets."""

from typing import Any, Self

from skswarm.io.model_file.arrays import Listed
from skswarm.io.model_file.codecs.rules import (
    ClassRecord,
    ConditionRecord,
    RuleModelRecord,
    RuleRecord,
    checked,
    rule_fields,
)
from skswarm.io.model_file.columns import ColumnRecord, Columns
from skswarm.io.model_file.records import Record
from skswarm.rules.model.fuzzy_terms import FuzzyCondition, Partition
from skswarm.rules.model.policies import Rule


class _Terms(Record):
    column: str
    names: tuple[str, ...]
    peaks: tuple[float, ...]


class FuzzyRules(RuleModelRecord):
    classes: Listed
    columns: tuple[ColumnRecord, ...]
    terms: tuple[_Terms, ...]
    rules: tuple[RuleRecord[ClassRecord], ...]

    @classmethod
    def encode(cls, model: Any) -> Self:
        return cls.of_model(
            model,
            classes=Listed.encode(model.classes),
            terms=[_Terms.of(each, column=each.column.name) for each in model.partitions],
            **rule_fields(model, ClassRecord, _encode_test),
        )

    def arguments(self) -> tuple[Any, ...]:
        columns = Columns(self.columns)
        partitions: dict[str, Partition] = {}
        for terms in self.terms:
            if terms.column in partitions or terms.column not in columns:
                terms.fail("column", "one of the columns, once")
            partitions[terms.column] = Partition(columns[terms.column], terms.names, terms.peaks)

        def decode_test(test: ConditionRecord) -> Any:
            if test.operator not in ("is", "is not"):
                return test.decode(columns)
            partition = partitions.get(test.column) or test.fail("column", "one with terms")
            if not set() < (listed := set(test.listed())) <= set(partition.names):
                test.fail("value", "one or more of its column's terms")
            terms = tuple(i for i, name in enumerate(partition.names) if name in listed)
            return FuzzyCondition(partition, terms, test.operator == "is not")

        rules = [Rule(tuple(map(decode_test, r.conditions)), r.then.decode()) for r in self.rules]
        return checked(rules), self.classes.classes(), self.target


def _encode_test(test: Any) -> ConditionRecord:
    if not isinstance(test, FuzzyCondition):
        return ConditionRecord.encode(test)
    names = tuple(test.partition.names[term] for term in test.terms)
    return ConditionRecord(test.column.name, "is not" if test.negated else "is", names)
