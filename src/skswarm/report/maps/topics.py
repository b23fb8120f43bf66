"""A topic map's words: where they stand, and how a plot writes them."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox, offset_copy

from skswarm.report.maps.terrain import Terrain
from skswarm.report.style import AS_TYPED, INK

_MOST_CLUSTERS, _CLUSTER_WORDS, _REGION_WORDS = 60, 3, 2


class Caption(NamedTuple):
    x: float
    y: float
    words: list[str]
    of_cluster: bool  # or else of a region within one


def captions(model: Any, terrain: Terrain) -> list[Caption]:
    """The clusters' and then the regions'. Where two overlap, the earlier is shown."""
    if not hasattr(model, "cluster_words_"):
        return []
    found = [
        Caption(float(x), float(y), model.cluster_words_[cluster][:_CLUSTER_WORDS], True)
        for cluster, (y, x) in terrain.cluster_places(_MOST_CLUSTERS).items()
    ]
    for place, words in model.region_words_.items():
        [(y, x)] = terrain.island.points(model.grid_.cells(np.array([place]))).tolist()
        found.append(Caption(x, y, words[:_REGION_WORDS], False))
    return [caption for caption in found if caption.words]


def write_words(ax: Axes, shown: list[Caption]) -> None:
    """A cluster's words stand under its number."""
    if not shown:
        return
    families = _families({letter for caption in shown for letter in "".join(caption.words)})
    under = offset_copy(ax.transData, ax.figure.canvas.figure, y=-9, units="points")
    halo = [withStroke(linewidth=3, foreground="white")]
    shared = {"ha": "center", "color": INK, "family": families, "path_effects": halo, **AS_TYPED}
    of_cluster = {"size": 10, "weight": "bold", "va": "top", "transform": under}
    of_region = {"size": 8, "style": "italic", "va": "center"}
    ax.figure.canvas.figure.draw_without_rendering()  # which settles the size of the axes
    taken: list[Bbox] = [text.get_window_extent().padded(4) for text in ax.texts]
    for x, y, words, is_cluster in shown:
        style: dict[str, Any] = shared | (of_cluster if is_cluster else of_region)
        text = ax.text(x, y, "\n".join(words), clip_on=True, zorder=4, **style)
        if not is_cluster and text.get_window_extent().count_overlaps(taken):
            text.remove()
        else:
            taken.append(text.get_window_extent().padded(2))


def _families(letters: set[str]) -> list[str]:
    """The usual font, and then installed ones for the letters that it lacks."""
    families = list(FontProperties().get_family())
    lacking = set(map(ord, letters)).difference(get_font(findfont(FontProperties())).get_charmap())
    for font in sorted(fontManager.ttflist, key=lambda font: font.name):
        if not lacking:
            break
        # Matplotlib's last resort has a box for every letter.
        if not font.name.startswith("Last Resort") and (
            held := lacking.intersection(get_font(font.fname).get_charmap())
        ):
            families.append(font.name)
            lacking -= held
    return families
