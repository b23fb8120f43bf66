"""skswarm sequences: find rules about the order of events in a log."""

import typer

from skswarm.cli.sequences.options import SequenceOptions
from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.paths import check_outputs


@shared.fits_logs
def sequences(context: typer.Context, given: SequenceOptions) -> None:
    """Find sequence rules: which events are followed by which, in an event log."""
    check_outputs([given.output, given.report, given.csv], [given.data])

    from skswarm.cli.sequences.job import SequenceJob

    SequenceJob(**vars(given), **shared.fit_options(context)).run()
