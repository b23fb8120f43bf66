"""skswarm scorecard: learn terms whose points add up."""

# `flag` makes a field

import math
from dataclasses import dataclass
from typing import Annotated

import typer

from skswarm.cli.rules.command import check_options, rule_command
from skswarm.cli.rules.options import ClusterOptions, RuleOptions
from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.links import LinkFitOptions
from skswarm.cli.shared.arguments.options import flag, option, switch
from skswarm.kinds import methods


def _finite(number: float | None) -> float | None:
    if number is not None and not math.isfinite(number):
        raise typer.BadParameter("give a finite number.")
    return number


def _above_zero(number: float | None) -> float | None:
    if number is not None and not 0 < number < math.inf:
        raise typer.BadParameter("give a number above zero.")
    return number


@dataclass(frozen=True, kw_only=True)
class CardOptions:
    no_slopes: bool = switch("Use only conditions, so that the card can be added up by hand.")
    base_score: float | None = flag(
        "N", "Use the credit scale, with this total at the base odds.", callback=_finite
    )
    base_odds: float | None = flag(
        "N", "The odds against the positive class there; by default 50.", callback=_above_zero
    )
    points_to_double_odds: Annotated[
        float | None,
        option(
            "--points-to-double-odds", "N", "The size of a point.", "--pdo", callback=_above_zero
        ),
    ] = None

    def check(self, context: typer.Context) -> None:
        if self.base_odds is not None and self.base_score is None:
            context.fail("--base-odds are the odds at --base-score. Give one, such as 600.")


@shared.fits_tables
def scorecard(
    context: typer.Context,
    given: RuleOptions,
    own: CardOptions,
    linked: LinkFitOptions,
    cluster: ClusterOptions,
) -> None:
    """Learn a scorecard, whose points add up, and judge it on unseen rows.

    It predicts a class or a number. The output is the whole model. Save it, edit it, and pass it
    to --score, --start or --fixed.
    Repeat an option to give it several columns, labels or values.
    """
    check_options(context, given, linked)
    own.check(context)
    from skswarm.cli.scorecard.form import CardForm

    rule_command(context, given, linked, cluster, methods("scorecard"), CardForm(**vars(own)))
