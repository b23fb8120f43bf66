"""skswarm network: learn which of a table's columns depend on which."""

import typer

from skswarm.cli.network.options import NetworkOptions
from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.paths import check_outputs

_PICTURES = (".png", ".svg", ".pdf")


@shared.fits_tables
def network(context: typer.Context, given: NetworkOptions) -> None:
    """Learn a Bayesian network: which columns depend on which.

    Repeat an option to give it several edges, columns or values. In an edge, put a name that
    holds a comma in double quotes.
    """
    check_outputs([given.output, given.report, given.plot], [given.data, given.start])
    if given.plot is not None and given.plot.suffix.lower() not in _PICTURES:
        raise ValueError(f"--plot needs a name that ends in one of {', '.join(_PICTURES)}.")

    from skswarm.cli.network.job import NetworkJob

    NetworkJob(**vars(given), **shared.fit_options(context)).run()
