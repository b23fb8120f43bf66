"""A report's parts for classes: errors, ranking, calibration, and the rates under each rule."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from skswarm.evaluation.lift import deciles, top_decile
from skswarm.evaluation.measures import ClassScores, GroupedCounts, Rate, Roc
from skswarm.evaluation.rule_study import RuleStudy
from skswarm.report.rules import cutoffs, plots
from skswarm.report.rules.text import decision_lines
from skswarm.rules.formats.chances import format_probability
from skswarm.rules.model.class_rules import ClassRules

_LARGEST_MATRIX = 26
_CLASSES_IN_SHORT_MATRIX = 12
_LISTED_MISTAKES = 10
_RATES_PER_RULE = 3
# Below this rate, a square from 0 to 100% crowds most bins into its corner.
_LOW_RATE = 0.2


class Evidence(NamedTuple):
    """The rows of one file that a rule decided, and the rates of their leading classes."""

    rows: int
    weight: float
    share: float
    rates: list[tuple[Any, Rate]]
    n_other_classes: int


class Confusion(NamedTuple):
    """A matrix that fits a page. Past ``labels``, a last row and column may pool other classes."""

    labels: list[Any]
    cells: list[list[float]]
    n_pooled: int
    mistakes: list[tuple[Any, Any, float]]


class ClassLine(NamedTuple):
    label: Any
    weight: float
    recall: float
    precision: float | None
    roc: Roc | None


class Curves(NamedTuple):
    """Plots of some classes, each against the rest. One class alone gets the KS plot too."""

    labels: list[Any]
    rocs: list[Roc]
    roc: str
    ks: str | None
    calibration: str
    is_stretched: bool


def sections(study: RuleStudy) -> dict[str, Any]:
    """What ``classes.html`` shows."""
    scores = study.estimate.scores
    lines = _class_lines(scores, study.classes)
    if not study.has_probabilities:
        lines = [line._replace(roc=None) for line in lines]
    ranked = study.positive if study.positive_roc else None
    bands = [] if ranked is None else deciles(scores, ranked)
    aucs = [line.roc.auc for line in lines if line.roc is not None]
    return {
        "chances": _chances(study.rules) if isinstance(study.rules, ClassRules) else [],
        "confusion": _confusion(scores, study.classes),
        "class_lines": lines,
        "mean_auc": np.mean(aucs) if aucs else None,
        "curves": _curves(scores, study.classes, study.positive) if aucs else None,
        "deciles": bands,
        "top": top_decile(bands),
        "decision_lines": [] if ranked is None else decision_lines(study),
        **cutoffs.sections(study),
    }


def size_plot(
    study: RuleStudy, sizes: Sequence[int], scores: Sequence[ClassScores], chosen: int
) -> str:
    if study.costs:
        costs = [each.cost_interval(study.class_costs) for each in scores]
        return plots.cost_size_plot(sizes, costs, chosen)
    if study.leads_with_ranking and study.positive is not None:
        return plots.auc_size_plot(sizes, [each.auc(study.positive) for each in scores], chosen)
    return plots.size_plot(sizes, [each.accuracy for each in scores], chosen)


def evidence(study: RuleStudy, scores: ClassScores, number: int) -> Evidence:
    by_rule = cast(GroupedCounts, scores.by_rule)
    counts = by_rule.counts[number]
    shown: list[int] = []
    if by_rule.rows[number]:
        present = [k for k in np.argsort(-counts, kind="stable").tolist() if counts[k]]
        stated = cast(ClassRules, study.rules).stated_classes()[number]
        first = [study.classes.index(study.rules.classes.tolist()[stated]), study.positive]
        rest = [0, 1] if len(counts) == 2 else present
        shown = [k for k in dict.fromkeys([*first, *rest]) if k is not None][:_RATES_PER_RULE]
    chances = cast(ClassRules, study.rules)[number].consequent.probabilities
    effects = [scores.rate_effect(k, p, p) for k, p in enumerate(chances[:2])]
    return Evidence(
        int(by_rule.rows[number]),
        counts.sum(),
        counts.sum() / by_rule.counts.sum(),
        [
            (study.classes[label], by_rule.class_rate(label, number, max(effects)))
            for label in shown
        ],
        int(np.count_nonzero(counts) - np.count_nonzero(counts[shown])),
    )


def _chances(rules: ClassRules) -> list[tuple[Any, str]]:
    """Each rule's printed probability, after the class that it is of."""
    labels = rules.classes.tolist()
    return [
        (labels[k], format_probability(rule.consequent.probabilities[k]))
        for rule, k in zip(rules, rules.stated_classes(), strict=True)
    ]


def _confusion(scores: ClassScores, classes: Sequence[Any]) -> Confusion:
    matrix = scores.confusion
    if len(classes) <= _LARGEST_MATRIX:
        return Confusion(list(classes), matrix.tolist(), 0, [])
    order = _commonest_first(scores)
    starts = np.arange(_CLASSES_IN_SHORT_MATRIX + 1)
    pooled = np.add.reduceat(np.add.reduceat(matrix[np.ix_(order, order)], starts), starts, axis=1)
    wrong = [(true, said) for true, said in np.argwhere(matrix).tolist() if true != said]
    worst = sorted(wrong, key=lambda cell: -matrix[cell])[:_LISTED_MISTAKES]
    return Confusion(
        [classes[label] for label in order[:_CLASSES_IN_SHORT_MATRIX]],
        pooled.tolist(),
        len(classes) - _CLASSES_IN_SHORT_MATRIX,
        [(classes[true], classes[said], matrix[true, said]) for true, said in worst],
    )


def _class_lines(scores: ClassScores, classes: Sequence[Any]) -> list[ClassLine]:
    """Each class that has rows, the commonest first."""
    matrix = scores.confusion
    right, true, said = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    return [
        ClassLine(
            classes[k],
            true[k],
            right[k] / true[k],
            right[k] / said[k] if said[k] else None,
            scores.roc(k),
        )
        for k in _commonest_first(scores)
        if true[k]
    ]


def _curves(scores: ClassScores, classes: Sequence[Any], positive: int | None) -> Curves | None:
    """The plots of the positive class, or else of the commonest."""
    wanted = _commonest_first(scores)[: len(plots.COLOURS)] if positive is None else [positive]
    rocs = {label: roc for label in wanted if (roc := scores.roc(label)) is not None}
    if not rocs:
        return None
    bins = [scores.calibration(label) for label in rocs]
    is_stretched = any(abs(scores.class_shares[k] - 0.5) > 0.5 - _LOW_RATE for k in rocs)
    return Curves(
        [classes[label] for label in rocs],
        list(rocs.values()),
        plots.roc_plot(list(rocs.values())),
        None if positive is None else plots.ks_plot(rocs[positive]),
        (plots.log_odds_calibration_plot if is_stretched else plots.calibration_plot)(bins),
        is_stretched,
    )


def _commonest_first(scores: ClassScores) -> list[int]:
    return np.argsort(-scores.class_shares, kind="stable").tolist()
