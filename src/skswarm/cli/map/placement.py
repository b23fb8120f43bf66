"""The columns that say where a map has placed each row."""

from typing import Any

import numpy as np

from skswarm.cli.shared.console import note
from skswarm.core.data.table import Column, Table, categorical
from skswarm.maps.swarm.scores.estimator import RowScores
from skswarm.report.maps.scores import has_scores
from skswarm.report.maps.text import cluster_classes
from skswarm.report.wording import count

PLACEMENT = ("grid_row", "grid_column", "cluster")
CLUSTER_LABEL = "cluster_label"
SCORES = ("cluster_confidence", "outlier_score", "outlier_columns")


def note_blank_rows(mapped: Table) -> None:
    blank = np.full(len(mapped), bool(mapped.names))
    for name in mapped.names:
        blank &= mapped.missing(name)
    if blank.any():
        note(
            f"No mapped column has a value in {count(blank.sum(), 'row')}, whose place means "
            f"nothing. The first is data row {blank.argmax() + 1:,}."
        )


def placement(embedding: np.ndarray, labels: np.ndarray) -> list[tuple[Column, np.ndarray]]:
    arrays = (*embedding.T.astype(float), labels.astype(float))
    return [(Column(name, "numeric"), a) for name, a in zip(PLACEMENT, arrays, strict=True)]


def cluster_labels(model: Any, clusters: np.ndarray) -> list[tuple[Column, np.ndarray]]:
    """One more column, if the map was given labels."""
    if not (named := cluster_classes(model)):
        return []
    labels = [named.get(cluster, "") for cluster in range(model.n_clusters_)]
    return [categorical(CLUSTER_LABEL, labels, clusters)]


def row_scores(model: Any, found: RowScores | None = None) -> list[tuple[Column, np.ndarray]]:
    """Three more columns, if the map has scores: those that were ``found``, or its own rows'."""
    if not has_scores(model):
        return []
    probabilities, (scores, reasons) = found or model._scores.rows
    distinct, codes = np.unique(reasons, axis=0, return_inverse=True)
    joined = ["; ".join(filter(None, names)) for names in model._names_of(distinct)]
    return [
        (Column(SCORES[0], "numeric"), probabilities.round(3)),
        (Column(SCORES[1], "numeric"), scores.round(3)),
        categorical(SCORES[2], joined, codes.ravel()),
    ]
