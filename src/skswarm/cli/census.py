"""The round before a fit across partitions: which columns are of use, and what the target holds."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from skswarm.cli.labelled import class_labels, target_numbers
from skswarm.cli.preparation import usable_rows
from skswarm.core.partitions.base import Disclosure, LayoutError, Partitions
from skswarm.core.partitions.survey import Summary
from skswarm.core.table import Category, Table
from skswarm.io import header
from skswarm.io.agreement import same_columns
from skswarm.study import screening
from skswarm.study.profiles import Profile


@dataclass(frozen=True)
class _Sums:
    where: str
    profiles: dict[str, Profile]
    texts: frozenset[str]
    target: Summary
    weighted: Summary
    sums: np.ndarray  # usable rows, their weight, the target's sum, and rows of weight 0
    weights: tuple[float, ...]  # the least, and a fraction if there is one

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums(
            self.where,
            {name: profile + other.profiles[name] for name, profile in self.profiles.items()},
            self.texts | other.texts,
            self.target + other.target,
            self.weighted + other.weighted,
            self.sums + other.sums,
            _telling(np.array(self.weights + other.weights)),
        )


@dataclass(frozen=True)
class Census:
    """Of a column, a site tells only whether it holds text and whether it is of use."""

    where: str
    reasons: dict[str, str | None]
    texts: frozenset[str]
    target: Summary
    weighted: Summary
    sums: np.ndarray
    weights: tuple[float, ...]

    @staticmethod
    def of(parts: Partitions[tuple[str, Table]], target: str, weight: str | None) -> "Census":
        told = parts.total(partial(_sums, target, weight), Disclosure(_told))
        return told if isinstance(told, Census) else _told(told, 0)

    @property
    def mean(self) -> float:
        return float(self.sums[2] / self.sums[1])

    @property
    def n_weightless(self) -> int:
        return int(self.sums[3])

    def class_totals(self) -> dict[Category, float]:
        """In an estimator's order, which takes neither fractions nor mixed types as classes."""
        totals, values = Counter[Category](), self.weighted.values
        if values is None:
            totals = self.weighted.categories
        else:
            labels, codes = class_labels(self.target.column, values.low)
            for code, weight in zip(codes, values.weight.tolist(), strict=True):
                totals[labels[code]] += weight
        if {type(label) for label in totals} not in ({int}, {bool}):
            totals = sum((Counter({str(label): n}) for label, n in totals.items()), Counter())
        return {label: totals[label] for label in sorted(totals)}

    def __add__(self, other: "Census") -> "Census":
        theirs = same_columns(self.where, self.reasons, other.where, other.reasons)
        return Census(
            self.where,
            {n: _shared(reason, other.reasons[theirs[n]]) for n, reason in self.reasons.items()},
            self.texts | {name for name in theirs if theirs[name] in other.texts},
            self.target + other.target,
            self.weighted + other.weighted,
            self.sums + other.sums,
            (),
        )


def _sums(target: str, weight: str | None, part: tuple[str, Table]) -> _Sums:
    name, table = part
    target = _found(target, table, "--target")
    weight = weight and _found(weight, table, "--weight")
    rows, weights = usable_rows(table.select(filter(None, [target, weight])), target, weight)
    column, cells = rows.column(target)
    try:
        numbers = target_numbers(column, cells)
    except ValueError:
        numbers = np.zeros(len(cells))
    every = np.ones(len(cells)) if weights is None else weights
    summary = Summary.of(name, column, cells, None)
    n_weightless = (~table.missing(target)).sum() - len(cells)
    return _Sums(
        name,
        {n: Profile.of(*table.column(n)) for n in table.names},
        frozenset(c.name for c in table.columns if any(isinstance(v, str) for v in c.categories)),
        summary,
        summary if weights is None else Summary.of(name, column, cells, weights),
        np.array([len(cells), every.sum(), every @ numbers, n_weightless]),
        _telling(every),
    )


def _telling(weights: np.ndarray) -> tuple[float, ...]:
    """The few weights that decide whether all of them are counts."""
    return (weights.min(), *weights[weights % 1 > 0][:1]) if len(weights) else ()


def _found(typed: str, table: Table, flag: str) -> str:
    try:
        [name] = header.require([typed], table.names)
    except ValueError as error:
        raise LayoutError(f"{flag}: {error}") from None
    return name


def _told(own: _Sums, least: int) -> Census:
    reasons = {name: profile.reason for name, profile in own.profiles.items()}
    if not least:
        return Census(
            own.where, reasons, frozenset(), own.target, own.weighted, own.sums, own.weights
        )
    if own.sums[0] < least:
        raise LayoutError(f"It has fewer than {least} rows with a target, the minimum group size.")
    for name, profile in own.profiles.items():
        if profile.n_present < least:
            reasons[name] = screening.EMPTY
        elif reasons[name] == screening.CONSTANT:  # Another site may have another value.
            reasons[name] = None
    target = own.target.withheld(least)
    return Census(own.where, reasons, own.texts, target, target, own.sums, ())


def _shared(one: str | None, other: str | None) -> str | None:
    """A reason holds if every site that has values gives one."""
    if screening.EMPTY in (one, other):
        return other if one == screening.EMPTY else one
    return other and one
