"""Hierarchical rules as plain data."""

from typing import Any

from skswarm.io.model_file.codecs.rule_models import (
    decode_consequents,
    decode_rules,
    encode_consequent,
    encode_rule_columns,
    encode_rules,
)
from skswarm.io.model_file.document import Codec
from skswarm.io.model_file.fields import Field, decode_classes, encode_array
from skswarm.rules.formats.spans import check_spanned, spanned_levels
from skswarm.rules.model.hierarchy.rule_model import HierarchicalRules, Voter
from skswarm.rules.model.hierarchy.taxonomy import Path
from skswarm.rules.model.rule_list import RuleList


def _encode(model: HierarchicalRules) -> dict[str, Any]:
    # The sets must agree on a column, so each lists the categories that any of them needs.
    every_rule = [rule for voter in model.voters for rule in voter.rules]
    listed = {c["name"]: c for c in encode_rule_columns(model.columns, every_rule)}

    def encode_set(rules: RuleList) -> dict[str, Any]:
        return encode_rules(rules) | {"columns": [listed[column.name] for column in rules.columns]}

    return {
        "target": model.target,
        "classes": encode_array(model.classes),
        "paths": list(map(list, model.taxonomy.paths)),
        "sets": [
            {"node": list(v.node), "weights": list(v.weights), "rules": encode_set(v.rules)}
            for v in model.voters
        ],
        "outcomes": [encode_consequent(rule.consequent) for rule in model],
    }


def _decode(cls: type[HierarchicalRules], data: Field) -> HierarchicalRules:
    voters = [
        Voter(
            _decode_path(item["node"]),
            decode_rules(item["rules"]),
            tuple(weight.number() for weight in item["weights"]),
        )
        for item in data["sets"]
    ]
    check_spanned(
        spanned_levels(test for voter in voters for rule in voter.rules for test in rule.conditions)
    )
    return cls(
        voters,
        list(map(_decode_path, data["paths"])),
        decode_classes(data["classes"]),
        data["target"].of_type("text or null", str, type(None)),
        decode_consequents(data["outcomes"]),
    )


def _decode_path(data: Field) -> Path:
    return tuple(name.text() for name in data)


HIERARCHICAL_RULES = Codec(_encode, _decode)
