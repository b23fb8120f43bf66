"""New rows, counted in the bins of a profile. The counts add up over files and partitions."""

from collections import Counter
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.data.table import Category, Column, Table
from skswarm.core.data.weights import weights_are_counts
from skswarm.core.partitions import summed
from skswarm.evaluation.measures import ClassScores
from skswarm.evaluation.residuals import Errors, Residuals
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.profile import ColumnProfile, Moments, Profile, magnitudes, unseen_codes
from skswarm.rules.profiling import SCORE, Profiler, Scored, prediction_column

_MOST_VALUES = 100  # are remembered, only so that the commonest can be named


@dataclass(frozen=True)
class Reference:
    """A model, and what new rows are compared with. ``columns`` has the categories seen there."""

    model: Any
    profile: Profile
    columns: tuple[Column, ...]

    @staticmethod
    def of_table(
        model: Any, table: Table, target: str | None, weights: np.ndarray | None, are_counts: Any
    ) -> "Reference":
        """With a table in place of the model's own profile."""
        if weights is not None:
            table, weights = table.take(weights > 0), weights[weights > 0]
        y = None if target is None else outcomes(model, table, target)[0]
        table = matched_table(table, model.columns)
        if (profile := Profiler.of(table, y, weights, are_counts).profile(model)) is None:
            raise ValueError("The reference table has too few rows. It needs 30 or more.")
        seen = (replace(c, n_unlisted=0, unlisted_checksums=()) for c in table.columns)
        return Reference(model, profile, tuple(seen))


