"""The table that ``skswarm predict`` writes for a classifier or a clusterer of vectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.tables.model_input import read_for_model
from skswarm.cli.shared.tables.row_output import refuse_clashes
from skswarm.core.data.table import Column, Table
from skswarm.io.tables.reading import ReadOptions


def vector_predictions(model: Any, path: Path, options: ReadOptions, keep: Sequence[str]) -> Table:
    """The kept columns as typed, then the cluster, or the prediction and any probabilities."""
    name = type(model).__name__
    if not hasattr(model, "predict"):
        raise ValueError(f"A {name} predicts nothing. Open it in Python, with skswarm.load.")
    if model.encoding_ is None:
        raise ValueError(f"This {name} was fitted on sparse vectors, and so reads no table.")
    is_classifier = hasattr(model, "classes_")
    labels = model.classes_ if is_classifier else np.arange(model.n_clusters_)
    columns = [Column("prediction" if is_classifier else "cluster", "nominal", (*labels.tolist(),))]
    if hasattr(model, "predict_proba"):
        columns += [Column(f"probability_{label}", "numeric") for label in labels.tolist()]
    refuse_clashes(keep, [column.name for column in columns])
    table, kept = read_for_model(model.columns_, path, options, keep, "They count as missing.")
    with blaming(path):
        position = {label: code for code, label in enumerate(labels.tolist())}
        arrays = [np.array([position[label] for label in model.predict(table).tolist()], np.int32)]
        if len(columns) > 1:
            arrays += list(model.predict_proba(table).T)
    return Table.of([*kept, *zip(columns, arrays, strict=True)], len(table))
