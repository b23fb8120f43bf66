"""Scorecards."""

from typing import Any

from msgspec import field

from skswarm.io.model_file.arrays import Listed
from skswarm.io.model_file.codecs.rules import ConditionRecord, RuleModelRecord, rules_of
from skswarm.io.model_file.columns import ColumnRecord, Columns
from skswarm.io.model_file.records import Amount, Count, Record
from skswarm.rules.model.odds import Cutoff, Odds
from skswarm.rules.model.points import Points, Slope


class _Slope(Record):
    column: str
    low: float
    high: float
    unit: float

    def decode(self, columns: Columns) -> Slope:
        if self.column not in columns or columns[self.column].kind != "numeric":
            self.fail("column", "one of the numeric columns")
        return self.build(Slope, column=columns[self.column])


class _Points(Record):
    points: tuple[float, ...]
    coverage: Amount
    slope: _Slope | None = None
    average: Amount | None = None

    def decode(self, columns: Columns) -> Points:
        if self.average is not None and self.slope is None:
            self.fail("average", "absent without a slope")
        return self.build(Points, slope=self.slope and self.slope.decode(columns))


class _Term(Record):
    conditions: tuple[ConditionRecord, ...] = field(name="if")
    consequent: _Points = field(name="then")


class _Odds(Record):
    points_to_double: float
    label: Count | None
    base_score: float
    base_odds: float


class _Cutoff(Record):
    total: float
    inclusive: bool


class ClassScorecardRecord(RuleModelRecord):
    classes: Listed
    columns: tuple[ColumnRecord, ...]
    rules: tuple[_Term, ...]
    odds: _Odds
    cutoff: _Cutoff | None = None
    offsets: tuple[float, ...] | None = None

    def arguments(self) -> tuple[Any, ...]:
        rules, classes = rules_of(self.rules, Columns(self.columns)), self.classes.classes()
        cutoff = self.cutoff and Cutoff(self.cutoff.total, self.cutoff.inclusive)
        return rules, classes, self.odds.build(Odds), cutoff, self.offsets, self.target


class ValueScorecardRecord(RuleModelRecord):
    columns: tuple[ColumnRecord, ...]
    rules: tuple[_Term, ...]
    log: bool
    errors: tuple[float, ...]

    def arguments(self) -> tuple[Any, ...]:
        return rules_of(self.rules, Columns(self.columns)), self.log, self.errors, self.target
