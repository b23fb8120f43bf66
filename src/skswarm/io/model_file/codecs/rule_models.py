"""Rule models, and the estimators that learn them, as plain data."""

import math
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from pkgutil import resolve_name
from typing import Any, cast, get_args

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.table import Column, format_date
from skswarm.io.model_file.codecs.needed_columns import needed_columns, without_categories
from skswarm.io.model_file.document import Codec
from skswarm.io.model_file.fields import (
    Field,
    decode_classes,
    decode_columns,
    decode_search,
    encode_array,
    encode_column,
    encode_search,
    plain,
)
from skswarm.io.model_file.parameters import encode_parameters, new_estimator
from skswarm.rules.formats.spans import check_spanned, spanned_levels
from skswarm.rules.model.conditions import COMPARISONS, Condition, Operator
from skswarm.rules.model.consequents import ClassConsequent
from skswarm.rules.model.ordered import OrderedRules, Rule
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.rule_set import RuleSet

_TAGS = ("conditions", "consequents", "conflict_policy")
_CRISP = "skswarm.io.model_file.codecs.rule_models:CRISP_RULES"
# The three tags pick a rule model's class, and the codec for the rest of its data. Every such
# class has `target` and `columns`, and `classes` unless it predicts values.
RULE_MODELS = {
    ("crisp", "class", "first_match"): ("skswarm.rules.model.rule_list:RuleList", _CRISP),
    ("crisp", "class", "most_confident"): (
        "skswarm.rules.model.rule_set:RuleSet",
        "skswarm.io.model_file.codecs.rule_models:RULE_SET",
    ),
    ("crisp", "class", "tree"): ("skswarm.rules.model.rule_tree:RuleTree", _CRISP),
    ("crisp", "value", "first_match"): (
        "skswarm.rules.model.value_list:ValueList",
        "skswarm.io.model_file.codecs.value_rules:VALUE_RULES",
    ),
    ("fuzzy", "class", "best_match"): (
        "skswarm.rules.model.fuzzy.rule_set:FuzzyRuleSet",
        "skswarm.io.model_file.codecs.fuzzy_rules:FUZZY_RULES",
    ),
    ("rule_sets", "hierarchical_class", "weighted_vote"): (
        "skswarm.rules.model.hierarchy.rule_model:HierarchicalRules",
        "skswarm.io.model_file.codecs.hierarchical_rules:HIERARCHICAL_RULES",
    ),
}


def encode_rules(rules: Any) -> dict[str, Any]:
    """Any of the rule models, with its tags."""
    for tags, (cls, codec) in RULE_MODELS.items():
        if type(rules) is resolve_name(cls):
            return dict(zip(_TAGS, tags, strict=True)) | resolve_name(codec).encode(rules)
    raise TypeError(f"A model file cannot hold rules of type {type(rules).__name__!r}.")


def decode_rules(data: Field) -> Any:
    fitting = list(RULE_MODELS)
    for position, name in enumerate(_TAGS):
        tag = data[name].tag(*(tags[position] for tags in fitting))
        fitting = [tags for tags in fitting if tags[position] == tag]
    cls, codec = map(resolve_name, RULE_MODELS[fitting[0]])
    return codec.decode(cls, data)


def _decode_rules_of_kind(cls: type, data: Field) -> Any:
    if type(rules := decode_rules(data)) is not cls:
        raise ValueError(f"its tags are those of a {type(rules).__name__}, not a {cls.__name__}")
    return rules


def encode_ordered(rules: OrderedRules[Any], then: Callable[[Any], Any]) -> dict[str, Any]:
    """What every ordered model has. ``then`` encodes a consequent."""
    return {
        "target": rules.target,
        "columns": encode_rule_columns(rules.columns, rules),
        "rules": [
            {"if": list(map(encode_condition, rule.conditions)), "then": then(rule.consequent)}
            for rule in rules
        ],
    }


def encode_rule_columns(columns: Iterable[Column], rules: Iterable[Rule]) -> list[dict[str, Any]]:
    """The columns, with the categories that these rules need."""
    conditions = (condition for rule in rules for condition in rule.conditions)
    return list(map(encode_column, needed_columns(columns, conditions)))


def decode_ordered(
    data: Field, then: Callable[[Field, Mapping[str, Column]], Any]
) -> tuple[list[Rule], str | None]:
    """The rules and their target. ``then`` decodes a consequent, given the columns."""
    columns = decode_columns(data["columns"])
    levels = {name: set(column.categories) for name, column in columns.items()}
    rules = [
        Rule(
            tuple(decode_condition(condition, columns, levels) for condition in rule["if"]),
            then(rule["then"], columns),
        )
        for rule in data["rules"]
    ]
    _check_coverage(rule.consequent for rule in rules)
    check_spanned(spanned_levels(condition for rule in rules for condition in rule.conditions))
    return rules, data["target"].of_type("text or null", str, type(None))


def _encode_rule_list(rules: RuleList) -> dict[str, Any]:
    head = {"target": rules.target, "classes": encode_array(rules.classes)}
    return head | encode_ordered(rules, encode_consequent)


def _encode_rule_set(rules: RuleSet) -> dict[str, Any]:
    return _encode_rule_list(rules) | ({} if rules.costs is None else {"costs": list(rules.costs)})


