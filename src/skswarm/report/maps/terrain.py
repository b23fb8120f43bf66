"""A fitted map's landscape, drawn as a topographic map: tinted, shaded and with contour lines."""

from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from scipy import ndimage
from sklearn.utils.validation import check_is_fitted

from skswarm.maps.fitted_map import OUTLIER
from skswarm.maps.landscape.passes import EMPTY, GAP, LEVEL, cluster_regions
from skswarm.report.maps.island import cut_island

SEA = "#dcebf3"
_SHALLOWS, _COAST, _CONTOUR, _PLAIN = "#c3dcea", "#5f8299", "#6b5236", "#f3f0e4"
CUT = "#39434d"
# Pale, so that the rows' colours stand out.
TINTS = LinearSegmentedColormap.from_list(
    "terrain",
    [
        (0.0, "#a9cba4"),
        (0.14, "#c9deb1"),
        (0.3, "#eeeac3"),
        (0.5, "#e2c995"),
        (0.7, "#c39f76"),
        (0.87, "#b59c8a"),
        (1.0, "#faf8f5"),
    ],
)
_MARGIN = 0.04
# A blurred coast lies where this share of the surroundings is land: a little out to sea.
_SHORE = 0.2


class Terrain:
    """A map's island as pixels. Its coordinates are cells: x across, and y down."""

    def __init__(self, model: Any, n_pixels: int = 700) -> None:
        check_is_fitted(model, "fitted_map_")
        self._fitted = fitted = model.fitted_map_
        self._heights, self._is_cut = fitted.heights.ravel(), fitted.grid.toroidal
        self.island = cut_island(fitted.grid, fitted.heights, fitted.regions())
        if hasattr(model, "hits_"):  # it keeps no rows, so each cell that has some stands for them
            self.row_cells = np.flatnonzero(model.hits_)
            self.row_labels = fitted.regions().ravel()[self.row_cells]
        else:
            self.row_cells, self.row_labels = fitted.grid.cells(model.embedding_), model.labels_
        # A batch need not have a row in each of a stream's clusters.
        is_batch = getattr(model, "n_batches_", 1) > 1
        self._cells = fitted.cells if is_batch else self.row_cells
        self._labels = fitted.labels if is_batch else self.row_labels

        centres = self.island.points(np.arange(fitted.grid.n_cells))
        low, high = centres.min(axis=0), centres.max(axis=0)
        margin = _MARGIN * (high - low).max() + 1 if self._is_cut else 0.6
        self._step = ((high - low).max() + 2 * margin) / n_pixels
        self.down, self.across = (
            np.arange(start - margin, stop + margin + self._step, self._step)
            for start, stop in zip(low, high, strict=True)
        )
        self.pixel_cells = self.island.cells_at(self.down, self.across)
        self._blur = max(0.6, np.sqrt(fitted.grid.n_cells) / 130) / self._step
        self._land = self._blurred(self.pixel_cells >= 0)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top."""
        half = self._step / 2
        down, across = self.down.tolist(), self.across.tolist()
        return across[0] - half, across[-1] + half, down[-1] + half, down[0] - half

    @property
    def aspect(self) -> float:
        return len(self.down) / len(self.across)

    @cached_property
    def height_range(self) -> tuple[float, float]:
        """The heights of the first and the last tint. Even ground is not stretched into hills."""
        if self._fitted.shows_gaps:
            return LEVEL, EMPTY
        low, middle, high = np.quantile(self._heights, [0.01, 0.5, 0.995]).tolist()
        return low, max(high, 2 * middle) if high > low else low + max(abs(low), 1)

    def draw(self, ax: Axes) -> list[Any]:
        """Draw the landscape, and return the artists of the land: the ground, then its lines."""
        low, high = self.height_range
        cells = self.pixel_cells
        levels = np.where(cells >= 0, (self._heights[cells] - low) / (high - low), 0).clip(0, 1.3)
        levels = self._blurred(levels) / self._land.clip(1e-6)
        coast = self._coast()
        # Light from the north-west, as on printed maps; level ground keeps its tint.
        shade = _illumination(levels * 0.035 * max(levels.shape))
        colours = TINTS(levels)
        colours[..., :3] = (colours[..., :3] * (1 + 0.42 * shade[..., None])).clip(0, 1)
        colours[..., 3] = coast >= _SHORE
        if self._is_cut:
            ax.set_facecolor(SEA)
            off_shore = ndimage.distance_transform_edt(coast < _SHORE) / max(levels.shape)
            self._lines(ax, off_shore, [0.007, 0.016, 0.028], _SHALLOWS, 0.8)
        artists = [self._show(ax, colours)]
        inland = np.ma.masked_where(coast < _SHORE, levels)
        steps = np.arange(1, 10) / 10
        artists.append(self._lines(ax, inland, steps, _CONTOUR, 0.35, alpha=0.4))
        if self._fitted.shows_gaps:
            artists += self._mark_borders(ax, coast >= _SHORE)
        self.frame(ax)
        return artists

    def frame(self, ax: Axes) -> None:
        """Draw the coast, and fit the axes to the island."""
        if self._is_cut:
            self._lines(ax, self._coast(), [_SHORE], _COAST, 0.9)
        left, right, bottom, top = self.extent
        ax.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[], aspect="equal")
        ax.spines[:].set_visible(False)

    def paint(self, ax: Axes, colours: np.ndarray) -> None:
        """Fill each cell with its RGBA colour."""
        pixels = ndimage.gaussian_filter(colours[self._nearest_cells], self._blur / 2, axes=(0, 1))
        pixels[..., 3] = self._coast() >= _SHORE
        self._show(ax, pixels)
        self.frame(ax)

    def flatten(self, ax: Axes) -> None:
        """Draw the island as level ground."""
        ax.contourf(self.across, self.down, self._coast(), [_SHORE, 2], colors=_PLAIN, zorder=-1)

    def outline(self, ax: Axes, regions: np.ndarray) -> None:
        """Draw the borders between clusters."""
        pixels = regions.ravel()[self._nearest_cells]
        is_border = ndimage.maximum_filter(pixels, 2) > ndimage.minimum_filter(pixels, 2)
        ink = np.ones((*pixels.shape, 4))
        ink[..., 3] = 0.9 * (is_border & (self._coast() >= _SHORE))
        self._show(ax, ink)

    def cluster_places(self, most: int) -> dict[int, np.ndarray]:
        """Where to write the first clusters' numbers: beside the row nearest their middle."""
        places = {}
        for cluster in np.unique(self._labels[self._labels != OUTLIER])[:most].tolist():
            points = self.island.points(self._cells[self._labels == cluster])
            apart = np.abs(points - np.median(points, axis=0)).sum(axis=1)
            places[cluster] = points[apart.argmin()] - 0.5
        return places

    def _mark_borders(self, ax: Axes, is_land: np.ndarray) -> list[Any]:
        """Draw a thin line along the borders that no gap's ridge marks."""
        regions, heights = cluster_regions(self._fitted), self._heights
        is_border = (regions[self._fitted.grid.neighbours()] != regions[:, None]).any(axis=1)
        pixels, lines = regions[self._nearest_cells], []
        marked = np.intersect1d(regions[is_border & (heights < GAP)], pixels)
        is_low = is_land & (heights[self._nearest_cells] < GAP)
        for cluster in marked.tolist():
            box = ndimage.find_objects((pixels == cluster).astype(np.int8))[0]
            margin = int(4 * self._blur) + 1
            down, across = (slice(max(0, side.start - margin), side.stop + margin) for side in box)
            inside = ndimage.gaussian_filter(1.0 * (pixels[down, across] == cluster), self._blur)
            shown = np.ma.masked_where(~is_low[down, across], inside)
            mesh = self.across[across], self.down[down]
            lines.append(ax.contour(*mesh, shown, [0.5], colors=CUT, linewidths=0.7, alpha=1))
        return lines

    @cached_property
    def _nearest_cells(self) -> np.ndarray:
        nearest = ndimage.distance_transform_edt(self.pixel_cells < 0, None, False, True)
        return self.pixel_cells[tuple(nearest)]

    def _coast(self) -> np.ndarray:
        is_land = self.pixel_cells >= 0
        return np.maximum(self._land, is_land * 1.5 * _SHORE) if self._is_cut else is_land * 1.0

    def _blurred(self, pixels: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter(pixels.astype(float), self._blur, mode="constant")

    def _show(self, ax: Axes, rgba: np.ndarray) -> Any:
        pixels = np.rint(255 * rgba.clip(0, 1)).astype(np.uint8)
        return ax.imshow(pixels, extent=self.extent, interpolation="bilinear")

    def _lines(
        self, ax: Axes, pixels: np.ndarray, levels: Any, colour: str, width: float, **style: Any
    ) -> Any:
        return ax.contour(
            self.across, self.down, pixels, levels, colors=colour, linewidths=width, **style
        )


def _illumination(heights: np.ndarray) -> np.ndarray:
    """From -1 in full shadow, through 0 on level ground, to 0.4 on a slope that faces the light."""
    down, across = np.gradient(heights)
    lit = (1 + (down + across) / np.sqrt(2)) / np.sqrt(1 + down**2 + across**2)
    return lit.clip(0) - 1
