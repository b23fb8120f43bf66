"""The HTML report of any rule model. ``classes`` and ``values`` each add their own parts."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple

from skswarm.evaluation.rule_study import RuleStudy, ValueStudy
from skswarm.report.page import render
from skswarm.report.rules import classes, links, plots, scorecards, values
from skswarm.report.rules.alternatives import alternative_lines
from skswarm.report.rules.audits import audit_tables
from skswarm.report.rules.text import (
    SURE,
    baseline_name,
    baseline_scores,
    provenance,
    teacher_lines,
)
from skswarm.rules.model.base import SingleWinner
from skswarm.rules.model.policies import Clauses
from skswarm.rules.model.scorecard import Scorecard


class RuleLine(NamedTuple):
    """If the rule decides rows, its ``evidence`` is from the table and then any test file."""

    number: int
    clauses: Clauses
    answer: Sequence[str]
    evidence: list[Any]

    @property
    def is_default(self) -> bool:
        return not any(word == "if" for word, _ in self.clauses)


def rule_page(study: RuleStudy | ValueStudy) -> str:
    of_values = isinstance(study, ValueStudy)
    parts: ModuleType = values if of_values else classes
    points = sorted(study.sizes, key=lambda point: point.rules.size)
    sizes, scores = [p.rules.size for p in points], [p.scores for p in points]
    chosen = sizes and [p.rules for p in points].index(study.rules)
    card = scorecards.sections(study, study.rules) if isinstance(study.rules, Scorecard) else None
    return render(
        "values.html" if of_values else "classes.html",
        study=study,
        policy=study.rules.policy,
        scores=study.estimate.scores,
        provenance=provenance(study),
        teacher_lines=teacher_lines(study),
        baseline_name=baseline_name(study.estimate),
        baseline_scores=baseline_scores(study),
        scorecard=card,
        rules=[] if card else _rule_lines(study, parts),
        audits=audit_tables(study),
        sure=SURE,
        colours=plots.COLOURS,
        sizes=points,
        size_plot=points[1:] and parts.size_plot(study, sizes, scores, chosen),
        alternatives=alternative_lines(study),
        sql=study.rules.to_sql(),
        **links.sections(study),
        **parts.sections(study),
    )


def _rule_lines(study: RuleStudy | ValueStudy, parts: ModuleType) -> list[RuleLine]:
    model = study.rules
    described = zip(model.policy.clauses(), model.plain_answers(), strict=True)
    lines = [RuleLine(number, *each, []) for number, each in enumerate(described)]
    if not isinstance(model, SingleWinner):
        return lines
    files = [study.training_scores, *[study.estimate.scores] * (study.estimate.source == "test")]
    for line in lines:
        line.evidence.extend(parts.evidence(study, scores, line.number) for scores in files)
    if model.policy.all_can_win:
        return lines
    return [line for line in lines if any(found.rows for found in line.evidence)]
