"""A report's parts for a scorecard: its terms, its panels, and what its total means."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from skswarm.evaluation.measures import GroupedCounts, Rate
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy
from skswarm.report.rules import panels
from skswarm.report.style import PALETTE
from skswarm.rules.formats.text import format_number
from skswarm.rules.model.scorecard import ClassScorecard, Scorecard


class RiskLine(NamedTuple):
    """A round total, its probability of a class, and the rows whose totals are nearest to it."""

    total: str
    chance: float
    share: float
    rate: Rate | None


def sections(study: RuleStudy | ValueStudy, card: Scorecard) -> dict[str, Any]:
    """What ``scorecard.html`` shows."""
    drawn = panels.card_panels(card, study.sample.X)
    found: dict[str, Any] = {
        "terms": list(zip(card, card.policy.antecedents(), card.answers(), strict=True)),
        "panels": drawn,
        "scale": panels.Scale.of(drawn),
        "most_classes": panels.MOST_CLASSES,
        "short": panels.short,
        "number": format_number,
        "palette": PALETTE,
        "labels": [],
        "risks": [],
    }
    if isinstance(study, RuleStudy) and isinstance(card, ClassScorecard):
        labels = card.classes.tolist()
        if card.odds.label is None:
            return found | {"labels": labels}
        risk = labels[card.odds.label]
        if study.positive is not None and study.classes[study.positive] in labels:
            risk = study.classes[study.positive]
        return found | {"risk": risk, "risks": _risk_lines(study, card, risk)}
    return found


def _risk_lines(study: RuleStudy, card: ClassScorecard, risk: Any) -> list[RiskLine]:
    sample, totals = study.sample, card.odds.round_totals(*card.policy.bounds())
    chances = card.odds.probabilities(totals[None])[:, card.classes.tolist().index(risk)]
    nearest = np.searchsorted((totals[1:] + totals[:-1]) / 2, card.points(sample.X), "right")
    is_risk = sample.y == sample.classes.tolist().index(risk)
    counts = np.bincount(2 * nearest + is_risk, sample.weights, 2 * len(totals)).reshape(-1, 2)
    variances = np.bincount(nearest, sample.variances, len(totals))
    weights = counts.sum(axis=1)
    grouped = GroupedCounts(counts, weights, variances, chances > 0.5)
    ends = card.odds.probabilities(
        np.r_[totals[0], (totals[1:] + totals[:-1]) / 2, totals[-1]][None]
    )
    effects = [study.training_scores.rate_effect(1, *sorted(pair)) for pair in pairwise(ends[:, 1])]
    return [
        RiskLine(
            format_number(total),
            chances[k],
            weights[k] / weights.sum(),
            grouped.class_rate(1, k, effects[k]) if weights[k] else None,
        )
        for k, total in enumerate(totals.tolist())
    ]
