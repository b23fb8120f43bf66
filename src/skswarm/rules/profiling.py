"""Making a model's profile. It holds no single row's value, no rare category and no tiny count."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from skswarm.core.data.cuts import date_cuts, number_cuts, quantile_windows
from skswarm.core.data.table import Category, Column, Table, checksum
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.data.weights import weights_are_counts
from skswarm.rules.model.base import ClassModel, RuleModel, SingleWinner
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.profile import (
    FEWEST_ROWS,
    ClassOutcome,
    ColumnProfile,
    Moments,
    Profile,
    ValueOutcome,
    magnitudes,
)
from skswarm.rules.model.scorecard import ClassScorecard

FEWEST_PROFILED = 3 * FEWEST_ROWS
# So many rows give each share to a fifth of a point, which is finer than any alarm needs.
MOST_PROFILED = 100_000
_N_BINS = 10  # as is usual for the population stability index
_MOST_CATEGORIES = 20
SCORE = Column("score", "numeric")


class Scored(NamedTuple):
    """What a model says of some rows, as a profile counts it."""

    scores: np.ndarray
    rules: np.ndarray  # the weight of each rule's rows
    predictions: np.ndarray | None = None  # each row's class
    groups: Any = None  # as in `Outputs`
    probabilities: Any = None

    @staticmethod
    def of(model: Any, label: Any, table: Table, weights: np.ndarray | None) -> "Scored":
        """The score is a card's total, or the probability of ``label``, or else the highest."""
        if not isinstance(model, ClassModel):
            return Scored(model.predict(table), _rule_weights(model, table, weights, None))
        groups, predictions, probabilities = model.outputs(table)
        if has_points(model):
            scores = model.points(table)  # type: ignore[attr-defined]
        elif label is None:
            scores = probabilities.max(axis=1)[groups]
        else:
            scores = probabilities[groups, model.classes.tolist().index(label)]
        rules = _rule_weights(model, table, weights, groups)
        return Scored(scores, rules, predictions[groups], groups, probabilities)


def has_points(model: Any) -> bool:
    return isinstance(model, ClassScorecard) and model.odds.label is not None


def prediction_column(model: Any) -> Column:
    return Column("prediction", "nominal", tuple(model.classes.tolist()))


def _rule_weights(model: Any, table: Table, weights: np.ndarray | None, groups: Any) -> np.ndarray:
    if isinstance(model, SingleWinner):
        return np.bincount(model.apply(table) if groups is None else groups, weights, len(model))
    earning = (model.policy.earned(rule, table) > 0 for rule in model)
    return np.array([np.count_nonzero(e) if weights is None else weights[e].sum() for e in earning])


