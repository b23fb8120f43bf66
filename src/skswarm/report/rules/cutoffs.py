"""A cut-off in a model's own terms, and the page's tables of other cut-offs."""

from typing import Any

from skswarm.evaluation import cutoff_table
from skswarm.evaluation.cutoffs import cut_rules
from skswarm.evaluation.rule_study import RuleStudy
from skswarm.rules.formats.text import format_number
from skswarm.rules.model.scorecard import ClassScorecard

_LISTED_RULES = 6


def where_predicted(study: RuleStudy, probability: float) -> str:
    """The totals or the rules that predict the positive class, at this cut-off."""
    assert study.positive is not None
    label = study.classes[study.positive]
    position = study.rules.classes.tolist().index(label)
    rules = cut_rules(study.rules, position, probability)
    if isinstance(rules, ClassScorecard) and rules.cutoff is not None:
        sign = ">=" if position == rules.odds.label else "<="
        return f"total {sign} {format_number(rules.cutoff.total)}"
    numbers = [str(number) for number, said in enumerate(rules.labels()) if said == label]
    if len(numbers) in (0, len(rules)):
        return "every rule" if numbers else "no rule"
    if len(numbers) > _LISTED_RULES:
        return f"{len(numbers)} rules"
    return f"rule{'s' * (len(numbers) > 1)} {', '.join(numbers)}"


def sections(study: RuleStudy) -> dict[str, Any]:
    """What ``cutoffs.html`` shows."""
    return {
        name: [(line, where_predicted(study, line.probability)) for line in lines(study)]
        for name, lines in (("by_cost", cutoff_table.by_cost), ("by_share", cutoff_table.by_share))
    }
