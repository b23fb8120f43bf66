"""A scorecard's points as small panels on one scale: one for each column, or set of columns.

They are drawn by the page itself, where a user's names wrap and have every glyph. Places are
percentages of a panel, from its left and from its top.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from skswarm.core.data.table import MISSING_CODE, Column, Table, from_seconds, to_seconds
from skswarm.report.wording import shortened
from skswarm.rules.formats.text import format_number
from skswarm.rules.model.base import Rule
from skswarm.rules.model.conditions import format_conditions
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.scorecard import Points, Scorecard

MOST_CLASSES = 5  # in one panel
_NAMED_CATEGORIES, _LONGEST_NAME = 3, 24
_NARROWEST_BAR = 6  # letters
_HISTOGRAM_BINS = 24
_USUAL_ROWS = 0.01, 0.99

Terms = Sequence[Rule[Points]]


class Bar(NamedTuple):
    label: str
    points: np.ndarray  # for each total


class Curve(NamedTuple):
    """``points`` has a row for each of the ``places``, and the histogram's highest bar is 1."""

    places: np.ndarray
    points: np.ndarray
    ticks: list[tuple[float, str]]
    histogram: np.ndarray


@dataclass(frozen=True)
class Panel:
    columns: tuple[str, ...]
    bars: list[Bar] = field(default_factory=list)
    curve: Curve | None = None

    @property
    def points(self) -> np.ndarray:
        drawn = [bar.points for bar in self.bars]
        return np.vstack(drawn if self.curve is None else [self.curve.points, *drawn])

    @property
    def width(self) -> int:
        """In letters, so that no word under a bar breaks."""
        words = [word for bar in self.bars for word in bar.label.split()]
        return len(self.bars) * (max([_NARROWEST_BAR, *map(len, words)]) + 1)

    @property
    def totals(self) -> list[int]:
        """Those that the panel's terms add to, with the most points first."""
        sizes = abs(self.points).max(axis=0)
        return [k for k in np.argsort(-sizes, kind="stable").tolist() if sizes[k]] or [0]


class Scale(NamedTuple):
    """The axis of points that all panels share."""

    low: float
    high: float
    ticks: list[float]

    @staticmethod
    def of(panels: Sequence[Panel]) -> "Scale":
        points = np.concatenate([[0.0], *(panel.points.ravel() for panel in panels)])
        low, high = (points.min(), points.max()) if points.any() else (0, 1)
        return Scale(low, high, _round_values(low, high, 6))

    def place(self, points: Any) -> Any:
        return np.round(100 * (self.high - points) / (self.high - self.low), 2)

    def line(self, curve: Curve, total: int) -> str:
        heights = self.place(curve.points[:, total])
        return " ".join(f"{x:.2f},{y}" for x, y in zip(curve.places, heights, strict=True))


def card_panels(card: Scorecard, X: Table) -> list[Panel]:
    """The single columns, and then the sets. In each part, the widest range of points is first."""
    groups = defaultdict(list)
    for term in card[1:]:
        names = {part.column.name for part in term.conditions or term.consequent.terms}
        groups[tuple(column.name for column in card.columns if column.name in names)].append(term)
    table, panels = matched_table(X, card.columns), []
    for columns, terms in groups.items():
        if len(columns) == 1:
            panels.append(_column_panel(card, terms, table))
        else:
            bars = [
                Bar(format_conditions(t.conditions), np.array(t.consequent.points)) for t in terms
            ]
            panels.append(Panel(columns, bars))
    return sorted(panels, key=lambda p: (len(p.columns) > 1, -np.ptp(np.r_[0, p.points.ravel()])))


def short(number: float) -> str:
    """Three digits, or a whole number. The table beside the panels has every digit."""
    return f"{number:,.0f}" if 100 <= abs(number) < 1e9 else f"{number + 0.0:.3g}"


