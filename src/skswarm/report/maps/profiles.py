"""Setting each cluster against the whole table, column by column and in plain words."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from skswarm.core.data.table import SECONDS_PER_DAY, Column, Table, format_date, from_seconds
from skswarm.evaluation.contrast import contrasts
from skswarm.report.wording import one_line, shortened

_MOST_COLUMNS = 30
_MOST_TRAITS, _MOST_CATEGORIES = 5, 3
_LEAST_CONTRAST = 0.15
_SIGNIFICANCE = 0.05
# A cluster is "higher" if no more than this share of it is at or below the table's median.
_MOST_ACROSS = 1 / 3
_LONGEST_CATEGORY = 40


@dataclass(frozen=True)
class Trait:
    """How a cluster differs from the table in one column.

    ``value`` is the cluster's and ``overall`` the table's. They are medians in the column's own
    units, or the shares of the rows of which ``phrase`` holds. Only a trait about blanks counts
    them. ``contrast``, from 0 to 1, is the most by which the share of the cluster on one side of a
    cut exceeds that of the other rows, times the share of the cluster that is counted.
    """

    column: str
    phrase: str  # as in "basket is higher"
    statistic: Literal["median", "share"]
    value: Any
    overall: Any
    contrast: float
    value_text: str
    overall_text: str

    def __str__(self) -> str:
        lead = ": median" if self.statistic == "median" else " in"
        return (
            f"{one_line(self.column)} is {self.phrase}{lead} {self.value_text}, "
            f"against {self.overall_text} overall"
        )


Profile = tuple[Trait, ...]


def largest_clusters(labels: np.ndarray, most: int) -> list[int]:
    """In ascending order."""
    numbers, sizes = np.unique(labels[labels >= 0], return_counts=True)
    return np.sort(numbers[np.argsort(-sizes, kind="stable")[:most]]).tolist()


def telling_columns(table: Table, labels: np.ndarray, clusters: Sequence[int]) -> dict[int, Table]:
    """The columns that best set each cluster apart, in the table's order. ``clusters`` ascend."""
    rankings = np.argsort(-contrasts(table, labels, clusters), axis=1, kind="stable")
    names = table.names
    return {
        cluster: table.select(names[position] for position in sorted(ranking[:_MOST_COLUMNS]))
        for cluster, ranking in zip(clusters, rankings, strict=True)
    }


def profiles(table: Table, labels: np.ndarray, telling: dict[int, Table]) -> list[Profile]:
    """Each cluster's most telling traits, one for a column at most."""

    @cache
    def overall(name: str) -> np.ndarray:
        return _sorted_values(*table.column(name))

    found, n_tests = [], len(table.columns)
    for cluster, columns in telling.items():
        own, traits = columns.take(np.flatnonzero(labels == cluster)), []
        for column, cells in zip(own.columns, own.arrays, strict=True):
            values = _sorted_values(column, cells)
            pair = _Pair(column, values, overall(column.name), len(own), len(table), n_tests)
            traits += sorted(pair.traits(), key=_strongest_first)[:1]
        found.append(tuple(sorted(traits, key=_strongest_first)[:_MOST_TRAITS]))
    return found


def _strongest_first(trait: Trait) -> float:
    return -trait.contrast


def _sorted_values(column: Column, cells: np.ndarray) -> np.ndarray:
    return np.sort(cells[cells >= 0 if column.is_categorical else ~np.isnan(cells)])


