"""skswarm predict: apply a saved model to a table."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.links import LinkOptions
from skswarm.cli.shared.arguments.options import option
from skswarm.cli.shared.arguments.paths import check_outputs
from skswarm.cli.shared.console import print_result
from skswarm.cli.shared.recutting import Clusters, with_clusters
from skswarm.kinds import kind_of

Output = Annotated[Path | None, option("--output", "FILE", "Write the CSV to this file.", "-o")]
Target = Annotated[
    str | None,
    option(
        "--target",
        "COLUMN",
        "With a network, predict this column from the others. With --links, the known classes.",
    ),
]
Reasons = Annotated[
    int | None,
    option("--reasons", "N", "With rules or a scorecard, add each row's first N reasons in words."),
]
ReasonsFor = Annotated[
    str | None,
    option(
        "--reasons-for", "CLASS", "With a scorecard, give the reasons that speak for this class."
    ),
]


@shared.reads_tables
def predict(
    context: typer.Context,
    model: shared.ModelFile,
    data: shared.Tables,
    linked: LinkOptions,
    output: Output = None,
    keep: shared.Keep = None,
    reasons: Reasons = None,
    reasons_for: ReasonsFor = None,
    target: Target = None,
    clusters: Clusters = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Write each row's prediction, its cell and cluster, or how unusual it is, as CSV."""
    shared.refuse_more_files(context)
    linked.check(context)
    check_outputs([output], [model, data, linked.links])
    from skswarm.cli.shared.tables.memory import exceeds_memory
    from skswarm.cli.shared.tables.row_output import check_row_output, row_text
    from skswarm.core.files import write_files
    from skswarm.io.model_file.document import load_for_use
    from skswarm.io.tables.multifile.listing import is_several

    kind = kind_of(loaded := load_for_use(model))
    if kind.predictions is None:
        raise ValueError(
            f"{model} holds {kind.noun}, which describe data and predict no column. Print "
            "them with skswarm show, or learn a model that predicts with skswarm rules."
        )
    check_row_output(output, keep or [], of_map=kind.command == "map")
    loaded = with_clusters(loaded, model, clusters)
    options = shared.read_options(context)
    answer = partial(kind.predictions.load(), loaded, options=options, keep=keep or [])
    needs_links = kind.takes_links and loaded._links is not None
    if needs_links and linked.links is None:
        raise ValueError(f"{model} holds {kind.noun}, so give --links FILE and --id COLUMN.")
    if kind.takes_links and scheduler is not None:
        raise ValueError(f"{model} needs the whole table at once, so it takes no --scheduler.")
    if linked.links is not None and not needs_links:
        raise ValueError(f"{model} was learned without links, so it takes no --links.")
    if kind.takes_links:
        answer, loaded = partial(answer, links=linked, target=target), loaded.rules_
    elif kind.command == "network":
        answer = partial(answer, target=target)
    elif target is not None:
        raise ValueError(f"--target is for a network, and {model} holds none. Leave it out.")
    if reasons is not None:
        from skswarm.cli.predict.reasons import explainer

        answer = partial(answer, explain=explainer(loaded, reasons, reasons_for, keep or []))
    elif reasons_for is not None:
        raise ValueError("--reasons-for needs --reasons, such as --reasons 4.")
    if not kind.takes_links and (scheduler is not None or is_several(data) or exceeds_memory(data)):
        from skswarm.cli.predict.parts import predict_parts

        return predict_parts(answer, data, options, output, scheduler)
    text = row_text(answer(data), output, data)
    if output is None:
        print_result(text)
    else:
        write_files({output: text})
