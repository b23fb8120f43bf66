"""The work of ``skswarm pool plan``."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from skswarm.cli.pool.options import PlanOptions
from skswarm.cli.shared.arguments.settings import parse_order
from skswarm.cli.shared.console import note, print_result
from skswarm.cli.shared.fitting.steps import screen
from skswarm.cli.shared.tables.columns import find_column, refuse_ignored
from skswarm.cli.shared.tables.labelled import LabelledFile
from skswarm.cli.shared.tables.tasks import choose_task
from skswarm.io.tables.options import ReadOptions
from skswarm.pooling.planning import make_plan

_FEW_ROWS = 100


def write_plan(
    given: PlanOptions, options: ReadOptions, use: Sequence[str], ordinal: Sequence[str]
) -> None:
    refuse_ignored("--target", [given.target], options)
    orders = [parse_order(item) for item in ordinal]
    file = LabelledFile.read(given.example, options, given.target, None, orders)
    target, cells = file.table.column(file.target)
    used = {find_column(name, file.features, "--use") for name in use}
    ignored = screen(file.features, used)
    if not (names := [name for name in file.features.names if name not in ignored]):
        raise ValueError(f"No column of {given.example} is left to plan.")
    is_number = (given.task or choose_task(target, cells, None)) == "regression"
    sample = file.value_sample(names) if is_number else file.sample(names)
    labels = np.asarray(sample.labels)
    plan = make_plan(sample.X, labels, target=target.name, regression=is_number, n_bins=given.bins)
    plan = replace(plan, target=replace(plan.target, missing=target.missing_codes))
    if given.output is None:
        print_result([plan.dumps()])
    else:
        plan.save(given.output)
    note(
        f"The plan reveals the rows of {given.example}: their categories, and values near their "
        "quantiles. No noise protects them, so pass it on only if those rows are public or made up."
    )
    if len(labels) < _FEW_ROWS:
        note("So few rows give rough bins, and may lack categories. Check the plan, and edit it.")