class _Pair(NamedTuple):
    """A column's sorted values in a cluster and in the table, and the rows of each with blanks."""

    column: Column
    own: np.ndarray
    whole: np.ndarray
    n_inside: int
    n_rows: int
    n_tests: int

    def traits(self) -> Iterator[Trait]:
        blank, overall = 1 - len(self.own) / self.n_inside, 1 - len(self.whole) / self.n_rows
        if lead := _lead(abs(blank - overall), self.n_inside, self.n_rows, self.n_tests):
            yield self._share("blank", (blank, overall), lead)
        if len(self.own):
            trait = self._of_categories() if self.column.kind == "nominal" else self._of_order()
            if trait.contrast >= _LEAST_CONTRAST:
                yield trait

    def _contrast(self, gap: float, n_choices: int = 1) -> float:
        lead = _lead(gap, len(self.own), len(self.whole), self.n_tests * n_choices)
        return lead * len(self.own) / self.n_inside

    def _shares(self, values: np.ndarray, side: Literal["left", "right"]) -> np.ndarray:
        """[cluster or table, value]: the shares below each value, or also at it."""
        return np.array([x.searchsorted(values, side) / len(x) for x in (self.own, self.whole)])

    def _of_categories(self) -> Trait:
        codes = np.arange(len(self.column.categories), dtype=self.own.dtype)
        shares = self._shares(codes, "right") - self._shares(codes, "left")
        gaps = shares[0] - shares[1]
        chosen = np.argsort(-gaps, kind="stable")[:_MOST_CATEGORIES]
        chosen = chosen[gaps[chosen] >= gaps[chosen[0]] / 3]
        # What a cluster is says more than what it is not, unless the latter is much clearer.
        if gaps[chosen].sum() < -gaps.min() * 2 / 3:
            chosen = gaps.argmin(keepdims=True)
        own, overall = shares[:, chosen].sum(axis=1)
        phrase = " or ".join(map(self._spelled, chosen))
        return self._share(phrase, (own, overall), self._contrast(abs(own - overall), len(codes)))

    def _of_order(self) -> Trait:
        """The cuts are those of Kolmogorov and Smirnov's two one-sided statistics."""
        values = np.unique(self.own)
        at_most, at_least = self._shares(values, "right"), 1 - self._shares(values, "left")
        lows, highs = at_most[0] - at_most[1], at_least[0] - at_least[1]
        top, bottom = lows.argmax(), highs.argmax()
        low, high = self._contrast(lows[top]), self._contrast(highs[bottom])
        contrast, is_date = max(low, high), self.column.kind == "date"
        if min(low, high) > contrast / 2:
            first, last = (self._spelled(value, exact=True) for value in values[[bottom, top]])
            shares = at_most[:, top] + at_least[:, bottom]
            if bottom > top:
                return self._share(f"at most {last} or at least {first}", shares, contrast)
            phrase = first if bottom == top else f"from {first} to {last}"
            return self._share(phrase, shares - 1, contrast)
        own, overall = self._median(self.own), self._median(self.whole)
        texts = self._spelled(own), self._spelled(overall)
        others = self.own <= overall if high > low else self.own >= overall
        is_binary = np.isin(self.whole, self.whole[[0, -1]]).all()
        if others.mean() <= _MOST_ACROSS and texts[0] != texts[1] and not is_binary:
            phrase = (("lower", "higher"), ("earlier", "later"))[is_date][high > low]
            medians = self._value(own), self._value(overall)
            return Trait(self.column.name, phrase, "median", *medians, contrast, *texts)
        # Medians say little where most rows share a value, or the cluster is most of the table.
        cut, shares = (bottom, at_least) if high > low else (top, at_most)
        phrase = self._spelled(values[cut], exact=True)
        if values[cut] != self.whole[-1 if high > low else 0]:
            ends = (" or less", " or more"), (" or earlier", " or later")
            phrase += ends[is_date][high > low]
        return self._share(phrase, shares[:, cut], contrast)

    def _share(self, phrase: str, shares: Iterable[float], contrast: float) -> Trait:
        own, overall = map(float, shares)
        texts = _whole_percent(own), _whole_percent(overall)
        return Trait(self.column.name, phrase, "share", own, overall, contrast, *texts)

    def _median(self, values: np.ndarray) -> float:
        lower, upper = values[(len(values) - 1) // 2], values[len(values) // 2]
        return lower / 2 + upper / 2 if self.column.kind == "numeric" else lower

    def _value(self, cell: Any) -> Any:
        if self.column.is_categorical:
            return self.column.categories[cell]
        return from_seconds(float(cell)) if self.column.kind == "date" else float(cell)

    def _spelled(self, cell: Any, exact: bool = False) -> str:
        """To the digits in which the table's values differ. A cut gets two more."""
        value, whole = self._value(cell), self.whole
        if self.column.is_categorical:
            text = shortened(one_line(str(value)), _LONGEST_CATEGORY)
            return text if text.isalnum() and text != "blank" else f'"{text}"'
        spread = whole[3 * len(whole) // 4] - whole[len(whole) // 4] or whole[-1] - whole[0] or 1
        if self.column.kind == "date":
            if spread > 10 * SECONDS_PER_DAY and not exact:
                return str(value.date())
            return format_date(value - timedelta(microseconds=value.microsecond))
        scale = min(spread, abs(value) or spread)
        decimals = max(0, 2 + 2 * exact - math.floor(math.log10(scale)))
        if decimals > 12 or abs(value) >= 1e15:
            return f"{value:.6g}"
        text = f"{value + 0:{',' * (abs(value) >= 10_000)}.{decimals}f}"  # A year takes no comma.
        return text.rstrip("0").rstrip(".") if decimals else text


def _lead(gap: float, n_inside: int, n_rows: int, n_tests: int) -> float:
    """A share's lead over the other rows', from its gap to the table's; 0 if small or chance.

    The bound on chance is Hoeffding's, which is also that of the Kolmogorov–Smirnov test.
    """
    if not (n_outside := n_rows - n_inside):
        return 0.0
    lead = float(gap) * n_rows / n_outside
    chance = math.sqrt(math.log(2 * n_tests / _SIGNIFICANCE) / 2 * (1 / n_inside + 1 / n_outside))
    return lead if lead >= max(chance, _LEAST_CONTRAST) else 0.0


def _whole_percent(share: float) -> str:
    if 1e-12 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{abs(share):.0%}"
