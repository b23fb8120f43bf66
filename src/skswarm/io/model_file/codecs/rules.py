"""Rule models of crisp conditions, and the parts that all rule models share."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Self, get_args

from msgspec import field

from skswarm.core.data.table import Category, Column, format_date
from skswarm.io.model_file.arrays import Listed
from skswarm.io.model_file.codecs.profiles import ProfileRecord
from skswarm.io.model_file.columns import ColumnRecord, Columns, needed_columns
from skswarm.io.model_file.records import Amount, Count, Record, read
from skswarm.kinds import KINDS, Kind, has_kind, kind_of
from skswarm.rules.model.conditions import (
    COMPARISONS,
    Condition,
    Operator,
    check_spanned,
    spanned_levels,
)
from skswarm.rules.model.consequents import ClassConsequent, LinearTerm, ValueConsequent
from skswarm.rules.model.policies import Rule

_ALL_OPERATORS = get_args(Operator)
_OPERATORS = {
    "numeric": COMPARISONS,
    "date": ("<", ">="),
    "nominal": ("==", "!=", "in", "not in"),
    "ordinal": _ALL_OPERATORS,
}
_TAGS = ("conditions", "consequents", "conflict_policy")


class ConditionRecord(Record):
    column: str
    operator: str
    value: Category | tuple[Category, ...] | None = None

    @classmethod
    def encode(cls, condition: Any, /, **given: Any) -> Self:
        value = None if condition.tests_missing else condition.value
        value = format_date(value) if isinstance(value, datetime) else value
        return cls(condition.column.name, condition.operator, value)

    def decode(self, columns: Columns) -> Condition:
        column = columns.get(self.column) or self.fail("column", "one of the columns")
        bare = Condition(column, self.tag("operator", _ALL_OPERATORS))
        if bare.tests_missing:
            return bare
        if self.operator not in _OPERATORS[column.kind]:
            self.fail("operator", f"an operator for {column.kind} columns")
        if not column.is_categorical:
            value = self._moment() if column.kind == "date" else self.read("value", float)
        elif self.operator in ("in", "not in"):
            value = self.listed()
        else:
            value = self.need("value")
            is_unknown = bare.uses_order and value not in columns.levels[column.name]
            if is_unknown or value == "" or isinstance(value, tuple):
                self.fail("value", "a category of its column")
        return Condition(column, bare.operator, value)

    def listed(self) -> tuple[Category, ...]:
        self.read("value", tuple)
        return self.distinct("value")

    def _moment(self) -> datetime:
        text = self.read("value", str)
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            self.fail("value", "an ISO date")
        return self.fail("value", "a time without a zone") if moment.tzinfo else moment


class ClassRecord(Record):
    prediction: Count
    probabilities: tuple[Amount, ...]
    counts: tuple[Amount, ...]

    def decode(self, columns: Columns | None = None) -> ClassConsequent:
        if abs(sum(self.probabilities) - 1) > 1e-6:
            self.fail("probabilities", "shares that sum to one")
        if self.prediction >= len(self.probabilities):
            self.fail("prediction", "the position of a class")
        return ClassConsequent(self.probabilities, self.counts, self.prediction)


class _Term(Record):
    column: str
    coefficient: float
    if_missing: float

    def decode(self, columns: Columns) -> LinearTerm:
        if self.column not in columns or columns[self.column].kind != "numeric":
            self.fail("column", "one of the numeric columns")
        return LinearTerm(columns[self.column], self.coefficient, self.if_missing)


class _Formula(Record):
    intercept: float
    terms: tuple[_Term, ...]
    bounds: tuple[float, float] | None
    coverage: Amount
    error: Amount

    def decode(self, columns: Columns) -> ValueConsequent:
        if self.bounds and self.bounds[0] > self.bounds[1]:
            self.fail("bounds", "null, or a lower and an upper bound")
        terms = tuple(term.decode(columns) for term in self.terms)
        return ValueConsequent(self.intercept, terms, self.bounds, self.coverage, self.error)


class ClassRule(Record):
    conditions: tuple[ConditionRecord, ...] = field(name="if")
    consequent: ClassRecord = field(name="then")


class _ValueRule(Record):
    conditions: tuple[ConditionRecord, ...] = field(name="if")
    consequent: _Formula = field(name="then")


class RuleModelRecord(Record, kw_only=True):
    """The first three fields are the tags, which pick a rule model's kind, and so its record."""

    conditions: str
    consequents: str
    conflict_policy: str
    target: str | None
    profile: ProfileRecord | None = None

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        tags = dict(zip(_TAGS, kind_of(model).tags, strict=True))
        return super().encode(model, **tags, columns=rule_columns(model.columns, model), **given)

    def kind(self) -> Kind:
        fitting = [kind for kind in KINDS.values() if kind.tags]
        for position, name in enumerate(_TAGS):
            tag = self.tag(name, [kind.tags[position] for kind in fitting])
            fitting = [kind for kind in fitting if kind.tags[position] == tag]
        return fitting[0]

    def decode(self, cls: type) -> Any:
        if (name := self.kind().name) != cls.__name__:
            raise ValueError(f"its tags are those of a {name}, not a {cls.__name__}")
        model = cls(*self.arguments())
        return model.with_profile(self.profile.decode(model)) if self.profile else model

    def arguments(self) -> tuple[Any, ...]:
        """Those of the model's constructor."""
        raise NotImplementedError


