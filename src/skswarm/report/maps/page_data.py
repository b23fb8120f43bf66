"""The data behind a report's interactive map, within a budget of rows and of cells."""

import base64
import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from skswarm.core.data.appending import recoded
from skswarm.core.data.table import MISSING_CODE, Column
from skswarm.evaluation.map_study import MapStudy
from skswarm.io.model_file.arrays import pack
from skswarm.report.maps import colours
from skswarm.report.maps.colours import Colouring
from skswarm.report.maps.plots import MOST_NUMBERED
from skswarm.report.maps.scores import score_columns
from skswarm.report.maps.terrain import CUT, TINTS, Terrain
from skswarm.report.maps.text import cluster_classes
from skswarm.report.maps.topics import captions
from skswarm.report.wording import shortened

MOST_ROWS = 200_000
MOST_CELLS = 3_000_000
# Without WebGL each marker is an SVG element, and more than these make zooming slow.
MOST_MARKERS = 5_000
_ALWAYS_DRAWN = 10
_LONGEST_TEXT = 80
_PICTURE_PIXELS = 2_000


def drawing_order(labels: np.ndarray) -> np.ndarray:
    """The page's rows. Any first part is a random sample, plus a few rows of each cluster."""
    order = np.random.default_rng(0).permutation(len(labels))
    by_cluster = np.argsort(labels[order], kind="stable")
    clusters = labels[order][by_cluster]
    is_late = np.empty(len(labels), bool)
    few = np.clip(MOST_MARKERS // 5 // (labels.max() + 2), 1, _ALWAYS_DRAWN)
    is_late[by_cluster] = np.arange(len(labels)) - np.searchsorted(clusters, clusters) >= few
    return order[np.argsort(is_late, kind="stable")][:MOST_ROWS]


def map_data(study: MapStudy, rows: np.ndarray, names: Sequence[str]) -> dict[str, Any]:
    """``names`` are the columns that the page holds, the most telling first."""
    terrain, labels = Terrain(study.model, 1_000), study.model.labels_
    y, x = terrain.island.spread(terrain.row_cells)[rows].astype(np.float32).T
    places = terrain.cluster_places(MOST_NUMBERED)
    return {
        "picture": _picture(terrain),
        "extent": terrain.extent,
        "nCells": study.model.grid_.n_cells,
        "mostMarkers": MOST_MARKERS,
        "rows": pack(rows),
        "x": pack(x),
        "y": pack(y),
        "numbers": [[cluster, *place[::-1].tolist()] for cluster, place in places.items()],
        "captions": captions(study.model, terrain),
        "gradient": _stops(colours.GRADIENT),
        "tints": _stops(TINTS),
        "cutColour": CUT if study.model.fitted_map_.shows_gaps else None,
        "missingColour": colours.MISSING_COLOUR,
        "cluster": _layer(colours.by_cluster(labels, cluster_classes(study.model)), rows),
        "label": study.label and _layer(colours.by_column(*study.label), rows),
        "known": study.partial_labels and _known(*study.partial_labels, rows),
        "scores": [_layer(colours.by_column(*each), rows) for each in score_columns(study.model)],
        "names": [
            _values(*_without_absent(column, cells[rows]))
            for column, cells in _naming_columns(study)
        ],
        "columns": [
            _layer(colours.by_column(*study.table.column(name)), rows)
            | {"position": study.table.position(name)}
            for name in names
        ],
    }


def _naming_columns(study: MapStudy) -> list[tuple[Column, np.ndarray]]:
    """What tells a reader which row is which: its names, and how its texts begin."""
    tables = [study.names] if study.texts is None else [study.names, study.texts]
    return list({name: table.column(name) for table in tables for name in table.names}.values())


def _known(column: Column, cells: np.ndarray, rows: np.ndarray) -> dict[str, Any]:
    return _layer(colours.by_column(column, cells), rows) | {"name": f"{column.name} (known)"}


def _layer(colouring: Colouring, rows: np.ndarray) -> dict[str, Any]:
    layer = _values(colouring.column, colouring.cells[rows])
    if colouring.limits is not None:
        ends = list(map(colouring.spell, colouring.limits))
        return layer | {"limits": colouring.limits, "ends": ends}
    legend = [(shortened(name, _LONGEST_TEXT), colour) for name, colour in colouring.legend]
    return layer | {"colours": colouring.colours, "legend": legend}


def _without_absent(column: Column, cells: np.ndarray) -> tuple[Column, np.ndarray]:
    """A page that holds a sample of the rows needs only the sample's names."""
    if not column.is_categorical:
        return column, cells
    held = np.unique(cells[cells != MISSING_CODE]).tolist()
    kept = replace(column, categories=tuple(column.categories[code] for code in held))
    return kept, recoded(column, cells, kept)


def _values(column: Column, cells: np.ndarray) -> dict[str, Any]:
    found: dict[str, Any] = {"name": column.name, "kind": column.kind}
    if column.is_categorical:
        found["categories"] = [shortened(str(c), _LONGEST_TEXT) for c in column.categories]
    elif column.kind == "numeric":
        sizes = np.abs(cells[cells != 0])
        # The page prints six digits of these, which a float32 holds.
        if not ((sizes >= 1e4) | (sizes < 1e-30)).any():
            cells, found["digits"] = cells.astype(np.float32), 6
    return found | {"cells": pack(cells)}


def _stops(colormap: Any) -> list[str]:
    return [to_hex(colour) for colour in colormap(np.linspace(0, 1, 64))]


def _picture(terrain: Terrain) -> str:
    jpeg, sides = io.BytesIO(), np.array([1, terrain.aspect]) / max(1, terrain.aspect)
    with matplotlib.style.context("default"):
        figure = Figure(figsize=tuple((8 * sides).clip(0.05)))
        terrain.draw(ax := figure.add_axes((0, 0, 1, 1)))
        ax.set_aspect("auto")
        figure.savefig(jpeg, format="jpeg", dpi=_PICTURE_PIXELS / 8, pil_kwargs={"quality": 88})
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
