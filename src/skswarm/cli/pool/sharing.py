"""The work of ``skswarm pool share``."""

import numpy as np

from skswarm.cli.pool.options import ShareOptions
from skswarm.cli.shared.console import note, print_result
from skswarm.core.messages import listing
from skswarm.io.tables.options import ReadOptions
from skswarm.pooling.ledger import LEDGER_NAME
from skswarm.pooling.plan import Plan
from skswarm.pooling.sharing import entered_summary, outside_plan
from skswarm.pooling.summary import Summary

_WEAK_EPSILON = 10
_CLEAR_ERRORS = 4


def write_summary(given: ShareOptions, options: ReadOptions) -> None:
    assert given.output is not None
    if given.output.name == LEDGER_NAME:
        raise ValueError(f"Cannot write {given.output}: that is the name of a ledger.")
    plan, spending = Plan.load(given.plan), (given.epsilon, given.delta, given.group, given.budget)
    summary, account = entered_summary(plan, given.data, *spending, given.ledger, options)
    summary.save(given.output)
    privacy = summary.privacy
    note(
        f"{given.output} gives {privacy.protects} privacy with epsilon {privacy.epsilon:g} and "
        f"delta {privacy.delta:g}. It is the only file to send."
    )
    note(
        f"These rows have spent {account.spent:.4g} of their budget of {account.entry.budget:g}. "
        f"Keep {account.path}, which records that."
    )
    if given.group is None:
        note("A person with several rows is protected less. Name their column with --group.")
    if account.spent > _WEAK_EPSILON:
        note(f"An epsilon above {_WEAK_EPSILON} promises next to nothing.")
    note_outside(summary, given.output)


def note_outside(summary: Summary, name: object) -> None:
    """It reads the noisy counts, and so says nothing that the summary does not."""
    plan, noise = summary.plan, summary.noise
    parts = [(plan.target.name, plan.target.n_bins - 1, noise.target)]
    parts += [(column.name, column.n_levels, noise.single) for column in plan.columns]
    outside = []
    for (column, n_levels, deviation), table in zip(parts, summary.tables, strict=False):
        counts = np.array(table.counts)
        lead = counts[..., n_levels:].sum() - counts[..., :n_levels].sum()
        outside += [column] * int(lead > _CLEAR_ERRORS * deviation * counts.size**0.5)
    if outside:
        note(f"In {name}, most cells of {listing(outside)} are missing or not what the plan lists.")


def check_table(given: ShareOptions, options: ReadOptions) -> None:
    shares = outside_plan(Plan.load(given.plan), given.data, options, given.group)
    width = max(map(len, shares))
    lines = [f"{name:{width}}  {share:4.0%}\n" for name, share in shares.items()]
    print_result(["Cells that are missing, unreadable or not listed in the plan:\n", *lines])
    note("Nothing was written or spent. These shares have no noise, so keep them at the site.")
