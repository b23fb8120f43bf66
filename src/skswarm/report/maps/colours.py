"""How values become colours, alike in plots and on the page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import matplotlib
import narwhals.stable.v2 as nw
import numpy as np
from matplotlib.colors import to_rgba_array

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import MISSING_CODE, Column, format_date, from_seconds
from skswarm.evaluation.map_study import as_classes
from skswarm.report.style import PALETTE

OUTLIER_COLOUR, OTHER_COLOUR, MISSING_COLOUR = "#111111", "#7d8790", "#ffffff"
GRADIENT = matplotlib.colormaps["plasma"]


@dataclass(frozen=True, eq=False)
class Colouring:
    """Categories have a colour each and a ``legend``; numbers and dates have ``limits``."""

    column: Column
    cells: np.ndarray
    colours: tuple[str, ...] = ()  # [category], and last that of code -1
    legend: tuple[tuple[str, str], ...] = ()  # names and colours
    limits: tuple[float, float] | None = None

    def rgba(self, cells: np.ndarray) -> np.ndarray:
        if self.limits is None:
            return to_rgba_array(self.colours)[cells]
        low, high = self.limits
        gradient = GRADIENT.with_extremes(bad=MISSING_COLOUR)
        return gradient((cells - low) / (high - low))

    def spell(self, value: float) -> str:
        if self.column.kind == "date":
            return format_date(from_seconds(round(value)))[:10]
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def by_cluster(labels: np.ndarray, classes: Mapping[int, Any] | None = None) -> Colouring:
    """Colours repeat past the palette's end, where the numbers on the map tell clusters apart."""
    clusters = range(labels.max() + 1)
    colours = [PALETTE[cluster % len(PALETTE)] for cluster in clusters]
    present = np.unique(labels[labels >= 0]).tolist()  # a stream's numbers have gaps
    named = {cluster: f"{cluster}: {label}" for cluster, label in (classes or {}).items()}
    legend = [(named.get(k, str(k)), colours[k]) for k in present[: len(PALETTE)]]
    legend += [("outlier", OUTLIER_COLOUR)] * bool((labels < 0).any())
    column = Column("cluster", "nominal", tuple(clusters))
    return Colouring(column, labels, (*colours, OUTLIER_COLOUR), tuple(legend))


def by_column(column: Column, cells: np.ndarray, shows_missing: bool = True) -> Colouring:
    if not column.is_categorical:
        present = cells[~np.isnan(cells)]
        # A few extreme values would leave all the others one colour.
        for share in (0.01, 0):
            low, high = np.quantile(present, [share, 1 - share]) if len(present) else (0, 0)
            if low < high:
                return Colouring(column, cells, limits=(float(low), float(high)))
        return Colouring(column, cells, limits=(float(low), float(low + max(1, abs(low) / 1e6))))

    counts = np.bincount(cells[cells != MISSING_CODE], minlength=len(column.categories))
    shown = np.sort(np.argsort(-counts, kind="stable")[: len(PALETTE)])
    shown = shown[counts[shown] > 0]
    palette = PALETTE
    if column.kind == "ordinal":
        palette = tuple(map(matplotlib.colors.to_hex, GRADIENT(np.linspace(0, 0.9, len(shown)))))
    chosen = dict(zip(shown.tolist(), palette, strict=False))
    colours = [chosen.get(code, OTHER_COLOUR) for code in range(len(counts))]
    legend = [(str(column.categories[code]), colour) for code, colour in chosen.items()]
    if n_others := np.count_nonzero(counts) - len(shown):
        legend.append((f"{n_others:,} more", OTHER_COLOUR))
    legend += [("missing", MISSING_COLOUR)] * bool(shows_missing and (cells == MISSING_CODE).any())
    return Colouring(column, cells, (*colours, MISSING_COLOUR), tuple(legend))


def by_values(values: Any, n_rows: int) -> Colouring:
    """A user's list, array or series, with a value for each row."""
    if isinstance(values, str) or np.ndim(values) != 1 or len(values) != n_rows:
        raise ValueError(f"color must hold one value for each of the map's {n_rows:,} rows.")
    if nw.dependencies.is_into_series(values):
        table, name = as_table(values.to_frame()), values.name
    else:
        kind = None if isinstance(values, np.ndarray) else object
        table, name = as_table(np.array(values, kind)[:, None]), None
    column = replace(table.columns[0], name="" if name is None else str(name))
    return by_column(*as_classes(column, table.arrays[0]))
