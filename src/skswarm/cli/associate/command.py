"""skswarm associate: find association rules in a table or in baskets."""

import typer

from skswarm.cli.associate.options import AssociationOptions
from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.paths import check_outputs


@shared.fits_tables
def associate(context: typer.Context, given: AssociationOptions) -> None:
    """Find association rules: what goes with what, in a table or in baskets."""
    check_outputs([given.output, given.report, given.csv], [given.data])

    from skswarm.cli.associate.job import AssociationJob

    AssociationJob(**vars(given), **shared.fit_options(context)).run()