def _column_panel(card: Scorecard, terms: Terms, table: Table) -> Panel:
    tests = [condition for term in terms for condition in term.conditions]
    column = (terms[0].conditions or terms[0].consequent.terms)[0].column
    found, cells = table.column(column.name)
    if column.is_categorical:
        listed = [category for t in tests if not t.tests_missing for category in t.listed()[0]]
        order = column.categories if column.kind == "ordinal" else ()
        column = replace(column, categories=(*dict.fromkeys([*order, *found.categories, *listed]),))

    def points(values: Any) -> np.ndarray:
        rows = Table.of([(column, np.asarray(values))], len(values))
        earned = [np.outer(card.policy.earned(t, rows), t.consequent.points) for t in terms]
        return np.sum(earned, axis=0)

    missing = []
    if table.missing(column.name).any() or any(test.tests_missing for test in tests):
        missing = [Bar("missing", points([MISSING_CODE if column.is_categorical else np.nan])[0])]
    if column.is_categorical:
        bars = _category_bars(column, points(np.arange(len(column.categories))), set(listed))
        return Panel((column.name,), bars + missing)

    cells = cells[~np.isnan(cells)]
    if column.kind == "numeric" and len(both := np.unique(cells)) == 2:
        bars = [Bar(format_number(value), points([value])[0]) for value in both.tolist()]
        return Panel((column.name,), bars + missing)
    cuts = [test.value for test in tests if not test.tests_missing]
    cuts = [to_seconds(cut) if isinstance(cut, datetime) else cut for cut in cuts]
    slopes = [(slope.low, slope.high) for term in terms for slope in term.consequent.terms]
    if not (cuts or slopes):
        return Panel((column.name,), [Bar("any value", points([0.0])[0]), *missing])
    low, high = _shown_range(cells, cuts, slopes)
    at = np.r_[cuts, np.ravel(slopes)]
    values = np.unique(np.r_[low, high, at, np.nextafter(at, -np.inf), np.nextafter(at, np.inf)])
    values = values.clip(low, high)
    counts = np.histogram((cells - low) / (high - low), _HISTOGRAM_BINS, (0, 1))[0]
    ticks = [(100 * (v - low) / (high - low), text) for v, text in _ticks(column, low, high)]
    places = 100 * (values - low) / (high - low)
    curve = Curve(places, points(values), ticks, counts / max(counts.max(), 1))
    return Panel((column.name,), missing, curve)


def _shown_range(
    cells: np.ndarray, cuts: list[float], slopes: list[tuple[float, float]]
) -> tuple[float, float]:
    """Nearly all rows, both sides of each cut, and some of each slope.

    A slope that runs on to an outlier would flatten every panel.
    """
    usual = np.quantile(cells, _USUAL_ROWS) if len(cells) else np.r_[cuts, np.ravel(slopes)]
    bends = [*cuts, *(np.clip(usual.mean(), *slope) for slope in slopes)]
    room = np.ptp(np.r_[usual, bends]) / 16 or max(1.0, abs(bends[0]) / 16)
    return min(usual.min(), min(bends) - room), max(usual.max(), max(bends) + room)


def _ticks(column: Column, low: float, high: float) -> list[tuple[float, str]]:
    if column.kind == "date":
        moments = low + (high - low) * np.array([0.2, 0.8])
        return [(moment, from_seconds(moment).date().isoformat()) for moment in moments]
    # A year has no comma, and long numbers need room.
    style, most = (",.9g", 3) if max(-low, high) >= 10_000 else (".9g", 5)
    return [(value, format(value, style)) for value in _round_values(low, high, most)]


def _round_values(low: float, high: float, most: int) -> list[float]:
    values = MaxNLocator(most, steps=[1, 2, 4, 5, 10]).tick_values(low, high)
    return [float(value) + 0.0 for value in values if low <= value <= high]


def _category_bars(column: Column, points: np.ndarray, listed: set[Any]) -> list[Bar]:
    """Categories with the same points share a bar. Ordered ones keep their order.

    Many that the card does not list are only counted, as they may be names or remarks.
    """
    pairs = list(zip(map(tuple, points.tolist()), column.categories, strict=True))
    if column.kind != "ordinal":
        pairs.sort(key=lambda pair: pair[0])
    bars = []
    for earned, run in groupby(pairs, key=lambda pair: pair[0]):
        categories = [category for _, category in run]
        names = [shortened(str(category), _LONGEST_NAME) for category in categories]
        if len(names) <= _NAMED_CATEGORIES:
            label = ", ".join(names)
        elif column.kind == "ordinal":
            label = f"{names[0]} to {names[-1]}"
        elif own := [n for n, c in zip(names, categories, strict=True) if c in listed][:2]:
            label = f"{', '.join(own)} and {len(names) - len(own):,} more"
        else:
            label = f"{len(names):,} others"
        bars.append(Bar(label, np.array(earned)))
    return bars
