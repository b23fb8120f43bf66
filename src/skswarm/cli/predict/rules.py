"""The table that ``skswarm predict`` writes for any rule model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skswarm.cli.errors import blaming
from skswarm.cli.model_input import read_for_model
from skswarm.cli.row_output import refuse_clashes
from skswarm.core.data.table import Column, Table
from skswarm.io.tables.reading import ReadOptions
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.value_list import ValueList


def predictions(
    rules: RuleList | ValueList, path: Path, options: ReadOptions, keep: Sequence[str]
) -> Table:
    """The kept columns as typed, then the prediction, any probabilities and the rule."""
    answers = _answers(rules)
    refuse_clashes(keep, [column.name for column in answers])
    table, kept = read_for_model(rules.columns, path, options, keep, "They are in no listed set.")
    with blaming(path):
        decided = np.asarray(rules.apply(table), np.int32)
        cells = [decided if column.is_categorical else rules.predict(table) for column in answers]
    return Table.of([*kept, *zip(answers, cells, strict=True)], len(table))


def _answers(rules: RuleList | ValueList) -> list[Column]:
    """Nominal columns have a category for each rule, so that they share one array of cells."""
    numbers = Column("rule", "nominal", tuple(range(len(rules))))
    if isinstance(rules, ValueList):
        return [Column("prediction", "numeric"), numbers]
    said, labels = [rule.consequent for rule in rules], rules.classes.tolist()
    columns = {"prediction": tuple(labels[each.prediction] for each in said)}
    for position, label in enumerate(labels):
        columns[f"probability_{label}"] = tuple(each.probabilities[position] for each in said)
    return [*(Column(name, "nominal", values) for name, values in columns.items()), numbers]
