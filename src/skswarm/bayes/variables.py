"""Columns as discrete variables."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from skswarm.core.data.binning import BinPlan, category_counts, count_values
from skswarm.core.data.table import (
    Category,
    Column,
    format_date,
    from_seconds,
    numbers_as_categories,
    plain_number,
)
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.messages import listing

MAX_STATES = 200
# Enough for months and rating scales.
MAX_CODES = 12
OTHER, MISSING = "(other)", "(missing)"
_UNSEEN = 255


@dataclass(frozen=True)
class Variable:
    """A column's states: its categories or bins, then any pooled categories, then missing.

    Attributes
    ----------
    column : Column
        Of a categorical column, it lists the categories that are states.
    bounds : tuple of float
        Of numbers or dates: the least training value, each bin's upper end, and the greatest.
    has_other, has_missing : bool
    """

    column: Column
    bounds: tuple[float, ...] = ()
    has_other: bool = False
    has_missing: bool = False

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def states(self) -> tuple[Category, ...]:
        """The categories as they were given, and the other states in words."""
        own = self.column.categories if self.column.is_categorical else self._bin_names()
        return (*own, *[OTHER] * self.has_other, *[MISSING] * self.has_missing)

    def encode(self, column: Column, cells: np.ndarray) -> np.ndarray:
        """Each cell's state. A blank gets the last, which is missing's if that is a state."""
        missing = len(self.states) - 1
        if self.column.is_categorical:
            if not column.is_categorical:
                raise ValueError(f"Column {self.name!r} held categories in training, but not now.")
            known = {value: code for code, value in enumerate(self.column.categories)}
            other = len(known) if self.has_other else _UNSEEN
            codes = np.array([*(known.get(v, other) for v in column.categories), missing])[cells]
        else:
            is_blank = cells < 0 if column.is_categorical else np.isnan(cells)
            if column.kind != self.column.kind and not is_blank.all():
                held = "dates" if self.column.kind == "date" else "numbers"
                raise ValueError(f"Column {self.name!r} held {held} in training, but does not now.")
            bins = np.searchsorted(self.bounds[1:-1], cells) if self.bounds else _UNSEEN
            codes = np.where(is_blank, missing, bins)
        if (is_unseen := codes == _UNSEEN).any():
            self._refuse(column, cells, int(is_unseen.argmax()))
        return codes.astype(np.uint8)

    def ends(self, state: int) -> tuple[float, float] | None:
        """A bin holds what lies above one end and up to the other. Missing has none."""
        cuts = (-np.inf, *self.bounds[1:-1], np.inf)
        return (cuts[state], cuts[state + 1]) if state + 1 < len(cuts) else None

    def values(self, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A value in each of these states. A bin's is drawn evenly from its range."""
        if self.column.is_categorical:
            return np.array([*self.states[: len(self.states) - self.has_missing], None], object)[
                codes
            ]
        low, high = (
            np.array([*ends, np.nan])[codes] for ends in (self.bounds[:-1], self.bounds[1:])
        )
        share = rng.random(len(codes))
        return self.typed(np.clip(low * share + high * (1 - share), np.nextafter(low, high), high))

    def typed(self, numbers: np.ndarray) -> np.ndarray:
        """A date's seconds become moments."""
        if self.column.kind == "numeric":
            return numbers
        return np.floor(numbers * 1000).astype("timedelta64[ms]") + np.datetime64(0, "ms")

    def _bin_names(self) -> list[str]:
        is_date = self.column.kind == "date"
        # A date's cut lies just below the round moment that opens the next bin.
        cuts = [
            format_date(from_seconds(round(cut))) if is_date else plain_number(cut)
            for cut in self.bounds[1:-1]
        ]
        if not cuts:
            return ["(present)"] * bool(self.bounds)
        first, middle, last = (
            ("< {}", "[{}, {})", ">= {}") if is_date else ("<= {}", "({}, {}]", "> {}")
        )
        return [
            first.format(cuts[0]),
            *(middle.format(*p) for p in pairwise(cuts)),
            last.format(cuts[-1]),
        ]

    def _refuse(self, column: Column, cells: np.ndarray, row: int) -> None:
        value: Any = cells[row].item()
        if column.is_categorical:
            value = column.categories[value]
        raise ValueError(
            f"Column {self.name!r} has the state {value!r} in data row {row + 1}, which training "
            f"did not see. Its states are {listing(self.states)}."
        )


def discrete(column: Column, cells: np.ndarray, n_bins: int) -> tuple[Variable, np.ndarray]:
    """A training column's variable, and each cell's state. Every state occurs."""
    counts = (
        category_counts(column, cells, None) if column.is_categorical else count_values(cells, None)
    )
    variable = variable_of(column, counts, len(cells), n_bins)
    return variable, training_codes(variable, column, cells)


def variable_of(
    column: Column, counts: np.ndarray | ValueCounts, n_rows: int, n_bins: int
) -> Variable:
    """From the counts of a column's categories or values. The other rows are missing."""
    if not isinstance(counts, ValueCounts):
        return _of_categories(column, counts, n_rows)
    are_few = not counts.shift and 0 < len(counts.low) <= MAX_CODES
    if column.kind == "numeric" and are_few and not (counts.low % 1).any():
        codes = numbers_as_categories(column.name, counts.low, column.missing_codes)[0]
        return _of_categories(codes, counts.weight, n_rows)
    has_missing = bool(counts.weight.sum() < n_rows)
    return Variable(column, _bounds(column, counts, n_bins), has_missing=has_missing)


def training_codes(variable: Variable, column: Column, cells: np.ndarray) -> np.ndarray:
    """``encode``, for a column that was read before its numbers were known to be codes."""
    if variable.column.is_categorical and not column.is_categorical:
        column, cells = numbers_as_categories(column.name, cells)
    return variable.encode(column, cells)


def _of_categories(column: Column, counts: np.ndarray, n_rows: int) -> Variable:
    kept = seen = np.flatnonzero(counts)
    if len(seen) > MAX_STATES:
        # A category that occurs once says nothing, so an identifier comes down to one state.
        commonest = np.argsort(-counts, kind="stable")[:MAX_STATES]
        kept = np.sort(commonest[counts[commonest] > 1])
    own = replace(column, categories=tuple(column.categories[code] for code in kept))
    return Variable(own, has_other=len(kept) < len(seen), has_missing=bool(counts.sum() < n_rows))


def _bounds(column: Column, values: ValueCounts, n_bins: int) -> tuple[float, ...]:
    present = np.append(values.low, values.high)
    if not len(present):
        return ()
    cuts = BinPlan(n_bins).of_values(column, values, None).edges
    cuts = cuts[np.bincount(np.searchsorted(cuts, present), minlength=len(cuts) + 1)[:-1] > 0]
    return (float(present.min()), *cuts[cuts < present.max()].tolist(), float(present.max()))
