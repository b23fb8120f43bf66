"""The HTML report of a rule model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skswarm.evaluation.estimates import SizePoint
from skswarm.evaluation.measures import GroupedCounts, Rate
from skswarm.evaluation.rule_study import RuleStudy
from skswarm.report.page import render
from skswarm.report.rules import classes, plots
from skswarm.report.rules.kinds import KINDS, Clauses
from skswarm.report.rules.text import provenance

_RATES_PER_RULE = 3


class Evidence(NamedTuple):
    """The rows of one file that a rule decided, and the rates of their leading classes."""

    rows: int
    weight: float
    share: float
    rates: list[tuple[Any, Rate]]
    n_other_classes: int


class RuleLine(NamedTuple):
    number: int
    clauses: Clauses
    is_default: bool
    prediction: Any
    training: Evidence
    test: Evidence | None


def rule_page(study: RuleStudy) -> str:
    tally = study.estimate.tally
    sizes = sorted(study.sizes, key=lambda point: point.rules.n_conditions)
    lines = classes.class_lines(tally, study.classes)
    aucs = [line.roc.auc for line in lines if line.roc is not None]
    return render(
        "rules.html",
        study=study,
        kind=KINDS[type(study.rules)],
        tally=tally,
        provenance=provenance(study),
        rules=_rule_lines(study),
        confusion=classes.confusion(tally, study.classes),
        class_lines=lines,
        mean_auc=np.mean(aucs) if aucs else None,
        curves=classes.curves(tally, study.classes, study.positive),
        colours=plots.COLOURS,
        sizes=sizes,
        size_plot=sizes and _size_plot(study, sizes),
        sql=study.rules.to_sql(),
    )


def _size_plot(study: RuleStudy, sizes: Sequence[SizePoint]) -> str:
    lengths = [point.rules.n_conditions for point in sizes]
    chosen, tallies = lengths.index(study.rules.n_conditions), [p.estimate.tally for p in sizes]
    if study.costs:
        costs = [tally.cost_interval(study.class_costs) for tally in tallies]
        return plots.cost_size_plot(lengths, costs, chosen)
    return plots.size_plot(lengths, [tally.accuracy for tally in tallies], chosen)


def _rule_lines(study: RuleStudy) -> list[RuleLine]:
    training = getattr(study.sample, "tally", None) or GroupedCounts.of(study.rules, study.sample)
    test = study.estimate.tally if study.estimate.source == "test" else None
    kind = KINDS[type(study.rules)]
    lines = [
        RuleLine(
            number,
            clauses,
            not any(word == "if" for word, _ in clauses),
            study.classes[rule.consequent.prediction],
            _evidence(study, training, number),
            None if test is None else _evidence(study, test, number),
        )
        for number, (rule, clauses) in enumerate(
            zip(study.rules, kind.clauses(study.rules), strict=True)
        )
    ]
    if kind.only_deciding_rules:
        return [line for line in lines if line.training.rows or (line.test and line.test.rows)]
    return lines


def _evidence(study: RuleStudy, tally: GroupedCounts, number: int) -> Evidence:
    counts = tally.counts[number]
    shown: list[int] = []
    if tally.rows[number]:
        present = [k for k in np.argsort(-counts, kind="stable").tolist() if counts[k]]
        first = [int(tally.predictions[number]), study.positive]
        rest = [0, 1] if len(counts) == 2 else present
        shown = [k for k in dict.fromkeys([*first, *rest]) if k is not None][:_RATES_PER_RULE]
    return Evidence(
        int(tally.rows[number]),
        counts.sum(),
        counts.sum() / tally.counts.sum(),
        [(study.classes[label], tally.class_rate(label, number)) for label in shown],
        int(np.count_nonzero(counts) - np.count_nonzero(counts[shown])),
    )
