"""Sequence rules, and their miner."""

from copy import copy
from datetime import timedelta
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta, field

from skswarm.core.data.table import Category
from skswarm.io.model_file.codecs import associations
from skswarm.io.model_file.records import Amount, Positive, Record
from skswarm.rules.associations.sequences.gaps import Clock, Gaps
from skswarm.rules.associations.sequences.log import ROLES
from skswarm.rules.associations.sequences.model import SequenceRule, SequenceRules


class _Rule(Record):
    antecedent: Annotated[tuple[Category, ...], Meta(min_length=1)] = field(name="if")
    consequent: Category = field(name="then")
    n_both: Positive
    n_occasions: Positive
    n_hits: Positive
    base_rate: Annotated[float, Meta(gt=0, le=1)]
    p_value: float

    def decode(self, n_cases: int) -> SequenceRule:
        if self.n_hits > self.n_occasions:
            self.fail("n_hits", "at most n_occasions")
        if self.n_both > n_cases:
            self.fail("n_both", "at most n_cases")
        return self.build(SequenceRule, n_cases=n_cases)


class _Gaps(Record):
    clock: Clock
    min_gap: Amount | None
    max_gap: Amount | None
    max_steps: Positive | None


class Sequences(Record):
    case: str | None
    event: str | None
    time: str | None
    n_cases: Positive
    n_events: Positive
    gaps: _Gaps
    significance: float | None
    rules: tuple[_Rule, ...]

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        return super().encode(model, **dict(zip(ROLES, model.roles, strict=True)))

    def decode(self, cls: type[SequenceRules]) -> SequenceRules:
        rules = tuple(rule.decode(self.n_cases) for rule in self.rules)
        roles = self.case, self.event, self.time
        return self.build(cls, rules=rules, gaps=self.gaps.build(Gaps), roles=roles)


class Miner(associations.Miner):
    rules: Sequences  # type: ignore[assignment]

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        model = copy(model)
        for name in "min_gap", "max_gap":  # JSON has no durations.
            if isinstance(gap := getattr(model, name), timedelta | np.timedelta64):
                setattr(model, name, f"{np.timedelta64(gap) / np.timedelta64(1, 's'):f}s")
        return super().encode(model)

    def decode_rules(self) -> Any:
        return self.rules.decode(SequenceRules)
