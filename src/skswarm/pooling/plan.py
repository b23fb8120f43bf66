"""What the sites agree to count: the target, the columns, and each column's bins."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any, ClassVar, Literal

import numpy as np

from skswarm.core.data.parse_numbers import as_typed, tidy
from skswarm.core.data.table import Column, to_seconds
from skswarm.core.data.validation import refuse_above
from skswarm.io.model_file.records import Count, Record
from skswarm.pooling.documents import Document, checksum

MAX_COLUMNS, MAX_BINS, MAX_CLASSES, MAX_COUNTS = 100, 100, 20, 300_000
_LARGEST = 1e100

Value = str | int | float | bool
Bound = float | int | str  # a date is ISO text


class PlannedColumn(Record, forbid_unknown_fields=True):
    """A column's bins. The last is for missing cells, and categories have one before it for the
    values that are not listed.

    In pairs of columns, bins are joined: a number's between its ``pair_cuts``, and all
    categories past the first ``pair_categories``.
    """

    name: str
    kind: Literal["numeric", "date", "nominal", "ordinal"]
    low: Bound | None = None
    high: Bound | None = None
    whole: bool = False
    cuts: tuple[Bound, ...] | None = None
    pair_cuts: tuple[Bound, ...] | None = None
    categories: tuple[Value, ...] | None = None
    pair_categories: Count | None = None
    missing: tuple[Value, ...] = ()

    @cached_property
    def column(self) -> Column:
        return Column(self.name, self.kind, self.categories or (), self.missing)

    @cached_property
    def edges(self) -> np.ndarray:
        """``low``, the cuts and ``high``, as a table holds them."""
        return self._numbers([self.low, *(self.cuts or ()), self.high])

    @property
    def n_levels(self) -> int:
        """The bins of values that the plan foresees."""
        return len(self.categories) if self.categories else len(self.edges) - 1

    @property
    def n_bins(self) -> int:
        return self.n_levels + 1 + self.column.is_categorical

    @cached_property
    def pair_bins(self) -> np.ndarray:
        """For each bin, the bin that it is part of in a pair."""
        if self.categories:
            own = self.n_levels if self.pair_categories is None else self.pair_categories
            joined = np.arange(self.n_levels + 1).clip(max=own)
        else:
            cuts = self.edges[1:-1]
            kept = cuts if self.pair_cuts is None else self._numbers(self.pair_cuts)
            joined = np.r_[0, np.isin(cuts, kept).cumsum()]
        return np.r_[joined, joined[-1] + 1]

    @property
    def n_pair_bins(self) -> int:
        return int(self.pair_bins[-1]) + 1

    def bins_of(self, numbers: np.ndarray) -> np.ndarray:
        """As in rules, a number at a cut lies below it, and a date above."""
        bins = self.edges[1:-1].searchsorted(numbers, "right" if self.kind == "date" else "left")
        return np.where(np.isfinite(numbers), bins, self.n_levels).astype(np.uint8)

    def bin_names(self) -> list[str]:
        if self.categories:
            return [*map(as_typed, self.categories), "(other)", "(missing)"]
        return self._range_names(self.cuts)

    def pair_bin_names(self) -> list[str]:
        """A range of numbers is called by its end."""
        names = np.array(self.bin_names(), object)
        if self.categories:
            joined = (names[self.pair_bins == place] for place in range(self.n_pair_bins))
            return [own[0] if len(own) == 1 else "(other)" for own in joined]
        return self._range_names(self.cuts if self.pair_cuts is None else self.pair_cuts)

    def _range_names(self, cuts: Sequence[Bound] | None) -> list[str]:
        below, above = ("before", "from") if self.kind == "date" else ("up to", "over")
        texts = [as_typed(cuts[place]) for place in self._numbers(cuts).argsort()] if cuts else []
        last = f"{above} {texts[-1]}" if texts else "(any value)"
        return [*(f"{below} {text}" for text in texts), last, "(missing)"]

    def check(self) -> None:
        of_numbers, of_categories = ("low", "high", "cuts"), ("categories",)
        is_categorical = self.kind in ("nominal", "ordinal")
        foreign = (
            (*of_numbers, "pair_cuts") if is_categorical else ("categories", "pair_categories")
        )
        for key in of_categories if is_categorical else of_numbers:
            if getattr(self, key) is None:
                raise ValueError(f"it needs {key!r}")
        for key in foreign:
            if getattr(self, key) is not None:
                raise ValueError(f"a {self.kind} column takes no {key!r}")
        refuse_above(len(self.categories or self.cuts or ()), MAX_BINS, "categories or cuts")
        if is_categorical:
            return _check_values(self.categories or (), "categories", 1)
        if any(a >= b for a, b in pairwise(self.edges[1:-1])):
            raise ValueError("its cuts must rise")
        if self.edges[0] > self.edges[1] or self.edges[-2] > self.edges[-1]:
            raise ValueError("its cuts must lie between 'low' and 'high'")
        kept = self._numbers(self.pair_cuts or ())
        if np.isin(self.edges[1:-1], kept).sum() < len(kept):
            raise ValueError("each of its 'pair_cuts' must be one of its 'cuts', and stand once")

    def _numbers(self, bounds: Sequence[Any]) -> np.ndarray:
        is_date = self.kind == "date"
        if any(isinstance(b, str) != is_date or not (is_date or abs(b) < _LARGEST) for b in bounds):
            wanted = 'dates such as "2024-01-31"' if is_date else "finite numbers, without quotes"
            raise ValueError(f"its bounds and cuts must be {wanted}")
        return np.array(
            [to_seconds(datetime.fromisoformat(b)) if is_date else b for b in bounds], float
        )


class PlannedTarget(Record, forbid_unknown_fields=True):
    """Classes, or else a number that is held between ``low`` and ``high``."""

    name: str
    classes: tuple[Value, ...] | None = None
    low: float | None = None
    high: float | None = None
    log: bool = False
    missing: tuple[Value, ...] = ()

    @property
    def n_outcomes(self) -> int:
        """A row with a number counts partly as low, and for the rest as high."""
        return len(self.classes) if self.classes else 2

    @property
    def n_bins(self) -> int:
        """Of its own table, whose last is for rows without a target that the plan foresees.

        A number is split over three, from which its mean and its variance follow.
        """
        return (len(self.classes) if self.classes else 3) + 1

    @property
    def labels(self) -> np.ndarray:
        """The classes as a learner takes them: whole numbers or truth values, or else text."""
        classes = self.classes or ()
        is_plain = {*map(type, classes)} in ({int}, {bool})
        return np.array(classes) if is_plain else np.array(list(map(as_typed, classes)), object)

    @property
    def bounds(self) -> tuple[float, float]:
        """On the scale that is counted."""
        assert self.low is not None
        assert self.high is not None
        return (math.log(self.low), math.log(self.high)) if self.log else (self.low, self.high)

    def shares_of(self, numbers: np.ndarray) -> np.ndarray:
        """How far each number lies on the way from ``low`` to ``high``."""
        low, high = self.bounds
        return ((np.log(numbers) if self.log else numbers) - low) / (high - low)

    def numbers_at(self, shares: np.ndarray) -> np.ndarray:
        low, high = self.bounds
        return np.exp(low + shares * (high - low)) if self.log else low + shares * (high - low)

    def outcomes_of(self, numbers: np.ndarray) -> np.ndarray:
        """Their shares, held within the range; NaN where there is none."""
        held = np.where(np.isfinite(numbers), numbers, np.nan).clip(self.low or 0, self.high or 0)
        return self.shares_of(held).clip(0, 1)

    def check(self) -> None:
        if self.classes is not None:
            if (self.low, self.high, self.log) != (None, None, False):
                raise ValueError("it takes 'classes' or 'low' and 'high', not both")
            refuse_above(len(self.classes), MAX_CLASSES, "classes")
            return _check_values(self.classes, "classes", 2)
        if self.low is None or self.high is None:
            raise ValueError("it needs 'classes', or 'low' and 'high'")
        if not (0 if self.log else -_LARGEST) < self.low < self.high < _LARGEST:
            raise ValueError("'low' must be below 'high' and, with 'log', above zero")
        if not self.bounds[0] < self.bounds[1]:
            raise ValueError("'low' and 'high' are too close")


class Plan(Document):
    """The target, columns and bins that every site counts. ``make_plan`` drafts one.

    ``save`` writes it as JSON for people to edit, and ``Plan.load`` reads and checks it.
    """

    noun: ClassVar[str] = "plan"
    max_bytes: ClassVar[int] = 2**20

    target: PlannedTarget
    columns: tuple[PlannedColumn, ...]

    @property
    def fingerprint(self) -> str:
        """The same for plans that say the same, however their files are laid out."""
        return checksum(self)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.columns)), 2))

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """Of a summary's tables: the target's, each column's, and each pair's."""
        outcomes, sizes = self.target.n_outcomes, [c.n_pair_bins for c in self.columns]
        return [
            (self.target.n_bins,),
            *((outcomes, column.n_bins) for column in self.columns),
            *((outcomes, sizes[i], sizes[j]) for i, j in self.pairs),
        ]

    def about(self) -> list[str]:
        return [
            "A plan for skswarm pool. Edit it as you like, and give every site the same one.",
            "It reveals the example rows that it was made from: their categories, and values",
            "near their quantiles. No noise protects those, so use only public or made-up rows.",
        ]

    def check(self) -> None:
        if not self.columns:
            raise ValueError("the plan has no columns")
        refuse_above(len(self.columns), MAX_COLUMNS, "columns", "Each adds noise to all others.")
        parts: list[Any] = [self.target, *self.columns]
        for name, n_uses in Counter(part.name for part in parts).items():
            if n_uses > 1 or not name.strip():
                raise ValueError(f"each column needs a name of its own, unlike {name!r}")
        for part in parts:
            try:
                part.check()
            except ValueError as error:
                raise ValueError(f"in {part.name!r}, {error}") from None
        remedy = "Plan fewer columns, or fewer 'pair_cuts' and 'pair_categories'."
        refuse_above(sum(map(math.prod, self.shapes)), MAX_COUNTS, "counts in a summary", remedy)


def _check_values(values: Sequence[Value], key: str, least: int) -> None:
    texts = {tidy(as_typed(value)) for value in values} - {""}
    if min(len(texts), len(set(values))) < max(least, len(values)):
        raise ValueError(f"{key!r} must list {least} or more distinct values, none of them empty")
