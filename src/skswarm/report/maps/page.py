"""The HTML report of a map."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from skswarm.core.data.table import TypedCells
from skswarm.core.messages import listing
from skswarm.evaluation.contrast import contrasts
from skswarm.evaluation.map_study import Agreement, MapStudy
from skswarm.maps.fitted_map import OUTLIER
from skswarm.report.maps import colours
from skswarm.report.maps import text as map_text
from skswarm.report.maps.assignment import ClusterAssignment
from skswarm.report.maps.borders import border_sentences
from skswarm.report.maps.descriptions import ClusterDescription, describe
from skswarm.report.maps.page_data import MOST_CELLS, drawing_order, map_data
from skswarm.report.maps.profiles import largest_clusters
from skswarm.report.maps.scores import cluster_trust, trust_sentences, unusual_rows
from skswarm.report.maps.terrain import SEA
from skswarm.report.maps.text import cluster_classes, constraint_sentences
from skswarm.report.page import render

MOST_CLUSTERS = 500
_LABELS_PER_CLUSTER = 3


class ClusterLine(NamedTuple):
    number: int  # -1 for the outliers
    n_rows: int
    colour: str
    description: ClusterDescription | None
    labels: list[tuple[object, float]]  # the commonest, with their shares


def map_page(
    study: MapStudy,
    seed: int,
    n_jobs: int,
    advance: Callable[[int, int], None],
    assignment: ClusterAssignment | None = None,
) -> str:
    model, labels = study.model, study.model.labels_
    numbers, listed = np.unique(labels[labels >= 0]), largest_clusters(labels, MOST_CLUSTERS)
    descriptions = []
    if study.table.columns:
        descriptions = describe(study.table, labels, listed, seed, n_jobs, advance)
    rows = drawing_order(labels)
    names = _telling_columns(study, listed, descriptions)[: MOST_CELLS // len(rows)]
    changes = map_text.changes(model)
    absent = np.setdiff1d(model.fitted_map_.labels, [OUTLIER, *numbers]).tolist() if changes else []
    return render(
        "map.html",
        study=study,
        method=type(model).__name__,
        grid=map_text.grid_phrase(model),
        is_island=model.grid_.toroidal,
        sea=SEA if model.grid_.toroidal else "#ffffff",
        n_rows=len(labels),
        n_clusters=len(numbers),
        n_outliers=int((labels < 0).sum()),
        n_page_rows=len(rows),
        n_page_columns=len(names),
        n_unlisted=len(numbers) - len(listed),
        lines=_cluster_lines(study, listed, descriptions),
        changes=changes,
        absent=absent,
        listing=listing,
        constraint_sentences=constraint_sentences(model),
        classes=cluster_classes(model),
        tally=getattr(model, "constraints_kept_", {}).values(),
        scaling=map_text.scaling(model),
        column_sentences=map_text.column_sentences(model),
        method_sentence=map_text.method_sentence(model),
        shows_gaps=model.fitted_map_.shows_gaps,
        border_sentences=border_sentences(model),
        trust=cluster_trust(model),
        trust_sentences=trust_sentences(model),
        unusual=unusual_rows(model, study.table, study.names),
        assignment=assignment,
        treatments=map_text.treatments(model),
        str=str,
        data=map_data(study, rows, names),
        plotly=files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8"),
    )


def _telling_columns(
    study: MapStudy, clusters: Sequence[int], descriptions: Sequence[ClusterDescription]
) -> list[str]:
    """The columns that the rules use, then the others by how far they set the clusters apart."""
    labels, names = study.model.labels_, study.table.names
    sizes = np.bincount(labels + 1)[1:][list(clusters)]
    order = np.argsort(-sizes @ contrasts(study.table, labels, clusters), kind="stable")
    used = {c.column.name for d in descriptions for rule in d.rules for c in rule.conditions}
    return sorted((names[position] for position in order), key=lambda name: name not in used)


def _cluster_lines(
    study: MapStudy, clusters: Sequence[int], descriptions: Sequence[ClusterDescription]
) -> list[ClusterLine]:
    labels, described = study.model.labels_, {d.cluster: d for d in descriptions}
    known = study.label, study.agreement
    sizes, palette = np.bincount(labels + 1), colours.by_cluster(labels).colours
    return [
        ClusterLine(n, int(sizes[n + 1]), palette[n], described.get(n), leading_labels(*known, n))
        for n in (*clusters, -1)
        if sizes[n + 1]
    ]


def leading_labels(
    label: TypedCells | None, agreement: Agreement | None, cluster: int
) -> list[tuple[object, float]]:
    if label is None or agreement is None:
        return []
    counts = agreement.counts[[cluster]].toarray()[0]
    leading = np.argsort(-counts, kind="stable")[:_LABELS_PER_CLUSTER]
    return [(label[0].categories[k], counts[k] / counts.sum()) for k in leading if counts[k]]
