"""Fuzzy rule sets as plain data."""

from collections.abc import Mapping
from typing import Any

from skswarm.core.data.table import Column
from skswarm.io.model_file.codecs.rule_models import (
    decode_condition,
    decode_consequents,
    encode_condition,
    encode_consequent,
    encode_rule_columns,
)
from skswarm.io.model_file.document import Codec
from skswarm.io.model_file.fields import Field, decode_classes, decode_columns, encode_array
from skswarm.rules.formats.spans import check_spanned, spanned_levels
from skswarm.rules.model.fuzzy.rule_set import FuzzyRuleSet
from skswarm.rules.model.fuzzy.terms import FuzzyCondition, Partition
from skswarm.rules.model.rule_list import Rule


def _encode(rules: FuzzyRuleSet) -> dict[str, Any]:
    return {
        "target": rules.target,
        "classes": encode_array(rules.classes),
        "columns": encode_rule_columns(rules.columns, rules),
        "terms": [
            {"column": each.column.name, "names": list(each.names), "peaks": list(each.peaks)}
            for each in rules.partitions
        ],
        "rules": [
            {
                "if": list(map(_encode_test, rule.conditions)),
                "then": encode_consequent(rule.consequent),
            }
            for rule in rules
        ],
    }


def _decode(cls: type[FuzzyRuleSet], data: Field) -> FuzzyRuleSet:
    columns = decode_columns(data["columns"])
    levels = {name: set(column.categories) for name, column in columns.items()}
    partitions = _decode_partitions(data["terms"], columns)

    def decode_test(test: Field) -> Any:
        if test["operator"].text() not in ("is", "is not"):
            return decode_condition(test, columns, levels)
        partition = partitions.get(test["column"].text()) or test["column"].fail("one with terms")
        listed = test["value"].distinct()
        if not listed or not set(listed) <= set(partition.names):
            test["value"].fail("one or more of its column's terms")
        terms = tuple(i for i, name in enumerate(partition.names) if name in listed)
        return FuzzyCondition(partition, terms, test["operator"].value == "is not")

    antecedents = [tuple(map(decode_test, rule["if"])) for rule in data["rules"]]
    check_spanned(spanned_levels(test for tests in antecedents for test in tests))
    consequents = decode_consequents(rule["then"] for rule in data["rules"])
    target = data["target"].of_type("text or null", str, type(None))
    return cls(list(map(Rule, antecedents, consequents)), decode_classes(data["classes"]), target)


def _encode_test(test: Any) -> dict[str, Any]:
    if not isinstance(test, FuzzyCondition):
        return encode_condition(test)
    return {
        "column": test.column.name,
        "operator": "is not" if test.negated else "is",
        "value": [test.partition.names[term] for term in test.terms],
    }


def _decode_partitions(data: Field, columns: Mapping[str, Column]) -> dict[str, Partition]:
    partitions: dict[str, Partition] = {}
    for item in data:
        if (name := item["column"].text()) in partitions or name not in columns:
            item["column"].fail("one of the columns, once")
        names = tuple(each.text() for each in item["names"])
        peaks = tuple(each.number() for each in item["peaks"])
        partitions[name] = Partition(columns[name], names, peaks)
    return partitions


FUZZY_RULES = Codec(_encode, _decode)
