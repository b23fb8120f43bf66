"""skswarm compare: run methods on the same folds of some tables."""

import textwrap
from pathlib import Path
from typing import Annotated, Literal

import typer

from skswarm.cli import options as shared
from skswarm.cli.console import print_result
from skswarm.cli.options import option
from skswarm.cli.paths import check_outputs
from skswarm.cli.rules.command import Count, Weight

_METHODS = (
    "A method is one of those of `rules` or, for clustering, of `map`; scikit-learn's tree, "
    "forest, boosting, linear, knn, svm or baseline, or its k-means, ward or hdbscan; or any "
    'estimator of either library as Python spells it: "CAntMiner(n_ants=10)".'
)
EPILOG = "\b\n" + textwrap.fill(_METHODS, 76, break_on_hyphens=False)

Data = Annotated[
    list[Path], typer.Argument(metavar="DATA...", help="Tables, each of them one data set.")
]
Targets = Annotated[
    list[str], option("--target", "COLUMN", "The column to predict; repeat if tables differ.")
]
Methods = Annotated[
    list[str] | None, option("--method", "NAME", "A method to run; by default a few usual ones.")
]
Vary = Annotated[
    list[str] | None,
    option("--vary", "NAME=VALUE", "Run the method with this one part or parameter changed."),
]
Task = Annotated[
    Literal["classification", "regression", "clustering"] | None,
    option("--task", "NAME", "classification, regression or clustering; else the target decides."),
]
Folds = Annotated[
    int | None, typer.Option("--folds", metavar="N", min=2, help="Of each table; by default 10.")
]
Repeats = Annotated[
    int | None,
    typer.Option("--repeats", metavar="N", min=1, help="By default 1, and 5 for clustering."),
]
Scoring = Annotated[
    str | None, option("--scoring", "NAME", "A scikit-learn scorer, such as balanced_accuracy.")
]
MaxEvals = Annotated[
    int | None,
    typer.Option("--max-evals", metavar="N", min=1, help="Each search's budget of evaluations."),
]
Checkpoint = Annotated[
    Path | None, option("--checkpoint", "DIR", "Keep finished fits here, to resume from.")
]
Output = Annotated[Path | None, option("--output", "FILE", "Write each fit's row as CSV.", "-o")]


@shared.fits_tables
def compare(
    context: typer.Context,
    data: Data,
    target: Targets,
    method: Methods = None,
    vary: Vary = None,
    task: Task = None,
    weight: Weight = None,
    count: Count = None,
    folds: Folds = None,
    repeats: Repeats = None,
    scoring: Scoring = None,
    max_evals: MaxEvals = None,
    checkpoint: Checkpoint = None,
    output: Output = None,
    report: shared.Report = None,
) -> None:
    """Compare methods on the same folds, and test their differences.

    Repeat an option to give it several methods, columns or values.
    """
    if weight is not None and count is not None:
        context.fail("Give --weight or --count, not both.")
    check_outputs([output, report], data)
    from skswarm.cli.compare.job import CompareJob
    from skswarm.core.files import write_files

    job = CompareJob(
        data=data,
        targets=target,
        methods=method or [],
        vary=vary or [],
        task=task,
        weight=weight if count is None else count,
        counted=count is not None,
        folds=folds,
        repeats=repeats,
        scoring=scoring,
        max_evals=max_evals,
        checkpoint=checkpoint,
        **shared.fit_options(context),
    )
    comparison, ignored = job.run()
    files: dict[Path, str] = {}
    if output is not None or report is not None:
        from skswarm.report.comparisons.page import comparison_csv, comparison_page

        if output is not None:
            files[output] = "".join(comparison_csv(comparison))
        if report is not None:
            files[report] = comparison_page(comparison, job.control, ignored, job.described())
    print_result([comparison.summary(job.control), "\n"])  # first, should the disk be full
    write_files(files)