class _Adding:
    def __add__(self: Any, other: Any) -> Any:
        pairs = ((getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        return type(self)(*map(summed, pairs))


@dataclass(frozen=True)
class Values:
    """The weight of the commonest categories."""

    weights: Counter[Category]

    @staticmethod
    def of(values: tuple[Category, ...], weights: np.ndarray) -> "Values":
        commonest = np.argsort(-weights, kind="stable")[:_MOST_VALUES].tolist()
        return Values(Counter({values[code]: weights[code] for code in commonest if weights[code]}))

    def __add__(self, other: "Values") -> "Values":
        return Values(Counter(dict((self.weights + other.weights).most_common(_MOST_VALUES))))

    def commonest(self) -> list[Category]:
        return [value for value, _ in self.weights.most_common()]


@dataclass(frozen=True)
class ColumnCounts(_Adding):
    """``unseen`` is the weight of the categories that training did not see, if that is known."""

    counts: np.ndarray
    magnitude: np.ndarray | None = None
    position: np.ndarray | None = None
    values: Values | None = None
    unseen: float | None = None
    unseen_values: Values | None = None

    @staticmethod
    def of(
        own: ColumnProfile, trained: Column, table: Table, weights: np.ndarray | None
    ) -> "ColumnCounts":
        found, cells = table.column(own.name)
        counts = own.count(found, cells, weights)
        if not found.is_categorical:
            return ColumnCounts(
                counts,
                Moments.sums(magnitudes(cells), weights) if own.magnitude else None,
                Moments.sums(own.positions(cells), weights) if own.position else None,
            )
        sizes = np.bincount(cells + 1, weights, len(found.categories) + 1)[1:]
        values = Values.of(found.categories, sizes)
        if (codes := unseen_codes(trained, found)) is None:
            return ColumnCounts(counts, values=values)
        unseen = Values.of(tuple(found.categories[code] for code in codes), sizes[codes])
        return ColumnCounts(counts, None, None, values, float(sizes[codes].sum()), unseen)


@dataclass(frozen=True)
class Labelled(_Adding):
    """The rows whose outcomes are known: the ``scores`` of classes, or a number's ``errors``.

    ``by_score`` has, for each bin of a predicted number, its weight, its variance, and the
    weighted sums of the predictions, the errors and their squares.
    """

    scores: ClassScores | None = None
    errors: Errors | None = None
    by_score: np.ndarray | None = None


@dataclass(frozen=True)
class NewRows(_Adding):
    """``variance`` is the sum of the squared weights, or of the weights if they are counts.

    ``strangers`` are labels that are none of the model's classes.
    """

    n_rows: int
    total: float
    variance: float
    n_weighted: int
    columns: tuple[ColumnCounts, ...]
    scores: np.ndarray
    rules: np.ndarray
    predictions: np.ndarray | None
    labelled: Labelled | None
    strangers: Values | None

    @property
    def n_effective(self) -> float:
        return self.total / self.variance * self.total

    @staticmethod
    def of(
        reference: Reference,
        table: Table,
        target: str | None = None,
        weights: np.ndarray | None = None,
        are_counts: bool | str = "auto",
    ) -> "NewRows | None":
        """None if no row has weight."""
        if weights is not None and not weights.all():
            table, weights = table.take(weights > 0), weights[weights > 0]
        if not len(table):
            return None
        model, profile = reference.model, reference.profile
        X = matched_table(table, model.columns)
        y, strangers = (None, None) if target is None else outcomes(model, table, target)
        are_counts = weights is not None and weights_are_counts(weights, are_counts)
        rows = ValueSample(X, np.zeros(len(X)) if y is None else y, weights, are_counts)
        scored, predictions = Scored.of(model, profile.label, X, weights), None
        if profile.predictions is not None and scored.predictions is not None:
            column = prediction_column(model)
            predictions = profile.predictions.count(column, scored.predictions, weights)
        pairs = zip(profile.columns, reference.columns, strict=True)
        return NewRows(
            rows.n_rows,
            float(len(X) if weights is None else weights.sum()),
            float(rows.variances.sum()),
            0 if weights is None else len(X),
            tuple(ColumnCounts.of(own, trained, X, weights) for own, trained in pairs),
            profile.score.count(SCORE, scored.scores, weights),
            scored.rules,
            predictions,
            None if y is None else _labelled(reference, rows),
            strangers,
        )


def target_column(model: Any, name: str) -> Column:
    """How a table's outcomes are read."""
    if not hasattr(model, "classes"):
        return Column(name, "numeric")
    return replace(prediction_column(model), name=name)


def outcomes(model: Any, table: Table, target: str) -> tuple[np.ndarray, Values | None]:
    """Numbers, or positions in the model's classes with -1 for none; and any other labels."""
    if not hasattr(model, "classes"):
        return matched_table(table, [target_column(model, target)]).arrays[0], None
    found, cells = Source(table).read_as([target_column(model, target)]).column(target)
    labels = model.classes.tolist()
    # A fraction is learned as its text.
    positions = {spelled: k for k, label in enumerate(labels) for spelled in (str(label), label)}
    known = np.array([*(positions.get(v, positions.get(str(v), -1)) for v in found.categories), -1])
    if not found.is_categorical:
        return np.full(len(table), -1), None
    sizes = np.bincount(cells + 1, minlength=len(known))[1:]
    return known[cells], Values.of(found.categories, sizes * (known[:-1] < 0))


def _labelled(reference: Reference, rows: ValueSample) -> Labelled | None:
    model = reference.model
    known = rows.y >= 0 if hasattr(model, "classes") else ~np.isnan(rows.y)
    if not known.any():
        return None
    rows = rows if known.all() else rows.take(known)
    if hasattr(model, "classes"):
        sample = Sample(rows.X, rows.y, model.classes, rows.weights, rows.weights_are_counts)
        return Labelled(ClassScores.of(model, sample))
    score = reference.profile.score
    # Any number near the targets keeps the sums of their squares exact enough.
    found = Residuals.of(model, rows, float(np.median(score.cuts or [0])))
    bins, weights = np.searchsorted(score.cuts, found.predicted), found.weights
    weighted = (weights * term for term in (found.predicted, found.errors, found.errors**2))
    sums = [np.bincount(bins, term, score.n_bins) for term in (weights, found.variances, *weighted)]
    return Labelled(errors=Errors(found.sums), by_score=np.array(sums))
