"""The table that ``skswarm predict`` writes for a Bayesian network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.bayes.inference.outliers import OutlierScorer
from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.tables.model_input import read_for_model
from skswarm.cli.shared.tables.row_output import refuse_clashes
from skswarm.core.data.table import Column, Table
from skswarm.io.tables import header
from skswarm.io.tables.reading import ReadOptions, read_present


def network_predictions(
    model: Any, path: Path, options: ReadOptions, keep: Sequence[str], target: str | None
) -> Table:
    """The kept columns as typed, then how usual each row is, or the target's distribution."""
    if target is None:
        needed = model.columns_
        columns = [Column(name, "numeric") for name in ("log_likelihood", "outlier_score")]
    else:
        names = [column.name for column in model.columns_]
        with blaming("--target"):
            [target] = header.require([target], names, " in the network")
        needed = [model.columns_[x] for x in model._network.blanket(names.index(target))]
        states = model.states_[target]
        columns = [Column("prediction", "nominal", states)]
        columns += [Column(f"probability_{state}", "numeric") for state in states]
    refuse_clashes(keep, [column.name for column in columns])
    table, kept = read_for_model(needed, path, options, keep, unseen=None)
    if target is not None and _has_unknown_cells(model, table):
        # What is unknown is then inferred from whatever other columns the file has.
        others = [column for column in model.columns_ if column.name != target]
        table = read_present(path, options, others, [column.name for column in others], note)
    with blaming(path):
        if target is None:
            logs = model.score_samples(table)
            arrays = [logs, OutlierScorer(model._network).scores(table, logs).round(3)]
        else:
            chances = model.conditional(table, target)
            arrays = [chances.argmax(axis=1).astype(np.int32), *chances.T]
    return Table.of([*kept, *zip(columns, arrays, strict=True)], len(table))


def _has_unknown_cells(model: Any, table: Table) -> bool:
    variables = (node.variable for node in model._network.nodes)
    return any(
        table.missing(v.name).any()
        for v in variables
        if v.name in table.names and not v.has_missing
    )