def encode_consequent(then: ClassConsequent) -> dict[str, Any]:
    return {
        "prediction": then.prediction,
        "probabilities": list(map(float, then.probabilities)),
        "counts": list(map(float, then.counts)),
    }


def _decode_rule_list(cls: type[RuleList], data: Field) -> RuleList:
    classes = decode_classes(data["classes"])
    rules, target = decode_ordered(data, lambda then, _: _decode_consequent(then))
    return cls(rules, classes, target)


def _decode_rule_set(cls: type[RuleSet], data: Field) -> RuleSet:
    listed = _decode_rule_list(RuleList, data)
    costs = [cost.number() for cost in data["costs"]] if "costs" in data.names() else None
    return cls(listed.rules, listed.classes, listed.target, costs)


def encode_condition(condition: Condition) -> dict[str, Any]:
    encoded, value = (
        {"column": condition.column.name, "operator": condition.operator},
        condition.value,
    )
    if condition.tests_missing:
        return encoded
    if condition.operator in ("in", "not in"):
        return {**encoded, "value": list(map(plain, value))}
    return {**encoded, "value": format_date(value) if isinstance(value, datetime) else plain(value)}


def decode_condition(
    data: Field, columns: Mapping[str, Column], levels: Mapping[str, set[Any]]
) -> Condition:
    column = columns.get(data["column"].text()) or data["column"].fail("one of the columns")
    operator = cast(Operator, data["operator"].tag(*get_args(Operator)))
    if (bare := Condition(column, operator)).tests_missing:
        return bare
    allowed = {
        "numeric": COMPARISONS,
        "date": ("<", ">="),
        "nominal": ("==", "!=", "in", "not in"),
        "ordinal": get_args(Operator),
    }
    if operator not in allowed[column.kind]:
        data["operator"].fail(f"an operator for {column.kind} columns")
    value = data["value"]
    if not column.is_categorical:
        return Condition(
            column, operator, _moment(value) if column.kind == "date" else value.number()
        )
    if operator in ("in", "not in"):
        return Condition(column, operator, value.distinct())
    if value.category() == "" or (bare.uses_order and value.value not in levels[column.name]):
        value.fail("a category of its column")
    return Condition(column, operator, value.value)


def _moment(data: Field) -> datetime:
    try:
        moment = datetime.fromisoformat(data.text())
    except ValueError:
        data.fail("an ISO date")
    return data.fail("a time without a zone") if moment.tzinfo else moment


def decode_consequents(items: Iterable[Field]) -> list[ClassConsequent]:
    _check_coverage(consequents := list(map(_decode_consequent, items)))
    return consequents


def _check_coverage(consequents: Iterable[Any]) -> None:
    if math.isinf(sum(consequent.coverage for consequent in consequents)):
        raise ValueError("the rules' counts have no finite sum")


def _decode_consequent(data: Field) -> ClassConsequent:
    probabilities = tuple(item.number() for item in data["probabilities"])
    counts = tuple(item.number() for item in data["counts"])
    if abs(sum(probabilities) - 1) > 1e-6 or min(probabilities) < 0:
        data["probabilities"].fail("shares that sum to one")
    if min(counts, default=0) < 0:
        data["counts"].fail("zero or more")
    if (prediction := data["prediction"].integer()) >= len(probabilities):
        data["prediction"].fail("the position of a class")
    return ClassConsequent(probabilities, counts, prediction)


def _encode_learner(model: Any) -> dict[str, Any]:
    check_is_fitted(model)
    return {
        "parameters": encode_parameters(model),
        # The categories that the rules need are with the rules.
        "columns": [encode_column(without_categories(column)) for column in model.columns_],
        "named_columns": hasattr(model, "feature_names_in_"),
        "rules": encode_rules(model.rules_),
        "search": encode_search(model),
        **({"fidelity": float(model.fidelity_)} if hasattr(model, "fidelity_") else {}),
    }


def _decode_learner(cls: type, data: Field) -> Any:
    model = new_estimator(cls, data["parameters"])
    model.rules_ = decode_rules(data["rules"])
    if is_classifier(model) != hasattr(model.rules_, "classes"):
        raise ValueError(f"a {cls.__name__} cannot hold a {type(model.rules_).__name__}")
    if is_classifier(model):
        model.classes_ = model.rules_.classes.copy()
    columns = decode_columns(data["columns"]) or data["columns"].fail("one column or more")
    for used in model.rules_.columns:
        if used.name not in columns or columns[used.name].kind != used.kind:
            raise ValueError(f"the rules use a {used.kind} column {used.name!r} that is not listed")
        columns[used.name] = used
    model.columns_, model.n_features_in_ = tuple(columns.values()), len(columns)
    if data["named_columns"].boolean():
        model.feature_names_in_ = np.array(list(columns), dtype=object)
    decode_search(model, data["search"])
    if "fidelity" in data.names():
        model.fidelity_ = data["fidelity"].number()
    return model


CRISP_RULES = Codec(_encode_rule_list, _decode_rule_list)
RULE_SET = Codec(_encode_rule_set, _decode_rule_set)
RULE_MODEL = Codec(encode_rules, _decode_rules_of_kind)
RULE_LEARNER = Codec(_encode_learner, _decode_learner)
