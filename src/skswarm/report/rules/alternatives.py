"""A report's part for the other lists that fit about as well."""

from typing import Any, NamedTuple

from skswarm.evaluation.estimates import score
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.path import lacking


class AlternativeLine(NamedTuple):
    """A list against the study's own, which has no ``number``."""

    number: int | None
    rules: RuleModel
    lacks: list[str]
    adds: list[str]
    scores: Any


def alternative_lines(study: RuleStudy | ValueStudy) -> list[AlternativeLine]:
    """The study's own list, and then any others. All are scored on its test rows or its sample."""
    own = study.rules
    others = [pair for pair in enumerate(study.alternatives, 1) if pair[1] != own]
    return [
        AlternativeLine(
            number,
            rules,
            lacking(own, rules),
            lacking(rules, own),
            score(rules, study.sample, study.test).scores,
        )
        for number, rules in ([(None, own), *others] if others else [])
    ]