@dataclass(frozen=True)
class Profiler:
    """Profiles one table for any number of models.

    ``rows`` is how many rows each line stands for, and ``weights`` have the same sum.
    ``y`` holds numbers, or positions in a model's classes; a NaN or -1 is an unknown outcome.
    """

    table: Table
    y: np.ndarray | None
    rows: np.ndarray | None
    weights: np.ndarray | None
    n_table: int
    n_effective: float
    cuts: Mapping[str, Sequence[float]] = field(default_factory=dict)  # in place of quantiles
    rare: Collection[Category] = ()  # get no bin, whatever their size
    _numbers: dict[str, ColumnProfile] = field(default_factory=dict, init=False)

    @staticmethod
    def of(
        table: Table,
        y: np.ndarray | None,
        weights: np.ndarray | None,
        are_counts: bool | str = "auto",
        n_copies: float = 1.0,
        whole: tuple[int, float] | None = None,
    ) -> "Profiler":
        """The weights are above zero. ``n_copies`` is the design effect of repeated rows.

        If these are only some of a table's lines, ``whole`` has the number and weight of all.
        """
        n_lines, total = whole or (len(table), len(table) if weights is None else weights.sum())
        if whole is None and n_lines > MOST_PROFILED:
            kept = np.sort(np.random.default_rng(0).choice(n_lines, MOST_PROFILED, replace=False))
            table, y, weights = (
                table.take(kept),
                *(a if a is None else a[kept] for a in (y, weights)),
            )
        if weights is None or (weights == 1).all():
            return Profiler(table, y, None, None, n_lines, len(table) / n_copies)
        are_counts = weights_are_counts(weights, are_counts)
        n_table = round(total) if are_counts else n_lines
        if are_counts and n_lines == len(table):
            return Profiler(table, y, weights, weights, n_table, total / n_copies)
        weights = weights / weights.max()
        weights *= len(table) / weights.sum()
        kish = len(table) ** 2 / float((weights**2).sum())
        return Profiler(table, y, None, weights, n_table, kish / n_copies)

    @property
    def n_rows(self) -> int:
        return len(self.table) if self.weights is None else round(self.weights.sum())

    def profiled(self, model: Any) -> Any:
        return model.with_profile(self.profile(model))

    def profile(self, model: Any) -> Profile | None:
        """None if the rows are too few to be described without showing them."""
        if self.n_rows < FEWEST_PROFILED:
            return None
        table, label = matched_table(self.table, model.columns), _scored_class(model)
        scored, named = Scored.of(model, label, table, self.weights), _named_categories(model)
        columns = []
        for name in table.names:
            column, cells = table.column(name)
            if column.is_categorical:
                columns.append(self._of_categories(column, cells, named[name]))
                continue
            if name not in self._numbers:
                own = self._of_numbers(column, cells, self.cuts.get(name))
                if column.kind == "numeric":
                    own = replace(
                        own,
                        magnitude=self._magnitude(cells, own),
                        position=self._position(cells, own),
                    )
                self._numbers[name] = own
            columns.append(self._numbers[name])
        rules = np.rint(scored.rules).astype(np.int64)
        profile = Profile(
            self.n_table,
            self.n_rows,
            max(round(float(self.n_effective), 1), 1.0),
            tuple(columns),
            self._of_numbers(SCORE, scored.scores),
            tuple(np.where(rules < FEWEST_ROWS, 0, rules).tolist()),
            label,
            is_weighted=self.weights is not None,
        )
        if scored.predictions is None:
            return replace(profile, errors=self._errors(scored.scores))
        column = prediction_column(model)
        predictions = self._of_categories(column, scored.predictions, set(column.categories))
        classes = self._class_outcomes(column.categories, scored)
        return replace(profile, predictions=predictions, classes=classes)

    def _of_numbers(
        self, column: Column, cells: np.ndarray, given: Sequence[float] | None = None
    ) -> ColumnProfile:
        cuts = self._quantiles(column, cells) if given is None else given
        own = ColumnProfile(column.name, (), tuple(cuts))
        # A bin of too few rows joins the next, and the last joins the one before it.
        kept, n_rows = [], 0.0
        sizes = self._sizes(own, column, cells)[1][:-1].tolist()
        for position, cut in enumerate(own.cuts):
            n_rows += sizes[position]
            if min(n_rows, sum(sizes[position + 1 :])) >= FEWEST_ROWS:
                kept.append(cut)
                n_rows = 0.0
        return self._counted(replace(own, cuts=tuple(kept)), column, cells)

    def _quantiles(self, column: Column, cells: np.ndarray) -> list[float]:
        """Short numbers near them."""
        values = ValueCounts.of(cells, self.weights)
        n_bins = min(_N_BINS, int(values.weight.sum() + 0.5) // (2 * FEWEST_ROWS))
        if len(values.weight) < 2:
            return []
        windows = quantile_windows(values, max(n_bins, 2))
        cuts = date_cuts(windows) if column.kind == "date" else number_cuts(values, windows)
        return (cuts + 0.0).tolist()

    def _of_categories(
        self, column: Column, cells: np.ndarray, named: Collection[Category]
    ) -> ColumnProfile:
        """Only the ``named`` ones may be spelled out. The others go by their checksums."""
        values = column.categories
        counts = (np.bincount(cells + 1, w, len(values) + 1)[1:] for w in (self.rows, self.weights))
        sizes = np.minimum(*counts).round(6)
        common = np.argsort(-sizes, kind="stable")[:_MOST_CATEGORIES]
        kept = [values[code] for code in np.sort(common[sizes[common] >= FEWEST_ROWS])]
        kept = [value for value in kept if value not in self.rare]
        own = ColumnProfile(
            column.name,
            (),
            categories=tuple(value for value in kept if value in named),
            checksums=tuple(sorted({checksum(value) for value in kept if value not in named})),
        )
        return self._counted(own, column, cells)

    def _sizes(
        self, own: ColumnProfile, column: Column, cells: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each bin's weight, and the lesser of that and its rows."""
        weights = own.count(column, cells, self.weights).round(6)
        if self.rows is self.weights:
            return weights, weights
        return weights, np.minimum(weights, own.count(column, cells, self.rows))

    def _counted(self, own: ColumnProfile, column: Column, cells: np.ndarray) -> ColumnProfile:
        """The rows of a tiny bin are spread over the others, or the total would give them away."""
        weights, sizes = self._sizes(own, column, cells)
        shown = np.where(sizes < FEWEST_ROWS, 0, weights)
        ends = np.rint(shown.cumsum() * (self.n_rows / (shown.sum() or 1))).astype(np.int64)
        counts = np.where(shown > 0, np.maximum(np.diff(ends, prepend=0), FEWEST_ROWS), 0)
        return replace(own, counts=tuple(counts.tolist()))

    def _magnitude(self, cells: np.ndarray, own: ColumnProfile) -> Moments | None:
        found, sized = Moments.of(Moments.sums(magnitudes(cells), self.weights)), abs(cells) > 0
        if min(found.n_rows, self._n_rows_in(sized)) < FEWEST_ROWS:
            return None
        n_present, n_zeros = sum(own.counts[:-1]), self._n_rows_in(cells == 0)
        share = found.n_rows / self._weight_of(~np.isnan(cells)) if n_zeros >= FEWEST_ROWS else 1
        n_rows = max(round(share * n_present), FEWEST_ROWS)
        return Moments(n_rows, round(found.mean, 2) + 0.0, round(found.spread, 2))

    def _position(self, cells: np.ndarray, own: ColumnProfile) -> Moments | None:
        if not own.cuts:
            return None
        found = Moments.of(Moments.sums(own.positions(cells), self.weights))
        return Moments(sum(own.counts[:-1]), _short(round(found.mean, 12)), _short(found.spread))

    def _n_rows_in(self, mask: np.ndarray) -> float:
        return float(np.count_nonzero(mask) if self.rows is None else self.rows[mask].sum())

    def _weight_of(self, mask: np.ndarray) -> float:
        return float(np.count_nonzero(mask) if self.weights is None else self.weights[mask].sum())

    def _class_outcomes(self, labels: Sequence[Category], scored: Scored) -> tuple[Any, ...]:
        """Of the commonest classes. Tests would take rows without a label for evidence."""
        if self.y is None or (self.y < 0).any():
            return ()
        sizes = np.bincount(self.y, self.rows, len(labels))
        n_groups, outcomes = len(scored.probabilities), []
        totals = np.bincount(scored.groups, self.weights, n_groups)
        for position in np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CATEGORIES]):
            if not FEWEST_ROWS <= sizes[position] <= sizes.sum() - FEWEST_ROWS:
                continue
            is_inside = self.y == position
            own = is_inside if self.weights is None else is_inside * self.weights
            inside, rates = (
                np.bincount(scored.groups, own, n_groups),
                scored.probabilities[:, position],
            )
            means = inside.sum() / totals.sum(), (rates * totals).sum() / totals.sum()
            figures = map(_short, (*means, _auc(rates, inside, totals - inside)))
            outcomes.append(ClassOutcome(labels[position], *figures))
        return tuple(outcomes)

    def _errors(self, predicted: np.ndarray) -> ValueOutcome | None:
        if self.y is None or np.isnan(self.y).any():
            return None
        errors = self.y - predicted
        scale = abs(errors).max() or 1.0  # so that no square overflows
        terms = errors / scale, abs(errors) / scale, (errors / scale) ** 2
        bias, mae, square = (np.average(term, weights=self.weights) for term in terms)
        rmse = square**0.5
        bias = round(bias / (rmse or 1), 4) * rmse + 0.0  # Digits beyond these are rounding's.
        return ValueOutcome(*(_short(scale * figure) for figure in (bias, mae, rmse)))


