"""skswarm pool: one model from several sites' tables, none of whose rows leaves its site."""

import typer

from skswarm.cli.pool.options import FitOptions, PlanOptions, ShareOptions
from skswarm.cli.scorecard.command import CardOptions
from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.paths import check_outputs

HELP = "Learn one model from several sites, each of which sends one private summary."


@shared.describes_tables
def plan(context: typer.Context, given: PlanOptions) -> None:
    """Draft the columns, categories and bins that every site will count.

    The plan reveals the example's rows, so use none that are private.
    """
    check_outputs([given.output], [given.example])
    from skswarm.cli.pool.planning import write_plan

    params = context.params
    write_plan(given, shared.read_options(context), params["use"] or (), params["ordinal"] or ())


@shared.reads_tables
def share(context: typer.Context, given: ShareOptions) -> None:
    """At a site, write one summary with differential privacy. Read it, and then send it."""
    shared.refuse_more_files(context)
    if given.output is None and not given.check:
        context.fail("Name the summary's file with -o. It is made only once.")
    check_outputs([given.output, given.ledger], [given.plan, given.data])
    from skswarm.cli.pool.sharing import check_table, write_summary

    (check_table if given.check else write_summary)(given, shared.read_options(context))


@shared.with_options
def fit(context: typer.Context, given: FitOptions, card: CardOptions) -> None:
    """Fit a scorecard or a rule list to the sites' summaries. It spends no privacy."""
    card.check(context)
    check_outputs([given.output], [*given.summaries, given.fixed])
    from skswarm.cli.pool.fitting import fit_summaries

    fit_summaries(given, card)
