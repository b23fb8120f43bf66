"""skswarm predict: apply a saved model to a table."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from skswarm.cli import options as shared
from skswarm.cli.console import print_result
from skswarm.cli.options import option
from skswarm.cli.paths import check_outputs

Output = Annotated[Path | None, option("--output", "FILE", "Write the CSV to this file.", "-o")]
Target = Annotated[
    str | None, option("--target", "COLUMN", "With a network, predict this column from the others.")
]


@shared.reads_tables
def predict(
    context: typer.Context,
    model: shared.ModelFile,
    data: shared.Tables,
    output: Output = None,
    keep: shared.Keep = None,
    target: Target = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Write each row's prediction, its cell and cluster, or its log-likelihood, as CSV."""
    shared.refuse_more_files(context)
    check_outputs([output], [model, data])
    from skswarm.cli.memory import exceeds_memory
    from skswarm.cli.models import is_associations, is_map, is_network, is_vector_model, load_model
    from skswarm.cli.placements import placements
    from skswarm.cli.predict.networks import network_predictions
    from skswarm.cli.predict.rules import predictions
    from skswarm.cli.predict.vectors import vector_predictions
    from skswarm.cli.row_output import check_row_output, row_text
    from skswarm.core.files import write_files
    from skswarm.io.tables.multifile.listing import is_several

    loaded = load_model(model)
    if is_associations(loaded):
        raise ValueError(
            f"{model} holds association rules, which describe data and predict no column. Print "
            "them with skswarm show, or learn a model that predicts with skswarm rules."
        )
    check_row_output(output, keep or [], is_map(loaded))
    answer: Any = placements if is_map(loaded) else predictions
    answer = vector_predictions if is_vector_model(loaded) else answer
    if is_network(loaded):
        answer = partial(network_predictions, target=target)
    elif target is not None:
        raise ValueError(f"--target is for a network, and {model} holds none. Leave it out.")
    options = shared.read_options(context)
    answer = partial(answer, loaded, options=options, keep=keep or [])
    if scheduler is not None or is_several(data) or exceeds_memory(data):
        from skswarm.cli.predict.parts import predict_parts

        return predict_parts(answer, data, options, output, scheduler)
    text = row_text(answer(data), output, data)
    if output is None:
        print_result(text)
    else:
        write_files({output: text})
