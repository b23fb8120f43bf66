"""skswarm compare: run methods on the same folds of some tables."""

import textwrap

import typer

from skswarm.cli.compare.options import CompareOptions
from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.paths import check_outputs

_METHODS = (
    "A method is scorecard, one of those of `rules` or, for clustering, of `map`; "
    "scikit-learn's tree, "
    "forest, boosting, linear, knn, svm or baseline, or its k-means, ward or hdbscan; or any "
    'estimator of either library as Python spells it: "CAntMiner(n_ants=10)".'
)
EPILOG = "\b\n" + textwrap.fill(_METHODS, 76, break_on_hyphens=False)


@shared.fits_tables
def compare(context: typer.Context, given: CompareOptions) -> None:
    """Compare methods on the same folds, and test their differences.

    Without --target, rank clusterings by how far apart and how telling their clusters are.
    Repeat an option to give it several methods, columns or values.
    """
    if given.weight is not None and given.count is not None:
        context.fail("Give --weight or --count, not both.")
    if not given.target and given.task not in (None, "clustering"):
        context.fail(f"--task {given.task} needs a --target.")
    check_outputs([given.output, given.report], given.data)

    from skswarm.cli.compare.job import CompareJob

    CompareJob(**vars(given), **shared.fit_options(context)).run()
