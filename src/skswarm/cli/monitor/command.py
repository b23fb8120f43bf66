"""skswarm monitor: compare a new table with the one that a model was trained on."""

from dataclasses import dataclass
from pathlib import Path

import typer

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.options import flag, switch
from skswarm.cli.shared.arguments.paths import check_outputs
from skswarm.cli.shared.console import print_result

DRIFT_STATUS = 3  # A mistake exits with 1, and wrong usage with 2.


@dataclass(frozen=True, kw_only=True)
class MonitorOptions:
    report: shared.Report = None
    fail_on_drift: bool = switch(f"Exit with status {DRIFT_STATUS} if there is an alarm.")
    target: str | None = flag("COLUMN", "The outcomes, if not named as in training.")
    reference: Path | None = flag("TABLE", "Compare with this table, not the model's profile.")  # noqa: RUF009
    weight: shared.Weight = None
    count: shared.Count = None
    scheduler: shared.Scheduler = None


@shared.reads_tables
def monitor(
    context: typer.Context, model: shared.ModelFile, data: shared.Tables, given: MonitorOptions
) -> None:
    """Check new rows for drift from a rule model's training table.

    It compares each column that the model uses, the scores and the rules. If the table has the
    outcomes, it also says whether the predictions are still right.
    """
    shared.refuse_more_files(context)
    if given.weight is not None and given.count is not None:
        context.fail("Give --weight or --count, not both.")
    check_outputs([given.report], [model, data, given.reference])
    from skswarm.cli.monitor.job import monitor_files

    result = monitor_files(
        model,
        data,
        shared.read_options(context),
        given.target,
        given.weight if given.count is None else given.count,
        given.count is not None,
        given.reference,
        given.scheduler,
    )
    if given.report is not None:
        result.write_report(given.report)
    print_result([f"{result}\n"])
    if given.fail_on_drift and result.has_drift:
        raise typer.Exit(DRIFT_STATUS)
