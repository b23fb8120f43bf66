import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage
from sklearn.exceptions import NotFittedError

from skswarm.core.grid import Grid
from skswarm.maps import SwarmMap
from skswarm.maps.fitted_map import FittedMap
from skswarm.maps.items import EUCLIDEAN, Items
from skswarm.report import animate_sorting, plot_columns, plot_landscape

NAME = r"_$\nope{$"


def two_valleys(toroidal=True, hexagonal=False):
    """A map made by hand. The first cluster lies across the grid's corner."""
    grid, model = Grid(12, 16, toroidal, hexagonal), SwarmMap()
    model.embedding_ = np.array([[0, 0], [11, 0], [0, 15], [11, 15], [6, 8], [6, 9], [5, 8]])
    model.labels_, cells = np.array([0, 0, 0, 0, 1, 1, 1]), grid.cells(model.embedding_)
    heights = grid.distances(np.arange(grid.n_cells)[:, None], cells).min(axis=1)
    items = Items.dense(EUCLIDEAN, np.zeros((7, 1)))
    model.fitted_map_ = FittedMap(grid, items, cells, model.labels_, heights.reshape(grid.shape))
    return model


def axes():
    return Figure(figsize=(3, 2.5)).add_subplot()


def under(image, point):
    """The colour of an image at a point."""
    (left, right, bottom, top), pixels = image.get_extent(), image.get_array()
    x, y = (point[0] - left) / (right - left), (point[1] - top) / (bottom - top)
    return pixels[int(y * len(pixels)), int(x * pixels.shape[1])].astype(int)


@pytest.mark.parametrize(("toroidal", "hexagonal"), [(True, False), (True, True), (False, True)])
def test_rows_lie_in_green_valleys_and_keep_their_distances(toroidal, hexagonal):
    model = two_valleys(toroidal, hexagonal)
    ax = plot_landscape(model, ax=axes())
    points, cells = np.array(ax.collections[-1].get_offsets()), model.fitted_map_.cells
    apart = np.linalg.norm(points[:4] - points[0], axis=1)
    np.testing.assert_allclose(apart, model.grid_.distances(cells[:4], cells[0]))
    for red, green, _, alpha in (under(ax.images[0], point) for point in points):
        assert (green > red, alpha) == (True, 255)
    assert [text.get_text() for text in ax.texts] == ["0", "1"]


def test_names_stay_text():
    color = pd.Series([NAME] * 4 + ["b", "b", None], name=NAME)
    ax = plot_landscape(two_valleys(), color, ax=axes())
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [NAME, "b", "missing"]


def test_control_characters_do_not_spoil_an_svg():
    ax = plot_landscape(two_valleys(), ["a\x1b[0m"] * 4 + ["b\0"] * 3, ax=axes())
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.BytesIO(), format="svg")
    assert "a [0m" in ElementTree.fromstring(svg.getvalue()).itertext()


def test_each_column_is_drawn_where_its_rows_are():
    model = two_valleys()
    X = pd.DataFrame({NAME: [0.5] * 4 + [9.5, 9.5, None], "pet": [*"aaaabbb"], "blank": np.nan})
    figure = plot_columns(model, X, figure=Figure(figsize=(4, 3)))
    figure.savefig(io.BytesIO())
    assert [ax.get_title() for ax in figure.axes] == list(X)
    points = plot_landscape(model, ax=axes()).collections[-1].get_offsets()
    numbers, pets = ([under(ax.images[0], p) for p in points] for ax in figure.axes[:2])
    assert [red > blue for red, _, blue, _ in numbers] == [False] * 4 + [True] * 3
    assert [red > blue for red, _, blue, _ in pets] == [False] * 4 + [True] * 3


def test_the_border_between_clusters_is_unbroken():
    model = two_valleys(toroidal=False)
    model.fitted_map_.labels[:] = np.arange(7) == 4  # A cluster with borders in every direction.
    X = np.arange(7.0)[:, None]
    ax = plot_columns(model, X, figure=Figure(figsize=(4, 3))).axes[0]
    land, border = (image.get_array()[..., 3] > 0 for image in ax.images)
    assert ndimage.label(land & ~border)[1] == 2


def test_the_animation_has_a_frame_for_each_snapshot_and_then_the_landscape(tmp_path):
    model = two_valleys()
    model.snapshots_ = np.random.default_rng(0).integers(12, size=(3, 7, 2))
    animate_sorting(model, path=tmp_path / "sorting.gif", ax=axes())
    with Image.open(tmp_path / "sorting.gif") as gif:
        assert gif.n_frames == 3 + 4


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda model: plot_landscape(model, [1, 2]), "each of the map's 7 rows"),
        (lambda model: plot_columns(model, [[1], [2]]), "7 training rows"),
        (lambda model: plot_columns(model, np.zeros((7, 2)), ["x2"]), "unknown column 'x2'"),
        (lambda model: plot_columns(model, np.zeros((7, 101))), "from 1 to 100"),
        (animate_sorting, "n_snapshots"),
    ],
)
def test_mistakes(draw, message):
    with pytest.raises(ValueError, match=message):
        draw(two_valleys())
    with pytest.raises(NotFittedError):
        draw(SwarmMap())
