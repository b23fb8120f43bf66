"""skswarm network: learn which of a table's columns depend on which."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from skswarm.cli import options as shared
from skswarm.cli.console import print_result
from skswarm.cli.options import option
from skswarm.cli.paths import check_outputs

METHODS = {"acob": "ACOB", "acoe": "ACOE"}
_PICTURES = (".png", ".svg", ".pdf")
_EDGE = "PARENT,CHILD"

Plot = Annotated[Path | None, option("--plot", "FILE", "Draw the graph as PNG, SVG or PDF.")]
Method = Annotated[
    str, option("--method", "NAME", "acob searches graphs, and acoe classes of equivalent ones.")
]
Scoring = Annotated[
    Literal["bdeu", "bic", "k2"] | None,
    typer.Option(
        "--scoring", metavar="bdeu|bic|k2", case_sensitive=False, help="The default is bdeu."
    ),
]
MaxParents = Annotated[
    int | None, typer.Option("--max-parents", metavar="N", min=0, help="The most for one column.")
]
Require = Annotated[list[str] | None, option("--require", _EDGE, "An edge that must be there.")]
Forbid = Annotated[
    list[str] | None, option("--forbid", _EDGE, "An edge that may not be; * is any column.")
]
StartEdge = Annotated[list[str] | None, option("--start-edge", _EDGE, "An edge to start from.")]
Start = Annotated[Path | None, option("--start", "MODEL", "Start from a saved network's graph.")]
MaxTime = Annotated[float | None, option("--max-time", "SECONDS", "Stop the search after this.")]
Bins = Annotated[
    int | None, typer.Option("--bins", metavar="N", help="States for a column of numbers or dates.")
]


@shared.fits_tables
def network(
    context: typer.Context,
    data: shared.Data,
    output: shared.ModelOutput = None,
    report: shared.Report = None,
    plot: Plot = None,
    method: Method = "acob",
    scoring: Scoring = None,
    max_parents: MaxParents = None,
    require: Require = None,
    forbid: Forbid = None,
    start_edge: StartEdge = None,
    start: Start = None,
    max_time: MaxTime = None,
    bins: Bins = None,
) -> None:
    """Learn a Bayesian network: which columns depend on which.

    Repeat an option to give it several edges, columns or values. In an edge, put a name that
    holds a comma in double quotes.
    """
    check_outputs([output, report, plot], [data, start])
    if plot is not None and plot.suffix.lower() not in _PICTURES:
        raise ValueError(f"--plot needs a name that ends in one of {', '.join(_PICTURES)}.")
    from skswarm.cli.network.job import NetworkJob, picture
    from skswarm.core.files import write_files
    from skswarm.io.model_file.document import dumps
    from skswarm.report.networks.text import network_text

    model = NetworkJob(
        data=data,
        method=method,
        flags={
            "--scoring": ("scoring", scoring),
            "--max-parents": ("max_parents", max_parents),
            "--max-time": ("max_time", max_time),
            "--bins": ("n_bins", bins),
        },
        edges={
            "--require": require or [],
            "--forbid": forbid or [],
            "--start-edge": start_edge or [],
        },
        start=start,
        **shared.fit_options(context),
    ).run()

    files: dict[Path, Any] = {}
    if output is not None:
        files[output] = dumps(model)
    if report is not None:
        from skswarm.report.networks.page import network_page

        files[report] = network_page(model, data.name)
    if plot is not None:
        files[plot] = picture(model, plot.suffix.lower())
    write_files(files, private=[output])  # An exact count can be one row.
    print_result([network_text(model).rstrip("\n"), "\n"])
