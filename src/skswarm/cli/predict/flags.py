"""The note on a flag that holds other numbers in new rows."""

import numpy as np

from skswarm.cli.shared.console import note
from skswarm.core.data.table import Table, plain_number
from skswarm.core.messages import listing
from skswarm.report.wording import count
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.facts import by_column


def note_other_values(model: RuleModel, table: Table) -> None:
    """A flag is known by its rules: they only ask whether it is 0, 1 or missing."""
    for name, tests in by_column(test for rule in model for test in rule.conditions).items():
        asked = {(getattr(t, "operator", None), getattr(t, "value", None)) for t in tests}
        asked -= {("is missing", None), ("is not missing", None)}
        if name not in table.names:  # it is derived
            continue
        column, cells = table.column(name)
        if column.kind == "numeric" and set() < asked <= {("==", 0), ("==", 1)}:
            others = cells[(cells != 0) & (cells != 1) & ~np.isnan(cells)]
            if len(others):
                values = listing([plain_number(value) for value in np.unique(others).tolist()])
                note(
                    f"Column {name!r} is a flag to the rules, but has other values than 0 and 1 in "
                    f"{count(len(others), 'row')}: {values}. They equal neither."
                )
