"""Hierarchical rules: sets of rules that vote at each node of a tree of classes."""

from typing import Any, Self

from skswarm.io.model_file.arrays import Listed
from skswarm.io.model_file.codecs.rules import (
    ClassModelRecord,
    ClassRecord,
    checked,
    decode_rules,
    encode_rules,
    rule_columns,
)
from skswarm.io.model_file.columns import ColumnRecord
from skswarm.io.model_file.records import Record
from skswarm.rules.model.hierarchical_rules import Voter
from skswarm.rules.model.policies import Rule


class _Set(Record):
    node: tuple[str, ...]
    weights: tuple[float, ...]
    rules: Any


class Hierarchy(ClassModelRecord):
    classes: Listed
    paths: tuple[tuple[str, ...], ...]
    sets: tuple[_Set, ...]
    outcomes: tuple[ClassRecord, ...]

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        outcomes = [rule.consequent for rule in model]
        record = super().encode(
            model, paths=model.taxonomy.paths, sets=model.voters, outcomes=outcomes
        )
        # The sets must agree on a column, so each lists the categories that any of them needs.
        every_rule = [rule for voter in model.voters for rule in voter.rules]
        listed = {c.name: ColumnRecord.encode(c) for c in rule_columns(model.columns, every_rule)}
        for each in record.sets:
            each.rules = encode_rules(each.rules.with_profile(None))
            each.rules.columns = [listed[column.name] for column in each.rules.columns]
        return record

    def arguments(self) -> tuple[Any, ...]:
        voters = [
            Voter(each.node, decode_rules(each.rules, each.place("rules")), each.weights)
            for each in self.sets
        ]
        outcomes = [outcome.decode() for outcome in self.outcomes]
        every_rule = [rule for voter in voters for rule in voter.rules]
        if len(outcomes) != len(every_rule):
            self.fail("outcomes", "one for each rule")
        checked(list(map(Rule, (rule.conditions for rule in every_rule), outcomes)))
        return voters, list(self.paths), self.classes.classes(), self.target, outcomes
