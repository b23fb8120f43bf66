"""A report's parts for numbers: plots of the errors, and their spread under each rule."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skswarm.evaluation.residuals import Residuals
from skswarm.evaluation.rule_study import ValueStudy
from skswarm.report.rules import plots
from skswarm.rules.formats.text import format_measure, format_number

MAX_DOTS = 2_000
_BOX = (0.05, 0.25, 0.5, 0.75, 0.95)


class Evidence(NamedTuple):
    """The rows of one file that a rule decided, and the quantiles of their errors, if any."""

    rows: int
    weight: float
    share: float
    residuals: Residuals
    box: list[float]


def sections(study: ValueStudy) -> dict[str, Any]:
    """What ``values.html`` shows."""
    scored, fill_values = study.estimate.scores, study.rules.fill_values()
    formulas = study.rules if study.rules.n_terms else ()
    terms = [term for rule in formulas for term in rule.consequent.terms]
    drawn = np.random.default_rng(0).choice(scored.n_rows, min(scored.n_rows, MAX_DOTS), False)
    dots = np.searchsorted(scored.counts.cumsum(), drawn, side="right")
    return {
        "fill_values": {name: format_number(value) for name, value in fill_values.items()},
        "has_own_fill_values": any(term.column.name not in fill_values for term in terms),
        "measure": format_measure,
        "n_dots": len(dots),
        "prediction_plot": plots.prediction_plot(scored.predicted[dots], scored.actual[dots]),
        "residual_plot": plots.residual_plot(scored.predicted[dots], scored.errors[dots]),
    }


def size_plot(
    study: ValueStudy, sizes: Sequence[int], scores: Sequence[Residuals], chosen: int
) -> str | None:
    if not study.estimate.scores.r2:
        return None
    return plots.r2_size_plot(sizes, [each.r2 for each in scores], chosen)


def evidence(study: ValueStudy, scores: Residuals, number: int) -> Evidence:
    own = scores.of_rule(number)
    box = own.error_quantiles(_BOX).tolist() if own.n_rows else []
    weight = own.weights.sum()
    return Evidence(own.n_rows, weight, weight / scores.weights.sum(), own, box)
