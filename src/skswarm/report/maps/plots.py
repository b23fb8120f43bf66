"""Matplotlib pictures of a fitted map. Users' text is never read as mathtext."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy import sparse

from skswarm.core.data.frames import Source, column_position
from skswarm.core.files import StrPath, drafted, write_files
from skswarm.report.maps import colours
from skswarm.report.maps.colours import Colouring
from skswarm.report.maps.terrain import Terrain
from skswarm.report.maps.topics import captions, write_words
from skswarm.report.style import AS_TYPED, INK, new_figure
from skswarm.report.wording import one_line, shortened

MOST_NUMBERED = 60
MOST_PANELS = 100
_LONGEST_NAME = 32
_FADE_FRAMES, _HELD_FRAMES = 4, 8
_new_figure = partial(new_figure, layout="compressed")


def plot_landscape(
    model: Any,
    color: Any = None,
    *,
    ax: Axes | None = None,
    legend: bool = True,
    numbers: bool | None = None,
    size: float | None = None,
    words: bool = True,
) -> Axes:
    """Draw a map's landscape with its training rows. A toroid is cut open as an island.

    A map that was fitted on partitions has a marker for each unit with rows, and takes no color.

    Parameters
    ----------
    model : a fitted map
    color : array-like of shape (n_rows,), optional
        A label, number or date for each training row. By default, its cluster.
    ax : Axes, optional
        By default, those of a new pyplot figure.
    legend : bool, default=True
        Explain the colours, beside the map.
    numbers : bool, optional
        Write the clusters' numbers on the map. By default, if the colours are the clusters'.
    size : float, optional
        The area of a row's marker, in points squared; 0 shows the bare landscape.
    words : bool, default=True
        On a map of texts, write the words that set each cluster and region apart.
    """
    terrain = Terrain(model)
    colouring = _colouring(model, terrain, color)
    ax = _new_axes(terrain) if ax is None else ax
    terrain.draw(ax)
    _scatter(ax, terrain, colouring, size)
    if color is None if numbers is None else numbers:
        box = {"boxstyle": "round,pad=0.25,rounding_size=0.6", "fc": "white", "ec": INK, "lw": 0.6}
        for cluster, (y, x) in terrain.cluster_places(MOST_NUMBERED).items():
            style: dict[str, Any] = {"size": 8, "weight": "bold", "color": INK, "bbox": box}
            ax.text(x, y, str(cluster), ha="center", va="center", clip_on=True, **style)
    if legend:
        _explain(ax, colouring, colouring.column.name)
    if words:
        write_words(ax, captions(model, terrain))
    return ax


def plot_columns(
    model: Any, X: Any, columns: Iterable[str | int] | None = None, *, figure: Figure | None = None
) -> Figure:
    """Draw each column over the map, with the borders between the clusters in white.

    A cell shows the mean, or the commonest category, of the nearest rows that have a value.

    Parameters
    ----------
    model : a fitted map
    X : array, frame or table
        The training rows, in their order. It may hold columns that the map did not use.
    columns : list of str or int, optional
        By default all; at most 100.
    figure : Figure, optional
        An empty figure to draw in. By default, a new pyplot one.
    """
    terrain, source = Terrain(model, 320), Source(X)
    if source.n_rows != len(model.labels_):
        raise ValueError(
            f"X must hold the map's {len(model.labels_):,} training rows, "
            f"but has {source.n_rows:,}."
        )
    names = source.names
    if columns is not None:
        chosen = [columns] if isinstance(columns, str | int) else columns
        names = [names[column_position(item, names, "columns")] for item in chosen]
    if not 0 < len(names) <= MOST_PANELS:
        raise ValueError(
            f"There are {len(names):,} columns to draw. Name from 1 to {MOST_PANELS} in `columns`."
        )
    codes = [column.name for column in getattr(model, "columns_", ()) if column.is_categorical]
    table = source.read(names, codes)
    n_across = math.ceil(math.sqrt(len(names)))
    n_down = math.ceil(len(names) / n_across)
    if figure is None:
        figure = _new_figure(3.6 * n_across, (2.6 * min(terrain.aspect, 1.5) + 0.4) * n_down)
    regions = model.fitted_map_.regions()
    for position, pair in enumerate(zip(table.columns, table.arrays, strict=True)):
        ax = figure.add_subplot(n_down, n_across, position + 1)
        colouring = colours.by_column(*pair, shows_missing=False)
        ax.set_title(_short(colouring.column.name), size=10, color=INK, **AS_TYPED)
        if (present := ~table.missing(colouring.column.name)).any():
            terrain.paint(ax, colouring.rgba(_cell_values(terrain, colouring, present)))
            terrain.outline(ax, regions)
            _explain(ax, colouring, "")
        else:
            terrain.frame(ax)
            ax.text(0.5, 0.5, "no values", ha="center", color=INK, transform=ax.transAxes)
    return figure


def animate_sorting(
    model: Any,
    color: Any = None,
    *,
    path: StrPath | None = None,
    ax: Axes | None = None,
    fps: float = 8,
) -> FuncAnimation:
    """Show the rows being sorted; at the end, the landscape rises under them.

    Parameters
    ----------
    model : a map that was fitted with ``n_snapshots``
    color, ax
        As in ``plot_landscape``.
    path : path, optional
        Also save the animation there, as a GIF.
    fps : float, default=8
        Frames a second.
    """
    terrain = Terrain(model, 480)
    snapshots = getattr(model, "snapshots_", None)
    if snapshots is None or not len(snapshots):
        raise ValueError(
            "The map has no snapshots_. Fit an ant map with n_snapshots=40, say; "
            "a model file does not hold them."
        )
    colouring = _colouring(model, terrain, color)
    ax = _new_axes(terrain) if ax is None else ax
    terrain.flatten(ax)
    land = {artist: artist.get_alpha() or 1 for artist in terrain.draw(ax)}
    rows = _scatter(ax, terrain, colouring, None)
    _explain(ax, colouring, colouring.column.name)
    frames = [*model.grid_.cells(snapshots), terrain.row_cells]

    def show(frame: int) -> tuple[Any, ...]:
        risen = min(1, max(0, frame + 1 - len(snapshots)) / _FADE_FRAMES)
        rows.set_offsets(terrain.island.spread(frames[min(frame, len(snapshots))])[:, ::-1])
        for artist, alpha in land.items():
            artist.set(alpha=alpha * risen, visible=risen > 0)
        return rows, *land

    figure: Any = ax.figure.canvas.figure
    # The layout is settled once, which halves the time for a frame and keeps the map still.
    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    n_frames = len(snapshots) + _FADE_FRAMES + _HELD_FRAMES
    animation = FuncAnimation(figure, show, n_frames, interval=1000 / fps)
    if path is not None:
        gif = drafted(".gif", lambda draft: animation.save(draft, PillowWriter(fps), dpi=80))  # type: ignore[arg-type]
        write_files({path: gif})
    return animation


def _colouring(model: Any, terrain: Terrain, color: Any) -> Colouring:
    if color is None:
        return colours.by_cluster(terrain.row_labels)
    return color if isinstance(color, Colouring) else colours.by_values(color, len(model.labels_))


def _new_axes(terrain: Terrain) -> Axes:
    return _new_figure(8.2, 6.8 * float(np.clip(terrain.aspect, 0.5, 1.2))).add_subplot()


def _scatter(
    ax: Axes, terrain: Terrain, colouring: Colouring, size: float | None
) -> PathCollection:
    y, x = terrain.island.spread(terrain.row_cells).T
    if size is None:
        left, right, bottom, top = terrain.extent
        box = np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size)
        cell = min(box[0] / (right - left), box[1] / (bottom - top)) * 72 / ax.figure.dpi
        size = float(np.clip(0.3 * cell**2 * len(terrain.island.cells) / len(x), 0.3, 36))
    return ax.scatter(
        x,
        y,
        size,
        colouring.rgba(colouring.cells),
        edgecolors="white",
        linewidths=0.4 * (size > 6),
        zorder=2.5,
        rasterized=len(x) > 5000,
    )


def _explain(ax: Axes, colouring: Colouring, title: str) -> None:
    if colouring.limits is not None:
        scale = ScalarMappable(Normalize(*colouring.limits), colours.GRADIENT)
        bar = ax.figure.colorbar(scale, ax.inset_axes((1.02, 0.2, 0.03, 0.6)))
        ticks = np.linspace(*colouring.limits, 3).tolist()
        bar.set_ticks(ticks, labels=list(map(colouring.spell, ticks)), size=8)
        bar.set_label(_short(title), **AS_TYPED)
        bar.ax.spines[:].set_visible(False)
        return
    dots = [
        Line2D([], [], ls="", marker="o", mfc=colour, mec=colours.OTHER_COLOUR, mew=0.4)
        for _, colour in colouring.legend
    ]
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    key = ax.legend(dots, ["-"] * len(dots), frameon=False, fontsize=8, handletextpad=0.1, **place)
    # Set afterwards, because Matplotlib hides an entry whose name starts with an underscore.
    for text, (name, _) in zip(key.get_texts(), colouring.legend, strict=True):
        text.set(text=_short(name), **AS_TYPED)
    key.set_title(_short(title))
    key.get_title().set(size=9, weight="bold", **AS_TYPED)


def _short(name: str) -> str:
    return shortened(one_line(name), _LONGEST_NAME)


def _cell_values(terrain: Terrain, colouring: Colouring, present: np.ndarray) -> np.ndarray:
    island, values = terrain.island, colouring.cells[present]
    cells, at = np.unique(terrain.row_cells[present], return_inverse=True)
    if colouring.column.is_categorical:
        summary = sparse.csr_array((np.ones(len(at)), (at, values))).argmax(axis=1)
    else:
        summary = np.bincount(at, values) / np.bincount(at)
    # Nearest on the island, so that no speck of colour comes from the opposite coast.
    nearest = island.plane.tree(island.cells[cells]).query(island.plane.points(island.cells))[1]
    return summary[nearest]
