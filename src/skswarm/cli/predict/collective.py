"""The table that ``skswarm predict`` writes for a model of linked rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.predict.reasons import Explainer
from skswarm.cli.shared.arguments.links import LinkOptions
from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.tables.labelled import class_labels, find_class
from skswarm.cli.shared.tables.links import read_network
from skswarm.cli.shared.tables.model_input import read_for_model
from skswarm.cli.shared.tables.row_output import refuse_clashes
from skswarm.core.data.table import MISSING_CODE, Column, Table
from skswarm.io.tables import header
from skswarm.io.tables.reading import ReadOptions, read_names, read_table
from skswarm.report.wording import count
from skswarm.rules.model.base import SingleWinner
from skswarm.rules.model.scorecard import ClassScorecard


def collective_predictions(
    model: Any,
    path: Path,
    options: ReadOptions,
    keep: Sequence[str],
    links: LinkOptions,
    target: str | None,
    explain: Explainer | None = None,
) -> Table:
    """The names and the kept columns, what the rules say, and the link columns that they use."""
    rules, keep = model.rules_, list(keep)
    if links.id is not None and not header.match([links.id], keep):
        keep.insert(0, links.id)
    used = {c.name for each in (rules, model.local_ or rules) for c in each.source_columns}
    own = [column for column in model.columns_ if column.name in used]
    table, kept = read_for_model(own, path, options, keep, "They are in no listed set.")
    if links.links is not None:
        network = read_network(links, path, options, model._links.directed)
        codes = _known_codes(model, path, options, target, len(table))
        with blaming(links.links if network.is_weighted != model._links.weighted else path):
            table = model._with_link_columns(table, network, codes)
    with blaming(path):
        columns = _answers(rules, table)
    columns += [table.column(name) for name in table.names[len(own) :] if name in used]
    refuse_clashes(keep, [column.name for column, _ in columns])
    return Table.of(kept + columns + (explain(table) if explain else []), len(table))


def _answers(rules: Any, table: Table) -> list[tuple[Column, np.ndarray]]:
    groups, predictions, probabilities = rules.outputs(table)
    labels = tuple(rules.classes.tolist())
    names, numbers = [f"probability_{label}" for label in labels], [probabilities[groups]]
    if isinstance(rules, ClassScorecard):
        names, numbers = names + rules.total_names, [*numbers, rules.points(table)]
    elif isinstance(rules, SingleWinner):
        names, numbers = [*names, "rule"], [*numbers, groups]
    return [
        (Column("prediction", "nominal", labels), predictions[groups].astype(np.int32)),
        *zip((Column(name, "numeric") for name in names), np.column_stack(numbers).T, strict=True),
    ]


def _known_codes(
    model: Any, path: Path, options: ReadOptions, typed: str | None, n_rows: int
) -> np.ndarray:
    """The classes that the table gives, in the column of --target or else the model's own."""
    name = typed or model.rules_.target
    options = replace(options, labels=(name,) if name else ())
    if typed is None and not (name and header.match([name], read_names(path, options))):
        note(
            f"{path.name} has no column {repr(name) if name else 'that the model knows as classes'}"
            ", so the estimate does not hold. If some classes are known, name theirs with --target."
        )
        return np.full(n_rows, MISSING_CODE)
    like = [Column(name, "nominal", tuple(model.classes_.tolist()))]
    labels, cells = class_labels(*read_table(path, options, like=like, only=[name]).column(name))
    positions = np.full(len(labels) + 1, MISSING_CODE)
    for code in np.unique(cells[cells >= 0]):
        positions[code] = find_class(str(labels[code]), model.classes_, f"{path}, {name!r}")
    note(f"Used {name!r} of {count((cells >= 0).sum(), 'row')}, each for the other rows only.")
    return positions[cells]
