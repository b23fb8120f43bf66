"""A Matplotlib picture of a fitted Bayesian network. Users' text is never read as mathtext."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import Collection, PatchCollection, PathCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import FancyBboxPatch
from matplotlib.path import Path
from matplotlib.text import Text

from skswarm.report.networks.drawing import FONT_SIZE, LABEL_SIZE, Arrow, Box, draw
from skswarm.report.networks.text import SURE
from skswarm.report.style import AS_TYPED, FAINT_INK, GUIDE, INK, new_figure

_DECIDED, _UNDECIDED = FAINT_INK, "#d55e00"
_UNITS_PER_INCH, _MOST_INCHES = 90, 40
_LEAST_VIEW, _KEY_LINE = 240, 13
_PALE = 0.4


def plot_network(model: Any, ax: Axes | None = None) -> Axes:
    """Draw a network's graph in layers, with parents above their children.

    A thicker edge is stronger, and a dashed one has a direction that is not decided. An edge whose
    confidence is below 80% is pale, and labelled with it. Columns with no edges are grey, and come
    last.

    Parameters
    ----------
    model : a fitted ``ACOB`` or ``ACOE``
    ax : Axes, optional
        The picture is scaled to fit, names and all. By default, those of a new pyplot figure
        whose size suits the graph.
    """
    drawing = draw(model._fitted())
    key = _key(drawing.arrows)
    size = np.array([drawing.width, drawing.height + _KEY_LINE * len(key)])
    # A margin keeps a tiny graph from being blown up to fill the axes.
    x, y = margin = np.maximum(_LEAST_VIEW - size, 0) / 2
    ax = _new_axes(size + 2 * margin) if ax is None else ax
    ax.set(xlim=(-x, drawing.width + x), ylim=(size[1] + y, -y), aspect="equal")
    ax.set_axis_off()
    strokes = [_add_arrows(ax, drawing.arrows)] if drawing.arrows else []
    strokes.append(_add_boxes(ax, drawing.boxes))
    style: dict[str, Any] = {"ha": "center", "va": "center_baseline", "color": INK}
    style |= {**AS_TYPED, "clip_on": True, "in_layout": False, "size": FONT_SIZE}
    names = [
        ax.text(box.left + box.width / 2, y, line, **style)
        for box in drawing.boxes
        for line, y in zip(box.lines, box.line_middles, strict=True)
    ]
    style |= {"size": LABEL_SIZE, "color": FAINT_INK}
    ground = {"facecolor": "white", "edgecolor": "none", "boxstyle": "square,pad=0.05"}
    notes = [
        ax.text(arrow.middle[0], arrow.middle[1], text, bbox=ground, **style)
        for arrow, text in drawing.labels
    ]
    notes += [
        ax.text(drawing.width / 2, drawing.height + _KEY_LINE * (k + 0.5), line, **style)
        for k, line in enumerate(key)
    ]
    ax.add_artist(_Scaler(names + notes, strokes))
    return ax


def _key(arrows: list[Arrow]) -> list[str]:
    """A picture is passed on without its manual."""
    if all(arrow.confidence is None for arrow in arrows):
        return []
    lines = {
        "Dashed: the direction is not decided.": any(arrow.is_undecided for arrow in arrows),
        f"Pale: under {SURE} of resamples find the edge.": any(a.is_unsure for a in arrows),
    }
    return [line for line, applies in lines.items() if applies]


class _Scaler(Artist):
    """Sizes names and lines in the data's units, just before they are drawn.

    Matplotlib sizes them in points, so names would outgrow their boxes in small or resized axes.
    """

    def __init__(self, texts: list[Text], strokes: list[Collection]) -> None:
        super().__init__()
        self.set(zorder=-np.inf, in_layout=False)
        self._texts = [(text, float(text.get_fontsize())) for text in texts]
        self._strokes = [(lines, np.array(lines.get_linewidth())) for lines in strokes]

    def draw(self, renderer: RendererBase) -> None:
        unit = abs(self.get_transform().get_matrix()[0, 0]) / renderer.points_to_pixels(1)
        for text, size in self._texts:
            text.set_fontsize(size * unit)
        for lines, thicknesses in self._strokes:
            lines.set_linewidth(thicknesses * unit)


def _new_axes(size: np.ndarray) -> Axes:
    inches = size / _UNITS_PER_INCH
    inches *= min(1, _MOST_INCHES / inches.max())
    width, height = np.maximum(inches, 1) + 0.1
    return new_figure(width, height).add_subplot()


def _add_arrows(ax: Axes, arrows: list[Arrow]) -> Collection:
    colours = [
        to_rgba(_UNDECIDED if arrow.is_undecided else _DECIDED, _PALE if arrow.is_unsure else 1)
        for arrow in arrows
    ]
    curves = PathCollection(
        [Path(a.curve, [Path.MOVETO] + [Path.CURVE4] * (len(a.curve) - 1)) for a in arrows],
        facecolors="none",
        edgecolors=colours,
        linewidths=[arrow.thickness for arrow in arrows],
        # Matplotlib multiplies a dash's length by the line's thickness.
        linestyles=[
            (0, (6 / a.thickness, 4 / a.thickness)) if a.is_undecided else "-" for a in arrows
        ],
    )
    heads = PolyCollection([arrow.head for arrow in arrows], facecolors=colours, linewidths=0)
    for collection in curves, heads:
        ax.add_collection(collection, autolim=False)
    return curves


def _add_boxes(ax: Axes, boxes: list[Box]) -> Collection:
    shape = "round,pad=0,rounding_size=4"
    frames = PatchCollection(
        [FancyBboxPatch((box.left, box.top), box.width, box.height, shape) for box in boxes],
        facecolors=["#f4f7f9" if box.is_isolated else "#e6f1f8" for box in boxes],
        edgecolors=[GUIDE if box.is_isolated else "#0072b2" for box in boxes],
        linewidths=1,
    )
    return ax.add_collection(frames, autolim=False)
