"""A rule model's profile of its training table."""

from typing import Annotated, Any

from msgspec import Meta

from skswarm.core.data.table import Category, Column
from skswarm.io.model_file.records import Amount, Record
from skswarm.rules.model.profile import (
    ClassOutcome,
    ColumnProfile,
    Moments,
    Profile,
    ValueOutcome,
)

_Rows = Annotated[int, Meta(ge=0, le=2**53)]
_SomeRows = Annotated[int, Meta(ge=1, le=2**53)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_Worth = Annotated[float, Meta(ge=1, le=2**53)]
_LARGEST_LOG = 1500  # that of the largest double over the smallest
_MOST_BINS = 1000
_YEARS = -62135596800, 253402300799  # 1 to 9999, in seconds


class _Moments(Record):
    n_rows: _SomeRows
    mean: Annotated[float, Meta(ge=-_LARGEST_LOG, le=_LARGEST_LOG)]
    spread: Annotated[float, Meta(ge=0, le=_LARGEST_LOG)]


class _Column(Record):
    name: str
    counts: tuple[_Rows, ...]
    cuts: tuple[float, ...] = ()
    categories: tuple[Category, ...] = ()
    checksums: tuple[_Rows, ...] = ()
    magnitude: _Moments | None = None
    position: _Moments | None = None

    def decode(self, column: Column, n_rows: int) -> ColumnProfile:
        own = self.build(
            ColumnProfile,
            magnitude=self.magnitude and self.magnitude.build(Moments),
            position=self.position and self.position.build(Moments),
        )
        self.distinct("categories")
        self.distinct("checksums")
        if self.cuts if column.is_categorical else self.categories or self.checksums:
            self.fail("", f"the profile of a {column.kind} column")
        if list(self.cuts) != sorted(set(self.cuts)):
            self.fail("cuts", "in rising order")
        if self.position and not self.cuts:
            self.fail("position", "absent without cuts")
        if column.kind == "date" and not all(_YEARS[0] <= cut <= _YEARS[1] for cut in self.cuts):
            self.fail("cuts", "moments, in seconds since 1970")
        if not len(self.counts) == own.n_bins + 1 <= _MOST_BINS or max(self.counts) > n_rows:
            self.fail("counts", "the rows of each bin, and the missing ones")
        return own


class _ClassOutcome(Record):
    label: Category
    rate: _Share
    expected: _Share
    auc: _Share


class _ValueOutcome(Record):
    bias: float
    mae: Amount
    rmse: Amount


class ProfileRecord(Record):
    n_table: _SomeRows
    n_rows: _SomeRows
    n_effective: _Worth
    columns: tuple[_Column, ...]
    score: _Column
    rules: tuple[_Rows, ...]
    label: Category | None = None
    predictions: _Column | None = None
    classes: tuple[_ClassOutcome, ...] = ()
    errors: _ValueOutcome | None = None
    is_weighted: bool = False
    tolerance: _Share = 0.0

    def decode(self, model: Any) -> Profile:
        labels = model.classes.tolist() if hasattr(model, "classes") else []
        records = {record.name: record for record in self.columns}
        if records.keys() != {column.name for column in model.columns}:
            self.fail("columns", "one for each column that the rules use")
        if len(self.rules) != len(model) or max(self.rules) > self.n_rows:
            self.fail("rules", "the rows of each rule")
        if self.label is not None and self.label not in labels:
            self.fail("label", "a class")
        if any(outcome.label not in labels for outcome in self.classes):
            self.fail("classes", "of the model's classes")
        predictions = None
        if labels:
            predictions = self.need("predictions").decode(Column("", "nominal"), self.n_rows)
        return self.build(
            Profile,
            columns=tuple(records[c.name].decode(c, self.n_rows) for c in model.columns),
            score=self.score.decode(Column("", "numeric"), self.n_rows),
            predictions=predictions,
            classes=tuple(outcome.build(ClassOutcome) for outcome in self.classes),
            errors=self.errors and self.errors.build(ValueOutcome),
        )
