"""The table that ``skswarm predict`` writes for a map."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.map.matrices import matrix_options
from skswarm.cli.map.placement import (
    PLACEMENT,
    cluster_labels,
    note_blank_rows,
    placement,
    row_scores,
)
from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.tables.model_input import read_for_model
from skswarm.cli.shared.tables.row_output import refuse_clashes
from skswarm.core.data.frames import positional_names
from skswarm.core.data.table import Column, Table
from skswarm.core.jit.threads import thread_map
from skswarm.io.tables.reading import ReadOptions
from skswarm.io.tables.source import check_width
from skswarm.maps.swarm.scores.estimator import NO_SCORES, ScoredMap, needed_columns
from skswarm.report.maps.scores import has_scores


def map_predictions(model: Any, path: Path, options: ReadOptions, keep: Sequence[str]) -> Table:
    """The kept columns as typed, then each row's cell, cluster and scores."""
    refuse_clashes(keep, PLACEMENT)
    space, fitted = model.space_, model.fitted_map_
    columns = needed_columns(model) if space.from_table else _matrix_columns(model)
    if not space.from_table and columns[0].name == "column 1":  # as a bare matrix is read
        options = matrix_options(getattr(path, "path", path), options, lacks_header=True)
    table, kept = read_for_model(columns, path, options, keep, "They are like no training value.")
    with blaming(path):
        rows = space.table_items(table) if space.from_table else _matrix_rows(model, table)
    note_blank_rows(table.select(c.name for c in space.columns) if space.from_table else table)
    with thread_map(-1) as map_:
        cells, labels = fitted.place(rows, map_)
        found = model._score_new_rows(rows, table, labels, map_) if has_scores(model) else None
    if found is None and isinstance(model, ScoredMap):
        note(NO_SCORES)
    named = cluster_labels(model, labels) + row_scores(model, found)
    refuse_clashes(keep, [column.name for column, _ in named])
    return Table.of([*kept, *placement(fitted.grid.embedding(cells), labels), *named], len(table))


def _matrix_columns(model: Any) -> list[Column]:
    """The columns of a map of dissimilarities or sparse vectors."""
    check_width(model.n_features_in_)
    names = getattr(model, "feature_names_in_", positional_names(model.n_features_in_))
    return [Column(name, "numeric") for name in names]


def _matrix_rows(model: Any, table: Table) -> Any:
    if gaps := [name for name in table.names if table.missing(name).any()]:
        raise ValueError(f"This map needs every value, but column {gaps[0]!r} has an empty cell.")
    unnamed = copy.copy(model)  # The columns have been matched by name already.
    vars(unnamed).pop("feature_names_in_", None)
    return model.space_.read(unnamed, np.column_stack(table.arrays))
