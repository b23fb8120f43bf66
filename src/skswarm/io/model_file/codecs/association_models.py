"""Association rules, and their miner, as plain data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.table import Column
from skswarm.io.model_file.codecs.needed_columns import needed_columns
from skswarm.io.model_file.codecs.rule_models import decode_condition, encode_condition
from skswarm.io.model_file.document import Codec
from skswarm.io.model_file.fields import (
    Field,
    decode_columns,
    decode_search,
    encode_column,
    encode_search,
)
from skswarm.io.model_file.parameters import encode_parameters, new_estimator
from skswarm.rules.associations.model import Association, AssociationRules, Item

_COUNTS = ("n_antecedent", "n_consequent", "n_both")
_MOST_ROWS = 2**53


def _encode_rules(rules: AssociationRules) -> dict[str, Any]:
    def item(value: Item) -> Any:
        return list(map(encode_condition, value)) if isinstance(value, tuple) else value

    items = (each for rule in rules for each in (*rule.antecedent, rule.consequent))
    conditions = (test for each in items if isinstance(each, tuple) for test in each)
    return {
        "of_baskets": rules.of_baskets,
        "n_rows": rules.n_rows,
        "significance": rules.significance,
        "columns": list(map(encode_column, needed_columns(rules.columns, conditions))),
        "rules": [
            {
                "if": list(map(item, rule.antecedent)),
                "then": item(rule.consequent),
                **{name: getattr(rule, name) for name in (*_COUNTS, "p_value")},
            }
            for rule in rules
        ],
    }


def _decode_rules(cls: type[AssociationRules], data: Field) -> AssociationRules:
    of_baskets, n_rows = data["of_baskets"].boolean(), data["n_rows"].integer(least=1)
    if n_rows > _MOST_ROWS:
        data["n_rows"].fail(f"at most {_MOST_ROWS}")
    columns = decode_columns(data["columns"])
    levels = {name: set(column.categories) for name, column in columns.items()}

    def item(value: Field) -> Item:
        return value.category() if of_baskets else _decode_conditions(value, columns, levels)

    def rule(own: Field) -> Association:
        left, right, both = (own[name].integer(least=1) for name in _COUNTS)
        if both > min(left, right) or left * right >= both * n_rows:
            own["n_both"].fail("at most the other counts, and more than chance would give")
        antecedent = tuple(map(item, own["if"])) or own["if"].fail("one item or more")
        p_value = own["p_value"].number()
        return Association(antecedent, item(own["then"]), n_rows, left, right, both, p_value)

    significance = None if data["significance"].value is None else data["significance"].number()
    return cls(tuple(map(rule, data["rules"])), n_rows, of_baskets, significance)


def _decode_conditions(
    data: Field, columns: Mapping[str, Column], levels: Mapping[str, set[Any]]
) -> Item:
    conditions = tuple(decode_condition(condition, columns, levels) for condition in data)
    if len({condition.column.name for condition in conditions}) != 1:
        data.fail("conditions on one column")
    return conditions


def _encode_miner(model: Any) -> dict[str, Any]:
    check_is_fitted(model)
    return {
        "parameters": encode_parameters(model),
        "rules": _encode_rules(model.rules_),
        "n_candidates": model.n_candidates_.tolist(),
        "critical_values": model.critical_values_.tolist(),
        "search": encode_search(model),
    }


def _decode_miner(cls: type, data: Field) -> Any:
    model = new_estimator(cls, data["parameters"])
    model.rules_ = _decode_rules(AssociationRules, data["rules"])
    for name in ("n_candidates", "critical_values"):
        setattr(model, f"{name}_", np.array([value.number() for value in data[name]]))
    decode_search(model, data["search"])
    return model


RULES = Codec(_encode_rules, _decode_rules)
MINER = Codec(_encode_miner, _decode_miner)
