"""skswarm map: lay a table's rows out on a landscape whose valleys are its clusters."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from skswarm.cli import options as shared
from skswarm.cli.console import print_result
from skswarm.cli.options import option
from skswarm.cli.paths import check_outputs
from skswarm.cli.streams import Stream, open_stream, stream_file, typed

# Each method's class, by name: importing them would slow --help.
METHODS = {
    "swarm": "SwarmMap",
    "lumer-faieta": "LumerFaieta",
    "emergent-acc": "EmergentACC",
    "atta": "ATTA",
    "a4c": "A4C",
    "prey": "PreyModel",
    "esom": "ESOM",
    "ustarc": "UStarC",
}

Label = Annotated[
    str | None,
    option("--label", "COLUMN", "Colour by this column, or by a .cls file; it is not mapped."),
]
Rows = Annotated[
    Path | None, option("--rows", "FILE", "Write the rows' clusters to this CSV or .cls file.")
]
Animation = Annotated[Path | None, option("--animation", "FILE", "Write the sorting as a GIF.")]
Method = Annotated[str, option("--method", "NAME", f"One of {', '.join(METHODS)}.")]
Clusters = Annotated[
    int | None,
    typer.Option("--clusters", metavar="N", min=1, help="How many; by default it is found."),
]
Dissimilarities = Annotated[
    bool, typer.Option("--dissimilarities", help="DATA is a square matrix of dissimilarities.")
]
PartialLabels = Annotated[
    str | None,
    option("--partial-labels", "COLUMN", "Known labels, which guide the map; empty is unknown."),
]
MustLink = Annotated[
    Path | None, option("--must-link", "FILE", "Pairs of rows that share a cluster.")
]
CannotLink = Annotated[
    Path | None, option("--cannot-link", "FILE", "Pairs of rows that are in different clusters.")
]
Id = Annotated[
    str | None, option("--id", "COLUMN", "Pairs name rows by this column, not by number from 1.")
]
Soft = Annotated[bool, typer.Option("--soft", help="The data may overrule labels and pairs.")]
MaxSizeRatio = Annotated[
    float | None,
    option("--max-size-ratio", "RATIO", "Bound the largest cluster's size over the smallest's."),
]
MinSeparation = Annotated[
    float | None,
    option("--min-separation", "DISTANCE", "Rows nearer than this, once scaled, share a cluster."),
]


@shared.fits_tables
def map_(
    context: typer.Context,
    data: shared.Data,
    label: Label = None,
    output: shared.ModelOutput = None,
    report: shared.Report = None,
    rows: Rows = None,
    animation: Animation = None,
    stream: Stream = None,
    keep: shared.Keep = None,
    method: Method = "swarm",
    clusters: Clusters = None,
    dissimilarities: Dissimilarities = False,
    partial_labels: PartialLabels = None,
    must_link: MustLink = None,
    cannot_link: CannotLink = None,
    id_: Id = None,
    soft: Soft = False,
    max_size_ratio: MaxSizeRatio = None,
    min_separation: MinSeparation = None,
) -> None:
    """Find a table's clusters, and lay its rows out on a landscape.

    The output is each row's cell and cluster as CSV; cluster -1 holds the outliers.
    Repeat an option to give it several columns or values.
    """
    label_file = Path(label) if label and label.lower().endswith((".cls", ".cls.gz")) else None
    inputs = [data, label_file, must_link, cannot_link]
    check_outputs([output, report, rows, animation, stream], inputs)
    if animation is not None and animation.suffix.lower() != ".gif":
        raise ValueError(f"--animation writes a GIF, so give it a name like {animation.stem}.gif.")
    from skswarm.cli.map.batch import batch_job
    from skswarm.cli.map.guidance import Guidance
    from skswarm.cli.map.job import MapJob
    from skswarm.cli.map.outputs import animation_gif, report_page
    from skswarm.cli.row_output import check_row_output, row_text
    from skswarm.core.files import write_files
    from skswarm.io.model_file.document import dumps

    check_row_output(rows, keep or [], of_map=True)
    job: Any = MapJob
    if stream is not None:
        resumed, method = open_stream(context, stream, METHODS)
        job = partial(batch_job, stream, resumed, typed(context, "seed"))
    study, placed = job(
        data=data,
        label=label,
        label_file=label_file,
        keep=keep or [],
        method=method,
        clusters=clusters,
        dissimilarities=dissimilarities,
        guidance=Guidance(
            partial_labels=partial_labels,
            must_link=must_link,
            cannot_link=cannot_link,
            id=id_,
            soft=soft,
            max_size_ratio=max_size_ratio,
            min_separation=min_separation,
        ),
        animated=animation is not None,
        **shared.fit_options(context),
    ).run()

    files: dict[Path, Any] = stream_file(stream, study.model)
    if output is not None:
        files[output] = dumps(study.model)
    if report is not None:
        files[report] = report_page(study, context.params["seed"], context.params["jobs"])
    if animation is not None:
        files[animation] = animation_gif(study)
    if rows is not None:
        files[rows] = row_text(placed, rows, data)
    write_files(files, private=[stream, output, report])
    if rows is None:
        print_result(row_text(placed, None, data))
