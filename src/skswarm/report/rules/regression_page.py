"""The HTML report of rules that predict numbers."""

from typing import NamedTuple

import numpy as np

from skswarm.core.data.table import plain_number
from skswarm.evaluation.residuals import Residuals
from skswarm.evaluation.rule_study import ValueStudy
from skswarm.report.page import render
from skswarm.report.rules import plots
from skswarm.report.rules.kinds import Clauses, own_conditions
from skswarm.report.rules.text import provenance
from skswarm.rules.formats.value_text import format_measure, formula_parts, shared_stand_ins

MAX_DOTS = 2_000
_BOX = (0.05, 0.25, 0.5, 0.75, 0.95)


class Evidence(NamedTuple):
    """The rows of one file that a rule decided, and the quantiles of their errors, if any."""

    rows: Residuals
    share: float
    box: list[float]


class RuleLine(NamedTuple):
    clauses: Clauses
    formula: list[str]
    evidence: list[Evidence]  # in the table, then in any test file


def value_page(study: ValueStudy) -> str:
    scored, stand_ins = study.estimate.tally, shared_stand_ins(study.rules)
    files = [Residuals.of(study.rules, study.sample, study.sample.mean)]
    files += [scored] if study.estimate.source == "test" else []
    lines = [
        RuleLine(
            clauses, formula_parts(rule.consequent, stand_ins), [_evidence(f, n) for f in files]
        )
        for n, (rule, clauses) in enumerate(
            zip(study.rules, own_conditions(study.rules), strict=True)
        )
    ]
    said = [rule.consequent for rule in study.rules]
    ends = [abs(end) for line in lines for found in line.evidence for end in found.box]
    drawn = np.random.default_rng(0).choice(scored.n_rows, min(scored.n_rows, MAX_DOTS), False)
    dots = np.searchsorted(scored.counts.cumsum(), drawn, side="right")
    sizes = sorted(study.sizes, key=lambda point: point.size) if scored.r2 else []
    return render(
        "values.html",
        study=study,
        tally=scored,
        provenance=provenance(study),
        rules=lines,
        reach=max(ends) or 1.0,
        stand_ins={name: plain_number(value) for name, value in stand_ins.items()},
        has_own_stand_ins=any(t.column.name not in stand_ins for then in said for t in then.terms),
        has_bounds=any(then.bounds for then in said),
        measure=format_measure,
        n_dots=len(dots),
        prediction_plot=plots.prediction_plot(scored.predicted[dots], scored.actual[dots]),
        residual_plot=plots.residual_plot(scored.predicted[dots], scored.errors[dots]),
        colours=plots.COLOURS,
        sizes=sizes,
        size_plot=sizes
        and plots.r2_size_plot(
            [point.size for point in sizes],
            [point.estimate.tally.r2 for point in sizes],
            [point.size for point in sizes].index(study.sizes[0].size),
        ),
        sql=study.rules.to_sql(),
    )


def _evidence(scored: Residuals, number: int) -> Evidence:
    rows = scored.of_rule(number)
    box = rows.error_quantiles(_BOX).tolist() if rows.n_rows else []
    return Evidence(rows, rows.weights.sum() / scored.weights.sum(), box)
