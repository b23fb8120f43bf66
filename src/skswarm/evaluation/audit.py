"""A model's decisions, errors and calibration in each group of a column, from sums that add up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from skswarm.core.data.cuts import date_cuts, number_cuts, quantile_windows
from skswarm.core.data.table import (
    Column,
    Table,
    format_date,
    from_seconds,
    numbers_as_categories,
    plain_number,
)
from skswarm.core.data.value_counts import ValueCounts
from skswarm.evaluation.dependence import N_PARTS, parts_of
from skswarm.evaluation.measures import class_outputs
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.rules.model.base import ClassModel

_N_BINS = 5
_MOST_UNBINNED = 10


class Level(NamedTuple):
    """A group of the audit. They are listed by rank, and then by name."""

    rank: float
    name: str


MISSING = Level(math.inf, "(missing)")


@dataclass(frozen=True, eq=False)
class Audit:
    """A column, the cuts of its bins if it has any, and the sums of the rows that were scored.

    ``sums`` has an array for each level, by measure, sum and part. The sums are those of a row's
    count, its weight, its weighted term, and its variance times its term to the powers 0, 1 and 2.
    """

    name: str
    cuts: tuple[float, ...] | None
    measures: tuple[str, ...] = ()
    sums: dict[Level, np.ndarray] | None = None

    def __add__(self, other: "Audit") -> "Audit":
        sums = dict(self.sums or {})
        for level, more in (other.sums or {}).items():
            sums[level] = sums.get(level, 0) + more
        return replace(self, sums=sums)


def planned(table: Table) -> tuple[Audit, ...]:
    """An audit of each column, with no rows yet. Numbers and dates are cut into fifths."""
    audits = []
    for column, cells in zip(table.columns, table.arrays, strict=True):
        cuts = None
        if (
            not column.is_categorical
            and len((values := ValueCounts.of(cells)).low) > _MOST_UNBINNED
        ):
            windows = _fifths(values)
            found = date_cuts(windows) if column.kind == "date" else number_cuts(values, windows)
            cuts = tuple(found.tolist())
        audits.append(Audit(column.name, cuts))
    return tuple(audits)


def audited(
    audits: Sequence[Audit], model: Any, rows: Sample | ValueSample, label: Any
) -> tuple[Audit, ...]:
    """The planned audits, with the sums of these rows. ``label`` is any positive class."""
    if not audits:
        return ()
    terms, groups = _terms(model, rows, label), rows.aside.groups
    parts, n_parts = (0, 1) if groups is None else (parts_of(groups), N_PARTS)
    counts, weights = (np.ones(len(rows)) if w is None else w for w in (rows.counts, rows.weights))
    variances, found = rows.variances, []
    for audit in audits:
        levels, codes = _levels(audit, *rows.aside.audited.column(audit.name))
        present, codes = np.unique(codes % len(levels), return_inverse=True)
        cells, sums = codes * n_parts + parts, []
        for term in terms.values():
            counted, t = ~np.isnan(term), np.nan_to_num(term)
            each = counts, weights, weights * t, variances, variances * t, variances * t**2
            sums.append([np.bincount(cells, w * counted, len(present) * n_parts) for w in each])
        by_level = np.moveaxis(np.reshape(sums, (len(terms), -1, len(present), n_parts)), 2, 0)
        own = {levels[code]: own for code, own in zip(present.tolist(), by_level, strict=True)}
        found.append(replace(audit, measures=tuple(terms), sums=own))
    return tuple(found)


def _fifths(values: ValueCounts) -> tuple[np.ndarray, np.ndarray]:
    """The windows round each fifth. Those of finer bins are narrow, and keep the fifths even."""
    low, high = quantile_windows(values, 4 * _N_BINS)
    order = np.argsort(low)
    shares = values.weight.cumsum() / values.weight.sum()
    first, last = np.searchsorted(values.high, low), np.searchsorted(values.low, high) - 1
    below = (shares[first] + shares[last])[order] / 2
    chosen = order[[np.abs(below - n / _N_BINS).argmin() for n in range(1, _N_BINS)]]
    return low[chosen], high[chosen]


def _terms(model: Any, rows: Sample | ValueSample, label: Any) -> dict[str, np.ndarray]:
    """Each row's term in each measure, or NaN where it does not count. All count in the first."""
    if isinstance(rows, ValueSample):
        predicted = model.predict(rows.X)
        errors = rows.y - predicted
        return {"actual": rows.y, "predicted": predicted, "bias": errors, "mae": abs(errors)}
    classes, (groups, predictions, probabilities) = class_outputs(model, rows.X)
    own, known = classes.tolist(), rows.classes.tolist()
    said = np.array(list(map(known.index, own)))[predictions][groups]
    terms = {"error_rate": (said != rows.y) * 1.0}
    if label is None:
        observed, expected = terms["error_rate"], 1 - probabilities[groups, predictions[groups]]
    else:
        is_said, observed = said == known.index(label), (rows.y == known.index(label)) * 1.0
        expected = probabilities[groups, own.index(label)] if label in own else 0 * observed
        terms = {
            "predicted_rate": is_said * 1.0,
            **terms,
            "false_positive_rate": np.where(observed, np.nan, is_said),
            "false_negative_rate": np.where(observed, ~is_said, np.nan),
        }
    if not isinstance(model, ClassModel) and not hasattr(model, "predict_proba"):
        return terms
    calibration = {"expected": expected, "observed_rate": observed, "gap": observed - expected}
    return terms | calibration | {"spread": expected * (1 - expected)}


def _levels(audit: Audit, column: Column, cells: np.ndarray) -> tuple[list[Level], np.ndarray]:
    """The levels, of which the last is for empty cells, and each row's index into them."""
    is_date = column.kind == "date"

    def spelled(value: Any) -> str:
        return format_date(from_seconds(value)) if is_date else str(plain_number(value))

    if column.is_categorical:
        levels = [
            Level(code if column.kind == "ordinal" else 0 if isinstance(c, str) else c, str(c))
            for code, c in enumerate(column.categories)
        ]
    elif audit.cuts is None:
        column, cells = numbers_as_categories(column.name, cells)
        levels = [Level(float(value), spelled(value)) for value in column.categories]
    else:
        above, below = ("from", "before") if is_date else ("over", "up to")
        ends = ["", *map(spelled, audit.cuts), ""]
        names = (
            ", ".join(filter(None, [low and f"{above} {low}", high and f"{below} {high}"]))
            for low, high in pairwise(ends)
        )
        levels = [Level(rank, name or "any value") for rank, name in enumerate(names)]
        bins = np.searchsorted(audit.cuts, cells, "right" if is_date else "left")
        cells = np.where(np.isnan(cells), -1, bins)
    return [*levels, MISSING], cells
