"""skswarm associate: find association rules in a table or in baskets."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from skswarm.cli import options as shared
from skswarm.cli.console import print_result
from skswarm.cli.options import option
from skswarm.cli.paths import check_outputs

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table, or a file of baskets.")]
Csv = Annotated[Path | None, option("--csv", "FILE", "Write the rules and their measures as CSV.")]
Layout = Annotated[
    Literal["table", "baskets", "one-hot"] | None,
    option("--layout", "NAME", "table; baskets, one a line; or one-hot, an item a column."),
]
Transaction = Annotated[
    str | None, option("--transaction", "COLUMN", "With a row for each item: the basket's id.")
]
Item = Annotated[
    str | None, option("--item", "COLUMN", "The column of items: one a row, or a basket a cell.")
]
Consequent = Annotated[
    str | None, option("--consequent", "WHAT", "End every rule in this column, condition or item.")
]
MaxRules = Annotated[int | None, option("--max-rules", "N", "The most rules; the default is 20.")]
MaxLen = Annotated[
    int | None, option("--max-len", "N", "The most items in a rule; the default is 4.")
]
MinSupport = Annotated[
    float | None, option("--min-support", "SHARE", "The least share of rows, such as 0.01.")
]
MinConfidence = Annotated[
    float | None, option("--min-confidence", "SHARE", "The least confidence, such as 0.8.")
]
MaxOverlap = Annotated[
    float | None,
    option("--max-overlap", "SHARE", "How alike two rules' rows may be; the default is 0.5."),
]
MaxTime = Annotated[float | None, option("--max-time", "SECONDS", "Stop the search after this.")]


@shared.fits_tables
def associate(
    context: typer.Context,
    data: Data,
    output: shared.ModelOutput = None,
    report: shared.Report = None,
    csv: Csv = None,
    layout: Layout = None,
    transaction: Transaction = None,
    item: Item = None,
    consequent: Consequent = None,
    max_rules: MaxRules = None,
    max_len: MaxLen = None,
    min_support: MinSupport = None,
    min_confidence: MinConfidence = None,
    max_overlap: MaxOverlap = None,
    max_time: MaxTime = None,
) -> None:
    """Find association rules: what goes with what, in a table or in baskets."""
    check_outputs([output, report, csv], [data])
    from skswarm.cli.associate.job import FLAGS, AssociationJob
    from skswarm.core.files import write_files
    from skswarm.io.model_file.document import dumps
    from skswarm.report.associations.page import association_csv, association_page

    model, ignored = AssociationJob(
        data=data,
        flags={name: context.params[name] for name in FLAGS},
        transaction=transaction,
        item=item,
        **shared.fit_options(context),
    ).run()

    files: dict[Path, Any] = {}
    if output is not None:
        files[output] = dumps(model)
    if report is not None:
        files[report] = association_page(model, data.name, ignored)
    if csv is not None:
        files[csv] = association_csv(model.rules_)
    write_files(files)
    print_result([str(model.rules_), "\n"])
