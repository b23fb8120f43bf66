"""The table that ``skswarm predict`` writes for any rule model."""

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
from skswarm.rules.model.base import ClassModel, SingleWinner, ValueModel


def rule_predictions(
    rules: ClassModel | ValueModel,
    path: Path,
    options: ReadOptions,
    keep: Sequence[str],
    explain: Explainer | None = None,
) -> Table:
    """The kept columns as typed, the prediction, any probabilities, and the rule if one wins."""
    labels = rules.classes.tolist() if isinstance(rules, ClassModel) else []
    names = ["prediction", *(f"probability_{label}" for label in labels)]
    refuse_clashes(keep, [*names, "rule"] if isinstance(rules, SingleWinner) else names)
    unseen = "They are in no listed set."
    table, columns = read_for_model(rules.columns, path, options, keep, unseen)
    note_other_values(rules, table)
    with blaming(path):
        note_gross_changes(rules, table)
        if isinstance(rules, ClassModel):
            groups, predictions, probabilities = rules.outputs(table)
            cells = np.asarray(groups, np.int32)
            # With a category for each group, the columns share one array of cells.
            values = [[labels[code] for code in predictions], *probabilities.T.tolist()]
            for name, categories in zip(names, values, strict=True):
                columns.append((Column(name, "nominal", tuple(categories)), cells))
        else:
            columns.append((Column("prediction", "numeric"), rules.predict(table)))
        if isinstance(rules, SingleWinner):  # whose groups are its rules
            winners = cells if labels else np.asarray(rules.apply(table), np.int32)
            columns.append((Column("rule", "nominal", tuple(range(len(rules)))), winners))
    return Table.of(columns + (explain(table) if explain else []), len(table))
