"""The HTML reports of the models that compute on vectors, which have no rules to show."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from skswarm.evaluation.map_study import Agreement
from skswarm.evaluation.rule_study import RuleStudy
from skswarm.report.maps.colours import by_cluster
from skswarm.report.maps.descriptions import describe
from skswarm.report.maps.of_rows import known_classes
from skswarm.report.maps.page import MOST_CLUSTERS, ClusterLine, leading_labels
from skswarm.report.maps.profiles import largest_clusters
from skswarm.report.page import render
from skswarm.report.rules import classes, plots
from skswarm.report.rules.audits import audit_tables
from skswarm.report.rules.text import baseline_name, baseline_scores, provenance
from skswarm.report.validation.inputs import model_table
from skswarm.report.validation.judging import study_of
from skswarm.report.wording import parameter_lines


def classifier_page(study: RuleStudy) -> str:
    return render(
        "classifier.html",
        study=study,
        method=type(study.rules).__name__,
        scores=study.estimate.scores,
        provenance=provenance(study),
        baseline_name=baseline_name(study.estimate),
        baseline_scores=baseline_scores(study),
        teacher_lines=[],
        audits=audit_tables(study),
        colours=plots.COLOURS,
        **classes.sections(study),
    )


def classifier_of_rows(model: Any, X: Any, y: Any, name: str, **options: Any) -> str:
    study = study_of(model, X, y, name, **options)
    assert isinstance(study, RuleStudy)
    return classifier_page(study)


def clusterer_of_rows(model: Any, X: Any, y: Any, name: str) -> str:
    table = None if issparse(X) or model.encoding_ is None else model_table(model, X)
    labels = model.predict(X if table is None else table)
    listed, label = largest_clusters(labels, MOST_CLUSTERS), known_classes(X, y, len(labels))
    agreement = Agreement.of(labels, label[1]) if label and label[0].is_categorical else None
    found = [] if table is None else describe(table, labels, listed, 0, model.n_jobs)
    described, sizes = {each.cluster: each for each in found}, np.bincount(labels + 1)
    palette = by_cluster(labels).colours
    return render(
        "clusterer.html",
        method=type(model).__name__,
        name=name,
        n_rows=len(labels),
        n_clusters=np.count_nonzero(sizes[1:]),
        label=label,
        agreement=agreement,
        lines=[
            ClusterLine(
                n,
                int(sizes[n + 1]),
                palette[n],
                described.get(n),
                leading_labels(label, agreement, n),
            )
            for n in (*listed, -1)
            if sizes[n + 1]
        ],
        settings=parameter_lines(model),
    )


def selector_of_rows(model: Any, X: Any, y: Any, name: str) -> str:
    columns = model.encoding_.columns
    return render(
        "selector.html",
        model=model,
        name=name,
        kept=[column for column, is_kept in zip(columns, model.support_, strict=True) if is_kept],
        dropped=[c for c, is_kept in zip(columns, model.support_, strict=True) if not is_kept],
        settings=parameter_lines(model),
    )
