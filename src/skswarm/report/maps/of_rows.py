"""A map's page from Python, where the rows are a user's frame or array."""

from typing import Any

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.data.table import Table
from skswarm.evaluation.map_study import MapStudy, as_classes
from skswarm.report.maps.page import map_page
from skswarm.report.validation.inputs import model_table, read_column
from skswarm.report.wording import parameter_lines

# A training row that is placed anew nearly always lands in its own cluster.
_LEAST_AGREEMENT = 0.75


def page_of_rows(model: Any, X: Any, y: Any, name: str) -> str:
    space = model.space_
    table = model_table(model, X) if space.from_table and not hasattr(X, "toarray") else None
    placed = model.predict(X if table is None else table)
    labels = getattr(model, "labels_", np.zeros(0))
    if len(placed) != len(labels) or np.mean(placed == labels) < _LEAST_AGREEMENT:
        raise ValueError("A map's page needs the rows that it was fitted on, in their order.")
    nothing = Table.of([], len(labels))
    table, texts = table or nothing, [text.name for text in space.texts]
    blank = [n for n in table.names if table.missing(n).all()]
    study = MapStudy(
        model=model,
        table=table.select(n for n in table.names if n not in (*texts, *blank)),
        texts=table.select(texts),
        label=known_classes(X, y, len(labels)),
        names=nothing,
        data_name=name,
        ignored=dict.fromkeys(blank, "every value is missing"),
        settings=parameter_lines(model),
    )
    return map_page(study, 0, model.n_jobs, lambda done, total: None)


def known_classes(X: Any, y: Any, n_rows: int) -> Any:
    if y is None:
        return None
    source = Source(X if isinstance(y, str) else Table.of([], n_rows))
    return as_classes(*read_column(source, y, "y"))
