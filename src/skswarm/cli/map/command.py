"""skswarm map: lay a table's rows out on a landscape whose valleys are its clusters."""

from typing import Any

import typer

from skswarm.cli.map.options import ConstraintOptions, MapOptions
from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.paths import check_outputs
from skswarm.cli.shared.fitting.streams import open_stream, typed
from skswarm.kinds import methods


@shared.fits_tables
def map_(context: typer.Context, given: MapOptions, constraints: ConstraintOptions) -> None:
    """Find a table's clusters, and lay its rows out on a landscape.

    The output is each row's cell and cluster as CSV; cluster -1 holds the outliers.
    Repeat an option to give it several columns or values.
    """
    stream, animation = given.stream, given.animation
    inputs = [given.data, given.label_file, constraints.must_link, constraints.cannot_link]
    check_outputs([given.output, given.report, given.rows, *given.rules, animation, stream], inputs)
    if given.rules and given.dissimilarities:
        raise ValueError("--rules needs the rows' columns, not their dissimilarities.")
    if animation is not None and animation.suffix.lower() != ".gif":
        raise ValueError(f"--animation writes a GIF, so give it a name like {animation.stem}.gif.")

    from skswarm.cli.map.batch import batch_job
    from skswarm.cli.map.constraints import ConstraintReader
    from skswarm.cli.map.job import MapJob
    from skswarm.cli.shared.tables.row_output import check_row_output

    check_row_output(given.rows, given.keep, of_map=True)
    options: dict[str, Any] = vars(given) | {"constraints": ConstraintReader(**vars(constraints))}
    if stream is None:
        MapJob(**options, **shared.fit_options(context)).run()
    else:
        resumed, options["method"] = open_stream(context, stream, methods("map"))
        batch_job(resumed, typed(context, "seed"), **options, **shared.fit_options(context)).run()
