"""The construction graph: every term that an ant may put in a rule."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np

from skswarm.core.data.cuts import date_cuts, quantile_windows
from skswarm.core.data.frames import column_position
from skswarm.core.data.table import Column, Table, from_seconds
from skswarm.core.data.value_counts import ValueCounts
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.flags import are_zero_or_one
from skswarm.rules.model.fuzzy_terms import MAX_PEAK, FuzzyCondition, Partition

MAX_CATEGORIES = 64
TERM_NAMES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very_low", "low", "high", "very_high"),
    5: ("very_low", "low", "medium", "high", "very_high"),
    6: ("lowest", "very_low", "low", "high", "very_high", "highest"),
    7: ("lowest", "very_low", "low", "medium", "high", "very_high", "highest"),
}


@dataclass(frozen=True)
class Term:
    condition: Any  # a Condition or a FuzzyCondition
    room: int  # the most terms that its column may have in a rule that holds this one


def vocabulary(
    table: Table,
    weights: np.ndarray,
    n_terms: int,
    given: Mapping[Any, Any],
    negation: bool,
    disjunction: bool,
) -> list[Term]:
    """The terms, column by column. A column that tells no rows apart has none."""
    partitions = dict(_given_partition(table, key, peaks) for key, peaks in given.items())
    terms: list[Term] = []
    for column, cells in zip(table.columns, table.arrays, strict=True):
        plain: list[Any]
        if column.kind == "date":
            cuts = date_cuts(quantile_windows(ValueCounts.of(cells, weights), n_terms)).tolist()
            terms += [
                Term(Condition(column, operator, from_seconds(cut)), 1)
                for cut in cuts
                for operator in ("<", ">=")
            ]
            continue
        if column.is_categorical:
            plain = _category_terms(column, cells, weights)
            opposite = [replace(term, operator="!=") for term in plain]
        else:
            partition = partitions.get(column.name) or fit_partition(
                column, cells, weights, n_terms
            )
            if partition is None:
                continue
            if column.name not in partitions and are_zero_or_one(cells):
                terms += [Term(Condition(column, "==", value), 1) for value in (0, 1)]
                continue
            plain = [FuzzyCondition(partition, (i,)) for i in range(len(partition.names))]
            opposite = [replace(term, negated=True) for term in plain]
        terms += [Term(term, max(len(plain) - 1, 1) if disjunction else 1) for term in plain]
        if negation and len(plain) > 2:  # of two terms, each is the other's negation
            terms += [Term(term, 1) for term in opposite]
    return terms


def antecedent(terms: Sequence[Term]) -> tuple[Any, ...]:
    """One condition for each column, from terms in the vocabulary's order."""
    conditions = []
    for _, group in groupby((term.condition for term in terms), lambda test: test.column.name):
        first, *others = tests = list(group)
        if others and isinstance(first, FuzzyCondition):
            first = replace(first, terms=tuple(test.terms[0] for test in tests))
        elif others:
            first = replace(first, operator="in", value=tuple(test.value for test in tests))
        conditions.append(first)
    return tuple(conditions)


def fit_partition(
    column: Column, cells: np.ndarray, weights: np.ndarray, n_terms: int
) -> Partition | None:
    """Peaks at short numbers near the middles of ``n_terms`` equally full ranges."""
    counts = ValueCounts.of(np.clip(cells, -MAX_PEAK / 2, MAX_PEAK / 2), weights)
    if len(counts.weight) < 2:
        return None
    peaks = counts.low
    if len(peaks) > n_terms:
        weight = counts.weight
        for _ in range(8):  # a value that fills several ranges takes one, and frees the rest
            weight = np.minimum(weight, weight.sum() / n_terms)
        middles = (np.arange(n_terms) + 0.5) / n_terms * weight.sum()
        peaks = np.unique(peaks[np.searchsorted(np.cumsum(weight), middles)])
        peaks = peaks if len(peaks) > 1 else counts.low[[0, -1]]
    gaps = np.diff(peaks)
    nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    # Rounding moves a peak by at most an eighth of the way to its neighbour.
    short = [
        round(peak, math.ceil(math.log10(4) - math.log10(gap))) + 0.0
        for peak, gap in zip(peaks.tolist(), nearest.tolist(), strict=True)
    ]
    return Partition(column, TERM_NAMES[len(short)], tuple(short))


def _given_partition(table: Table, key: Any, peaks: Any) -> tuple[str, Partition]:
    column = table.columns[column_position(key, table.names, "terms")]
    if not isinstance(peaks, Mapping) or not all(isinstance(p, Real) for p in peaks.values()):
        raise ValueError(
            f"terms must give each column its terms' peaks, as in {{'young': 25, 'old': 65}}, "
            f"but gives {column.name!r} {peaks!r}."
        )
    names = tuple(sorted(peaks, key=peaks.__getitem__))
    return column.name, Partition(column, names, tuple(float(peaks[name]) for name in names))


def _category_terms(column: Column, cells: np.ndarray, weights: np.ndarray) -> list[Condition]:
    missing, *_ = counts = np.bincount(cells + 1, weights, len(column.categories) + 1)
    seen = np.flatnonzero(counts[1:])
    if len(seen) < 2 and not missing:
        return []
    commonest = np.sort(seen[np.argsort(-counts[1:][seen], kind="stable")[:MAX_CATEGORIES]])
    return [Condition(column, "==", column.categories[code]) for code in commonest]