class ClassModelRecord(RuleModelRecord, kw_only=True):
    """``positive`` is the class whose probability the rules print, if that is not the rarer."""

    positive: Count | None = None

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        position = None if model.pos_label is None else model.stated_classes()[0]
        positive = None if position == model.rarer_class else position
        return super().encode(model, positive=positive, **given)

    def decode(self, cls: type) -> Any:
        model = super().decode(cls)
        if self.positive is None:
            return model
        if self.positive >= 2 or len(model.classes) != 2:
            self.fail("positive", "the position of one of two classes")
        return model.with_positive(model.classes.tolist()[self.positive])


class ClassRulesRecord(ClassModelRecord):
    classes: Listed
    columns: tuple[ColumnRecord, ...]
    rules: tuple[ClassRule, ...]

    def arguments(self) -> tuple[Any, ...]:
        return rules_of(self.rules, Columns(self.columns)), self.classes.classes(), self.target


class RuleSetRecord(ClassRulesRecord):
    costs: tuple[float, ...] | None = None

    def arguments(self) -> tuple[Any, ...]:
        return *super().arguments(), self.costs


class ValueRulesRecord(RuleModelRecord):
    columns: tuple[ColumnRecord, ...]
    rules: tuple[_ValueRule, ...]

    def arguments(self) -> tuple[Any, ...]:
        return rules_of(self.rules, Columns(self.columns)), self.target


def encode_rules(model: Any) -> Any:
    """Any rule model, for a record that holds one."""
    if not has_kind(model):
        raise TypeError(f"A model file cannot hold rules of type {type(model).__name__!r}.")
    return kind_of(model).codec.load().encode(model)


def decode_rules(data: Any, place: str) -> Any:
    kind = read(data, RuleModelRecord, place).kind()
    return read(data, kind.codec.load(), place).decode(kind.cls.load())


def rules_of(records: Iterable[Any], columns: Columns) -> Sequence[Rule]:
    def decode(rule: Any) -> Rule:
        conditions = tuple(condition.decode(columns) for condition in rule.conditions)
        return Rule(conditions, rule.consequent.decode(columns))

    return checked(list(map(decode, records)))


def rule_columns(columns: Iterable[Column], rules: Iterable[Rule]) -> list[Column]:
    return needed_columns(columns, (condition for rule in rules for condition in rule.conditions))


def checked(rules: Sequence[Rule]) -> Sequence[Rule]:
    if math.isinf(sum(rule.consequent.coverage for rule in rules)):
        raise ValueError("the rules' counts have no finite sum")
    check_spanned(spanned_levels(condition for rule in rules for condition in rule.conditions))
    return rules