def _short(number: float) -> float:
    return float(f"{number:.4g}")


def _auc(scores: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> float:
    levels = np.unique(scores, return_inverse=True)[1]
    inside, outside = np.bincount(levels, inside), np.bincount(levels, outside)
    return float((inside * (outside.cumsum() - outside / 2)).sum() / (inside.sum() * outside.sum()))


def _scored_class(model: Any) -> Category | None:
    if not isinstance(model, ClassModel) or len(labels := model.classes.tolist()) != 2:
        return None
    if isinstance(model, ClassScorecard):
        counted = model.odds.label
        return None if counted is None else labels[model.risk_position(counted)]
    own = getattr(model, "pos_label", None)
    return labels[1] if own is None else own


def _named_categories(model: RuleModel) -> dict[str, set[Category]]:
    """Those that the model's file lists anyway: levels, flags, small codes, and the rules' own."""
    named: dict[str, set[Category]] = {}
    for column in model.columns:
        values = column.categories
        plain = {*range(256)} if len(values) <= _MOST_CATEGORIES else set()
        named[column.name] = {v for v in values if column.kind == "ordinal" or v in plain}
    for condition in (condition for rule in model for condition in rule.conditions):
        if condition.column.kind == "nominal" and not condition.tests_missing:
            named[condition.column.name].update(condition.listed()[0])
    return named
