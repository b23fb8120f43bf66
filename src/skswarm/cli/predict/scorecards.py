"""The table that ``skswarm predict`` writes for a scorecard."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skswarm.cli.predict.flags import note_other_values
from skswarm.cli.predict.reasons import Explainer
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.tables.model_input import note_gross_changes, read_for_model
from skswarm.cli.shared.tables.row_output import refuse_clashes
from skswarm.core.data.table import Column, Table
from skswarm.io.tables.reading import ReadOptions
from skswarm.rules.model.scorecard import ClassScorecard, ValueScorecard


def scorecard_predictions(
    card: ClassScorecard | ValueScorecard,
    path: Path,
    options: ReadOptions,
    keep: Sequence[str],
    explain: Explainer | None = None,
) -> Table:
    """The kept columns as typed, the prediction, its probabilities or interval, and the points."""
    if isinstance(card, ClassScorecard):
        names = [f"probability_{label}" for label in card.classes.tolist()]
    else:
        names = ["low", "high"] if card.errors else []
    names += card.total_names
    refuse_clashes(keep, ["prediction", *names])
    table, columns = read_for_model(card.columns, path, options, keep, "They are in no listed set.")
    note_other_values(card, table)
    with blaming(path):
        note_gross_changes(card, table)
        if isinstance(card, ClassScorecard):
            groups, predictions, probabilities = card.outputs(table)
            classes = Column("prediction", "nominal", tuple(card.classes.tolist()))
            columns.append((classes, predictions[groups].astype(np.int32)))
            parts = [probabilities[groups]]
        else:
            columns.append((Column("prediction", "numeric"), card.predict(table)))
            parts = [card.predict_interval(table)] if card.errors else []
        numbers = np.column_stack([*parts, card.points(table)]).T
    columns += zip((Column(name, "numeric") for name in names), numbers, strict=True)
    return Table.of(columns + (explain(table) if explain else []), len(table))
